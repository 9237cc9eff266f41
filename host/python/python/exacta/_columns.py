"""One pandas column at a time: how it becomes terms, and which type its results have."""

from collections.abc import Callable, Hashable
from typing import Any, TypeAlias

import pandas as pd
from numpy.typing import DTypeLike, NDArray

from . import _values
from ._gaps import Gapped, read
from ._job import AnyOp, DType

#: A Series or a DataFrame.
Table: TypeAlias = Any


def columns_of(table: Table) -> list[Any]:
    return [table] if table.ndim == 1 else [column for _, column in table.items()]


def numeric(table: Table, numeric_only: bool) -> Table:
    if table.ndim == 1 or not numeric_only:
        return table
    return table.iloc[:, [i for i, dtype in enumerate(table.dtypes) if dtype.kind in "biufc"]]


def terms_of(column: Any) -> Gapped:
    """NaN and nulls are gaps."""
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        column = column.dt.tz_convert(None)
    try:
        return read(column, skips_nan=True)
    except TypeError as error:
        raise TypeError(f"column {column.name!r}: {error}, or pass numeric_only=True") from None


def result_type(op: AnyOp, column: Any, values: Gapped, dtype: DTypeLike | None) -> DType:
    try:
        return _values.result_type_of(op, [values], dtype)
    except TypeError as error:
        raise TypeError(f"column {column.name!r}: {error}") from None


def like(column: Any, results: NDArray[Any], missing: NDArray[Any] | None = None) -> Any:
    """Results in the same family of types as a column: NumPy's, nullable, or Arrow's."""
    array: Any = results
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        array = pd.array(results).tz_localize("UTC").tz_convert(column.dtype.tz)
    elif hasattr(column.dtype, "numpy_dtype") and results.dtype.kind in "iuf":
        is_arrow = isinstance(column.dtype, pd.ArrowDtype)
        array = pd.array(results, f"{results.dtype}[pyarrow]" if is_arrow else None)
    if missing is not None and missing.any():
        return pd.Series(array, copy=False).mask(missing).array
    return array


def each_column(table: Table, index: Any, results: Callable[[Any], Any]) -> Table:
    """A table with the same columns, from a function that gives each one's array."""
    if table.ndim == 1:
        return pd.Series(results(table), index, name=table.name, copy=False)
    arrays: dict[Hashable, Any] = dict(enumerate(map(results, columns_of(table))))
    return pd.DataFrame(arrays, index, copy=False).set_axis(table.columns, axis=1)


def one_row(table: Table, row: Table) -> Any:
    """The results of whole columns: a number for a Series, and a Series for a DataFrame."""
    if table.ndim == 1:
        return row.iloc[0]
    return (
        row.iloc[0].rename(None)
        if len(table.columns)
        else pd.Series(index=table.columns, dtype=float)
    )
