"""exp(x + iθ) for wave solvers: accurate for any phase, with the same bits on every processor.

The arguments broadcast, and are reduced as float64. The error is at most 1.01·2^-24 of the modulus
for complex64, and 4·2^-53 for complex128.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _gpu, _native
from ._inputs import FLOAT64, as_terms, classify, result_type
from ._job import DType, parts
from ._labelled import require_same_labels

__all__ = ["exp", "exp_and_inverse", "multiply"]

_COMPLEX64 = np.dtype(np.complex64)
# The most elements in one native call. Python handles signals, such as Ctrl-C, between two.
_PIECE = 1 << 24
# A GPU is so fast that more calls would slow it.
_GPU_PIECE = 1 << 28


def exp(x: ArrayLike, theta: ArrayLike, dtype: DTypeLike = np.complex64) -> Any:
    """exp(x + iθ), as complex64 or complex128.

    Two float64 CuPy or PyTorch arrays on a GPU give such an array there, as complex64.
    """
    if _gpu.holds(x) or _gpu.holds(theta):
        return _exp_on_gpu(x, theta, _complex(dtype))
    x, theta = _arguments(x, theta)
    factors = np.empty(x.shape, _complex(dtype))
    for at in _pieces(x.shape):
        _native.exp(_packed(x[at]), _packed(theta[at]), parts(factors[at]))
    return factors[()]


def exp_and_inverse(
    x: ArrayLike, theta: ArrayLike, dtype: DTypeLike = np.complex64
) -> tuple[Any, Any]:
    """exp(x + iθ) and exp(-x - iθ), from one sine and cosine."""
    x, theta = _arguments(x, theta)
    factors, inverses = (np.empty(x.shape, _complex(dtype)) for _ in range(2))
    for at in _pieces(x.shape):
        outputs = parts(factors[at]), parts(inverses[at])
        _native.exp_and_inverse(_packed(x[at]), _packed(theta[at]), *outputs)
    return factors[()], inverses[()]


def multiply(x: ArrayLike, theta: ArrayLike, state: NDArray[np.complexfloating[Any, Any]]) -> None:
    """``state *= exp(x, theta, state.dtype)``, with no array for the factors.

    The state changes wholly or not at all. For that, one of over 2^24 elements is worked on in a copy.
    """
    if not isinstance(state, np.ndarray):
        raise TypeError("state must be a NumPy array, since it is changed in place")
    state = _on_host(state)
    dtype = _complex(state.dtype)
    x, theta = _arguments(x, theta, state.shape)
    if state.size <= _PIECE and state.flags.c_contiguous and state.flags.aligned:
        _native.multiply(_packed(x), _packed(theta), parts(state))
        return
    product = np.empty(state.shape, dtype)
    for at in _pieces(state.shape):
        product[at] = state[at]
        _native.multiply(_packed(x[at]), _packed(theta[at]), parts(product[at]))
    state[...] = product


def _exp_on_gpu(x: object, theta: object, dtype: DType) -> Any:
    a, b = _gpu.require([classify(x), classify(theta)], FLOAT64)
    if dtype != _COMPLEX64:
        raise TypeError("on a GPU, the propagator gives complex64")
    if a.shape != b.shape or not (a.is_packed and b.is_packed):
        raise ValueError("on a GPU, x and theta must be C-contiguous and of one shape")
    _gpu.require_unforked()
    arrays = a, b, a.library.empty(a, a.shape, dtype)
    _gpu.order(arrays, _gpu.LEGACY_STREAM)
    for start in range(0, math.prod(a.shape), _GPU_PIECE):
        _native.exp_on_gpu(*(array.piece(start, _GPU_PIECE) for array in arrays))
    return arrays[2].owner


def _complex(dtype: DTypeLike) -> DType:
    return result_type(dtype, _COMPLEX64)


def _on_host(a: object) -> NDArray[Any]:
    array = classify(a)
    if not isinstance(array, np.ndarray):
        raise TypeError("this takes arrays in host memory; with Dask, call it in map_blocks")
    return array


def _arguments(
    x: ArrayLike, theta: ArrayLike, shape: tuple[int, ...] | None = None
) -> list[NDArray[Any]]:
    """Both as float64 arrays of one shape."""
    require_same_labels(x, theta)
    arrays = [as_terms(_on_host(a), FLOAT64) for a in (x, theta)]
    if shape is None:
        shape = np.broadcast_shapes(*(a.shape for a in arrays))
    return [np.broadcast_to(a, shape) for a in arrays]


def _packed(a: NDArray[Any]) -> NDArray[Any]:
    return parts(np.asarray(a, order="C"))


def _pieces(shape: tuple[int, ...]) -> Iterator[tuple[Any, ...]]:
    """Indices that cut a C-contiguous array into such arrays of at most `_PIECE` elements."""
    if math.prod(shape) <= _PIECE:
        yield (...,)
    elif rows := _PIECE // math.prod(shape[1:]):
        yield from ((slice(row, row + rows),) for row in range(0, shape[0], rows))
    else:
        yield from ((row, *rest) for row in range(shape[0]) for rest in _pieces(shape[1:]))
