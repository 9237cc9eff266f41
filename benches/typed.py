"""Times `exacta sum` on typed and compressed files, beside the inexact tools that users have.

    pip install duckdb numpy polars
    cargo build --release && python benches/typed.py

The method is that of files.py, which favours the libraries.
"""

import argparse
import gzip
import tempfile
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
from files import Job, Seconds, command, exacta_jobs, race, ratio


def race_npy(exacta: Path, path: Path, values: np.ndarray, rounds: int) -> None:
    np.save(path, values)
    order = "C" if values.flags.c_contiguous else "Fortran"
    jobs = exacta_jobs(exacta, path) | {"numpy, one total": lambda: np.load(path).sum()}
    if values.ndim > 1:
        jobs["numpy, each column"] = lambda: np.load(path).sum(axis=0)
    race(f".npy, {values.dtype.str} {values.shape}, {order}", jobs, rounds)


def query(sql: str, path: Path) -> Job:
    return lambda: duckdb.execute(sql, [str(path)]).fetchall()


def report(times: dict[str, Seconds]) -> None:
    for library in ("polars", "DuckDB"):
        ratio(f"CPU time over {library}", times["exacta"].cpu / times[library].cpu, "at most 1")


def race_parquet(exacta: Path, path: Path, frame: pl.DataFrame, rounds: int) -> None:
    frame.write_parquet(path)
    jobs = {
        "exacta": command(exacta, "sum", path, "-c", "x"),
        "polars": lambda: pl.scan_parquet(path).select("x").sum().collect(),
        "DuckDB": query("select sum(x) from read_parquet(?)", path),
    }
    report(race(f"Parquet, {len(frame):,} rows", jobs, rounds))
    jobs = {
        "exacta": command(exacta, "sum", path, "--by", "key"),
        "polars": lambda: pl.scan_parquet(path).group_by("key").sum().collect(),
        "DuckDB": query("select key, sum(x) from read_parquet(?) group by key", path),
    }
    report(race("the same, by 1,000 keys", jobs, rounds))


def race_gzip(exacta: Path, path: Path, frame: pl.DataFrame, rounds: int) -> None:
    path.write_bytes(gzip.compress(frame.select("x").write_csv().encode(), compresslevel=6))
    jobs = {
        "exacta": command(exacta, "sum", path),
        "polars": lambda: pl.scan_csv(path).sum().collect(),
        "DuckDB": query("select sum(x) from read_csv(?)", path),
    }
    race(f"CSV in gzip, {len(frame):,} rows", jobs, rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--exacta", type=Path, default=Path("target/release/exacta"))
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", choices=["npy", "parquet", "gzip"])
    args = parser.parse_args()
    rng = np.random.default_rng(1)
    x = rng.standard_normal(4 * args.rows)
    arrays = [x, x.astype(">f8"), x.astype("<f4"), x.astype("<f2")]
    arrays += [(1000 * x).astype(kind) for kind in ("<i8", "<i2")]
    arrays += [x.reshape((-1, width), order=order) for width in (4, 1000) for order in "CF"]
    keys = pl.Series([f"key{index}" for index in range(1000)])
    frame = pl.DataFrame({"key": keys[rng.integers(1000, size=args.rows)], "x": x[: args.rows]})
    with tempfile.TemporaryDirectory() as folder:
        if args.only in (None, "npy"):
            for values in arrays:
                race_npy(args.exacta, Path(folder, "x.npy"), values, args.rounds)
        if args.only in (None, "parquet"):
            race_parquet(args.exacta, Path(folder, "x.parquet"), frame, args.rounds)
        if args.only in (None, "gzip"):
            race_gzip(args.exacta, Path(folder, "x.csv.gz"), frame, args.rounds)


if __name__ == "__main__":
    main()
