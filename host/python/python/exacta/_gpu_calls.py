"""Hands the engine arrays that are on a GPU. Work goes to the stream of the first one's library."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _gpu, _native
from ._gpu import Resident
from ._inputs import result_type, term_type
from ._job import Call, DType, as_buffer

#: The stream, whether to wait for it, and the array for the results: on the host, or else the GPU.
Destination: TypeAlias = tuple[int, bool, NDArray[Any] | None, Resident | None]
#: The shape, the offsets of the rows, and the columns.
Pattern: TypeAlias = tuple[tuple[int, ...], Resident, Resident]

#: As `out`, asks for results in NumPy's memory.
HOST = object()


def check(on: str | None, terms: list[Resident]) -> list[Resident]:
    """Refuses operands that the kernels do not take as they are."""
    if on not in (None, "cuda", "auto"):
        raise ValueError(f"the array is on a GPU; copy it to the host to reduce it on {on!r}")
    for a in terms:
        if a.dtype is not terms[0].dtype or a.dtype.char not in "efdE":
            dtype = np.result_type(*[term_type(it.dtype) for it in terms])
            require_real(dtype)
            return _gpu.require(terms, dtype)
    return terms


def require_real(dtype: DType) -> None:
    if dtype.kind == "c":
        raise TypeError(f"a GPU takes float64, float32, float16 and bfloat16, not {dtype}")


def reduce(
    call: Call,
    terms: list[Resident],
    axes: tuple[int, ...],
    result: DType,
    shape: tuple[int, ...],
    *,
    skips_nan: bool = False,
    keys: tuple[object, int] | None = None,
    out: Any = None,
) -> Any:
    """Results of this shape: in `out`, or by default in a new array of the terms' library."""
    results, to = _destination(
        _gpu.require([*terms, keys[0]]) if keys else terms, shape, result, out
    )
    _native.gpu_reduce(call, terms, skips_nan, axes, keys, to)
    return results


def running(call: Call, array: Resident, skips_nan: bool, axis: int, result: DType) -> Any:
    results, to = _destination(check(call.on, [array]), array.shape, result)
    _native.gpu_running(call, array, skips_nan, axis, to)
    return results


def product(
    call: Call, a: Any, b: object, add: object, is_residual: bool, dtype: DTypeLike | None
) -> Any:
    a, pattern = (
        _compressed(a) if hasattr(a, "nnz") or getattr(a, "is_sparse_csr", False) else (a, None)
    )
    terms = check(call.on, _gpu.borrow_all((a, b) if add is None else (a, b, add)))
    used = _gpu.require([*terms, *pattern[1:]]) if pattern else terms
    shape = _native.matmul_shape(pattern[0] if pattern else terms[0].shape, terms[1].shape)
    results, to = _destination(used, tuple(shape), result_type(dtype, terms[0].dtype))
    addend = None if add is None else terms[2]
    _native.gpu_product(call, pattern, terms[0], terms[1], addend, is_residual, to)
    return results


def _compressed(a: Any) -> tuple[object, Pattern]:
    """The values of a sparse matrix, and where they lie."""
    if a.ndim != 2 or getattr(a, "format", "csr") != "csr":
        raise TypeError("on a GPU, a sparse matrix has two axes and compressed rows; use tocsr()")
    if hasattr(a, "indptr"):
        *indices, values = a.indptr, a.indices, a.data
    else:
        *indices, values = a.crow_indices(), a.col_indices(), a.values()
    offsets, columns = _gpu.borrow_all(indices)
    return values, (tuple(a.shape), offsets, columns)


def _destination(
    used: list[Resident], shape: tuple[int, ...], result: DType, out: Any = None
) -> tuple[Any, Destination]:
    _gpu.require_unforked()
    first, on_host, on_gpu = used[0], None, None
    if out is HOST:
        out = np.empty(shape, result)
        on_host = as_buffer(out.reshape(-1))
    elif out is None:
        on_gpu = first.library.empty(first, shape, result)
        out = on_gpu.owner
    else:
        on_gpu = _gpu.borrow(out)
        used = _gpu.require([*used, on_gpu])
        if (on_gpu.shape, on_gpu.dtype) != (shape, result):
            raise ValueError(
                f"out must have the shape {shape} and the type {result}, "
                f"not {on_gpu.shape} and {on_gpu.dtype}"
            )
    stream = first.library.stream(first.gpu)
    # Only the library whose stream it is knows to keep its memory until the work has ended.
    waits = False
    for a in used:
        waits |= a.library is not first.library or not a.library.has_stream
    if waits:
        _gpu.order(used, stream)
    return out, (stream, waits, on_host, on_gpu)
