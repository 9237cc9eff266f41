"""Hands a job's arrays to the engine. Results keep each reduced axis, at length 1."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _gpu, _gpu_calls, _native
from ._gaps import read
from ._inputs import FLOAT64, Operand, as_terms, classify, is_integer, term_type
from ._job import LIKE_CPU, Call, Job, Records, parts

#: The arrays, the axes to reduce, the place, and the most threads, where 0 is every core.
Work: TypeAlias = tuple[list[NDArray[Any]] | list[_gpu.Resident], tuple[int, ...], str, int]


def reduce(job: Job, *arrays: object) -> NDArray[Any]:
    """The results, rounded to nearest."""
    operands = [classify(a) for a in arrays]
    results = np.empty(_shape(job, operands), job.result)
    _native.reduce(job, _work(job, operands), parts(results))
    return results


def accumulate(job: Job, *arrays: object) -> Records:
    """The records of the results."""
    operands = [classify(a) for a in arrays]
    are_whole = any(isinstance(a, np.ndarray) and is_integer(a.dtype) for a in operands)
    if are_whole and job.terms == FLOAT64 and job.on in LIKE_CPU and all(map(_is_plain, operands)):
        call, arrays_read = Call(job.op, threads=job.threads), [read(a).native() for a in operands]
        records = _native.group_records(call, (arrays_read, job.axes, None))
    else:
        records = _native.accumulate(job, _work(job, operands))
    return np.frombuffer(records, job.record).reshape(_shape(job, operands))


def _is_plain(a: Operand) -> bool:
    """Whether it holds real numbers, in the host's memory."""
    return isinstance(a, np.ndarray) and term_type(a.dtype).kind != "c"


def _shape(job: Job, operands: list[Operand]) -> tuple[int, ...]:
    x, y = operands[0].shape, operands[-1].shape
    return job.kept(x if x == y else np.broadcast_shapes(x, y))


def _work(job: Job, operands: list[Operand]) -> Work:
    is_resident = _gpu.Resident in map(type, operands)
    if is_resident or job.on == "cuda":
        _gpu_calls.require_real(job.terms)
        _gpu.require_unforked()
    if is_resident:
        residents = _gpu_calls.check(job.on, _gpu.require(operands, job.terms))
        _gpu.order(residents, _gpu.LEGACY_STREAM)
        return residents, job.axes, "cuda", 1
    arrays = [parts(as_terms(np.asarray(a), job.terms)) for a in operands]
    # The norm of complex numbers is that of all their parts.
    axes = (*job.axes, arrays[0].ndim - 1) if job.op == "norm" else job.axes
    return arrays, axes, job.on or "cpu", job.threads or 0
