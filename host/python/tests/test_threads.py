"""Threads change no bit, and leave nothing behind."""

import math
import os
import signal
import threading

import exacta
import numpy as np
import pytest
from data import UNARY, scattered
from oracle import assert_same

LARGE = scattered((1500, 1500))


@pytest.mark.parametrize("axis", [None, 0, 1])
@pytest.mark.parametrize("op", [*UNARY, "dot"])
def test_any_number_of_threads_gives_the_same_bits(op, axis):
    arrays = [LARGE, LARGE[::-1]] if op == "dot" else [LARGE]
    options = {"axis": (0, 1) if axis is None else axis}
    alone = getattr(exacta, op)(*arrays, **options, threads=1)
    for threads in (None, 3, 10**30):
        assert_same(getattr(exacta, op)(*arrays, **options, threads=threads), alone)


def test_threads_lose_no_term():
    total = math.fsum(LARGE.ravel().tolist())
    assert exacta.sum(LARGE, threads=4) == total
    state = exacta.Accumulator().add(LARGE, threads=4)
    assert (state.count, state.sum()) == (LARGE.size, total)


@pytest.mark.parametrize(
    ("threads", "error"), [(0, ValueError), (-1, ValueError), (2.0, TypeError), ("2", TypeError)]
)
def test_a_bad_count_is_refused_even_for_few_terms(threads, error):
    with pytest.raises(error):
        exacta.sum(np.ones(3), threads=threads)


@pytest.mark.skipif(not os.path.isdir("/proc/self/task"), reason="it counts threads in /proc")
@pytest.mark.parametrize("threads", [1, 3])
def test_a_large_call_uses_the_threads_that_it_is_given(threads):
    def tasks():
        return set(os.listdir("/proc/self/task"))

    before, most = tasks(), 0
    endless = np.broadcast_to(0.1, 1 << 28)
    call = threading.Thread(target=exacta.sum, args=[endless], kwargs={"threads": threads})
    call.start()
    while call.is_alive():
        most = max(most, len(tasks() - before))
    assert most == threads


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_use_threads():
    total = exacta.sum(LARGE, threads=4)
    if (child := os.fork()) == 0:
        try:
            signal.alarm(60)
            os._exit(int(exacta.sum(LARGE, threads=4) != total))
        finally:
            os._exit(99)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 0
