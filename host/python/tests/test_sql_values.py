"""The SQL aggregates give the oracle's bits, for each type and for hard data."""

import itertools
import math
import random

import data
import duckdb
import numpy as np
import pyarrow as pa
import pytest
import sql
from hypothesis import given, settings
from hypothesis import strategies as st

WIDTHS = {"TINYINT": 8, "SMALLINT": 16, "INTEGER": 32, "BIGINT": 64, "HUGEINT": 128}
RANGES = {
    f"{sign}{name}": (0, 2**bits - 1) if sign else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
    for name, bits in WIDTHS.items()
    for sign in ("", "U")
}
DECIMALS = {
    f"DECIMAL({n}, {scale})": (n, scale) for n, scale in [(4, 1), (9, 0), (18, 2), (38, 38)]
}
TYPES = ["DOUBLE", "FLOAT", *RANGES, *DECIMALS]
SPECIAL = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    math.inf,
    -math.inf,
    math.nan,
    5e-324,
    1.7976931348623157e308,
    None,
]


@pytest.fixture(scope="module")
def connection():
    with sql.connect() as connection:
        yield connection


def check_plans(connection, **columns):
    """Adds the rows to one state, and to several that are then merged."""
    sql.check(connection, "SELECT {} FROM t", **columns)
    window = "{f}({args}) OVER (ROWS BETWEEN 40 PRECEDING AND 40 FOLLOWING)"
    sql.check(connection, "SELECT {} FROM t QUALIFY i IN (0, 50)", window, **columns)


@settings(max_examples=40)
@given(st.data(), st.sampled_from([1, 2, 3, 70, 70, 520]))
def test_hard_data(connection, source, rows):
    x, y = source.draw(data.hard((2, rows), np.float64))
    sql.create(connection, x=x, y=y)
    check_plans(connection)


def test_special_values(connection):
    groups = [terms for n in (1, 2, 3) for terms in itertools.product(SPECIAL, repeat=n)]
    keys, x = zip(*((key, a) for key, terms in enumerate(groups) for a in terms), strict=True)
    sql.create(connection, k=keys, x=x, y=x[1:] + x[:1])
    sql.check(connection, "SELECT {} FROM t GROUP BY k")


@pytest.mark.parametrize("odd", SPECIAL)
def test_a_special_value_in_a_long_run(connection, odd):
    sql.create(connection, x=[-0.0] * 300 + [odd] + [-0.0] * 300, y=[2.0] * 601)
    check_plans(connection)
    sql.check(connection, "SELECT {} FROM t", "{f}({args}) FILTER (i <> 300)")


def texts(kind, count, seed):
    """Both ends of a type's range, zero, NULL, and values that use all its digits."""
    draw = random.Random(seed)
    if kind in ("DOUBLE", "FLOAT"):
        return [None, *map(str, data.scattered(count - 1, seed=seed).tolist())]
    digits, scale = DECIMALS.get(kind, (0, 0))
    low, high = RANGES.get(kind, (1 - 10**digits, 10**digits - 1))
    wholes = [low, high, 0, *(draw.randint(low, high) for _ in range(count - 4))]
    draw.shuffle(wholes)
    padded = (f"{whole:+0{scale + 2}}" for whole in wholes)
    return [*(f"{text[:-scale]}.{text[-scale:]}" if scale else text for text in padded), None]


@pytest.mark.parametrize("kind", TYPES)
def test_each_type_is_taken_exactly(connection, kind):
    for other in dict.fromkeys([kind, "DOUBLE", "BIGINT", "DECIMAL(18, 2)"]):
        rows = 600 if other == kind else 60
        sql.create(connection, x=texts(kind, rows, 1), y=texts(other, rows, 2))
        check_plans(connection, x=f"x::{kind}", y=f"y::{other}")


@pytest.mark.parametrize(("kind", "bits"), [("BIGINT", 62), ("UBIGINT", 63), ("HUGEINT", 126)])
def test_the_last_bit_of_an_integer_counts(connection, kind, bits):
    sql.create(connection, x=[str(2**bits), str(2**bits + 1)], y=[-1.0, 1.0])
    query = f"SELECT exact_var_pop(x::{kind}), exact_dot(x::{kind}, y) FROM t"
    assert connection.execute(query).fetchall() == [(0.25, 1.0)]


def test_no_rows_give_null(connection):
    sql.create(connection, x=[1.0, None], y=[None, 2.0])
    sql.check(connection, "SELECT {} FROM t")
    sql.check(connection, "SELECT {} FROM t WHERE i > 1")
    sql.check(connection, "SELECT {} FROM t WHERE i > 1 GROUP BY ROLLUP (i)")
    sql.check(connection, "SELECT {} FROM t", x="NULL", y="NULL")


def test_literals_and_parameters(connection):
    query = "SELECT exact_sum(0.1), exact_sum(?), exact_dot(2, ?) FROM range(3)"
    assert connection.execute(query, [0.1, 2**70]).fetchall() == [(0.3, 3 * 0.1, 6.0 * 2**70)]


@pytest.mark.parametrize("term", ["'1'", "true", "DATE '2000-01-01'", "[1.0]", "1::BIGNUM"])
def test_other_types_are_refused(connection, term):
    with pytest.raises(duckdb.InvalidInputException, match=r"exact_dot: .* x::DOUBLE"):
        connection.execute(f"SELECT exact_dot(1, {term})").fetchall()


def test_an_array_that_is_not_aligned(connection):
    x = data.scattered(1000)
    shifted = pa.py_buffer(b"\0" + x.tobytes())[1:]
    column = pa.Array.from_buffers(pa.float64(), len(x), [None, shifted])
    connection.register("shifted", pa.table({"x": column}))
    assert connection.execute("SELECT exact_sum(x) FROM shifted").fetchall() == [(math.fsum(x),)]
