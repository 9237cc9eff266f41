"""Arrays with gaps: masked elements, nulls, NaNs that are skipped, and what `where` leaves out."""

import math
import sys
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _gpu
from ._inputs import classify, is_dask, is_integer, on_host, term_type
from ._job import as_buffer, parts
from ._labelled import is_instance, loaded, unwrapped

#: The elements, the flags of those that are present, and whether a NaN is a gap.
NativeValues: TypeAlias = tuple[NDArray[Any], NDArray[Any] | None, bool]


@dataclass(frozen=True)
class Gapped:
    #: A NumPy array, a Dask array or a GPU's.
    data: Any
    #: Booleans that broadcast to the data. None is all true.
    present: Any = None
    skips_nan: bool = False

    def only(self, flags: Any) -> "Gapped":
        return replace(self, present=flags if self.present is None else self.present & flags)

    def changed(self, change: Any) -> "Gapped":
        """Applies one change of shape or order to the data and to the flags."""
        if self.present is None:
            return replace(self, data=change(self.data))
        present = np.broadcast_to(self.present, self.data.shape)
        return replace(self, data=change(self.data), present=change(present))

    def placed(self, axes: list[int], ndim: int) -> "Gapped":
        """With its axes at these places, and axes of length 1 at the others."""
        if type(self.data) is _gpu.Resident:
            return replace(self, data=self.data.placed(axes, ndim))
        lengths = dict(zip(axes, self.data.shape, strict=True))
        shape, order = [lengths.get(at, 1) for at in range(ndim)], np.argsort(axes).tolist()
        return self.changed(lambda it: it.transpose(order).reshape(shape))

    def flat(self) -> "Gapped":
        is_resident = type(self.data) is _gpu.Resident
        return self.changed(lambda it: it.flat() if is_resident else it.reshape(-1))

    def native(self, with_parts: bool = False) -> NativeValues:
        """With `with_parts`, there is one more axis, the last, for the parts of a number."""
        data, present = self.data, self.present
        if not (data.dtype.isnative and data.flags.aligned):
            data = data.astype(data.dtype.newbyteorder("="))
        # The buffer protocol gives no shape for an array with no axes.
        present = None if present is None else np.atleast_1d(present)
        data = np.atleast_1d(data)
        if not with_parts:
            return as_buffer(data), present, self.skips_nan
        return parts(data), None if present is None else present[..., np.newaxis], self.skips_nan


def is_masked(a: Any) -> bool:
    """Whether it has masked elements, or is a Dask array whose chunks may."""
    a = unwrapped(a)
    return isinstance(a._meta, np.ma.MaskedArray) if is_dask(a) else np.ma.is_masked(a)


def unmasked(a: Any) -> object:
    return a.data if isinstance(a, np.ma.MaskedArray) else a


def masked(results: Any, mask: Any) -> Any:
    """A masked array, which is lazy if the results are."""
    library = sys.modules["dask.array"] if is_dask(results) else np
    return library.ma.masked_array(results, mask)


def known(shape: tuple[Any, ...]) -> tuple[int, ...]:
    """A shape that has no length which Dask has yet to find."""
    if any(map(math.isnan, shape)):
        raise ValueError("a Dask array's length is unknown; call its compute_chunk_sizes() first")
    return shape


def read_anywhere(a: Any, skips_nan: bool = False) -> Gapped:
    """As `read`, for work that a GPU does too."""
    return Gapped(_gpu.borrow(a), None, skips_nan) if _gpu.holds(a) else read(a, skips_nan)


