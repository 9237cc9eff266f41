"""CuPy and PyTorch arrays on a GPU, borrowed where they are."""

import math
import os
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from ._job import BFLOAT16, DType, type_of
from ._labelled import is_instance
from ._native import DeviceError

# DLPack's kDLCUDA and kDLCUDAManaged.
_CUDA_DEVICES = (2, 13)
#: The legacy default stream, as both DLPack and the driver number it.
LEGACY_STREAM = 1

_is_used = _is_forked = False


@dataclass(slots=True)
class Resident:
    #: Keeps the memory allocated.
    owner: Any
    library: "Library"
    gpu: int
    address: int
    dtype: DType
    shape: tuple[int, ...]
    #: In elements.
    strides: tuple[int, ...]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def is_packed(self) -> bool:
        """Whether it is C-contiguous."""
        axes = zip(self.shape, self.strides, _packed_strides(self.shape), strict=True)
        return 0 in self.shape or all(n == 1 or stride == packed for n, stride, packed in axes)

    def placed(self, axes: Sequence[int], ndim: int) -> "Resident":
        """With its axes at these places, and axes of length 1 at the others."""
        shape, strides = [1] * ndim, [0] * ndim
        for axis, length, stride in zip(axes, self.shape, self.strides, strict=True):
            shape[axis], strides[axis] = length, stride
        return replace(self, shape=tuple(shape), strides=tuple(strides))

    def flat(self) -> "Resident":
        """The whole of its owner in C order, which the library copies if it must."""
        with self.library.on(self.gpu):
            return self if self.ndim == 1 else borrow(self.owner.reshape(-1))

    def piece(self, start: int, length: int) -> "Resident":
        """Up to `length` neighbouring elements of a packed array."""
        length = min(length, math.prod(self.shape) - start)
        address = self.address + start * self.dtype.itemsize
        return replace(self, address=address, shape=(length,), strides=(1,))


class Library:
    """Any library that has DLPack and the CUDA array interface.

    Those take longer than a short sum, so CuPy's and PyTorch's arrays are read directly.
    """

    #: Whether `stream` is where it queues its own work, and frees its memory.
    has_stream = False

    def holds(self, a: Any) -> bool:
        device = getattr(a, "__dlpack_device__", None)
        return device()[0] in _CUDA_DEVICES if device else hasattr(a, "__cuda_array_interface__")

    def borrow(self, a: Any) -> Resident:
        if not hasattr(a, "__dlpack__"):
            raise TypeError("a GPU's array must support DLPack; wrap it in cupy.asarray")
        interface = a.__cuda_array_interface__
        if interface.get("mask") is not None:
            raise ValueError("the array has a mask; pass a plain copy")
        dtype, shape = np.dtype(interface["typestr"]), tuple(interface["shape"])
        in_bytes = interface.get("strides")
        strides = _in_elements(in_bytes, dtype) if in_bytes else _packed_strides(shape)
        gpu, address = a.__dlpack_device__()[1], interface["data"][0]
        return Resident(a, self, gpu, address, dtype, shape, strides)

    def on(self, gpu: int) -> AbstractContextManager[object]:
        """Makes this GPU the current one, whose stream and memory the library uses."""
        return nullcontext()

    def stream(self, gpu: int) -> int:
        return LEGACY_STREAM

    def empty(self, like: Resident, shape: tuple[int, ...], dtype: DType) -> Resident:
        raise TypeError("results on a GPU are CuPy's or PyTorch's; wrap the array in cupy.asarray")

    def bincount(self, keys: Resident, minlength: int) -> Any:
        return self.empty(keys, (), keys.dtype)


class _CuPy(Library):
    has_stream = True

    def __init__(self) -> None:
        self.cupy = sys.modules["cupy"]

    def holds(self, a: Any) -> bool:
        return True

    def borrow(self, a: Any) -> Resident:
        data, dtype = a.data, a.dtype
        strides = _in_elements(a.strides, dtype)
        return Resident(a, self, data.device_id, data.ptr, dtype, a.shape, strides)

    def on(self, gpu: int) -> AbstractContextManager[object]:
        device: AbstractContextManager[object] = self.cupy.cuda.Device(gpu)
        return device

    def stream(self, gpu: int) -> int:
        return self.cupy.cuda.get_current_stream(gpu).ptr or LEGACY_STREAM

    def empty(self, like: Resident, shape: tuple[int, ...], dtype: DType) -> Resident:
        with self.on(like.gpu):
            return self.borrow(self.cupy.empty(shape, dtype))

    def bincount(self, keys: Resident, minlength: int) -> Any:
        with self.on(keys.gpu):
            return self.cupy.bincount(keys.owner, minlength=minlength or None)


