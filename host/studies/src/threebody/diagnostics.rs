//! Checks of the conserved quantities and of reversibility. They only observe a run, and never
//! correct it.

use serde::Serialize;

use super::map::{Coordinates, Map, Orbit, System};
use super::number::{Big, Fixed, Mergeable, OrbitNumber, Plain, RunningTotal, Scalar, big};
use super::problem::OrbitProblem;
use super::quality::{Horizon, Paths};
use super::reference::{BITS, Point};
use super::scales::norm;
use super::variant::{Variant, with_total};
use crate::JsonFloat;

#[derive(Serialize)]
pub struct Diagnostics {
    pub variant: Variant,
    #[serde(flatten)]
    pub drift: InvariantDrift,
    /// E between the start and the end of a run there and back.
    pub reversal: JsonFloat,
}

/// At each sample, the largest change so far.
#[derive(Serialize)]
pub struct InvariantDrift {
    /// Relative to the start's kinetic energy plus the magnitude of its potential, since the total
    /// energy may be zero.
    pub energy: Vec<JsonFloat>,
    /// Relative to P, the scale of momentum.
    pub momentum: Vec<JsonFloat>,
    /// Relative to L·P, where L is the scale of length.
    pub angular_momentum: Vec<JsonFloat>,
}

#[derive(Serialize)]
pub struct Leapfrog {
    pub arithmetic: &'static str,
    /// E against the true trajectory.
    pub error: Vec<JsonFloat>,
    pub horizon: Horizon,
    pub energy: JsonFloat,
    /// E between the way back and the way out, at each sample. The first is the reversal residual.
    pub retraced: Vec<JsonFloat>,
    /// Whether the whole state came back, bit for bit.
    pub reverses: bool,
}

pub fn measure(problem: &OrbitProblem, paths: &Paths) -> Vec<Diagnostics> {
    fn reversal<T: Mergeable>(problem: &OrbitProblem) -> JsonFloat {
        let mut orbit = Orbit::<T>::new(problem.starts[0].map(Scalar::of));
        there_and_back(problem, &problem.map(1), &mut orbit).1[0]
    }
    let diagnose = |(variant, path): (Variant, &Vec<Point>)| Diagnostics {
        variant,
        drift: InvariantDrift::along(path, problem),
        reversal: with_total!(variant, reversal(problem)),
    };
    Variant::ALL.into_iter().zip(&paths.runs).map(diagnose).collect()
}

/// The leapfrog in fixed point, and in plain f64 beside it.
pub fn leapfrogs(problem: &OrbitProblem, truth: &[Point]) -> [Leapfrog; 2] {
    [
        Leapfrog::measure::<Fixed>("fixed point", problem, truth),
        Leapfrog::measure::<Plain<f64>>("f64 plain", problem, truth),
    ]
}

impl Leapfrog {
    fn measure<T>(arithmetic: &'static str, problem: &OrbitProblem, truth: &[Point]) -> Self
    where
        T: RunningTotal<Number = f64> + PartialEq,
    {
        let start = Orbit::<T>::new(problem.starts[0]);
        let mut orbit = start.clone();
        let (path, retraced) = there_and_back(problem, &problem.leapfrog(), &mut orbit);
        let error: Vec<_> = path.iter().zip(truth).map(|(a, b)| a.distance(b, problem)).collect();
        Self {
            arithmetic,
            horizon: Horizon::of(&error, problem),
            error: error.into_iter().map(JsonFloat).collect(),
            energy: InvariantDrift::along(&path, problem).energy[problem.samples],
            retraced,
            reverses: orbit == start,
        }
    }
}

/// The samples of the way out, and how far the way back passes from each.
fn there_and_back<T: RunningTotal>(
    problem: &OrbitProblem,
    map: &Map<T::Number>,
    orbit: &mut Orbit<T>,
) -> (Vec<Point>, Vec<JsonFloat>) {
    let mut path = |map: &Map<T::Number>| -> Vec<_> {
        let sample = |index| {
            map.advance(orbit, if index == 0 { 0 } else { problem.stride });
            Point::of(orbit.phase())
        };
        (0..=problem.samples).map(sample).collect()
    };
    let (out, back) = (path(map), path(&map.reversed()));
    let apart = out.iter().zip(back.iter().rev()).map(|(a, b)| JsonFloat(a.distance(b, problem)));
    let apart = apart.collect();
    (out, apart)
}

/// The invariants are computed in multiprecision, so that measuring them adds no drift.
struct Invariants {
    kinetic: Big,
    potential: Big,
    momentum: [Big; 2],
    angular_momentum: Big,
}

impl Invariants {
    fn of(phase: &Coordinates, system: &System) -> Option<Self> {
        let of = |x: f64| big(x, BITS);
        let phase = phase.iter().all(|x| x.is_finite()).then(|| phase.map(of))?;
        let (q, p) = (phase[..6].as_chunks::<2>().0, phase[6..].as_chunks::<2>().0);
        let square = |[x, y]: &[Big; 2]| x * x + y * y;
        let sum = |term: &dyn Fn(usize) -> Big| term(0) + term(1) + term(2);
        let pair = |body: usize| {
            let next = (body + 1) % 3;
            let apart = square(&[0, 1].map(|axis| &q[next][axis] - &q[body][axis]));
            let softened = apart + of(system.softening) * of(system.softening);
            let coupling = of(system.gravity) * of(system.masses[body]) * of(system.masses[next]);
            -coupling.over_cube(softened.clone()) * softened
        };
        Some(Self {
            kinetic: sum(&|body| square(&p[body]) / of(2.0 * system.masses[body])),
            potential: sum(&pair),
            momentum: [0, 1].map(|axis| sum(&|body| p[body][axis].clone())),
            angular_momentum: sum(&|body| &q[body][0] * &p[body][1] - &q[body][1] * &p[body][0]),
        })
    }

    fn change(&self, start: &Self, problem: &OrbitProblem) -> [f64; 3] {
        let energy = &self.kinetic - &start.kinetic + &self.potential - &start.potential;
        let [x, y] = [0, 1].map(|axis| (&self.momentum[axis] - &start.momentum[axis]).wide());
        let turning = &self.angular_momentum - &start.angular_momentum;
        [
            energy.wide().abs() / (&start.kinetic - &start.potential).wide(),
            norm(x, y) / problem.momentum,
            turning.wide().abs() / (problem.length * problem.momentum),
        ]
    }
}

impl InvariantDrift {
    pub fn along(path: &[Point], problem: &OrbitProblem) -> Self {
        let invariants = |point: &Point| Invariants::of(&point.high, &problem.system);
        let start = invariants(&path[0]).expect("a start is finite");
        let change = |point| match invariants(point) {
            Some(now) => now.change(&start, problem),
            None => [f64::INFINITY; 3],
        };
        let changes: Vec<_> = path.iter().map(change).collect();
        let [energy, momentum, angular_momentum] = [0, 1, 2].map(|which| {
            let mut most = 0.0;
            let so_far = |change: &[f64; 3]| {
                most = change[which].max(most);
                JsonFloat(most)
            };
            changes.iter().map(so_far).collect()
        });
        Self { energy, momentum, angular_momentum }
    }
}