def read(a: Any, skips_nan: bool = False) -> Gapped:
    """Takes any argument on the host. A null counts as a NaN does, and a masked element never."""
    a = unwrapped(a)
    if is_dask(a):
        if a.dtype.kind not in "mM":
            term_type(a.dtype)
        if not is_masked(a):
            return Gapped(a, None, skips_nan)
        masks = sys.modules["dask.array"].ma
        return Gapped(masks.getdata(a), ~masks.getmaskarray(a), skips_nan)
    if _gpu.holds(a):
        raise TypeError("the array is on a GPU; copy it to the host for this")
    values = _nullable(loaded(a)) if skips_nan and type(a) is not np.ndarray else None
    if values is None:
        present = ~np.ma.getmaskarray(a) if np.ma.is_masked(a) else None
        values = Gapped(a if type(a) is np.ndarray else on_host(unmasked(a)), present)
    dtype = values.data.dtype
    if dtype.kind in "mM" or term_type(dtype).kind == "c":
        # The engine sees only integers or parts here.
        values = values.only(~np.isnan(values.data)) if skips_nan else values
    return replace(values, skips_nan=skips_nan)


def _nullable(a: Any) -> Gapped | None:
    """A column of integers or booleans with nulls, which NumPy would turn into floats or objects."""
    if is_instance(a, "pandas", "Series", "Index") or is_instance(
        a, "pandas.api.extensions", "ExtensionArray"
    ):
        dtype = getattr(a.dtype, "numpy_dtype", None)
        if dtype is not None and dtype.kind in "biuf":
            return Gapped(a.to_numpy(dtype, na_value=dtype.type(0)), ~np.asarray(a.isna()))
    elif is_instance(a, "pyarrow", "Array", "ChunkedArray"):
        types = sys.modules["pyarrow"].types
        if a.null_count and (types.is_integer(a.type) or types.is_boolean(a.type)):
            zero = False if types.is_boolean(a.type) else 0
            return Gapped(np.asarray(a.fill_null(zero)), np.asarray(a.is_valid()))
    elif is_instance(a, "polars", "Series"):
        if a.null_count() and (a.dtype.is_integer() or a.dtype == sys.modules["polars"].Boolean):
            return Gapped(np.asarray(a.fill_null(strategy="zero")), np.asarray(a.is_not_null()))
    elif (columns := _columns(a)) and any(_nullable(it) or _is_boolean(it) for it in columns):
        # Booleans beside numbers would become objects too.
        return _side_by_side([read(column, skips_nan=True) for column in columns])
    return None


def _is_boolean(column: Any) -> bool:
    return isinstance(getattr(column, "dtype", None), np.dtype) and column.dtype.kind == "b"


def _columns(a: Any) -> list[Any]:
    if is_instance(a, "pandas", "DataFrame"):
        return [column for _, column in a.items()]
    if is_instance(a, "pyarrow", "Table", "RecordBatch"):
        return list(a.columns)
    return list(a.get_columns()) if is_instance(a, "polars", "DataFrame") else []


def _side_by_side(columns: list[Gapped]) -> Gapped:
    everywhere = np.ones(columns[0].data.shape, bool)
    present = [everywhere if it.present is None else it.present for it in columns]
    return Gapped(on_host([it.data for it in columns]).T, np.transpose(present))


def flags_of(where: ArrayLike, shape: tuple[int, ...]) -> Any:
    """The argument `where`, once it is known to fit terms of this shape."""
    flags: Any = classify(unwrapped(where))
    if isinstance(flags, _gpu.Resident) or flags.dtype != bool:
        raise TypeError(f"where must hold booleans on the host, not {flags.dtype}")
    if np.broadcast_shapes(known(flags.shape), known(shape)) != shape:
        raise ValueError(f"where has the shape {flags.shape}, which does not broadcast to {shape}")
    return flags


def read_keys(keys: Any) -> Any:
    """Integers with no gaps, as a NumPy array, a Dask array or a GPU's."""
    values = read_anywhere(keys)
    if 0 in known(values.data.shape) and type(values.data) is not _gpu.Resident:
        return values.data.astype(np.intp)
    if values.present is not None or not is_integer(values.data.dtype):
        raise TypeError(f"the keys must be integers with no gaps, not {values.data.dtype}")
    return values.data
