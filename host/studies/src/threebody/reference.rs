//! The two references, in multiprecision: a variant's own discrete map, and the true trajectory.

use std::array::from_fn;

use exacta_engine::{Error, Result};

use super::map::{Coordinates, Map, Orbit, Scheme};
use super::number::{Big, OrbitNumber, Plain, Scalar, big};
use super::problem::OrbitProblem;

pub const BITS: usize = 120;
/// The precision of the run that checks the true trajectory. With fewer bits, rounding would swamp
/// the small estimates that let a step grow again after a close pass.
pub const CHECK_BITS: usize = 104;
/// The two runs may be this part of the tolerance apart.
pub const AGREEMENT: f64 = 1e-3;

/// Leapfrogs of 1 to this many steps are extrapolated, which gives twice this order.
const LEAPFROGS: usize = 10;
pub const ORDER: usize = 2 * LEAPFROGS;
/// The estimated error at which the checking run halves its step.
const LOCAL_ERROR: f64 = 1e-20;
/// Halvings of the time between samples, beyond which an encounter counts as a collision.
const DEEPEST: u32 = 40;

/// Coordinates that are each the sum of two f64, which is precise enough to measure the error of an
/// f64 run.
#[derive(Clone, Copy)]
pub struct Point {
    pub high: Coordinates,
    low: Coordinates,
}

impl Point {
    pub fn of(phase: Coordinates) -> Self {
        Self { high: phase, low: [0.0; 12] }
    }

    pub fn near(phase: &Coordinates<Big>) -> Self {
        let high = phase.each_ref().map(Big::wide);
        Self { high, low: from_fn(|index| (&phase[index] - big(high[index], BITS)).wide()) }
    }

    pub fn distance(&self, other: &Self, problem: &OrbitProblem) -> f64 {
        problem.error(|at| (self.high[at] - other.high[at]) + (self.low[at] - other.low[at]))
    }
}

/// The samples of a map that has the coefficients of `rounded`, and whose operations are nearly
/// exact.
pub fn same_map<F: Scalar>(
    rounded: &Map<F>,
    start: Coordinates,
    stride: usize,
) -> impl FnMut() -> Point + use<F> {
    let map = rounded.convert(|coefficient| big(coefficient.wide(), BITS));
    let mut orbit = Orbit::<Plain<Big>>::new(start.map(|x| big(x, BITS)));
    move || {
        map.advance(&mut orbit, stride);
        Point::near(&orbit.values())
    }
}

/// The true trajectory, which is found twice. The checking run chooses its steps, and the run that
/// is reported takes each of them in two halves, with more bits.
pub struct Truth<'a> {
    problem: &'a OrbitProblem,
    reported: Extrapolation<'a>,
    check: Extrapolation<'a>,
    /// The checking run's step is the time between samples, halved this many times.
    depth: u32,
    steps_left: usize,
    /// E between the two runs, at each sample so far.
    pub gaps: Vec<f64>,
}

impl<'a> Truth<'a> {
    pub fn new(problem: &'a OrbitProblem, start: Coordinates) -> Self {
        Self {
            problem,
            reported: Extrapolation::new(problem, start, BITS),
            check: Extrapolation::new(problem, start, CHECK_BITS),
            depth: 0,
            steps_left: 4096 + 8 * problem.stated.steps,
            gaps: vec![0.0],
        }
    }

