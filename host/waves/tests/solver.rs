//! The solver against closed forms and conservation laws.

use std::f64::consts::PI;
use std::ops::ControlFlow;
use std::sync::Mutex;

use exacta_waves::{Complex, Domain, Noise, NoiseModel, Precision, Propagation, frequencies};

type Field = Vec<Complex<f64>>;

const WINDOW: f64 = 60.0;
/// Each precision, and the error that its default tolerance must meet on these short runs.
const BOUNDS: [(Precision, f64); 3] =
    [(Precision::Double, 1e-6), (Precision::Mixed, 1e-5), (Precision::Single, 1e-4)];

fn sample(points: usize, field: impl Fn(f64) -> Complex<f64>) -> Field {
    (0..points).map(|index| field((index as f64 / points as f64 - 0.5) * WINDOW)).collect()
}

fn sech(points: usize, height: f64) -> Field {
    sample(points, |t| (height / t.cosh()).into())
}

fn distance(a: &[Complex<f64>], b: &[Complex<f64>]) -> f64 {
    let difference: f64 = a.iter().zip(b).map(|(a, b)| (a - b).norm_sqr()).sum();
    (difference / b.iter().map(Complex::norm_sqr).sum::<f64>()).sqrt()
}

fn assert_ends_at(run: &Propagation, exact: &[Complex<f64>]) {
    for (precision, bound) in BOUNDS {
        let solution = run.clone().precision(precision).run().unwrap();
        let error = distance(&solution.end.field, exact);
        assert!(error < bound && solution.warnings.is_empty(), "{precision}: {error:e}");
    }
}

fn noise(model: NoiseModel, seed: u64) -> Noise {
    Noise::new(model, 20.0, 1e-8, seed)
}

#[test]
fn a_second_order_soliton_returns_after_its_period_in_any_units() {
    for (points, unit) in [(1024, 1.0), (1001, 1e100), (1000, 1e-100)] {
        let launch = sech(points, 2.0 * unit);
        let exact: Field = launch.iter().map(|it| it * Complex::cis(PI / 4.0)).collect();
        let run = Propagation::new(&launch, WINDOW, PI / 2.0).betas(&[-1.0]);
        assert_ends_at(&run.gamma(unit.powi(-2)), &exact);
    }
}

#[test]
fn self_phase_modulation_follows_the_effective_length() {
    let launch = sample(512, |t| (-t * t / 2.0).exp().into());
    // The larger loss takes the field far below the range of f32.
    for alpha in [0.5f64, 200.0] {
        let effective = (1.0 - (-2.0 * alpha).exp()) / alpha;
        let at_end =
            |a: &Complex<f64>| a * Complex::new(-alpha, 3.0 * a.norm_sqr() * effective).exp();
        let exact: Field = launch.iter().map(at_end).collect();
        assert_ends_at(&Propagation::new(&launch, WINDOW, 2.0).gamma(3.0).loss(&[alpha]), &exact);
    }
}

#[test]
fn a_gaussian_spreads_and_is_delayed_at_every_plane() {
    let exact = |z: f64| {
        // A loss of ω²/2 adds z/2 to the squared width, and a wavenumber of 2ω delays by 2z.
        let width = Complex::new(1.0 + z / 2.0, -z);
        sample(256, |t| (-(t - 2.0 * z).powi(2) / (2.0 * width)).exp() / width.sqrt())
    };
    let (launch, omega) = (exact(0.0), frequencies(256, WINDOW));
    let run = Propagation::new(&launch, WINDOW, 2.0)
        .betas(&[1.0])
        .dispersion(&omega.iter().map(|it| 2.0 * it).collect::<Vec<_>>())
        .loss(&omega.iter().map(|it| it * it / 2.0).collect::<Vec<_>>());
    assert_ends_at(&run, &exact(2.0));
    let distances = [0.0, 0.3, 0.3, 1.7, 2.0];
    let planes = run.planes(&distances).run().unwrap().planes;
    assert_eq!(planes.iter().map(|it| it.z).collect::<Vec<_>>(), distances);
    assert!(planes.iter().all(|it| distance(&it.field, &exact(it.z)) < 1e-13));
}

