"""Matrix products and convolutions, against fractions."""

import tracemalloc

import exacta
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from data import FLOATS, hard, laid_out, scattered
from hypothesis import given
from hypothesis import strategies as st
from oracle import assert_same, expected

sizes = st.sampled_from([0, 1, 2, 3, 7, 9])


def product(a, b, add=None, dtype=None):
    """Of matrices, or stacks of them. The addend is one more term."""
    x, y = np.broadcast_arrays(a[..., :, None, :], np.swapaxes(b, -1, -2)[..., None, :, :])
    if add is not None:
        add = np.broadcast_to(add, x.shape[:-1])[..., None]
        x, y = np.concatenate([x, add], -1), np.concatenate([y, np.ones_like(add)], -1)
    return expected("dot", x, y, axis=-1, dtype=dtype)


def complex_product(a, b):
    terms = np.concatenate([a.real, a.imag], -1)
    real = product(terms, np.concatenate([b.real, -b.imag], -2))
    result = real.astype(a.dtype)
    result.imag = product(terms, np.concatenate([b.imag, b.real], -2))
    return result


def complexes(shape, dtype=complex, seed=1):
    return (scattered(shape, seed=seed) + 1j * scattered(shape, seed=seed + 9)).astype(dtype)


@given(st.data(), sizes, sizes, sizes, st.sampled_from(FLOATS), st.sampled_from([None, *FLOATS]))
def test_any_layout_agrees_with_fractions(data, m, k, n, kind, dtype):
    shapes = (m, k), (k, n), data.draw(st.sampled_from([(m, n), (n,), (m, 1), ()]))
    a, b, c = (data.draw(laid_out(data.draw(hard(shape, kind)))) for shape in shapes)
    assert_same(exacta.matmul(a, b, dtype=dtype), product(a, b, None, dtype))
    assert_same(exacta.matmul(a, b, c, dtype=dtype), product(a, b, c, dtype))
    assert_same(exacta.residual(a, b, c, dtype=dtype), product(-a, b, c, dtype))


