"""The reductions that skip NaN. They skip nulls and masked elements too."""

from typing import Any

from numpy.typing import ArrayLike, DTypeLike

from . import _values
from ._gaps import read_anywhere
from ._inputs import Axis, Terms, degrees, thread_limit
from ._job import Call


def nansum(
    a: Terms,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    *,
    keepdims: bool = False,
    where: ArrayLike = True,
    on: str | None = None,
    threads: int | None = None,
) -> Any:
    """As `sum`, of the terms that are not NaN. Integers give an integer, as in NumPy."""
    return skipping(Call("sum", 0, on, thread_limit(threads)), a, axis, dtype, keepdims, where)


def nanmean(
    a: Terms,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    *,
    keepdims: bool = False,
    where: ArrayLike = True,
    on: str | None = None,
    threads: int | None = None,
) -> Any:
    """As `mean`, of the terms that are not NaN or NaT."""
    return skipping(Call("mean", 0, on, thread_limit(threads)), a, axis, dtype, keepdims, where)


def nanvar(
    a: Terms,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    *,
    ddof: int = 0,
    keepdims: bool = False,
    where: ArrayLike = True,
    on: str | None = None,
    threads: int | None = None,
) -> Any:
    """As `var`, of the terms that are not NaN."""
    return skipping(
        Call("var", degrees(ddof), on, thread_limit(threads)), a, axis, dtype, keepdims, where
    )


def nanstd(
    a: Terms,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    *,
    ddof: int = 0,
    keepdims: bool = False,
    where: ArrayLike = True,
    on: str | None = None,
    threads: int | None = None,
) -> Any:
    """As `std`, of the terms that are not NaN."""
    return skipping(
        Call("std", degrees(ddof), on, thread_limit(threads)), a, axis, dtype, keepdims, where
    )


def skipping(
    call: Call, a: Terms, axis: Axis, dtype: DTypeLike | None, keepdims: bool, where: ArrayLike
) -> Any:
    arrays = [read_anywhere(a, skips_nan=True)]
    result = _values.result_type_of(call.op, arrays, dtype)
    return _values.reduce(call, [a], arrays, axis, result, keepdims, where)
