"""The wave solver against SciPy's, and its arguments. Its crate tests the closed forms."""

import os
import runpy
from pathlib import Path

import numpy as np
import pytest
from exacta import waves

NLSE = runpy.run_path(str(Path(__file__).resolve().parents[3] / "benches/nlse.py"))
TIME = (np.arange(256) - 128) * 50 / 256
PULSE = 1 / np.cosh(TIME)
SOLITON = {"window": 50, "length": 1, "betas": [-1], "gamma": 1}
NOISE = waves.Noise(carrier=30, photon_energy=1e-8, seed=5)
LONG = pytest.mark.skipif("EXACTA_LONG" not in os.environ, reason="set EXACTA_LONG; takes minutes")


@pytest.mark.parametrize(
    ("points", "window", "length"),
    [(2048, 1.5625, 0.012), pytest.param(1 << 14, 12.5, 0.15, marks=LONG)],
)
def test_the_standard_supercontinuum_agrees_with_scipy(points, window, length):
    launch = NLSE["launch"](points, window)
    expected = NLSE["solve"](launch, window, length, 1e-8)
    for precision, bound in [("double", 1e-4), ("mixed", 1e-3)]:
        options = {"window": window, "length": length, "precision": precision, **NLSE["FIBRE"]}
        assert NLSE["distance"](waves.propagate(launch, **options).field, expected) < bound


def test_planes_and_spectra_follow_the_soliton():
    run = waves.propagate(list(PULSE), planes=[0, 0.25], **SOLITON)
    assert np.allclose(run.fields, np.exp(0.5j * run.z)[:, None] * PULSE, rtol=0, atol=1e-7)
    assert np.allclose(run.field, np.exp(0.5j) * PULSE, rtol=0, atol=1e-7)
    modes = np.exp(-1j * np.outer(TIME - TIME[0], waves.frequencies(256, 50)))
    assert np.allclose(modes @ run.spectrum, run.field, rtol=0, atol=1e-12)
    assert np.allclose(run.spectra @ modes.T, run.fields, rtol=0, atol=1e-12)


def test_loss_and_dispersion_are_given_at_ascending_frequencies():
    omega, shifted = waves.frequencies(256, 50), np.exp(-(TIME**2) / 2)
    run = waves.propagate(shifted, window=50, length=1, dispersion=3 * omega, loss=0.4)
    assert np.allclose(run.field, np.exp(-0.2 - (TIME - 3) ** 2 / 2), rtol=0, atol=1e-12)


def test_an_ensemble_begins_with_the_single_shot_on_any_threads():
    one, two = (waves.ensemble(PULSE, shots=4, threads=n, noise=NOISE, **SOLITON) for n in (1, 2))
    assert np.array_equal(one.spectra, two.spectra)
    assert np.array_equal(one.spectra[0], waves.propagate(PULSE, noise=NOISE, **SOLITON).spectrum)
    assert np.allclose(one.power, np.mean(abs(one.spectra) ** 2, axis=0), rtol=1e-14, atol=0)
    assert one.coherence[128] > 0.999 > one.coherence[0]


def test_a_field_at_the_edge_warns():
    with pytest.warns(waves.EdgeWarning, match="time window"):
        waves.propagate(np.roll(PULSE, 120), **SOLITON)


def test_an_exception_in_progress_ends_the_work():
    def progress(done):
        if done > 0.4:
            raise KeyError(done)

    with pytest.raises(KeyError):
        waves.propagate(PULSE, progress=progress, **SOLITON)
    with pytest.raises(KeyError):
        waves.ensemble(PULSE, shots=8, noise=NOISE, progress=progress, **SOLITON)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"precision": "half"}, ValueError, "double, single or mixed"),
        ({"precision": "single", "noise": NOISE}, ValueError, "refuses noise"),
        ({"precision": "mixed", "rtol": 1e-8}, ValueError, "from 1e-7"),
        ({"betas": [1j]}, ValueError, "must be real"),
        ({"raman": (0.1, 1)}, ValueError, "tau2"),
        ({"planes": [2]}, ValueError, "planes"),
        ({"beta": [1]}, TypeError, "'beta'"),
    ],
)
def test_bad_options_are_refused(options, error, words):
    with pytest.raises(error, match=words):
        waves.propagate(PULSE, **SOLITON | options)
