"""Hands the engine arrays that may hold integers and have gaps."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce as fold
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _gpu, _gpu_calls, _native
from ._gaps import Gapped, NativeValues, flags_of, is_masked, known, masked
from ._inputs import (
    Axis,
    HugeIntegerError,
    axes_of,
    is_dask,
    is_integer,
    result_type,
    term_type,
)
from ._job import LIKE_CPU, AnyOp, Call, DType, kept, parts, reduced
from ._labelled import require_same_labels

#: The key of each index along an axis, and the number of groups.
Keys: TypeAlias = tuple[Gapped, int]
#: The arrays, the axes to reduce, and any keys, whose groups replace the one axis.
Work: TypeAlias = tuple[list[NativeValues], tuple[int, ...], tuple[NativeValues, int] | None]
#: Some compact states, and the place of each of their results if those are numbered anew.
Part: TypeAlias = tuple[bytes, Sequence[int] | None]

#: NaT, as the integer that it is.
_NOT_A_TIME = float(np.iinfo(np.int64).min)


def result_type_of(
    op: AnyOp, arrays: list[Gapped], dtype: DTypeLike | None, *, keeps_integers: bool = True
) -> DType:
    """With `keeps_integers`, a sum of integers or durations has the type that NumPy gives it."""
    types: list[DType] = [a.data.dtype for a in arrays]
    if dtype is None and types[0].kind in {"mean": "mM", "sum": "m" * keeps_integers}.get(op, ""):
        return types[0].newbyteorder("=")
    natural = fold(np.promote_types, map(term_type, types))
    if natural.kind == "c" and op == "norm":
        natural = np.dtype(natural.char.lower())
    if any(it.kind == "c" for it in types[1:]) or (natural.kind == "c" and op in ("var", "std")):
        raise TypeError(f"{op} takes real numbers here; pass the real and imaginary parts apart")
    if op in ("sum", "dot") and all(map(is_integer, types)):
        if dtype is None and keeps_integers:
            return np.dtype(np.uint64 if all(it.kind == "u" for it in types) else np.int64)
        if dtype is not None and np.dtype(dtype).kind in "iu" and np.dtype(dtype).isnative:
            return np.dtype(dtype)
    return result_type(dtype, natural)


def reduce(
    call: Call,
    arguments: Sequence[object],
    arrays: list[Gapped],
    axis: Axis,
    result: DType,
    keepdims: bool = False,
    where: ArrayLike = True,
) -> Any:
    """A reduction along axes, with NumPy's conventions. `arrays` were read from `arguments`."""
    shape = common_shape(arrays)
    axes = axes_of(axis, len(shape))
    if is_on_gpu(arrays):
        refuse_where(where)
        return _on_gpu(call, arrays, axes, result, reduced(shape, axes, keepdims))
    if where is not True:
        for argument in arguments:
            require_same_labels(argument, where)
        flags = flags_of(where, shape)
        whole = arrays[0].changed(lambda a: np.broadcast_to(a, shape))
        arrays = [whole.only(flags), *arrays[1:]]
    results = grouped(call, arrays, axes, result)
    if any(map(is_masked, arguments)):
        present = fold(np.logical_and, [a.present for a in arrays if a.present is not None])
        count = np.broadcast_to(present, known(shape)).sum(axes, keepdims=True)
        results = masked(results, count <= call.ddof)
    results = settled(call, results, [*arguments, where])
    results = results if keepdims else results.squeeze(axes)
    return results if is_dask(results) or results is np.ma.masked else results[()]


def settled(call: Call, results: Any, arguments: Sequence[object]) -> Any:
    """Results stay lazy only if the caller passed a Dask array, and not one inside xarray."""
    if not is_dask(results) or any(map(is_dask, arguments)):
        return results
    return results.compute(scheduler=None if call.on in LIKE_CPU else "sync")


def grouped(
    call: Call, arrays: list[Gapped], axes: tuple[int, ...], result: DType, keys: Keys | None = None
) -> Any:
    """The results, in which each reduced axis stays. They are lazy if any array is."""
    if is_on_gpu([*arrays, keys[0]] if keys else arrays):
        return _on_gpu(call, arrays, axes, result, shape_of_results(arrays, axes, keys), keys)
    call = suited(call, result)
    if result.kind in "mM" and not arrays[0].skips_nan:
        return _with_nat(call, arrays[0], axes, result, keys)
    everything = [*arrays, *([keys[0]] if keys else [])]
    if any(is_dask(a.data) or is_dask(a.present) for a in everything):
        from . import _dask_values

        return _dask_values.grouped(call, arrays, axes, result, keys)
    with room_for(call, shape_of_results(arrays, axes, keys), result) as (results, out):
        _native.grouped(call, work_of(call, arrays, axes, keys), out)
    return results


def is_on_gpu(arrays: list[Gapped]) -> bool:
    return any(type(a.data) is _gpu.Resident for a in arrays)


