"""Reductions by keys and by segments."""

import itertools
import pickle

import dask
import dask.array as da
import exacta
import numpy as np
import numpy_groupies
import pandas as pd
import pytest
from data import FLOATS, hard, laid_out, scattered, with_nan
from hypothesis import given
from hypothesis import strategies as st
from oracle import assert_like, assert_same, expected, grouped

OPS = ["sum", "mean", "var", "std"]
KEYS = np.array([3, 0, 3, 3, 1, 0, 3, 1, 0, 0, 3, 5])


@given(st.data(), st.sampled_from(FLOATS), st.sampled_from([*OPS, "dot", "average"]), st.booleans())
def test_each_group_has_the_oracles_bits(data, dtype, op, skips):
    x, y = (data.draw(laid_out(data.draw(hard((2, 12), dtype)))) for _ in "xy")
    is_paired = op in ("dot", "average")
    where = ~(np.isnan(x) | (np.isnan(y) & is_paired)) if skips else True
    func = "nan" * skips + op.replace("average", "mean")
    options = {"weights": y} if is_paired else {"ddof": 1}
    on = data.draw(st.sampled_from([None, "model"]))
    found = exacta.aggregate(KEYS, x, func, size=7, axis=1, on=on, **options)
    assert_same(found, grouped(op, KEYS, x, y if is_paired else 1.0, size=7, ddof=1, where=where))


def test_weights_with_one_axis_go_along_the_keys():
    assert_same(
        exacta.aggregate([0, 0], [[1.0, 2], [3, 4]], "mean", axis=0, weights=[1, 3]), [[2.5, 3.5]]
    )


def test_segments_may_be_empty():
    x, offsets = scattered((9, 2), spread=200), [0, 0, 4, 4, 9]
    wanted = [expected("mean", x[a:b], axis=0) for a, b in itertools.pairwise(offsets)]
    assert_same(exacta.aggregate_segments(offsets, x, "mean"), wanted)
    assert_same(
        exacta.aggregate_segments([0, 2, 3], [1.0, 2, 3], "dot", weights=[4, 5, 6]), [14.0, 18]
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64, np.uint64])
@pytest.mark.parametrize("func", [*OPS, "nansum", "nanmean", "nanstd", np.mean])
def test_aggregate_is_numpy_groupies(dtype, func):
    x = abs(scattered((2, 12), spread=3)).astype(dtype)
    x = with_nan(x) if x.dtype.kind == "f" else x
    for keys, a, options in [
        (KEYS, x[0], {}),
        (KEYS.astype(np.uint8), x[1], {"size": 8, "fill_value": 7}),
        (KEYS, x.T, {"axis": 0}),
        ([KEYS, KEYS[::-1]], x[0], {}),
        ([KEYS, KEYS[::-1]], x[0], {"order": "F", "size": (6, 7)}),
        (KEYS[:0], x[0, :0], {"size": 2}),
    ]:
        theirs = numpy_groupies.aggregate_np(keys, a, func, **options)
        assert_like(exacta.aggregate(keys, a, func, **options), theirs)


def test_a_number_stands_for_every_term_and_a_nan_fill_makes_floats():
    assert_same(exacta.aggregate([0, 2, 2], 2), np.array([2, 0, 4]))
    assert_same(exacta.aggregate([0, 2, 2], [1, 2, 3], fill_value=np.nan), [1, np.nan, 5])
    assert_same(exacta.aggregate([1, 1, 1], [1e100j, 1 + 1j, -1e100j]), [0, 1 + 1j])


def test_bincount_is_numpys():
    x = scattered(12, spread=3)
    for arguments in [
        (KEYS, x),
        (KEYS, x.astype("f4"), 9),
        (KEYS, KEYS),
        (KEYS > 1, x, 1),
        (KEYS,),
        ([],),
    ]:
        assert_like(exacta.bincount(*arguments), np.bincount(*arguments))
    assert_same(exacta.bincount([0, 0, 1, 0], [1e16, 1, 0.5, -1e16]), [1.0, 0.5])
    assert_same(exacta.bincount([], [], 2), [0.0, 0.0])


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: exacta.bincount([0, -1], [1.0, 2.0]), ValueError, "a key is -1"),
        (lambda: exacta.bincount([0.5], [1.0]), TypeError, "integers"),
        (lambda: exacta.bincount([0, 1], [1.0]), ValueError, "differ in shape"),
        (lambda: exacta.bincount([2**32], [1.0]), (ValueError, MemoryError), "limit|allocate"),
        (lambda: exacta.aggregate([0, 2], [1.0, 2.0], size=2), ValueError, "a key is 2"),
        (lambda: exacta.aggregate([0], [1.0, 2.0]), ValueError, "do not fit"),
        (lambda: exacta.aggregate([0], [[1.0]]), ValueError, "axis="),
        (lambda: exacta.aggregate([0], [1.0], "max"), ValueError, "one of sum, mean"),
        (lambda: exacta.aggregate([0], [1.0], "var", weights=[1]), ValueError, "with weights"),
        (
            lambda: exacta.aggregate(pd.Series([0, 1])[::-1], pd.Series([1.0, 2])),
            ValueError,
            "by position",
        ),
        (lambda: exacta.aggregate_segments([0, 1], [1.0, 2.0]), ValueError, "from 0 to 2"),
    ],
)
def test_a_wrong_argument_is_named(call, error, words):
    with pytest.raises(error, match=words):
        call()


@pytest.mark.parametrize("chunks", [(1, 1), (2, 5), (1, 12), (2, (0, 7, 5))])
@pytest.mark.parametrize("op", OPS)
def test_any_chunks_give_the_same_bits_lazily(chunks, op):
    x = with_nan(scattered((2, 12), spread=300))
    lazy, present, where = da.from_array(x, chunks), ~np.isnan(x), KEYS > 0
    masked = da.ma.masked_invalid(lazy)
    for found, wanted in [
        (getattr(exacta, f"nan{op}")(lazy), expected(op, x, where=present)),
        (
            getattr(exacta, f"nan{op}")(lazy, 1, where=where),
            expected(op, x, axis=1, where=present & where),
        ),
        (
            getattr(exacta, op)(lazy, 0, where=~da.isnan(lazy)),
            expected(op, x, axis=0, where=present),
        ),
        (getattr(exacta, op)(masked, 1), expected(op, x, axis=1, where=present)),
        (
            exacta.aggregate(KEYS, lazy, f"nan{op}", axis=1),
            grouped(op, KEYS, x, size=6, where=present),
        ),
        (
            exacta.aggregate(da.from_array(KEYS, 5), x[0], op, size=7),
            grouped(op, KEYS, x[0], size=7),
        ),
    ]:
        assert isinstance(found, da.Array)
        assert (found.shape, found.dtype) == (wanted.shape, wanted.dtype)
        assert_same(found.compute(), wanted)


def test_the_states_of_chunks_are_compact_and_travel():
    random, sizes = np.random.default_rng(1), []
    keys, x = random.integers(0, 1000, 40_000), random.standard_normal(40_000)
    lazy = exacta.bincount(da.from_array(keys, 10_000), da.from_array(x, 10_000), 10**6)

    def measure(key, result, *_):
        if hasattr(result, "states"):
            sizes.append(len(pickle.dumps(result)))

    with dask.callbacks.Callback(posttask=measure):
        assert_same(lazy.compute(scheduler="sync")[:1000], exacta.bincount(keys, x))
    assert sizes
    assert max(sizes) < 32 * 1000
