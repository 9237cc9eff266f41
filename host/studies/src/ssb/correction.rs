//! The correction γ for one pixel of the detector, in each of the three ways.

use exacta_core::propagator::{Binary32, Binary64, Complex, Differences, Form, Phase2, Propagator};
use num_traits::{One, ToPrimitive, Zero};

use super::optics::{Polynomial, evaluate, sidebands};

/// What each method prepares once for a pixel.
pub struct Pixel {
    pub k: [f64; 2],
    wide: Phase2<f64, 7, 7>,
    shifted: Phase2<f32, 7, 7>,
    rounded: Polynomial<f32>,
    /// χ(k), from the rounded polynomial.
    here: f32,
}

impl Pixel {
    pub fn new(chi: &Polynomial<f64>, k: [f64; 2]) -> Self {
        let rounded = chi.map(narrow);
        let here = evaluate(&rounded, narrow(k));
        Self { k, wide: Phase2::about(k, *chi), shifted: Phase2::about(k, *chi), rounded, here }
    }

    pub fn in_f64(&self, q: [f64; 2], open: [bool; 2]) -> Complex<f64> {
        correction::<Binary64>(self.wide.differences(q), open)
    }

    pub fn by_subtraction(&self, q: [f64; 2], open: [bool; 2]) -> Complex<f32> {
        let [behind, ahead] =
            sidebands(narrow(self.k), narrow(q)).map(|k| evaluate(&self.rounded, k) - self.here);
        let differences = Differences { even: (ahead + behind) / 2.0, odd: (ahead - behind) / 2.0 };
        correction::<Binary32>(differences, open)
    }

    pub fn by_shift(&self, q: [f64; 2], open: [bool; 2]) -> Complex<f32> {
        correction::<Binary32>(self.shifted.differences(narrow(q)), open)
    }
}

fn narrow<const N: usize>(values: [f64; N]) -> [f32; N] {
    values.map(|value| value as f32)
}

/// γ = e^(iμ)((a − b) cos ν + i(a + b) sin ν), where μ is the odd part and −ν the even one. All
/// methods share it, so that they differ only in how they find those parts.
fn correction<F: Form>(parts: Differences<F::Part>, open: [bool; 2]) -> Complex<F::Part> {
    let [a, b] = open.map(|open| if open { F::Part::one() } else { F::Part::zero() });
    let [mu, nu] = [parts.odd, -parts.even].map(|it| it.to_f64().expect("f64 holds any word"));
    Propagator::<F>::new().difference(a, b, mu, nu)
}
