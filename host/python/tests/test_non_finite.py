"""NaNs and infinities, in rows that are worked side by side and in long runs."""

import exacta
import numpy as np
import pytest
from data import FLOATS, UNARY, scattered
from oracle import assert_same, expected

SPECIALS = [[], [np.nan], [-np.nan], [np.inf], [-np.inf], [np.inf, -np.inf], [np.inf, np.nan]]


@pytest.mark.parametrize("op", [*UNARY, "dot"])
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("length", [5, 700])
def test_they_decide_only_their_own_result(op, dtype, length):
    x, y = (scattered((3 * len(SPECIALS), length), dtype, 2, seed) for seed in (1, 2))
    for row, specials in zip(x, 3 * SPECIALS, strict=True):
        row[2 : 2 + len(specials)] = specials
    # A finite term that overflows is no infinity, and an infinity times zero is NaN.
    x[: len(SPECIALS), :2] = np.finfo(dtype).max
    y[-len(SPECIALS) :, 2] = 0
    for operands in [(x, y), (y, x)] if op == "dot" else [(x,)]:
        wanted = expected(op, *operands, axis=1)
        for order in "CF":
            found = getattr(exacta, op)(*(a.copy(order) for a in operands), axis=1)
            assert_same(found, wanted)
            assert not np.signbit(found[np.isnan(found)]).any()


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("share", [0.001, 0.5, 1])
@pytest.mark.parametrize("specials", SPECIALS[1:])
def test_a_state_keeps_the_finite_terms_among_them(dtype, share, specials):
    random, x = np.random.default_rng(1), scattered(10_000, dtype, 2)
    chosen = random.random(len(x)) < share
    chosen[6000:] &= share == 1
    x[chosen] = random.choice(specials, chosen.sum())
    # Slices this short take the integer path.
    by_integers = exacta.Accumulator(dtype, "moments")
    for piece in x.reshape(-1, 40):
        by_integers.add(piece)
    assert exacta.Accumulator(dtype, "moments").add(x) == by_integers
