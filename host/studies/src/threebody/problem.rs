//! A scenario made ready for a fair comparison: in units that suit every format, and with values
//! that every format holds.

use std::array::from_fn;

use exacta_engine::{Result, refuse};
use serde::Serialize;

use super::map::{Coordinates, Map, Scheme, System};
use super::number::{OrbitNumber, Scalar, big, round_for_all_formats};
use super::reference::BITS;
use super::scales::{LEAST, REACH, Scales, norm};
use super::scenario::{Body, Scenario};
use super::short;
use crate::Size;

const MOST_SAMPLES: usize = 512;
/// The limit on the steps of all starts together.
const MOST_STEPS: usize = 1 << 20;
/// A nearby start moves each coordinate by up to this part of the least distance between bodies.
const SPREAD: f64 = 1.0 / 4096.0;

pub struct ThreeBodySettings {
    pub scenario: Scenario,
    pub tolerance: f64,
    /// If given, the duration and the ensemble override those of the study's size.
    pub duration: Option<f64>,
    pub ensemble: Option<usize>,
}

/// Everything here is in the scaled units, but for `stated`.
pub struct OrbitProblem {
    pub system: System,
    /// The scenario's own start, then those nearby.
    pub starts: Vec<Coordinates>,
    pub step: f64,
    /// Steps from one sample to the next.
    pub stride: usize,
    /// The number of samples, not counting the start.
    pub samples: usize,
    /// L and P, by which errors are measured.
    pub length: f64,
    pub momentum: f64,
    pub tolerance: f64,
    pub stated: StatedProblem,
}

/// The problem as it was solved, in the user's units.
#[derive(Serialize)]
pub struct StatedProblem {
    pub name: String,
    #[serde(skip)]
    pub description: String,
    pub bodies: [Body; 3],
    pub gravity: f64,
    pub softening: f64,
    pub step: f64,
    pub steps: usize,
    pub duration: f64,
    pub tolerance: f64,
    pub ensemble: usize,
    pub spread: f64,
    pub length: f64,
    pub momentum: f64,
    /// E between the start as it was given and as every format holds it.
    pub start_moved: f64,
}

/// The greatest power of two that is at most `x`.
fn binade(x: f64) -> f64 {
    f64::from_bits(x.to_bits() & f64::INFINITY.to_bits())
}

