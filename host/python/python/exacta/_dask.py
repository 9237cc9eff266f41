"""Dask arrays. Each chunk gives exact records, which merge in a tree and are rounded once."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from numpy.typing import NDArray

from . import _engine
from ._inputs import is_dask
from ._job import LIKE_CPU, DType, Job, Records


def reduce(job: Job, *arrays: object) -> da.Array:
    """As `_engine.reduce`, lazily."""
    operands = _operands(arrays)
    if all(a.numblocks[axis] == 1 for a in operands for axis in job.axes):
        return _per_chunk(job, _engine.reduce, job.result, operands)
    meta = _meta(operands[0].ndim, job.result)
    results: da.Array = accumulate(job, *operands).map_blocks(job.finish, meta=meta)
    return results


def accumulate(job: Job, *arrays: object) -> da.Array:
    """As `_engine.accumulate`, lazily."""
    records = _per_chunk(job, _engine.accumulate, job.record, _operands(arrays))
    merged: da.Array = da.reduction(
        records,
        chunk=_unchanged,
        aggregate=partial(_merge, job),
        axis=job.axes,
        keepdims=True,
        dtype=job.record,
        meta=_meta(records.ndim, job.record),
        name="exacta-merge",
    )
    return merged


def compute(job: Job, lazy: da.Array, arguments: Iterable[object]) -> NDArray[Any]:
    """Unless the caller passed a Dask array, the device is this process's, one chunk at a time."""
    local = job.on not in LIKE_CPU and not any(map(is_dask, arguments))
    return np.asarray(lazy.compute(scheduler="sync" if local else None))


def _operands(arrays: tuple[object, ...]) -> list[da.Array]:
    operands = [da.asarray(a) for a in arrays]
    if len(operands) == 1:
        return operands
    return [without_empty_chunks(a) for a in operands]


def without_empty_chunks(a: da.Array) -> da.Array:
    """Dask cannot align those with another array's, and may repeat a chunk in their place."""
    chunks = tuple(tuple(n for n in axis if n != 0) or (0,) for axis in a.chunks)
    return a if chunks == a.chunks else a.rechunk(chunks)


def _per_chunk(job: Job, function: Any, dtype: DType, operands: list[da.Array]) -> da.Array:
    # Dask keeps the cores busy with chunks already.
    job = replace(job, threads=job.threads or 1)
    index = tuple(range(operands[0].ndim))
    chunks: da.Array = da.blockwise(
        partial(function, job),
        index,
        *(argument for a in operands for argument in (a, index)),
        adjust_chunks=dict.fromkeys(job.axes, 1),
        meta=_meta(len(index), dtype),
        token=f"exacta-{job.op}",
    )
    return chunks


def _meta(ndim: int, dtype: DType) -> NDArray[Any]:
    return np.zeros((0,) * ndim, dtype)


def _unchanged(records: Records, **_: object) -> Records:
    return records


def _merge(job: Job, records: Records, **_: object) -> Records:
    return job.merge(records) if records.size else np.zeros(job.kept(records.shape), job.record)
