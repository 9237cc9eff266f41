"""Checks the installed files, and builds the guide's programs against them in every way."""

import re
from fractions import Fraction

import pytest
from tools import CRATE, STRICT_C, STRICT_FORTRAN, attempt, run, run_on_ranks

GUIDE = (CRATE.parents[1] / "docs/guides/c.md").read_text("utf-8")
RANKS = (1, 3, 4)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """The first line of each example in the guide names its file."""
    folder = tmp_path_factory.mktemp("project")
    for text in re.findall(r"```(?:c|fortran|cmake)\n(.*?)```", GUIDE, re.DOTALL):
        (folder / text.split()[1]).write_text(text)
    return folder


@pytest.fixture(scope="module")
def total():
    """Seventeen digits tell any two doubles apart."""
    terms = [1 / i for i in range(1, 100_001)]
    exact = float(sum(map(Fraction, terms)))
    assert exact not in {plain_sum(plain_sum(terms[i::n]) for i in range(n)) for n in RANKS}
    assert f"`{exact:.15f}`" in GUIDE
    return f"{exact:.15f}\n"


def plain_sum(terms):
    """Python's own sum compensates for rounding."""
    total = 0.0
    for term in terms:
        total += term
    return total


def build_with_cmake(package, project, static):
    options = {
        "CMAKE_PREFIX_PATH": package.prefix,
        "CMAKE_C_FLAGS": " ".join(STRICT_C),
        # The other builds are optimized, which can hide a relocation that the linker warns of.
        "CMAKE_Fortran_FLAGS": " ".join([*STRICT_FORTRAN, "-O0"]),
        "CMAKE_EXE_LINKER_FLAGS": "-Wl,--fatal-warnings",
        "MPI_EXECUTABLE_SUFFIX": ".mpich",
        "exacta_USE_STATIC_LIBS": static,
    }
    # Both kinds of link share this folder, so the compilers and MPI are probed only once.
    run("cmake", "-B", "build", *(f"-D{name}={it}" for name, it in options.items()), cwd=project)
    run("cmake", "--build", "build", cwd=project)
    return [project / "build" / name for name in ("products", "allreduce_c", "allreduce_fortran")]


def build_with_pkg_config(package, project, static):
    commands = {
        "products.f90": ["gfortran", *STRICT_FORTRAN, "exacta.o"],
        "allreduce.c": ["mpicc.mpich", *STRICT_C],
        "allreduce.f90": ["mpifort.mpich", *STRICT_FORTRAN, "exacta.o", "exacta_mpi.o"],
    }
    return [
        package.build(f"{source}.out", *command, project / source, static=static)
        for source, command in commands.items()
    ]


@pytest.mark.parametrize("static", [False, True])
@pytest.mark.parametrize("build", [build_with_cmake, build_with_pkg_config])
def test_the_guides_programs_give_the_exact_total(package, project, total, build, static):
    products, *reductions = build(package, project, static)
    assert run(products).split() == re.search(r"! (8\.0.*)", GUIDE)[1].split()
    for program in reductions:
        assert ("[libexacta.so.0]" in run("readelf", "--dynamic", program)) != static
        assert [run_on_ranks(ranks, program) for ranks in RANKS] == len(RANKS) * [total]


def test_the_shared_library_exports_the_headers_functions_and_nothing_else(package):
    header = (package.prefix / "include/exacta.h").read_text()
    symbols = run("nm", "--dynamic", "--defined-only", package.libraries / "libexacta.so")
    assert set(symbols.split()[2::3]) == set(re.findall(r"exacta_status (\w+)\(", header))


def test_a_project_without_fortran_finds_all_but_the_modules(package, tmp_path):
    def configure(request):
        head = "cmake_minimum_required(VERSION 3.18)\nproject(user NONE)\n"
        (tmp_path / "CMakeLists.txt").write_text(f"{head}find_package(exacta {request})\n")
        return attempt("cmake", ".", f"-DCMAKE_PREFIX_PATH={package.prefix}", cwd=tmp_path)

    assert configure("0.1 REQUIRED").returncode == 0
    assert "needs Fortran" in configure("REQUIRED fortran").stderr
    assert configure("99 REQUIRED").returncode != 0
