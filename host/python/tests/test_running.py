"""Running totals and moving windows."""

import bottleneck
import dask.array as da
import exacta
import numpy as np
import pytest
from data import FLOATS, problems, scattered, with_nan
from hypothesis import assume, given
from hypothesis import strategies as st
from oracle import assert_like, assert_same, running

MOVING = ["sum", "mean", "var", "std"]


@given(problems(), st.integers(-3, 2))
def test_each_prefix_is_exact(problem, axis):
    x = problem[0]
    assume(-x.ndim <= axis < x.ndim and x.size < 200)
    assert_same(exacta.cumsum(x, axis), running("sum", x, axis))
    assert_same(exacta.nancumsum(x), running("sum", x.ravel(), 0, where=~np.isnan(x.ravel())))


@given(problems(), st.sampled_from(MOVING), st.data())
def test_each_window_stands_alone(problem, op, data):
    x = problem[0]
    assume(x.ndim and 0 < x.size < 200)
    axis = data.draw(st.integers(0, x.ndim - 1))
    window = data.draw(st.integers(1, x.shape[axis]))
    fewest = data.draw(st.none() | st.integers(1, window))
    wanted = running(op, x, axis, window=window, fewest=fewest or window, where=~np.isnan(x))
    assert_same(getattr(exacta, f"move_{op}")(x, window, fewest, axis), wanted)


@pytest.mark.parametrize("dtype", [*FLOATS[1:], np.int8, np.uint16, np.int64, bool, np.complex64])
@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (4, 5)])
def test_cumsum_has_numpys_types_and_shapes(dtype, shape):
    x = np.asarray(abs(scattered(shape, spread=2)), dtype)
    for name in ("cumsum", "nancumsum"):
        for axis in (None, 0, -1):
            assert_like(getattr(exacta, name)(x, axis), getattr(np, name)(x, axis))


@pytest.mark.parametrize("dtype", [*FLOATS[1:], np.int32, np.int64, np.uint8])
@pytest.mark.parametrize("op", MOVING)
def test_windows_have_bottlenecks_types_and_gaps(dtype, op):
    x = abs(scattered((3, 9), spread=2)).astype(dtype)
    x = with_nan(x) if x.dtype.kind == "f" else x
    ours, theirs = (getattr(library, f"move_{op}") for library in (exacta, bottleneck))
    for a, *arguments in [(x, 3), (x, 9, 2), (x, 2, None, 0), (x[:0], 4)]:
        assert_like(ours(a, *arguments), theirs(a, *arguments))
    if op in ("var", "std"):
        assert_like(ours(x, 4, 2, -1, 1), theirs(x, 4, 2, -1, 1))
    for arguments in [(0,), (10,), (3, 0), (3, 4), (3, None, 2), (3, None, None), (2.5,)]:
        with pytest.raises((ValueError, TypeError)) as refused:
            theirs(x, *arguments)
        with pytest.raises(refused.type):
            ours(x, *arguments)


@pytest.mark.parametrize("chunks", [(2, 1), (7, 3), ((0, 19, 1), 3)])
def test_dask_arrays_stay_lazy(chunks):
    x = with_nan(scattered((20, 3)))
    lazy, where = da.from_array(x, chunks), ~np.isnan(x)
    results = [(exacta.nancumsum(lazy, 0), running("sum", x, 0, where=where))]
    for window in (1, 5, 20):
        wanted = running("var", x, 0, window=window, fewest=1, where=where)
        results.append((exacta.move_var(lazy, window, 1, axis=0), wanted))
    for found, wanted in results:
        assert isinstance(found, da.Array)
        assert_same(found.compute(), wanted)


@given(problems(), st.sampled_from([1, 2, 4]))
def test_a_running_total_goes_on_from_chunk_to_chunk(problem, chunks):
    x = problem[0]
    assume(x.ndim and 0 < x.size < 60)
    lazy = da.from_array(x, chunks)
    for axis in (0, x.ndim - 1):
        found = exacta.cumsum(lazy, axis)
        assert found.chunks == lazy.chunks
        assert_same(found.compute(scheduler="sync"), running("sum", x, axis))


def test_only_the_cpu_takes_them():
    with pytest.raises(ValueError, match="on the CPU, and not on model"):
        exacta.cumsum([1.0], on="model")
