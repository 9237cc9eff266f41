//! One shot along the fibre: chooses the steps, saves the planes and watches the edges.

use exacta_core::propagator::Complex;
use exacta_engine::Result;

use crate::edges::{Domain, EdgeWarning, energy};
use crate::grid::{Transform, ascending, magnitude};
use crate::stepper::{Equation, Exponential, Stepper, Tableau};
use crate::{Noise, NoiseModel, Precision, require};

/// The edges are looked at this often, so no step is longer than this part of the fibre.
const LOOKS: f64 = 64.0;
const MOST_STEPS: usize = 10_000_000;
/// A run fails if it needs a step shorter than this part of the fibre.
const SHORTEST: f64 = 1e-9;
/// The step stays as it is while the best one is within these ratios of it, since a new one costs
/// new propagators.
const KEPT: std::ops::Range<f64> = 0.95..1.1;

/// The field at one distance.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Plane {
    /// The distance from the launch.
    pub z: f64,
    /// A(T), at the launch's times.
    pub field: Vec<Complex<f64>>,
    /// The coefficients of A(T) = Σ Â(ω)·e^(−iωT) at the [`frequencies`](crate::frequencies), with
    /// T = 0 at the first sample.
    pub spectrum: Vec<Complex<f64>>,
}

/// The result of one run.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Solution {
    /// The field at the end of the fibre.
    pub end: Plane,
    /// The planes that were asked for.
    pub planes: Vec<Plane>,
    /// The length of each step that was taken.
    pub steps: Vec<f64>,
    /// At most one warning for each window.
    pub warnings: Vec<EdgeWarning>,
}

/// A problem that has passed its checks.
pub struct Problem<'a> {
    pub equation: Equation,
    pub launch: Vec<Complex<f64>>,
    pub window: f64,
    pub length: f64,
    pub precision: Precision,
    pub rtol: f64,
    pub noise: Option<Noise>,
    /// Steps to take, whatever their errors, before any is chosen.
    pub replayed: &'a [f64],
}

struct Shot<'a> {
    problem: &'a Problem<'a>,
    stepper: Box<dyn Stepper>,
    transform: Transform<f64>,
    /// The noise at the launch, if the results are to leave it out.
    carried: Option<Vec<Complex<f64>>>,
    /// The noise's share of the energy at the launch.
    noise_share: f64,
    z: f64,
    /// The length to try next, and the most that it may be.
    step: f64,
    longest: f64,
    steps: Vec<f64>,
    warnings: Vec<EdgeWarning>,
}

impl Problem<'_> {
    /// Calls `after_step` with the fraction of the fibre that is done.
    pub fn solve(
        &self,
        shot: usize,
        planes: &[f64],
        after_step: &mut dyn FnMut(f64) -> Result<()>,
    ) -> Result<Solution> {
        let mut shot = Shot::start(self, shot)?;
        let mut reach = |z| shot.advance(z, after_step).and_then(|()| shot.plane());
        let planes = planes.iter().map(|&z| reach(z)).collect::<Result<_>>()?;
        let end = reach(self.length)?;
        Ok(Solution { end, planes, steps: shot.steps, warnings: shot.warnings })
    }

    pub fn stepper(&self, launch: &[Complex<f64>]) -> Box<dyn Stepper> {
        let exponential = Exponential::of(self.precision);
        self.equation.start(launch, self.precision, &Tableau::DORMAND_PRINCE, exponential)
    }
}

