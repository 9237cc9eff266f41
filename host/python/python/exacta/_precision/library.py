"""The library functions that a region may call. What is not listed here is refused.

A narrow result does not show that a function ran narrow. Given float32, `numpy.fft.fft` and
`numpy.linalg.solve` work in float64 and round at the end, and OpenBLAS adds a dot product in
float64. So each function is listed for what it does inside.
"""

import builtins
import functools
import importlib
import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from .errors import Refusal


def _members(owner: object, names: str) -> set[Any]:
    return {getattr(owner, name) for name in names.split() if hasattr(owner, name)}


#: These count, compare or hold their arguments.
STRUCTURAL = _members(
    builtins,
    "all any bool dict enumerate int len list max min next print range repr reversed set "
    "slice sorted str tuple zip",
) | _members(math, "ceil comb factorial floor gcd isfinite isinf isnan isqrt trunc")

#: These move, select or compare elements, or make a table of constants. A wide result is rounded.
EXACT = (
    _members(
        np,
        "all amax amin any append arange argmax argmin argsort array array_equal asarray "
        "ascontiguousarray atleast_1d atleast_2d broadcast_to clip column_stack concatenate copy "
        "copyto count_nonzero diag empty empty_like errstate expand_dims eye flatnonzero flip full "
        "full_like hstack identity imag linspace max meshgrid min moveaxis ndim nonzero ones "
        "ones_like ravel real repeat reshape roll searchsorted shape size sort split squeeze stack "
        "swapaxes take take_along_axis tile transpose tril triu vstack where zeros zeros_like",
    )
    | _members(np.fft, "fftfreq fftshift ifftshift rfftfreq")
    | _members(
        np.ndarray,
        "all any argmax argmin argsort astype clip conj conjugate copy fill flatten item max min "
        "nonzero ravel repeat reshape sort squeeze swapaxes take tolist transpose",
    )
)

#: These compute in their arguments' format, and a wide result is refused.
ELEMENTWISE = _members(np, "angle cross diff outer")

#: As those, but in float32 alone: NumPy keeps a 16-bit running total in a wider format.
ACCUMULATING = _members(np, "cumprod cumsum mean prod std sum trace var") | _members(
    np.ndarray, "cumprod cumsum mean prod std sum trace var"
)

#: These write their first argument.
WRITING = {np.copyto, np.ndarray.fill, np.ndarray.sort}

#: The element-wise twin of each function on Python's own floats.
TWINS: dict[Any, np.ufunc] = {
    abs: np.absolute,
    pow: np.power,
    divmod: np.divmod,
    math.pow: np.power,
    **{
        getattr(math, name): getattr(np, name.replace("a", "arc", 1) if name[0] == "a" else name)
        for name in "acos acosh asin asinh atan atan2 atanh cbrt copysign cos cosh degrees exp exp2 "
        "expm1 fabs fmod hypot log log10 log1p log2 radians sin sinh sqrt tan tanh".split()
    },
}


def is_narrow_ufunc(function: np.ufunc) -> bool:
    """SciPy's special functions are ufuncs too, but most compute in float64."""
    is_numpys = getattr(np, function.__name__, None) is function
    return is_numpys and function.signature is None and function not in (np.float_power, np.ldexp)


@functools.cache
def keeps_integers(function: np.ufunc) -> bool:
    return any(loop[0] in "lq" and loop[-1] != "d" for loop in function.types)


def pad(array: Any, pad_width: Any, mode: Any = "constant", **options: Any) -> Any:
    if mode not in ("constant", "edge", "wrap", "reflect", "symmetric"):
        raise Refusal(f"numpy.pad computes in float64 with mode={mode!r}")
    return np.pad(array, pad_width, mode, **options)


def _matmul(a: Any, b: Any, out: Any = None) -> Any:
    a, b = np.asarray(a), np.asarray(b)
    if a.shape[-2:-1] not in ((), (1,)) or (b.ndim > 1 and b.shape[-1] != 1):
        return np.matmul(a, b, out=out)
    # A row times a column would go to the BLAS dot product. einsum would broadcast a length of 1.
    if not a.ndim or not b.ndim or a.shape[-1] != b.shape[-min(b.ndim, 2)]:
        raise ValueError(f"matmul: shapes {a.shape} and {b.shape} do not match")
    rows, columns = "i" * (a.ndim > 1), "k" * (b.ndim > 1)
    return np.einsum(f"...{rows}j,...j{columns}->...{rows}{columns}", a, b, out=out)


def _dot(a: Any, b: Any, out: Any = None) -> Any:
    if not {np.ndim(a), np.ndim(b)} <= {1, 2}:
        raise Refusal("numpy.dot is lowered for vectors and matrices only")
    return _matmul(a, b, out)


def _norm(x: Any, ord: Any = None, axis: Any = None) -> Any:
    if ord is not None:
        raise Refusal("numpy.linalg.norm is lowered for its default ord only")
    return np.sqrt(np.sum((np.conj(x) * x).real, axis))


def _einsum(*operands: Any, optimize: object = False, **options: Any) -> Any:
    # An optimized contraction would go to the BLAS.
    return np.einsum(*operands, **options)


def _transform(name: str) -> Callable[..., Any]:
    def transform(*arguments: Any, **options: Any) -> Any:
        try:
            module = importlib.import_module("scipy.fft")
        except ImportError:
            raise Refusal(f"numpy.fft.{name} may compute in float64; install SciPy") from None
        if "out" in options:
            raise Refusal(f"numpy.fft.{name} is not lowered with out=")
        return getattr(module, name)(*arguments, **options)

    return transform


_TRANSFORMS = [kind + axes for kind in ("fft", "ifft", "rfft", "irfft") for axes in ("", "2", "n")]
_STAND_INS: dict[Any, Callable[..., Any]] = {
    np.matmul: _matmul,
    np.dot: _dot,
    np.ndarray.dot: _dot,
    np.linalg.norm: _norm,
    np.einsum: _einsum,
    **{getattr(np.fft, name): _transform(name) for name in _TRANSFORMS},
}


def accumulating(function: Any) -> Callable[..., Any] | None:
    """What does the work of a function that keeps running totals, wholly in float32."""
    if function in ACCUMULATING or is_scipy_transform(function):
        return function  # type: ignore[no-any-return]
    return _STAND_INS.get(function)


def is_scipy_transform(function: object) -> bool:
    module = sys.modules.get("scipy.fft")
    return module is not None and any(getattr(module, name) is function for name in _TRANSFORMS)
