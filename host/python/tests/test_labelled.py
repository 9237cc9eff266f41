"""Tables and labelled arrays."""

from datetime import date
from decimal import Decimal
from functools import partial

import dask.array as da
import dask.dataframe as dd
import exacta
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from data import UNARY, scattered
from oracle import assert_same, expected

ODD = 2**53 + 1
SERIES = pd.Series([1.0, 2.0], ["a", "b"])
FRAME = pd.DataFrame([[1.0, 2.0], [3.0, 4.0]], ["p", "q"], ["a", "b"])
VECTOR = xr.DataArray(SERIES, dims="x")
MATRIX = xr.DataArray(FRAME, dims=("y", "x"))


@pytest.mark.parametrize(
    "terms",
    [
        pd.DataFrame({"n": [ODD], "x": [0.5]}),
        pd.DataFrame({"n": [ODD], "z": [1j]}),
        pd.DataFrame({"n": [-1], "u": np.array([ODD], np.uint64)}),
        pd.Series([ODD, None], dtype="Int64"),
        pd.Categorical.from_codes([0, -1], [ODD]),
        pd.Series(pd.Categorical.from_codes([0, -1], [ODD])),
        [pd.DataFrame({"n": [ODD], "x": [0.5]})],
        dd.from_pandas(pd.DataFrame({"n": [ODD], "x": [0.5]})),
        pa.table({"n": [ODD], "x": [0.5]}),
        pa.record_batch({"n": [ODD], "x": [0.5]}),
        pa.array([ODD, None]),
        pa.chunked_array([[ODD], [None]]),
        pl.DataFrame({"n": [ODD], "x": [0.5]}),
        pl.Series([ODD, None]),
    ],
)
def test_a_columns_integers_are_never_rounded(terms):
    with pytest.raises(ValueError, match="not exact"):
        exacta.sum(terms)


@pytest.mark.parametrize(
    "table", [pd.DataFrame, partial(dd.from_dict, npartitions=2), pa.table, pl.DataFrame]
)
def test_mixed_columns_that_lose_nothing_are_read(table):
    assert_same(exacta.sum(table({"n": [2**60, -(2**60)], "x": [0.5, 0.25]})), 0.75)


@pytest.mark.parametrize("table", [pd.DataFrame, pa.table, pl.DataFrame])
@pytest.mark.parametrize("value", [Decimal("0.1"), date(2020, 1, 1)])
def test_a_column_of_another_type_is_refused_beside_floats(table, value):
    with pytest.raises(TypeError):
        exacta.sum(table({"other": [value], "x": [0.5]}))


@pytest.mark.parametrize("column", [partial(pd.Series, dtype="Int64"), pa.array, pl.Series])
def test_a_null_among_integers_is_nan(column):
    assert_same(exacta.sum(column([1, None])), np.nan)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (SERIES, SERIES[::-1]),
        (SERIES, SERIES.reset_index(drop=True)),
        (dd.from_pandas(SERIES), SERIES[::-1]),
        (dd.from_pandas(FRAME), FRAME[["b", "a"]]),
        (FRAME, FRAME.T),
        (FRAME, FRAME[::-1]),
        (VECTOR, VECTOR[::-1]),
        (VECTOR, SERIES[::-1]),
        (VECTOR, VECTOR.rename(x="t")),
        (VECTOR.chunk(1), VECTOR[::-1].chunk(1)),
        (MATRIX.variable, MATRIX.variable.T),
    ],
)
def test_labels_that_disagree_are_refused(a, b):
    for call in (
        lambda a, b: exacta.dot(a, b, axis=0),
        exacta.Accumulator(kind="dot").add_products,
        exacta.propagator.exp,
    ):
        with pytest.raises(ValueError, match="by position"):
            call(a, b)


@pytest.mark.parametrize(("matrix", "vector"), [(FRAME, SERIES), (MATRIX, VECTOR)])
def test_a_matrix_product_checks_the_axis_that_it_reduces(matrix, vector):
    assert_same(exacta.dot(vector, vector), 5.0)
    assert_same(exacta.dot(matrix, vector), [5.0, 11.0])
    assert_same(exacta.dot(matrix, vector, axis=1), [5.0, 11.0])
    assert_same(exacta.dot(matrix, matrix.T), [[5.0, 11.0], [11.0, 25.0]])
    for a, b in [(vector, vector[::-1]), (vector, matrix), (matrix, matrix)]:
        with pytest.raises(ValueError, match="by position"):
            exacta.dot(a, b)


def test_dask_tables_whose_labels_agree_are_paired():
    assert_same(exacta.dot(dd.from_pandas(FRAME), dd.from_pandas(SERIES)), [5.0, 11.0])


def test_what_has_no_labels_pairs_by_position():
    assert_same(exacta.dot(SERIES[::-1], [1.0, 2.0]), 4.0)
    assert_same(exacta.dot(xr.DataArray(FRAME.values), xr.DataArray([1.0, 2.0])), [5.0, 11.0])


@pytest.mark.parametrize("on", [None, "model"])
def test_a_dask_backed_xarray_is_never_loaded_whole(monkeypatch, on):
    x = scattered((30, 4))
    a = xr.DataArray(da.from_array(x, (7, 3)), dims=("t", "x"))
    monkeypatch.setattr(da.Array, "__array__", lambda *_, **__: pytest.fail("it was loaded"))
    for op in UNARY:
        found = getattr(exacta, op)(a, axis=0, on=on)
        assert type(found) is np.ndarray
        assert_same(found, expected(op, x, axis=0))
    total = exacta.sum(a.variable, on=on)
    assert type(total) is np.float64
    assert_same(total, expected("sum", x))
    assert_same(exacta.dot(a, a[0], on=on), expected("dot", x, x[0], axis=1))
    assert_same(exacta.Accumulator().add(a, on=on).sum(), expected("sum", x))
    products = exacta.Accumulator(kind="dot").add_products(a, a, on=on)
    assert_same(products.sum(), expected("dot", x, x))
