"""Each way in which DuckDB makes, merges, moves and reads the states gives the oracle's bits."""

import math

import data
import duckdb
import numpy as np
import pytest
import sql

# More than one of DuckDB's chunks.
ROWS = 2600
# This filter comes after the windows, so all are computed, and a few are checked.
SOME_ROWS = "SELECT {} FROM t QUALIFY i IN (0, 1, 17, 1000, 2047, 2048, 2599)"


@pytest.fixture(scope="module")
def connection():
    """Most terms fit a fixed total. Some are repeated, some NULL, and a few far from the rest."""
    random = np.random.default_rng(1)
    x, y = random.choice(data.scattered(200, spread=8), (2, ROWS))
    x[random.choice(ROWS, 12)] *= 2.0 ** random.integers(-200, 200, 12)
    x, y = (np.where(random.random(ROWS) < 0.1, None, column) for column in (x, y))
    with sql.connect(threads=3) as connection:
        sql.create(connection, x=x, y=y, k=random.integers(0, 7, ROWS))
        yield connection


@pytest.mark.parametrize("keys", ["()", "k", "k::VARCHAR", "i // 2100", "ROLLUP (k)"])
@pytest.mark.parametrize(
    "form",
    [
        "{f}({args})",
        "{f}({args} ORDER BY y)",
        "{f}(DISTINCT {args})",
        "{f}({args}) FILTER (k < 3)",
        "{f}({args} ORDER BY y) FILTER (k < 3)",
        "{f}(DISTINCT {args}) FILTER (k < 3)",
    ],
)
def test_groups(connection, keys, form):
    sql.check(connection, f"SELECT {{}} FROM t GROUP BY {keys}", form)


@pytest.mark.parametrize(
    "frame",
    [
        "",
        "PARTITION BY k",
        "PARTITION BY i",
        "ORDER BY i ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING",
        "ROWS UNBOUNDED PRECEDING",
        "ORDER BY i ROWS 2 PRECEDING",
        "ORDER BY i ROWS BETWEEN 99 PRECEDING AND 1 PRECEDING",
        "PARTITION BY k ORDER BY i RANGE BETWEEN 300 PRECEDING AND 300 FOLLOWING",
        "ORDER BY i ROWS BETWEEN 40 PRECEDING AND 40 FOLLOWING EXCLUDE CURRENT ROW",
        "ORDER BY i // 20 GROUPS BETWEEN 1 PRECEDING AND 1 FOLLOWING EXCLUDE TIES",
    ],
)
@pytest.mark.parametrize(
    "form", ["{f}({args})", "{f}(DISTINCT {args})", "{f}({args}) FILTER (k < 3)"]
)
def test_windows(connection, frame, form):
    sql.check(connection, SOME_ROWS, f"{form} OVER ({frame})")


def test_windows_without_the_optimizer(connection):
    """DuckDB then adds each frame's rows one by one."""
    connection.execute("PRAGMA disable_optimizer")
    try:
        sql.check(connection, SOME_ROWS, "{f}({args}) OVER (ORDER BY i ROWS 5 PRECEDING)")
        sql.check(connection, "SELECT {} FROM t GROUP BY k", "{f}({args} ORDER BY y)")
    finally:
        connection.execute("PRAGMA enable_optimizer")


@pytest.mark.parametrize("frame", ["", "PARTITION BY k", "ORDER BY i ROWS 20 PRECEDING"])
def test_order_inside_a_window(connection, frame):
    sql.check(connection, SOME_ROWS, f"{{f}}({{args}} ORDER BY y) OVER ({frame})")


@pytest.mark.parametrize(
    ("query", "form"),
    [
        ("SELECT {} FROM t", "{f}({args})"),
        ("SELECT {} FROM t", "{f}({args}) FILTER (k < 3)"),
        ("SELECT {} FROM t GROUP BY k", "{f}({args}) FILTER (k < 3)"),
        (SOME_ROWS, "{f}({args}) FILTER (k < 3) OVER (PARTITION BY k)"),
        (SOME_ROWS, "{f}({args}) OVER (ROWS 20 PRECEDING)"),
        (SOME_ROWS, "{f}(DISTINCT {args}) OVER (ROWS 20 PRECEDING)"),
    ],
)
def test_a_constant_counts_once_for_each_row(connection, query, form):
    sql.check(connection, query, form, x="0.1::DOUBLE")


