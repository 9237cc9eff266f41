"""What rewritten code calls in place of reading a value, doing arithmetic or making a call.

Every float that the code reads is narrow, and every result of arithmetic is checked to be so.
"""

import dataclasses
import functools
import inspect
import operator
import sys
import threading
import weakref
from collections.abc import Callable
from types import (
    BuiltinFunctionType,
    CodeType,
    FunctionType,
    GeneratorType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any, NoReturn

import numpy as np

from .boundary import Boundary
from .calls import call_library, lowered_key
from .errors import Refusal, name_of
from .formats import INERT, NUMBERS, Format, LocalDict, LocalList, is_generated, require_plain
from .library import is_scipy_transform
from .rewriting import nested, rewrite

#: The user's own function behind each that we have wrapped or redirected.
ORIGINALS: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()

_OPERATORS = {
    "Add": "add",
    "Sub": "sub",
    "Mult": "mul",
    "Div": "truediv",
    "FloorDiv": "floordiv",
    "Mod": "mod",
    "Pow": "pow",
    "LShift": "lshift",
    "RShift": "rshift",
    "BitAnd": "and",
    "BitOr": "or",
    "BitXor": "xor",
}
_BINARY = {key: getattr(operator, f"__{name}__") for key, name in _OPERATORS.items()}
_IN_PLACE = {key: getattr(operator, f"__i{name}__") for key, name in _OPERATORS.items()}
# NumPy reuses a temporary's memory only if nothing else refers to it, so these take it off the list.
_CONSUMING: dict[str, Callable[[list[Any]], Any]] = {
    "Add": lambda pair: pair.pop(0) + pair.pop(),
    "Sub": lambda pair: pair.pop(0) - pair.pop(),
    "Mult": lambda pair: pair.pop(0) * pair.pop(),
    "Div": lambda pair: pair.pop(0) / pair.pop(),
}
# Their Python source only leads to compiled code, so a refusal names what the user called.
_LIBRARIES = {"numpy", "scipy", "exacta"}

#: How to store a value, and what is there now.
Place = tuple[Callable[[Any], None], Any]


class Region:
    keys = np.s_

    def __init__(self, narrow: Format) -> None:
        self.format = narrow
        #: All the rewritten code, by `id`.
        self.code: dict[int, CodeType] = {}
        #: The call that each thread is in.
        self.current = threading.local()
        self._rewritten: dict[int, tuple[CodeType, CodeType]] = {}
        self._dtypes = narrow.dtypes
        self._scalars = narrow.scalars
        self._ready = {*INERT, *narrow.scalars}

    @property
    def boundary(self) -> Boundary:
        boundary: Boundary = self.current.boundary
        return boundary

    def refuse(self, cause: str) -> NoReturn:
        raise Refusal(cause)

    def pass_refusal_on(self) -> None:
        """Starts each handler, since a bare `except` would hide a refusal."""
        if isinstance(caught := sys.exception(), Refusal):
            raise caught

    def read(self, value: Any) -> Any:
        kind = type(value)
        if kind is np.ndarray:
            if value.dtype in self._dtypes or value.dtype.kind in "biuU":
                return value
            return self.boundary.borrow(value)
        if kind in self._ready:
            return value
        if kind is float:
            return self.format.real.type(value)
        if isinstance(value, NUMBERS):
            return self.format.replacing(np.asarray(value).dtype).type(value)
        if kind is GeneratorType:
            if id(value.gi_code) not in self.code:
                raise Refusal(f"the generator {name_of(value)} was made outside the region")
            return value
        if not is_scipy_transform(value):
            require_plain(kind)
        self._ready.add(kind)
        return value

    def local(self, container: Any) -> Any:
        return LocalList(container) if type(container) is list else LocalDict(container)

    def searched(self, container: Any) -> Any:
        """A narrowed key would miss its entry, and the region would go on as if there were none."""
        is_hashed = isinstance(container, dict | set | frozenset)
        if is_hashed and any(isinstance(key, float) for key in container):
            raise Refusal("it searches a dictionary or a set whose keys are floats")
        return container

    def rounded(self, value: Any) -> Any:
        """A new value that took no arithmetic, in the region's format."""
        if isinstance(value, list | tuple):
            items = map(self.rounded, value)
            return LocalList(items) if isinstance(value, list) else tuple(items)
        if type(value) is np.ndarray:
            return value.astype(self.format.replacing(value.dtype), copy=False)
        return self.read(value)

    def checked(self, value: Any, source: object) -> Any:
        """The result of arithmetic, which must have come out narrow."""
        if type(value) is tuple:
            return tuple(self.checked(item, source) for item in value)
        if type(value) is np.ndarray or isinstance(value, NUMBERS):
            dtype = np.asarray(value).dtype
            if dtype != self.format.replacing(dtype):
                raise Refusal(f"{name_of(source)} computed in {dtype}")
        return value

    def holds_floats(self, value: Any) -> bool:
        if isinstance(value, list | tuple):
            return any(self.holds_floats(self.read(item)) for item in value)
        kind = type(value)
        return kind in self._scalars or (kind is np.ndarray and value.dtype in self._dtypes)

    def as_floats(self, value: Any) -> Any:
        """NumPy would widen a narrow operand to hold an integer one, so the integer is narrowed."""
        if isinstance(value, list | tuple | range):
            return np.array([self.as_floats(self.read(item)) for item in value])
        if isinstance(value, int | np.integer | np.bool_):
            return self.format.real.type(float(value))
        if type(value) is np.ndarray and value.dtype.kind in "biu":
            return value.astype(self.format.real)
        return value

    def binary(self, operation: str, pair: list[Any]) -> Any:
        if operation in _CONSUMING:
            if self._is_narrow(pair[0]) and self._is_narrow(pair[1]):
                return _CONSUMING[operation](pair)
            if type(pair[0]) is type(pair[1]) is int and operation != "Div":
                return _CONSUMING[operation](pair)
        if operation == "MatMult":
            return self.call(np.matmul, *pair)
        if operation == "Pow" and type(pair[1]) is int and pair[1] == 2:
            # NumPy squares by one product too.
            return pair[0] * pair[0]
        function = _BINARY[operation]
        if self._is_real_arithmetic(operation, *pair):
            pair[:] = map(self.as_floats, pair)
            if operation in _CONSUMING:
                return self.checked(_CONSUMING[operation](pair), function)
            return self.checked(function(*pair), function)
        result = function(*pair)
        # Joining lists or tuples leaves their items to be narrowed as they are read.
        return result if type(result) is tuple else self.checked(result, function)

    def in_place(self, operation: str, target: Any, value: Any) -> Any:
        if isinstance(target, list | dict | set):
            self.note_write(target)
            return _IN_PLACE[operation](target, value)
        if type(target) is not np.ndarray:
            return self.binary(operation, [target, value])
        self.note_write(target)
        if operation == "MatMult":
            target[...] = self.call(np.matmul, target, value)
            return target
        is_narrow = self._is_narrow(target)
        return _IN_PLACE[operation](target, self.as_floats(value) if is_narrow else value)

    def _is_narrow(self, value: Any) -> bool:
        kind = type(value)
        return value.dtype in self._dtypes if kind is np.ndarray else kind in self._scalars

    def _is_real_arithmetic(self, operation: str, left: Any, right: Any) -> bool:
        if isinstance(left, str):
            return False
        if operation == "Div" or self._is_narrow(left) or self._is_narrow(right):
            return True
        if type(left) is np.ndarray or type(right) is np.ndarray:
            return self.holds_floats(left) or self.holds_floats(right)
        return operation == "Pow" and isinstance(right, int) and right < 0

    def attribute(self, owner: Any, name: str) -> Any:
        kind = type(owner)
        if kind is not np.ndarray and kind is not ModuleType and not isinstance(owner, NUMBERS):
            member = _descriptor(owner, name)
            if isinstance(member, property):
                return self.call(member.fget, owner)
            if isinstance(member, functools.cached_property):
                return self.call(member.func, owner)
        return self.read(getattr(owner, name))

    def attribute_owner(self, owner: Any, name: str) -> Any:
        if _descriptor(owner, name) is not None or type(getattr(owner, "__dict__", 0)) is not dict:
            raise Refusal(f"it assigns to {name_of(type(owner))}.{name}, not a plain attribute")
        self.boundary.note_change(vars(owner))
        return owner

    def item_owner(self, owner: Any) -> Any:
        self.note_write(owner)
        return owner

    def note_write(self, target: Any) -> None:
        if type(target) is np.ndarray:
            self.boundary.note_write(target)
        elif isinstance(target, list | dict):
            self.boundary.note_change(target)

    def attribute_place(self, owner: Any, name: str) -> Place:
        store = functools.partial(setattr, self.attribute_owner(owner, name), name)
        return store, self.attribute(owner, name)

    def item_place(self, owner: Any, key: Any) -> Place:
        store = functools.partial(operator.setitem, self.item_owner(owner), key)
        return store, self.read(owner[key])

    def update(self, operation: str, place: Place, value: Any) -> None:
        store, current = place
        store(self.in_place(operation, current, value))

    def call(self, function: Any, /, *arguments: Any, **options: Any) -> Any:
        kind = type(function)
        if kind is MethodType:
            return self.call(function.__func__, function.__self__, *arguments, **options)
        if kind is functools.partial:
            merged = {**function.keywords, **options}
            return self.call(function.func, *function.args, *arguments, **merged)
        if kind is FunctionType:
            if function in ORIGINALS:
                return self.call(ORIGINALS[function], *arguments, **options)
            if str(function.__module__).partition(".")[0] not in _LIBRARIES:
                return self.read(self._lowered(function)(*arguments, **options))
        elif kind is BuiltinFunctionType:
            owner, name = function.__self__, function.__name__
            if isinstance(owner, list | dict | tuple | set | str):
                return self._call_container(function, owner, arguments, options)
            if type(owner) is np.ndarray or isinstance(owner, np.generic):
                method = getattr(np.ndarray, name, function)
                result = call_library(self, method, [np.asarray(owner), *arguments], options)
                return result if type(owner) is np.ndarray else np.asarray(result)[()]
        elif isinstance(function, type):
            if _only_holds_fields(function):
                made = function(*arguments, **options)
                if hasattr(made, "__dict__"):
                    self.boundary.note_new(vars(made))
                return made
        elif kind not in INERT:
            method = inspect.getattr_static(kind, "__call__", None)
            if type(method) is FunctionType:
                return self.call(method, function, *arguments, **options)
        return call_library(self, function, list(arguments), options)

    def decorator(self, function: Any) -> Callable[..., Any]:
        return functools.partial(self.call, function)

    def _call_container(
        self, method: Any, owner: Any, arguments: tuple[Any, ...], options: dict[str, Any]
    ) -> Any:
        if arguments and type(arguments[0]) in self._scalars:
            self.searched(owner)
        if method.__name__ in ("append", "extend"):
            self.boundary.note_change(owner, len(owner))
        elif method.__name__ not in ("get", "keys", "values", "items", "index", "count", "copy"):
            self.note_write(owner)
        return self.read(method(*arguments, **lowered_key(self, options)))

    def _lowered(self, function: FunctionType) -> FunctionType:
        code = function.__code__
        if id(code) in self.code:
            return function
        if id(code) not in self._rewritten:
            rewritten = rewrite(function, self)
            self.code.update((id(it), it) for it in nested(rewritten))
            self._rewritten[id(code)] = code, rewritten
        return with_code(function, self._rewritten[id(code)][1])


def with_code(function: FunctionType, code: CodeType) -> FunctionType:
    """A new function that shares another's globals, defaults and closure."""
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    closure = tuple(cells[name] for name in code.co_freevars)
    twin = FunctionType(code, function.__globals__, None, function.__defaults__, closure)
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin


def _descriptor(owner: Any, name: str) -> object:
    """The class's member that computes this attribute or holds it in a slot, if one does."""
    for base in type(owner).__mro__:
        if name in vars(base):
            member = vars(base)[name]
            if isinstance(member, property | functools.cached_property | MemberDescriptorType):
                return member
            if type(inspect.getattr_static(type(member), "__get__", None)) is FunctionType and (
                type(member).__module__ != "enum"
            ):
                raise Refusal(f"{name_of(base)}.{name} is computed by {name_of(member)}")
            return None
    return None


def _only_holds_fields(kind: Any) -> bool:
    """Whether making an instance runs none of the user's code."""
    if issubclass(kind, BaseException) or kind is SimpleNamespace:
        return True
    if issubclass(kind, tuple):
        return "_fields" in vars(kind)
    if not dataclasses.is_dataclass(kind) or hasattr(kind, "__post_init__"):
        return False
    factories = {it.default_factory for it in dataclasses.fields(kind)}
    return (
        is_generated(inspect.getattr_static(kind, "__init__"))
        and not getattr(kind, "__slots__", ())
        and factories <= {dataclasses.MISSING, list, dict}
    )
