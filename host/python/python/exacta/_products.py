"""Matrix products and convolutions, with NumPy's and SciPy's conventions."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _gaps, _gpu, _gpu_calls, _native, _values
from ._inputs import Terms, as_terms, on_host, result_type, term_type, thread_limit
from ._job import LIKE_CPU, Call, DType, parts
from ._labelled import is_sparse, require_same_labels

Mode: TypeAlias = Literal["full", "same", "valid"]
#: SciPy's name for the layout, the shape, the two arrays of indices, and the values.
SparseParts: TypeAlias = tuple[str, tuple[int, int], NDArray[Any], NDArray[Any], NDArray[Any]]


@dataclass(frozen=True)
class Task:
    """Each dense array has one more axis, the last, for the one or two parts of an element."""

    form: Literal["matmul", "vdot"] | Mode
    is_complex: bool
    first: NDArray[Any] | SparseParts
    second: NDArray[Any]
    addend: NDArray[Any] | None
    is_residual: bool
    on: str
    #: 0 is every core.
    threads: int


#: Takes a task and a function that makes the array for its result, as `_native.product` does.
Multiply: TypeAlias = Callable[
    [Task, Callable[[list[int]], NDArray[Any]]], tuple[NDArray[Any], int]
]


def matmul(
    a: Any,
    b: Any,
    add: Terms | None = None,
    *,
    dtype: DTypeLike | None = None,
    on: str | None = None,
    threads: int | None = None,
) -> Any:
    """``a @ b + add``, with each entry exact and rounded once.

    The shapes are those of `numpy.matmul`, and `add` broadcasts to the product. One of `a` and `b`
    may be a SciPy sparse matrix; only its stored entries are terms, and the result is dense. The
    other arguments are those of `sum`. Arrays on a GPU give an array there, and `a` may be CSR.
    """
    return run_product("matmul", a, b, add, False, dtype, on, threads)


def residual(
    a: Any,
    x: Any,
    b: Terms,
    *,
    dtype: DTypeLike | None = None,
    on: str | None = None,
    threads: int | None = None,
) -> Any:
    """``b - a @ x``, with each entry exact and rounded once. The arguments are as for `matmul`."""
    if b is None:
        raise TypeError("a residual needs b, and it is None")
    return run_product("matmul", a, x, b, True, dtype, on, threads)


def vdot(
    a: Terms,
    b: Terms,
    *,
    dtype: DTypeLike | None = None,
    on: str | None = None,
    threads: int | None = None,
) -> Any:
    """The dot product of the conjugate of `a` with `b`, both flattened, and each part rounded once."""
    if _gpu.holds(a) and _gpu.holds(b):
        x, y = (_gpu.borrow(it).flat() for it in (a, b))
        return _gpu_calls.product(Call("dot", on=on), x, y, None, False, dtype)
    require_same_labels(a, b)
    return run_product("vdot", dense(a).ravel(), dense(b).ravel(), None, False, dtype, on, threads)


def convolve(
    a: Terms,
    v: Terms,
    mode: Mode = "full",
    *,
    dtype: DTypeLike | None = None,
    on: str | None = None,
    threads: int | None = None,
) -> Any:
    """As `numpy.convolve`, with each result an exact dot product of the parts that overlap."""
    if mode not in ("full", "same", "valid"):
        raise ValueError(f"mode must be 'full', 'same' or 'valid', not {mode!r}")
    signal, taps = np.atleast_1d(dense(a), dense(v))
    return run_product(mode, signal, taps, None, False, dtype, on, threads)


def paired_sums(
    x: NDArray[Any],
    y: NDArray[Any],
    axes: tuple[int, ...],
    dtype: DTypeLike | None,
    on: str | None,
    threads: int | None,
) -> NDArray[Any]:
    """``sum(x * y, axes, keepdims=True)`` as matrix products, for arrays with equally many axes."""
    shape = np.broadcast_shapes(x.shape, y.shape)
    kept = [axis for axis in range(len(shape)) if axis not in axes]
    rows = [axis for axis in kept if y.shape[axis] == 1]
    columns = [axis for axis in kept if axis not in rows and x.shape[axis] == 1]
    batch = [axis for axis in kept if axis not in rows + columns]

    def grouped(a: NDArray[Any], absent: list[int], *groups: list[int]) -> NDArray[Any]:
        a = np.broadcast_to(a, [1 if axis in absent else n for axis, n in enumerate(shape)])
        a = a.transpose([axis for group in (absent, *groups) for axis in group])
        return a.reshape([math.prod(shape[axis] for axis in group) for group in groups])

    a, b = grouped(x, columns, batch, rows, [*axes]), grouped(y, rows, batch, [*axes], columns)
    order = [*batch, *rows, *columns, *axes]
    results: NDArray[Any] = matmul(a, b, dtype=dtype, on=on, threads=threads)
    results = results.reshape([1 if axis in axes else shape[axis] for axis in order])
    return results.transpose(np.argsort(order).tolist()).copy()


def dense(a: object) -> NDArray[Any]:
    if is_sparse(a):
        raise TypeError("only one factor of a matrix product may be sparse; pass .toarray()")
    if _gpu.holds(a):
        raise TypeError("the array is on a GPU; copy it to the host for this")
    return a if type(a) is np.ndarray else on_host(a)


def has_long_integers(a: NDArray[Any]) -> bool:
    """Whether float64 may fail to hold an element."""
    is_long = a.dtype.kind in "iu" and a.itemsize > 4 and a.size > 0
    return is_long and max(-int(a.min()), int(a.max())) > 2**53


def _whole_matmul(a: NDArray[Any], b: NDArray[Any], call: Call, result: DType) -> Any:
    """``a @ b`` as sums of products of the elements as they are, which is slow."""
    x, y = a[np.newaxis] if a.ndim == 1 else a, b[:, np.newaxis] if b.ndim == 1 else b
    if min(a.ndim, b.ndim) == 0 or x.shape[-1] != y.shape[-2]:
        raise ValueError(f"shapes {a.shape} and {b.shape} do not multiply")
    arrays = [_gaps.read(x[..., np.newaxis]), _gaps.read(y[..., np.newaxis, :, :])]
    entries = _values.reduce(call, [], arrays, -2, result)
    return entries.squeeze((-2,) * (a.ndim == 1) + (-1,) * (b.ndim == 1))[()]


def _sparse_parts(a: Any, terms: DType) -> SparseParts:
    if terms.kind == "c" or a.ndim != 2:
        raise TypeError("a sparse product takes real numbers, in a matrix of two axes")
    if a.format in ("csr", "csc"):
        # SciPy may keep room after the last entry.
        major, minor, values = a.indptr, a.indices[: a.nnz], a.data[: a.nnz]
    else:
        a = a.tocoo()
        major, minor, values = a.row, a.col, a.data
    major, minor = (np.require(it, requirements=["A", "C"]) for it in (major, minor))
    return a.format, a.shape, major, minor, np.ascontiguousarray(as_terms(values, terms))


def run_product(
    form: Literal["matmul", "vdot"] | Mode,
    a: Any,
    b: Any,
    add: Any,
    is_residual: bool,
    dtype: DTypeLike | None,
    on: str | None,
    threads: int | None,
    multiply: Multiply | None = None,
) -> Any:
    if multiply is None and (_gpu.holds(a) or _gpu.holds(b)):
        return _gpu_calls.product(
            Call("dot", 0, on, thread_limit(threads)), a, b, add, is_residual, dtype
        )
    require_same_labels(a, b, matrix_product=True, added=add)
    if is_sparse(b) and not is_sparse(a):
        a = dense(a)
        if a.ndim not in (1, 2) or a.shape[-1] != b.shape[0]:
            raise ValueError(f"shapes {a.shape} and {b.shape} do not multiply")
        if add is not None:
            add = np.broadcast_to(dense(add), (*a.shape[:-1], *b.shape[1:])).T
        return run_product(form, b.T, a.T, add, is_residual, dtype, on, threads, multiply).T

    a, b = a if is_sparse(a) else dense(a), dense(b)
    add = None if add is None else dense(add)
    terms = reduce(np.promote_types, (term_type(x.dtype) for x in (a, b, add) if x is not None))
    result, is_complex = result_type(dtype, terms), terms.kind == "c"
    is_plain = form in ("matmul", "vdot") and add is None and not is_complex and not is_sparse(a)
    if is_plain and on in LIKE_CPU and (has_long_integers(a) or has_long_integers(b)):
        return _whole_matmul(a, b, Call("dot", threads=thread_limit(threads)), result)
    if on == "cuda":
        _gpu.require_unforked()

    def reals(x: NDArray[Any]) -> NDArray[Any]:
        return parts(as_terms(x, terms))

    task = Task(
        form,
        is_complex,
        _sparse_parts(a, terms) if is_sparse(a) else reals(a),
        reals(b),
        None if add is None else reals(add),
        is_residual,
        on or "cpu",
        thread_limit(threads) or 0,
    )
    multiply = multiply or _native.product
    entries, _ = multiply(task, lambda shape: parts(np.empty(shape, result)))
    return entries.view(result)[..., 0][()]
