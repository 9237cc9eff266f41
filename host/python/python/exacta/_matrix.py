"""A matrix that stays on a device from one product to the next."""

import os
import threading
import weakref
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._inputs import Terms, as_terms, term_type, thread_limit
from ._labelled import is_sparse, require_same_labels
from ._products import Task, dense, run_product


class _Place:
    """One process's connection to the place."""

    def __init__(self) -> None:
        self._process, self._lock, self._open = os.getpid(), threading.RLock(), _native.OpenPlace()

    def product(
        self, task: Task, allocate: Callable[[list[int]], NDArray[Any]]
    ) -> tuple[NDArray[Any], int]:
        with self._lock:
            return self._open.product(task, allocate)

    def close(self) -> None:
        # A fork copies a lock that is held, but not its holder.
        if self._process == os.getpid():
            with self._lock:
                self._open.close()


class ResidentMatrix:
    """A copy of `a` that stays on a device, so that each product sends only its vectors.

    The first product loads it, as does the first after a reset of the device. The results are
    those of `matmul` and `residual`, for every matrix and place that they take. Only float32 stays
    on a device, so give the vectors that type too.

    >>> import numpy as np, exacta
    >>> with exacta.ResidentMatrix(np.float32([[1e30, 1, -1e30]]), on="model") as a:
    ...     (a @ np.float32([1, 2, 1])).tolist()
    [2.0]
    """

    def __init__(self, a: Any, *, on: str | None = None, threads: int | None = None) -> None:
        if is_sparse(a):
            self._matrix = a.copy()
        else:
            values = dense(a)
            self._matrix = np.array(as_terms(values, term_type(values.dtype)), order="C")
        # It is kept only for its labels, which each vector's must match.
        self._labelled = None if isinstance(a, np.ndarray) or is_sparse(a) else a
        self._on, self._threads = on, thread_limit(threads)
        self._places: dict[int, _Place] = {}
        weakref.finalize(self, _close, self._places)

    def matmul(self, b: Any, add: Terms | None = None, *, dtype: DTypeLike | None = None) -> Any:
        """``a @ b + add``, as `exacta.matmul` gives it."""
        return self._product(b, add, False, dtype)

    def residual(self, x: Any, b: Terms, *, dtype: DTypeLike | None = None) -> Any:
        """``b - a @ x``, as `exacta.residual` gives it."""
        if b is None:
            raise TypeError("a residual needs b, and it is None")
        return self._product(x, b, True, dtype)

    def __matmul__(self, b: Any) -> Any:
        return self.matmul(b)

    def close(self) -> None:
        """Releases the device. A later product claims it, and loads the matrix, again."""
        _close(self._places)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _product(self, b: Any, add: Any, is_residual: bool, dtype: DTypeLike | None) -> Any:
        require_same_labels(self._labelled, b, matrix_product=True, added=add)
        place = self._places.get(os.getpid()) or self._places.setdefault(os.getpid(), _Place())
        a, on, threads = self._matrix, self._on, self._threads
        return run_product("matmul", a, b, add, is_residual, dtype, on, threads, place.product)


def _close(places: dict[int, _Place]) -> None:
    for place in list(places.values()):
        place.close()