def test_lists_and_pivots(connection):
    query = "SELECT list_aggregate(terms, 'exact_sum'), terms FROM ({}) l(terms)"
    lists = query.format("SELECT list(x) FILTER (x NOTNULL) FROM t GROUP BY k")
    sums = [(found, math.fsum(terms)) for found, terms in connection.execute(lists).fetchall()]
    assert all(found == wanted for found, wanted in sums)
    pivot = "PIVOT (SELECT k, x FROM t) ON k IN (0, 1, 2, 3, 4, 5, 6, 7) USING exact_sum(x)"
    [(*found, absent)] = connection.execute(pivot).fetchall()
    assert (sorted(found), absent) == (sorted(wanted for _, wanted in sums), None)


def test_a_query_that_ends_early(connection):
    groups = "SELECT exact_dot(x, y) FROM t, range(30) r(j) {} GROUP BY i, j LIMIT 3"
    assert len(connection.execute(groups.format("")).fetchall()) == 3
    with pytest.raises(duckdb.InvalidInputException, match="stop"):
        connection.execute(groups.format("WHERE j + i < 2620 OR error('stop')")).fetchall()
    sql.check(connection, "SELECT {} FROM t GROUP BY k")


def test_threads_and_order_change_no_bit():
    """The table has several row groups, which threads share. Its padding cancels within each key."""
    x = data.scattered(200_000, spread=3)
    x[::20_000] *= 2.0**150
    keys, small = np.arange(len(x)) % 5000, data.scattered(5000, seed=2)
    with sql.connect() as connection:
        sql.create(connection, x=np.r_[x, -x, small], k=np.r_[keys, keys, keys[:5000]])
        calls, results = sql.calls(y="x * k"), []
        for threads, order in [(1, "i"), (4, "i"), (4, "hash(i)"), (3, "x")]:
            connection.execute(f"SET threads = {threads}")
            connection.execute(f"CREATE OR REPLACE TABLE u AS FROM t ORDER BY {order}")
            query = (
                f"SELECT {calls} FROM u; SELECT {calls} FROM u GROUP BY k::DOUBLE ORDER BY min(k)"
            )
            results.append([connection.execute(part).fetchall() for part in query.split(";")])
        assert all(repr(result) == repr(results[0]) for result in results)
        (whole,), groups = results[0]
        assert [whole[0], *(group[0] for group in groups)] == [math.fsum(small), *small]
        sql.check(connection, "SELECT {} FROM u GROUP BY k HAVING k % 500 = 0", y="x * k")


def test_spilling_changes_no_bit(tmp_path):
    # One group in three needs more than a fixed total.
    rows = """(SELECT i % 300000 AS k, sin(i) * 2 ** (i // 300000 * (k % 3 = 0)::INT * 90) AS x,
        cos(i) AS y FROM range(900000) r(i))"""
    query = f"SELECT {{}} FROM {rows} GROUP BY k"
    results = "k, exact_sum(x), exact_var_samp(x), exact_dot(x, y)"
    digest = f"SELECT count(*), bit_xor(hash(r)) FROM ({query.format(results)}) r"
    with sql.connect(threads=1) as connection:
        wanted = connection.execute(digest).fetchall()
    with sql.connect(threads=2, memory_limit="64MB", temp_directory=str(tmp_path)) as connection:
        connection.execute("SET max_temp_directory_size = '0KB'")
        with pytest.raises(duckdb.OutOfMemoryException, match="max_temp_directory_size"):
            connection.execute(digest).fetchall()
        connection.execute("SET max_temp_directory_size = '2GB'")
        assert connection.execute(digest).fetchall() == wanted
        sql.check(connection, f"SELECT {{}} FROM {rows} WHERE k % 9973 = 0 GROUP BY k")
