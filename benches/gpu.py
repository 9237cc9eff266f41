"""Times reductions of 2^28 terms on a GPU, beside the inexact ones of CuPy, PyTorch and cuBLAS.

    pip install ./host/python && python benches/gpu.py    # with CuPy and PyTorch installed

Each time is of the whole call from Python, until the result is on the host. Entrants take turns,
and each keeps its best round.
"""

import cupy
import exacta
import torch
from cupy import cublas
from timing import Job, heading, milliseconds, row

TERMS = 2**28


def race(work: str, ours: Job, **rivals: Job) -> None:
    own, *others = milliseconds(ours, *rivals.values(), rounds=30)
    for name, theirs in zip(rivals, others, strict=True):
        row(work, [own, theirs], name)


def scattered(dtype: str, spread: int, seed: int) -> cupy.ndarray:
    """Normally distributed, and scaled over 2^±spread."""
    random = cupy.random.default_rng(seed)
    exponents = random.integers(-spread, spread + 1, TERMS, dtype="int32")
    return cupy.ldexp(random.standard_normal(TERMS), exponents).astype(dtype)


def reductions(dtype: str, spread: int) -> None:
    x, y = (scattered(dtype, spread, seed) for seed in (1, 2))
    a, b = torch.from_dlpack(x), torch.from_dlpack(y)
    race(
        f"sum, {dtype}, 2^±{spread}",
        lambda: exacta.sum(x),
        cupy=lambda: x.sum().item(),
        torch=lambda: a.sum().item(),
    )
    race(
        f"dot, {dtype}, 2^±{spread}",
        lambda: exacta.dot(x, y),
        cublas=lambda: cublas.dot(x, y).item(),
        torch=lambda: a.dot(b).item(),
    )


def propagator() -> None:
    x, theta = cupy.linspace(-80, 80, TERMS), cupy.linspace(-1e4, 1e4, TERMS)
    fused = cupy.ElementwiseKernel(
        "float64 x, float64 theta",
        "complex64 z",
        "double s, c, m = exp(x); sincos(theta, &s, &c); z = complex<float>(m * c, m * s)",
    )
    race(
        "propagator",
        lambda: exacta.propagator.exp(x, theta),
        cuda_f64=lambda: fused(x, theta)[0].item(),
    )


if __name__ == "__main__":
    heading(torch.cuda.get_device_name())
    for dtype, spread in [("f8", 0), ("f8", 60), ("f8", 1000), ("f4", 0), ("f4", 100)]:
        reductions(dtype, spread)
    propagator()
