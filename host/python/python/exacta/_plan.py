"""The planner of `exacta plan`."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike

from . import _native
from ._inputs import thread_limit

# NumPy has no posits, and reads "f16" as a long double, so the command's names come first.
_OWN_NAMES = ("f64", "f32", "f16", "bf16", "posit32", "bposit32")
_NUMPY_NAMES = {"float64": "f64", "float32": "f32", "float16": "f16", "bfloat16": "bf16"}
_LONGEST = 2**63 - 1


@dataclass(frozen=True)
class Figure:
    """A time, and how it is known."""

    seconds: float | None
    #: "measured", "estimated", "bound" or "unknown".
    basis: str


@dataclass(frozen=True)
class Candidate:
    """One construction at one place. Its fields are the keys of `exacta plan --json`."""

    contract: str
    place: str
    eligible: bool
    reason: str | None
    seconds: float | None
    basis: str
    arithmetic: Figure
    transfer: Figure
    waiting: Figure
    overlaps: bool
    simulated: bool


@dataclass(frozen=True)
class Plan:
    """Each construction at each place, and the cheapest that is eligible."""

    candidates: tuple[Candidate, ...]
    chosen: Candidate | None


def plan(
    op: Literal["sum", "dot", "matmul"],
    shape: SupportsIndex | Sequence[SupportsIndex],
    dtype: DTypeLike = "f64",
    *,
    require: str | float = "exact",
    condition: float | None = None,
    on: str | Sequence[str] | None = None,
    threads: int | None = None,
) -> Plan:
    """Lists each construction at each place, and chooses the cheapest that is accurate enough.

    Parameters
    ----------
    shape
        The number of terms. For "matmul", (n, k, m) is n by k times k by m; n alone is square,
        and (n, k) is a matrix times a vector.
    dtype
        A floating type, or a format's name, such as "f32" or "posit32".
    require
        "exact", "reproducible", or the most relative error.
    condition
        A promise that sum(abs(terms)) / abs(sum(terms)) is at most this.
    on
        The places to list; by default "cpu", "cuda", "model" and "rtl".
    threads
        The most threads on the CPU; by default, one for small work and every core for large.
    """
    lengths = [operator.index(n) for n in np.ravel(np.array(shape, object))]
    # The engine refuses both ends of this range in its own words.
    work = op, [min(max(n, 0), _LONGEST) for n in lengths], _format_name(dtype)
    places = [on] if isinstance(on, str) else list(on or ())
    rows = _native.plan(work, str(require), condition, places, thread_limit(threads) or 0)
    candidates, chosen = [], None
    for contract, place, reason, figures, (overlaps, simulated, is_chosen) in rows:
        total, arithmetic, transfer, waiting = (Figure(*figure) for figure in figures)
        judged = contract, place, reason is None, reason, total.seconds, total.basis
        candidates.append(Candidate(*judged, arithmetic, transfer, waiting, overlaps, simulated))
        if is_chosen:
            chosen = candidates[-1]
    return Plan(tuple(candidates), chosen)


def _format_name(dtype: DTypeLike) -> str:
    if isinstance(dtype, str) and dtype in _OWN_NAMES:
        return dtype
    name = np.dtype(dtype).name
    return _NUMPY_NAMES.get(name, name)
