"""The reductions, with NumPy's conventions."""

import operator
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy import ndarray
from numpy.typing import DTypeLike

from . import _engine, _native, _products
from ._gpu import Resident
from ._inputs import Operand, Terms, classify, is_dask, result_type, term_type, thread_limit
from ._job import Job, Op
from ._labelled import is_sparse, require_same_labels, unwrapped

Axis: TypeAlias = SupportsIndex | tuple[SupportsIndex, ...] | None


def sum(
    a: Terms,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    *,
    keepdims: bool = False,
    on: str | None = None,
    threads: int | None = None,
) -> Any:
    """The exact sum, rounded once to nearest.

    Parameters
    ----------
    a
        An array, a Dask array, or numbers in any sequence or iterator.
    axis
        The axes to reduce; by default, all.
    dtype
        The type of the result; by default, that of the terms. The terms are never rounded to it.
    keepdims
        Whether each reduced axis stays, at length 1.
    on
        "cpu", "cuda", "model", "rtl" or "eth:IFACE[@MAC][/LINK]", where LINK is auto, xdp or
        packet; by default, where the terms are.
    threads
        The most threads on the CPU; by default, one for small work and every core for large. It
        changes no result.

    Returns
    -------
    A NumPy scalar or array; for a Dask array, a Dask array.
    """
    return _reduce("sum", [a], axis, dtype, keepdims, on, threads)


def mean(
    a: Terms,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    *,
    keepdims: bool = False,
    on: str | None = None,
    threads: int | None = None,
) -> Any:
    """The exact mean, rounded once; NaN for no terms. The arguments are those of `sum`."""
    return _reduce("mean", [a], axis, dtype, keepdims, on, threads)


def var(
    a: Terms,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    *,
    ddof: int = 0,
    keepdims: bool = False,
    on: str | None = None,
    threads: int | None = None,
) -> Any:
    """The exact variance, rounded once. The other arguments are those of `sum`.

    It divides by ``n - ddof``, and is NaN unless that is positive and every term is finite.
    """
    return _reduce("var", [a], axis, dtype, keepdims, on, threads, degrees(ddof))


def std(
    a: Terms,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    *,
    ddof: int = 0,
    keepdims: bool = False,
    on: str | None = None,
    threads: int | None = None,
) -> Any:
    """The square root of the exact variance, rounded once. The arguments are those of `var`."""
    return _reduce("std", [a], axis, dtype, keepdims, on, threads, degrees(ddof))


def norm(
    a: Terms,
    *,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    keepdims: bool = False,
    on: str | None = None,
    threads: int | None = None,
) -> Any:
    """The exact 2-norm, rounded once; over several axes, the Frobenius norm.

    The arguments are those of `sum`, but by name, since NumPy's second is the order of the norm.
    """
    return _reduce("norm", [a], axis, dtype, keepdims, on, threads)


def dot(
    a: Terms,
    b: Terms,
    *,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    keepdims: bool = False,
    on: str | None = None,
    threads: int | None = None,
) -> Any:
    """The exact sum of exact products, rounded once. The other arguments are those of `sum`.

    Without `axis`, it is `numpy.dot`: an inner product of vectors, or a product of matrices.
    With `axis`, it is ``sum(a * b, axis)``, where `a` and `b` broadcast.
    Elements pair by position, so pandas and xarray labels must agree on the axes that pair.
    """
    if type(a) is not ndarray or type(b) is not ndarray:
        if (is_sparse(a) or is_sparse(b)) and axis is None and not keepdims:
            return _products.matmul(a, b, dtype=dtype, on=on, threads=threads)
        require_same_labels(a, b, matrix_product=axis is None)
    return _reduce("dot", [a, b], axis, dtype, keepdims, on, threads)


def _paired(x: Operand, y: Operand, axis: Axis) -> tuple[Operand, Operand, Axis]:
    """The factors of a dot product with as many axes each, and the axes to reduce."""
    if axis is None:
        return _as_numpy_dot(x, y)
    ndim = max(len(x.shape), len(y.shape))
    x, y = _pad(x, ndim - len(x.shape), 0), _pad(y, ndim - len(y.shape), 0)
    np.broadcast_shapes(x.shape, y.shape)
    return x, y, axis


