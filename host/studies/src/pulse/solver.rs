//! Runge–Kutta of order 4 in the interaction picture.
//!
//! With P(s) = exp(L·s) and the source N, a step integrates v′ = P(s)⁻¹·N(P(s)·v) from the state at
//! its start, and then carries v over by P(h). One stepper serves all three precisions.

use std::sync::Arc;

use exacta_core::propagator::{Binary32, Binary64, Complex, Form, Narrowed, Propagator, Scale};
use num_traits::{AsPrimitive, Float};
use rustfft::{Fft, FftNum, FftPlanner};
use serde::Serialize;

use super::problem::{PulseProblem, Spectrum};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PulsePrecision {
    Double,
    Single,
    /// The source in f32, and all else in f64.
    Mixed,
}

/// A way to compute the factor exp(x + iθ).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Factor {
    /// The arguments cast to f32, and then the platform's f32 functions.
    Naive,
    Binary32,
    Default,
    F64,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "the damping of {damping:.0} in one step is beyond ln({format}::MAX) = {limit:.2}, so the \
     inverse propagator overflows"
)]
pub struct DampingTooLarge {
    damping: f64,
    format: &'static str,
    limit: f64,
}

pub trait Solver {
    fn advance(&mut self, steps: usize);
    fn spectrum(&self) -> Spectrum;
}

type Started = Result<Box<dyn Solver>, DampingTooLarge>;

impl PulsePrecision {
    pub const ALL: [Self; 3] = [Self::Double, Self::Single, Self::Mixed];

    /// A solver that takes this many steps to the end of the problem.
    pub fn start(self, problem: &PulseProblem, steps: usize) -> Started {
        let (points, gamma) = (problem.launch.len(), problem.gamma);
        match self {
            Self::Double => Factor::F64.start(problem, steps),
            Self::Single => start(problem, steps, Factor::Default, Kerr::<f32>::new(points, gamma)),
            Self::Mixed => start(problem, steps, Factor::F64, MixedKerr::new(points, gamma)),
        }
    }

    pub fn solve(self, problem: &PulseProblem, steps: usize) -> Result<Spectrum, DampingTooLarge> {
        let mut solver = self.start(problem, steps)?;
        solver.advance(steps);
        Ok(solver.spectrum())
    }
}

impl Factor {
    pub const ALL: [Self; 4] = [Self::Naive, Self::Binary32, Self::Default, Self::F64];

    /// A solver that is in double precision but for these factors.
    pub fn start(self, problem: &PulseProblem, steps: usize) -> Started {
        start(problem, steps, self, Kerr::<f64>::new(problem.launch.len(), problem.gamma))
    }

    /// exp(z) and exp(−z), widened.
    pub fn exp_and_inverse(self, z: Complex<f64>) -> [Complex<f64>; 2] {
        fn ours<F: Form<Part: Real>>(z: Complex<f64>) -> [Complex<f64>; 2] {
            let (factor, inverse) = Propagator::<F>::new().exp_and_inverse(z.re, z.im);
            [factor, inverse].map(cast)
        }
        match self {
            Self::Naive => [z, -z].map(|z| cast(cast::<f64, f32>(z).exp())),
            Self::Binary32 => ours::<Binary32>(z),
            Self::Default => ours::<Narrowed>(z),
            Self::F64 => ours::<Binary64>(z),
        }
    }
}

trait Real: FftNum + Float + AsPrimitive<f64> {
    fn nearest(x: f64) -> Self;
}

impl Real for f32 {
    fn nearest(x: f64) -> Self {
        x as f32
    }
}

impl Real for f64 {
    fn nearest(x: f64) -> Self {
        x
    }
}

fn cast<T: Real, U: Real>(z: Complex<T>) -> Complex<U> {
    Complex::new(U::nearest(z.re.as_()), U::nearest(z.im.as_()))
}

trait SourceTerm<T> {
    /// Replaces a spectrum by that of iγ|A|²A.
    fn evaluate(&mut self, spectrum: &mut [Complex<T>]);
}

struct Kerr<T> {
    to_time: Arc<dyn Fft<T>>,
    to_frequency: Arc<dyn Fft<T>>,
    scratch: Vec<Complex<T>>,
    /// γ, over the transforms' gain.
    coefficient: T,
}

impl<T: Real> Kerr<T> {
    fn new(points: usize, gamma: f64) -> Self {
        let mut planner = FftPlanner::new();
        let (to_time, to_frequency) =
            (planner.plan_fft_inverse(points), planner.plan_fft_forward(points));
        let len = to_time.get_inplace_scratch_len().max(to_frequency.get_inplace_scratch_len());
        let (scratch, coefficient) =
            (vec![Complex::from(T::zero()); len], T::nearest(gamma / points as f64));
        Self { to_time, to_frequency, scratch, coefficient }
    }
}

impl<T: Real> SourceTerm<T> for Kerr<T> {
    fn evaluate(&mut self, values: &mut [Complex<T>]) {
        self.to_time.process_with_scratch(values, &mut self.scratch);
        for value in &mut *values {
            *value = Complex::new(-value.im, value.re) * (self.coefficient * value.norm_sqr());
        }
        self.to_frequency.process_with_scratch(values, &mut self.scratch);
    }
}

