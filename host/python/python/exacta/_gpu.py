"""CuPy and PyTorch arrays on a GPU, borrowed where they are."""

import math
import os
import sys
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ._job import DType
from ._labelled import is_instance
from ._native import DeviceError

# DLPack's kDLCUDA and kDLCUDAManaged.
_CUDA_DEVICES = (2, 13)
# DLPack's number for the stream on which the kernels run.
_LEGACY_STREAM = 1

# The process that first turned to a GPU.
_user: int | None = None


@dataclass(slots=True)
class Resident:
    #: Keeps the memory allocated.
    owner: Any
    gpu: int
    address: int
    dtype: DType
    shape: tuple[int, ...]
    #: In elements.
    strides: tuple[int, ...]

    @property
    def is_packed(self) -> bool:
        """Whether it is C-contiguous."""
        axes = zip(self.shape, self.strides, _packed_strides(self.shape), strict=True)
        return 0 in self.shape or all(n == 1 or stride == packed for n, stride, packed in axes)

    def pad(self, count: int, before: int) -> "Resident":
        """Inserts axes of length 1 before an axis."""
        shape, strides = (
            a[:before] + (1,) * count + a[before:] for a in (self.shape, self.strides)
        )
        return replace(self, shape=shape, strides=strides)

    def piece(self, start: int, length: int) -> "Resident":
        """Up to `length` neighbouring elements of a packed array."""
        length = min(length, math.prod(self.shape) - start)
        address = self.address + start * self.dtype.itemsize
        return Resident(self.owner, self.gpu, address, self.dtype, (length,), (1,))


def require_unforked() -> None:
    """CUDA does not survive a fork, and the child could wait for ever on a lock that was held."""
    global _user
    _user = _user or os.getpid()
    if _user != os.getpid():
        raise DeviceError("a GPU cannot be used after a fork; start processes with 'spawn'")


def _on_its_gpu(a: Any) -> AbstractContextManager[object]:
    """Makes the array's GPU the current one, whose stream and memory its library uses."""
    scope: AbstractContextManager[object] = nullcontext()
    if is_instance(a, "torch", "Tensor"):
        scope = sys.modules["torch"].cuda.device(a.device)
    elif is_instance(a, "cupy", "ndarray"):
        scope = a.device
    return scope


def holds(a: object) -> bool:
    """Whether the elements are in a GPU's memory."""
    device = getattr(a, "__dlpack_device__", None)
    return device()[0] in _CUDA_DEVICES if device else hasattr(a, "__cuda_array_interface__")


def borrow(a: Any) -> Resident:
    if not hasattr(a, "__dlpack__"):
        raise TypeError("a GPU's array must support DLPack; wrap it in cupy.asarray")
    with _on_its_gpu(a):
        # The export makes our stream wait for the caller's current one.
        export = a.__dlpack__(stream=_LEGACY_STREAM)
        interface = a.__cuda_array_interface__
    dtype, shape = np.dtype(interface["typestr"]), tuple(interface["shape"])
    if interface.get("mask") is not None or (hasattr(a, "is_neg") and a.is_neg()):
        raise ValueError("the array has a mask or a pending negation; pass a plain copy")
    strides = _packed_strides(shape)
    if in_bytes := interface.get("strides"):
        if any(n % dtype.itemsize for n in in_bytes):
            raise ValueError("the array's elements are not aligned")
        strides = tuple(n // dtype.itemsize for n in in_bytes)
    gpu, address = a.__dlpack_device__()[1], interface["data"][0]
    return Resident((a, export), gpu, address, dtype, shape, strides)


def complex64_like(a: object) -> Any:
    """A new array of the same library, shape and GPU."""
    for name, array_type in (("cupy", "ndarray"), ("torch", "Tensor")):
        if is_instance(a, name, array_type):
            library = sys.modules[name]
            with _on_its_gpu(a):
                return library.empty_like(a, dtype=library.complex64)
    raise TypeError("on a GPU, the propagator takes CuPy and PyTorch arrays")


def require(arrays: list[Any], dtype: DType) -> list[Resident]:
    """Refuses whatever would need a copy."""
    for a in arrays:
        if not isinstance(a, Resident) or a.gpu != arrays[0].gpu:
            raise ValueError("the arrays must all be on one GPU, or all in host memory")
        if a.dtype != dtype:
            raise TypeError(f"a GPU's array is never copied; convert it from {a.dtype} to {dtype}")
    return arrays


def _packed_strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple([math.prod(shape[axis + 1 :]) for axis in range(len(shape))])
