"""`exacta.plan`, and `on="auto"`."""

import math

import exacta
import numpy as np
import pytest


def eligible(*args: object, **options: object) -> list[str]:
    plan = exacta.plan(*args, on="cpu", **options)
    found = [it for it in plan.candidates if it.eligible]
    assert all(it.reason and it.seconds is None for it in plan.candidates if not it.eligible)
    assert plan.chosen == min(found, key=lambda it: it.seconds, default=None)
    return [it.contract for it in found]


def test_the_requirement_decides_what_is_eligible() -> None:
    assert eligible("dot", 100, require="reproducible") == ["exact", "rounded-products"]
    assert eligible("sum", 100, require=0.5) == ["exact"]
    assert "fold" in eligible("sum", 100, require=1e-12, condition=1)
    for dtype, unit in [(np.float32, 2**-24), ("f16", 2**-11), (float, 2**-53)]:
        assert eligible("sum", 100, dtype, require=unit) == ["exact"]
        assert eligible("sum", 100, dtype, require=0.99 * unit) == []


def test_a_device_s_time_comes_in_parts() -> None:
    chosen = exacta.plan("matmul", (256, 256, 1000), "posit32", on=["model"]).chosen
    assert (chosen.place, chosen.simulated, chosen.overlaps) == ("model", True, True)
    # Sixteen lanes at 50 MHz, and four bytes an operand at 100 Mb/s.
    assert chosen.arithmetic.seconds == pytest.approx(256 * 256 * 1000 / 800e6)
    assert chosen.transfer.seconds == pytest.approx(256 * 1256 * 4 / 12.5e6, rel=0.1)
    assert chosen.seconds == chosen.transfer.seconds + chosen.waiting.seconds


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (("mean", 5), "sum, dot and matmul"),
        (("sum", -1), "at least 1"),
        (("sum", 10**30), "at most"),
        (("sum", 5, np.int32), "not a floating format"),
    ],
)
def test_what_cannot_be_planned_is_refused(args: tuple[object, ...], words: str) -> None:
    with pytest.raises(ValueError, match=words):
        exacta.plan(*args)


def test_auto_takes_what_the_cpu_takes() -> None:
    x = np.random.default_rng(1).normal(size=(3, 50))
    sums = [math.fsum(row) for row in x]
    assert exacta.sum(x, 1, on="auto").tolist() == sums
    assert exacta.nansum(x, 1, on="auto").tolist() == sums
    assert exacta.matmul(x, np.ones(50), on="auto").tolist() == sums
    assert exacta.sum(np.array([2**62 + 1, -(2**62)]), dtype=float, on="auto") == 1
    # This is enough terms to be planned.
    assert exacta.sum(np.broadcast_to(np.float32(3), 2**26), on="auto") == 3 * 2**26
