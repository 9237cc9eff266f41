"""What a reduction computes, and the records in which its partial results travel.

A record is the core's encoded states behind one result: the sum's, then the products', each only if
the operation needs it. A complex sum or mean has those of the real part, then the imaginary part's.
"""

import importlib
import math
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native

Op: TypeAlias = Literal["sum", "dot", "mean", "var", "std", "norm", "average"]
AnyOp: TypeAlias = Op | Literal["cov", "corr"]
Rounding: TypeAlias = Literal["nearest", "down", "up", "zero"]
DType: TypeAlias = np.dtype[Any]
Records: TypeAlias = NDArray[np.void]

#: The places that take whatever the CPU takes, such as integers as they are.
LIKE_CPU = (None, "cpu", "auto")


#: NumPy has no bfloat16 of its own, and ml_dtypes' is known by this letter.
BFLOAT16 = "E"


def type_of(letter: str) -> DType:
    if letter != BFLOAT16:
        return np.dtype(letter)
    try:
        dtype: DType = np.dtype(importlib.import_module("ml_dtypes").bfloat16)
    except ImportError:
        raise ValueError("NumPy has no type for bf16 terms; install ml_dtypes") from None
    return dtype


def as_buffer(array: NDArray[Any]) -> NDArray[Any]:
    """A view that the buffer protocol can describe."""
    if array.dtype.char == BFLOAT16:
        return array.view([("bfloat16", np.uint16)])
    return array.view(np.int64) if array.dtype.kind in "mM" else array


def parts(array: NDArray[Any]) -> NDArray[Any]:
    """A view as reals. It has one more axis, the last, for the one or two parts of an element."""
    array = array[..., np.newaxis]
    return array.view(array.dtype.char.lower()) if array.dtype.kind == "c" else as_buffer(array)


def kept(shape: tuple[int, ...], axes: tuple[int, ...], length: int = 1) -> tuple[int, ...]:
    """The shape of the results, in which each reduced axis stays at this length."""
    return tuple([length if axis in axes else n for axis, n in enumerate(shape)])


def reduced(shape: tuple[int, ...], axes: tuple[int, ...], keepdims: bool) -> tuple[int, ...]:
    """The shape of the results, as NumPy gives it."""
    return (
        kept(shape, axes)
        if keepdims
        else tuple([n for at, n in enumerate(shape) if at not in axes])
    )


# Making a frozen one would take a microsecond, which a short call on a GPU would show.
@dataclass(slots=True)
class Call:
    op: AnyOp
    ddof: int = 0
    #: None is the CPU.
    on: str | None = None
    #: None is one for small work, and every core for large.
    threads: int | None = None
    #: A result of fewer terms is `fill`.
    fewest: int = 0
    fill: float = np.nan


@dataclass(frozen=True)
class Job:
    op: Op
    terms: DType
    result: DType
    #: Of the operands broadcast together. None is negative.
    axes: tuple[int, ...] = ()
    ddof: int = 0
    #: None is where the terms are.
    on: str | None = None
    #: None is one for small work, and every core for large.
    threads: int | None = None

    @property
    def format(self) -> str:
        """The type code of the terms, or of their parts."""
        return self.terms.char.lower() if self.terms.kind == "c" else self.terms.char

    @property
    def is_complex(self) -> bool:
        """Whether real and imaginary parts have totals of their own."""
        return self.terms.kind == "c" and self.op != "norm"

    @property
    def record(self) -> np.dtype[np.void]:
        return np.dtype((np.void, _native.record_len(self) * (1 + self.is_complex)))

    def kept(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return kept(shape, self.axes)

    def merge(self, records: Records) -> Records:
        """Merges records along the job's axes, which are kept."""
        states = records[..., np.newaxis].view((np.void, _native.record_len(self)))
        states = np.moveaxis(states, self.axes, range(-len(self.axes), 0))
        group = math.prod(records.shape[axis] for axis in self.axes)
        merged = _native.merge(self, states.tobytes(), group)
        return np.frombuffer(merged, self.record).reshape(self.kept(records.shape))

    def finish(self, records: Records) -> NDArray[Any]:
        """The result of each record, rounded once to nearest."""
        results = np.empty(records.shape, self.result)
        _native.finish(self, self, records.tobytes(), "nearest", parts(results))
        return results
