"""Times the Python package beside NumPy and math.fsum, on one thread unless a row says otherwise.

    pip install ./host/python threadpoolctl && python benches/arrays.py [PART]...

Entrants take turns, and each keeps its best round.
"""

import math
import sys
from functools import partial

import exacta
import numpy as np
from threadpoolctl import threadpool_limits
from timing import heading, milliseconds, row

TERMS = 10**7
WIDTHS = (4, 10, 16, 32, 100, 250, 1000, 10_000)


def against_numpy(op: str, *arrays: object, calls: int = 1, **options: int) -> list[float]:
    ours = partial(getattr(exacta, op), *arrays, **options, threads=1)
    theirs = partial(getattr(np.linalg if op == "norm" else np, op), *arrays, **options)
    return milliseconds(ours, theirs, calls=calls)


def whole(x: np.ndarray, y: np.ndarray) -> None:
    for op, target in [("sum", 1.2), ("mean", 1.2), ("var", 0.5), ("norm", None)]:
        row(op, against_numpy(op, x), "NumPy", target)
    row("dot", against_numpy("dot", x, y), "NumPy")
    row("sum, float32", against_numpy("sum", x.astype(np.float32)), "NumPy")
    row("sum, every other", against_numpy("sum", x[::2]), "NumPy")
    one = partial(exacta.sum, x, threads=1)
    row("sum", milliseconds(one, partial(math.fsum, x.tolist()), rounds=3), "fsum of a list")
    for op in (exacta.sum, exacta.var):
        times = milliseconds(partial(op, x), partial(op, x, threads=1))
        row(f"{op.__name__}, on every core", times, "one thread")


def axes(x: np.ndarray, _: np.ndarray) -> None:
    for op, target in [("sum", 1.2), ("mean", 1.2), ("var", 0.5)]:
        for axis in (1, 0):
            for width in WIDTHS:
                times = against_numpy(op, x.reshape(-1, width), axis=axis)
                row(f"{op}, rows of {width}, axis {axis}", times, "NumPy", target)


def few(x: np.ndarray, y: np.ndarray) -> None:
    for op, *arrays in [("sum", x), ("mean", x), ("var", x), ("norm", x), ("dot", x, y)]:
        times = against_numpy(op, *(a[:10] for a in arrays), calls=2000)
        row(f"{op}, 10 terms, in µs", [1e3 * t for t in times], "NumPy", 1)
    times = against_numpy("sum", x[:10].tolist(), calls=2000)
    row("sum, a list of 10, in µs", [1e3 * t for t in times], "NumPy", 1)


def hard_rows(x: np.ndarray, width: int) -> dict[str, np.ndarray]:
    """Tables whose every row defeats an error bound alone."""
    rng, half = np.random.default_rng(2), x[: TERMS // 2].reshape(-1, width // 2)
    huge = half * 1e17 * 2.0 ** rng.integers(-43, 44, half.shape)
    tables = {"total zero": np.hstack([half, -half]), "condition 10^30": np.hstack([huge, -huge])}
    tables["ties"] = tables["total zero"].copy()
    tables["ties"][:, [0, width // 2]] = 1.0, 2.0**-53
    tables["condition 10^30"][:, [0, width // 2]] = 0.1, 0.7
    tables = {name: rng.permuted(table, axis=1) for name, table in tables.items()}
    return tables | {"small integers": np.round(3 * x).reshape(-1, width)}


def hard(x: np.ndarray, y: np.ndarray) -> None:
    for width in (4, 100, 10_000):
        for name, rows in hard_rows(x, width).items():
            for axis, table in [(1, rows), (0, np.ascontiguousarray(rows.T))]:
                jobs = [
                    partial(exacta.sum, a, axis, threads=1) for a in (table, x.reshape(table.shape))
                ]
                work = f"{name}, {width} terms, axis {axis}"
                row(work, milliseconds(*jobs, rounds=3), "normal data")
    for name, a in [
        ("all NaN", np.full(TERMS, np.nan)),
        ("1 % NaN", np.where(y > 2.33, np.nan, x)),
    ]:
        for width in (4, TERMS):
            jobs = [partial(exacta.var, b.reshape(-1, width), 1, threads=1) for b in (a, x)]
            row(f"var, {name}, rows of {width}", milliseconds(*jobs, rounds=3), "normal data")


def main() -> None:
    threadpool_limits(1)
    x, y = np.random.default_rng(1).standard_normal((2, TERMS))
    for part in (whole, axes, few, hard):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            heading(f"Python, {part.__name__}")
            part(x, y)


if __name__ == "__main__":
    main()
