import numpy as np
import pytest
from exacta import propagator
from oracle import assert_same

RANDOM = np.random.default_rng(1)
X, THETA = RANDOM.uniform(-80, 80, (50, 1)), RANDOM.uniform(-1e9, 1e9, 80)[::2]
# The reference, from the C library, has an error of its own in complex128.
BOUNDS = {np.complex64: 1.01 * 2.0**-24, np.complex128: 7 * 2.0**-53}


@pytest.mark.parametrize("dtype", BOUNDS)
def test_the_error_is_within_its_bound(dtype):
    factors, inverses = propagator.exp_and_inverse(X, THETA, dtype)
    assert_same(propagator.exp(X, THETA, dtype), factors)
    for found, sign in ((factors, 1), (inverses, -1)):
        wanted = np.exp(sign * (X + 1j * THETA))
        assert found.dtype == dtype
        assert np.max(abs(found - wanted) / abs(wanted)) <= BOUNDS[dtype]


@pytest.mark.parametrize("dtype", BOUNDS)
@pytest.mark.parametrize("order", "CF")
def test_a_state_is_multiplied_in_place(dtype, order):
    state = np.full((50, 40), 2j, dtype, order)
    propagator.multiply(X, THETA, state)
    np.testing.assert_allclose(state, 2j * np.exp(X + 1j * THETA), rtol=2 * BOUNDS[dtype])


@pytest.mark.parametrize("piece", [7, 40, 130])
def test_pieces_change_no_bit(monkeypatch, piece):
    def results():
        state = (X + 1j * np.sin(THETA)) / 80
        propagator.multiply(state.real[::-1], THETA, state)
        return state, propagator.exp(X, THETA), *propagator.exp_and_inverse(X, THETA)

    whole = results()
    monkeypatch.setattr(propagator, "_PIECE", piece)
    for pair in zip(results(), whole, strict=True):
        assert_same(*pair)


def test_numbers_give_a_number():
    assert_same(propagator.exp(0, 0.0), np.complex64(1))


def test_a_state_that_cannot_be_changed_is_refused():
    with pytest.raises(TypeError, match="in place"):
        propagator.multiply(0.0, 0.0, [1j])
    with pytest.raises(TypeError, match="complex64"):
        propagator.multiply(0.0, 0.0, np.ones(1))
    with pytest.raises(ValueError, match="writable"):
        propagator.multiply(0.0, 0.0, np.frombuffer(bytes(16), complex))
