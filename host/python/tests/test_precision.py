"""The criteria on arrays, and `explore` on a NumPy solver of Burgers' equation."""

import contextlib
import functools
import math
import statistics
from fractions import Fraction

import numpy as np
import pytest
from exacta.precision import LoweringError, budget, explore, lower, snr


def decibels(signal, other):
    a, b = ([Fraction(float(x)) for x in run.flat] for run in (signal, other))
    noise = statistics.pvariance([y - x for x, y in zip(a, b, strict=True)])
    return 10 * math.log10(statistics.pvariance(a) / noise)


@pytest.mark.parametrize(("noise", "verdict"), [(1e-4, "safe"), (1e-2, "unsafe")])
def test_snr_agrees_with_rational_arithmetic(noise, verdict):
    signal, coarse, rounding = np.random.default_rng(1).normal(size=(3, 20, 10))
    # Under this offset, moments taken in float64 would have no correct digit.
    baseline = 1e9 + signal
    refined, candidate = baseline + 1e-3 * coarse, np.asfortranarray(baseline + noise * rounding)
    found = snr(baseline, refined, candidate)
    assert (found.verdict, found.reason) == (verdict, None)
    assert found.safe == bool(found) == (verdict == "safe")
    assert found.floor_db == pytest.approx(decibels(refined, baseline), abs=1e-11)
    assert found.candidate_db == pytest.approx(decibels(baseline, candidate), abs=1e-11)
    assert found.mean_difference == pytest.approx(np.mean(candidate - baseline))
    assert found.floor_rms == pytest.approx(np.std(refined - baseline))


def test_special_cases_are_not_safe_and_say_why():
    u = np.arange(2.0**20 + 9)
    broken = u.astype(np.float32)
    broken[-2] = np.inf
    for runs, verdict, reason in [
        ((u, 2 * u, broken), "unsafe", f"the candidate is not finite: element {u.size - 2} "),
        (([1, 2], [1, 2], [1, 2]), "identical", "identical to the baseline"),
        (([1, 2], [2, 3], [1, 2]), "undecided", "the refined run is the baseline plus a constant"),
        (([], [], []), "undecided", "no values"),
    ]:
        found = snr(*runs)
        assert (found.verdict, found.safe) == (verdict, False)
        assert reason in found.reason


def test_budget_compares_errors_and_wraps_phases():
    runs = [0.0, 0.0], [3.0, -3.0], [6.0, 6.0]
    found = budget(*runs)
    assert (found.safe, found.ratio, found.candidate_rms, found.reference_rms) == (True, 2, 6, 3)
    assert not budget(*runs, factor=math.nextafter(2, 0))
    assert budget(*runs, phase=True).candidate_rms == pytest.approx(math.tau - 6)


def test_bad_runs_are_refused():
    with pytest.raises(ValueError, match=r"baseline \(2,\), refined \(2, 1\)"):
        snr([1, 2], [[1], [2]], [1, 2])
    with pytest.raises(TypeError, match="real numbers"):
        snr([1j, 2], [1, 2], [1, 2])
    with pytest.raises(ValueError, match="masked"):
        snr(np.ma.masked_equal([1.0, 2.0], 1), [1, 2], [1, 2])
    for factor in (0, math.nan, math.inf):
        with pytest.raises(ValueError, match="factor"):
            budget([1], [2], [3], factor=factor)


VISCOSITY = 0.1


def cole_hopf(x, t):
    decay = math.exp(-VISCOSITY * t)
    return 2 * VISCOSITY * decay * np.sin(x) / (1.1 + decay * np.cos(x))


def step(u, diffusion, advection):
    ring = np.concatenate((u[-1:], u, u[:1]))
    left, right = ring[:-2], ring[2:]
    return u + (diffusion * ((right - u) - (u - left)) - advection * u * (right - left))


def burgers(points, steps, dtype=np.float64):
    dx, dt = math.tau / points, 1 / steps
    x = np.arange(points) * dx
    u = cole_hopf(x, 0).astype(dtype)
    for _ in range(steps):
        u = step(u, dtype(VISCOSITY * dt / dx**2), dtype(dt / (2 * dx)))
    return {"x": x, "u": u}


def explore_burgers(points, dtypes):
    steps = points**2 // 32
    model, refined = (functools.partial(burgers, points, n) for n in (steps, 2 * steps))
    return explore(model, refined, [step], dtypes, repeats=1)


