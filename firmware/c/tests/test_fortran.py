"""Checks the Fortran module against exact fractions. Matrices here are lists of rows."""

import math
import re
from fractions import Fraction

import pytest
from tools import CRATE, STRICT_FORTRAN, attempt, run


def term(i):
    return (i * 7919 % 2003 - 1001) * Fraction(2) ** (i * 13 % 61 - 30)


A = [[term(1 + i + 12 * j) for j in range(40)] for i in range(12)]


def transposed(rows):
    return [list(column) for column in zip(*rows, strict=True)]


def in_memory(rows):
    return [entry for column in transposed(rows) for entry in column]


def dot(x, y):
    return sum(left * right for left, right in zip(x, y, strict=True))


def rounded(exact, digits, to_integer=round):
    unit = Fraction(2) ** (math.frexp(exact)[1] - digits)
    return to_integer(exact / unit) * unit


def exact_results():
    row, columns, square = A[2][::-1], transposed(A), [line[:12] for line in A]
    total = sum(in_memory(A))
    y = list(columns[0])
    y[::2] = [3 * dot(columns[2 + i], columns[1]) - old / 2 for i, old in enumerate(y[::2])]
    c = [list(line) for line in square]
    for i, left in enumerate(A[::4]):
        c[1 + i][:9:2] = [dot(left, right) for right in A[7:]]
    return {
        "sum": [
            total,
            sum(sum(line[::2]) for line in A[1::3]),
            sum(row),
            total,
            sum(map(sum, columns[1::2])),
        ],
        "dot": [
            dot(A[0], row),
            dot(in_memory(A[:6]), in_memory(A[6:])),
            dot(in_memory(transposed(square)), in_memory(square)),
            dot(in_memory(A[:6]), in_memory(A[6:])),
        ],
        "associated": [sum(A[0]), dot(A[0], row)],
        "empty": [0, 0, 0, 0],
        "stat": [0, 0, 1, 1, 2, 1, 1, 1],
        "unchanged": [dot(A[0], row), *columns[0], *in_memory(square)],
        "gemv": [dot(line, row) for line in A],
        "gemv_transposed": y,
        "gemm": in_memory(c),
        "gemm_scaled": [
            3 * dot(columns[i], columns[4 + j]) - A[i][j] / 2 for j in range(3) for i in range(2)
        ],
        "no_terms": [2 * entry for entry in in_memory(square)] + 12 * [0],
    }


@pytest.fixture(scope="module", params=[32, 64])
def bits(request):
    return request.param


@pytest.fixture(scope="module")
def program(package, bits):
    types = [f"-D{name.upper()}_TYPE=exacta_{name}_f{bits}" for name in ("sum", "dot")]
    sources = [CRATE / "tests/arrays.F90", "exacta.o"]
    command = ["gfortran", *STRICT_FORTRAN, f"-DKIND=real{bits}", *types, *sources]
    # This is the reference's wholly static link.
    link = ["-static", "-Wl,-u,pthread_mutex_destroy"]
    return package.build(f"arrays{bits}", *command, *link, static=True)


def test_every_result_is_rounded_once(program, bits):
    digits = {32: 24, 64: 53}[bits]
    expected = {name: [rounded(it, digits) for it in row] for name, row in exact_results().items()}
    total = sum(in_memory(A))
    expected["directed"] = [rounded(total, digits, way) for way in (math.floor, math.ceil)]
    lines = map(str.split, run(program).splitlines())
    assert {name: list(map(float, values)) for name, *values in lines} == expected


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("dot", "exacta_dot: the shapes differ: x(2,3), y(3,2)"),
        ("gemv", "exacta_gemv: the shapes do not match: op(a)(40,12), x(40), y(12)"),
        ("gemm", "exacta_gemm: the shapes do not match: op(a)(12,40), op(b)(12,40), c(12,12)"),
        ("init", "exacta_add: an accumulator has not been through exacta_init"),
    ],
)
def test_a_mistake_stops_the_program_with_its_reason(program, mistake, message):
    done = attempt(program, mistake)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr


def test_the_modules_numbers_are_the_headers():
    header = " ".join((CRATE / "include/exacta.h").read_text().replace(" = ", " ").split())
    module = "".join(path.read_text() for path in (CRATE / "fortran").iterdir())
    constants = re.findall(r"(EXACTA_\w+) = (\d+)", module)
    sizes = re.findall(r":: (exacta_\w+)\n.*opaque\((\d+)\)", module)
    assert constants
    assert len(sizes) == 4
    assert [name for name, value in constants if not re.search(rf"{name} {value}\b", header)] == []
    assert [name for name, words in sizes if f"[{words}]; }} {name};" not in header] == []
