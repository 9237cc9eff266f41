"""Times groups, running totals, windows, gaps and correlations beside NumPy and pandas.

    pip install ./host/python pandas threadpoolctl && python benches/analysis.py [PART]...

Each job has 10^7 values and one thread. Entrants take turns, and each keeps its best round. The
rival "pandas, again" is a groupby that has found its groups already.
"""

import subprocess
import sys
from collections.abc import Callable
from functools import partial

import exacta
import exacta.pandas
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits
from timing import Job, heading, milliseconds, row

TERMS = 10**7
RANDOM = np.random.default_rng(1)

# The peak is read in a new process, where nothing else has raised it.
MEMORY = """
import exacta, numpy as np
def peak():
    return 1024 * int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
keys, x = np.arange(2 * 10**6), np.random.default_rng(1).standard_normal(2 * 10**6)
keys %= 10**6
before = peak()
exacta.bincount(keys, x, threads=1)
print((peak() - before) / 10**6)
"""


def one(function: Callable[..., object], *arguments: object, **options: object) -> Job:
    return partial(function, *arguments, **options, threads=1)


def race(work: str, ours: Job, theirs: Job, rival: str, target: float | None = None) -> None:
    row(work, milliseconds(ours, theirs, rounds=5), rival, target)


def with_gaps(x: np.ndarray) -> np.ndarray:
    return np.where(RANDOM.random(x.shape) < 0.1, np.nan, x)


def targets(x: np.ndarray) -> None:
    race("cumsum", one(exacta.cumsum, x), x.cumsum, "NumPy", 2)
    gaps = with_gaps(x)
    for name in ("nansum", "nanmean"):
        ours, theirs = one(getattr(exacta, name), gaps), partial(getattr(np, name), gaps)
        race(f"{name}, 10 % NaN", ours, theirs, "NumPy", 0.5)
    keys = RANDOM.integers(0, 1000, TERMS)
    ours, theirs = one(exacta.bincount, keys, x), partial(np.bincount, keys, x)
    race("bincount, 10^3 groups", ours, theirs, "NumPy", 2.5)
    series = pd.Series(x)
    for power in (3, 6):
        keys = RANDOM.integers(0, 10**power, TERMS)
        for name in ("sum", "var"):
            groups(f"{name}, 10^{power} groups", series, keys, name)
    for window in (10, 10_000):
        for name in ("mean", "var"):
            ours = one(getattr(exacta, f"move_{name}"), x, window)
            theirs = getattr(series.rolling(window), name)
            race(f"moving {name}, window of {window}", ours, theirs, "pandas", 1.5)
    table = x.reshape(-1, 100)
    ours, theirs = one(exacta.corrcoef, table.T), partial(np.corrcoef, table.T)
    race("corrcoef, 100 columns", ours, theirs, "NumPy", 6)
    memory = float(subprocess.check_output([sys.executable, "-c", MEMORY]))
    print(f"  a sum of 10^6 groups takes {memory:.0f} bytes a group, with its result; target 100")


def groups(work: str, series: pd.Series, keys: np.ndarray, name: str) -> None:
    """Times the whole of a groupby, and then only its arithmetic."""
    race(
        f"groupby {work}",
        lambda: getattr(series.exacta.groupby(keys), name)(threads=1),
        lambda: getattr(series.groupby(keys), name)(),
        "pandas",
        1.5,
    )
    ours = one(exacta.aggregate, keys, series.to_numpy(), name, keys.max() + 1)
    race(f"aggregate {work}", ours, getattr(series.groupby(keys), name), "pandas, again", 1.5)


def shapes(x: np.ndarray) -> None:
    gaps, weights = with_gaps(x), RANDOM.random(TERMS)
    for width, axis in [(10, 1), (1000, 1), (10, 0), (10_000, 0)]:
        shape = f"rows of {width}, axis {axis}"
        for name, a in [("cumsum", x), ("nanmean", gaps), ("nanvar", gaps)]:
            ours, theirs = getattr(exacta, name), getattr(np, name)
            table = a.reshape(-1, width)
            race(f"{name}, {shape}", one(ours, table, axis), partial(theirs, table, axis), "NumPy")
        operands = x.reshape(-1, width), axis, weights.reshape(-1, width)
        ours, theirs = one(exacta.average, *operands), partial(np.average, *operands)
        race(f"average, {shape}", ours, theirs, "NumPy")
    ours, theirs = one(exacta.average, x, None, weights), partial(np.average, x, None, weights)
    race("average", ours, theirs, "NumPy")
    times = RANDOM.integers(1.7e18, 1.8e18, TERMS)
    race("mean of timestamps", one(exacta.mean, times), times.mean, "NumPy")
    for width in (2, 1000):
        table = x.reshape(width, -1)
        ours, theirs = one(exacta.corrcoef, table), partial(np.corrcoef, table)
        race(f"corrcoef, {width} columns", ours, theirs, "NumPy")


def hard(x: np.ndarray) -> None:
    keys = RANDOM.integers(0, 1000, TERMS)
    jobs: dict[str, Callable[[np.ndarray], Job]] = {
        "cumsum": lambda a: one(exacta.cumsum, a),
        "bincount": lambda a: one(exacta.bincount, keys, a),
        "move_mean": lambda a: one(exacta.move_mean, a, 100),
        "move_var": lambda a: one(exacta.move_var, a, 100),
        "corrcoef": lambda a: one(exacta.corrcoef, a.reshape(-1, 100).T),
    }
    for name, a in {
        "small integers": np.round(3 * x),
        "10^9 + normal": 1e9 + x,
        "exp(3 * normal)": np.exp(3 * x),
        "one term of 10^-30": np.concatenate([[1e-30], x[1:]]),
        "outliers of 10^±300": np.where(x > 4, 1e300, np.where(x < -4, 1e-300, x)),
        "spread over 2^±60": np.ldexp(x, RANDOM.integers(-60, 61, TERMS)),
    }.items():
        for work, job in jobs.items():
            row(f"{work}, {name}", milliseconds(job(a), job(x), rounds=2), "normal data")


def main() -> None:
    threadpool_limits(1)
    x = RANDOM.standard_normal(TERMS)
    for part in (targets, shapes, hard):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            heading(f"Analysis, {part.__name__}")
            part(x)


if __name__ == "__main__":
    main()
