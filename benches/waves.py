"""Times the wave solver on the standard supercontinuum, beside a NumPy and SciPy solver.

    pip install ./host/python scipy && python benches/waves.py [--length METRES] [--rounds N]

All take the same method and tolerance on one thread, and their errors are printed so that they can
be seen to be equal. Entrants take turns, and each keeps its best round.
"""

import argparse
from functools import partial
from typing import Any

import exacta
import nlse
from timing import heading, milliseconds, row

POINTS, WINDOW, RTOL, REFERENCE_RTOL = 1 << 14, 12.5, 1e-7, 1e-9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--length", type=float, default=0.15)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    launch, fields = nlse.launch(POINTS, WINDOW), {}

    def solve(name: Any, rtol: float = RTOL) -> Any:
        if name == "SciPy":
            fields[name] = nlse.solve(launch, WINDOW, args.length, rtol)
        else:
            fields[name] = exacta.waves.propagate(
                launch, window=WINDOW, length=args.length, precision=name, rtol=rtol, **nlse.FIBRE
            ).field
        return fields[name]

    reference = solve("double", REFERENCE_RTOL)
    jobs = [partial(solve, name) for name in ("double", "mixed", "SciPy")]
    double, mixed, scipy = milliseconds(*jobs, rounds=args.rounds)
    heading(f"{args.length} m of fibre at rtol {RTOL}")
    row("double", [double, scipy], "SciPy", round(1 / 3, 3))
    row("mixed", [mixed, double], "double", round(1 / 1.3, 3))
    for name, field in fields.items():
        print(f"  error of {name}: {nlse.distance(field, reference):.1e}")


if __name__ == "__main__":
    main()
