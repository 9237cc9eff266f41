"""The board's top from power-up, with requests built here from the manual alone."""

import struct
import zlib
from fractions import Fraction

import cocotb
import pytest
from cable import BROADCAST, DEVICE, ETHER_TYPE, HOST, attach_phy, unwrap, with_bit_flipped
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, FallingEdge, RisingEdge, Timer
from cocotb.utils import get_sim_time
from cocotbext.eth import GmiiFrame

HELLO, OPEN, CLOSE, ACCUMULATE, READ, ROUND, REDUCE, WRITE, FETCH, LOAD, RUN = range(1, 12)
F64, F32, DOT = 1, 2, 2
NEAREST_F64 = struct.pack("<BBH", F64, 0, 0)
NO_LEASE = 4
HEARTBEAT, PHY_CLOCK, GOOD_FRAME, BAD_FRAME = range(4)

test = cocotb.test(timeout_time=2, timeout_unit="ms")


def request(operation, payload=b"", to=DEVICE, sequence=0, terms=F64):
    fields = 1, operation, len(payload), 0, 5, 0x1234, 0xFEED_F00D_CAFE, sequence, terms, DOT, 0
    body = to + HOST + ETHER_TYPE + struct.pack("<BBHBBIQIHBB", *fields) + payload
    return body + struct.pack("<I", zlib.crc32(body))


async def ask(phy, frame):
    """The status and the payload of the reply."""
    await phy.rx.send(GmiiFrame.from_payload(frame))
    reply = unwrap(await phy.tx.recv())
    assert reply[:16] == HOST + DEVICE + ETHER_TYPE + bytes([1, frame[15] | 0x80])
    length, status = struct.unpack_from("<HB", reply, 16)
    end = 40 + length
    assert struct.unpack_from("<I", reply, end) == (zlib.crc32(reply[:end]),)
    return status, reply[40:end]


def lit(dut, led):
    return bool(dut.led_o.value[led])


async def wait_for_wake(dut):
    """The PHY must get its 25 MHz for the whole of its reset. Then the core starts."""
    await RisingEdge(dut.eth_ref_clk_o)
    started, cycles = get_sim_time("ns"), 0
    while not dut.eth_reset_no.value:
        await RisingEdge(dut.eth_ref_clk_o)
        cycles += 1
    elapsed = get_sim_time("ns") - started
    assert elapsed == pytest.approx(40 * cycles)
    assert elapsed >= 1000 * int(dut.PhyResetUs.value) - 40


async def power_up(dut, button=False):
    """The PHY gives no clocks until its reset ends."""
    dut.reset_ni.value = not button
    Clock(dut.clk_100mhz_i, 10, "ns", impl="gpi").start()
    await ClockCycles(dut.clk_100mhz_i, 10)
    assert not dut.eth_reset_no.value
    dut.reset_ni.value = 1
    await wait_for_wake(dut)

    await Timer(7, "ns")
    phy = attach_phy(dut, "eth")
    await Timer(int(dut.PhyWakeUs.value) + 1, "us")
    phy.tx.clear()
    return phy


@test
async def answers_hello_after_power_up(dut):
    # Tests share one simulation, so only the first has a real power-up.
    phy = await power_up(dut)
    assert not lit(dut, GOOD_FRAME)
    status, description = await ask(phy, request(HELLO, to=BROADCAST))
    assert status == 0
    contexts, buffer_frames, lease_ms = struct.unpack_from("<HHI", description, 12)
    assert (contexts, buffer_frames, lease_ms) == (16, 16, 2000)
    assert description[40:64] == bytes(24)
    assert struct.unpack_from("<H", description, 68) == (int(dut.Lanes.value),)