def _as_numpy_dot(x: Operand, y: Operand) -> tuple[Operand, Operand, Axis]:
    """Lines up the last axis of `x` with the last but one of `y`, and names that axis."""
    m, n = len(x.shape), len(y.shape)
    if m == 1 and x.shape == y.shape:
        return x, y, None
    if m == 0 or n == 0:
        return _pad(x, n, 0), _pad(y, m, 0), ()
    shared = max(n - 2, 0)
    if x.shape[-1] != y.shape[shared]:
        raise ValueError(
            f"shapes {x.shape} and {y.shape} are not aligned: {x.shape[-1]} != {y.shape[shared]}"
        )
    x = _pad(_pad(x, shared, m - 1), n - 1 - shared, m + shared)
    return x, _pad(y, m - 1, 0), (m - 1 + shared,)


def _pad(a: Any, count: int, before: int) -> Operand:
    """Inserts axes of length 1 before an axis."""
    if count and isinstance(a, Resident):
        return a.pad(count, before)
    padded: Operand = a[(slice(None),) * before + (np.newaxis,) * count] if count else a
    return padded


def degrees(ddof: int) -> int:
    if not 0 <= operator.index(ddof) < 2**64:
        raise ValueError(f"ddof must be from 0 to 2**64 - 1, not {ddof}")
    return ddof


def _axes(axis: Axis, ndim: int) -> tuple[int, ...]:
    if axis is None:
        return tuple(range(ndim))
    # NumPy checks the axes, and so raises its own errors.
    kept = np.empty((0,) * ndim).sum(axis, keepdims=True)
    return tuple(index for index, n in enumerate(kept.shape) if n == 1)


def _reduce(
    op: Op,
    arguments: list[Terms],
    axis: Axis,
    dtype: DTypeLike | None,
    keepdims: bool,
    on: str | None,
    threads: int | None,
    ddof: int = 0,
) -> Any:
    if threads is not None:
        threads = thread_limit(threads)
    x: Any = arguments[0]
    y: Any = arguments[1] if op == "dot" else None
    if type(x) is not ndarray:
        x = classify(unwrapped(x))
    if op == "dot" and type(y) is not ndarray:
        y = classify(unwrapped(y))

    # On a few terms, the general way would take many times as long as the sum.
    if (
        dtype is None
        and on is None
        and not keepdims
        and type(x) is ndarray
        and (y is None or (type(y) is ndarray and x.ndim == y.ndim == 1))
        and (axis is None or (x.ndim == 1 and type(axis) is int and -1 <= axis <= 0))
        and (result := _native.reduce_few(op, ddof, x, y)) is not None
    ):
        return x.dtype.type(result)

    operands = [x] if y is None else [x, y]
    if op == "dot":
        operands[0], operands[1], axis = _paired(operands[0], operands[1], axis)
    terms = natural = np.promote_types(term_type(operands[0].dtype), term_type(operands[-1].dtype))
    if terms.kind == "c" and op == "norm":
        natural = np.dtype(terms.char.lower())
    elif terms.kind == "c" and op not in ("sum", "mean", "dot"):
        raise TypeError(f"{op} takes real numbers; pass the real and imaginary parts apart")
    axes = _axes(axis, len(operands[0].shape))
    job = Job(op, terms, result_type(dtype, natural), axes, ddof, on, threads)

    if op == "dot" and terms.kind == "c":
        if not all(type(a) is ndarray for a in operands):
            raise TypeError("a complex dot product takes arrays in the host's memory")
        x, y = operands
        results = _products.paired_sums(x, y, axes, dtype, on, threads)
    elif any(map(is_dask, operands)):
        from . import _dask

        lazy = _dask.reduce(job, *operands)
        if any(map(is_dask, arguments)):
            return lazy if keepdims else lazy.squeeze(axes)
        # An xarray object gives a NumPy result, however it keeps its elements.
        results = _dask.compute(job, lazy, arguments)
    else:
        results = _engine.reduce(job, *operands)
    return (results if keepdims else results.squeeze(axes))[()]
