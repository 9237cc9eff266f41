"""Times the wave solver on the standard supercontinuum, beside a NumPy and SciPy solver.

    pip install ./host/python scipy threadpoolctl
    python benches/waves.py [--length METRES] [--rounds N]

All take the same method on one thread. Double's tolerance is set to give each rival's error on the
whole fibre, and the errors are printed. Entrants take turns, and each keeps its least CPU time.
"""

import argparse
import time
from functools import partial
from typing import Any

import exacta
import nlse
from threadpoolctl import threadpool_limits
from timing import heading, milliseconds, row

POINTS, WINDOW, REFERENCE_RTOL = 1 << 14, 12.5, 1e-9
# Each race has a solver with its tolerance, its rival, and the speed-up that is aimed at.
RACES = [(("double", 1.2e-7), ("SciPy", 1e-7), 3), (("mixed", 1e-7), ("double", 1.5e-7), 1.3)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--length", type=float, default=0.15)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    launch, fields = nlse.launch(POINTS, WINDOW), {}

    def solve(name: Any, rtol: float) -> Any:
        if name == "SciPy":
            fields[name, rtol] = nlse.solve(launch, WINDOW, args.length, rtol)
        else:
            fields[name, rtol] = exacta.waves.propagate(
                launch, window=WINDOW, length=args.length, precision=name, rtol=rtol, **nlse.FIBRE
            ).field
        return fields[name, rtol]

    reference = solve("double", REFERENCE_RTOL)
    heading(f"{args.length} m of fibre")
    for ours, rival, speedup in RACES:
        jobs = partial(solve, *ours), partial(solve, *rival)
        with threadpool_limits(1):
            times = milliseconds(*jobs, rounds=args.rounds, clock=time.process_time)
        row(ours[0], times, rival[0], round(1 / speedup, 3))
        for name, rtol in (ours, rival):
            error = nlse.distance(fields[name, rtol], reference)
            print(f"    error of {name} at rtol {rtol}: {error:.1e}")


if __name__ == "__main__":
    main()
