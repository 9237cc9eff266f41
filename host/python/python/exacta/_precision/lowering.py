"""`lower`: runs each call of a function as a region."""

import functools
import traceback
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from numpy.typing import DTypeLike

from .boundary import Boundary
from .errors import LoweringError, Refusal, name_of
from .formats import Format
from .region import ORIGINALS, Region

_P = ParamSpec("_P")
_R = TypeVar("_R")


def lower(function: Callable[_P, _R], dtype: DTypeLike) -> Callable[_P, _R]:
    """The same function, with all its arithmetic in float32, float16 or bfloat16.

    Its arguments, constants and temporaries are narrowed, as are those of the Python functions that
    it calls. Its results are widened to float64. A call that meets something that cannot be lowered
    raises a `LoweringError`.
    """
    if not callable(function):
        raise TypeError(f"expected a function, not {type(function).__name__}")
    region = Region(Format(dtype))

    @functools.wraps(function)
    def lowered(*arguments: _P.args, **options: _P.kwargs) -> Any:
        boundary = region.current.boundary = Boundary(region.format, region.code)
        try:
            try:
                result = region.call(function, *arguments, **options)
            finally:
                boundary.close()
            return boundary.widen(result)
        except Refusal as refusal:
            raise _error(function, region, refusal) from None
        finally:
            region.current.boundary = None

    ORIGINALS[lowered] = function
    return lowered


def _error(function: object, region: Region, refusal: Refusal) -> LoweringError:
    message = f"cannot lower {name_of(function)} to {region.format.name}: {refusal}"
    places = [
        f"{frame.f_code.co_name}, line {line} of {frame.f_code.co_filename}"
        for frame, line in traceback.walk_tb(refusal.__traceback__)
        if id(frame.f_code) in region.code
    ]
    return LoweringError(f"{message} (in {places[-1]})" if places else message)
