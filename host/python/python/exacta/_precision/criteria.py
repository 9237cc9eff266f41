"""The criteria of `exacta precision`, on arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _native
from .._inputs import FLOAT64, as_terms, classify
from .._labelled import require_same_labels

# The most elements in one native call. Python handles signals, such as Ctrl-C, between two.
_PIECE = 1 << 20


@dataclass(frozen=True)
class _Judgement:
    #: "safe", "unsafe", "identical" or "undecided".
    verdict: str
    #: The cause of a verdict that does not come from comparing two figures.
    reason: str | None

    @property
    def safe(self) -> bool:
        return self.verdict == "safe"

    def __bool__(self) -> bool:
        return self.safe


@dataclass(frozen=True)
class SignalToNoise(_Judgement):
    """What `snr` found."""

    floor_db: float
    candidate_db: float
    #: The mean of candidate - baseline, which the verdict does not see.
    mean_difference: float
    #: The rms of baseline - refined, about its mean.
    floor_rms: float
    offset_exceeds_floor: bool


@dataclass(frozen=True)
class ErrorBudget(_Judgement):
    """What `budget` found."""

    ratio: float
    candidate_rms: float
    reference_rms: float


def snr(baseline: ArrayLike, refined: ArrayLike, candidate: ArrayLike) -> SignalToNoise:
    """Whether the candidate's noise is below the discretization's own.

    `refined` is the baseline with a finer step or grid, sampled on the same points.
    """
    field = _field(False, baseline=baseline, refined=refined, candidate=candidate)
    return SignalToNoise(*field.snr())


def budget(
    truth: ArrayLike,
    reference: ArrayLike,
    candidate: ArrayLike,
    *,
    factor: float = 2.0,
    phase: bool = False,
) -> ErrorBudget:
    """Whether the candidate's rms error is at most `factor` times the reference's.

    With `phase` the values are angles in radians, and each difference is wrapped.
    """
    field = _field(phase, truth=truth, reference=reference, candidate=candidate)
    return ErrorBudget(*field.budget(factor))


def values_of(run: object) -> NDArray[Any]:
    array = classify(run)
    if not isinstance(array, np.ndarray):
        raise TypeError("the precision criteria take arrays in host memory")
    return array


def _field(phase: bool, **runs: ArrayLike) -> _native.Field:
    origin, *others = runs.values()
    for other in others:
        require_same_labels(origin, other)
    arrays = [as_terms(values_of(run), FLOAT64) for run in runs.values()]
    if len({array.shape for array in arrays}) > 1:
        shapes = ", ".join(f"{name} {a.shape}" for name, a in zip(runs, arrays, strict=True))
        raise ValueError(f"the runs must hold the same points, but their shapes are {shapes}")
    flat = [array.ravel() for array in arrays]
    field = _native.Field(phase)
    for start in range(0, flat[0].size, _PIECE):
        field.add(*(values[start : start + _PIECE] for values in flat))
    return field
