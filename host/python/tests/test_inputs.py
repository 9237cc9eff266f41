"""Whatever is passed is read as it is, or refused."""

import array
import datetime
from decimal import Decimal
from fractions import Fraction

import exacta
import numpy as np
import pytest
from oracle import assert_same

TERMS = [2.0**60, 1.0, -(2.0**60)]
MASKED = np.ma.array([1.0, 2.0], mask=[False, True])


@pytest.mark.parametrize(
    "terms",
    [
        TERMS,
        tuple(TERMS),
        set(TERMS),
        iter(TERMS),
        dict(enumerate(TERMS)).values(),
        [TERMS],
        [2**60, True, -(2.0**60)],
        [2**200, 1, -(2**200)],
        range(2),
        1,
        array.array("d", TERMS),
        memoryview(np.array(TERMS)),
        np.array(TERMS, ">f8"),
        np.array(TERMS, np.int64),
        np.array([True, False]),
        np.ma.array(TERMS),
        np.frombuffer(b"\0" + np.array(TERMS).tobytes(), offset=1),
        np.array([(0, term) for term in TERMS], "i1,f8")["f1"],
    ],
    ids=lambda terms: type(terms).__name__,
)
def test_it_is_read(terms):
    assert_same(exacta.sum(terms), 1.0)


@pytest.mark.parametrize(
    "terms",
    [[0.5, 2**53 + 1], [[0.5], [np.int64(2**53 + 1)]], [10**400], [-1, 2**64 - 1], 2**64 + 1],
)
def test_an_integer_is_never_rounded(terms):
    with pytest.raises(ValueError, match="not exact in float64"):
        exacta.sum(terms)


@pytest.mark.parametrize("huge", [2**1024 - 1, -(2**1024) + 2**970, 10**400], ids="abc")
@pytest.mark.parametrize("error", [ValueError, OverflowError])
def test_an_integer_beyond_the_range_is_either_error(huge, error):
    for call in (exacta.sum, exacta.Accumulator().add, lambda a: exacta.propagator.exp(0, a)):
        for terms in (huge, [1.0, huge], [[huge]]):
            with pytest.raises(error, match="not exact in float64"):
                call(terms)
    assert exacta.sum([2**1024 - 2**971]) == np.finfo(float).max


@pytest.mark.parametrize("terms", [[MASKED, MASKED], [1.0, np.ma.masked]])
def test_a_mask_is_never_dropped(terms):
    with pytest.raises(ValueError, match="masked"):
        exacta.sum(terms)


@pytest.mark.parametrize(
    "terms",
    [
        "12",
        b"12",
        ["1", "2"],
        None,
        [1.0, None],
        {1.0: 2.0},
        [Decimal("0.1")],
        [Fraction(1, 3)],
        [datetime.timedelta(1)],
        np.array([1], "m8[s]"),
        np.array([1.0], object),
        np.array([1.0], np.longdouble),
    ],
)
def test_what_is_not_a_binary_number_is_refused(terms):
    with pytest.raises(TypeError, match="cannot reduce elements of type"):
        exacta.sum(terms)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: exacta.sum([[1.0], [1.0, 2.0]]), ValueError, "inhomogeneous"),
        (lambda: exacta.sum([1.0], axis=1), IndexError, "out of bounds"),
        (lambda: exacta.sum([[1.0]], axis=(0, -2)), ValueError, "duplicate"),
        (lambda: exacta.sum([1.0], dtype=int), TypeError, "dtype must be"),
        (lambda: exacta.sum([1j], dtype=float), TypeError, "dtype must be"),
        (lambda: exacta.var([1j]), TypeError, "real numbers"),
        (lambda: exacta.var([1.0], ddof=-1), ValueError, "ddof"),
        (lambda: exacta.dot([1.0], [1.0, 2.0]), ValueError, "not aligned"),
        (lambda: exacta.dot([1.0] * 3, [1.0] * 2, axis=0), ValueError, "broadcast"),
    ],
)
def test_a_wrong_argument_is_named(call, error, words):
    with pytest.raises(error, match=words):
        call()