impl<'a> Shot<'a> {
    fn start(problem: &'a Problem, shot: usize) -> Result<Self> {
        let Problem { equation, window, length, precision, .. } = problem;
        let mut launch = problem.launch.clone();
        let noise = problem.noise.map(|it| it.spectrum(launch.len(), *window, shot));
        launch.iter_mut().zip(noise.iter().flatten()).for_each(|(to, noise)| *to += noise);
        let unit = magnitude(&launch);
        let noise_share = noise.as_ref().map_or(0.0, |it| energy(it, unit) / energy(&launch, unit));

        // A quarter of the propagator's range leaves room for the stages and their squares.
        let exponential = Exponential::of(*precision);
        let longest = (length / LOOKS).min(exponential.limit() / 4.0 / equation.damping());
        require(longest * MOST_STEPS as f64 >= *length, || {
            format!("in {precision} precision, this loss needs over {MOST_STEPS} steps")
        })?;
        let mut transform = Transform::new(launch.len());
        let peak = transform.field(&launch).iter().map(|it| it.norm()).fold(0.0, f64::max);
        let mut shot = Self {
            problem,
            stepper: problem.stepper(&launch),
            transform,
            carried: noise
                .filter(|_| problem.noise.is_some_and(|it| it.model == NoiseModel::Carried)),
            noise_share,
            z: 0.0,
            // The first step turns the peak's phase by a twentieth of a radian.
            step: longest.min(0.05 / (equation.gamma.abs() * peak * peak)),
            longest,
            steps: Vec::new(),
            warnings: Vec::new(),
        };
        shot.look()?;
        Ok(shot)
    }

    fn advance(&mut self, to: f64, after_step: &mut dyn FnMut(f64) -> Result<()>) -> Result<()> {
        let Problem { length, rtol, replayed, .. } = *self.problem;
        while self.z < to {
            require(self.step >= SHORTEST * length && self.steps.len() < MOST_STEPS, || {
                format!(
                    "at z = {:.3e} the step is {:.1e}, too short to reach the end; check the \
                     units, or raise rtol",
                    self.z, self.step
                )
            })?;
            let (given, left) = (replayed.get(self.steps.len()), to - self.z);
            let step = given.unwrap_or(&self.step).min(left);
            self.stepper.resize(step)?;
            let error = self.stepper.attempt() / rtol;
            // A NaN, from a step that overflowed, gives the least ratio.
            let ratio =
                if error.is_nan() { 0.2 } else { (0.85 * error.powf(-0.2)).clamp(0.2, 3.0) };
            let is_accepted = error <= 1.0 || given.is_some();
            // A step that was cut short at a plane says nothing of a longer one.
            if !KEPT.contains(&ratio) && (step == self.step || !is_accepted) {
                self.step = self.longest.min(step * ratio);
            }
            if is_accepted {
                self.stepper.accept();
                self.steps.push(step);
                let looks = (self.z / length * LOOKS).floor();
                self.z = if step == left { to } else { to.min(self.z + step) };
                if (self.z / length * LOOKS).floor() > looks {
                    self.look()?;
                }
            }
            after_step(self.z / length)?;
        }
        Ok(())
    }

    fn look(&mut self) -> Result<()> {
        let Plane { z, field, spectrum } = self.plane_of(self.stepper.spectrum())?;
        for (domain, values) in [(Domain::Time, field), (Domain::Frequency, spectrum)] {
            if let Some(warning) = EdgeWarning::find(domain, z, &values, self.noise_share) {
                warning.merge_into(&mut self.warnings);
            }
        }
        Ok(())
    }

    /// The stepper's state is the field plus the carried noise, since that sum is each stage's
    /// input and obeys the plain equation. So the field is the state less the noise's linear flow.
    fn plane(&mut self) -> Result<Plane> {
        let mut spectrum = self.stepper.spectrum();
        let noise = self.carried.iter().flatten().zip(&self.problem.equation.linear);
        for (value, (noise, rate)) in spectrum.iter_mut().zip(noise) {
            *value -= noise * Exponential::WIDE.at(rate * self.z)[0];
        }
        self.plane_of(spectrum)
    }

    fn plane_of(&mut self, spectrum: Vec<Complex<f64>>) -> Result<Plane> {
        let field = self.transform.field(&spectrum);
        require(field.iter().all(|it| it.is_finite()), || {
            format!("the field overflows by z = {:.3e}", self.z)
        })?;
        Ok(Plane { z: self.z, field, spectrum: ascending(spectrum) })
    }
}
