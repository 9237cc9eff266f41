"""The reductions, with NumPy's conventions."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike, DTypeLike

from . import _engine, _gaps, _gpu, _gpu_calls, _native, _products, _values
from ._gaps import Gapped
from ._gpu import Resident
from ._inputs import (
    Axis,
    Operand,
    Terms,
    axes_of,
    classify,
    degrees,
    is_dask,
    is_integer,
    result_type,
    term_type,
    thread_limit,
)
from ._job import LIKE_CPU, Call, Job, Op, reduced
from ._labelled import is_sparse, require_same_labels, unwrapped


def sum(
    a: Terms,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    *,
    keepdims: bool = False,
    where: ArrayLike = True,
    out: Any = None,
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
    where
        Booleans that broadcast to the terms. Only those that it marks are taken.
    out
        For terms on a GPU, a C-contiguous array there, which takes the results in its own type.
        The call then does not wait for them.
    on
        "cpu", "cuda", "model", "rtl" or "eth:IFACE[@MAC][/LINK]", where LINK is auto, xdp or
        packet; by default, where the terms are. "auto" is the place that `plan` finds cheapest.
    threads
        The most threads on the CPU; by default, one for small work and every core for large. It
        changes no result.

    Returns
    -------
    A NumPy scalar or array; for a Dask array, a Dask array; or `out`. Masked elements are left
    out, and a result that has no others is masked.
    """
    return _reduce("sum", [a], axis, dtype, keepdims, where, out, on, threads)


def mean(
    a: Terms,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    *,
    keepdims: bool = False,
    where: ArrayLike = True,
    out: Any = None,
    on: str | None = None,
    threads: int | None = None,
) -> Any:
    """The exact mean, rounded once; NaN for no terms. The arguments are those of `sum`."""
    return _reduce("mean", [a], axis, dtype, keepdims, where, out, on, threads)


def var(
    a: Terms,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    *,
    ddof: int = 0,
    keepdims: bool = False,
    where: ArrayLike = True,
    out: Any = None,
    on: str | None = None,
    threads: int | None = None,
) -> Any:
    """The exact variance, rounded once. The other arguments are those of `sum`.

    It divides by ``n - ddof``, and is NaN unless that is positive and every term is finite.
    """
    return _reduce("var", [a], axis, dtype, keepdims, where, out, on, threads, degrees(ddof))


def std(
    a: Terms,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    *,
    ddof: int = 0,
    keepdims: bool = False,
    where: ArrayLike = True,
    out: Any = None,
    on: str | None = None,
    threads: int | None = None,
) -> Any:
    """The square root of the exact variance, rounded once. The arguments are those of `var`."""
    return _reduce("std", [a], axis, dtype, keepdims, where, out, on, threads, degrees(ddof))


def norm(
    a: Terms,
    *,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    keepdims: bool = False,
    where: ArrayLike = True,
    out: Any = None,
    on: str | None = None,
    threads: int | None = None,
) -> Any:
    """The exact 2-norm, rounded once; over several axes, the Frobenius norm.

    The arguments are those of `sum`, but by name, since NumPy's second is the order of the norm.
    """
    return _reduce("norm", [a], axis, dtype, keepdims, where, out, on, threads)


def dot(
    a: Terms,
    b: Terms,
    *,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    keepdims: bool = False,
    where: ArrayLike = True,
    out: Any = None,
    on: str | None = None,
    threads: int | None = None,
) -> Any:
    """The exact sum of exact products, rounded once. The other arguments are those of `sum`.

    Without `axis`, it is `numpy.dot`: an inner product of vectors, or a product of matrices.
    With `axis`, it is ``sum(a * b, axis)``, where `a` and `b` broadcast.
    Elements pair by position, so pandas and xarray labels must agree on the axes that pair.
    """
    if type(a) is not ndarray or type(b) is not ndarray:
        if (
            (is_sparse(a) or is_sparse(b))
            and axis is None
            and not keepdims
            and where is True
            and out is None
        ):
            return _products.matmul(a, b, dtype=dtype, on=on, threads=threads)
        require_same_labels(a, b, matrix_product=axis is None)
    return _reduce("dot", [a, b], axis, dtype, keepdims, where, out, on, threads)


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
        return a.placed([at + count * (at >= before) for at in range(a.ndim)], a.ndim + count)
    padded: Operand = a[(slice(None),) * before + (np.newaxis,) * count] if count else a
    return padded


