//! ∂A/∂z = L·A + iγ|A|²A on a periodic window, where L acts on each frequency alone.

use std::f64::consts::TAU;

use exacta_core::Dot;
use exacta_core::propagator::Complex;
use exacta_waves::Transform;

/// The width of the window in time. A soliton's tails end below f64's precision.
pub const WINDOW: f64 = 80.0;

/// The frequencies that [`PulseProblem::damped`] damps, of either sign.
pub const BAND: std::ops::Range<f64> = 3.0..5.0;

/// A field as Fourier coefficients: its unnormalized inverse transform is the field in time.
pub type Spectrum = Vec<Complex<f64>>;

#[derive(Clone)]
pub struct PulseProblem {
    pub launch: Spectrum,
    /// L at each frequency.
    pub linear: Vec<Complex<f64>>,
    pub gamma: f64,
    pub length: f64,
}

/// A problem, and its spectrum at the end from a closed form.
pub struct Solved {
    pub problem: PulseProblem,
    pub exact: Spectrum,
}

/// The angular frequency of each coefficient, in the transform's order.
pub fn frequencies(points: usize) -> impl Iterator<Item = f64> {
    let signed = move |index| index as f64 - if index < points / 2 { 0.0 } else { points as f64 };
    (0..points).map(move |index| signed(index) * TAU / WINDOW)
}

fn spectrum(points: usize, field: impl Fn(f64) -> Complex<f64>) -> Spectrum {
    let time = |index| (index as f64 / points as f64 - 0.5) * WINDOW;
    // The solver's transform has e^(−iωt) where these problems have e^(iωt), so time runs back.
    let values: Vec<_> = (0..points).map(|index| field(time((points - index) % points))).collect();
    Transform::new(points).spectrum(&values)
}

impl Solved {
    /// The fundamental soliton, sech(t)·e^(iz/2).
    pub fn soliton(points: usize, length: f64) -> Self {
        Self::moving_soliton(points, length, 0.0, 0.0)
    }

    /// The soliton in a frame where it turns by `wavenumber` and moves by `walk_off` in a unit of
    /// z.
    pub fn moving_soliton(points: usize, length: f64, wavenumber: f64, walk_off: f64) -> Self {
        let rate = |omega: f64| wavenumber + walk_off * omega - omega * omega / 2.0;
        let exact = spectrum(points, |t| {
            let moved = (t + walk_off * length + WINDOW / 2.0).rem_euclid(WINDOW) - WINDOW / 2.0;
            Complex::from_polar(1.0 / moved.cosh(), (wavenumber + 0.5) * length)
        });
        let launch = spectrum(points, |t| (1.0 / t.cosh()).into());
        let linear = frequencies(points).map(|omega| Complex::new(0.0, rate(omega))).collect();
        Self { problem: PulseProblem { launch, linear, gamma: 1.0, length }, exact }
    }

    /// A Gaussian with no dispersion, whose phase grows as |A|²z.
    pub fn self_phase_modulation(points: usize, length: f64) -> Self {
        let at = |z: f64| {
            spectrum(points, |t| Complex::from_polar((-t * t / 2.0).exp(), (-t * t).exp() * z))
        };
        let linear = vec![Complex::ZERO; points];
        Self {
            problem: PulseProblem { launch: at(0.0), linear, gamma: 1.0, length },
            exact: at(length),
        }
    }
}

impl PulseProblem {
    /// The same problem, with amplitudes in [`BAND`] shrinking by e^(−rate) in a unit of z.
    pub fn damped(mut self, rate: f64) -> Self {
        for (linear, omega) in self.linear.iter_mut().zip(frequencies(self.launch.len())) {
            linear.re -= if BAND.contains(&omega.abs()) { rate } else { 0.0 };
        }
        self
    }

    /// The same physics, in units where the field is `factor` times as large.
    pub fn scaled(mut self, factor: f64) -> Self {
        self.launch.iter_mut().for_each(|value| *value *= factor);
        self.gamma /= factor * factor;
        self
    }
}

fn parts(spectrum: &[Complex<f64>]) -> impl Iterator<Item = f64> {
    spectrum.iter().flat_map(|value| [value.re, value.im])
}

fn total(products: impl Iterator<Item = (f64, f64)>) -> f64 {
    products.collect::<Dot<f64>>().finish().expect("far fewer than 2^63 terms")
}

/// Σ|A|², rounded once.
pub fn energy(spectrum: &[Complex<f64>]) -> f64 {
    total(parts(spectrum).map(|x| (x, x)))
}

/// The relative change of energy. The difference is one exact sum, so even a change below one ulp
/// shows.
pub fn energy_change(from: &[Complex<f64>], to: &[Complex<f64>]) -> f64 {
    total(parts(to).map(|x| (x, x)).chain(parts(from).map(|x| (x, -x)))) / energy(from)
}

/// ‖a − b‖ / ‖b‖, which is the same in time as in frequency.
pub fn distance(a: &[Complex<f64>], b: &[Complex<f64>]) -> f64 {
    let difference: Spectrum = a.iter().zip(b).map(|(a, b)| a - b).collect();
    (energy(&difference) / energy(b)).sqrt()
}
