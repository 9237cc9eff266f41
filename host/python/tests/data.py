"""Arrays on which rounding goes wrong."""

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

FLOATS = [np.float16, np.float32, np.float64]
UNARY = ["sum", "mean", "var", "std", "norm"]


def scattered(shape, dtype=np.float64, spread=30, seed=1):
    random = np.random.default_rng(seed)
    exponents = random.integers(-spread, spread + 1, shape)
    return np.ldexp(random.standard_normal(shape), exponents).astype(dtype)


def with_nan(a, seed=2):
    """A copy in which about one element in five is NaN."""
    return np.where(np.random.default_rng(seed).random(a.shape) < 0.2, a.dtype.type("nan"), a)


@st.composite
def hard(draw, shape, dtype):
    """Any values; or a few bits near one place in the range, which tie, cancel and overflow."""
    if draw(st.integers(0, 3)) == 0:
        return draw(arrays.arrays(dtype, shape))
    info, random = np.finfo(dtype), np.random.default_rng(draw(st.integers(0, 2**32)))
    low, high, digits = int(info.minexp), int(info.maxexp), int(info.nmant) + 1
    top = draw(st.sampled_from([0, 0, low, low // 2, low // 2 + digits, high // 2, high]))
    bits = draw(st.sampled_from([1, 2, digits]))
    gaps = draw(st.sampled_from([[0], [0, 1, digits, digits + 1], [0, digits, 2 * digits + 3]]))
    signed = random.integers(-(2**bits) + 1, 2**bits, shape)
    if draw(st.booleans()):
        signed, bits = 2 ** (digits - 1) + abs(signed) // 2, digits
    return np.asarray(
        np.ldexp(signed.astype(float), top - bits - random.choice(gaps, shape)), dtype
    )


@st.composite
def laid_out(draw, array):
    """The same values, in any order of axes, backwards, and with gaps."""
    order = draw(st.permutations(range(array.ndim)))
    steps = [draw(st.sampled_from([1, 1, -1, 2, -3])) for _ in order]
    shape = [array.shape[axis] * abs(step) for axis, step in zip(order, steps, strict=True)]
    view = np.full(shape, np.nan, array.dtype)[(*(slice(None, None, s) for s in steps), ...)]
    view = view.transpose(np.argsort(order).astype(int))
    view[...] = array
    return view


@st.composite
def problems(draw, dtypes=FLOATS):
    """Two arrays of one shape and type, and axes to reduce."""
    shape = tuple(draw(st.lists(st.sampled_from([0, 1, 2, 2, 3, 3, 5, 9, 9, 17]), max_size=3)))
    dtype = draw(st.sampled_from(dtypes))
    x, y = (draw(laid_out(draw(hard(shape, dtype)))) for _ in "xy")
    return x, y, draw(arrays.valid_tuple_axes(len(shape)))
