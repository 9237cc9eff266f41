"""Builds the C programs against the static library, and checks them against exact fractions."""

import math
import os
import subprocess
from fractions import Fraction
from pathlib import Path

import pytest

CRATE = Path(__file__).resolve().parents[1]
TARGETS = CRATE.parents[1] / "target/embedded"
CORTEX_M = "thumbv7em-none-eabihf"
CORTEX_M_GCC = "arm-none-eabi-gcc -mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16".split()
STRICT = "-std=c11 -O2 -Wall -Wextra -Wpedantic -Werror -frounding-math -Iinclude".split()


def run(*command):
    environment = os.environ | {"CARGO_TARGET_DIR": str(TARGETS)}
    done = subprocess.run(
        command,
        check=False,
        cwd=CRATE,
        env=environment,
        text=True,
        stdout=subprocess.PIPE,
        timeout=900,
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def library(target):
    run("cargo", "build", "--quiet", "--locked", "--release", "--target", target)
    return TARGETS / target / "release/libexacta.a"


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    host = library(run("rustc", "--print", "host-tuple").strip())

    def build(source, compiler="gcc"):
        program = tmp_path_factory.mktemp("c") / "program"
        run(compiler, *STRICT, source, host, "-lm", "-o", program)
        return program

    return build


def test_the_header_is_current():
    assert run("./generate-header") == (CRATE / "include/exacta.h").read_text()


def test_the_header_is_cpp_too():
    assert run("g++", "-Wall", "-Werror", "-fsyntax-only", "-xc++", "include/exacta.h") == ""


def test_the_contract_holds_on_the_host(build):
    assert run(build("tests/contract.c")) == "0 failures\n"


def test_the_products_have_cblas_arguments(build):
    assert run(build("tests/blas.c")) == "0 failures\n"


def test_the_guides_example_runs(build, tmp_path):
    guide = (CRATE.parents[1] / "docs/guides/firmware.md").read_text("utf-8")
    _, example = guide.split("```c\n")
    (tmp_path / "energy.c").write_text(example.split("```")[0])
    assert run(build(tmp_path / "energy.c")) == ""


def test_the_contract_holds_on_a_cortex_m(tmp_path):
    program = tmp_path / "contract"
    link = "--specs=rdimon.specs -Wl,--gc-sections,-u,vectors,--section-start=.vectors=0".split()
    sources = ["tests/contract.c", "tests/cortex_m.c"]
    run(*CORTEX_M_GCC, *STRICT, *link, *sources, library(CORTEX_M), "-lm", "-o", program)
    qemu = "qemu-system-arm -machine mps2-an386 -display none -serial none -nic none -semihosting"
    assert run(*qemu.split(), "-kernel", program) == "0 failures\n"


def lines(output):
    return {name: rest for name, *rest in map(str.split, output.splitlines())}


def test_the_floating_point_mode_changes_no_reduction(build):
    program = build("examples/totals.c")
    usual, odd = lines(run(program)), lines(run(program, "--odd-mode"))
    assert usual.pop("plain") != odd.pop("plain")
    assert odd.pop("exp") == ["refused"]
    modulus = math.exp(-80.000003)
    expected = pytest.approx(
        [modulus * math.cos(1e9), modulus * math.sin(1e9)], abs=modulus / 2**24
    )
    assert list(map(float.fromhex, usual.pop("exp"))) == expected
    assert usual == odd

    total = sum(Fraction(0.1 * i) for i in range(1, 999))
    nearest, down = map(float.fromhex, odd["sum"])
    assert nearest == float(total)
    assert down <= total < math.nextafter(down, math.inf)
    assert float.fromhex(*odd["dot"]) == sum(i % 7 * (i - 300) for i in range(1000)) / 2**40
    assert int(*odd["squares"]) == sum((i - 32768) ** 2 for i in range(1000))


def test_allreduce_gives_the_same_bits_on_any_number_of_ranks(build):
    program = build("examples/allreduce.c", compiler="mpicc.mpich")
    exact = math.fsum(math.ldexp((-1) ** i / (i + 1), i % 61) for i in range(100_000))
    plain = set()
    for ranks in (1, 3, 4):
        # In a network namespace of its own, MPI has only loopback to listen on.
        mpi = f'ip link set lo up && exec mpiexec.mpich -hosts 127.0.0.1 -n {ranks} "$0"'
        output = run("unshare", "--map-root-user", "--net", "sh", "-c", mpi, program)
        reports = [line.split() for line in output.splitlines()]
        assert [float.fromhex(report[3]) for report in reports] == ranks * [exact]
        plain.add(reports[0][5])
    assert len(plain) > 1
