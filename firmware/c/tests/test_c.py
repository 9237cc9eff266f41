"""Builds the C programs against the static library, and checks them against exact fractions."""

import math
from fractions import Fraction

import pytest
from tools import CRATE, STRICT_C, TARGETS, run

CORTEX_M = "thumbv7em-none-eabihf"
CORTEX_M_GCC = "arm-none-eabi-gcc -mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16".split()
STRICT = [*STRICT_C, "-frounding-math", "-Iinclude"]


def library(target):
    run("cargo", "build", "--quiet", "--locked", "--release", "--target", target)
    return TARGETS / target / "release/libexacta.a"


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    host = library(run("rustc", "--print", "host-tuple").strip())

    def build(source):
        program = tmp_path_factory.mktemp("c") / "program"
        run("gcc", *STRICT, source, host, "-lm", "-o", program)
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
