//! Viscous Burgers in five arithmetics: where does rounding pass the discretization's own noise?

mod report;
mod solver;

use exacta_engine::Result;
use rayon::prelude::*;
use serde::Serialize;

use self::solver::{DURATION, Grid, SolverArithmetic};
use super::{ProgressCallback, Size, serialize_float};
use crate::precision::{Field, SignalToNoise, Verdict, Wrap};

const COARSEST: usize = 32;

#[derive(Serialize)]
pub struct Burgers {
    grids: Vec<Level>,
    profile: Profile,
}

/// Every run on one grid.
#[derive(Serialize)]
struct Level {
    #[serde(flatten)]
    grid: Grid,
    /// The f64 run's rms distance from the Cole–Hopf solution.
    f64_error: f64,
    time_floor_db: f64,
    space_floor_db: f64,
    candidates: Vec<Candidate>,
}

#[derive(Serialize)]
struct Candidate {
    arithmetic: SolverArithmetic,
    #[serde(serialize_with = "serialize_float")]
    error: f64,
    #[serde(serialize_with = "serialize_float")]
    candidate_db: f64,
    above_time_floor: bool,
    above_space_floor: bool,
}

/// The fields themselves, on one grid.
#[derive(Serialize)]
struct Profile {
    x: Vec<f64>,
    initial: Vec<f64>,
    exact: Vec<f64>,
    runs: Vec<ProfileRun>,
}

#[derive(Serialize)]
struct ProfileRun {
    arithmetic: SolverArithmetic,
    u: Vec<f64>,
}

pub fn run(size: Size, progress: ProgressCallback) -> Result<Burgers> {
    // The 16-bit formats stop at a coarser grid. They run slowly in software, and have failed well
    // before it.
    let (finest, finest_half) = match size {
        Size::Quick => (128, 128),
        Size::Full => (4096, 512),
    };
    let sizes = (0..).map(|level| COARSEST << level).take_while(|&points| points <= finest);
    let grids = sizes.map(|points| {
        progress(&format!("{points} points, of {finest}"));
        let halves = [SolverArithmetic::F16, SolverArithmetic::Bf16]
            .into_iter()
            .filter(|_| points <= finest_half);
        let arithmetics =
            [SolverArithmetic::F32, SolverArithmetic::F32Compensated].into_iter().chain(halves);
        Level::measure(Grid::new(points), &arithmetics.collect::<Vec<_>>())
    });
    Ok(Burgers { grids: grids.collect::<Result<_>>()?, profile: Profile::measure(Grid::new(128)) })
}

impl Level {
    fn measure(grid: Grid, arithmetics: &[SolverArithmetic]) -> Result<Self> {
        let in_time = Grid { steps: 2 * grid.steps, ..grid };
        let in_space = Grid { points: 2 * grid.points, ..grid };
        let mut jobs = [grid, in_time, in_space].map(|grid| (SolverArithmetic::F64, grid)).to_vec();
        jobs.extend(arithmetics.iter().map(|&arithmetic| (arithmetic, grid)));
        let sampled = |&(arithmetic, own): &(SolverArithmetic, Grid)| -> Vec<f64> {
            arithmetic.solve(own).into_iter().step_by(own.points / grid.points).collect()
        };
        let fields: Vec<_> = jobs.par_iter().map(sampled).collect();
        let (baseline, in_time, in_space) = (&fields[0], &fields[1], &fields[2]);

        let exact = grid.exact(DURATION);
        let error = |u: &[f64]| -> Result<f64> {
            Ok(field([&exact, baseline, u])?.budget(1.0).candidate_rms)
        };
        let snr = |refined: &[f64], u: &[f64]| -> Result<SignalToNoise> {
            Ok(field([baseline, refined, u])?.snr())
        };
        let candidates = arithmetics.iter().zip(&fields[3..]).map(|(&arithmetic, u)| {
            let (time, space) = (snr(in_time, u)?, snr(in_space, u)?);
            Ok(Candidate {
                arithmetic,
                error: error(u)?,
                candidate_db: time.candidate_db,
                above_time_floor: time.verdict == Verdict::Safe,
                above_space_floor: space.verdict == Verdict::Safe,
            })
        });
        Ok(Self {
            grid,
            f64_error: error(baseline)?,
            time_floor_db: snr(in_time, baseline)?.floor_db,
            space_floor_db: snr(in_space, baseline)?.floor_db,
            candidates: candidates.collect::<Result<_>>()?,
        })
    }
}

fn field(runs: [&[f64]; 3]) -> Result<Field> {
    let mut field = Field::new(Wrap::Never);
    field.add(runs, |index| index as u64 + 1)?;
    Ok(field)
}

impl Profile {
    fn measure(grid: Grid) -> Self {
        let run =
            |arithmetic: SolverArithmetic| ProfileRun { arithmetic, u: arithmetic.solve(grid) };
        Self {
            x: grid.positions().collect(),
            initial: grid.exact(0.0),
            exact: grid.exact(DURATION),
            runs: [SolverArithmetic::F32, SolverArithmetic::F16, SolverArithmetic::Bf16]
                .map(run)
                .into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::solver::{VISCOSITY, cole_hopf};
    use super::*;

    #[test]
    fn the_closed_form_solves_the_equation() {
        let (h, t) = (1e-4, 0.7);
        for x in [0.5, 2.8, 3.3, 5.0] {
            let [left, u, right] = [x - h, x, x + h].map(|x| cole_hopf(x, t));
            let u_t = (cole_hopf(x, t + h) - cole_hopf(x, t - h)) / (2.0 * h);
            let (u_x, u_xx) = ((right - left) / (2.0 * h), (right - 2.0 * u + left) / (h * h));
            assert!(u_t.abs() > 1e-3 && (u_t + u * u_x - VISCOSITY * u_xx).abs() < 1e-7);
        }
    }

    #[test]
    fn the_error_and_both_floors_are_of_second_order() {
        let [coarse, fine] =
            [64, 128].map(|points| Level::measure(Grid::new(points), &[]).unwrap());
        assert!((coarse.f64_error / fine.f64_error - 4.0).abs() < 0.2);
        assert!((fine.time_floor_db - coarse.time_floor_db - 12.04).abs() < 0.5);
        assert!((fine.space_floor_db - coarse.space_floor_db - 12.04).abs() < 0.5);
    }

    /// Many short steps on a coarse grid lose as much to rounding as a fine grid does, and cost far
    /// less.
    #[test]
    fn short_steps_sink_f32_and_compensation_recovers_it() {
        use SolverArithmetic::{Bf16, F32, F32Compensated};
        let verdicts = |grid, arithmetics| -> Vec<_> {
            let level = Level::measure(grid, arithmetics).unwrap();
            level.candidates.iter().map(|it| [it.above_time_floor, it.above_space_floor]).collect()
        };
        assert_eq!(verdicts(Grid::new(128), &[F32, Bf16]), [[true, true], [false, false]]);
        let short = Grid { points: 32, steps: 1 << 16 };
        assert_eq!(verdicts(short, &[F32, F32Compensated]), [[false, true], [true, true]]);
    }
}
