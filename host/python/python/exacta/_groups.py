"""Reductions by integer keys or by segments, with NumPy's and numpy-groupies' conventions."""

import math
import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _gpu, _native, _values
from ._gaps import Gapped, known, read, read_anywhere, read_keys
from ._gpu import Resident
from ._inputs import FLOAT64, Terms, axis_of, degrees, is_dask, thread_limit
from ._job import AnyOp, Call
from ._labelled import require_labels_along, require_same_labels

#: The operation behind each name, without weights and with them.
_FUNCTIONS: dict[str, tuple[AnyOp | None, AnyOp | None]] = {
    "sum": ("sum", "dot"),
    "dot": (None, "dot"),
    "mean": ("mean", "average"),
    "var": ("var", None),
    "std": ("std", None),
}


def bincount(
    x: ArrayLike,
    weights: Terms | None = None,
    minlength: int = 0,
    *,
    dtype: DTypeLike | None = None,
    on: str | None = None,
    threads: int | None = None,
) -> Any:
    """As `numpy.bincount`: for each key in `x`, the exact sum of its weights, rounded once.

    For Dask arrays, a `minlength` is the length; without one, the keys are read once to find it.
    The other arguments are those of `sum`.
    """
    keys = read_keys(x)
    if keys.ndim != 1 or operator.index(minlength) < 0:
        raise ValueError("x must have one axis, and minlength must not be negative")
    if weights is None and dtype is None and type(keys) is Resident:
        # Counts are exact in any order.
        return keys.library.bincount(keys, minlength)
    size = minlength if minlength and is_dask(keys) else max(minlength, _size(keys))
    if weights is None:
        return aggregate(
            keys if type(keys) is np.ndarray else x,
            1,
            size=size,
            dtype=dtype,
            on=on,
            threads=threads,
        )
    values = read_anywhere(weights)
    require_same_labels(x, weights)
    if values.data.shape != keys.shape:
        raise ValueError(f"x and weights differ in shape: {keys.shape} and {values.data.shape}")
    if values.data.dtype.kind == "c":
        raise TypeError("bincount takes real weights; aggregate takes complex ones")
    call = Call("sum", 0, on, thread_limit(threads))
    result = _values.result_type_of("sum", [values], FLOAT64 if dtype is None else dtype)
    totals = _values.grouped(call, [values], (0,), result, (Gapped(keys), size))
    return _values.settled(call, totals, [x, weights])


