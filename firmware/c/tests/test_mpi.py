"""Runs the reduction's own checks. test_package.py compares its bits between numbers of ranks."""

import pytest
from tools import CRATE, STRICT_C, STRICT_FORTRAN, run, run_on_ranks


@pytest.mark.parametrize(
    ("source", "command"),
    [
        ("ranks.c", ["mpicc.mpich", *STRICT_C]),
        ("ranks.f90", ["mpifort.mpich", *STRICT_FORTRAN, "exacta.o", "exacta_mpi.o"]),
    ],
)
def test_arrays_are_merged_and_failures_reach_every_rank(package, source, command):
    program = package.build("ranks", *command, CRATE / "tests" / source)
    assert run_on_ranks(3, program) == "done\n"


def test_the_header_is_cpp_too():
    run("mpicxx.mpich", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "include/exacta_mpi.h")
