"""Importing this gives pandas' Series and DataFrames, and Dask's, the accessor `exacta`.

>>> import pandas as pd, exacta.pandas
>>> float(pd.Series([1e100, None, 1.0, -1e100]).exacta.sum())
1.0
"""

import importlib.util

import pandas as pd

from ._frames import FrameAccessor

__all__: list[str] = []

pd.api.extensions.register_series_accessor("exacta")(FrameAccessor)
pd.api.extensions.register_dataframe_accessor("exacta")(FrameAccessor)

if importlib.util.find_spec("dask") and importlib.util.find_spec("pyarrow"):
    from ._dask_frames import register

    register()
