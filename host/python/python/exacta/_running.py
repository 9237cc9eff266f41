"""Running totals and moving windows, with NumPy's and bottleneck's conventions."""

import operator
from dataclasses import replace
from typing import Any, SupportsIndex

from numpy.typing import DTypeLike

from . import _values
from ._gaps import is_masked, known, masked, read, read_anywhere
from ._inputs import Terms, axis_of, degrees, thread_limit
from ._job import Call


def cumsum(
    a: Terms,
    axis: SupportsIndex | None = None,
    dtype: DTypeLike | None = None,
    *,
    on: str | None = None,
    threads: int | None = None,
) -> Any:
    """As `numpy.cumsum`, with each prefix exact and rounded once.

    Integers give integers, and an OverflowError where NumPy would wrap. A masked element adds
    nothing, and its result is masked. The other arguments are those of `sum`.
    """
    return _cumulative(Call("sum", 0, on, thread_limit(threads)), a, axis, dtype, skips_nan=False)


def nancumsum(
    a: Terms,
    axis: SupportsIndex | None = None,
    dtype: DTypeLike | None = None,
    *,
    on: str | None = None,
    threads: int | None = None,
) -> Any:
    """As `cumsum`, where a NaN or a null adds nothing."""
    return _cumulative(Call("sum", 0, on, thread_limit(threads)), a, axis, dtype, skips_nan=True)


def move_sum(
    a: Terms,
    window: int,
    min_count: int | None = None,
    axis: SupportsIndex = -1,
    *,
    dtype: DTypeLike | None = None,
    on: str | None = None,
    threads: int | None = None,
) -> Any:
    """The exact sum of the latest `window` elements at each place, rounded once.

    NaN, nulls and masked elements are skipped. A result is NaN if it has fewer than `min_count`
    terms, which by default is the whole window. The other arguments are those of `sum`.
    """
    call = Call("sum", 0, on, thread_limit(threads))
    return _moving(call, a, window, min_count, axis, dtype)


def move_mean(
    a: Terms,
    window: int,
    min_count: int | None = None,
    axis: SupportsIndex = -1,
    *,
    dtype: DTypeLike | None = None,
    on: str | None = None,
    threads: int | None = None,
) -> Any:
    """As `move_sum`, for the mean."""
    call = Call("mean", 0, on, thread_limit(threads))
    return _moving(call, a, window, min_count, axis, dtype)


def move_var(
    a: Terms,
    window: int,
    min_count: int | None = None,
    axis: SupportsIndex = -1,
    ddof: int = 0,
    *,
    dtype: DTypeLike | None = None,
    on: str | None = None,
    threads: int | None = None,
) -> Any:
    """As `move_sum`, for the variance, which divides by ``n - ddof``."""
    call = Call("var", degrees(ddof), on, thread_limit(threads))
    return _moving(call, a, window, min_count, axis, dtype)


def move_std(
    a: Terms,
    window: int,
    min_count: int | None = None,
    axis: SupportsIndex = -1,
    ddof: int = 0,
    *,
    dtype: DTypeLike | None = None,
    on: str | None = None,
    threads: int | None = None,
) -> Any:
    """As `move_var`, for the standard deviation."""
    call = Call("std", degrees(ddof), on, thread_limit(threads))
    return _moving(call, a, window, min_count, axis, dtype)


def _cumulative(
    call: Call, a: Any, axis: SupportsIndex | None, dtype: DTypeLike | None, *, skips_nan: bool
) -> Any:
    values = read_anywhere(a, skips_nan)
    known(values.data.shape)
    if axis is None or values.data.ndim == 0:
        values, axis = values.flat(), 0 if axis is None else axis
    result = _values.result_type_of(call.op, [values], dtype)
    totals = _values.running(call, values, axis_of(axis, values.data.ndim), result)
    if is_masked(a):
        totals = masked(totals, ~read(a).present.reshape(totals.shape))
    return _values.settled(call, totals, [a])


def _moving(
    call: Call,
    a: Terms,
    window: int,
    min_count: int | None,
    axis: SupportsIndex,
    dtype: DTypeLike | None,
) -> Any:
    values, window = read(a, skips_nan=True), operator.index(window)
    index = axis_of(axis, values.data.ndim)
    length = known(values.data.shape)[index]
    if not 1 <= window <= length:
        raise ValueError(f"the window must be from 1 to {length}, the axis's length, not {window}")
    fewest = window if min_count is None else operator.index(min_count)
    if not 1 <= fewest <= window:
        raise ValueError(f"min_count must be from 1 to {window}, the window, not {fewest}")
    result = _values.result_type_of(call.op, [values], dtype, keeps_integers=False)
    results = _values.moving(replace(call, fewest=fewest), values, index, result, window)
    return _values.settled(call, results, [a])
