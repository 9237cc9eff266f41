"""Results from arrays on a GPU. Skipped unless there is one, or the emulator stands in."""

from fractions import Fraction

import exacta
import ml_dtypes
import numpy as np
import pytest
import scipy.sparse
from data import UNARY, hard, problems, scattered, with_nan
from gpus import FORMATS, cupy, each_library, is_emulated, needs_hardware, torch
from hypothesis import given
from hypothesis import strategies as st
from oracle import assert_same, expected, grouped, nearest, running

ops = st.sampled_from([*UNARY, "dot"])
formats = st.sampled_from(FORMATS)
lengths = st.sampled_from([0, 1, 2, 7, 33])


@each_library
@given(problems(), ops, st.sampled_from([None, *FORMATS]))
def test_reductions_along_any_axes_agree_with_fractions(gpu, problem, op, dtype):
    x, y, axis = problem
    operands = [x, y] if op == "dot" else [x]
    found = getattr(exacta, op)(*map(gpu.scatter, operands), axis=axis, dtype=dtype)
    assert isinstance(found, np.ndarray | np.generic)
    assert_same(found, expected(op, *operands, axis=axis, dtype=dtype))


@each_library
@given(st.data(), ops, formats, st.sampled_from([0, 1, (0, 1)]))
def test_long_rows_agree_with_fractions(gpu, data, op, dtype, axis):
    operands = [data.draw(hard((2, 700), dtype)) for _ in range(1 + (op == "dot"))]
    found = getattr(exacta, op)(*map(gpu.upload, operands), axis=axis)
    assert_same(found, expected(op, *operands, axis=axis))


@given(problems(), ops)
def test_host_arrays_are_sent(problem, op):
    x, y, axis = problem
    operands = [x, y] if op == "dot" else [x]
    found = getattr(exacta, op)(*operands, axis=axis, on="cuda")
    assert_same(found, expected(op, *operands, axis=axis))


@each_library
@given(problems(), st.sampled_from(["sum", "mean", "var", "std"]))
def test_nan_is_skipped(gpu, problem, op):
    x, axis = with_nan(problem[0]), problem[2]
    found = getattr(exacta, "nan" + op)(gpu.scatter(x), axis)
    gpu.assert_holds(found, expected(op, x, axis=axis, where=~np.isnan(x)))


@each_library
@given(problems())
def test_weighted_means_agree_with_fractions(gpu, problem):
    x, w, axis = problem
    found = exacta.average(gpu.scatter(x), axis, gpu.scatter(w))
    gpu.assert_holds(found, expected("average", x, w, axis=axis))


@each_library
@given(st.data(), formats, lengths, st.sampled_from([0, 1, None]), st.booleans())
def test_running_totals_agree_with_fractions(gpu, data, dtype, length, axis, skips):
    x = data.draw(hard((2, length), dtype))
    x = with_nan(x) if skips else x
    found = (exacta.nancumsum if skips else exacta.cumsum)(gpu.scatter(x), axis)
    x = x.ravel() if axis is None else x
    gpu.assert_holds(found, running("sum", x, axis or 0, where=~np.isnan(x) | (not skips)))


@each_library
@given(st.data(), st.sampled_from(["sum", "mean", "var", "std", "dot"]), formats, lengths)
def test_groups_agree_with_fractions(gpu, data, op, dtype, length):
    x, w = data.draw(hard((2, length), dtype)), data.draw(hard((length,), dtype))
    key_type = data.draw(st.sampled_from([np.uint8, np.int16, np.int32, np.int64]))
    keys = np.random.default_rng(length).integers(0, 4, length, key_type)
    weights = gpu.scatter(w) if op == "dot" else None
    found = exacta.aggregate(gpu.scatter(keys), gpu.scatter(x), op, 5, axis=1, weights=weights)
    gpu.assert_holds(found, grouped(op, keys, x, w if op == "dot" else 1.0, size=5))


@each_library
def test_bincount_finds_its_length_and_gives_doubles(gpu):
    keys, x = np.arange(50) % 7, scattered(50, np.float32)
    found = exacta.bincount(gpu.upload(keys), gpu.upload(x))
    gpu.assert_holds(found, grouped("sum", keys, x, size=7, dtype=np.float64))
    gpu.assert_holds(exacta.bincount(gpu.upload(keys), minlength=9), np.bincount(keys, minlength=9))
    found = exacta.aggregate(gpu.upload(keys), gpu.upload(x), size=8, fill_value=-1)
    assert gpu.download(found)[7] == -1


