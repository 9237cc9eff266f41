"""The standard supercontinuum, and a NumPy and SciPy solver that shares no code with Exacta's.

The Python package's tests take it as their oracle, and `waves.py` as its rival.
"""

import math
from typing import Any

import numpy as np
from scipy.fft import fft, fftfreq, ifft, irfft, rfft, rfftfreq
from scipy.integrate import RK45

# Dudley, Genty and Coen (2006), in picoseconds, metres and watts.
FIBRE: dict[str, Any] = {
    "betas": [
        -11.830e-3,
        8.1038e-5,
        -9.5205e-8,
        2.0737e-10,
        -5.3943e-13,
        1.3486e-15,
        -2.5495e-18,
        3.0524e-21,
        -1.7140e-24,
    ],
    "gamma": 0.11,
    "raman": (0.18, 0.0122, 0.032),
    "shock": 835 / (2 * math.pi * 299_792.458),
}


def launch(points: int, window: float) -> Any:
    time = (np.arange(points) / points - 0.5) * window
    return 100 / np.cosh(time * 2 * math.asinh(1) / 0.05) + 0j


def distance(a: Any, b: Any) -> float:
    return float(np.linalg.norm(a - b) / np.linalg.norm(b))


def solve(field: Any, window: float, length: float, rtol: float) -> Any:
    """The field at the end of `FIBRE`. Each step's error is held to `rtol` of the 2-norm."""
    points, (fraction, tau1, tau2) = len(field), FIBRE["raman"]
    d_dt = 2j * np.pi * fftfreq(points, window / points)
    terms = enumerate(FIBRE["betas"], start=2)
    linear = 1j * sum(beta / math.factorial(k) * (1j * d_dt).real ** k for k, beta in terms)
    # The response is the difference of two complex exponentials, and each has one pole.
    s = 2j * np.pi * rfftfreq(points, window / points) + 1 / tau2
    poles = (1 / (s - 1j / tau1) - 1 / (s + 1j / tau1)) / 2j
    response = 1 - fraction + fraction * (tau1**2 + tau2**2) / (tau1 * tau2**2) * poles
    gain = 1j * FIBRE["gamma"] * (1 + 1j * FIBRE["shock"] * d_dt)

    def slope(z: float, spectrum: Any) -> Any:
        turn = np.exp(linear * z)
        a = ifft(spectrum * turn, overwrite_x=True)
        a *= irfft(response * rfft(a.real**2 + a.imag**2), points)
        return gain * fft(a, overwrite_x=True) * turn.conj()

    start = fft(field)
    atol = rtol * np.linalg.norm(start) / math.sqrt(points)
    solver = RK45(slope, 0, start, length, rtol=1e-13, atol=atol)
    while solver.status == "running":
        solver.step()
    if solver.status != "finished":
        raise RuntimeError("SciPy's solver failed")
    return ifft(solver.y * np.exp(linear * length))
