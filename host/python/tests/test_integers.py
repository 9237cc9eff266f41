"""Integers of up to 64 bits, times, bfloat16, and totals as fractions."""

import pickle
import tracemalloc
from fractions import Fraction

import dask.array as da
import exacta
import numpy as np
import pytest
from data import UNARY, scattered
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from ml_dtypes import bfloat16
from oracle import assert_same, expected, running

ODD = 2**53 + 1
TYPES = st.sampled_from(["i8", "i8", "u8", ">i8", "i4", "u2", "i1", "?"])


@given(
    arrays.arrays(TYPES, (3, 5)),
    arrays.arrays(TYPES | st.just("f8"), (3, 5)),
    arrays.valid_tuple_axes(2),
)
def test_every_bit_counts(x, y, axis):
    for op in UNARY:
        assert_same(getattr(exacta, op)(x.T, axis=axis), expected(op, x.T, axis=axis, dtype=float))
    # A zero times a negative number is -0, as it is in float64.
    assert_same(
        exacta.dot(x, y, axis=axis) + 0.0, expected("dot", x, y, axis=axis, dtype=float) + 0.0
    )
    for product in (exacta.dot, exacta.matmul):
        assert_same(
            product(x, y.T) + 0.0, expected("dot", x[:, None], y, axis=2, dtype=float) + 0.0
        )


@pytest.mark.parametrize(
    "terms", [[ODD, -(2**53)], [[ODD], [np.int64(-(2**53))]], iter([ODD, 1 - ODD])]
)
def test_lists_of_integers_are_exact(terms):
    assert_same(exacta.sum(terms), 1.0)


def test_no_converted_copy_is_made():
    x, y = np.arange(2**60, 2**60 + 10**6), np.ones(10**6)
    tracemalloc.start()
    found = exacta.var(x), exacta.dot(x, y), exacta.Accumulator().add(x).as_fraction()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    total = sum(range(2**60, 2**60 + 10**6))
    assert found == ((10**12 - 1) / 12, float(total), total)
    assert peak < x.nbytes / 10


def test_a_sum_in_integers_is_exact_or_refused():
    x = np.array([2**63 - 1, 2**63 - 1, 1 - 2**63, -5])
    assert_same(exacta.sum(x, dtype=np.int64), np.int64(2**63 - 6))
    assert_same(exacta.nansum(x), np.int64(2**63 - 6))
    assert_same(exacta.cumsum(x, dtype=float), running("sum", x, 0, dtype=float))
    for call in (lambda: exacta.cumsum(x), lambda: exacta.sum([200, 100], dtype=np.uint8)):
        with pytest.raises(OverflowError, match=r"beyond the range of u?int"):
            call()


@pytest.mark.parametrize("lazy", [False, True])
def test_the_mean_of_timestamps_is_right_to_the_nanosecond(lazy):
    steps = np.array([[0, 1, 3, 7], [1, 2, 2, 5]]).astype("m8[ns]")
    times = np.datetime64("2261-01-01", "ns") + steps
    gaps = np.where([[0, 0, 0, 0], [0, 1, 0, 0]], np.datetime64("NaT", "ns"), times)
    given = (lambda a: da.from_array(a, 2)) if lazy else (lambda a: a)
    # The means are 2.75, 2.5 and 2.67 ns, and a tie goes to the even time.
    assert_same(exacta.mean(given(times), axis=1), times[0, 0] + np.array([3, 2], "m8[ns]"))
    assert_same(exacta.mean(given(steps), axis=1), np.array([3, 2], "m8[ns]"))
    assert_same(exacta.nanmean(given(gaps), axis=1), times[0, 0] + np.array([3, 3], "m8[ns]"))
    assert np.isnan(np.asarray(exacta.mean(given(gaps), axis=1))).tolist() == [False, True]
    assert np.isnan(np.asarray(exacta.mean(given(times[:0]))))


