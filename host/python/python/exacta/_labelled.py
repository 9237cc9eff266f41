"""What `numpy.asarray` would lose of a table or a labelled array: labels, chunks and integers."""

import re
import sys
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np


def is_instance(a: object, module: str, *names: str) -> bool:
    """Imports nothing: nobody has an instance without having imported its library."""
    if module not in sys.modules:
        return False
    library = sys.modules[module]
    return isinstance(a, tuple([getattr(library, name, ()) for name in names]))


def is_sparse(a: object) -> bool:
    return is_instance(a, "scipy.sparse", "sparray", "spmatrix")


def unwrapped(a: Any) -> object:
    """The Dask array inside an xarray object; any other argument as it is."""
    chunked = is_instance(a, "xarray", "DataArray", "Variable") and a.chunks is not None
    return a.data if chunked and is_instance(a.data, "dask.array", "Array") else a


def loaded(a: Any) -> object:
    """A Dask table as the pandas object that `numpy.asarray` would convert; any other as it is."""
    return a.compute() if _is_dask_table(a) else a


def _is_dask_table(a: object) -> bool:
    return is_instance(a, "dask.dataframe", "DataFrame", "Series")


def converted_columns(a: Any) -> Iterator[object]:
    """The columns that are not floats, less their nulls. A null or a neighbour makes them floats."""
    if is_instance(a, "pandas", "DataFrame"):
        yield from (a.iloc[:, i].dropna() for i, t in enumerate(a.dtypes) if t.kind not in "fc")
    elif is_instance(a, "pandas", "Series", "Index") or is_instance(
        a, "pandas.api.extensions", "ExtensionArray"
    ):
        if a.dtype.kind not in "fc":
            yield a.dropna()
    elif is_instance(a, "pyarrow", "Table", "RecordBatch", "Array", "ChunkedArray"):
        is_float = sys.modules["pyarrow"].types.is_floating
        yield from (c.drop_null() for c in getattr(a, "columns", [a]) if not is_float(c.type))
    elif is_instance(a, "polars", "DataFrame", "Series"):
        columns = a.get_columns() if is_instance(a, "polars", "DataFrame") else [a]
        yield from (c.drop_nulls() for c in columns if not c.dtype.is_float())


@dataclass(frozen=True)
class _Axis:
    #: Of an xarray dimension.
    name: Hashable | None
    #: A pandas index.
    labels: Any | None


def _axes(a: Any) -> list[_Axis]:
    if is_instance(a, "pandas", "Series", "DataFrame"):
        return [_Axis(None, labels) for labels in a.axes]
    if _is_dask_table(a):
        index, *columns = a.axes
        return [_Axis(None, labels) for labels in (index.compute(), *columns)]
    if not is_instance(a, "xarray", "DataArray", "Variable"):
        return []
    coordinates = getattr(a, "coords", ())
    return [
        _Axis(
            # xarray makes up these names for dimensions that were given none.
            None if re.fullmatch(r"dim_\d+", str(name)) else name,
            a[name].to_index() if name in coordinates else None,
        )
        for name in a.dims
    ]


def require_same_labels(
    a: object, b: object, *, matrix_product: bool = False, added: object = None
) -> None:
    """Checks the axes that broadcasting pairs, or those that a matrix product and its addend do."""
    left, right = _axes(a), _axes(b)
    if not matrix_product:
        return _require_same(left, right)
    shared = max(len(right) - 2, 0)
    _require_same(left[-1:], right[shared : shared + 1])
    if addend := _axes(added):
        is_vector = np.ndim(b) == 1  # type: ignore[arg-type]
        rows = addend if is_vector or np.ndim(a) == 1 else addend[:-1]  # type: ignore[arg-type]
        _require_same(left[-2:-1], rows[-1:])
        _require_same(right[shared + 1 :], addend[-1:])
    return None


def require_labels_along(a: object, own: Iterable[int], b: object, others: Iterable[int]) -> None:
    """Checks some axes of one operand against some of another."""
    if (left := _axes(a)) and (right := _axes(b)):
        _require_same([left[axis] for axis in own], [right[axis] for axis in others])


def _require_same(left: list[_Axis], right: list[_Axis]) -> None:
    for x, y in zip(reversed(left), reversed(right), strict=False):
        if x.name is not None and y.name is not None and x.name != y.name:
            raise ValueError(
                f"dimension {x.name!r} would be paired with {y.name!r}; "
                "transpose or rename one operand, or pass its .data to pair by position"
            )
        if x.labels is not None and y.labels is not None and not x.labels.equals(y.labels):
            raise ValueError(
                "the operands' labels differ, or are in another order; "
                "align them, or pass .to_numpy() to pair by position"
            )
