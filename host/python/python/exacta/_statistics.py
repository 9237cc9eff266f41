"""The methods that every accessor has."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from ._inputs import degrees, thread_limit
from ._job import AnyOp, Call


class Statistics(ABC):
    """The four statistics, each exact and rounded once.

    They skip NaN and nulls. They take the options of the library's own methods, and the package's
    `dtype`, `on` and `threads`.
    """

    #: What the library takes from the count in a variance, unless it is told otherwise.
    _DDOF: ClassVar[int]

    def sum(self, *arguments: Any, **options: Any) -> Any:
        """Integers give integers, and an OverflowError where the library would wrap."""
        return self._statistic(call_of("sum", options), *arguments, **options)

    def mean(self, *arguments: Any, **options: Any) -> Any:
        """Times and durations give their own type, to the nearest unit."""
        return self._statistic(call_of("mean", options), *arguments, **options)

    def var(self, *arguments: Any, **options: Any) -> Any:
        """It divides by ``n - ddof``, where `ddof` has the library's default."""
        call = call_of("var", options, options.pop("ddof", self._DDOF))
        return self._statistic(call, *arguments, **options)

    def std(self, *arguments: Any, **options: Any) -> Any:
        """The square root of the exact variance."""
        call = call_of("std", options, options.pop("ddof", self._DDOF))
        return self._statistic(call, *arguments, **options)

    @abstractmethod
    def _statistic(self, call: Call, *arguments: Any, **options: Any) -> Any: ...


def call_of(op: AnyOp, options: dict[str, Any], ddof: int = 0) -> Call:
    """Takes `on` and `threads` out of the options."""
    return Call(
        op, degrees(ddof), options.pop("on", None), thread_limit(options.pop("threads", None))
    )
