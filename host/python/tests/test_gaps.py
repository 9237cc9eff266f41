"""NaN that is skipped, `where`, masked arrays and nulls."""

import warnings

import dask.array as da
import exacta
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from data import FLOATS, UNARY, problems, scattered, with_nan
from hypothesis import given
from hypothesis import strategies as st
from oracle import assert_like, assert_same, expected

SKIPPING = ["sum", "mean", "var", "std"]
ODD = 2**53 + 1


@given(problems(), st.sampled_from(SKIPPING), st.sampled_from([None, "model"]))
def test_nan_is_skipped(problem, op, on):
    x, _, axis = problem
    x = with_nan(x) if x.size % 2 else x
    found = getattr(exacta, f"nan{op}")(x, axis, on=on)
    assert_same(found, expected(op, x, axis=axis, where=~np.isnan(x)))


@given(problems(), st.sampled_from([*UNARY, "dot"]), st.integers(0, 3))
def test_where_broadcasts_and_chooses(problem, op, dropped):
    x, y, axis = problem
    where = np.random.default_rng(x.size).random(x.shape[dropped:]) < 0.7
    operands = (x, y) if op == "dot" else (x,)
    found = getattr(exacta, op)(*operands, axis=axis, where=where)
    assert_same(found, expected(op, *operands, axis=axis, where=where))


@pytest.mark.parametrize("dtype", [*FLOATS[1:], np.int8, np.uint16, np.int64, bool])
@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (4, 5)])
def test_types_and_shapes_are_numpys(dtype, shape):
    x = np.asarray(abs(scattered(shape, spread=2)), dtype)
    x = with_nan(x) if x.dtype.kind == "f" else x
    for op in SKIPPING:
        for options in [{}, {"keepdims": True}, *[{"axis": -1}, {"axis": 0}] * len(shape)]:
            with warnings.catch_warnings(action="ignore"):
                theirs = getattr(np, f"nan{op}")(x, **options)
            assert_like(getattr(exacta, f"nan{op}")(x, **options), theirs)


def test_a_complex_number_is_skipped_if_either_part_is_nan():
    z = np.array([[1e100 + 1j, complex(np.nan, 5), 1 + 2j, complex(7, np.nan), -1e100]])
    assert_same(exacta.nansum(z, axis=1), [1 + 3j])
    assert_same(exacta.nanmean(z), 1 / 3 + 1j)
    assert_same(exacta.sum(z, where=np.array([1, 0, 0, 0, 1], bool)), 1j)


@pytest.mark.parametrize("op", SKIPPING)
def test_masked_elements_are_left_out_as_numpy_does(op):
    x, mask = scattered((4, 5), spread=3), np.eye(4, 5, dtype=bool) | [0, 0, 1, 0, 0] > 0
    a = np.ma.array(np.where(mask, np.inf, x), mask=mask)
    found, theirs = getattr(exacta, op)(a, axis=0), getattr(np, op)(a, axis=0)
    assert_same(found.mask, theirs.mask)
    assert_same(found.data, expected(op, x, axis=0, where=~mask))
    assert_same(getattr(exacta, op)(a), expected(op, x, where=~mask))
    assert getattr(exacta, op)(a[:, 2]) is np.ma.masked


def test_a_mask_reaches_products_accumulators_and_running_totals():
    a, b = (
        np.ma.array([1.0, 2, 4, 8], mask=[0, 1, 0, 0]),
        np.ma.array([3, 5, 7, 9], mask=[0, 0, 0, 1]),
    )
    assert_same(exacta.dot(a, b), 31.0)
    assert_same(exacta.dot(np.ma.vstack([a, a]), b).data, [31.0, 31.0])
    assert_same(exacta.average(a, weights=b), 3.1)
    assert_same(exacta.Accumulator().add(a).mean(), 13 / 3)
    assert exacta.Accumulator(kind="dot").add_products(a, b).as_fraction() == 31
    assert exacta.cumsum(a).tolist() == np.cumsum(a).tolist() == [1, None, 5, 13]
    assert_same(exacta.move_sum(a, 2, 1), [1.0, 1, 4, 12])
    assert_same(exacta.bincount([0, 0, 1, 1], a), [1.0, 12])
    with pytest.raises(ValueError, match="masked"):
        exacta.matmul(a, b)


@pytest.mark.parametrize(
    "column",
    [
        lambda items: pd.Series(items, dtype="Int64"),
        lambda items: pd.array(items, dtype="int64[pyarrow]"),
        lambda items: pd.DataFrame({"n": pd.array(items, dtype="Int64")}),
        pa.array,
        lambda items: pa.chunked_array([items[:1], items[1:]]),
        lambda items: pa.table({"n": items}),
        pl.Series,
        lambda items: pl.DataFrame({"n": items}),
    ],
)
def test_a_null_is_skipped_and_rounds_no_neighbour(column):
    terms = column([ODD, None, -(2**53)])
    assert_same(exacta.nansum(terms), np.int64(1))
    assert_same(exacta.nanmean(terms), 0.5)
    assert exacta.nancumsum(terms).tolist() == [ODD, ODD, 1]


@pytest.mark.parametrize("table", [pd.DataFrame, pa.table, pl.DataFrame])
def test_nulls_among_floats_and_booleans_are_skipped(table):
    columns = {"x": [0.5, None, 0.25], "b": [True, True, None]}
    made = table(columns).convert_dtypes() if table is pd.DataFrame else table(columns)
    assert_same(exacta.nansum(made, axis=0), [0.75, 2.0])


def test_a_wrong_where_is_named():
    with pytest.raises(TypeError, match="booleans"):
        exacta.sum([1.0, 2.0], where=[1, 0])
    with pytest.raises(ValueError, match="broadcast"):
        exacta.sum([1.0, 2.0], where=[[True, False]] * 2)
    with pytest.raises(ValueError, match="by position"):
        exacta.sum(pd.Series([1.0, 2.0]), where=pd.Series([True, False])[::-1])


def test_masked_chunks_give_what_a_masked_array_does():
    a = np.ma.array(scattered((4, 3)), mask=[[1, 0, 0], [1, 1, 0], [1, 0, 0], [1, 0, 0]])
    for call in [
        lambda it: exacta.mean(it, axis=0),
        lambda it: exacta.cumsum(it, 0),
        lambda it: exacta.norm(it * 1j, axis=0),
        lambda it: exacta.average(it, 0, [1, 2, 3, 4], returned=True)[1],
    ]:
        lazy = call(da.from_array(a, 2))
        assert isinstance(lazy, da.Array)
        assert lazy.compute().tolist() == call(a).tolist()
    assert exacta.norm(a * 1j, axis=0).tolist() == [
        None,
        *expected("norm", a.data, axis=0, where=~a.mask)[1:],
    ]
    assert exacta.average(a, 0, [1, 2, 3, 4], returned=True)[1].tolist() == [None, 8, 10]


def test_an_unknown_length_is_named_where_it_is_needed():
    lazy = da.arange(6.0, chunks=2)
    chosen = lazy[lazy > 1]
    assert_same(exacta.nansum(chosen).compute(), 14.0)
    for call in (exacta.cumsum, lambda it: exacta.sum(it, where=it > 2)):
        with pytest.raises(ValueError, match="compute_chunk_sizes"):
            call(chosen)
