//! The nonlinear term, which is all that mixed precision evaluates in f32.

use exacta_core::propagator::Complex;

use crate::block::{Real, vectorized};
use crate::grid::Transform;
use crate::raman::{Convolution, turn};
use crate::stepper::Equation;

pub struct Source<T> {
    transform: Transform<T>,
    raman: Option<Convolution<T>>,
}

impl<T: Real> Source<T> {
    pub fn new(equation: &Equation) -> Self {
        let points = equation.linear.len();
        let raman = equation.raman.map(|(raman, window)| Convolution::new(raman, points, window));
        Self { transform: Transform::plan(points), raman }
    }

    /// Replaces the spectrum of A by that of i·A·(R ∗ |A|²), times the number of points.
    pub fn evaluate(&mut self, values: &mut [Complex<T>]) {
        self.transform.forward(values);
        match &mut self.raman {
            Some(raman) => raman.respond(values),
            None => vectorized(
                #[inline(always)]
                || {
                    for value in &mut *values {
                        *value = turn(*value, value.norm_sqr());
                    }
                },
            ),
        }
        self.transform.inverse(values);
    }
}
