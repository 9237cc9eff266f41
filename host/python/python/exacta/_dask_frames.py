"""The accessor of Dask's Series and DataFrames. Each partition gives compact states."""

from dataclasses import dataclass, replace
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.dataframe import extensions
from dask.delayed import delayed
from numpy.typing import DTypeLike

from . import _native, _values
from ._columns import Table, columns_of, each_column, like, numeric, one_row, result_type, terms_of
from ._frames import grouped_columns, numbered
from ._gaps import Gapped
from ._job import Call
from ._statistics import Statistics

#: The most partial results that one task merges.
_FAN_IN = 8


@dataclass(frozen=True)
class _Partial:
    #: The label of each group, or None without groups.
    labels: Any
    #: For each column, the states of all groups.
    states: list[bytes]


@dataclass(frozen=True)
class _Plan:
    call: Call
    dtype: DTypeLike | None
    numeric_only: bool
    #: The arguments of `groupby`, if there are groups.
    grouping: dict[str, Any] | None
    selection: Any

    def table(self, partition: Table) -> tuple[Table, Any]:
        """The columns of terms, and pandas' groups."""
        if self.grouping is None:
            return numeric(partition, self.numeric_only), None
        groups = partition.groupby(**self.grouping)
        return numeric(grouped_columns(groups, self.selection), self.numeric_only), groups

    def start(self, partition: Table) -> _Partial:
        table, groups = self.table(partition)
        keys, sizes = (Gapped(None), None) if groups is None else numbered(groups)
        by = None if sizes is None else (keys, len(sizes))
        work = (
            _values.work_of(self.call, [terms_of(column)], (0,), by) for column in columns_of(table)
        )
        labels = None if sizes is None else sizes.index
        return _Partial(labels, [_native.group_states(self.call, it) for it in work])

    def merge(self, *partials: _Partial) -> _Partial:
        labels, places = None, [None] * len(partials)
        if self.grouping is not None:
            every = pd.concat([pd.Series(0, it.labels) for it in partials])
            options = {
                name: it for name, it in self.grouping.items() if name not in ("by", "level")
            }
            keys, sizes = numbered(every.groupby(level=list(range(every.index.nlevels)), **options))
            ends = np.cumsum([len(it.labels) for it in partials])
            labels, places = sizes.index, [it.tolist() for it in np.split(keys.data, ends[:-1])]
        count = 1 if labels is None else len(labels)
        columns = zip(*(it.states for it in partials), strict=True)
        parts = (list(zip(states, places, strict=True)) for states in columns)
        return _Partial(labels, [_native.merge_states(self.call, it, count) for it in parts])

    def finish(self, empty: Table, whole: _Partial) -> Any:
        table, states = self.table(empty)[0], iter(whole.states)
        labels = [0] if whole.labels is None else whole.labels

        def results(column: Any) -> Any:
            result = result_type(self.call.op, column, terms_of(column), self.dtype)
            if result.kind == "c":
                raise TypeError(f"column {column.name!r} is complex; pass its parts apart")
            call = _values.suited(self.call, result)
            with _values.room_for(call, (len(labels),), result) as (array, out):
                _native.finish_states(call, [(next(states), None)], out)
            return like(column, array)

        found = each_column(table, labels, results)
        return found if whole.labels is not None or table.ndim == 1 else one_row(table, found)


class _LazyStatistics(Statistics):
    _DDOF = 1

    def __init__(self, table: Any, grouping: dict[str, Any] | None = None, selection: Any = None):
        self._table, self._grouping, self._selection = table, grouping, selection

    def _statistic(
        self, call: Call, *, numeric_only: bool = False, dtype: DTypeLike | None = None
    ) -> Any:
        # Dask keeps the cores busy with partitions already.
        call = replace(call, threads=call.threads or 1)
        plan, empty = (
            _Plan(call, dtype, numeric_only, self._grouping, self._selection),
            self._table._meta,
        )
        partials = [delayed(plan.start)(partition) for partition in self._table.to_delayed()]
        while len(partials) > 1:
            starts = range(0, len(partials), _FAN_IN)
            partials = [delayed(plan.merge)(*partials[at : at + _FAN_IN]) for at in starts]
        result, meta = (
            delayed(plan.finish)(empty, partials[0]),
            plan.finish(empty, plan.start(empty)),
        )
        lazy = dd.from_delayed([result], meta.iloc[:0], verify_meta=False)
        # Dask makes a scalar only by a reduction, and this one has a single value.
        return lazy.max() if self._grouping is None and empty.ndim == 1 else lazy


class LazyGroupBy(_LazyStatistics):
    def __getitem__(self, columns: Any) -> "LazyGroupBy":
        """Chooses a column, or a list of them."""
        return LazyGroupBy(self._table, self._grouping, columns)


class LazyAccessor(_LazyStatistics):
    """``table.exacta`` for a Dask table. The results are lazy, and skip NaN and nulls."""

    def groupby(
        self, by: Any, *, sort: bool = True, dropna: bool = True, observed: bool = True
    ) -> LazyGroupBy:
        """`by` names a column or a level of the index, or is a list of such names."""
        if not all(isinstance(it, str | int) for it in (by if isinstance(by, list) else [by])):
            raise TypeError("a Dask table is grouped by the names of its columns; assign the keys")
        options = {"by": by, "sort": sort, "dropna": dropna, "observed": observed}
        return LazyGroupBy(self._table, options)


def register() -> None:
    extensions.register_series_accessor("exacta")(LazyAccessor)
    extensions.register_dataframe_accessor("exacta")(LazyAccessor)
