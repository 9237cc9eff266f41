"""Skipped unless CuPy and PyTorch are installed and there is a GPU."""

from fractions import Fraction

import exacta
import numpy as np
import pytest
from data import UNARY, hard, problems, scattered
from hypothesis import given
from hypothesis import strategies as st
from oracle import assert_same, expected, nearest

cupy = pytest.importorskip("cupy", reason="the GPU's tests need CuPy, PyTorch and a GPU")
torch = pytest.importorskip("torch")
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")

FLOATS = [np.float32, np.float64]
LIBRARIES = {"cupy": cupy.asarray, "torch": lambda a: torch.from_numpy(a).cuda()}
each_library = pytest.mark.parametrize("upload", LIBRARIES.values(), ids=LIBRARIES)
ops = st.sampled_from([*UNARY, "dot"])


@each_library
@given(st.data(), ops, st.sampled_from(FLOATS), st.sampled_from([0, 1, 7, 2500]), st.booleans())
def test_resident_arrays_agree_with_fractions(upload, data, op, dtype, length, rows):
    operands = [data.draw(hard((2, length), dtype)) for _ in range(1 + (op == "dot"))]
    axis = 1 if rows else (0, 1)
    found = getattr(exacta, op)(*map(upload, operands), axis=axis)
    assert_same(found, expected(op, *operands, axis=axis))


@given(problems(FLOATS), ops)
def test_host_arrays_are_sent(problem, op):
    x, y, axis = problem
    operands = [x, y] if op == "dot" else [x]
    found = getattr(exacta, op)(*operands, axis=axis, on="cuda")
    assert_same(found, expected(op, *operands, axis=axis))


@each_library
def test_views_are_read_where_they_are(upload):
    x = scattered((6, 500))
    a = upload(x)
    assert_same(exacta.sum(a.T), expected("sum", x))
    assert_same(exacta.sum(a.T, 0), expected("sum", x, axis=1))
    assert_same(exacta.sum(a[1::2, 3:400]), expected("sum", x[1::2, 3:400]))
    assert_same(exacta.dot(a, a[2]), expected("dot", x, x[2], axis=1))
    assert exacta.Accumulator(kind="moments").add(a) == exacta.Accumulator(kind="moments").add(x)


@each_library
def test_what_would_need_a_copy_is_refused(upload):
    a = upload(np.ones((4, 4)))
    for call, words in [
        (lambda: exacta.sum(a, 0), "side by side"),
        (lambda: exacta.dot(a, a.T, axis=(0, 1)), "side by side"),
        (lambda: exacta.dot(a[0], np.ones(4)), "one GPU"),
        (lambda: exacta.sum(a, on="cpu"), "copy it to the host"),
        (lambda: exacta.sum(upload(np.ones(4, np.float16))), "float32 and float64"),
        (lambda: exacta.sum(upload(np.ones(4, np.int64))), "convert it"),
        (lambda: exacta.dot(a[0], upload(np.ones(4, np.float32))), "convert it"),
    ]:
        with pytest.raises((TypeError, ValueError), match=words):
            call()


def test_a_pending_negation_is_refused():
    with pytest.raises(ValueError, match="negation"):
        exacta.sum(torch.tensor([1j], device="cuda").conj().imag)


def test_cupys_stream_is_awaited():
    a = cupy.zeros(1 << 26)
    assert exacta.sum(a) == 0
    with cupy.cuda.Stream(non_blocking=True):
        for _ in range(200):
            a += 1
        assert exacta.sum(a) == 200 * len(a)


def test_pytorchs_stream_is_awaited():
    a = torch.zeros(1 << 26, device="cuda")
    assert exacta.sum(a) == 0
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(200):
            a += 1
        assert exacta.sum(a) == 200 * len(a)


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
def test_the_propagator_has_the_cpus_bits(monkeypatch, upload, angle, piece):
    monkeypatch.setattr(exacta.propagator, "_GPU_PIECE", piece)
    x, theta = np.linspace(-80, 80, 3000).reshape(3, -1), np.linspace(0, angle, 3000).reshape(3, -1)
    factors = exacta.propagator.exp(upload(x), upload(theta))
    assert type(factors) is type(upload(x))
    assert_same(cupy.asnumpy(cupy.asarray(factors)), exacta.propagator.exp(x, theta))
