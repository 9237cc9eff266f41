//! The frequencies of a periodic window, and the transforms between them and time.
//!
//! A spectrum holds the coefficients of A(T) = Σ Â(ω)·e^(−iωT). Inside the crate it is in the
//! transform's order, with ω = 0 first. Users see it in ascending order.

use std::f64::consts::TAU;
use std::sync::Arc;

use exacta_core::propagator::{Complex, Scale};
use rustfft::{Fft, FftNum, FftPlanner};

/// The angular frequency of each value of a spectrum, as an offset from the carrier, ascending.
pub fn frequencies(points: usize, window: f64) -> Vec<f64> {
    (0..points).map(|index| (index as f64 - (points / 2) as f64) * TAU / window).collect()
}

pub fn ascending<T>(mut values: Vec<T>) -> Vec<T> {
    let negative = values.len() / 2;
    values.rotate_right(negative);
    values
}

pub fn in_transform_order<T>(mut values: Vec<T>) -> Vec<T> {
    let negative = values.len() / 2;
    values.rotate_left(negative);
    values
}

/// The power of two that is next below the largest real or imaginary part.
pub fn magnitude(values: &[Complex<f64>]) -> f64 {
    Scale::fitting(values.iter().flat_map(|it| [it.re, it.im])).widen(1.0)
}

/// A Fourier transform and its inverse, both in place and unnormalized.
#[expect(missing_debug_implementations, reason = "the plans have none")]
pub struct Transform<T> {
    forward: Arc<dyn Fft<T>>,
    inverse: Arc<dyn Fft<T>>,
    scratch: Vec<Complex<T>>,
}

impl<T: FftNum> Transform<T> {
    pub(crate) fn plan(points: usize) -> Self {
        let mut planner = FftPlanner::new();
        let (forward, inverse) =
            (planner.plan_fft_forward(points), planner.plan_fft_inverse(points));
        let len = forward.get_inplace_scratch_len().max(inverse.get_inplace_scratch_len());
        Self { forward, inverse, scratch: vec![Complex::from(T::zero()); len] }
    }

    pub(crate) fn forward(&mut self, values: &mut [Complex<T>]) {
        self.forward.process_with_scratch(values, &mut self.scratch);
    }

    pub(crate) fn inverse(&mut self, values: &mut [Complex<T>]) {
        self.inverse.process_with_scratch(values, &mut self.scratch);
    }
}

impl Transform<f64> {
    /// It is never inlined, so that other crates do not compile the transforms again.
    #[inline(never)]
    pub fn new(points: usize) -> Self {
        Self::plan(points)
    }

    /// The spectrum of a field, in the transform's order.
    pub fn spectrum(&mut self, field: &[Complex<f64>]) -> Vec<Complex<f64>> {
        let mut values: Vec<_> = field.iter().map(|it| it / field.len() as f64).collect();
        self.inverse(&mut values);
        values
    }

    /// The field of a spectrum that is in the transform's order.
    pub fn field(&mut self, spectrum: &[Complex<f64>]) -> Vec<Complex<f64>> {
        let mut values = spectrum.to_vec();
        self.forward(&mut values);
        values
    }
}