/// Scales the field to unit size and evaluates the source in f32. The scale and γ are applied
/// afterwards, in f64.
struct MixedKerr {
    unit: Kerr<f32>,
    narrow: Vec<Complex<f32>>,
    gamma: f64,
}

impl MixedKerr {
    fn new(points: usize, gamma: f64) -> Self {
        Self { unit: Kerr::new(points, 1.0), narrow: vec![Complex::ZERO; points], gamma }
    }
}

impl SourceTerm<f64> for MixedKerr {
    fn evaluate(&mut self, values: &mut [Complex<f64>]) {
        let scale = Scale::fitting(largest(values));
        for (narrow, wide) in self.narrow.iter_mut().zip(&*values) {
            *narrow = Complex::new(scale.narrow(wide.re), scale.narrow(wide.im));
        }
        self.unit.evaluate(&mut self.narrow);
        // The source is cubic, and widening restores one power of the scale.
        let gain = self.gamma * scale.widen(1.0) * scale.widen(1.0);
        for (narrow, wide) in self.narrow.iter().zip(values) {
            *wide = Complex::new(scale.widen(narrow.re), scale.widen(narrow.im)) * gain;
        }
    }
}

/// The largest magnitude in each of eight lanes. Several running maxima vectorize, where one does
/// not.
fn largest(values: &[Complex<f64>]) -> [f64; 8] {
    let mut lanes = [0.0; 8];
    let mut take = |group: &[Complex<f64>]| {
        for (lanes, value) in lanes.chunks_exact_mut(2).zip(group) {
            for (lane, part) in lanes.iter_mut().zip([value.re.abs(), value.im.abs()]) {
                *lane = if *lane > part { *lane } else { part };
            }
        }
    };
    let (groups, rest) = values.as_chunks::<4>();
    groups.iter().for_each(|group| take(group));
    take(rest);
    lanes
}

/// P(s) and its inverse at each frequency.
struct Factors<T> {
    forward: Vec<Complex<T>>,
    back: Vec<Complex<T>>,
}

struct Stepper<T, S> {
    source: S,
    step: f64,
    /// Over half a step, and over a whole one.
    step_factors: [Factors<T>; 2],
    state: Vec<Complex<T>>,
    /// The latest stage, and the weighted sum of the stages so far.
    stage: Vec<Complex<T>>,
    sum: Vec<Complex<T>>,
}

fn start<T: Real>(
    problem: &PulseProblem,
    steps: usize,
    factor: Factor,
    source: impl SourceTerm<T> + 'static,
) -> Started {
    let step = problem.length / steps as f64;
    let damping = problem.linear.iter().map(|rate| -rate.re * step).fold(0.0, f64::max);
    let (format, largest) = match factor {
        Factor::F64 => ("f64", f64::MAX),
        Factor::Naive | Factor::Binary32 | Factor::Default => ("f32", f32::MAX.into()),
    };
    if damping > largest.ln() {
        return Err(DampingTooLarge { damping, format, limit: largest.ln() });
    }
    let step_factors = [step / 2.0, step].map(|distance| {
        let pair = |rate| factor.exp_and_inverse(rate * distance).map(cast::<f64, T>).into();
        let (forward, back) = problem.linear.iter().map(pair).unzip();
        Factors { forward, back }
    });
    let state: Vec<_> = problem.launch.iter().copied().map(cast).collect();
    Ok(Box::new(Stepper {
        source,
        step,
        step_factors,
        stage: state.clone(),
        sum: state.clone(),
        state,
    }))
}

impl<T: Real, S: SourceTerm<T>> Stepper<T, S> {
    fn take_step(&mut self) {
        let Self { source, step, step_factors: [half, whole], state, stage, sum } = self;
        stage.copy_from_slice(state);
        source.evaluate(stage);
        sum.copy_from_slice(stage);
        for (factors, fraction, weight) in [(&*half, 0.5, 2.0), (half, 0.5, 2.0), (whole, 1.0, 1.0)]
        {
            let (distance, weight) = (T::nearest(fraction * *step), T::nearest(weight));
            for ((stage, state), forward) in stage.iter_mut().zip(&*state).zip(&factors.forward) {
                *stage = forward * (state + *stage * distance);
            }
            source.evaluate(stage);
            for ((stage, sum), back) in stage.iter_mut().zip(&mut *sum).zip(&factors.back) {
                *stage = back * *stage;
                *sum = *sum + *stage * weight;
            }
        }
        let sixth = T::nearest(*step / 6.0);
        for ((state, sum), forward) in state.iter_mut().zip(&*sum).zip(&whole.forward) {
            *state = forward * (*state + sum * sixth);
        }
    }
}

impl<T: Real, S: SourceTerm<T>> Solver for Stepper<T, S> {
    fn advance(&mut self, steps: usize) {
        (0..steps).for_each(|_| self.take_step());
    }

    fn spectrum(&self) -> Spectrum {
        self.state.iter().copied().map(cast).collect()
    }
}