def _reduce(
    op: Op,
    arguments: list[Terms],
    axis: Axis,
    dtype: DTypeLike | None,
    keepdims: bool,
    where: ArrayLike,
    out: Any,
    on: str | None,
    threads: int | None,
    ddof: int = 0,
) -> Any:
    if threads is not None:
        threads = thread_limit(threads)
    x: Any = arguments[0]
    y: Any = arguments[1] if op == "dot" else None
    if _gpu.holds(x) or (op == "dot" and _gpu.holds(y)):
        _values.refuse_where(where)
        return _on_gpu(Call(op, ddof, on), arguments, axis, dtype, keepdims, out)
    if out is not None:
        raise TypeError("out= is for terms on a GPU; on the host, assign the result")
    if type(x) is not ndarray or (op == "dot" and type(y) is not ndarray) or where is not True:
        if where is not True or any(map(_gaps.is_masked, arguments)):
            arrays = [_gaps.read(a) for a in arguments]
            call = Call(op, ddof, on, threads)
            return _of_values(call, arguments, arrays, axis, dtype, keepdims, where)
        x = classify(unwrapped(x))
        y = classify(unwrapped(y)) if op == "dot" else None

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
    if _takes_whole_numbers(op, operands, on):
        arrays = [_gaps.read(a) for a in operands]
        return _of_values(Call(op, ddof, on, threads), arguments, arrays, axis, dtype, keepdims)
    if op == "dot":
        operands[0], operands[1], axis = _paired(operands[0], operands[1], axis)
    terms = natural = np.promote_types(term_type(operands[0].dtype), term_type(operands[-1].dtype))
    if terms.kind == "c" and op == "norm":
        natural = np.dtype(terms.char.lower())
    elif terms.kind == "c" and op not in ("sum", "mean", "dot"):
        raise TypeError(f"{op} takes real numbers; pass the real and imaginary parts apart")
    axes = axes_of(axis, len(operands[0].shape))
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


def _on_gpu(
    call: Call,
    arguments: list[Terms],
    axis: Axis,
    dtype: DTypeLike | None,
    keepdims: bool,
    out: Any,
) -> Any:
    terms: list[Any] = _gpu_calls.check(call.on, _gpu.borrow_all(arguments))
    shape = terms[0].shape
    if call.op == "dot":
        terms[0], terms[1], axis = _paired(terms[0], terms[1], axis)
        x, y = terms[0].shape, terms[1].shape
        shape = x if x == y else np.broadcast_shapes(x, y)
    if out is not None:
        if not _gpu.holds(out):
            raise TypeError("out must be an array on the terms' GPU")
        dtype = out.dtype if dtype is None else dtype
    axes, result = axes_of(axis, len(shape)), result_type(dtype, terms[0].dtype)
    shape = reduced(shape, axes, keepdims)
    if out is None:
        return _gpu_calls.reduce(call, terms, axes, result, shape, out=_gpu_calls.HOST)[()]
    return _gpu_calls.reduce(call, terms, axes, result, shape, out=out)


def _takes_whole_numbers(op: Op, operands: list[Any], on: str | None) -> bool:
    """Whether an operand's integers or times are read as they are, and not as a copy in floats."""
    if on not in LIKE_CPU:
        return False
    if op != "dot":
        return is_integer(operands[0].dtype) or (op == "mean" and operands[0].dtype.kind in "mM")
    x, y = operands
    if not (is_integer(x.dtype) or is_integer(y.dtype)) or "c" in (x.dtype.kind, y.dtype.kind):
        return False
    # A product of matrices uses each element many times, so a copy pays where it is exact.
    is_matrix = x.shape != y.shape or len(x.shape) > 1
    return not is_matrix or any(is_dask(a) or _products.has_long_integers(a) for a in operands)


def _of_values(
    call: Call,
    arguments: list[Terms],
    arrays: list[Gapped],
    axis: Axis,
    dtype: DTypeLike | None,
    keepdims: bool,
    where: ArrayLike = True,
) -> Any:
    if call.op == "dot":
        x, y = arrays
        *padded, paired_axis = _paired(x.data, y.data, axis)
        if axis is None and where is not True and len(padded[0].shape) > 1:
            raise TypeError("where= needs vectors, or axis=")
        arrays = [
            replace(
                a, data=data, present=None if a.present is None else a.present.reshape(data.shape)
            )
            for a, data in zip(arrays, padded, strict=True)
        ]
        axis = paired_axis
    result = _values.result_type_of(call.op, arrays, dtype, keeps_integers=False)
    return _values.reduce(call, arguments, arrays, axis, result, keepdims, where)
