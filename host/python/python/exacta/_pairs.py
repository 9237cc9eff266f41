"""Weighted means, covariances and correlations, with NumPy's conventions."""

import sys
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _engine, _gpu, _native, _reductions, _values
from ._gaps import Gapped, read, read_anywhere
from ._inputs import (
    FLOAT64,
    Axis,
    Terms,
    axes_of,
    axis_of,
    degrees,
    is_dask,
    is_integer,
    result_type,
    term_type,
    thread_limit,
)
from ._job import Call, DType, Job
from ._labelled import require_labels_along, require_same_labels


def average(
    a: Terms,
    axis: Axis = None,
    weights: Terms | None = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
    dtype: DTypeLike | None = None,
    on: str | None = None,
    threads: int | None = None,
) -> Any:
    """As `numpy.average`: ``sum(a * weights) / sum(weights)``, exact and rounded once.

    Weights that sum to zero are a ZeroDivisionError, or for Dask's, masked and a GPU's arrays, a
    NaN. With `returned`, the sum of the weights comes too. The other arguments are those of `sum`.
    """
    if _gpu.holds(a) or _gpu.holds(weights):
        if returned:
            raise TypeError("on a GPU, take the sum of the weights with exacta.sum")
        call = Call("mean" if weights is None else "average", 0, on, thread_limit(threads))
        arrays = [read_anywhere(a)]
        arrays += [] if weights is None else [_fitted(a, arrays[0], weights, axis)]
        result = _values.result_type_of(call.op, arrays, dtype)
        return _values.reduce(call, [], arrays, axis, result, keepdims)
    if weights is None and not returned:
        return _reductions.mean(a, axis, dtype, keepdims=keepdims, on=on, threads=threads)
    values = read(a)
    factors = Gapped(np.array(True)) if weights is None else _fitted(a, values, weights, axis)
    arrays, call = [values, factors], Call("average", 0, on, thread_limit(threads))
    if dtype is None and not is_integer(values.data.dtype):
        term_type(values.data.dtype)
        dtype = np.promote_types(values.data.dtype, factors.data.dtype)
    elif dtype is None:
        dtype = FLOAT64
    result = _values.result_type_of("average", arrays, dtype)
    if all(map(_is_plain, arrays)) and values.data.dtype == factors.data.dtype:
        job = Job(
            "average",
            term_type(values.data.dtype),
            result,
            axes_of(axis, values.data.ndim),
            0,
            on,
            call.threads,
        )
        means: Any = _engine.reduce(job, values.data, factors.data)
        means = (means if keepdims else means.squeeze(job.axes))[()]
    else:
        means = _values.reduce(call, [a, weights], arrays, axis, result, keepdims)
    is_strict = weights is not None and all(it.present is None for it in arrays)
    may_raise = is_strict and not is_dask(means) and np.isnan(means).any()
    if not (returned or may_raise):
        return means

    spread = factors.changed(lambda it: np.broadcast_to(it, values.data.shape))
    spread = spread if values.present is None else spread.only(values.present)
    adding = Call("sum", 0, on, call.threads)
    real = np.dtype(result.char.lower()) if result.kind == "c" else result
    if is_dask(means):
        spread = replace(spread, data=sys.modules["dask.array"].asarray(spread.data))
    if may_raise and not np.all(_values.reduce(adding, [], [spread], axis, FLOAT64)):
        raise ZeroDivisionError("the weights sum to zero")
    if not returned:
        return means
    return means, _values.reduce(adding, [a, weights], [spread], axis, real, keepdims)


def _is_plain(values: Gapped) -> bool:
    """Whether the certified kernels take it: floats in memory, with no gaps."""
    return (
        type(values.data) is np.ndarray and values.data.dtype.kind == "f" and values.present is None
    )


def _fitted(a: Terms, values: Gapped, weights: Terms, axis: Axis) -> Gapped:
    """The weights, with an axis for each of the values'."""
    factors, shape = read_anywhere(weights), values.data.shape
    if factors.data.shape == shape:
        require_same_labels(a, weights)
        return factors
    if axis is None:
        raise TypeError("axis must be given when a and weights differ in shape")
    axes_of(axis, len(shape))
    axes = [axis_of(it, len(shape)) for it in (axis if isinstance(axis, tuple) else (axis,))]
    if factors.data.shape != tuple(shape[it] for it in axes):
        raise ValueError(
            f"weights of the shape {factors.data.shape} do not fit {shape} along {axis}"
        )
    require_labels_along(a, axes, weights, range(len(axes)))
    return factors.placed(axes, len(shape))


def cov(
    m: Terms,
    y: Terms | None = None,
    ddof: int | None = None,
    *,
    rowvar: bool = True,
    bias: bool = False,
    dtype: DTypeLike | None = None,
    on: str | None = None,
    threads: int | None = None,
) -> Any:
    """As `numpy.cov`, with each entry exact and rounded once.

    It divides by ``n - ddof``, where `ddof` is 1 by default, or 0 with `bias`. A pair leaves out the
    observations in which either variable is masked. The other arguments are those of `sum`.
    """
    if isinstance(ddof, bool | np.bool_):
        raise TypeError("the third argument is ddof; give rowvar by name")
    call = Call("cov", degrees(int(not bias) if ddof is None else ddof), on, thread_limit(threads))
    return _matrix(call, m, y, rowvar, dtype)


def corrcoef(
    x: Terms,
    y: Terms | None = None,
    rowvar: bool = True,
    *,
    dtype: DTypeLike | None = None,
    on: str | None = None,
    threads: int | None = None,
) -> Any:
    """As `numpy.corrcoef`, with each entry exact and rounded once, and so never outside [-1, 1].

    A constant variable gives NaN. The other arguments are those of `cov`.
    """
    return _matrix(Call("corr", 0, on, thread_limit(threads)), x, y, rowvar, dtype)[()]


def _matrix(
    call: Call, m: Terms, y: Terms | None, rowvar: bool, dtype: DTypeLike | None
) -> NDArray[Any]:
    tables = [_table(it, rowvar) for it in ([m] if y is None else [m, y])]
    if y is not None:
        observations = [-1 if rowvar else 0]
        require_labels_along(m, observations, y, observations)
    lengths = [len(table.data) for table in tables]
    if lengths[0] != lengths[-1]:
        raise ValueError(f"the variables have {lengths[0]} and {lengths[-1]} observations")
    matrix = pairwise(call, tables, result_type(dtype, FLOAT64))
    return matrix.squeeze()


def _table(a: Terms, rowvar: bool) -> Gapped:
    """A column for each variable."""
    values = read(a)
    if is_dask(values.data):
        values = read(values.data.compute())
    if values.data.ndim > 2:
        raise ValueError(f"the variables must have one axis or two, not {values.data.ndim}")
    if values.data.ndim < 2:
        return values.changed(lambda it: it.reshape(-1, 1))
    return values.changed(np.transpose) if rowvar else values


def pairwise(call: Call, tables: list[Gapped], result: DType) -> NDArray[Any]:
    """The square matrix of the columns of some tables."""
    if reduce(np.promote_types, (term_type(it.data.dtype) for it in tables), FLOAT64).kind == "c":
        raise TypeError(f"{call.op} takes real numbers; pass the real and imaginary parts apart")
    side = sum(table.data.shape[1] for table in tables)
    with _values.room_for(call, (side, side), result) as (matrix, out):
        _native.pairwise(call, [table.native() for table in tables], out)
    return matrix
