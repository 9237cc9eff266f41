"""The accessor of xarray's DataArrays and Datasets. Whatever Dask holds stays lazy."""

import math
import operator
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import DTypeLike

from . import _values
from ._gaps import Gapped, read
from ._inputs import is_integer
from ._job import BFLOAT16, Call, DType
from ._statistics import Statistics, call_of
from ._values import Keys

#: One dimension or several. None and ... are all of them.
Dims: TypeAlias = Hashable | Iterable[Hashable] | None
#: A DataArray or a Dataset.
Labelled: TypeAlias = Any

#: The name of a dimension that stands for several.
_JOINED = "exacta joined"


def _named(dim: Dims, *objects: Labelled) -> list[Hashable]:
    known = list(dict.fromkeys(name for it in objects for name in it.dims))
    if dim is None or dim is ...:
        return known
    names = list(dim) if isinstance(dim, Iterable) and not isinstance(dim, str) else [dim]
    if unknown := [name for name in names if name not in known]:
        raise ValueError(f"{unknown} are not among the dimensions {known}")
    return names


def _each_array(
    call: Call,
    labelled: Labelled,
    dims: list[Hashable],
    keep_attrs: bool | None,
    function: Callable[[Any], Any],
    *,
    keeps_dims: bool = False,
) -> Labelled:
    """Applies a function to a DataArray, or to each variable of a Dataset that holds numbers."""
    keeps = xr.get_options()["keep_attrs"] is not False if keep_attrs is None else keep_attrs

    def apply(array: Any) -> Any:
        return function(array).rename(array.name).assign_attrs(array.attrs if keeps else {})

    if isinstance(labelled, xr.DataArray):
        return apply(labelled)
    results = {}
    kinds = "biufc" + ("" if call.fewest else {"mean": "mM", "sum": "m"}.get(call.op, ""))
    for name, array in labelled.data_vars.items():
        if array.dtype.kind in kinds or array.dtype.char == BFLOAT16:
            results[name] = apply(array)
        elif not set(dims) & set(array.dims):
            results[name] = array
    coords = labelled.coords if keeps_dims else _coords_without(labelled, dims)
    return xr.Dataset(results, attrs=labelled.attrs if keeps else None).assign_coords(coords)


def _coords_without(labelled: Labelled, dims: Iterable[Hashable]) -> Any:
    gone = [name for name, it in labelled.coords.items() if set(it.dims) & set(dims)]
    return labelled.drop_vars(gone).coords


def _result_type(call: Call, arrays: list[Gapped], dtype: DTypeLike | None) -> DType:
    """A result that may be NaN is not an integer."""
    return _values.result_type_of(call.op, arrays, dtype, keeps_integers=not call.fewest)


def _reduced(
    call: Call,
    array: Any,
    dims: list[Hashable],
    skipna: bool | None,
    dtype: DTypeLike | None,
    keys: Keys | None = None,
) -> Any:
    """The data of the results, in which each reduced axis stays."""
    values = read(array.data, skips_nan=skipna is not False)
    axes = tuple(axis for axis, name in enumerate(array.dims) if name in dims)
    # As in xarray, a variable that lacks the dimensions is its own mean.
    if not axes and call.op == "mean" and dtype is None and array.ndim:
        return array.data
    if is_integer(values.data.dtype) and keys is None:
        count = np.prod([array.shape[axis] for axis in axes])
        call = call if count < call.fewest else replace(call, fewest=0)
    return _values.grouped(call, [values], axes, _result_type(call, [values], dtype), keys)


def _without(data: Any, like: Any, dims: list[Hashable]) -> Any:
    """Labels results that have every axis of an array, and drops the reduced ones."""
    index = tuple(0 if name in dims else slice(None) for name in like.dims)
    kept = [name for name in like.dims if name not in dims]
    return xr.DataArray(data[index], _coords_without(like, dims), kept)


