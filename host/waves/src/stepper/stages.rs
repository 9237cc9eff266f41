//! One stepper for all three precisions. The state and the stages are in `T`, and the source in `S`.
//!
//! The state is held over a power of two that keeps it near 1, so neither the units nor a long loss
//! take it out of f32's range. The stages leave out γ and that scale, which enter their weights.

use std::mem::swap;

use exacta_core::propagator::Complex;

use super::factors::Factors;
use super::{DampingTooLarge, Equation, Exponential, Stepper, Tableau};
use crate::block::{Block, LANES, Real, vectorized};
use crate::grid::magnitude;
use crate::source::Source;

/// The state is scaled again when its squared norm leaves this range.
const ENERGIES: std::ops::Range<f64> = 1e-3..1e9;

pub struct Stages<'a, T, S> {
    method: &'a Tableau,
    exponential: Exponential,
    linear: Vec<Complex<f64>>,
    damping: f64,
    gamma: f64,
    steepening: Vec<[T; LANES]>,
    source: Source<S>,
    /// The source's input, and then its output.
    buffer: Vec<[Complex<S>; LANES]>,
    step: f64,
    factors: Vec<Factors<T>>,
    scale: f64,
    state: Vec<Block<T>>,
    /// The last stage is the source at the attempt's end, and is not pulled back.
    stages: Vec<Vec<Block<T>>>,
    /// The state at the end of the latest attempt, and its squared norm.
    next: Vec<Block<T>>,
    energy: f64,
}

impl<'a, T: Real, S: Real> Stages<'a, T, S> {
    pub fn new(
        equation: &Equation,
        launch: &[Complex<f64>],
        method: &'a Tableau,
        exponential: Exponential,
    ) -> Self {
        let blocks = launch.len().div_ceil(LANES);
        let mut steepening = vec![[T::zero(); LANES]; blocks];
        for (to, &factor) in steepening.as_flattened_mut().iter_mut().zip(&equation.steepening) {
            *to = T::nearest(factor / headroom(launch.len()));
        }
        let mut stepper = Self {
            method,
            exponential,
            linear: equation.linear.clone(),
            damping: equation.damping(),
            gamma: equation.gamma,
            steepening,
            source: Source::new(equation),
            buffer: vec![[Complex::from(S::zero()); LANES]; blocks],
            step: f64::NAN,
            factors: method.nodes.iter().map(|_| Factors::empty()).collect(),
            scale: 1.0,
            state: Vec::new(),
            stages: vec![vec![Block::zero(); blocks]; method.rows.len() + 1],
            next: vec![Block::zero(); blocks],
            energy: 0.0,
        };
        stepper.restart(launch);
        stepper
    }

    /// Takes this spectrum as the state, with a scale that fits it.
    fn restart(&mut self, spectrum: &[Complex<f64>]) {
        self.scale = magnitude(spectrum);
        let scaled: Vec<_> = spectrum.iter().map(|it| it / self.scale).collect();
        self.state = Block::pack(&scaled).collect();
        self.state.iter().zip(&mut self.buffer).for_each(|(block, to)| block.store(to));
        self.evaluate();
        for (at, stage) in self.stages[0].iter_mut().enumerate() {
            *stage = Block::load(&self.buffer[at]).scaled(&self.steepening[at]);
        }
    }

    fn evaluate(&mut self) {
        self.source.evaluate(&mut self.buffer.as_flattened_mut()[..self.linear.len()]);
    }

    /// What turns a stage into the scaled state's rate of change.
    fn gain(&self) -> f64 {
        let len = self.linear.len();
        self.gamma * self.scale * self.scale / len as f64 * headroom(len)
    }

    fn weights(&self, row: &[f64]) -> [T; Tableau::MOST_STAGES] {
        let unit = self.step * self.gain();
        std::array::from_fn(|stage| T::nearest(row.get(stage).map_or(0.0, |it| it * unit)))
    }

