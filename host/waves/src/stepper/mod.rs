//! Runge–Kutta steps in the interaction picture. Only Exacta's crates use this module.
//!
//! With P(s) = exp(L·s) and the source N, a step integrates v′ = P(s)⁻¹·N(P(s)·v) from the state at
//! its start, and then carries v over by P(h). Spectra are in the transform's order.

mod factors;
mod stages;

use exacta_core::propagator::Complex;

pub use self::factors::{DampingTooLarge, Exponential};
use self::stages::Stages;
use crate::Precision;
use crate::raman::Raman;
pub use crate::tableau::Tableau;

/// ∂Â/∂z = L·Â + N(Â), at each frequency.
#[derive(Clone, Debug)]
pub struct Equation {
    pub(crate) linear: Vec<Complex<f64>>,
    pub(crate) gamma: f64,
    /// 1 + τ_s·ω.
    pub(crate) steepening: Vec<f64>,
    /// The response, and the width of the window.
    pub(crate) raman: Option<(Raman, f64)>,
}

pub trait Stepper {
    /// Sets the length of the steps that follow. A new length computes the propagators again.
    fn resize(&mut self, step: f64) -> Result<(), DampingTooLarge>;
    /// Computes a step, and returns its estimated error over the new state's norm.
    fn attempt(&mut self) -> f64;
    /// Moves to the end of the latest attempt.
    fn accept(&mut self);
    fn spectrum(&self) -> Vec<Complex<f64>>;
    /// N at the present state.
    fn source(&self) -> Vec<Complex<f64>>;
}

impl Equation {
    /// An equation whose source is iγ|A|²A.
    pub fn kerr(linear: Vec<Complex<f64>>, gamma: f64) -> Self {
        Self { steepening: vec![1.0; linear.len()], linear, gamma, raman: None }
    }

    /// The fastest rate at which L shrinks or grows an amplitude.
    pub(crate) fn damping(&self) -> f64 {
        self.linear.iter().map(|rate| rate.re.abs()).fold(0.0, f64::max)
    }

    /// It is never inlined, so that other crates do not compile the transforms again.
    #[inline(never)]
    pub fn start<'a>(
        &self,
        launch: &[Complex<f64>],
        precision: Precision,
        method: &'a Tableau,
        exponential: Exponential,
    ) -> Box<dyn Stepper + 'a> {
        match precision {
            Precision::Double => {
                Box::new(Stages::<f64, f64>::new(self, launch, method, exponential))
            }
            Precision::Single => {
                Box::new(Stages::<f32, f32>::new(self, launch, method, exponential))
            }
            Precision::Mixed => {
                Box::new(Stages::<f64, f32>::new(self, launch, method, exponential))
            }
        }
    }
}