class ArrayAccessor(Statistics):
    """``array.exacta`` and ``dataset.exacta``, whose methods give what xarray's own do, exactly."""

    _DDOF = 0

    def __init__(self, labelled: Labelled) -> None:
        self._labelled = labelled

    def _statistic(
        self,
        call: Call,
        dim: Dims = None,
        *,
        skipna: bool | None = None,
        min_count: int | None = None,
        keep_attrs: bool | None = None,
        dtype: DTypeLike | None = None,
    ) -> Labelled:
        call, dims = replace(call, fewest=min_count or 0), _named(dim, self._labelled)

        def reduce(array: Any) -> Any:
            return _without(_reduced(call, array, dims, skipna, dtype), array, dims)

        return _each_array(call, self._labelled, dims, keep_attrs, reduce)

    def cumsum(
        self,
        dim: Hashable | None = None,
        *,
        skipna: bool | None = None,
        keep_attrs: bool | None = None,
        dtype: DTypeLike | None = None,
        **options: Any,
    ) -> Labelled:
        """The running total along one dimension, with each prefix exact and rounded once."""
        call, dims = call_of("sum", options), _named(dim, self._labelled)
        if len(dims) != 1 or options:
            raise TypeError(f"cumsum takes one dimension, and not {[*dims, *options]}")

        def scan(array: Any) -> Any:
            if dims[0] not in array.dims:
                return array.drop_attrs(deep=False)
            values, axis = read(array.data, skipna is not False), array.get_axis_num(dims[0])
            totals = _values.running(call, values, axis, _result_type(call, [values], dtype))
            return xr.DataArray(totals, array.coords, array.dims)

        return _each_array(call, self._labelled, dims, keep_attrs, scan, keeps_dims=True)

    def weighted(self, weights: Any) -> "Weighted":
        """`weights` is a DataArray, which is aligned and broadcast by its labels."""
        if not isinstance(weights, xr.DataArray):
            raise TypeError("the weights must be a DataArray")
        if weights.chunks is None and weights.isnull().any():
            raise ValueError("a weight is missing; replace those with weights.fillna(0)")
        return Weighted(*xr.align(self._labelled, weights, join="inner", copy=False))

    def rolling(
        self,
        dim: Mapping[Hashable, int] | None = None,
        min_periods: int | None = None,
        center: bool = False,
        **windows: int,
    ) -> "Rolling":
        """A window along one dimension, as in ``rolling(time=7)``."""
        given: dict[Hashable, int] = {**(dim or {}), **windows}  # type: ignore[dict-item]
        if len(given) != 1:
            raise TypeError("rolling takes the window of one dimension, as in time=7")
        [name], [window] = _named(list(given), self._labelled), map(operator.index, given.values())
        fewest = window if min_periods is None else operator.index(min_periods)
        if window < 1 or fewest < 1:
            raise ValueError("the window and min_periods must be at least 1")
        return Rolling(self._labelled, name, window, fewest, (window - 1) // 2 * center)

    def groupby(self, group: Any) -> "GroupBy":
        """`group` has one dimension. It is a DataArray, or a name such as "time.month".

        The labels are read at once, even if Dask holds them.
        """
        labels = group if isinstance(group, xr.DataArray) else self._labelled[group]
        if labels.ndim != 1 or labels.name is None:
            raise ValueError("the groups must have a name, and one dimension")
        _named(labels.dims, self._labelled)
        xr.align(self._labelled, labels, join="exact", copy=False)
        return GroupBy(self._labelled, labels)


class Weighted:
    """Both methods leave out the weight of a value that is skipped."""

    def __init__(self, labelled: Labelled, weights: Any) -> None:
        self._labelled, self._weights = labelled, weights

    def sum(self, dim: Dims = None, **options: Any) -> Labelled:
        """The sum of the exact products, rounded once."""
        return self._reduce(call_of("dot", options), dim, **options)

    def mean(self, dim: Dims = None, **options: Any) -> Labelled:
        """That sum over the weights' sum, rounded once; NaN where the weights sum to zero."""
        return self._reduce(call_of("average", options), dim, **options)

    def _reduce(
        self,
        call: Call,
        dim: Dims,
        *,
        skipna: bool | None = None,
        keep_attrs: bool | None = None,
        dtype: DTypeLike | None = None,
    ) -> Labelled:
        dims = _named(dim, self._labelled, self._weights)

        def reduce(array: Any) -> Any:
            every = _named(None, array, self._weights)
            data, weights = (it.variable.set_dims(every).data for it in (array, self._weights))
            pair = [read(data, skipna is not False), read(weights)]
            axes = tuple(axis for axis, name in enumerate(every) if name in dims)
            results = _values.grouped(call, pair, axes, _result_type(call, pair, dtype))
            index = tuple(0 if name in dims else slice(None) for name in every)
            coords = _coords_without(array, dims).merge(_coords_without(self._weights, dims)).coords
            return xr.DataArray(results[index], coords, [it for it in every if it not in dims])

        return _each_array(call, self._labelled, dims, keep_attrs, reduce)


class Rolling(Statistics):
    _DDOF = 0

    def __init__(self, labelled: Labelled, dim: Hashable, window: int, fewest: int, ahead: int):
        """A window ends `ahead` places after its own."""
        self._labelled, self._dim = labelled, dim
        self._window, self._fewest, self._ahead = window, fewest, ahead

    def _statistic(
        self, call: Call, *, keep_attrs: bool | None = None, dtype: DTypeLike | None = None
    ) -> Labelled:
        call = replace(call, fewest=self._fewest)

        def slide(array: Any) -> Any:
            if self._dim not in array.dims:
                return array.drop_attrs(deep=False)
            values, axis = read(array.data, skips_nan=True), array.get_axis_num(self._dim)
            result = _result_type(call, [values], dtype)
            results = _values.moving(call, values, axis, result, self._window, self._ahead)
            return xr.DataArray(results, array.coords, array.dims)

        return _each_array(call, self._labelled, [self._dim], keep_attrs, slide, keeps_dims=True)


class GroupBy(Statistics):
    _DDOF = 0

    def __init__(self, labelled: Labelled, labels: Any) -> None:
        self._labelled, self._labels = labelled, labels

    def _statistic(
        self,
        call: Call,
        dim: Dims = None,
        *,
        skipna: bool | None = None,
        min_count: int | None = None,
        keep_attrs: bool | None = None,
        dtype: DTypeLike | None = None,
    ) -> Labelled:
        labelled, name, [own] = self._labelled, self._labels.name, self._labels.dims
        call, dims = (
            replace(call, fewest=min_count or 0),
            _named(own if dim is None else dim, labelled),
        )
        if own not in dims:
            raise ValueError(f"the dimensions to reduce must include {own!r}, which has the groups")
        numbers, distinct = pd.factorize(self._labels.to_numpy(), sort=True)

        def reduce(array: Any) -> Any:
            if own not in array.dims:
                alone = _without(_reduced(call, array, dims, skipna, dtype), array, dims)
                return alone.expand_dims({name: distinct})
            # Any other dimensions that are reduced join the one that has the keys.
            others = [it for it in array.dims if it in dims and it != own]
            joined = array.variable.stack({_JOINED: [own, *others]}) if others else array.variable
            keys = np.repeat(numbers, math.prod(array.sizes[it] for it in others))
            by = Gapped(keys, keys >= 0), len(distinct)
            data = _reduced(call, joined, [own, _JOINED], skipna, dtype, by)
            found = [name if it in (own, _JOINED) else it for it in joined.dims]
            results = xr.DataArray(data, _coords_without(array, dims), found)
            # As in xarray, the groups come first in a Dataset.
            order = [name if it == own else it for it in array.dims if it not in others]
            order = order if isinstance(labelled, xr.DataArray) else [name, ...]
            return results.assign_coords({name: distinct}).transpose(*order)

        if name in getattr(labelled, "data_vars", ()):
            labelled = labelled.drop_vars([name])
        return _each_array(call, labelled, dims, keep_attrs, reduce)
