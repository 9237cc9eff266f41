"""The accessor of pandas' Series and DataFrames."""

import operator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike, NDArray

from . import _pairs, _values
from ._columns import (
    Table,
    columns_of,
    each_column,
    like,
    numeric,
    one_row,
    result_type,
    terms_of,
)
from ._gaps import Gapped, read
from ._inputs import FLOAT64, thread_limit
from ._job import Call
from ._labelled import require_same_labels
from ._statistics import Statistics, call_of
from ._values import Keys


def reduced(
    call: Call, column: Any, keys: Keys | None, skipna: bool, dtype: DTypeLike | None
) -> Any:
    """A column's array of one result, or of one for each group."""
    values = terms_of(column)
    result = result_type(call.op, column, values, dtype)
    results = _values.grouped(replace(call, fewest=0), [values], (0,), result, keys)
    if skipna and not call.fewest:
        return like(column, results)

    def count(flags: NDArray[Any]) -> Any:
        return _values.grouped(Call("sum"), [Gapped(flags)], (0,), FLOAT64, keys)

    gaps = np.asarray(column.isna())
    return like(column, results, (count(~gaps) < call.fewest) | (not skipna and count(gaps) > 0))


def cumulative(
    call: Call, column: Any, keys: Keys | None, skipna: bool, dtype: DTypeLike | None
) -> Any:
    """A column's running totals. As in pandas, they are missing at a gap, and in a row with no key."""
    values, missing = terms_of(column), np.asarray(column.isna())
    result, keyless = result_type("sum", column, values, dtype), np.zeros_like(missing)
    if keys and keys[0].present is not None:
        values, keyless = values.only(keys[0].present), ~keys[0].present
        keys = Gapped(keys[0].data), max(keys[1], 1)
    totals = _values.running(call, values, 0, result, keys=keys)
    if not skipna:
        missing = (
            _values.running(Call("sum"), Gapped(missing & ~keyless), 0, FLOAT64, keys=keys) > 0
        )
    return like(column, totals, missing | keyless)


def _is_across(table: Table, axis: int | str) -> bool:
    if axis not in (0, "index") and (table.ndim == 1 or axis not in (1, "columns")):
        raise ValueError(f"no axis is named {axis!r}")
    return axis in (1, "columns")


def _family(table: Table, results: NDArray[Any]) -> Any:
    """What the results of rows are like: a nullable column, if there is one."""
    return next((it for it in columns_of(table) if hasattr(it.dtype, "numpy_dtype")), results)


