"""Calls from a region into NumPy and Python's own library."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from . import library
from .errors import Refusal, name_of
from .formats import NUMBERS

if TYPE_CHECKING:
    from .region import Region

Options = dict[str, Any]


def call_library(region: "Region", function: Any, arguments: list[Any], options: Options) -> Any:
    if function in library.STRUCTURAL:
        return region.read(function(*arguments, **lowered_key(region, options)))
    if function in _BUILTINS:
        return _BUILTINS[function](region, *arguments, **options)
    if isinstance(function, type) and issubclass(function, NUMBERS):
        return _convert(region, function, arguments)

    name = function
    arguments = [_argument(region, it) for it in arguments]
    options = {key: _argument(region, it) for key, it in options.items()}
    if "dtype" in options:
        options["dtype"] = options["dtype"] and region.format.replacing(np.dtype(options["dtype"]))
    if function in library.TWINS:
        function = library.TWINS[function]
        if len(arguments) != function.nin:
            raise Refusal(f"{name_of(name)} is not lowered with {len(arguments)} arguments")
        if name.__module__ == "math":
            arguments = [region.as_floats(it) for it in arguments]
        elif all(isinstance(it, int) for it in arguments):
            return region.checked(name(*arguments), name)

    is_exact = function in library.EXACT or function is np.pad
    if is_exact:
        function = library.pad if function is np.pad else function
    elif isinstance(function, np.ufunc) and library.is_narrow_ufunc(function):
        if "signature" in options:
            raise Refusal(f"{name_of(name)} is not lowered with signature=")
        inputs = arguments[: function.nin]
        if not library.keeps_integers(function) or any(map(region.holds_floats, inputs)):
            arguments[: function.nin] = [region.as_floats(it) for it in inputs]
    else:
        function = _on_whole_arrays(region, function, arguments, options)

    # These are noted first, since a call that fails may have written a part.
    outputs = options.get("out", ())
    for output in outputs if isinstance(outputs, tuple) else [outputs]:
        region.note_write(output)
    if function in library.WRITING:
        region.note_write(arguments[0] if arguments else options.get("dst"))
    result = function(*arguments, **options)
    # An output that is passed by position comes back as a result.
    for output in result if isinstance(result, tuple) else [result]:
        if any(output is it for it in arguments[1:]):
            region.note_write(output)
    return region.rounded(result) if is_exact else region.checked(result, name)


def lowered_key(region: "Region", options: Options) -> Options:
    """A sorting key is called by the library, which would not lower it."""
    if not callable(key := options.get("key")):
        return options
    return {**options, "key": lambda item: region.call(key, region.read(item))}


def _on_whole_arrays(
    region: "Region", function: Any, arguments: list[Any], options: Options
) -> Any:
    """The function to call for one that computes. Integer arrays beside floats become floats."""
    narrow = function if function in library.ELEMENTWISE else library.accumulating(function)
    if narrow is None:
        raise Refusal(f"{name_of(function)} is not known to compute in {region.format.name}")
    if function in library.ACCUMULATING and any(isinstance(it, str) for it in arguments):
        raise Refusal(f"{name_of(function)} is lowered with a type's name only as dtype=")
    given = [*arguments, *options.values()]
    names_floats = any(isinstance(it, np.dtype) and it in region.format.dtypes for it in given)
    if names_floats or region.holds_floats(given):
        if function not in library.ELEMENTWISE and not region.format.is_single:
            raise Refusal(f"{name_of(function)} may keep its totals in a wider format")
        for index, argument in enumerate(arguments):
            # A list of integers after the first argument may be of axes.
            if type(argument) is np.ndarray or region.holds_floats(argument):
                arguments[index] = region.as_floats(argument)
        for key in options.keys() & {"a", "b", "x", "prepend", "append"}:
            options[key] = region.as_floats(options[key])
    return narrow


def _argument(region: "Region", value: Any) -> Any:
    if isinstance(value, list | tuple):
        items = [_argument(region, item) for item in value]
        return items if isinstance(value, list) else tuple(items)
    if isinstance(value, np.dtype) or (isinstance(value, type) and issubclass(value, NUMBERS)):
        return region.format.replacing(np.dtype(value))
    return region.read(value)


def _convert(region: "Region", kind: type, arguments: list[Any]) -> Any:
    """`float(x)`, `numpy.float64(x)` and the like give the region's format."""
    dtype = region.format.replacing(np.dtype(kind))
    if kind is complex or kind is float:
        return dtype.type(kind(*arguments))
    return dtype.type(*(_argument(region, it) for it in arguments))


def _sum(region: "Region", terms: Any, /, start: Any = 0) -> Any:
    for term in terms:
        start = region.binary("Add", [start, region.read(term)])
    return start


def _isinstance(region: "Region", value: Any, kinds: Any) -> bool:
    """A narrow scalar stands for a float, so the region takes the branch that it took before."""
    if type(value) in region.format.scalars:
        value = region.boundary.widen(value)
    return isinstance(value, kinds)


def _round(region: "Region", value: Any, ndigits: int | None = None) -> Any:
    return region.read(round(float(value) if region.holds_floats(value) else value, ndigits))


def _iter(region: "Region", items: Any, *sentinel: object) -> Any:
    if sentinel:
        raise Refusal("iter is not lowered with a sentinel")
    return iter(items)


def _prod(region: "Region", factors: Any, /, *, start: Any = 1) -> Any:
    for factor in factors:
        start = region.binary("Mult", [start, region.read(factor)])
    return start


_BUILTINS: dict[Any, Callable[..., Any]] = {
    sum: _sum,
    math.prod: _prod,
    isinstance: _isinstance,
    iter: _iter,
    round: _round,
}
