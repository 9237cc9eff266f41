"""The casts of one call: what enters a region is narrowed, and what leaves it is widened."""

from types import CodeType, FunctionType, GeneratorType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .errors import Refusal, name_of
from .formats import Format, LocalDict, LocalList

_OVERLAP = "it writes an array that it also reaches through another view; pass only one of them"


class _Change(NamedTuple):
    container: Any
    #: The first index that may have changed, in a list.
    start: int
    #: The items from before the change, by `id`. They stay as they are, even if they are narrow.
    held: dict[int, object]


class Boundary:
    """Objects are keyed by `id`, and each is kept alive so that its `id` is not reused."""

    def __init__(self, narrow: Format, lowered_code: dict[int, CodeType]) -> None:
        self._format = narrow
        self._lowered_code = lowered_code
        #: The narrow copy of each of the caller's arrays, and the reverse.
        self._copies: dict[int, NDArray[Any]] = {}
        self._originals: dict[int, NDArray[Any]] = {}
        self._written: dict[int, NDArray[Any]] = {}
        self._changed: dict[int, _Change] = {}
        self._widened: dict[int, tuple[object, object]] = {}

    def borrow(self, array: NDArray[Any]) -> NDArray[Any]:
        """The one narrow copy that stands for a wide array during this call."""
        copy = self._copies.get(id(array))
        if copy is None:
            if any(np.shares_memory(array, self._originals[key]) for key in self._written):
                raise Refusal(_OVERLAP)
            copy = array.astype(self._format.replacing(array.dtype))
            copy.flags.writeable = array.flags.writeable
            self._copies[id(array)], self._originals[id(copy)] = copy, array
        return copy

    def note_write(self, array: NDArray[Any]) -> None:
        copy: Any = array if array.base is None else array.base
        original = self._originals.get(id(copy))
        if original is None or id(copy) in self._written or not original.flags.writeable:
            return
        others = (it for it in self._originals.values() if it is not original)
        if any(np.shares_memory(original, other) for other in others):
            raise Refusal(_OVERLAP)
        self._written[id(copy)] = copy

    def note_change(self, container: Any, start: int = 0) -> None:
        """Comes before a change to a dictionary, or to a list from an index on."""
        if type(container) in (LocalList, LocalDict):
            return
        _, known, held = self._changed.get(id(container), (None, None, {}))
        if known is None or start < known:
            items = container[start:known] if isinstance(container, list) else container.values()
            held.update((id(item), item) for item in items)
            self._changed[id(container)] = _Change(container, start, held)

    def note_new(self, attributes: dict[str, Any]) -> None:
        self._changed[id(attributes)] = _Change(attributes, 0, {})

    def close(self) -> None:
        """Hands the region's side effects to the caller, in the caller's format."""
        for key, copy in self._written.items():
            self._originals[key][...] = copy
        for change in self._changed.values():
            self._widen_items(*change)

    def widen(self, value: Any) -> Any:
        kind = type(value)
        if kind in self._format.scalars:
            return np.complex128(value) if kind is np.complex64 else np.float64(value)
        if id(value) in self._written:
            return self._originals[id(value)]
        if id(value) in self._widened:
            return self._widened[id(value)][1]
        if kind is np.ndarray and value.dtype in self._format.dtypes:
            wide = value.astype(np.complex128 if value.dtype.kind == "c" else np.float64)
            self._widened[id(value)] = value, wide
            return wide
        if isinstance(value, tuple):
            items = [self.widen(item) for item in value]
            return value._make(items) if hasattr(value, "_make") else tuple(items)
        if isinstance(value, list | dict):
            plain = (
                list(value) if kind is LocalList else dict(value) if kind is LocalDict else value
            )
            self._widened[id(value)] = value, plain
            self._widen_items(plain, 0, {})
            return plain
        if kind is FunctionType or kind is GeneratorType:
            code = value.__code__ if kind is FunctionType else value.gi_code
            if id(code) in self._lowered_code:
                raise Refusal(f"{name_of(value)} would run after the region has returned")
        return value

    def _widen_items(self, container: Any, start: int, held: dict[int, object]) -> None:
        keys = range(start, len(container)) if isinstance(container, list) else list(container)
        for key in keys:
            if id(container[key]) not in held:
                container[key] = self.widen(container[key])
