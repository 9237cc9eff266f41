//! Each variant's error against both references, for every start and two steps.

use std::sync::atomic::{AtomicUsize, Ordering};

use exacta_engine::Result;
use rayon::prelude::*;
use serde::Serialize;

use super::map::{Coordinates, Map, Orbit};
use super::number::{Mergeable, RunningTotal, Scalar};
use super::problem::OrbitProblem;
use super::reference::{self, Point, Truth};
use super::variant::{Variant, with_total};
use crate::{JsonFloat, ProgressCallback};

/// The early error is taken over this part of the run.
const EARLY: usize = 8;

#[derive(Serialize)]
pub struct Quality {
    pub times: Vec<f64>,
    /// An early error is the largest up to this time.
    pub early_until: f64,
    /// At the scenario's step, and at half of it.
    pub steps: Vec<AtStep>,
    pub reference: Convergence,
}

#[derive(Serialize)]
pub struct AtStep {
    pub step: f64,
    pub variants: Vec<VariantOutcome>,
}

#[derive(Serialize)]
pub struct VariantOutcome {
    pub variant: Variant,
    /// The variant against its own map.
    pub rounding: ErrorSeries,
    /// Its map against the true trajectory.
    pub discretization: ErrorSeries,
    /// The variant against the true trajectory.
    pub total: ErrorSeries,
    pub at_horizon: Causes,
}

/// For each start, the largest E of each kind up to the horizon against the true trajectory.
#[derive(Serialize)]
pub struct Causes {
    pub rounding: Vec<JsonFloat>,
    pub discretization: Vec<JsonFloat>,
    /// The discretization error of f64's map. That is due to the step alone, since its coefficients
    /// are nearly exact.
    pub step: Vec<JsonFloat>,
}

#[derive(Serialize)]
pub struct ErrorSeries {
    /// E at each sample, from the scenario's own start.
    pub curve: Vec<JsonFloat>,
    /// These two have an entry for each start.
    pub horizons: Vec<Horizon>,
    pub early: Vec<JsonFloat>,
}

/// The time at which E first exceeds the tolerance. Horizons are ordered by time, and at equal
/// times a lower bound comes last.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize)]
pub struct Horizon {
    pub time: f64,
    /// E never exceeded the tolerance, and the time is that of the last sample.
    pub lower_bound: bool,
}

#[derive(Serialize)]
pub struct Convergence {
    pub order: usize,
    pub bits: usize,
    pub check_bits: usize,
    /// E between the true trajectory and the run that checks it, from the scenario's own start.
    pub gaps: Vec<f64>,
    /// The same, over every start.
    pub largest_gap: f64,
}

/// The trajectories from the scenario's own start, at its own step.
pub struct Paths {
    pub truth: Vec<Point>,
    /// These two have an entry for each variant.
    pub runs: Vec<Vec<Point>>,
    pub maps: Vec<Vec<Point>>,
}

impl Horizon {
    pub fn of(errors: &[f64], problem: &OrbitProblem) -> Self {
        let crossing = crossing(errors, problem);
        let time = problem.time(crossing.unwrap_or(problem.samples));
        Self { time, lower_bound: crossing.is_none() }
    }
}

/// A trajectory that is computed only as far as it is asked for.
struct LazyPath<'a> {
    points: Vec<Point>,
    next: Box<dyn FnMut() -> Result<Point> + 'a>,
}

impl<'a> LazyPath<'a> {
    fn new(start: Coordinates, next: impl FnMut() -> Result<Point> + 'a) -> Self {
        Self { points: vec![Point::of(start)], next: Box::new(next) }
    }

    fn at(&mut self, sample: usize) -> Result<Point> {
        while self.points.len() <= sample {
            self.points.push((self.next)()?);
        }
        Ok(self.points[sample])
    }
}

fn run<T: Mergeable>(
    problem: &OrbitProblem,
    start: Coordinates,
    division: usize,
) -> LazyPath<'static> {
    let (map, stride) = (problem.map(division), problem.stride * division);
    let mut orbit = Orbit::<T>::new(start.map(Scalar::of));
    LazyPath::new(start, move || {
        map.advance(&mut orbit, stride);
        Ok(Point::of(orbit.phase()))
    })
}

fn same_map<T: Mergeable>(
    problem: &OrbitProblem,
    start: Coordinates,
    division: usize,
) -> LazyPath<'static> {
    let map: Map<<T as RunningTotal>::Number> = problem.map(division);
    let mut next = reference::same_map(&map, start, problem.stride * division);
    LazyPath::new(start, move || Ok(next()))
}

/// What one start gave.
struct StartResults {
    /// By step and by variant: E for rounding, for discretization and in total.
    errors: Vec<[Vec<f64>; 3]>,
    gaps: Vec<f64>,
    paths: Paths,
}

const ROUNDING: usize = 0;
const DISCRETIZATION: usize = 1;
const TOTAL: usize = 2;

const DIVISIONS: [usize; 2] = [1, 2];