#[test]
fn without_dispersion_the_phase_is_the_delayed_response() {
    let (fraction, tau1, tau2): (f64, f64, f64) = (0.4, 0.3, 0.8);
    let h = |t: f64| {
        (tau1.powi(2) + tau2.powi(2)) / (tau1 * tau2.powi(2)) * (-t / tau2).exp() * (t / tau1).sin()
    };
    let power = |t: f64| (-t * t).exp();
    let phase = |t: f64| {
        // This is Simpson's rule, with an integrand that vanishes at both ends.
        let term = |k: i32| {
            f64::from(2 + 2 * (k % 2)) * h(f64::from(k) / 200.0) * power(t - f64::from(k) / 200.0)
        };
        (1.0 - fraction) * power(t) + fraction * (1..4000).map(term).sum::<f64>() / 600.0
    };
    for points in [384, 385] {
        let launch = sample(points, |t| power(t).sqrt().into());
        let run = Propagation::new(&launch, WINDOW, 1.0).gamma(1.0).raman(fraction, tau1, tau2);
        assert_ends_at(&run, &sample(points, |t| Complex::from_polar(power(t).sqrt(), phase(t))));
    }
}

#[test]
fn raman_scattering_loses_energy_and_keeps_the_photons() {
    let (launch, shock) = (sech(1024, 2.0), 0.015);
    let run = Propagation::new(&launch, WINDOW, 2.0).betas(&[-1.0, 0.02]).gamma(1.0).shock(shock);
    let planes = run.raman(0.3, 0.1, 0.3).rtol(1e-10).planes(&[0.0, 2.0]).run().unwrap().planes;
    let change = |shock: f64| {
        let [before, after] = [0, 1].map(|plane| {
            let modes = planes[plane].spectrum.iter().zip(frequencies(1024, WINDOW));
            modes.map(|(a, omega)| a.norm_sqr() / (1.0 + shock * omega)).sum::<f64>()
        });
        after / before - 1.0
    };
    assert!(change(shock).abs() < 1e-8, "photons: {}", change(shock));
    assert!(change(0.0) < -1e-3, "energy: {}", change(0.0));
}

#[test]
fn each_edge_brings_its_warning() {
    let launch = sech(256, 1.0);
    let domains = |run: Propagation| -> Vec<_> {
        run.run().unwrap().warnings.iter().map(|it| it.domain).collect()
    };
    let run = Propagation::new(&launch, WINDOW, 1.0);
    // This pulse goes once around the window, and ends where it began.
    let delay: Vec<_> = frequencies(256, WINDOW).iter().map(|it| it * WINDOW).collect();
    assert_eq!(domains(run.clone().dispersion(&delay)), [Domain::Time]);
    assert_eq!(domains(run.clone().gamma(15.0)), [Domain::Frequency]);
    assert_eq!(domains(run.noise(Noise::new(NoiseModel::Launch, 20.0, 1e-5, 1))), []);
}

#[test]
fn noise_is_one_photon_a_mode_and_the_carried_model_leaves_it_out() {
    let (dark, launch) = (sech(512, 0.0), sech(512, 1.5));
    let end = |field: &Field, gamma, model| {
        let run = Propagation::new(field, WINDOW, 1.0).betas(&[-1.0]).loss(&[0.2]).gamma(gamma);
        run.noise(noise(model, 7)).run().unwrap().end.spectrum
    };
    let floor = end(&dark, 0.0, NoiseModel::Launch);
    for (value, omega) in floor.iter().zip(frequencies(512, WINDOW)) {
        let photons = (1.0 + omega / 20.0).max(0.0) * (-0.2f64).exp();
        assert!((value.norm_sqr() * WINDOW / 1e-8 - photons).abs() < 1e-12);
    }
    assert!(end(&dark, 0.0, NoiseModel::Carried).iter().all(|it| it.norm() < 1e-17));
    let carried = end(&launch, 1.0, NoiseModel::Carried);
    let both: Field = carried.iter().zip(&floor).map(|(a, b)| a + b).collect();
    assert!(distance(&both, &end(&launch, 1.0, NoiseModel::Launch)) < 1e-13);
}

