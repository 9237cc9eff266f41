"""Dask arrays with gaps, integers or groups. Each chunk gives compact states, which merge in a tree."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.core import flatten
from dask.highlevelgraph import HighLevelGraph

from . import _native, _values
from ._dask import without_empty_chunks
from ._gaps import Gapped, known, read
from ._job import Call, DType
from ._values import Keys


@dataclass(frozen=True)
class _States:
    """What stands for a chunk of results until they are rounded."""

    shape: tuple[int, ...]
    states: bytes


@dataclass(frozen=True)
class _Plan:
    call: Call
    axes: tuple[int, ...]
    result: DType
    #: For each array, whether it skips NaN.
    skipping: tuple[bool, ...]
    #: The number of groups, if the last two chunks are keys and their flags.
    groups: int | None

    def operands(self, chunks: tuple[Any, ...]) -> tuple[list[Gapped], Keys | None]:
        """The chunks come in twos: elements, and their flags or None."""
        arrays = []
        for data, flags, skips in zip(chunks[::2], chunks[1::2], self.skipping, strict=True):
            array = read(data, skips)
            arrays.append(array if flags is None else array.only(flags))
        return (arrays, None) if self.groups is None else (arrays[:-1], (arrays[-1], self.groups))

    def results(self, *chunks: Any) -> Any:
        arrays, keys = self.operands(chunks)
        return _values.grouped(self.call, arrays, self.axes, self.result, keys)

    def states(self, *chunks: Any) -> _States:
        arrays, keys = self.operands(chunks)
        states = _native.group_states(
            self.call, _values.work_of(self.call, arrays, self.axes, keys)
        )
        return _States(_values.shape_of_results(arrays, self.axes, keys), states)

    def scan(
        self, window: int | None, before: _States | None, chunk: Any, flags: Any = None
    ) -> Any:
        [values], _ = self.operands((chunk, flags))
        states = before.states if before else None
        return _values.running(self.call, values, self.axes[0], self.result, window, before=states)

    def merge(self, nested: Any, *, finishes: bool, **_: object) -> Any:
        # Dask also calls this with an empty array, to learn the type.
        if isinstance(nested, np.ndarray):
            return nested
        every = list(flatten([nested]))
        shape, states = every[0].shape, [(it.states, None) for it in every]
        if not finishes:
            count = math.prod(shape) * (2 if self.result.kind == "c" else 1)
            return _States(shape, _native.merge_states(self.call, states, count))
        with _values.room_for(self.call, shape, self.result) as (results, out):
            _native.finish_states(self.call, states, out)
        return results


def grouped(
    call: Call, arrays: list[Gapped], axes: tuple[int, ...], result: DType, keys: Keys | None
) -> Any:
    """As `_values.grouped`, lazily."""
    ndim = max(a.data.ndim for a in arrays)
    index = tuple(range(ndim))
    indexed = [(it, index[ndim - np.ndim(it) :]) for a in arrays for it in (a.data, a.present)]
    if keys:
        indexed += [(keys[0].data, axes), (keys[0].present, axes)]
    indexed = [
        (None, None) if a is None else (without_empty_chunks(da.asanyarray(a)), own)  # type: ignore[misc]
        for a, own in indexed
    ]
    skipping = tuple(a.skips_nan for a in arrays) + (False,) * bool(keys)
    # Dask keeps the cores busy with chunks already.
    call = replace(call, threads=call.threads or 1)
    plan = _Plan(call, axes, result, skipping, keys[1] if keys else None)
    is_whole = all(
        a.numblocks[own.index(axis)] == 1
        for a, own in indexed
        if own
        for axis in axes
        if axis in own
    )
    length, meta = keys[1] if keys else 1, np.zeros((0,) * ndim, result)
    chunks = da.blockwise(
        plan.results if is_whole else plan.states,
        index,
        *(argument for pair in indexed for argument in pair),
        adjust_chunks=dict.fromkeys(axes, length),
        meta=meta,
        token=f"exacta-{call.op}",
    )
    if is_whole:
        return chunks
    return da.reduction(
        chunks,
        chunk=_unchanged,
        combine=partial(plan.merge, finishes=False),
        aggregate=partial(plan.merge, finishes=True),
        axis=axes,
        keepdims=True,
        concatenate=False,
        output_size=length,
        dtype=result,
        meta=meta,
        name="exacta-merge",
    )


def _unchanged(chunk: object, **_: object) -> object:
    return chunk


def running(call: Call, values: Gapped, axis: int, result: DType, window: int | None) -> Any:
    """As `_values.running`, lazily."""
    known(values.data.shape)
    plan = _Plan(
        replace(call, threads=call.threads or 1), (axis,), result, (values.skips_nan,), None
    )
    data = without_empty_chunks(values.data)
    if window is not None:
        # A window borrows the end of the chunk before, which must be long enough.
        fewest = min(window, data.shape[axis])
        data = data.rechunk({axis: da.overlap.ensure_minimum_chunksize(fewest, data.chunks[axis])})
    flags = None if values.present is None else da.asanyarray(values.present).rechunk(data.chunks)
    meta = np.zeros((0,) * data.ndim, result)
    if window is None:
        return _cumulative(plan, data, flags, meta)
    arrays, scan = [it for it in (data, flags) if it is not None], partial(plan.scan, window, None)
    if data.numblocks[axis] == 1:
        return da.map_blocks(scan, *arrays, meta=meta, token=f"exacta-{call.op}")
    depths = [{axis: (window - 1, 0)}] * len(arrays)
    return da.map_overlap(
        scan, *arrays, depth=depths, boundary="none", meta=meta, token=f"exacta-{call.op}"
    )


def _cumulative(plan: _Plan, data: Any, flags: Any, meta: Any) -> Any:
    """Each chunk starts from the merged states of all those before it along the axis."""
    name, [axis] = f"exacta-running-{tokenize(plan, data, flags)}", plan.axes
    graph: dict[Any, Any] = {}
    for block in np.ndindex(data.numblocks):
        chunks = (data.name, *block), None if flags is None else (flags.name, *block)
        earlier = (*block[:axis], block[axis] - 1, *block[axis + 1 :])
        before = (f"{name}-through", *earlier) if block[axis] else None
        graph[name, *block] = (plan.scan, None, before, *chunks)
        graph[f"{name}-own", *block] = (plan.states, *chunks)
        own = [(f"{name}-own", *block), *([before] if before else [])]
        graph[f"{name}-through", *block] = (partial(plan.merge, finishes=False), own)
    sources = [it for it in (data, flags) if it is not None]
    return da.Array(
        HighLevelGraph.from_collections(name, graph, sources), name, data.chunks, meta=meta
    )