def refuse_where(where: object) -> None:
    if where is not True:
        raise TypeError("where= takes no arrays on a GPU; set the terms to NaN and skip those")


def _on_gpu(
    call: Call,
    arrays: list[Gapped],
    axes: tuple[int, ...],
    result: DType,
    shape: tuple[int, ...],
    keys: Keys | None = None,
) -> Any:
    terms = _gpu_calls.check(call.on, _gpu.require([a.data for a in arrays]))
    groups = keys and (keys[0].data, keys[1])
    return _gpu_calls.reduce(
        call, terms, axes, result, shape, skips_nan=arrays[0].skips_nan, keys=groups
    )


def _with_nat(
    call: Call, times: Gapped, axes: tuple[int, ...], result: DType, keys: Keys | None
) -> Any:
    """The engine takes a NaT for an integer, but one that is not skipped must act as a NaN does."""
    totals = grouped(call, [replace(times, skips_nan=True)], axes, result, keys)
    spoilers = replace(times, data=np.isnan(times.data))
    counts = grouped(Call("sum", threads=call.threads), [spoilers], axes, np.dtype(np.int64), keys)
    return np.where(counts > 0, np.array("NaT", result), totals)


def suited(call: Call, result: DType) -> Call:
    """Has the mean of no times be NaT."""
    is_time = result.kind in "mM" and call.op == "mean"
    return replace(call, fewest=max(call.fewest, 1), fill=_NOT_A_TIME) if is_time else call


def moving(
    call: Call, values: Gapped, axis: int, result: DType, window: int | None, ahead: int = 0
) -> Any:
    """As `running`, for windows that end `ahead` places after their own."""
    if result.kind in "iumM":
        raise TypeError(f"a window that is not full gives NaN, which {result} does not hold")
    if not ahead:
        return running(call, values, axis, result, window)
    widths = [(0, ahead * (it == axis)) for it in range(values.data.ndim)]
    present = np.ones_like(values.data, bool) if values.present is None else values.present
    padded = replace(values, data=np.pad(values.data, widths), present=np.pad(present, widths))
    return running(call, padded, axis, result, window)[
        (slice(None),) * axis + (slice(ahead, None),)
    ]


def running(
    call: Call,
    values: Gapped,
    axis: int,
    result: DType,
    window: int | None = None,
    keys: Keys | None = None,
    before: bytes | None = None,
) -> Any:
    """A result for each element. `before` has the states of each line's earlier terms."""
    if is_on_gpu([values]):
        return _gpu_calls.running(call, values.data, values.skips_nan, axis, result)
    if result.kind == "m" and not values.skips_nan:
        totals = running(call, replace(values, skips_nan=True), axis, result, keys=keys)
        spoilers = replace(values, data=np.isnan(values.data))
        counts = running(call, spoilers, axis, np.dtype(np.int64), keys=keys)
        return np.where(counts > 0, np.array("NaT", result), totals)
    if is_dask(values.data):
        from . import _dask_values

        return _dask_values.running(call, values, axis, result, window)
    # The results lie in memory as the elements do, unless states have fixed the order of the lines.
    paces = [0 if before else -abs(stride) for stride in values.data.strides]
    order = np.argsort(paces, kind="stable").tolist()
    values = values.changed(lambda a: a.transpose(order))
    with room_for(call, values.data.shape, result) as (results, out):
        _native.running(
            call, work_of(call, [values], (order.index(axis),), keys), window, before, out
        )
    return results.transpose(np.argsort(order).tolist())


@contextmanager
def room_for(
    call: Call, shape: tuple[int, ...], result: DType
) -> Iterator[tuple[NDArray[Any], NDArray[Any]]]:
    """A new array, and the view of it that the engine writes."""
    if call.on == "cuda":
        _gpu.require_unforked()
    results = np.empty(shape, result)
    try:
        yield results, parts(results)
    except ValueError as error:
        if str(error) != _native.OUT_OF_RANGE:
            raise
        raise HugeIntegerError(
            f"a total is beyond the range of {result}; pass dtype=float to round it"
        ) from None


def work_of(call: Call, arrays: list[Gapped], axes: tuple[int, ...], keys: Keys | None) -> Work:
    with_parts = arrays[0].data.dtype.kind == "c"
    # The norm of complex numbers is that of all their parts.
    axes = (*axes, max(arrays[0].data.ndim, 1)) if with_parts and call.op == "norm" else axes
    return [a.native(with_parts) for a in arrays], axes, keys and (keys[0].native(), keys[1])


def shape_of_results(
    arrays: list[Gapped], axes: tuple[int, ...], keys: Keys | None
) -> tuple[int, ...]:
    return kept(common_shape(arrays), axes, keys[1] if keys else 1)


def common_shape(arrays: list[Gapped]) -> tuple[int, ...]:
    x, y = arrays[0].data.shape, arrays[-1].data.shape
    return tuple(x) if x == y else np.broadcast_shapes(known(x), known(y))
