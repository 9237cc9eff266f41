"""Sums, statistics and matrix products with one rounding, at the end.

The bits do not depend on the order of the terms, on their layout or chunks, or on the processor.

>>> import exacta
>>> float(exacta.sum([1e100, 1.0, -1e100]))
1.0
"""

from . import _native, precision, propagator, waves
from ._accumulator import Accumulator
from ._groups import aggregate, aggregate_segments, bincount
from ._matrix import ResidentMatrix
from ._nan import nanmean, nanstd, nansum, nanvar
from ._native import DeviceError
from ._pairs import average, corrcoef, cov
from ._plan import plan
from ._products import convolve, matmul, residual, vdot
from ._reductions import dot, mean, norm, std, sum, var
from ._running import cumsum, move_mean, move_std, move_sum, move_var, nancumsum
from ._saved import Saved, load, save

__version__: str = _native.VERSION

__all__ = [
    "Accumulator",
    "DeviceError",
    "ResidentMatrix",
    "Saved",
    "aggregate",
    "aggregate_segments",
    "average",
    "bincount",
    "convolve",
    "corrcoef",
    "cov",
    "cumsum",
    "dot",
    "load",
    "matmul",
    "mean",
    "move_mean",
    "move_std",
    "move_sum",
    "move_var",
    "nancumsum",
    "nanmean",
    "nanstd",
    "nansum",
    "nanvar",
    "norm",
    "plan",
    "precision",
    "propagator",
    "residual",
    "save",
    "std",
    "sum",
    "var",
    "vdot",
    "waves",
]
