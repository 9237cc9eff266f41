"""How the tests call compilers and programs."""

import os
import subprocess
from pathlib import Path

CRATE = Path(__file__).resolve().parents[1]
TARGETS = CRATE.parents[1] / "target/embedded"
WARNINGS = "-O2 -Wall -Wextra -Wpedantic -Werror".split()
STRICT_C = ["-std=c11", *WARNINGS]
STRICT_FORTRAN = ["-std=f2018", *WARNINGS]


def attempt(*command, cwd=CRATE, **variables):
    environment = os.environ | {"CARGO_TARGET_DIR": TARGETS} | variables
    return subprocess.run(
        command, check=False, cwd=cwd, env=environment, text=True, capture_output=True, timeout=900
    )


def run(*command, **options):
    done = attempt(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run_on_ranks(ranks, program):
    # In a network namespace of its own, MPI has only loopback to listen on.
    mpi = f'ip link set lo up && exec mpiexec.mpich -hosts 127.0.0.1 -n {ranks} "$0"'
    namespace = "unshare --map-root-user --net".split()
    return run(*namespace, "sh", "-c", mpi, program, MPIEXEC_TIMEOUT="60")
