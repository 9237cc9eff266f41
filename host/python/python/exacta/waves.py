"""A solver of the generalized nonlinear Schrödinger equation, in double, single or mixed precision.

Any consistent units serve. A spectrum holds the coefficients of A(T) = Σ Â(ω)·exp(-iωT) at the
ascending `frequencies`, with T = 0 at the first sample.
"""

import math
import operator
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Required, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._inputs import thread_limit
from ._job import parts

__all__ = ["EdgeWarning", "Ensemble", "Noise", "Solution", "ensemble", "frequencies", "propagate"]


class EdgeWarning(RuntimeWarning):
    """The field reached the edge of its time or frequency window, and wrapped around."""


@dataclass(frozen=True)
class Noise:
    """One photon in each mode, with a random phase.

    `carrier` is the angular frequency ω₀, and `photon_energy` is ħω₀ in units of |A|² times time.
    The model "launch" adds the noise to the field. In "carried", only the nonlinear term sees it.
    """

    carrier: float
    photon_energy: float
    seed: int = 0
    model: Literal["launch", "carried"] = "launch"


@dataclass(frozen=True, eq=False)
class Solution:
    """`field` and `spectrum` are at the end. `fields` and `spectra` have a row for each `z`."""

    field: NDArray[np.complex128]
    spectrum: NDArray[np.complex128]
    z: NDArray[np.float64]
    fields: NDArray[np.complex128]
    spectra: NDArray[np.complex128]
    steps: int


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Each shot's spectrum at the end, and the mean of |Â|² and |g₁₂| at each frequency."""

    spectra: NDArray[np.complex128]
    power: NDArray[np.float64]
    coherence: NDArray[np.float64]


class _Options(TypedDict, total=False):
    window: Required[float]
    length: Required[float]
    betas: ArrayLike
    dispersion: ArrayLike
    loss: ArrayLike
    gamma: float
    raman: tuple[float, float, float] | None
    shock: float | None
    precision: Literal["double", "single", "mixed"]
    rtol: float | None
    noise: Noise | None
    progress: Callable[[float], object] | None


def frequencies(points: int, window: float) -> NDArray[np.float64]:
    """The angular frequency of each value of a spectrum, as an offset from the carrier."""
    if not (0 < points <= 1 << 22 and 0 < window < math.inf):
        raise ValueError("points must be from 1 to 2^22, and the window positive and finite")
    return np.frombuffer(_native.wave_frequencies(points, window), np.float64)


def propagate(field: ArrayLike, *, planes: ArrayLike = (), **options: Unpack[_Options]) -> Solution:
    """Carries A(T), sampled evenly over `window`, along a fibre of this `length`.

    Each term of the equation is absent unless it is given:

    - `betas`: the Taylor coefficients of the dispersion, from β₂.
    - `dispersion`: a wavenumber at each of the `frequencies`, added to that series.
    - `loss`: the rate at which power decays, as one value or one for each frequency.
    - `gamma`, `raman=(f, tau1, tau2)` and `shock`: the nonlinear coefficient, the delayed
      response, and the time of self-steepening.
    - `noise`: a `Noise`.

    `precision` is "double", "single" or "mixed". `rtol` is the error that one step may make,
    relative to the field's 2-norm. `planes` lists the ascending distances at which to save the
    field. `progress` is called with the fraction that is done.
    """
    z = _reals("planes", planes)
    fields, spectra, steps, messages = _native.wave_run(_problem(field, **options), z.tolist())
    _warn(messages)
    a, b = _rows(fields, len(z) + 1), _rows(spectra, len(z) + 1)
    return Solution(a[-1], b[-1], z, a[:-1], b[:-1], steps)


def ensemble(
    field: ArrayLike, *, shots: int, threads: int | None = None, **options: Unpack[_Options]
) -> Ensemble:
    """Runs `propagate` for many shots of `noise`. No bit depends on the number of threads."""
    if not 0 <= operator.index(shots) < 1 << 63:
        raise ValueError(f"{shots} is not a number of shots")
    problem, limit = _problem(field, **options), thread_limit(threads) or 0
    spectra, power, coherence, messages = _native.wave_ensemble(problem, shots, limit)
    _warn(messages)
    return Ensemble(_rows(spectra, shots), np.frombuffer(power), np.frombuffer(coherence))


def _problem(field: ArrayLike, **options: Unpack[_Options]) -> dict[str, object]:
    if unknown := options.keys() - _Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    if missing := _Options.__required_keys__ - options.keys():
        raise TypeError(f"missing keyword argument {min(missing)!r}")
    if np.ndim(field) != 1 or np.ma.is_masked(field):
        raise ValueError("the field must have one axis, and no masked values")
    raman, noise = options.get("raman"), options.get("noise")
    if raman is not None and np.shape(raman) != (3,):
        raise ValueError("raman must be (f, tau1, tau2)")
    if noise and not 0 <= operator.index(noise.seed) < 1 << 64:
        raise ValueError(f"the seed must be from 0 to 2^64 - 1, not {noise.seed}")
    return {
        "field": parts(np.array(field, np.complex128)),
        "window": options["window"],
        "length": options["length"],
        "betas": _reals("betas", options.get("betas", ())),
        "dispersion": _reals("dispersion", options.get("dispersion", 0.0)),
        "loss": _reals("loss", options.get("loss", 0.0)),
        "gamma": options.get("gamma", 0.0),
        "raman": None if raman is None else tuple(raman),
        "shock": options.get("shock") or 0.0,
        "precision": options.get("precision", "double"),
        "rtol": options.get("rtol"),
        "noise": noise and (noise.model, noise.carrier, noise.photon_energy, noise.seed),
        "progress": options.get("progress"),
    }


def _reals(name: str, values: ArrayLike) -> NDArray[np.float64]:
    if np.iscomplexobj(values) or np.ndim(values) > 1:
        raise ValueError(f"{name} must be real, with at most one axis")
    return np.array(values, np.float64, ndmin=1)


def _rows(data: bytearray, count: int) -> NDArray[np.complex128]:
    return np.frombuffer(data, np.complex128).reshape(count, -1)


def _warn(messages: list[str]) -> None:
    for message in messages:
        warnings.warn(message, EdgeWarning, stacklevel=3)
