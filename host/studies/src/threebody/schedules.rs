//! The forces on many bodies, summed under every schedule: how many results are there?

use std::collections::HashSet;

use exacta_core::Format;
use rayon::prelude::*;
use serde::Serialize;

use super::number::{Mergeable, Scalar, round_for_all_formats};
use super::variant::{Variant, with_total};
use crate::ProgressCallback;

const BODIES: usize = 256;
pub const WORKERS: [usize; 6] = [1, 2, 3, 5, 8, 16];
const GROUPINGS: [Grouping; 3] = [Grouping::Blocks, Grouping::Turns(1), Grouping::Turns(7)];
const ARRIVALS: [Arrival; 3] = [Arrival::InOrder, Arrival::Reversed, Arrival::Shuffled];

const SOFTENING_SQUARED: f64 = 1.0 / 4096.0;

/// How a body's terms are dealt to the workers.
#[derive(Clone, Copy, PartialEq)]
enum Grouping {
    /// Each worker takes one contiguous block.
    Blocks,
    /// By turns, so many at a time.
    Turns(usize),
}

/// The order in which the workers' partial totals are merged.
#[derive(Clone, Copy, PartialEq)]
enum Arrival {
    InOrder,
    Reversed,
    Shuffled,
}

#[derive(Clone, Copy, PartialEq)]
struct Schedule {
    workers: usize,
    grouping: Grouping,
    arrival: Arrival,
}

/// Each part of the schedule is also varied alone, from this one.
const USUAL: Schedule =
    Schedule { workers: 8, grouping: Grouping::Blocks, arrival: Arrival::InOrder };

#[derive(Serialize)]
pub struct ForceSum {
    pub bodies: usize,
    pub schedules: usize,
    pub variants: Vec<Distinct>,
}

/// Counts of different results, each of which is the bits of every force.
#[derive(Serialize)]
pub struct Distinct {
    pub variant: Variant,
    pub distinct: usize,
    pub by_workers: usize,
    pub by_grouping: usize,
    pub by_arrival: usize,
    /// The components of force that were not the same under every schedule.
    pub unsteady_components: usize,
}

pub fn measure(progress: ProgressCallback) -> ForceSum {
    let mut rng = fastrand::Rng::with_seed(256);
    let mut within =
        |least: f64, most: f64| round_for_all_formats(least + (most - least) * rng.f64());
    let body = |_| [within(-1.0, 1.0), within(-1.0, 1.0), within(0.5, 1.5)];
    let cloud: Vec<_> = (0..BODIES).map(body).collect();
    let count = |variant: Variant| {
        progress(&format!("reproducibility: {}", variant.name()));
        Distinct::count(variant, &with_total!(variant, results(&cloud)))
    };
    let schedules = WORKERS.len() * GROUPINGS.len() * ARRIVALS.len();
    ForceSum { bodies: BODIES, schedules, variants: Variant::ALL.map(count).into() }
}

/// The weights and displacements of each component of force. Every schedule gets the same ones.
fn terms<F: Scalar>(cloud: &[[f64; 3]]) -> Vec<Vec<(F, F)>> {
    let cloud: Vec<_> = cloud.iter().map(|body| body.map(F::of)).collect();
    let component = |index: usize| {
        let [x, y, mass] = cloud[index / 2];
        let term = |(_, &[other_x, other_y, other_mass]): (usize, &[F; 3])| {
            let to = [other_x - x, other_y - y];
            let square = to[0] * to[0] + to[1] * to[1] + F::of(SOFTENING_SQUARED);
            ((mass * other_mass).over_cube(square), to[index % 2])
        };
        cloud.iter().enumerate().filter(|&(other, _)| other != index / 2).map(term).collect()
    };
    (0..2 * cloud.len()).map(component).collect()
}

fn results<T: Mergeable>(cloud: &[[f64; 3]]) -> Vec<(Schedule, Vec<u64>)> {
    let components = terms::<T::Number>(cloud);
    let zero = || T::of(Scalar::of(0.0));
    let mut rng = fastrand::Rng::with_seed(1);
    let mut results = Vec::new();
    for (workers, grouping) in WORKERS.into_iter().flat_map(|it| GROUPINGS.map(|by| (it, by))) {
        let run = match grouping {
            Grouping::Blocks => components[0].len().div_ceil(workers),
            Grouping::Turns(run) => run,
        };
        let work = |worker: usize| -> Vec<T> {
            let partial = |terms: &Vec<(T::Number, T::Number)>| {
                let mut total = zero();
                let share = terms.chunks(run).skip(worker).step_by(workers).flatten();
                share.for_each(|&(weight, displacement)| total.add_product(weight, displacement));
                total
            };
            components.iter().map(partial).collect()
        };
        let partials: Vec<_> = (0..workers).into_par_iter().map(work).collect();
        for arrival in ARRIVALS {
            let mut arrived: Vec<_> = partials.iter().collect();
            match arrival {
                Arrival::InOrder => {}
                Arrival::Reversed => arrived.reverse(),
                // This sorts by random keys, since the numbers that a shuffle draws depend on the
                // width of `usize`.
                Arrival::Shuffled => arrived.sort_by_cached_key(|_| rng.u64(..)),
            }
            let force = |component: usize| {
                let mut total = zero();
                arrived.iter().for_each(|partial| total.merge(&partial[component]));
                total.value().to_raw()
            };
            let forces = (0..components.len()).map(force).collect();
            results.push((Schedule { workers, grouping, arrival }, forces));
        }
    }
    results
}

impl Distinct {
    fn count(variant: Variant, results: &[(Schedule, Vec<u64>)]) -> Self {
        let among = |wanted: fn(Schedule) -> bool| {
            let chosen = results.iter().filter(|(schedule, _)| wanted(*schedule));
            chosen.map(|(_, forces)| forces).collect::<HashSet<_>>().len()
        };
        let first = &results[0].1;
        let unsteady = |&at: &usize| results.iter().any(|(_, forces)| forces[at] != first[at]);
        Self {
            variant,
            distinct: among(|_| true),
            by_workers: among(|it| it == Schedule { workers: it.workers, ..USUAL }),
            by_grouping: among(|it| it == Schedule { grouping: it.grouping, ..USUAL }),
            by_arrival: among(|it| it == Schedule { arrival: it.arrival, ..USUAL }),
            unsteady_components: (0..first.len()).filter(unsteady).count(),
        }
    }
}
