"""The files of the command's `--save`, as accumulators."""

import copy
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from . import _native
from ._accumulator import Accumulator, Kind
from ._job import type_of

Path: TypeAlias = str | os.PathLike[str]

_KINDS: dict[str, Kind] = {"sum": "sum", "dot": "dot", "stats": "moments"}


class Saved(dict[Any, Accumulator]):
    """What `load` read: an accumulator for each column, or for each ``(*key, column)``.

    Attributes
    ----------
    by
        The names of the parts of a key. There are none without groups.
    parts
        The ids of the runs that went into it. `save` keeps them, so that none is counted twice.
    """

    __module__ = "exacta"

    by: tuple[str, ...] = ()
    parts: tuple[str, ...] = ()
    _like: Accumulator | None = None

    # A plain dict would forget the parts, and a later merge could then count them twice.
    def copy(self) -> "Saved":
        return copy.copy(self)

    def __or__(self, other: Any) -> Any:
        joined = self.copy()
        joined.update(other)
        return joined


def load(*paths: Path) -> Saved:
    """Reads files that `save` or the command's `--save` wrote, and joins them as `exacta merge` does.

    A file that is damaged, or is of another reduction, and a part that comes twice, are a ValueError.
    """
    letter, reduction, (by, columns, keys, parts), records = _native.load(paths)
    if len(set(columns)) < len(columns):
        raise ValueError(f"two columns have one name, among {columns}; use `exacta merge`")
    names = ((*key, column) if by else column for key in keys for column in columns)
    dtype, kind = type_of(letter), _KINDS[reduction]
    saved = Saved(zip(names, (Accumulator(dtype, kind)._absorb(it) for it in records), strict=True))
    saved.by, saved.parts, saved._like = tuple(by), tuple(parts), Accumulator(dtype, kind)
    return saved


def save(
    path: Path,
    totals: Accumulator | Mapping[Any, Accumulator],
    *,
    by: str | Sequence[str] = (),
    part: str | None = None,
    like: Accumulator | None = None,
) -> None:
    """Writes accumulators of one type and kind as a file for `load` and `exacta merge`.

    Parameters
    ----------
    path
        It replaces only an older state. If that has parts which the new one lacks, it is kept
        beside it, with a warning.
    totals
        One accumulator, which merges with any lone column; or one for each column's name; or with
        `by`, one for each ``(*key, column)``. Names and keys are strings.
    by
        The names of the parts of a key, as the command's `--by` gives them.
    part
        The id of this run, by which a merge refuses to count it twice; by default, a random one.
    like
        An accumulator of the type and kind, for a part that may have no groups.
    """
    if isinstance(totals, Accumulator):
        # The command names a column that has no header by its number.
        totals = {"1*2" if totals.kind == "dot" else "1": totals}
    by = (by,) if isinstance(by, str) else tuple(by)
    parts: tuple[str, ...] = ()
    if isinstance(totals, Saved):
        by, parts, like = by or totals.by, totals.parts, like or totals._like
    table = {_name(name, by): total for name, total in totals.items()}
    first = next(iter(table.values()), like)
    if first is None:
        raise ValueError("there is no accumulator to save; give the type and kind with like=")
    if not all(isinstance(it, Accumulator) and it._job == first._job for it in table.values()):
        raise TypeError("the totals must be accumulators of one type and kind")

    keys, columns = _distinct(name[:-1] for name in table), _distinct(name[-1] for name in table)
    if not table:
        keys, columns = [] if by else [()], ["1"]
    empty = Accumulator(first.dtype, first.kind)
    records = [table.get((*key, column), empty).to_bytes() for key in keys for column in columns]
    if note := _native.save(
        path, first._job, (by, columns, keys if by else [], parts), records, part
    ):
        warnings.warn(note, stacklevel=2)


def _name(name: object, by: tuple[str, ...]) -> tuple[str, ...]:
    """A key's text is not guessed, since 1 and 1.0 would then miss the command's groups."""
    cells = name if isinstance(name, tuple) else (name,)
    if len(cells) != len(by) + 1 or not all(isinstance(cell, str) for cell in cells):
        form = f"a tuple of strings, ({', '.join(by)}, column)" if by else "a string"
        raise TypeError(f"the name of a total must be {form}, not {name!r}")
    return cells


def _distinct(items: Iterable[Any]) -> list[Any]:
    return list(dict.fromkeys(items))
