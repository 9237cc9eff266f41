"""Times rivals in turns, and prints the best round of each."""

import math
import time
from collections.abc import Callable

Job = Callable[[], object]


def milliseconds(
    *jobs: Job, rounds: int = 9, calls: int = 1, clock: Callable[[], float] = time.perf_counter
) -> list[float]:
    best = [math.inf] * len(jobs)
    for _ in range(rounds):
        for index, job in enumerate(jobs):
            start = clock()
            for _ in range(calls):
                job()
            best[index] = min(best[index], 1e3 * (clock() - start) / calls)
    return best


def heading(title: str) -> None:
    print(f"{title:<38} {'ms':>7} {'rival':<13} {'ms':>7}  ratio        target")


def row(work: str, times: list[float], rival: str, target: float | None = None) -> None:
    ours, theirs = times
    verdict = "" if target is None else f"{target:>5}" + "  missed" * (ours / theirs > target)
    print(
        f"  {work:<36} {ours:7.3g} {rival:<13} {theirs:7.3g} {ours / theirs:6.2f} x time  {verdict}"
    )
