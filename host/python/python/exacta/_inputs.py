"""What an argument is, and how it becomes terms with no value changed."""

import operator
import sys
from collections.abc import Iterable, Iterator, Sequence, ValuesView
from collections.abc import Set as AbstractSet
from typing import Any, Protocol, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _gpu
from ._job import BFLOAT16, DType
from ._labelled import converted_columns, is_instance, loaded

Terms: TypeAlias = ArrayLike | Iterable[Any]
Axis: TypeAlias = SupportsIndex | tuple[SupportsIndex, ...] | None

FLOAT64 = np.dtype(np.float64)
_FLOATS = frozenset({float, complex, np.float16, np.float32, np.float64})
_COLLECTIONS = (Sequence, Iterator, AbstractSet, ValuesView)


class HugeIntegerError(ValueError, OverflowError):
    """An integer beyond the range of its type. Programs catch it as either."""


class Operand(Protocol):
    """A NumPy array, a Dask array or a GPU's array."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> DType: ...


def classify(a: object) -> Operand:
    """Takes any argument as an array, and leaves its elements where they are."""
    if type(a) is list:
        return _from_items(a)
    if _gpu.holds(a):
        return _gpu.borrow(a)
    if type(a) in (np.ndarray, _gpu.Resident) or is_dask(a):
        return a  # type: ignore[return-value]
    return on_host(a)


def is_dask(a: object) -> bool:
    return is_instance(a, "dask.array", "Array")


def on_host(a: object) -> NDArray[Any]:
    if _is_collection(a):
        return _from_items(list(a))  # type: ignore[call-overload]
    if np.ma.is_masked(a):
        raise ValueError(
            "masked elements cannot be left out here; pass a.compressed() to drop them, "
            "or a.filled(0) to count them as zeros"
        )
    if isinstance(a, int):
        return _from_items([a])[0, ...]
    a = loaded(a)
    array = np.asarray(a)
    if array.dtype.kind in "fc" and array is not a:
        for column in map(np.asarray, converted_columns(a)):
            if column.size:
                # This refuses a rounded integer, and a type such as a decimal or a date.
                as_terms(column, array.dtype)
    return array


def _is_collection(a: object) -> bool:
    """Whether it holds Python objects, as opposed to text or typed memory."""
    typed = isinstance(a, str | bytes | bytearray | memoryview) or hasattr(a, "typecode")
    return isinstance(a, _COLLECTIONS) and not typed and not hasattr(a, "__array__")


def _from_items(items: list[Any]) -> NDArray[Any]:
    """Left to itself, NumPy would round large integers and drop the masks of nested arrays."""
    types = set(map(type, items))
    if types <= _FLOATS:
        return np.array(items)
    if not types <= {int, bool}:
        items = [it if type(it) in _FLOATS or isinstance(it, int) else on_host(it) for it in items]
    if types <= {int, bool} or all(map(_is_whole, items)):
        # Left to itself, NumPy takes [0, 2**63] for floats.
        is_unsigned = types == {int} and min(items) >= 0 and 2**63 <= max(items) < 2**64
        whole = np.array(items, np.uint64 if is_unsigned else None)
        if is_integer(whole.dtype):
            return whole
    return np.array([_item(item) for item in items])


def _is_whole(item: Any) -> bool:
    return isinstance(item, int) or (isinstance(item, np.ndarray) and is_integer(item.dtype))


def _item(item: Any) -> object:
    if type(item) in _FLOATS:
        return item
    if isinstance(item, int):
        try:
            value = float(item)
        except OverflowError:
            raise HugeIntegerError("some values are not exact in float64: too large") from None
        if value != item:
            raise _inexact(FLOAT64)
        return value
    return as_terms(item, term_type(item.dtype))


def is_integer(dtype: DType) -> bool:
    return dtype.kind in "biu"


def term_type(dtype: DType) -> DType:
    """The type in which elements are terms. Integers count as float64, as in `numpy.mean`."""
    if is_integer(dtype):
        return FLOAT64
    if dtype.char == BFLOAT16:
        return dtype
    if dtype.char not in "efdFD":
        raise TypeError(
            f"cannot reduce elements of type {dtype}; "
            "convert them to float16, float32, float64, complex64 or complex128"
        )
    return np.dtype(dtype.char)


def result_type(dtype: DTypeLike | None, natural: DType) -> DType:
    """The type asked for, which must be as real or complex as the natural one."""
    if dtype is None:
        return natural
    dtype = _gpu.any_type(dtype)
    codes = "FD" if natural.kind == "c" else "efd"
    if dtype.char not in codes + BFLOAT16 * (natural.kind != "c") or not dtype.isnative:
        names = " or ".join(np.dtype(code).name for code in codes)
        raise TypeError(f"dtype must be {names}, not {dtype}")
    return dtype


def as_terms(array: NDArray[Any], dtype: DType) -> NDArray[Any]:
    """The same values, aligned, in the given type. An array that is so already is not copied."""
    if array.dtype == dtype and array.flags.aligned:
        return array
    if term_type(array.dtype).kind == "c" and dtype.kind != "c":
        raise TypeError(f"expected real numbers, not {array.dtype}")
    with np.errstate(all="ignore"):
        terms = array.astype(dtype)
        # NumPy calls int64 to float64 safe.
        if np.can_cast(array.dtype, dtype) and not (
            array.dtype.kind in "iu" and array.itemsize > 4
        ):
            return terms
        same = (terms.real if array.dtype.kind in "iu" else terms).astype(array.dtype) == array
        if array.dtype.kind in "iu":
            # Casting an infinity or 2^63 back may saturate, and so hide the rounding.
            same &= np.isfinite(terms) & (
                terms.real.astype(FLOAT64) < np.iinfo(array.dtype).max + 1
            )
        if not np.all(same | np.isnan(array)):
            raise _inexact(dtype)
    return terms


def _inexact(dtype: DType) -> ValueError:
    return ValueError(
        f"some values are not exact in {dtype}; to round them first, use numpy.asarray(a, '{dtype}')"
    )


def axes_of(axis: Axis, ndim: int) -> tuple[int, ...]:
    if axis is None:
        return tuple(range(ndim))
    if type(axis) is int and -ndim <= axis < ndim:
        return (axis % ndim,)
    # NumPy checks the axes, and so raises its own errors.
    kept = np.empty((0,) * ndim).sum(axis, keepdims=True)
    return tuple(index for index, n in enumerate(kept.shape) if n == 1)


def axis_of(axis: SupportsIndex, ndim: int) -> int:
    index = operator.index(axis)
    if not -ndim <= index < ndim:
        # NumPy's own error is both a ValueError and an IndexError.
        np.empty((0,) * ndim).swapaxes(index, index)
    return index % ndim


def degrees(ddof: int) -> int:
    if not 0 <= operator.index(ddof) < 2**64:
        raise ValueError(f"ddof must be from 0 to 2**64 - 1, not {ddof}")
    return ddof


def thread_limit(threads: int | None) -> int | None:
    if threads is not None and operator.index(threads) < 1:
        raise ValueError(f"threads must be at least 1, or None, not {threads}")
    return threads and min(operator.index(threads), sys.maxsize)
