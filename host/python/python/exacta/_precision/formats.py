"""The narrow formats, and which types of value a region may hold."""

import enum
import functools
import types
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .._job import BFLOAT16, DType, type_of
from .errors import Refusal, name_of

_SHORT_NAMES = {"f32": "f", "f16": "e", "bf16": BFLOAT16, "bfloat16": BFLOAT16}


class Format:
    def __init__(self, dtype: DTypeLike) -> None:
        letter = _SHORT_NAMES.get(dtype) if isinstance(dtype, str) else None
        self.real = type_of(letter or np.dtype(dtype).char)
        if self.real.char not in "fe" + BFLOAT16:
            raise ValueError(f"dtype must be float32, float16 or bfloat16, not {self.real}")
        self.name = self.real.name
        self.is_single = self.real.char == "f"
        self.dtypes = {self.real, np.dtype(np.complex64)} if self.is_single else {self.real}
        self.scalars = {dtype.type for dtype in self.dtypes}

    def replacing(self, dtype: DType) -> DType:
        """The type that stands for another inside a region."""
        if dtype.kind in "biuU":
            return dtype
        if dtype.kind == "f" or dtype.char == BFLOAT16:
            return self.real
        if dtype.kind == "c" and self.is_single:
            return np.dtype(np.complex64)
        raise Refusal(f"{dtype} values have no counterpart in {self.name}")


class LocalList(list[Any]):
    """A list that the region made. Nothing outside can see it unless it is returned or stored."""


class LocalDict(dict[Any, Any]):
    """As `LocalList`."""


NUMBERS = (float, complex, np.generic)
_ITERATORS: list[Any] = [
    *map(iter, ([], (), range(0), "", {}, set())),
    *map(reversed, ([], ())),
    *({}.keys(), {}.values(), {}.items(), zip(strict=True), enumerate(())),
]
#: Types whose own operations do no floating-point arithmetic, and run none of the user's code.
INERT = frozenset(
    {
        *(object, type, type(None), type(...), bool, int, str, bytes, slice, range),
        *(tuple, list, dict, set, frozenset, LocalList, LocalDict, *map(type, _ITERATORS)),
        *(types.ModuleType, types.SimpleNamespace, types.FunctionType, types.MethodType),
        *(types.BuiltinFunctionType, functools.partial, np.ufunc, np.errstate),
        *(type(np.concatenate), type(np.s_), enum.Enum, enum.EnumType),
    }
)
# Python calls any other special method by itself, where the region cannot lower it.
_HARMLESS = {
    f"__{name}__"
    for name in "init post_init new call repr str hash getstate setstate getnewargs replace "
    "reduce reduce_ex copy deepcopy annotate annotate_func init_subclass class_getitem".split()
}
_HEAP_TYPE, _IMMUTABLE_TYPE = 1 << 9, 1 << 8


def is_generated(method: object) -> bool:
    """Whether `dataclasses` wrote the method, which it does in a function of this name."""
    return type(method) is types.FunctionType and "__create_fn__" in method.__code__.co_qualname


def require_plain(kind: type) -> None:
    """Refuses a class whose instances could compute out of the region's sight."""
    if issubclass(kind, type | np.dtype | BaseException):
        return
    for base in kind.__mro__:
        if base in INERT or base.__module__ in ("abc", "typing"):
            continue
        is_compiled = not base.__flags__ & _HEAP_TYPE or base.__flags__ & _IMMUTABLE_TYPE
        if is_compiled or issubclass(kind, np.ndarray):
            raise Refusal(f"an instance of {name_of(kind)} cannot be lowered")
        for name, member in vars(base).items():
            is_special = name.startswith("__") and name.endswith("__") and name not in _HARMLESS
            is_method = callable(member) and not isinstance(member, type)
            if is_special and is_method and not is_generated(member):
                raise Refusal(
                    f"an instance of {name_of(kind)} cannot be lowered, since it has {name}"
                )