def aggregate(
    group_idx: ArrayLike,
    a: Terms,
    func: str | Callable[..., Any] = "sum",
    size: int | tuple[int, ...] | None = None,
    fill_value: float | None = None,
    order: Literal["C", "F"] = "C",
    dtype: DTypeLike | None = None,
    axis: SupportsIndex | None = None,
    *,
    ddof: int = 0,
    weights: Terms | None = None,
    on: str | None = None,
    threads: int | None = None,
) -> Any:
    """One exact result for each group, rounded once. The keys need no sorting.

    Parameters
    ----------
    group_idx
        The key of each term, from 0. Several rows of keys give results with an axis for each row.
    a
        The terms, or one number that stands for them all.
    func
        "sum", "mean", "var", "std" or "dot", or NumPy's function of that name. With "nan" before
        it, NaN and nulls are skipped.
    size
        The number of groups, or their shape; by default, just enough for the keys.
    fill_value
        The result of a group with no terms; by default 0 for a sum or a dot product, else NaN.
    order
        The layout of results that have an axis for each row of keys.
    axis
        The axis that the keys go along, if `a` has several. The groups take its place.
    weights
        The second factors of "dot" and "sum", or the weights of "mean". They broadcast to `a`,
        or with one axis, go along `axis`.

    The other arguments are those of `var`. Sums of integers are integers.
    """
    name = func if isinstance(func, str) else getattr(func, "__name__", repr(func))
    skips_nan, has_weights = name.startswith("nan"), weights is not None
    op = _FUNCTIONS.get(name.removeprefix("nan"), (None, None))[has_weights]
    if op is None:
        names = ", ".join(it for it, ops in _FUNCTIONS.items() if ops[has_weights])
        given = "with" if has_weights else "without"
        raise ValueError(f"{given} weights, func must be one of {names}, or nan…, not {name!r}")
    arguments = [a] if weights is None else [a, weights]
    keys, shape = _flat_keys(read_keys(group_idx), size, order)
    arrays = [read_anywhere(it, skips_nan) for it in arguments]
    if arrays[0].data.ndim == 0 and not _values.is_on_gpu(arrays):
        arrays[0] = arrays[0].changed(lambda it: np.broadcast_to(it, keys.shape))
    own = known(arrays[0].data.shape)
    if axis is None and len(own) != 1:
        raise ValueError("a has several axes; name the one that the keys go along with axis=")
    index = axis_of(axis or 0, len(own))
    require_labels_along(a, [index], group_idx, [-1])
    if weights is not None and len(own) > 1 and arrays[1].data.ndim == 1:
        require_labels_along(a, [index], weights, [0])
        arrays[1] = arrays[1].placed([index], len(own))
    else:
        require_same_labels(a, weights)
    if own[index] != keys.shape[0] or _values.common_shape(arrays) != own:
        shapes = " and ".join(str(it.data.shape) for it in arrays)
        raise ValueError(f"{keys.shape[0]} keys do not fit axis {index} of {shapes}")

    call = Call(op, degrees(ddof), on, thread_limit(threads))
    if fill_value is not None:
        call = replace(call, fewest=1, fill=_exact_float(fill_value))
    keeps_integers = fill_value is None or call.fill.is_integer()
    result = _values.result_type_of(op, arrays, dtype, keeps_integers=keeps_integers)
    if result.kind in "cmM" and fill_value is not None and (fill_value or result.kind != "c"):
        raise TypeError(f"results of type {result} take no fill_value")
    results = _values.grouped(call, arrays, (index,), result, (Gapped(keys), math.prod(shape)))
    results = _values.settled(call, results, [group_idx, *arguments])
    if len(shape) == 1:
        return results
    if len(own) != 1:
        raise ValueError("several rows of keys take terms with one axis")
    return results.reshape(shape[::-1]).T if order == "F" else results.reshape(shape)


def aggregate_segments(
    offsets: ArrayLike,
    a: Terms,
    func: str | Callable[..., Any] = "sum",
    *,
    axis: SupportsIndex = 0,
    **options: Any,
) -> Any:
    """As `aggregate`, where group ``i`` is ``a[offsets[i]:offsets[i + 1]]``.

    The offsets rise from 0 to the length of the axis, as `indptr` of a CSR matrix does.
    """
    if _gpu.holds(offsets) or _gpu.holds(a):
        raise TypeError("the array is on a GPU; give aggregate a key for each term")
    ends = np.asarray(read_keys(offsets))
    if ends.ndim != 1 or (ends < 0).any():
        raise ValueError("the offsets must have one axis, and must not be negative")
    terms: Any = a if hasattr(a, "shape") else read(a).data
    length = terms.shape[axis_of(axis, len(terms.shape))]
    keys = np.frombuffer(_native.segment_keys(ends.tolist(), length), np.uint32)
    return aggregate(keys, terms, func, len(ends) - 1, axis=axis, **options)


def _size(keys: Any) -> int:
    """The engine refuses a negative key."""
    array = keys.owner if type(keys) is Resident else keys
    return 0 if 0 in keys.shape else max(int(array.max()) + 1, 0)


def _flat_keys(
    keys: Any, size: int | tuple[int, ...] | None, order: Literal["C", "F"]
) -> tuple[Any, tuple[int, ...]]:
    """One key for each term, and the shape of the groups."""
    if keys.ndim != 1 and type(keys) is Resident:
        raise ValueError(f"on a GPU, group_idx must have one axis, not {keys.ndim}")
    if keys.ndim not in (1, 2):
        raise ValueError(f"group_idx must have one axis or two, not {keys.ndim}")
    rows = [keys] if keys.ndim == 1 else keys
    sizes = map(_size, rows) if size is None else np.atleast_1d(size).tolist()
    shape = tuple(map(operator.index, sizes))
    if len(shape) != len(rows) or min(shape) < 0:
        raise ValueError(f"size must give a number of groups for each row of keys, not {size}")
    return keys if keys.ndim == 1 else np.ravel_multi_index(tuple(keys), shape, order=order), shape


def _exact_float(value: float) -> float:
    if float(value) != value and not math.isnan(value):
        raise ValueError(f"fill_value must be exact in float64, and {value} is not")
    return float(value)
