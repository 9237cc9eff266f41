"""Hands the engine arrays that are on a GPU. Work goes to the stream of the first one's library."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _gpu, _native
from ._gpu import Resident
from ._inputs import classify, result_type, term_type
from ._job import Call, DType, as_buffer
from ._labelled import is_instance

#: The stream, whether to wait for it, and the array for the results: on the host, or else the GPU.
Destination: TypeAlias = tuple[int, bool, NDArray[Any] | None, Resident | None]
#: The shape, the offsets of the rows, and the columns.
Pattern: TypeAlias = tuple[tuple[int, ...], Resident, Resident]

#: As `out`, asks for results in NumPy's memory.
HOST = object()


def terms_of(call: Call, arrays: Sequence[object]) -> list[Resident]:
    """Operands that the kernels take as they are."""
    if call.on not in (None, "cuda"):
        raise ValueError(f"the array is on a GPU; copy it to the host to reduce it on {call.on!r}")
    residents = _gpu.require(arrays)
    dtype = residents[0].dtype
    if dtype.char not in "efdE" or any(a.dtype != dtype for a in residents):
        dtype = np.result_type(*[term_type(a.dtype) for a in residents])
        require_real(dtype)
        _gpu.require(residents, dtype)
    return residents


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
    results, to = _destination(terms_of(call, [array]), array.shape, result)
    _native.gpu_running(call, array, skips_nan, axis, to)
    return results


def is_sparse(a: object) -> bool:
    return is_instance(a, "cupyx.scipy.sparse", "spmatrix", "sparray") or (
        is_instance(a, "torch", "Tensor") and a.is_sparse_csr and a.is_cuda  # type: ignore[attr-defined]
    )


def product(
    call: Call, a: Any, b: object, add: object, is_residual: bool, dtype: DTypeLike | None
) -> Any:
    a, pattern = _compressed(a) if is_sparse(a) else (a, None)
    terms = terms_of(call, [classify(it) for it in (a, b, add) if it is not None])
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
        offsets, columns, values = a.indptr, a.indices, a.data
    else:
        offsets, columns, values = a.crow_indices(), a.col_indices(), a.values()
    return values, (tuple(a.shape), _gpu.borrow(offsets), _gpu.borrow(columns))


def _destination(
    used: list[Resident], shape: tuple[int, ...], result: DType, out: Any = None
) -> tuple[Any, Destination]:
    _gpu.require_unforked()
    first, on_host, on_gpu = used[0], None, None
    if out is HOST:
        out = np.empty(shape, result)
        on_host = as_buffer(out.reshape(-1))
    elif out is None:
        out = first.library.empty(first, shape, result)
        on_gpu = _gpu.borrow(out)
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
    waits = not first.library.has_stream or any(a.library is not first.library for a in used)
    if waits:
        _gpu.order(used, stream)
    return out, (stream, waits, on_host, on_gpu)