def with_addend(a, b, c, sign=1):
    """``c + sign * a @ b`` from the oracle, with the addend as one more product."""
    rows = np.broadcast_to(sign * a[:, np.newaxis], (*c.shape, a.shape[1]))
    columns = np.broadcast_to(b.T, rows.shape)
    return expected("dot", np.dstack([rows, c]), np.dstack([columns, np.ones_like(c)]), axis=2)


@each_library
@given(st.data(), formats, lengths, lengths)
def test_products_agree_with_fractions(gpu, data, dtype, rows, terms):
    a, b, c = (data.draw(hard(it, dtype)) for it in [(rows, terms), (terms, 2), (rows, 2)])
    x, y, z = map(gpu.scatter, (a, b, c))
    gpu.assert_holds(exacta.matmul(x, y[:, 0]), expected("dot", a, b[:, 0], axis=1))
    gpu.assert_holds(exacta.matmul(x, y, z), with_addend(a, b, c))
    gpu.assert_holds(exacta.residual(x, y, z), with_addend(a, b, c, -1))
    gpu.assert_holds(exacta.vdot(x, x), expected("dot", a, a))
    assert_same(exacta.dot(x, y), expected("dot", a[:, np.newaxis], b.T, axis=2))


@each_library
@pytest.mark.parametrize(("dtype", "spread"), [(np.float32, 2), (float, 2), (float, 60)])
def test_large_products_have_the_cpus_bits(gpu, dtype, spread):
    side = 110 if torch is None else 600
    a, b = (scattered((side, side), dtype, spread, seed) for seed in (1, 2))
    x, y, product = gpu.scatter(a), gpu.scatter(b), exacta.matmul(a, b)
    assert_same(product[0], expected("dot", a[0], b.T, axis=1))
    gpu.assert_holds(exacta.matmul(x, y), product)
    gpu.assert_holds(exacta.residual(x, y, gpu.upload(product)), exacta.residual(a, b, product))


@each_library
@pytest.mark.filterwarnings("ignore:Sparse")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_sparse_matrix_multiplies(gpu, dtype):
    a = scattered((40, 300), dtype) * (np.random.default_rng(3).random((40, 300)) < 0.1)
    b, c = scattered((300, 2), dtype, seed=4), scattered((40, 2), dtype, seed=5)
    matrix = gpu.csr(scipy.sparse.csr_matrix(a))
    found = exacta.matmul(matrix, gpu.upload(b)[:, 1])
    gpu.assert_holds(found, expected("dot", a, b[:, 1], axis=1))
    found = exacta.residual(matrix, gpu.upload(b), gpu.upload(c))
    gpu.assert_holds(found, with_addend(a, b, c, -1))


@each_library
def test_bfloat16_is_read_and_written(gpu):
    x = scattered((5, 40), ml_dtypes.bfloat16)
    a = gpu.upload(x)
    assert_same(exacta.var(a, 0), expected("var", x, axis=0))
    assert_same(exacta.sum(a, dtype=float), expected("sum", x, dtype=float))
    gpu.assert_holds(exacta.cumsum(a, 1), running("sum", x, 1))
    gpu.assert_holds(exacta.matmul(a, a[0]), expected("dot", x, x[0], axis=1))


@each_library
def test_out_takes_the_results_in_its_own_type(gpu):
    x = scattered((6, 50), np.float32)
    a, out = gpu.upload(x), gpu.upload(np.zeros((1, 50)))
    assert exacta.std(a, 0, keepdims=True, out=out) is out
    gpu.assert_holds(out, expected("std", x, axis=0, dtype=float)[np.newaxis])
    gpu.assert_holds(exacta.sum(a, out=gpu.upload(np.zeros((), np.float32))), expected("sum", x))
    gpu.assert_holds(exacta.nansum(a, dtype=out.dtype), expected("sum", x, dtype=float))


@each_library
@pytest.mark.parametrize("dtype", [*FORMATS, ml_dtypes.bfloat16])
def test_an_accumulator_has_the_cpus_state(gpu, dtype):
    x = scattered((6, 500), dtype, 5)
    found, wanted = (exacta.Accumulator(dtype, kind="moments").add(a) for a in (gpu.upload(x).T, x))
    assert found == wanted