class _PyTorch(Library):
    has_stream = True

    def __init__(self) -> None:
        self.torch = sys.modules["torch"]

    def holds(self, a: Any) -> bool:
        return bool(a.is_cuda)

    def borrow(self, a: Any) -> Resident:
        if a.requires_grad:
            raise BufferError("the tensor requires a gradient, and Exacta has none; use detach()")
        if a.is_neg():
            raise ValueError("the tensor has a pending negation; pass a plain copy")
        if a.layout is not self.torch.strided:
            raise TypeError("only the first factor of a matrix product may be sparse, as CSR")
        dtype = _numpy_type(a.dtype)
        return Resident(a, self, a.get_device(), a.data_ptr(), dtype, tuple(a.shape), a.stride())

    def on(self, gpu: int) -> AbstractContextManager[object]:
        device: AbstractContextManager[object] = self.torch.cuda.device(gpu)
        return device

    def stream(self, gpu: int) -> int:
        # Triton asks this too, since `current_stream` takes microseconds.
        return self.torch._C._cuda_getCurrentRawStream(gpu) or LEGACY_STREAM

    def empty(self, like: Resident, shape: tuple[int, ...], dtype: DType) -> Resident:
        new = like.owner.new_empty
        a = new(shape) if dtype is like.dtype else new(shape, dtype=_torch_type(dtype))
        return Resident(a, self, like.gpu, a.data_ptr(), dtype, shape, a.stride())

    def bincount(self, keys: Resident, minlength: int) -> Any:
        return keys.owner.bincount(minlength=minlength)


class _Libraries(dict[type, Library]):
    """The library of each type of argument. A subclass shares its base's."""

    def __missing__(self, own: type) -> Library:
        found = Library()
        for module, name, library in (("cupy", "ndarray", _CuPy), ("torch", "Tensor", _PyTorch)):
            base: Any = getattr(sys.modules.get(module), name, ())
            if issubclass(own, base):
                found = library() if own is base else self[base]
        return self.setdefault(own, found)


_LIBRARIES = _Libraries()


@cache
def _numpy_type(torch_type: object) -> DType:
    name = str(torch_type).removeprefix("torch.")
    return type_of(BFLOAT16 if name == "bfloat16" else name)


@cache
def _torch_type(dtype: DType) -> object:
    return getattr(sys.modules["torch"], dtype.name)


def any_type(dtype: Any) -> DType:
    """NumPy's type for one that may be PyTorch's."""
    return _numpy_type(dtype) if is_instance(dtype, "torch", "dtype") else np.dtype(dtype)


def _note_fork() -> None:
    global _is_forked
    _is_forked = _is_used


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


def require_unforked() -> None:
    """CUDA does not survive a fork, and the child could wait for ever on a lock that was held."""
    global _is_used
    _is_used = True
    if _is_forked:
        raise DeviceError("a GPU cannot be used after a fork; start processes with 'spawn'")


def holds(a: object) -> bool:
    """Whether the elements are in a GPU's memory."""
    return type(a) is not np.ndarray and _LIBRARIES[type(a)].holds(a)


def borrow(a: object) -> Resident:
    return _LIBRARIES[type(a)].borrow(a)


def borrow_all(arguments: Sequence[object]) -> list[Resident]:
    """As `require`, for arguments of any kind."""
    arrays = []
    for a in arguments:
        library = _LIBRARIES[type(a)]
        arrays.append(library.borrow(a) if library.holds(a) else a)
    return require(arrays)


def require(arrays: Sequence[object], dtype: DType | None = None) -> list[Resident]:
    """Refuses whatever would need a copy. With no type, the arrays may have any."""
    first = arrays[0]
    for a in arrays:
        if not (type(a) is Resident and type(first) is Resident and a.gpu == first.gpu):
            raise ValueError("the arrays must all be on one GPU, or all in host memory")
        if dtype is not None and a.dtype != dtype:
            raise TypeError(f"a GPU's array is never copied; convert it from {a.dtype} to {dtype}")
    return arrays  # type: ignore[return-value]


def order(arrays: Sequence[Resident], stream: int) -> None:
    """Has a stream wait for the work that each array's library has queued."""
    for a in arrays:
        if not a.library.has_stream or a.library.stream(a.gpu) != stream:
            with a.library.on(a.gpu):
                a.owner.__dlpack__(stream=stream)


def _in_elements(strides: Sequence[int], dtype: DType) -> tuple[int, ...]:
    size = dtype.itemsize
    if math.gcd(*strides) % size:
        raise ValueError("the array's elements are not aligned")
    return tuple([n // size for n in strides])


def _packed_strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple([math.prod(shape[axis + 1 :]) for axis in range(len(shape))])
