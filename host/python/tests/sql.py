"""A DuckDB with the aggregates, and what the oracle expects of them."""

import math
from decimal import Decimal
from fractions import Fraction
from functools import cache

import duckdb
import exacta.duckdb
import numpy as np
import oracle
import pyarrow as pa

# Each has the oracle's name, and its ddof.
UNARY = {
    "exact_sum": ("sum", 0),
    "exact_avg": ("mean", 0),
    "exact_var_samp": ("var", 1),
    "exact_var_pop": ("var", 0),
    "exact_stddev_samp": ("std", 1),
    "exact_stddev_pop": ("std", 0),
}
BINARY = {"exact_dot": ("dot", 0), "exact_covar_samp": ("cov", 1), "exact_corr": ("corr", 0)}
OFFLINE = {"autoinstall_known_extensions": False}


def connect(**config):
    connection = duckdb.connect(config={**OFFLINE, "allow_unsigned_extensions": True, **config})
    exacta.duckdb.load(connection)
    return connection


def create(connection, **columns):
    """The table t, whose rows are numbered in i."""
    table = pa.table({"i": np.arange(len(next(iter(columns.values())))), **columns})
    connection.register("source", table)
    connection.execute("CREATE OR REPLACE TABLE t AS FROM source")


def calls(form="{f}({args})", x="x", y="y"):
    """Every aggregate, as a list of results for SELECT."""
    unary = [form.format(f=name, args=x) for name in UNARY]
    return ", ".join(unary + [form.format(f=name, args=f"{x}, {y}") for name in BINARY])


def bits(results):
    """These are equal only for the same zero, and are equal for NaNs."""
    return [result if result is None else result.hex() for result in results]


def expected(x, pairs):
    """The result of every aggregate, in the order of `calls`."""
    x = [(a, 1) for a in x or [] if a is not None]
    pairs = [pair for pair in pairs or [] if None not in pair]
    # As text, the two zeros are different keys.
    return _results(repr(x), tuple(x), False) + _results(repr(pairs), tuple(pairs), True)


@cache
def _results(_key, pairs, is_binary):
    x, y = ([_exact(pair[side]) for pair in pairs] for side in (0, 1))
    return bits(
        oracle.one(op, x, y, np.float64, ddof) if len(x) > ddof else None
        for op, ddof in (BINARY if is_binary else UNARY).values()
    )


def _exact(term):
    if term == 0:
        return math.copysign(0, term)
    return Fraction(term) if isinstance(term, Decimal) else term


def check(connection, query, form="{f}({args})", x="x", y="y"):
    """Has `query` select the aggregates, beside lists of the very terms that they are given."""
    lists = ", ".join(form.format(f="list", args=terms) for terms in (x, f"row({x}, {y})"))
    rows = connection.execute(query.format(f"{calls(form, x, y)}, {lists}")).fetchall()
    assert rows
    for *found, terms, pairs in rows:
        assert bits(found) == expected(terms, pairs)
