"""Times the SQL aggregates beside DuckDB's own, on a table in memory.

    pip install ./host/python duckdb && python benches/sql.py [--rows N] [--threads N] [DATA]...

Entrants take turns, and each keeps its least CPU time.
"""

import argparse
import time
from functools import partial

import duckdb
import exacta.duckdb
from timing import heading, milliseconds, row

# `i` is the row's number. A hash of it stands for a random number, so every run has the same table.
UNIFORM = "((hash({}) >> 11) + 0.5::DOUBLE) / 2 ** 53"
NORMAL = (
    f"sqrt(-2 * ln({UNIFORM.format('{0} * 4')})) * cos(2 * pi() * {UNIFORM.format('{0} * 4 + 1')})"
)
DATA = {
    "normal": NORMAL.format("i"),
    "cancelling": f"{NORMAL.format('i // 2')} * (1 - 2 * (i % 2))",
    "nulls": f"CASE WHEN hash(i * 4 + 2) % 10 > 0 THEN {NORMAL.format('i')} END",
    "2^±60": f"{NORMAL.format('i')} * 2 ** ((hash(i * 4 + 2) % 121)::INT - 60)",
    "2^±1000": f"{NORMAL.format('i')} * 2 ** ((hash(i * 4 + 2) % 2001)::INT - 1000)",
}
# Each has its keys and its target for a sum.
GROUPINGS = {"ungrouped": ("()", 1.2), "10^3 groups": ("few", 2), "10^6 groups": ("many", 2)}
STATISTICS = {
    "exact_avg(x)": "avg(x)",
    "exact_var_samp(x)": "var_samp(x)",
    "exact_dot(x, few)": "sum(x * few)",
    "exact_corr(x, many)": "corr(x, many)",
}


def fill(connection: duckdb.DuckDBPyConnection, rows: int, term: str) -> None:
    # The two terms that cancel are in one group.
    key = "hash(i // 2 * 4 + 3)" if term == DATA["cancelling"] else "hash(i * 4 + 3)"
    connection.execute("DROP TABLE IF EXISTS t")
    connection.execute(f"""
        CREATE TABLE t AS
        SELECT {term} AS x, ({key} % 1000)::INT AS few, ({key} % 1000000)::INT AS many
        FROM range({rows}) r(i)""")


def race(connection: duckdb.DuckDBPyConnection, rounds: int, *results: str) -> list[float]:
    def run(query: str) -> object:
        return connection.execute(f"SELECT max(r) FROM ({query}) q(r)").fetchall()

    jobs = [partial(run, f"SELECT {result}") for result in results]
    return milliseconds(*jobs, rounds=rounds, clock=time.process_time)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("data", nargs="*", metavar="DATA", help=", ".join([*DATA, "statistics"]))
    parser.add_argument("--rows", type=int, default=10**8)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    connection = duckdb.connect(
        config={"allow_unsigned_extensions": True, "threads": options.threads}
    )
    connection.execute("SET enable_progress_bar = false")
    exacta.duckdb.load(connection)

    for data in options.data or [*DATA, "statistics"]:
        fill(connection, options.rows, DATA["normal" if data == "statistics" else data])
        heading(data)
        rivals = STATISTICS if data == "statistics" else {"exact_sum(x)": "sum(x)"}
        for ours, theirs in rivals.items():
            for grouping, (keys, target) in GROUPINGS.items():
                results = (f"{call} FROM t GROUP BY {keys}" for call in (ours, theirs))
                times = race(connection, options.rounds, *results)
                row(f"{ours}, {grouping}", times, theirs, target if theirs == "sum(x)" else None)
        if data == "statistics":
            window = "OVER (ROWS 99 PRECEDING) FROM (FROM t LIMIT 1000000)"
            times = race(connection, options.rounds, f"exact_sum(x) {window}", f"sum(x) {window}")
            row("exact_sum(x), 10^6 windows of 100", times, "sum(x)")


if __name__ == "__main__":
    main()