    /// Pulls the source's output back into this row's stage, and forms the source's next input.
    /// One pass does both, since moving the data takes longer than the arithmetic.
    fn form_input(&mut self, row: usize) {
        let rows = self.method.rows;
        let weights = self.weights(rows[row].1);
        let (earlier, latest) = self.stages.split_at_mut(row);
        let (earlier, latest) = (terms(earlier, &weights), &mut latest[0][..]);
        let previous = row.checked_sub(1).map(|before| &self.factors[rows[before].0]);
        let (forward, is_last) = (&self.factors[rows[row].0].forward[..], row + 1 == rows.len());
        let (state, next, steepening) = (&self.state[..], &mut self.next[..], &self.steepening[..]);
        let buffer = &mut self.buffer[..];
        vectorized(
            #[inline(always)]
            move || {
                for (at, buffer) in buffer.iter_mut().enumerate() {
                    if let Some(previous) = previous {
                        let source = Block::load(buffer).scaled(&steepening[at]);
                        latest[at] = source.times(&previous.back(at));
                    }
                    let mut change = latest[at].scaled(&[weights[row]; LANES]);
                    for (weight, stage) in &earlier {
                        change = change.plus(*weight, &stage[at]);
                    }
                    let input = change.plus(T::one(), &state[at]).times(&forward[at]);
                    input.store(buffer);
                    if is_last {
                        next[at] = input;
                    }
                }
            },
        );
    }

    /// Keeps the last stage, and returns the squared norms of the error and of the new state.
    fn finish(&mut self) -> [f64; 2] {
        let (weights, last) = (self.weights(self.method.error), self.method.rows.len());
        let (earlier, latest) = self.stages.split_at_mut(last);
        let (earlier, latest) = (terms(earlier, &weights), &mut latest[0][..]);
        let forward = &self.factors[self.factors.len() - 1].forward[..];
        let (buffer, next, steepening) = (&self.buffer[..], &self.next[..], &self.steepening[..]);
        let totals = vectorized(
            #[inline(always)]
            move || {
                let [mut errors, mut energies] = [[0.0; LANES]; 2];
                for (at, buffer) in buffer.iter().enumerate() {
                    latest[at] = Block::load(buffer).scaled(&steepening[at]);
                    let mut error = Block::zero();
                    for (weight, stage) in &earlier {
                        error = error.plus(*weight, &stage[at]);
                    }
                    let error = error.times(&forward[at]).plus(weights[last], &latest[at]);
                    error.add_squares(&mut errors);
                    next[at].add_squares(&mut energies);
                }
                [errors, energies]
            },
        );
        totals.map(|lanes| lanes.iter().sum())
    }

    fn widen(&self, blocks: &[Block<T>], factor: f64) -> Vec<Complex<f64>> {
        Block::unpack(blocks).take(self.linear.len()).map(|it| it * factor).collect()
    }
}

/// The stages are held over this power of two, which is the most that the transforms can raise a state
/// near 1. So pulling one back stays in range for any damping that is admitted.
fn headroom(points: usize) -> f64 {
    (points.next_power_of_two() as f64).powi(3)
}

/// The stages whose weights are not zero.
fn terms<'a, T: Real>(stages: &'a [Vec<Block<T>>], weights: &[T]) -> Vec<(T, &'a [Block<T>])> {
    let all = weights.iter().copied().zip(stages.iter().map(Vec::as_slice));
    all.filter(|(weight, _)| !weight.is_zero()).collect()
}

impl<T: Real, S: Real> Stepper for Stages<'_, T, S> {
    fn resize(&mut self, step: f64) -> Result<(), DampingTooLarge> {
        if step != self.step {
            self.exponential.admit(self.damping * step)?;
            for (factors, node) in self.factors.iter_mut().zip(self.method.nodes) {
                factors.compute(&self.linear, node * step, self.exponential);
            }
            self.step = step;
        }
        Ok(())
    }

    fn attempt(&mut self) -> f64 {
        for row in 0..self.method.rows.len() {
            self.form_input(row);
            self.evaluate();
        }
        let [error, energy] = self.finish();
        self.energy = energy;
        if !energy.is_finite() {
            f64::INFINITY
        } else if error == 0.0 {
            0.0
        } else {
            (error / energy).sqrt()
        }
    }

    fn accept(&mut self) {
        swap(&mut self.state, &mut self.next);
        self.stages.swap(0, self.method.rows.len());
        if !ENERGIES.contains(&self.energy) {
            self.restart(&self.spectrum());
        }
    }

    fn spectrum(&self) -> Vec<Complex<f64>> {
        self.widen(&self.state, self.scale)
    }

    fn source(&self) -> Vec<Complex<f64>> {
        self.widen(&self.stages[0], self.gain() * self.scale)
    }
}
