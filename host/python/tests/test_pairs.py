"""Weighted means, covariances and correlations."""

import warnings

import dask.array as da
import exacta
import numpy as np
import pandas as pd
import pytest
from data import FLOATS, hard, laid_out, problems, scattered
from hypothesis import given
from hypothesis import strategies as st
from oracle import assert_like, assert_same, expected


@given(problems(), st.sampled_from([None, np.float64]), st.booleans())
def test_a_weighted_mean_is_rounded_once(problem, dtype, is_mixed):
    x, w, axis = problem
    w = w.astype(float) if is_mixed else w
    wanted = expected("average", x, w, axis=axis, dtype=dtype or w.dtype)
    if (expected("sum", w, axis=axis, dtype=float) == 0).any():
        with pytest.raises(ZeroDivisionError):
            exacta.average(x, axis, w, dtype=dtype)
    else:
        assert_same(exacta.average(x, axis, w, dtype=dtype), wanted)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64, np.complex128])
@pytest.mark.parametrize("weight_type", [np.float32, np.int8, np.int64])
def test_average_is_numpys(dtype, weight_type):
    x, w = scattered((2, 3, 4), spread=2).astype(dtype), np.arange(1, 25, dtype=weight_type)
    for axis, weights in [
        (None, w.reshape(x.shape)),
        (1, w[:3]),
        ((2, 0), w[:8].reshape(4, 2)),
        (-1, None),
    ]:
        for keepdims in (False, True):
            ours, theirs = (
                it.average(x, axis, weights, True, keepdims=keepdims) for it in (exacta, np)
            )
            assert_like(ours[0], theirs[0])
            assert_like(ours[1], theirs[1].real)
            assert_same(exacta.average(x, axis, weights, keepdims=keepdims), ours[0])
    for axis, weights in [(None, w[:4]), (0, w[:3]), (0, np.array([1, -1]))]:
        with pytest.raises((TypeError, ValueError, ZeroDivisionError)) as refused:
            np.average(x, axis, weights)
        with pytest.raises(refused.type):
            exacta.average(x, axis, weights)


def test_a_weighted_mean_of_chunks_is_lazy():
    x, w = scattered((9, 4), spread=100), scattered(9, seed=2)
    found = exacta.average(da.from_array(x, 2), 0, w)
    assert isinstance(found, da.Array)
    assert_same(found.compute(), expected("average", x, w[:, None], axis=0))


@given(st.data(), st.sampled_from(FLOATS), st.integers(2, 5), st.sampled_from([1, 2, 3, 11]))
def test_each_entry_has_the_oracles_bits(data, dtype, variables, observations):
    x = data.draw(laid_out(data.draw(hard((variables, observations), dtype))))
    assert_same(exacta.cov(x), expected("cov", x[:, None], x, axis=2, dtype=float, ddof=1))
    assert_same(exacta.corrcoef(x[0], x[1:], dtype=dtype), expected("corr", x[:, None], x, axis=2))


def test_the_shapes_are_numpys():
    x = scattered((3, 8), spread=2)
    for arguments in [
        (x,),
        (x[0],),
        (x[0], x[1]),
        (x.astype("f4"), x[:2]),
        (x[:, :1],),
        (x[:, :0],),
        (x[:0],),
        ([],),
        ([1, 2, 4], [[1, 5, 2]]),
    ]:
        for name, options in [
            ("cov", {}),
            ("cov", {"bias": True}),
            ("cov", {"ddof": 2}),
            ("corrcoef", {}),
        ]:
            with warnings.catch_warnings(action="ignore"):
                theirs = getattr(np, name)(*arguments, **options)
            # With too few observations, NumPy may give an infinity.
            assert_like(
                getattr(exacta, name)(*arguments, **options),
                theirs + 0 * theirs if np.isinf(theirs).any() else theirs,
            )
    assert_like(exacta.corrcoef(x.T, x[0], rowvar=False), np.corrcoef(x.T, x[0], rowvar=False))


def test_a_correlation_far_from_zero_is_exact():
    times = np.arange(2**62, 2**62 + 50)
    assert_same(
        exacta.corrcoef([times, times[::-1], times]), [[1.0, -1, 1], [-1, 1, -1], [1, -1, 1]]
    )


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: exacta.cov([1.0, 2.0], [1.0]), ValueError, "2 and 1 observations"),
        (lambda: exacta.cov(np.ones((2, 2, 2))), ValueError, "one axis or two"),
        (lambda: exacta.cov([1.0, 2.0], None, False), TypeError, "rowvar by name"),
        (lambda: exacta.corrcoef([1j, 2]), TypeError, "real numbers"),
        (
            lambda: exacta.cov(pd.Series([1.0, 2]), pd.Series([1.0, 3])[::-1]),
            ValueError,
            "by position",
        ),
        (
            lambda: exacta.average(pd.DataFrame([[1.0], [2]]), 0, pd.Series([1, 3])[::-1]),
            ValueError,
            "by position",
        ),
    ],
)
def test_a_wrong_argument_is_named(call, error, words):
    with pytest.raises(error, match=words):
        call()
