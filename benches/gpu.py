"""Times Exacta on a GPU, beside the inexact operations of PyTorch, CuPy and cuBLAS.

    pip install ./host/python && python benches/gpu.py    # with CuPy and PyTorch installed

Each time is of one whole call from Python, until its result is ready. Entrants take turns, and each
keeps its best round. TF32 is off.
"""

from collections.abc import Callable, Iterator
from functools import partial

import cupy
import exacta
import torch
from cupy import cublas
from timing import Job, heading, milliseconds, row
from torch import Tensor

TERMS = 2**28
SIDE = 4096

#: Makes terms of a shape, whose results lie along an axis.
Maker = Callable[[tuple[int, ...], int], Tensor]
#: A name, our call, PyTorch's, and the target.
Work = tuple[str, Job, Job, float]


def normal(dtype: torch.dtype, shape: tuple[int, ...], axis: int) -> Tensor:
    return torch.randn(shape, dtype=dtype, device="cuda")


def integers(dtype: torch.dtype, shape: tuple[int, ...], axis: int) -> Tensor:
    return torch.randint(-1000, 1001, shape, device="cuda").to(dtype)


def cancelling(dtype: torch.dtype, shape: tuple[int, ...], axis: int) -> Tensor:
    """Along the axis, the second half is the first half negated, but for one small term."""
    x = normal(dtype, shape, axis)
    first, second = x.chunk(2, axis)
    first.select(axis, 0).mul_(2**-20)
    second.copy_(-first)
    second.select(axis, 0).zero_()
    return x


def twice(x: Tensor) -> Tensor:
    """With equal halves, so that cancelling terms still cancel when they meet it."""
    half = x[: len(x) // 2]
    return torch.cat([half, half])


def works(dtype: torch.dtype, make: Maker, other: Maker) -> Iterator[Work]:
    """`other` makes the second factors."""
    for shape, size in [((SIDE, SIDE), "4096²"), ((2**20, 16), "2^20 x 16")]:
        for axis, line in [(1, "row"), (0, "column")]:
            x = make(shape, axis)
            out = x.sum(axis)
            ours, theirs = (partial(it.sum, x, axis, out=out) for it in (exacta, torch))
            yield f"{line} sums, {size}", ours, theirs, 1.5
    short = make((2**16,), 0)
    yield "sum of 2^16", lambda: exacta.sum(short), lambda: short.sum().item(), 1.3

    a, v, b = make((SIDE, SIDE), 1), twice(other((SIDE,), 0)), twice(other((SIDE, SIDE), 0))
    yield "matrix x vector, 4096²", lambda: exacta.matmul(a, v), lambda: a @ v, 1.3
    target = 5 if dtype == torch.float64 else 1.3
    yield "product, 4096²", lambda: exacta.matmul(a, b), lambda: a @ b, target

    long = make((TERMS,), 0)
    yield "cumsum of 2^28", lambda: exacta.cumsum(long, 0), lambda: long.cumsum(0), 2
    terms = make((2**26,), 0)
    for power in (3, 6):
        keys = twice(torch.randint(10**power, (2**26,), device="cuda"))
        ours = partial(exacta.aggregate, keys, terms, size=10**power)
        theirs = partial(index_add, keys, terms, 10**power)
        yield f"2^26 terms into 10^{power} groups", ours, theirs, 2


def index_add(keys: Tensor, terms: Tensor, size: int) -> Tensor:
    return terms.new_zeros(size).index_add_(0, keys, terms)


def timed(*jobs: Job) -> list[float]:
    def finish(job: Job) -> None:
        # A number on the host is ready already.
        if isinstance(job(), Tensor):
            torch.cuda.synchronize()

    torch.cuda.synchronize()
    return milliseconds(*[partial(finish, job) for job in jobs], rounds=30)


def many_results(dtype: torch.dtype) -> None:
    heading(f"{torch.cuda.get_device_name()}, {dtype}".replace("torch.", ""))
    usual, whole, hard = (partial(it, dtype) for it in (normal, integers, cancelling))
    # Each entrant has arrays of its own, so that none finds what another has left in the cache.
    makers = [(usual, usual), (usual, usual), (hard, usual), (whole, whole)]
    for (name, ours, _, target), theirs, *awkward in zip(
        *[works(dtype, *it) for it in makers], strict=True
    ):
        own, rival, *others = timed(ours, theirs[2], *[it[1] for it in awkward])
        row(name, [own, rival], "torch", target)
        for data, time in zip(["cancelling", "integers"], others, strict=True):
            row(f"  {data}", [time, own], "normal data", 5)


def race(work: str, ours: Job, **rivals: Job) -> None:
    own, *others = timed(ours, *rivals.values())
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
    torch.manual_seed(1)
    torch.backends.cuda.matmul.allow_tf32 = False
    many_results(torch.float32)
    many_results(torch.float64)
    heading("One result of 2^28 terms")
    for dtype, spread in [("f8", 0), ("f8", 60), ("f8", 1000), ("f4", 0), ("f4", 100)]:
        reductions(dtype, spread)
    propagator()