def test_burgers_accepts_f32_at_256_points_and_no_16_bit_format():
    bfloat16 = pytest.importorskip("ml_dtypes").bfloat16
    report = explore_burgers(256, ["f32", "f16", "bf16"])
    assert [(it.region, it.dtype, it.safe) for it in report.trials] == [
        ("step", "float32", True),
        ("step", "float16", False),
        ("step", "bfloat16", False),
    ]
    baseline = burgers(256, 2048)
    assert abs(baseline["u"] - cole_hopf(baseline["x"], 1)).max() < 1e-3
    for trial, dtype in zip(report.trials, [np.float32, np.float16, bfloat16], strict=True):
        typed = burgers(256, 2048, dtype)["u"]
        assert typed.dtype == dtype
        assert trial.fields["u"].candidate_db == pytest.approx(decibels(baseline["u"], typed))
        assert trial.fields["x"].verdict == "identical"
    assert str(report).splitlines()[2].split()[:4] == ["step", "float32", "u", "safe"]


def test_burgers_rejects_f32_at_1024_points():
    (trial,) = explore_burgers(1024, [np.float32]).trials
    assert (trial.safe, trial.fields["u"].verdict) == (False, "unsafe")
    # The solver in Rust, which shares no code with this one, finds these figures.
    assert trial.fields["u"].floor_db == pytest.approx(116.6, abs=0.1)
    assert trial.fields["u"].candidate_db == pytest.approx(75.3, abs=0.1)


X = np.linspace(1, 2, 9)


def finer():
    return X * (1 + 1e-12)


def test_a_region_is_lowered_by_whatever_name_it_is_called_and_then_restored():
    offset = 1e9

    def shift(x, times=1):
        return (x + offset) - offset if times == 1 else shift(x, times - 1)

    table = {"alias": functools.partial(shift, times=2)}
    (trial,) = explore(lambda: table["alias"](X), finer, [shift]).trials
    # In float32 the offset swallows the whole signal.
    assert (trial.safe, trial.fields["result"].candidate_db) == (False, 0)
    assert shift(X).tolist() == X.tolist()


def test_the_speedup_is_the_ratio_of_the_models_best_times(monkeypatch):
    clock = [0.0]
    costs = iter([1, 1, 4, 9, 3, 6])

    def model():
        clock[0] += next(costs)
        return step(X, 0.1, 0.1)

    monkeypatch.setattr("time.perf_counter", lambda: clock[0])
    assert explore(model, model, [step], repeats=2).trials[0].speedup == 6 / 3


def test_a_complex_field_is_judged_by_parts_and_a_reused_array_is_copied():
    out = np.empty(X.size, complex)

    def turn(angle):
        out[:] = np.exp(1j * angle * X)

    def model(angle=1.0):
        turn(angle)
        return {"a": out}

    (trial,) = explore(model, lambda: model(1.001), [turn]).trials
    assert list(trial.fields) == ["a.real", "a.imag"]
    assert all(it.safe and 120 < it.candidate_db < 160 for it in trial.fields.values())


def test_a_region_that_ran_in_f64_gets_no_verdict():
    def solve(x):
        return np.linalg.solve(np.eye(x.size), x)

    def forgiving():
        with contextlib.suppress(Exception):
            return solve(X)
        return X

    with pytest.raises(LoweringError, match=r"numpy\.linalg\.solve"):
        explore(forgiving, finer, [solve])
    with pytest.raises(LoweringError, match=r"did not call .*step"):
        explore(functools.cache(lambda: step(X, 0.1, 0.1)), finer, [step])
    for region in (np.sin, lower(step, "f32")):
        with pytest.raises(LoweringError, match=r"sin|step"):
            explore(finer, finer, [region])


def test_bad_models_are_refused():
    rng = np.random.default_rng(2)
    with pytest.raises(ValueError, match="seed"):
        explore(lambda: step(rng.random(9), 0.1, 0.1), finer, [step])
    with pytest.raises(ValueError, match="the refined model must give"):
        explore(finer, lambda: X[::2], [step])
    with pytest.raises(ValueError, match="at least one"):
        explore(finer, finer, [])
    with pytest.raises(ValueError, match="float64"):
        explore(finer, finer, [step], [np.float64])
