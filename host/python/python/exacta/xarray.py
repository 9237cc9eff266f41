"""Importing this gives xarray's DataArrays and Datasets the accessor `exacta`.

>>> import xarray as xr, exacta.xarray
>>> float(xr.DataArray([1e100, float("nan"), 1.0, -1e100], dims="time").exacta.sum("time"))
1.0
"""

import xarray as xr

from ._data_arrays import ArrayAccessor

__all__: list[str] = []

xr.register_dataarray_accessor("exacta")(ArrayAccessor)
xr.register_dataset_accessor("exacta")(ArrayAccessor)