class FrameAccessor(Statistics):
    """``series.exacta`` and ``frame.exacta``, whose methods give what pandas' own do, exactly."""

    _DDOF = 1

    def __init__(self, table: Table) -> None:
        self._table = table

    def _statistic(
        self,
        call: Call,
        axis: int | str = 0,
        *,
        skipna: bool = True,
        numeric_only: bool = False,
        min_count: int = 0,
        dtype: DTypeLike | None = None,
    ) -> Any:
        table, call = numeric(self._table, numeric_only), replace(call, fewest=max(min_count, 0))
        if not _is_across(table, axis):
            row = each_column(table, [0], lambda it: reduced(call, it, None, skipna, dtype))
            return one_row(table, row)
        values, gaps = read(table, skips_nan=True), table.isna().to_numpy(bool)
        result = _values.result_type_of(call.op, [values], dtype)
        results = _values.grouped(replace(call, fewest=0), [values], (1,), result)[:, 0]
        missing = ((~gaps).sum(axis=1) < min_count) | (gaps.any(axis=1) & (not skipna))
        return pd.Series(like(_family(table, results), results, missing), table.index)

    def cumsum(
        self,
        axis: int | str = 0,
        *,
        skipna: bool = True,
        numeric_only: bool = False,
        dtype: DTypeLike | None = None,
        on: str | None = None,
        threads: int | None = None,
    ) -> Table:
        """The running total of each column, with each prefix exact and rounded once."""
        table, call = numeric(self._table, numeric_only), Call("sum", 0, on, thread_limit(threads))
        if not _is_across(table, axis):
            return each_column(
                table, table.index, lambda it: cumulative(call, it, None, skipna, dtype)
            )
        values, gaps = read(table, skips_nan=True), table.isna().to_numpy(bool)
        totals = _values.running(call, values, 1, _values.result_type_of("sum", [values], dtype))
        missing = gaps if skipna else np.logical_or.accumulate(gaps, axis=1)
        arrays = (like(_family(table, totals), *it) for it in zip(totals.T, missing.T, strict=True))
        return each_column(table, table.index, lambda _: next(arrays))

    def cov(self, other: Any = None, *, ddof: int = 1, **options: Any) -> Any:
        """The covariance of each two columns, or with another Series, over the rows that both have."""
        return self._pairs(call_of("cov", options, ddof), other, **options)

    def corr(self, other: Any = None, method: str = "pearson", **options: Any) -> Any:
        """As `cov`, for Pearson's correlation."""
        if method != "pearson":
            raise ValueError(f"the only method is 'pearson', not {method!r}")
        return self._pairs(call_of("corr", options), other, **options)

    def _pairs(
        self,
        call: Call,
        other: Any,
        *,
        min_periods: int | None = None,
        numeric_only: bool = False,
    ) -> Any:
        table, call = numeric(self._table, numeric_only), replace(call, fewest=min_periods or 0)
        if isinstance(other, pd.Series) != (table.ndim == 1) or (
            table.ndim == 2 and other is not None
        ):
            raise TypeError(f"{call.op} pairs the columns of a DataFrame, or a Series with another")
        if other is not None:
            pair = [terms_of(it) for it in table.align(other, join="inner")]
            return _values.grouped(
                call, pair, (0,), _values.result_type_of(call.op, pair, FLOAT64)
            )[0]
        columns = [terms_of(it).changed(lambda a: a[:, np.newaxis]) for it in columns_of(table)]
        return pd.DataFrame(_pairs.pairwise(call, columns, FLOAT64), table.columns, table.columns)

    def average(
        self,
        weights: Any,
        *,
        numeric_only: bool = False,
        on: str | None = None,
        threads: int | None = None,
    ) -> Any:
        """The weighted mean of each column, over the rows that have both a value and a weight.

        `weights` has one for each row, or names a column.
        """
        table, call = self._table, Call("average", 0, on, thread_limit(threads))
        if table.ndim == 2 and pd.api.types.is_hashable(weights) and weights in table.columns:
            table, weights = table.drop(columns=[weights]), table[weights]
        table = numeric(table, numeric_only)
        require_same_labels(table.iloc[:, 0] if table.ndim == 2 and table.size else table, weights)
        factors = read(weights, skips_nan=True)
        if factors.data.shape != (len(table),):
            raise ValueError(f"there must be {len(table)} weights, one for each row")

        def mean(column: Any) -> Any:
            pair = [terms_of(column), factors]
            return _values.grouped(call, pair, (0,), _values.result_type_of("average", pair, None))

        return one_row(table, each_column(table, [0], mean))

    def groupby(self, *arguments: Any, **options: Any) -> "GroupBy":
        """Takes the arguments of pandas' `groupby`."""
        return GroupBy(self._table.groupby(*arguments, **options))

    def rolling(
        self, window: int, min_periods: int | None = None, center: bool = False
    ) -> "Rolling":
        """A window of this many rows. Unlike pandas, it takes an infinity for a number."""
        if isinstance(window, bool) or not hasattr(window, "__index__"):
            raise TypeError(f"the window must be a number of rows, not {window!r}")
        fewest = window if min_periods is None else operator.index(min_periods)
        if window < 1 or not 0 <= fewest <= window:
            raise ValueError("the window must be at least 1, and min_periods from 0 to the window")
        return Rolling(self._table, operator.index(window), fewest, (window - 1) // 2 * center)

    def expanding(self, min_periods: int = 1) -> "Rolling":
        """A window of every row so far."""
        return Rolling(self._table, None, operator.index(min_periods), 0)


class Rolling(Statistics):
    _DDOF = 1

    def __init__(self, table: Table, window: int | None, fewest: int, ahead: int) -> None:
        """A window ends `ahead` rows after its own."""
        self._table, self._window, self._fewest, self._ahead = table, window, fewest, ahead

    def __getitem__(self, columns: Any) -> "Rolling":
        """Chooses a column, or a list of them."""
        return Rolling(self._table[columns], self._window, self._fewest, self._ahead)

    def _statistic(
        self,
        call: Call,
        *,
        numeric_only: bool = False,
        dtype: DTypeLike = FLOAT64,
    ) -> Table:
        table, call = numeric(self._table, numeric_only), replace(call, fewest=self._fewest)

        def results(column: Any) -> Any:
            values = terms_of(column)
            result = result_type(call.op, column, values, dtype)
            return _values.moving(call, values, 0, result, self._window, self._ahead)

        return each_column(table, table.index, results)


class GroupBy(Statistics):
    _DDOF = 1

    def __init__(self, groups: Any, selection: Any = None) -> None:
        self._groups, self._selection = groups, selection

    def __getitem__(self, columns: Any) -> "GroupBy":
        """Chooses a column, or a list of them."""
        self._groups[columns]
        return GroupBy(self._groups, columns)

    def __getattr__(self, name: str) -> "GroupBy":
        if name.startswith("_") or name not in getattr(self._groups.obj, "columns", ()):
            raise AttributeError(f"{name!r} is neither a column nor an exact statistic of groups")
        return self[name]

    def _statistic(
        self,
        call: Call,
        *,
        skipna: bool = True,
        numeric_only: bool = False,
        min_count: int = 0,
        dtype: DTypeLike | None = None,
    ) -> Table:
        call, (keys, sizes) = replace(call, fewest=max(min_count, 0)), numbered(self._groups)

        def results(column: Any) -> Any:
            array = reduced(call, column, (keys, len(sizes)), skipna, dtype)
            return array if dtype is not None or call.op != "sum" else _narrowed(array, column)

        table = each_column(
            numeric(grouped_columns(self._groups, self._selection), numeric_only),
            sizes.index,
            results,
        )
        if sizes.ndim == 1:
            return table
        # With as_index=False, the keys are the columns before the sizes.
        table, labels = pd.DataFrame(table), sizes.iloc[:, :-1]
        return pd.concat([labels.drop(columns=table.columns, errors="ignore"), table], axis=1)

    def cumsum(
        self,
        *,
        skipna: bool = True,
        numeric_only: bool = False,
        dtype: DTypeLike | None = None,
        on: str | None = None,
        threads: int | None = None,
    ) -> Table:
        """The running total of each row's group."""
        table, call = (
            numeric(grouped_columns(self._groups, self._selection), numeric_only),
            Call("sum", 0, on, thread_limit(threads)),
        )
        keys, sizes = numbered(self._groups)

        def results(column: Any) -> Any:
            array = cumulative(call, column, (keys, len(sizes)), skipna, dtype)
            return array if dtype is not None else _narrowed(array, column)

        return each_column(table, table.index, results)


def grouped_columns(groups: Any, selection: Any) -> Table:
    """The columns that were chosen, or else all but the keys."""
    table = groups.obj
    if selection is not None:
        return table[selection]
    if table.ndim == 1:
        return table
    return table.iloc[:, [at for at, name in enumerate(table) if name not in groups.exclusions]]


def numbered(groups: Any) -> tuple[Gapped, Table]:
    """The place of each row's group among the results, and the groups' sizes with their labels."""
    numbers, sizes = groups.ngroup().to_numpy(), groups.size()
    present = ~np.isnan(numbers) if numbers.dtype.kind == "f" else None
    keys = numbers if present is None else np.where(present, numbers, 0).astype(np.intp)
    counts: NDArray[Any] = (sizes if sizes.ndim == 1 else sizes.iloc[:, -1]).to_numpy()
    # Categories that no row has are among the results, but have no number.
    if not counts.all() and counts.any() and keys.max() < np.count_nonzero(counts):
        keys = np.flatnonzero(counts)[keys]
    return Gapped(keys, present), sizes


def _narrowed(sums: Any, column: Any) -> Any:
    """As in pandas, the sums of groups keep a narrow integer type if they fit it."""
    if sums.dtype.kind not in "iu" or column.dtype.kind not in "iu" or sums.dtype == column.dtype:
        return sums
    limits = np.iinfo(getattr(column.dtype, "numpy_dtype", column.dtype))
    fits = pd.Series(sums, copy=False).dropna().between(limits.min, limits.max).all()
    return sums.astype(column.dtype) if fits else sums