#[test]
fn an_ensemble_has_the_same_bits_on_any_threads_and_the_coherence_of_its_pairs() {
    let launch = sech(256, 1.0);
    let run = Propagation::new(&launch, WINDOW, 0.5).betas(&[-1.0]).gamma(1.0);
    let run = run.precision(Precision::Mixed).noise(noise(NoiseModel::Launch, 3));
    let ensemble = run.clone().threads(1).ensemble(6).unwrap();
    assert_eq!(ensemble, run.clone().threads(3).ensemble(6).unwrap());
    assert_eq!(ensemble.spectra[0], run.run().unwrap().end.spectrum);
    assert_ne!(ensemble, run.noise(noise(NoiseModel::Launch, 4)).ensemble(6).unwrap());
    for at in 0..256 {
        let value = |shot: usize| ensemble.spectra[shot][at];
        let pairs = (0..6).flat_map(|a| (0..6).filter(move |&b| a != b).map(move |b| (a, b)));
        let mutual = pairs.map(|(a, b)| value(a).conj() * value(b)).sum::<Complex<f64>>() / 30.0;
        let power = (0..6).map(|shot| value(shot).norm_sqr()).sum::<f64>() / 6.0;
        assert!((ensemble.power[at] / power - 1.0).abs() < 1e-14);
        assert!((ensemble.coherence[at] - mutual.norm() / power).abs() < 1e-14);
    }
    assert!(ensemble.coherence[128] > 0.999 && ensemble.coherence[..20].iter().sum::<f64>() < 8.0);
}

#[test]
fn progress_rises_to_one_and_can_end_the_work() {
    let (launch, seen) = (sech(64, 1.0), Mutex::new(Vec::new()));
    let record = |done| {
        seen.lock().unwrap().push(done);
        ControlFlow::Continue(())
    };
    let run = Propagation::new(&launch, WINDOW, 1.0).noise(noise(NoiseModel::Launch, 1));
    run.clone().progress(&record).run().unwrap();
    let seen = seen.lock().unwrap();
    assert!(seen.len() > 1 && seen.is_sorted() && seen.last() == Some(&1.0));
    let stopped = run.progress(&|_| ControlFlow::Break(()));
    assert!(stopped.run().is_err() && stopped.ensemble(4).is_err());
}

#[test]
fn what_cannot_be_solved_is_refused() {
    let launch = sech(64, 1.0);
    let run = || Propagation::new(&launch, WINDOW, 1.0);
    let single = || run().precision(Precision::Single);
    for (run, words) in [
        (single().rtol(9e-7), "from 1e-6"),
        (run().precision(Precision::Mixed).rtol(9e-8), "from 1e-7"),
        (single().noise(noise(NoiseModel::Carried, 1)), "refuses noise"),
        (single().loss(&[1e10]), "this loss"),
        (run().gamma(1e12), "too short"),
        (run().gamma(f64::NAN), "gamma must be finite"),
        (run().loss(&[1.0, 2.0]), "each of 64 points"),
        (run().loss(&[-2000.0]), "overflows"),
        (run().betas(&[1e20]), "check the units"),
        (run().raman(0.2, 0.0, 1.0), "tau1"),
        (run().planes(&[0.5, 0.2]), "must ascend"),
        (Propagation::new(&[], WINDOW, 1.0), "not 0"),
    ] {
        let message = run.run().unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}