@pytest.mark.parametrize("kind", ["sum", "moments"])
def test_an_accumulator_keeps_integers_as_it_does_floats(kind):
    for terms in ([], [0, 0], [1, -1], [3, 0, 2**53]):
        whole, floats = (
            exacta.Accumulator(kind=kind).add(np.array(terms, t)) for t in (int, float)
        )
        assert whole.to_bytes() == floats.to_bytes()
    lazy = da.from_array(np.array([2**64 - 1] * 3, np.uint64), 2)
    assert exacta.Accumulator(kind=kind).add(lazy).as_fraction() == 3 * (2**64 - 1)
    with pytest.raises(ValueError, match="not exact in float32"):
        exacta.Accumulator(np.float32, kind).add([2**24 + 1])


def test_a_total_as_a_fraction():
    x, y = scattered(50, spread=900), scattered(50, spread=900, seed=2)
    assert exacta.Accumulator().add(x).as_fraction() == sum(map(Fraction, x))
    products = exacta.Accumulator(kind="dot").add_products(x, y).as_fraction()
    assert products == sum(Fraction(a) * Fraction(b) for a, b in zip(x, y, strict=True))
    assert exacta.Accumulator(np.float16).as_fraction() == 0
    for term, error in [(np.nan, ValueError), (-np.inf, OverflowError)]:
        with pytest.raises(error):
            exacta.Accumulator().add(term).as_fraction()


def test_bfloat16_is_read_in_place_and_rounded_once(tmp_path):
    x = scattered((40, 30), spread=5).astype(bfloat16)[:, ::2]
    wide = x.astype(float)

    def same(found, wanted):
        assert found.dtype == bfloat16
        assert_same(np.asarray(found).astype(float), wanted.astype(float))

    for op in UNARY:
        for a in (x, da.from_array(x, 7)):
            same(getattr(exacta, op)(a, axis=0), expected(op, wide, axis=0, dtype=bfloat16))
    same(exacta.matmul(x.T, x), expected("dot", wide.T[:, None], wide.T, axis=2, dtype=bfloat16))
    same(exacta.cumsum(x, 1), running("sum", wide, 1, dtype=bfloat16))
    same(exacta.nanvar(x), expected("var", wide, dtype=bfloat16))
    same(exacta.average(x, weights=x), expected("average", wide, wide, dtype=bfloat16))
    # By way of float32, this would be rounded to a tie and then down.
    same(exacta.sum([1, 2.0**-8, 2.0**-40], dtype=bfloat16), np.array(1 + 2.0**-7))
    assert_same(exacta.sum(x, dtype=float), expected("sum", wide))

    total = exacta.Accumulator(bfloat16, "moments").add(x)
    exacta.save(tmp_path / "state", total)
    for copy in (pickle.loads(pickle.dumps(total)), exacta.load(tmp_path / "state")["1"]):
        same(copy.var(), expected("var", wide, dtype=bfloat16))


def test_any_byte_of_a_boolean_but_zero_is_one():
    flags = np.array([255, 0, 2], np.uint8).view(bool)
    assert_same(exacta.sum(flags), 2.0)
    assert exacta.cumsum(flags).tolist() == [1, 1, 2]
    assert_same(exacta.bincount(flags, [1.0, 2, 4]), [2.0, 5])


def test_an_integer_just_beyond_float64_is_not_taken_for_a_float():
    for dtype, sign in [(np.int64, 1), (np.int64, -1), (np.uint64, 1)]:
        assert_same(
            exacta.dot(np.array([sign * ODD, sign * 2**53], dtype), [1.0, -1.0]), float(sign)
        )
    assert_same(exacta.nansum([2**64 - 2, 1]), np.uint64(2**64 - 1))


def test_durations_add_up():
    steps = np.array([ODD, 2, "NaT", 4], "m8[ns]")
    assert_same(exacta.nansum(steps), np.timedelta64(ODD + 6, "ns"))
    assert_same(exacta.cumsum(steps), np.cumsum(steps))
    assert_same(
        exacta.aggregate([0, 0, 1, 1], steps, size=3), np.array([ODD + 2, "NaT", 0], "m8[ns]")
    )
