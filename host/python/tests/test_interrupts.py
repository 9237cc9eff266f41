"""Signals and forks. A call that ignored a signal here would run for days."""

import faulthandler
import os
import signal
import subprocess
import sys
import threading

import exacta
import numpy as np
import pytest
from exacta import _native, propagator


def endless(*shape, row=1):
    return np.broadcast_to(np.ones(row), (*shape, row))


@pytest.fixture
def interrupted():
    """Checks that Ctrl-C ends a call."""

    def check(call):
        # This timer counts processor time, so the call has begun however busy the machine is.
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
        with pytest.raises(KeyboardInterrupt):
            call()

    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    faulthandler.dump_traceback_later(120, exit=True, file=sys.__stderr__)
    yield check
    faulthandler.cancel_dump_traceback_later()
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    signal.signal(signal.SIGVTALRM, previous)


@pytest.mark.parametrize(
    "call",
    [
        lambda: exacta.sum(endless(10**15)),
        lambda: exacta.sum(endless(10**14), threads=1),
        lambda: exacta.sum(endless(10**14), threads=4),
        lambda: exacta.sum(endless(100, 10**12), axis=(1, 2), threads=4),
        lambda: exacta.var(endless(10**12, row=1000)),
        lambda: exacta.dot(endless(10**6, row=10**6), endless(10**6, row=10**6), axis=1),
        lambda: exacta.mean(endless(10**6, 10**6, row=32).T, axis=(1, 2)),
        lambda: exacta.dot(endless(10**12, row=64), endless(10**12, row=64), axis=0),
        lambda: exacta.sum(endless(10**15), on="model"),
    ],
)
def test_a_reduction_ends(interrupted, call):
    interrupted(call)


def test_a_product_on_the_lanes_ends_and_its_handle_goes_on(interrupted):
    a = np.broadcast_to(np.float32(1), (16, 10**13))
    interrupted(lambda: exacta.matmul(a, a.T, on="model"))
    resident = exacta.ResidentMatrix(a[:, :4000], on="model")
    interrupted(lambda: resident @ np.broadcast_to(np.float32(1), (4000, 10**6)))
    assert (resident @ a[0, :4000]).tolist() == [4000] * 16


def test_columns_side_by_side_end(interrupted):
    size = 10**6
    columns = np.lib.stride_tricks.as_strided(np.ones(6 * size), (size, size, 32), (24, 16, 8))
    interrupted(lambda: exacta.sum(columns, (0, 1)))


@pytest.mark.parametrize("on", ["cpu", "model"])
def test_an_interrupted_add_adds_nothing(interrupted, on):
    total = exacta.Accumulator(kind="moments").add([1.0, 2.0])
    interrupted(lambda: total.add(endless(10**15), on=on))
    assert (total.count, total.sum()) == (2, 3)
    assert total.add(4.0).sum() == 7


@pytest.mark.parametrize("name", ["exp", "exp_and_inverse", "multiply"])
def test_the_propagator_ends_between_pieces_and_leaves_the_state(monkeypatch, name):
    native, sizes = getattr(_native, name), []

    def signalled(x, *others):
        sizes.append(x.size)
        native(x, *others)
        if len(sizes) == 2:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(propagator, "_PIECE", 10)
    monkeypatch.setattr(_native, name, signalled)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    state = np.ones(100, np.complex64)
    try:
        with pytest.raises(KeyboardInterrupt):
            getattr(propagator, name)(np.ones(100), 1.0, state if name == "multiply" else "F")
    finally:
        signal.signal(signal.SIGINT, previous)
    assert sizes == [10, 10]
    assert (state == 1).all()


# The handler raises only while a socket of the link is open, which is while the call still waits.
SILENT_DEVICE = """
import signal, sys, exacta
def handler(*_):
    if len(open("/proc/net/packet").readlines()) > 1:
        sys.exit("interrupted on AF_PACKET")
signal.signal(signal.SIGALRM, handler)
signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
try:
    exacta.sum([1.0], on=sys.argv[1])
finally:
    signal.setitimer(signal.ITIMER_REAL, 0)
"""


@pytest.mark.parametrize(
    ("place", "words"),
    [
        ("eth:near/packet", "interrupted on AF_PACKET"),
        ("eth:near@02:45:58:41:00:01/auto", "interrupted on AF_PACKET"),
        ("eth:near/xdp", "DeviceError: AF_XDP"),
    ],
)
def test_a_wait_on_the_chosen_link_ends(place, words):
    # A user namespace allows AF_PACKET on its own veth pair, and no XDP program.
    lab = ["unshare", "--user", "--map-root-user", "--net", "sh", "-ec"]
    cable = "ip link add near up type veth peer name far; ip link set far up"
    if sys.platform != "linux" or subprocess.run([*lab, cable], check=False).returncode:
        pytest.skip("it needs a user namespace with a veth pair")
    carrier = "until ip link show near | grep -q 'state UP'; do sleep 0.05; done"
    program = [*lab, f'{cable}; {carrier}; exec "$@"', "sh", sys.executable, "-c", SILENT_DEVICE]
    done = subprocess.run(
        [*program, place], capture_output=True, text=True, timeout=120, check=False
    )
    assert words in done.stderr


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_forked_during_an_add_can_add(monkeypatch):
    total, merge = exacta.Accumulator().add(1.0), _native.merge
    inside, forked = threading.Event(), threading.Event()

    def paused(*arguments):
        if not inside.is_set():
            inside.set()
            forked.wait()
        return merge(*arguments)

    monkeypatch.setattr(_native, "merge", paused)
    adder = threading.Thread(target=total.add, args=[2.0])
    adder.start()
    inside.wait()
    if (child := os.fork()) == 0:
        try:
            signal.alarm(30)
            os._exit(int(total.add(4.0).sum()))
        finally:
            os._exit(99)
    forked.set()
    adder.join()
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 5
    assert total.sum() == 3
