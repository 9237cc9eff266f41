//! The time and the memory that each variant takes on the CPU.

use std::hint::black_box;
use std::time::Instant;

use rayon::prelude::*;
use serde::Serialize;

use super::map::{Coordinates, Orbit};
use super::number::{Mergeable, Scalar};
use super::problem::OrbitProblem;
use super::variant::{Variant, with_total};
use crate::ProgressCallback;

pub const ROUNDS: usize = 3;
/// An ensemble is timed over no more than this many steps.
pub const ENSEMBLE_STEPS: usize = 512;

/// Where a figure comes from.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    Measured,
    Simulated,
    Estimated,
}

#[derive(Serialize)]
pub struct VariantTiming {
    pub variant: Variant,
    pub basis: Basis,
    /// The time of one whole trajectory, on one thread.
    pub latency_seconds: f64,
    /// The rate of all starts together, on all threads.
    pub steps_per_second: f64,
    /// The rate of that one trajectory.
    pub core_steps_per_second: f64,
    /// The size of one trajectory's twelve totals.
    pub state_bytes: usize,
}

/// The variants take turns, and each keeps its best round.
pub fn measure(problem: &OrbitProblem, progress: ProgressCallback) -> Vec<VariantTiming> {
    let round = |round: usize| {
        progress(&format!("cost: round {round} of {ROUNDS}"));
        Vec::from(Variant::ALL.map(|variant| with_total!(variant, time(variant, problem))))
    };
    let better = |(a, b): (VariantTiming, VariantTiming)| VariantTiming {
        latency_seconds: a.latency_seconds.min(b.latency_seconds),
        steps_per_second: a.steps_per_second.max(b.steps_per_second),
        core_steps_per_second: a.core_steps_per_second.max(b.core_steps_per_second),
        ..a
    };
    (2..=ROUNDS)
        .fold(round(1), |best, next| best.into_iter().zip(round(next)).map(better).collect())
}

fn time<T: Mergeable>(variant: Variant, problem: &OrbitProblem) -> VariantTiming {
    let map = problem.map(1);
    let run = |start: &Coordinates, steps: usize| {
        let mut orbit = Orbit::<T>::new(black_box(start).map(Scalar::of));
        map.advance(&mut orbit, steps);
        black_box(orbit);
    };
    let seconds = |work: &dyn Fn()| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64().max(1e-9)
    };
    let steps = problem.stated.steps.min(ENSEMBLE_STEPS);
    let together = seconds(&|| problem.starts.par_iter().for_each(|start| run(start, steps)));
    let latency_seconds = seconds(&|| run(&problem.starts[0], problem.stated.steps));
    VariantTiming {
        variant,
        basis: Basis::Measured,
        latency_seconds,
        steps_per_second: (steps * problem.starts.len()) as f64 / together,
        core_steps_per_second: problem.stated.steps as f64 / latency_seconds,
        state_bytes: size_of::<Orbit<T>>(),
    }
}