impl OrbitProblem {
    pub fn new(settings: ThreeBodySettings, size: Size) -> Result<Self> {
        let ThreeBodySettings { scenario, tolerance, duration, ensemble } = settings;
        let scales = Scales::of(&scenario).map_err(|error| error.within(&scenario.name))?;
        // Powers of two change no IEEE result, and put the posits where they have the most bits.
        let [mass, length, speed] = [scales.mass, scales.length, scales.speed].map(binade);
        let time = length / speed;

        let (part, starts) = if matches!(size, Size::Quick) { (0.125, 3) } else { (1.0, 8) };
        let ensemble = ensemble.unwrap_or(starts);
        let natural = binade(scales.quickest / 16.0);
        let step = scenario.step.unwrap_or(natural);
        let duration = duration.unwrap_or(part * scenario.duration.unwrap_or(1024.0 * natural));
        if !(LEAST..=REACH).contains(&(step / time)) {
            let (least, most) = (LEAST * time, REACH * time);
            refuse!("in this scenario's units, --step must be from {least:.1e} to {most:.1e}");
        }
        if step > duration {
            refuse!(
                "a step of {} is longer than the whole run; lower --step, or raise --duration",
                short(step)
            );
        }
        let step = round_for_all_formats(step / time);
        // The slack keeps the rounding of the step from adding one more step.
        let steps = (duration / (step * time) * (1.0 - 1e-6)).ceil();
        if steps * ensemble as f64 > MOST_STEPS as f64 {
            refuse!(
                "{ensemble} × {steps:.3e} steps are more than the limit of {MOST_STEPS}; lower \
                 --duration or --ensemble, or raise --step"
            );
        }
        let stride = (steps as usize).div_ceil(MOST_SAMPLES);
        let samples = (steps as usize).div_ceil(stride);

        let given: Coordinates =
            from_fn(|index| match (&scenario.bodies[index % 6 / 2], index % 2) {
                (body, axis) if index < 6 => body.position[axis] / length,
                (body, axis) => body.mass / mass * body.velocity[axis] / speed,
            });
        let start = given.map(round_for_all_formats);
        // A smaller move could round away.
        let farthest = start[..6].iter().fold(0.0, |most, q| q.abs().max(most));
        let spread = (SPREAD * scales.closest / length).max(1e-6 * farthest);
        let mut rng = fastrand::Rng::with_seed(3);
        let mut moved = |q: f64| round_for_all_formats(q + spread * (2.0 * rng.f64() - 1.0));
        let nearby =
            |_| from_fn(|index| if index < 6 { moved(start[index]) } else { start[index] });

        let system = System {
            masses: scenario.bodies.each_ref().map(|body| round_for_all_formats(body.mass / mass)),
            gravity: scenario.gravity * mass / (length * speed * speed),
            softening: round_for_all_formats(scenario.softening / length),
        };
        let stated = StatedProblem {
            name: scenario.name,
            description: scenario.description,
            bodies: from_fn(|body| Body {
                name: scenario.bodies[body].name.clone(),
                mass: system.masses[body] * mass,
                position: from_fn(|axis| start[2 * body + axis] * length),
                velocity: from_fn(|axis| start[6 + 2 * body + axis] / system.masses[body] * speed),
            }),
            gravity: scenario.gravity,
            softening: system.softening * length,
            step: step * time,
            steps: stride * samples,
            duration: (stride * samples) as f64 * step * time,
            tolerance,
            ensemble,
            spread: spread * length,
            length: scales.length,
            momentum: scales.mass * scales.speed,
            start_moved: 0.0,
        };
        let mut problem = Self {
            system,
            starts: [start].into_iter().chain((1..ensemble).map(nearby)).collect(),
            step,
            stride,
            samples,
            length: stated.length / length,
            momentum: stated.momentum / (mass * speed),
            tolerance,
            stated,
        };
        problem.stated.start_moved = problem.error(|index| given[index] - start[index]);
        Ok(problem)
    }

    /// The error E: the largest of any body's |Δq|/L and |Δp|/P, given the difference in each
    /// coordinate. It is infinite for a run that has broken down.
    pub fn error(&self, difference: impl Fn(usize) -> f64) -> f64 {
        let part = |vector: usize| {
            let scale = if vector < 3 { self.length } else { self.momentum };
            norm(difference(2 * vector), difference(2 * vector + 1)) / scale
        };
        (0..6).map(part).map(|it| if it.is_nan() { f64::INFINITY } else { it }).fold(0.0, f64::max)
    }

    /// The time of a sample, in the user's units.
    pub fn time(&self, sample: usize) -> f64 {
        (sample * self.stride) as f64 * self.stated.step
    }

    /// The integrator at `1 / division` of the step, with its coefficients rounded to a format.
    pub fn map<F: Scalar>(&self, division: usize) -> Map<F> {
        self.rounded(&Scheme::sixth_order(), division)
    }

    /// Leapfrogs that cover a step with as many forces as the integrator takes.
    pub fn leapfrog(&self) -> Map<f64> {
        self.rounded(&Scheme::leapfrog(Scheme::FORCES), Scheme::FORCES)
    }

    fn rounded<F: Scalar>(&self, scheme: &Scheme, division: usize) -> Map<F> {
        let step = big(self.step, BITS) / big(division as f64, BITS);
        Map::new(&self.system, scheme, &step).convert(|coefficient| F::of(coefficient.wide()))
    }
}
