"""A running total that stays exact."""

import os
import threading
from dataclasses import replace
from fractions import Fraction
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from . import _engine, _gaps, _native
from ._inputs import FLOAT64, Terms, classify, degrees, is_dask, result_type, thread_limit
from ._job import BFLOAT16, DType, Job, Op, Rounding, as_buffer, type_of
from ._labelled import require_same_labels, unwrapped

Kind: TypeAlias = Literal["sum", "dot", "moments"]

# An operation whose record holds the states of each kind.
_KEEPS: dict[Kind, Op] = {"sum": "sum", "dot": "dot", "moments": "var"}


class Accumulator:
    """An exact partial result. It takes terms in any order, merges, and pickles.

    >>> left = Accumulator().add([1e100, 1.0])
    >>> right = Accumulator().add(-1e100)
    >>> float(left + right)
    1.0

    Threads may share one. A call that raises an exception adds nothing.

    Parameters
    ----------
    dtype
        The type of the terms: float16, float32, float64, or ml_dtypes' bfloat16.
    kind
        "sum" keeps the sum of values, "dot" the sum of products, and "moments" the sum of values
        and of their squares, which `var`, `std` and `norm` need.
    """

    __module__ = "exacta"

    def __init__(self, dtype: DTypeLike = np.float64, kind: Kind = "sum") -> None:
        if kind not in _KEEPS:
            raise ValueError(f"kind must be 'sum', 'dot' or 'moments', not {kind!r}")
        terms = result_type(dtype, FLOAT64)
        self._kind = kind
        self._job = Job(_KEEPS[kind], terms, terms)
        no_terms = [as_buffer(np.empty(0, terms))] * (2 if kind == "dot" else 1)
        self._record = _native.accumulate(self._job, (no_terms, (0,), "cpu", 1))
        self._locks: dict[int, threading.Lock] = {}

    @property
    def dtype(self) -> DType:
        """The type of the terms."""
        return self._job.terms

    @property
    def kind(self) -> Kind:
        """What is kept: "sum", "dot" or "moments"."""
        return self._kind

    @property
    def count(self) -> int:
        """The number of terms."""
        return _native.count(self._job, self._record)

    def add(self, a: Terms, *, on: str | None = None, threads: int | None = None) -> Self:
        """Adds a number, or every element of an array. Each must be exact in `dtype`.

        Float64 also takes any integers of up to 64 bits. Masked elements are left out.
        """
        self._require("add", "sum", "moments")
        return self._add([a], on, threads)

    def add_products(
        self, a: Terms, b: Terms, *, on: str | None = None, threads: int | None = None
    ) -> Self:
        """Adds the exact product of each pair of elements, from two arrays of one shape."""
        self._require("add_products", "dot")
        require_same_labels(a, b)
        return self._add([a, b], on, threads)

    def merge(self, other: "Accumulator") -> Self:
        """Adds every term of another accumulator of the same type and kind."""
        if not isinstance(other, Accumulator) or other._job != self._job:
            raise TypeError(f"cannot merge {other!r} into {self!r}")
        return self._absorb(other._record)

    def sum(self, dtype: DTypeLike | None = None, *, rounding: Rounding = "nearest") -> Any:
        """The total of the values or products, rounded once: "nearest", "down", "up" or "zero"."""
        return self._finish("dot" if self.kind == "dot" else "sum", dtype, rounding)

    def mean(self, dtype: DTypeLike | None = None, *, rounding: Rounding = "nearest") -> Any:
        """As `exacta.mean` of the terms."""
        self._require("mean", "sum", "moments")
        return self._finish("mean", dtype, rounding)

    def var(
        self, dtype: DTypeLike | None = None, *, ddof: int = 0, rounding: Rounding = "nearest"
    ) -> Any:
        """As `exacta.var` of the terms."""
        self._require("var", "moments")
        return self._finish("var", dtype, rounding, degrees(ddof))

    def std(
        self, dtype: DTypeLike | None = None, *, ddof: int = 0, rounding: Rounding = "nearest"
    ) -> Any:
        """As `exacta.std` of the terms."""
        self._require("std", "moments")
        return self._finish("std", dtype, rounding, degrees(ddof))

    def norm(self, dtype: DTypeLike | None = None, *, rounding: Rounding = "nearest") -> Any:
        """As `exacta.norm` of the terms."""
        self._require("norm", "moments")
        return self._finish("norm", dtype, rounding)

    def as_fraction(self) -> Fraction:
        """The total of the values or products, with no rounding.

        As for a float, a NaN is a ValueError and an infinity an OverflowError.
        """
        total = _native.exact_total(self._job, self._record)
        if total is None:
            return Fraction(float(self))
        digits, exponent = total
        return int.from_bytes(digits, "little", signed=True) * Fraction(2) ** exponent

    def to_bytes(self) -> bytes:
        """The state in the core's encoding; for "moments", the sum's and then the squares'."""
        return self._record

    @classmethod
    def from_bytes(cls, state: bytes) -> Self:
        """Reads what `to_bytes`, the Rust library or the C interface wrote."""
        state = bytes(memoryview(state))
        # But for bfloat16, each type and kind has a length of its own. Decoding checks the rest.
        for dtype in [type_of(BFLOAT16)] if _native.is_bfloat16(state) else "dfe":
            for empty in (cls(dtype, kind) for kind in _KEEPS):
                if len(empty._record) == len(state):
                    return empty._absorb(state)
        raise ValueError("the bytes are not a whole state of float16, float32 or float64 terms")

    def __copy__(self) -> Self:
        return type(self)(self.dtype, self.kind).merge(self)

    def __add__(self, other: "Accumulator") -> Self:
        return self.__copy__().merge(other) if isinstance(other, Accumulator) else NotImplemented

    def __iadd__(self, other: "Accumulator") -> Self:
        return self.merge(other) if isinstance(other, Accumulator) else NotImplemented

    def __eq__(self, other: object) -> bool:
        return self._record == other._record if isinstance(other, Accumulator) else NotImplemented

    def __float__(self) -> float:
        return float(self.sum(np.float64))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_bytes, (self._record,)

    def __repr__(self) -> str:
        return f"<Accumulator({self.dtype}, {self.kind!r}): {self.count} terms, sum {self.sum()}>"

    def _require(self, method: str, *kinds: Kind) -> None:
        if self.kind not in kinds:
            raise TypeError(f"{method} needs Accumulator(kind={kinds[0]!r}), not {self.kind!r}")

    def _add(self, arguments: list[Any], on: str | None, threads: int | None) -> Self:
        operands = [classify(_gaps.unmasked(unwrapped(a))) for a in arguments]
        x, y = operands[0], operands[-1]
        if len(operands) == 2 and x.shape != y.shape:
            raise ValueError(f"the operands differ in shape: {x.shape} and {y.shape}")
        if present := [~np.ma.getmaskarray(a) for a in arguments if np.ma.is_masked(a)]:
            both = present[0] & present[-1]
            return self._add([np.asarray(a)[both] for a in operands], on, threads)
        job = replace(
            self._job, axes=tuple(range(len(x.shape))), on=on, threads=thread_limit(threads)
        )
        if any(map(is_dask, operands)):
            from . import _dask

            records = _dask.compute(job, _dask.accumulate(job, *operands), arguments)
            return self._absorb(records.tobytes())
        return self._absorb(_engine.accumulate(job, *operands).tobytes())

    def _absorb(self, record: bytes) -> Self:
        # Each process has its own lock, since a fork copies one that is held but not its holder.
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            self._record = _native.merge(self._job, self._record + record, 2)
        return self

    def _finish(self, op: Op, dtype: DTypeLike | None, rounding: Rounding, ddof: int = 0) -> Any:
        job = Job(op, self.dtype, result_type(dtype, self.dtype), ddof=ddof)
        result = np.empty(1, job.result)
        _native.finish(job, self._job, self._record, rounding, as_buffer(result))
        return result[0]
