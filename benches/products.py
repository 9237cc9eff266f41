"""Times matrix products beside OpenBLAS, through NumPy and SciPy, on equally many threads.

    pip install ./host/python scipy threadpoolctl && python benches/products.py [PART]...

Entrants take turns, and each keeps its best round.
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

import exacta
import numpy as np
import scipy.sparse
from threadpoolctl import threadpool_info, threadpool_limits
from timing import heading, milliseconds, row

RNG = np.random.default_rng(1)
GEMM_TARGETS = {np.float32: 2.6, np.float64: 5.0}


def normal(*shape: int, dtype: Any = np.float64) -> np.ndarray:
    return RNG.standard_normal(shape).astype(dtype)


def against_blas(a: Any, b: np.ndarray, threads: int, rounds: int = 9) -> list[float]:
    return milliseconds(partial(exacta.matmul, a, b, threads=threads), lambda: a @ b, rounds=rounds)


def dense(threads: int) -> None:
    for dtype, target in GEMM_TARGETS.items():
        for n, rounds in [(512, 15), (2048, 5)]:
            a, b = normal(2, n, n, dtype=dtype)
            times = against_blas(a, b, threads, rounds)
            row(f"{dtype.__name__}, {n}²", times, "NumPy", target)


def thin(threads: int) -> None:
    for dtype in GEMM_TARGETS:
        a, x = normal(4096, 4096, dtype=dtype), normal(4096, dtype=dtype)
        for order, matrix in [("C", a), ("Fortran", a.T)]:
            times = against_blas(matrix, x, threads)
            row(f"{dtype.__name__}, 4096² x vector, {order}", times, "NumPy", 1.5)
    n = 10**6
    bands = [-10_000, -100, -1, 0, 1, 100, 10_000]
    stencil = scipy.sparse.diags_array([normal(n - abs(at)) for at in bands], offsets=bands)
    places = RNG.integers(n, size=(2, 7 * n), dtype=np.int32)
    scattered = scipy.sparse.coo_array((normal(7 * n), places), shape=(n, n))
    for name, matrix in [("a stencil", stencil), ("at random", scattered)]:
        row(f"CSR x vector, {name}", against_blas(matrix.tocsr(), normal(n), 1), "SciPy", 2)
    for dtype in GEMM_TARGETS:
        signal, taps = normal(n, dtype=dtype), normal(64, dtype=dtype)
        ours = partial(exacta.convolve, signal, taps, threads=1)
        times = milliseconds(ours, partial(np.convolve, signal, taps))
        row(f"{dtype.__name__}, 10^6 samples, 64 taps", times, "NumPy", 2)
        a, b = normal(2, 10**5, 4, 4, dtype=dtype)
        times = against_blas(a, b, 1)
        row(f"{dtype.__name__}, 10^5 products of 4 x 4", times, "NumPy", 2)


def scaled(a: np.ndarray, axis: int, spread: int) -> np.ndarray:
    return np.ldexp(a, np.expand_dims(RNG.integers(-spread, spread + 1, len(a)), axis))


def awkward(threads: int) -> None:
    n = 1024
    for dtype, spread in [(np.float32, 50), (np.float64, 100)]:
        a, b = normal(2, n, n, dtype=dtype)
        pairs = {
            "A·A⁻¹": (a, np.linalg.inv(a)),
            "small integers": (np.round(a), np.round(b)),
            "90 % zeros": (a * (RNG.random(a.shape) < 0.1), b * (RNG.random(b.shape) < 0.1)),
            "triangular": (np.tril(a), np.tril(b)),
            f"scaled over 2^±{spread}": (scaled(a, 1, spread), scaled(b, 0, spread)),
        }
        if dtype is np.float32:
            pairs["scaled over 2^±100"] = scaled(a, 1, 100), scaled(b, 0, 100)
        for name, pair in pairs.items():
            jobs = (partial(exacta.matmul, *it, threads=threads) for it in (pair, (a, b)))
            row(f"{dtype.__name__}, {n}², {name}", milliseconds(*jobs, rounds=3), "normal data", 4)


def growth(threads: int) -> None:
    for dtype in GEMM_TARGETS:
        pairs = (normal(2, n, n, dtype=dtype) for n in (4096, 1024))
        jobs = (partial(exacta.matmul, *pair, threads=threads) for pair in pairs)
        large, small = milliseconds(*jobs, rounds=1)
        row(f"{dtype.__name__}, 4096²", [large, 64 * small], "64 x 1024²")


def main() -> None:
    parts: list[Callable[[int], None]] = [dense, thin, awkward, growth]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(part.__name__ for part in parts))
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    with threadpool_limits(args.threads):
        blas = next(it for it in threadpool_info() if it["user_api"] == "blas")
        print(f"{blas['internal_api']} {blas['version']}, {blas.get('architecture')} kernel")
        for part in parts:
            if part.__name__ in (args.parts or [part.__name__]):
                heading(f"Products, {part.__name__}")
                part(args.threads)


if __name__ == "__main__":
    main()
