"""The contract, in fractions."""

import math
import operator
from fractions import Fraction

import ml_dtypes
import numpy as np


def nearest(value, dtype):
    """A fraction, rounded once with ties to even."""
    info = ml_dtypes.finfo(dtype)
    size = abs(value)
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    ulp = Fraction(2) ** (max(exponent, int(info.minexp)) - int(info.nmant))
    rounded = round(size / ulp) * ulp
    result = math.inf if rounded > Fraction(float(info.max)) else float(rounded)
    return -result if value < 0 else result


def root(value):
    """The square root, or a number that every format rounds the same way."""
    scale = 2**1200
    floor = math.isqrt(math.floor(value * scale**2))
    return Fraction(2 * floor + (floor**2 != value * scale**2), 2 * scale)


def total(x, y, dtype, divisor=1):
    pairs = list(zip(x, y, strict=True))
    if specials := [a * b for a, b in pairs if not (math.isfinite(a) and math.isfinite(b))]:
        return sum(specials)
    if pairs and all(0 in (a, b) and math.copysign(1, a * b) < 0 for a, b in pairs):
        return -0.0
    return nearest(sum(Fraction(a) * Fraction(b) for a, b in pairs) / Fraction(divisor), dtype)


def weighted_mean(x, w, dtype):
    if not all(map(math.isfinite, w)) or not (weight := sum(map(Fraction, w))):
        return math.nan
    return total(x, w, dtype, abs(weight)) * (1 if weight > 0 else -1)


def of_pairs(op, x, y, dtype, ddof):
    if len(x) <= ddof or not all(map(math.isfinite, x + y)):
        return math.nan
    means = [sum(map(Fraction, terms)) / len(terms) for terms in (x, y)]
    x, y = ([Fraction(a) - mean for a in terms] for terms, mean in zip((x, y), means, strict=True))
    xy, xx, yy = (sum(map(operator.mul, *pair)) for pair in [(x, y), (x, x), (y, y)])
    if op == "cov":
        return nearest(xy / (len(x) - ddof), dtype)
    return nearest(root(xy**2 / (xx * yy)) * (-1 if xy < 0 else 1), dtype) if xx * yy else math.nan


def one(op, x, y, dtype, ddof):
    n, finite = len(x), all(map(math.isfinite, x))
    if op in ("sum", "dot"):
        return total(x, y, dtype)
    if op == "mean":
        return total(x, y, dtype, n) if n else math.nan
    if op == "average":
        return weighted_mean(x, y, dtype)
    if op in ("cov", "corr"):
        return of_pairs(op, x, y, dtype, ddof)
    if op == "norm":
        if not finite:
            return math.nan if any(map(math.isnan, x)) else math.inf
        return nearest(root(sum(Fraction(a) ** 2 for a in x)), dtype)
    if n <= ddof or not finite:
        return math.nan
    mean = sum(map(Fraction, x)) / n
    variance = sum((Fraction(a) - mean) ** 2 for a in x) / (n - ddof)
    return nearest(variance if op == "var" else root(variance), dtype)


def expected(op, x, y=1.0, *, axis=None, dtype=None, ddof=0, where=True):
    dtype = dtype or x.dtype
    x, y, where = np.broadcast_arrays(x, y, where)
    axes = tuple(range(x.ndim)) if axis is None else np.atleast_1d(axis).astype(int)
    x, y, where = (np.moveaxis(a, axes, range(-len(axes), 0)) for a in (x, y, where))
    results = np.empty(x.shape[: x.ndim - len(axes)], dtype)
    for at in np.ndindex(results.shape):
        terms = (np.ravel(a[at])[np.ravel(where[at])].tolist() for a in (x, y))
        results[at] = one(op, *terms, dtype, ddof)
    return results


def running(op, x, axis, *, window=None, fewest=0, dtype=None, ddof=0, where=True):
    """The result of each prefix or window along an axis, from its own terms alone."""
    x, where = (np.moveaxis(a, axis, -1) for a in np.broadcast_arrays(x, where))
    results = np.empty(x.shape, dtype or x.dtype)
    for end in range(1, x.shape[-1] + 1):
        part = np.s_[..., max(end - (window or end), 0) : end]
        found = expected(op, x[part], axis=-1, dtype=dtype, ddof=ddof, where=where[part])
        results[..., end - 1] = np.where(where[part].sum(-1) < fewest, np.nan, found)
    return np.moveaxis(results, -1, axis)


def grouped(op, keys, x, y=1.0, *, size, where=True, **options):
    """The result of each key along the last axis."""
    results = [
        expected(op, x, y, axis=-1, where=(keys == key) & where, **options) for key in range(size)
    ]
    return np.stack(results, axis=-1)


def assert_like(found, theirs):
    """The same kind of object, type and shape as another library gives, and nearly its values."""
    assert type(found) is type(theirs)
    np.testing.assert_allclose(
        found,
        theirs,
        rtol=4 * np.finfo(found.dtype if found.dtype.kind in "fc" else float).eps ** 0.5,
        atol=1e-7,
        strict=True,
    )


def assert_same(found, wanted):
    """In type, shape and value, the sign of zero included."""
    found, wanted = np.asarray(found), np.asarray(wanted)
    np.testing.assert_array_equal(found, wanted, strict=True)
    if wanted.dtype.kind in "mM":
        return
    zeros = wanted.real == 0
    np.testing.assert_array_equal(np.signbit(found.real[zeros]), np.signbit(wanted.real[zeros]))