@pytest.mark.parametrize("kind", [float, np.float32, complex])
@pytest.mark.parametrize("x", [(3,), (4, 3), (2, 4, 3), (5, 1, 1, 3), (0, 3)])
@pytest.mark.parametrize("y", [(3,), (3, 1), (2, 3, 5), (1, 3, 0)])
def test_shapes_and_types_are_numpys(kind, x, y):
    random = np.random.default_rng(1)
    a, b = (random.integers(1, 99, shape).astype(kind) for shape in (x, y))
    if kind is complex:
        a, b = a + 100j * a[..., ::-1], b + 1j
    for ours, theirs in [(exacta.matmul, np.matmul), (exacta.dot, np.dot)]:
        assert type(ours(a, b)) is type(theirs(a, b))
        assert_same(ours(a, b), theirs(a, b))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: exacta.matmul(np.ones((2, 3)), np.ones((1, 4))), ValueError, r"2, 3.*\(1, 4\)"),
        (lambda: exacta.matmul(np.ones((2, 1, 1)), np.ones((3, 1, 1))), ValueError, "batches"),
        (lambda: exacta.matmul(2.0, [1.0]), ValueError, "no axes"),
        (lambda: exacta.matmul([[1.0]], [1.0], [1.0, 2.0]), ValueError, r"\(2,\).*\(1,\)"),
        (lambda: exacta.residual([[2**53 + 1]], [1], [0]), ValueError, "not exact"),
        (lambda: exacta.matmul([[1j]], [1], dtype=float), TypeError, "complex"),
        (lambda: exacta.vdot([1, 2], [1, 2, 3]), ValueError, r"\(2,\) and \(3,\)"),
        (lambda: exacta.residual([[1.0]], [1.0], None), TypeError, "needs b"),
        (lambda: exacta.convolve([], [1]), ValueError, "empty"),
        (lambda: exacta.convolve([[1]], [1]), ValueError, "vectors"),
        (lambda: exacta.convolve([1], [1], "circular"), ValueError, "circular"),
        (lambda: exacta.matmul(*[np.broadcast_to(1.0, (2**24, 2**24))] * 2), MemoryError, None),
    ],
)
def test_what_does_not_suit_is_refused(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_labels_must_agree_where_they_pair():
    a = pd.DataFrame(np.eye(2), index=["r", "s"], columns=["x", "y"])
    x, b = pd.Series([1.0, 2.0], ["x", "y"]), pd.Series([4.0, 8.0], ["r", "s"])
    assert exacta.residual(a, x, b).tolist() == [3, 6]
    for arguments in [(a, x[::-1], b), (a, x, b[::-1]), (a, scipy.sparse.eye_array(2), a[::-1])]:
        with pytest.raises(ValueError, match="labels"):
            exacta.residual(*arguments)


@pytest.mark.parametrize("kind", [np.complex64, np.complex128])
def test_each_part_of_a_complex_product_is_one_dot_product(kind):
    a, b = complexes((8, 14), kind)[:, ::2], complexes((9, 7), kind, 2).T
    assert_same(exacta.matmul(a, b), complex_product(a, b))
    assert_same(exacta.dot(a[0], b[:, 0]), complex_product(a[:1], b[:, :1])[0, 0])
    assert_same(exacta.dot(a[:, None], b.T, axis=2), complex_product(a, b))
    assert_same(exacta.dot(a, a, axis=1), complex_product(a[:, None], a[..., None])[:, 0, 0])
    wanted = complex_product(a.conj().reshape(1, -1), b[:, :8].reshape(-1, 1))[0, 0]
    assert_same(exacta.vdot(a, b[:, :8]), wanted)
    assert exacta.residual([[1j, 1e30]], [1j, 1], [1e30 + 2j]) == [1 + 2j]


def convolution(a, v):
    def one(i):
        first, end = max(0, i - len(v) + 1), min(len(a), i + 1)
        terms = a[None, first:end], v[i - np.arange(first, end), None]
        return (complex_product if a.dtype.kind == "c" else product)(*terms)[0, 0]

    return np.array([one(i) for i in range(len(a) + len(v) - 1)])


@given(
    st.data(), st.sampled_from([1, 2, 5, 40]), st.sampled_from([1, 4, 19]), st.sampled_from(FLOATS)
)
def test_a_convolution_agrees_with_fractions(data, n, m, kind):
    a, v = (data.draw(laid_out(data.draw(hard((size,), kind)))) for size in (n, m))
    assert_same(exacta.convolve(a, v), convolution(a, v))


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
@pytest.mark.parametrize(("n", "m"), [(1, 1), (700, 20), (4, 9), (6, 6), (7, 2)])
def test_the_modes_are_numpys(mode, n, m):
    random = np.random.default_rng(1)
    a, v = (random.integers(1, 99, (size, 2)).astype(float) for size in (n, m))
    for x, y in [(a[:, 0], v[:, 0]), (a @ [1, 1j], v @ [1, 1j])]:
        assert_same(exacta.convolve(x, y, mode), np.convolve(x, y, mode))


def test_a_complex_convolution_agrees_with_fractions():
    a, v = complexes((60,))[::2], complexes((5,), seed=2)
    assert_same(exacta.convolve(a, v), convolution(a, v))


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil"])
@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_a_sparse_product_agrees_with_fractions(layout, kind):
    a, b, c = (scattered(shape, kind) for shape in [(30, 20), (20, 3), (30, 3)])
    a[np.random.default_rng(2).random(a.shape) < 0.8] = 0
    a[:, 0] = 1
    sparse = scipy.sparse.coo_array(a).asformat(layout)
    assert_same(exacta.matmul(sparse, b, c), product(a, b, c))
    assert_same(exacta.dot(sparse, b[:, 1]), product(a, b)[:, 1])
    assert_same(exacta.residual(b.T, sparse.T, c.T), product(-a, b, c).T)


def test_only_stored_entries_are_terms_and_repeats_are_separate():
    values, places = [1e100, 1.0, -1e100, 0.0], ([0, 0, 0, 2], [0, 0, 0, 1])
    a = scipy.sparse.coo_matrix((values, places), shape=(3, 2))
    assert_same(exacta.matmul(a, [3.0, np.inf]), [3.0, 0.0, np.nan])


@pytest.mark.parametrize("width", [np.int32, np.int64])
@pytest.mark.parametrize(
    ("field", "value", "words"),
    [("indices", 3, "column 3"), ("indices", -1, "column -1"), ("indptr", 9, "offsets")],
)
def test_bad_indices_are_refused(width, field, value, words):
    a = scipy.sparse.csr_array(np.eye(3))
    a.indptr, a.indices = a.indptr.astype(width), a.indices.astype(width)
    getattr(a, field)[1] = value
    with pytest.raises(ValueError, match=words):
        exacta.matmul(a, np.ones(3))


def test_a_device_gives_the_same_bits():
    a, b, c = scattered((3, 9)), scattered((9, 2)), scattered((2,))
    assert_same(exacta.matmul(a, b, c, on="model"), product(a, b, c))
    assert_same(exacta.matmul(scipy.sparse.csr_array(a), b, c, on="model"), product(a, b, c))


def test_operands_are_not_copied_by_numpy():
    a = np.ones((300, 300))
    tracemalloc.start()
    result = exacta.matmul(a, a.T)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (result == 300).all()
    assert peak < 1.1 * result.nbytes