@each_library
def test_what_a_gpu_cannot_do_is_refused(gpu):
    a, keys = gpu.upload(np.ones((4, 4))), gpu.upload(np.array([0, 1, 2, -1]))
    for call, words in [
        (lambda: exacta.Accumulator().add(a[:, ::2]), "side by side"),
        (lambda: exacta.dot(a[0], np.ones(4)), "one GPU"),
        (lambda: exacta.matmul(np.ones(4), a), "one GPU"),
        (lambda: exacta.bincount([0, 1, 2, 3], a[0]), "one GPU"),
        (lambda: exacta.bincount(keys, np.ones(4)), "one GPU"),
        (lambda: exacta.sum(a, on="cpu"), "copy it to the host"),
        (lambda: exacta.move_sum(a, 2), "copy it to the host"),
        (lambda: exacta.cov(a), "copy it to the host"),
        (lambda: exacta.convolve(a[0], a[0]), "copy it to the host"),
        (lambda: exacta.aggregate_segments([0, 4], a), "a key for each term"),
        (lambda: exacta.sum(a, where=np.ones(4, bool)), "where="),
        (lambda: exacta.sum(gpu.upload(np.ones(4, complex))), "not complex128"),
        (lambda: exacta.sum(keys), "convert it"),
        (lambda: exacta.cumsum(keys), "convert it"),
        (lambda: exacta.dot(a[0], gpu.upload(np.ones(4, np.float32))), "convert it"),
        (lambda: exacta.matmul(a, a[1:]), "do not multiply"),
        (lambda: exacta.matmul(a, a, a[1:]), "does not fit"),
        (lambda: exacta.bincount(keys, a[0]), "out of range"),
        (lambda: exacta.aggregate(keys[:3], a[0, :3], size=2), "out of range"),
        (lambda: exacta.aggregate(a[0], a[0]), "must be integers"),
        (lambda: exacta.sum(a, 0, out=a[0]), "overlaps"),
        (lambda: exacta.sum(a[:2], 0, out=a[2:]), "must have the shape"),
        (lambda: exacta.sum(a[0], (), out=gpu.upload(np.ones(8))[::2]), "C-contiguous"),
        (lambda: exacta.sum(a, 0, out=np.ones(4)), "on the terms' GPU"),
        (lambda: exacta.sum(np.ones((4, 4)), 0, out=a[0]), "terms on a GPU"),
    ]:
        with pytest.raises((TypeError, ValueError), match=words):
            call()
    gpu.assert_holds(a, np.ones((4, 4)))


@pytest.mark.skipif(not is_emulated, reason="it needs the emulator's small memory")
def test_host_arrays_that_do_not_fit_are_streamed_or_refused():
    x = np.zeros(17 << 20)
    x[[0, 5 << 20, -1]] = 1e100, 1, -1e100
    assert exacta.sum(x, on="cuda") == 1
    with pytest.raises(exacta.DeviceError, match="out of memory: this needs 136 MiB"):
        exacta.cumsum(x, on="cuda")


@needs_hardware
def test_the_fullest_digits_do_not_overflow():
    count, largest = 2**30 + 1, np.finfo(float).max
    if cupy.cuda.Device().mem_info[0] < 9 * count:
        pytest.skip("it needs 9 GiB on the GPU")
    a = cupy.full(count, largest)
    total = exacta.Accumulator(kind="moments").add(a)
    assert (total.count, total.mean(), total.var()) == (count, largest, 0)
    a.fill(below := np.nextafter(2.0**1000, 0))
    assert exacta.mean(a) == below
    a.fill(0.1)
    assert exacta.dot(a, a) == nearest(count * Fraction(0.1) ** 2, float)


@each_library
@pytest.mark.parametrize("angle", [1e9, 1e20])
@pytest.mark.parametrize("piece", [700, 3000])
def test_the_propagator_has_the_cpus_bits(monkeypatch, gpu, angle, piece):
    monkeypatch.setattr(exacta.propagator, "_GPU_PIECE", piece)
    x, theta = np.linspace(-80, 80, 3000).reshape(3, -1), np.linspace(0, angle, 3000).reshape(3, -1)
    factors = exacta.propagator.exp(gpu.upload(x), gpu.upload(theta))
    gpu.assert_holds(factors, exacta.propagator.exp(x, theta))