impl StartResults {
    /// Unless it is followed for the `whole` duration, a pair of trajectories ends at its horizon.
    fn measure(
        problem: &OrbitProblem,
        start: Coordinates,
        whole: bool,
        done: impl Fn(),
    ) -> Result<Self> {
        let least = if whole { problem.samples } else { problem.samples.div_ceil(EARLY) };
        let compare = |a: &mut LazyPath, b: &mut LazyPath| -> Result<Vec<f64>> {
            let (mut errors, mut crossed) = (Vec::new(), false);
            while errors.len() <= if crossed { least } else { problem.samples } {
                let error = a.at(errors.len())?.distance(&b.at(errors.len())?, problem);
                crossed |= error > problem.tolerance;
                errors.push(error);
            }
            Ok(errors)
        };
        let mut solver = Truth::new(problem, start);
        let mut truth = LazyPath::new(start, || solver.sample());
        // The true trajectory goes first, so that its failure to converge is reported before the
        // long computation.
        truth.at(least)?;

        let (mut errors, mut runs, mut maps) = (Vec::new(), Vec::new(), Vec::new());
        for division in DIVISIONS {
            for alike in Variant::ALL.chunk_by(|a, b| a.format() == b.format()) {
                let mut map = with_total!(alike[0], same_map(problem, start, division));
                for variant in alike {
                    let mut run = with_total!(variant, run(problem, start, division));
                    errors.push([
                        compare(&mut run, &mut map)?,
                        compare(&mut map, &mut truth)?,
                        compare(&mut run, &mut truth)?,
                    ]);
                    if whole && division == 1 {
                        runs.push(run.points);
                        maps.push(map.points.clone());
                    }
                    done();
                }
            }
        }
        let paths = Paths { truth: { truth }.points, runs, maps };
        Ok(Self { errors, gaps: solver.gaps, paths })
    }
}

pub fn measure(problem: &OrbitProblem, progress: ProgressCallback) -> Result<(Quality, Paths)> {
    let (done, runs) = (AtomicUsize::new(0), DIVISIONS.len() * Variant::ALL.len());
    let tell = |done| progress(&format!("quality: {done} of {} runs", runs * problem.starts.len()));
    tell(0);
    let measure = |(index, &start): (usize, &Coordinates)| {
        let count = || tell(done.fetch_add(1, Ordering::Relaxed) + 1);
        StartResults::measure(problem, start, index == 0, count)
    };
    let starts = problem.starts.par_iter().enumerate().with_max_len(1);
    let mut members: Vec<_> = starts.map(measure).collect::<Result<_>>()?;

    let errors = |run: usize, kind: usize| {
        let curves = || members.iter().map(|member| &member.errors[run][kind]);
        let early = |curve: &Vec<f64>| largest(&curve[..=problem.samples.div_ceil(EARLY)]);
        ErrorSeries {
            curve: members[0].errors[run][kind].iter().copied().map(JsonFloat).collect(),
            horizons: curves().map(|curve| Horizon::of(curve, problem)).collect(),
            early: curves().map(early).map(JsonFloat).collect(),
        }
    };
    let at_step = |(index, division): (usize, usize)| {
        let outcome = |variant: Variant| {
            let [run, f64_run] =
                [variant, Variant::F64Plain].map(|it| index * Variant::ALL.len() + it as usize);
            let [rounding, discretization, total] =
                [ROUNDING, DISCRETIZATION, TOTAL].map(|kind| errors(run, kind));
            let until = |member: &StartResults, curve: &[f64]| {
                let total = &member.errors[run][TOTAL];
                let last = crossing(total, problem).unwrap_or(problem.samples);
                JsonFloat(largest(curve.get(..=last).unwrap_or(curve)))
            };
            let cause = |run: usize, kind: usize| {
                members.iter().map(|member| until(member, &member.errors[run][kind])).collect()
            };
            let at_horizon = Causes {
                rounding: cause(run, ROUNDING),
                discretization: cause(run, DISCRETIZATION),
                step: cause(f64_run, DISCRETIZATION),
            };
            VariantOutcome { variant, rounding, discretization, total, at_horizon }
        };
        let step = problem.stated.step / division as f64;
        AtStep { step, variants: Variant::ALL.map(outcome).into() }
    };
    let steps = DIVISIONS.into_iter().enumerate().map(at_step).collect();
    let largest_gap = members.iter().map(|member| largest(&member.gaps)).fold(0.0, f64::max);
    let StartResults { gaps, paths, .. } = members.swap_remove(0);
    let (order, bits, check_bits) = (reference::ORDER, reference::BITS, reference::CHECK_BITS);
    let reference = Convergence { order, bits, check_bits, gaps, largest_gap };
    let times = (0..=problem.samples).map(|sample| problem.time(sample)).collect();
    let early_until = problem.time(problem.samples.div_ceil(EARLY));
    Ok((Quality { times, early_until, steps, reference }, paths))
}

fn crossing(errors: &[f64], problem: &OrbitProblem) -> Option<usize> {
    errors.iter().position(|&error| error > problem.tolerance)
}

fn largest(errors: &[f64]) -> f64 {
    errors.iter().copied().fold(0.0, f64::max)
}
