"""`explore`: runs a model with each region lowered in turn, and judges its fields."""

import contextlib
import math
import operator
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from types import FunctionType, MethodType
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .criteria import SignalToNoise, snr, values_of
from .errors import LoweringError, name_of
from .formats import Format
from .lowering import lower
from .region import ORIGINALS, with_code

Model: TypeAlias = Callable[[], ArrayLike | Mapping[str, ArrayLike]]
_Fields: TypeAlias = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Trial:
    """The model with one region in one format."""

    region: str
    dtype: str
    fields: dict[str, SignalToNoise]
    #: The model's time as written over its time with the region lowered, casts and checks included.
    speedup: float

    @property
    def safe(self) -> bool:
        """Whether some field is safe, and each other one is safe or identical."""
        return {it.verdict for it in self.fields.values()} - {"identical"} == {"safe"}

    def __bool__(self) -> bool:
        return self.safe


@dataclass(frozen=True)
class Report:
    """What `explore` found. It prints as a table."""

    trials: tuple[Trial, ...]

    def __str__(self) -> str:
        rows = [["region", "dtype", "field", "verdict", "floor_db", "candidate_db", "speedup"]]
        notes = []
        for trial in self.trials:
            for name, it in trial.fields.items():
                figures = f"{it.floor_db:.1f}", f"{it.candidate_db:.1f}", f"{trial.speedup:.2f}"
                rows.append([trial.region, trial.dtype, name, it.verdict, *figures])
                subject = f"{trial.region} in {trial.dtype}, field {name}"
                if it.reason:
                    notes.append(f"note: {subject}: {it.reason}")
                if it.safe and it.offset_exceeds_floor:
                    notes.append(
                        f"warning: {subject}: the mean difference, {it.mean_difference:.3e}, "
                        f"exceeds the floor's rms, {it.floor_rms:.3e}, and the verdict ignores it"
                    )
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join([*("  ".join(map(str.ljust, r, widths)).rstrip() for r in rows), *notes])


def explore(
    model: Model,
    refined: Model,
    regions: Iterable[Callable[..., Any]],
    dtypes: Iterable[DTypeLike] = ("float32",),
    *,
    repeats: int = 3,
) -> Report:
    """Judges the model by `snr`, with each of the regions lowered to each of the formats in turn.

    `model()` returns an array, or a dictionary of named ones. `refined()` returns the same fields on
    the same points, from a finer step or grid. A region is a Python function that the model calls.
    Each time is the best of `repeats` runs.
    """
    if callable(regions) or isinstance(dtypes, str | type | np.dtype):
        raise TypeError("regions and dtypes must be lists")
    functions, formats = [_function(it) for it in regions], [Format(it) for it in dtypes]
    if not functions or not formats:
        raise ValueError("give at least one region and one dtype")
    if operator.index(repeats) < 1:
        raise ValueError(f"repeats must be at least 1, not {repeats}")
    baseline, finer = _run(model)[0], _run(refined)[0]
    _require_same_points(baseline, finer, "the refined model")

    def trial(function: FunctionType, narrow: Format) -> Trial:
        wide_time = narrow_time = math.inf
        for _ in range(repeats):
            # An overflow in the narrow format shows in the verdict.
            with _lowered_everywhere(function, narrow), np.errstate(all="ignore"):
                candidate, seconds = _run(model)
            narrow_time = min(narrow_time, seconds)
            again, seconds = _run(model)
            wide_time = min(wide_time, seconds)
            _require_repeated(baseline, again)
        _require_same_points(baseline, candidate, f"the model in {narrow.name}")
        fields = {name: snr(baseline[name], finer[name], candidate[name]) for name in baseline}
        return Trial(function.__qualname__, narrow.name, fields, wide_time / narrow_time)

    return Report(tuple(trial(function, narrow) for function in functions for narrow in formats))


def _function(region: Any) -> FunctionType:
    function = region.__func__ if isinstance(region, MethodType) else region
    if not isinstance(function, FunctionType):
        raise LoweringError(f"a region must be a Python function or method, not {name_of(region)}")
    if function in ORIGINALS:
        raise LoweringError(f"{name_of(region)} is lowered already; pass the original")
    return function


def _run(model: Model) -> tuple[_Fields, float]:
    start = time.perf_counter()
    result = model()
    seconds = time.perf_counter() - start
    fields: _Fields = {}
    for name, run in result.items() if isinstance(result, Mapping) else [("result", result)]:
        # The model may use the same memory for its next run.
        values = values_of(run).copy()
        if values.dtype.kind == "O":
            raise TypeError("a model must return an array of numbers, or a dictionary of them")
        if values.dtype.kind == "c":
            fields |= {f"{name}.real": values.real, f"{name}.imag": values.imag}
        else:
            fields[str(name)] = values
    return fields, seconds


def _require_same_points(baseline: _Fields, other: _Fields, name: str) -> None:
    expected, found = ({key: it.shape for key, it in run.items()} for run in (baseline, other))
    if found != expected:
        raise ValueError(f"{name} must give the fields and shapes {expected}, but gave {found}")


def _require_repeated(baseline: _Fields, again: _Fields) -> None:
    for name, values in baseline.items():
        if name not in again or not np.array_equal(values, again[name], equal_nan=True):
            raise ValueError(
                f"two runs of the model as written differ in the field {name}; "
                "seed its random numbers, and start each run from fresh arrays"
            )


@contextlib.contextmanager
def _lowered_everywhere(function: FunctionType, narrow: Format) -> Iterator[None]:
    """Swaps the function's code, so that a call by any name or reference reaches the lowered one."""
    code = function.__code__
    original = with_code(function, code)
    lowered = lower(original, narrow.real)
    is_called = False
    errors = []

    def redirected(*arguments: Any, **options: Any) -> Any:
        nonlocal is_called
        is_called = True
        try:
            return lowered(*arguments, **options)
        except LoweringError as error:
            errors.append(error)
            raise

    # New code must close over as many variables as the old code did, though it never reads them.
    cells = "".join(f"cell{index}, " for index in range(len(code.co_freevars)))
    body = f"'target'.__call__(*a, **k) if a is not None else [{cells}]"
    stub = eval(f"lambda {cells}: lambda *a, **k: {body}")(*code.co_freevars).__code__
    constants = tuple(redirected if it == "target" else it for it in stub.co_consts)
    ORIGINALS[function] = original
    function.__code__ = stub.replace(co_consts=constants)
    try:
        yield
    finally:
        function.__code__ = code
        del ORIGINALS[function]
    # The model may have caught the error, and gone on in float64.
    if errors:
        raise errors[0]
    if not is_called:
        raise LoweringError(
            f"the model did not call {name_of(function)} in this process, so nothing was lowered"
        )