    /// The next sample, if both runs agree on it.
    pub fn sample(&mut self) -> Result<Point> {
        let mut left = 1u64 << DEEPEST;
        while left > 0 {
            if self.depth > DEEPEST {
                return Err(
                    self.refusal("two bodies collide", "give --softening, or check --gravity")
                );
            } else if self.steps_left == 0 {
                let cause = "it needs far shorter steps than the study's";
                return Err(self.refusal(cause, "lower --step, or give --softening"));
            }
            self.steps_left -= 1;
            let ends = self.check.leapfrogs(self.depth);
            let estimate = combine(&ends, &self.check.error_weights);
            let error = self.problem.error(|index| estimate[index].wide());
            if error > LOCAL_ERROR {
                self.depth += 1;
                continue;
            }
            self.check.phase = combine(&ends, &self.check.weights);
            (0..2).for_each(|_| self.reported.step(self.depth + 1));
            let length = 1 << (DEEPEST - self.depth);
            left -= length;
            // Twice the step would have about 2^(order − 1) times the error.
            let easy = error * f64::from(1 << (ORDER - 1)) < LOCAL_ERROR;
            self.depth -= u32::from(easy && self.depth > 0 && left.is_multiple_of(2 * length));
        }
        let point = Point::near(&self.reported.phase);
        let gap = point.distance(&Point::near(&self.check.phase), self.problem);
        if gap > AGREEMENT * self.problem.tolerance {
            let cause = format!("half the step and more bits move it by E = {gap:.1e}");
            return Err(self.refusal(&cause, "raise --tolerance"));
        }
        self.gaps.push(gap);
        Ok(point)
    }

    fn refusal(&self, cause: &str, remedy: &str) -> Error {
        let time = self.problem.time(self.gaps.len() - 1);
        let shorten = if time > 0.0 { "end the run before then with --duration, or " } else { "" };
        Error::check(format!(
            "the true trajectory is not converged after t = {}, since {cause}; {shorten}{remedy}",
            super::short(time)
        ))
    }
}

/// Gragg's method. The leapfrog's error has only even powers of its step, so a weighted sum of
/// leapfrogs with different steps cancels them.
struct Extrapolation<'a> {
    problem: &'a OrbitProblem,
    bits: usize,
    phase: Coordinates<Big>,
    weights: Vec<Big>,
    /// These give the result less that of the next lower order.
    error_weights: Vec<Big>,
    /// The leapfrogs of each depth that was needed so far.
    maps: Vec<Vec<Map<Big>>>,
}

impl<'a> Extrapolation<'a> {
    fn new(problem: &'a OrbitProblem, start: Coordinates, bits: usize) -> Self {
        let square = |n: usize| big((n * n) as f64, bits);
        // Lagrange's weights at a step of zero, for the leapfrogs of 1 to `last` steps.
        let weight = |n: usize, last: usize| {
            let factors =
                (1..=last).filter(|&m| m != n).map(|m| square(n) / (square(n) - square(m)));
            factors.fold(square(usize::from(n <= last)), |product, factor| product * factor)
        };
        let counts = 1..=LEAPFROGS;
        Self {
            problem,
            bits,
            phase: start.map(|x| big(x, bits)),
            weights: counts.clone().map(|n| weight(n, LEAPFROGS)).collect(),
            error_weights: counts
                .map(|n| weight(n, LEAPFROGS) - weight(n, LEAPFROGS - 1))
                .collect(),
            maps: Vec::new(),
        }
    }

    fn step(&mut self, depth: u32) {
        self.phase = combine(&self.leapfrogs(depth), &self.weights);
    }

    /// Where each leapfrog ends.
    fn leapfrogs(&mut self, depth: u32) -> Vec<Coordinates<Big>> {
        let (OrbitProblem { system, step, stride, .. }, bits) = (self.problem, self.bits);
        while self.maps.len() <= depth as usize {
            let span = big(*step, bits) * big(*stride as f64, bits);
            let parts = |n: usize| big(((n as u64) << self.maps.len()) as f64, bits);
            let map = |n| Map::new(system, &Scheme::leapfrog(n), &(&span / parts(n)));
            self.maps.push((1..=LEAPFROGS).map(map).collect());
        }
        let end = |map: &Map<Big>| {
            let mut orbit = Orbit::<Plain<Big>>::new(self.phase.clone());
            map.advance(&mut orbit, 1);
            orbit.values()
        };
        self.maps[depth as usize].iter().map(end).collect()
    }
}

fn combine(ends: &[Coordinates<Big>], weights: &[Big]) -> Coordinates<Big> {
    from_fn(|index| ends.iter().zip(weights).fold(Big::ZERO, |sum, (end, w)| sum + &end[index] * w))
}