@test
async def runs_a_program_on_the_smaller_boards_lanes(dut):
    phy = await power_up(dut, button=True)
    # Each lane has a row. Its dot product with the inputs is a square, whose root comes back.
    rows = [(2.0**70, lane * lane, -(2.0**70)) for lane in range(1, 5)]
    memory = struct.pack("<12f", *(row[word] for word in range(3) for row in rows))
    shared = 0x8000
    add, store = (1, 3, 0, shared, 1, 1), (3, 9, 0, 0, 0, 0)
    # With so few lanes, roots start faster than they finish, and fill the queue of results.
    returned = [4, 3, 2, 1, 2, 3]
    roots = [(6, shared | lanes, 9, 0, 0, 0) for lanes in returned]
    code = b"".join(struct.pack("<6H", *instruction) for instruction in [add, store, *roots])

    async def ask_lanes(operation, numbers, words, sequence):
        payload = struct.pack("<HHI", *numbers) + words
        return await ask(phy, request(operation, payload, sequence=sequence, terms=F32))

    assert await ask(phy, request(OPEN)) == (0, b"")
    assert await ask_lanes(WRITE, (0, 12, 0), memory, 0) == (0, b"")
    assert await ask_lanes(LOAD, (0, 8, 3), code, 1) == (0, b"")
    outputs = await ask_lanes(RUN, (1, 15, 0), struct.pack("<3f", 5, 9, 5), 2)
    expected = [root for lanes in returned for root in [3, 6, 9, 12][:lanes]]
    assert outputs == (0, struct.pack("<15f", *expected))


@test
async def rounds_a_dot_product_once_and_forgets_it_on_reset(dut):
    phy = await power_up(dut, button=True)
    pairs = [(1e200, 1e200), (0.1, 0.3), (-1e200, 1e200), (2.0**-60, 3.0)]
    expected = float(sum(Fraction(a) * Fraction(b) for a, b in pairs))
    terms = b"".join(struct.pack("<dd", *pair) for pair in pairs)
    inexact_result = struct.pack("<dI", expected, 1)

    assert await ask(phy, request(OPEN)) == (0, b"")
    assert await ask(phy, request(ACCUMULATE, terms)) == (0, b"")
    assert await ask(phy, request(ROUND, NEAREST_F64, sequence=1)) == (0, inexact_result)
    batch = NEAREST_F64 + struct.pack("<HH", 1, len(pairs)) + terms
    assert await ask(phy, request(REDUCE, batch)) == (0, inexact_result)

    dut.reset_ni.value = 0
    await FallingEdge(dut.eth_reset_no)
    await Timer(33, "ns")
    dut.reset_ni.value = 1
    await wait_for_wake(dut)
    await Timer(int(dut.PhyWakeUs.value) + 1, "us")
    assert await ask(phy, request(ROUND, NEAREST_F64, sequence=1)) == (NO_LEASE, b"")


@test
async def shows_and_counts_frames(dut):
    phy = await power_up(dut, button=True)
    hello = request(HELLO)
    damaged = hello[:-1] + bytes([hello[-1] ^ 1])
    for wire, good, bad in [
        (with_bit_flipped(hello, 20), False, True),
        (GmiiFrame.from_payload(damaged), True, True),
        (GmiiFrame.from_payload(request(OPEN)), True, False),
    ]:
        await phy.rx.send(wire)
        await phy.rx.wait()
        await Timer(4, "us")
        assert (lit(dut, GOOD_FRAME), lit(dut, BAD_FRAME)) == (good, bad)
        await Timer(12, "us")
        assert (lit(dut, GOOD_FRAME), lit(dut, BAD_FRAME)) == (False, False)

    await phy.tx.recv()
    _, description = await ask(phy, hello)
    damaged_frames, link_errors, overflows = struct.unpack_from("<III", description, 52)
    assert (damaged_frames, link_errors, overflows) == (1, 1, 0)

    seen = set()
    for _ in range(20):
        await Timer(10, "us")
        seen |= {(led, lit(dut, led)) for led in (HEARTBEAT, PHY_CLOCK)}
    assert len(seen) == 4, "both blink"
