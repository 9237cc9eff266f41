//! The nonlinear Schrödinger equation in double, single and mixed precision.

pub(crate) mod problem;
mod report;
mod solver;

use std::f64::consts::PI;
use std::hint::black_box;
use std::time::Instant;

use exacta_engine::Result;
use serde::Serialize;

use self::problem::{Solved, Spectrum, distance, energy_change, frequencies};
use self::solver::{Factor, PulsePrecision};
use super::{ProgressCallback, Size};

const LENGTH: f64 = PI;
const DAMPING_PER_STEP: f64 = 150.0;
const SCALE_EXPONENT: i32 = 50;
/// The number of steps for the damped band and the change of units.
const STEPS: usize = 256;

/// The drift's step, and what each step does to the carrier's phase and to the pulse's position.
const DRIFT_STEP: f64 = 1.0 / 1024.0;
const TURN_PER_STEP: f64 = 100.1;
const SHIFT_PER_STEP: f64 = 0.731;

#[derive(Serialize)]
pub struct Pulse {
    points: usize,
    soliton: Vec<StepErrors>,
    self_phase_modulation: Vec<StepErrors>,
    drift_steps: usize,
    drift: Vec<EnergyDrift>,
    damped_band: DampedBand,
    scaling: Vec<Scaling>,
    timing: Vec<StepTiming>,
}

/// One figure for each precision.
#[derive(Clone, Copy, Serialize)]
struct PerPrecision {
    double: f64,
    single: f64,
    mixed: f64,
}

#[derive(Serialize)]
struct StepErrors {
    steps: usize,
    error: PerPrecision,
}

#[derive(Serialize)]
struct EnergyDrift {
    propagator: Factor,
    /// The energy's relative change, by the number of steps.
    samples: Vec<(usize, f64)>,
    /// The final change of energy that the moduli of the factors would cause alone.
    predicted: f64,
    error: f64,
}

#[derive(Serialize)]
struct DampedBand {
    outcomes: Vec<DampedOutcome>,
    /// Frequencies from zero up, and moduli at them.
    omega: Vec<f64>,
    launch: Vec<f64>,
    double: Vec<f64>,
    mixed_minus_double: Vec<f64>,
}

#[derive(Serialize)]
struct DampedOutcome {
    precision: PulsePrecision,
    #[serde(flatten)]
    end: End,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum End {
    DistanceFromDouble(f64),
    Refused(String),
}

#[derive(Serialize)]
struct Scaling {
    precision: PulsePrecision,
    /// Real and imaginary parts whose bits changed.
    differing: usize,
}

#[derive(Serialize)]
struct StepTiming {
    points: usize,
    seconds_per_step: PerPrecision,
}

impl PerPrecision {
    fn measure(mut measure: impl FnMut(PulsePrecision) -> Result<f64>) -> Result<Self> {
        let [double, single, mixed] = PulsePrecision::ALL.map(&mut measure);
        Ok(Self { double: double?, single: single?, mixed: mixed? })
    }

    fn of(self, precision: PulsePrecision) -> f64 {
        match precision {
            PulsePrecision::Double => self.double,
            PulsePrecision::Single => self.single,
            PulsePrecision::Mixed => self.mixed,
        }
    }
}

pub fn run(size: Size, progress: ProgressCallback) -> Result<Pulse> {
    let (points, most_steps, drift_steps, timed): (_, _, _, &[_]) = match size {
        Size::Quick => (512, 256, 200, &[256, 1024]),
        Size::Full => (1024, 8192, 10_000, &[1024, 4096, 16_384, 65_536]),
    };
    let converge = |name: &str, solved: Solved| -> Result<Vec<_>> {
        let counts = (0..).map(|level| 32 << level).take_while(|&steps| steps <= most_steps);
        let counts = counts.inspect(|steps| progress(&format!("{name}, {steps} steps")));
        counts.map(|steps| StepErrors::measure(&solved, steps)).collect()
    };
    let factors = Factor::ALL.into_iter().inspect(|it| progress(&format!("drift, {}", it.name())));
    let timed = timed.iter().inspect(|points| progress(&format!("timing, {points} points")));
    Ok(Pulse {
        points,
        soliton: converge("soliton", Solved::soliton(points, LENGTH))?,
        self_phase_modulation: converge(
            "self-phase modulation",
            Solved::self_phase_modulation(points, LENGTH),
        )?,
        drift_steps,
        drift: factors
            .map(|it| EnergyDrift::measure(it, points, drift_steps))
            .collect::<Result<_>>()?,
        damped_band: DampedBand::measure(points)?,
        scaling: Scaling::measure(points)?,
        timing: timed.map(|&points| StepTiming::measure(points)).collect::<Result<_>>()?,
    })
}

impl StepErrors {
    fn measure(Solved { problem, exact }: &Solved, steps: usize) -> Result<Self> {
        let error = PerPrecision::measure(|precision| {
            Ok(distance(&precision.solve(problem, steps)?, exact))
        })?;
        Ok(Self { steps, error })
    }
}

impl EnergyDrift {
    fn measure(propagator: Factor, points: usize, steps: usize) -> Result<Self> {
        let (wavenumber, walk_off) = (TURN_PER_STEP / DRIFT_STEP, SHIFT_PER_STEP / DRIFT_STEP);
        let Solved { problem, exact } =
            Solved::moving_soliton(points, steps as f64 * DRIFT_STEP, wavenumber, walk_off);
        let change = |spectrum: Spectrum| energy_change(&problem.launch, &spectrum);

        let mut solver = propagator.start(&problem, steps)?;
        let (mut samples, mut done) = (Vec::new(), 0);
        while done < steps {
            let stride = (done / 5).clamp(1, steps - done);
            solver.advance(stride);
            done += stride;
            samples.push((done, change(solver.spectrum())));
        }
        let alone = problem.launch.iter().zip(&problem.linear).map(|(value, rate)| {
            let [factor, _] = propagator.exponential().at(rate * DRIFT_STEP);
            (0..steps).fold(*value, |value, _| value * factor)
        });
        let (predicted, error) = (change(alone.collect()), distance(&solver.spectrum(), &exact));
        Ok(Self { propagator, samples, predicted, error })
    }

    fn last(&self) -> f64 {
        self.samples.last().map_or(0.0, |sample| sample.1)
    }
}

impl DampedBand {
    fn measure(points: usize) -> Result<Self> {
        let rate = DAMPING_PER_STEP * STEPS as f64 / LENGTH;
        let problem = Solved::soliton(points, LENGTH).problem.damped(rate);
        let double = PulsePrecision::Double.solve(&problem, STEPS)?;
        let mixed = PulsePrecision::Mixed.solve(&problem, STEPS)?;
        let single = match PulsePrecision::Single.solve(&problem, STEPS) {
            Ok(single) => End::DistanceFromDouble(distance(&single, &double)),
            Err(refusal) => End::Refused(refusal.to_string()),
        };
        let ends = [
            (PulsePrecision::Mixed, End::DistanceFromDouble(distance(&mixed, &double))),
            (PulsePrecision::Single, single),
        ];
        let omega: Vec<_> = frequencies(points).take_while(|&omega| omega < 10.0).collect();
        let moduli = |values: &Spectrum| values[..omega.len()].iter().map(|it| it.norm()).collect();
        Ok(Self {
            outcomes: ends.map(|(precision, end)| DampedOutcome { precision, end }).into(),
            launch: moduli(&problem.launch),
            double: moduli(&double),
            mixed_minus_double: moduli(&mixed.iter().zip(&double).map(|(a, b)| a - b).collect()),
            omega,
        })
    }
}

impl Scaling {
    fn measure(points: usize) -> Result<Vec<Self>> {
        let factor = (1u64 << SCALE_EXPONENT) as f64;
        let problem = Solved::soliton(points, LENGTH).problem;
        let scaled = problem.clone().scaled(factor);
        let compare = |precision: PulsePrecision| {
            let (small, large) =
                (precision.solve(&problem, STEPS)?, precision.solve(&scaled, STEPS)?);
            let parts = small.iter().zip(&large).flat_map(|(a, b)| [(a.re, b.re), (a.im, b.im)]);
            let differing = parts.filter(|(a, b)| (a * factor).to_bits() != b.to_bits()).count();
            Ok(Self { precision, differing })
        };
        PulsePrecision::ALL.into_iter().map(compare).collect()
    }
}

impl StepTiming {
    /// Takes the shortest of many interleaved steps, which other work on the machine disturbs
    /// least.
    fn measure(points: usize) -> Result<Self> {
        const TURNS: usize = 30;
        let problem = Solved::soliton(points, LENGTH).problem;
        let mut solvers = Vec::new();
        for precision in PulsePrecision::ALL {
            solvers.push((precision.start(&problem, 1024)?, f64::INFINITY));
        }
        for _ in 0..TURNS {
            for (solver, least) in &mut solvers {
                // The first step brings this solver back into the cache.
                solver.advance(1);
                let start = Instant::now();
                black_box(solver).advance(1);
                *least = least.min(start.elapsed().as_secs_f64());
            }
        }
        let seconds_per_step =
            PerPrecision::measure(|precision| Ok(solvers[precision as usize].1))?;
        Ok(Self { points, seconds_per_step })
    }
}

#[cfg(test)]
mod tests {
    use super::problem::energy;
    use super::*;

    const POINTS: usize = 512;

    #[test]
    fn every_precision_approaches_both_closed_forms_at_fourth_order() {
        for solved in [Solved::soliton(POINTS, 1.0), Solved::self_phase_modulation(POINTS, 1.0)] {
            let [coarse, fine] =
                [64, 128].map(|steps| StepErrors::measure(&solved, steps).unwrap().error);
            assert!((coarse.double / fine.double - 16.0).abs() < 1.5);
            assert!(fine.double < 1e-8 && fine.mixed < 5e-7 && fine.single < 2e-5);
            assert!(fine.double < fine.mixed && fine.mixed < fine.single);
        }
    }

    #[test]
    fn only_an_f64_factor_stops_the_drift() {
        for factor in Factor::ALL {
            let drift = EnergyDrift::measure(factor, POINTS, 200).unwrap();
            if factor == Factor::F64 {
                assert!(drift.last().abs() < 1e-12 && drift.error < 1e-9);
            } else {
                assert!(drift.last().abs() > 1e-8);
                assert!((drift.last() / drift.predicted - 1.0).abs() < 0.2, "{factor:?}");
                assert_eq!(drift.error > 1e-4, factor == Factor::Naive, "{}", drift.error);
            }
        }
    }

    #[test]
    fn a_damped_band_stops_single_and_not_mixed() {
        let band = DampedBand::measure(POINTS).unwrap();
        assert!(matches!(band.outcomes[0].end, End::DistanceFromDouble(1e-12..1e-6)));
        assert!(matches!(&band.outcomes[1].end, End::Refused(why) if why.contains("ln(f32::MAX)")));
        let inside = band.omega.iter().position(|&omega| omega > 4.0).unwrap();
        assert!(band.double[inside] < 0.05 * band.launch[inside]);
    }

    #[test]
    fn each_precision_runs_up_to_its_own_limit() {
        for (precision, limit) in [(PulsePrecision::Single, 88.0), (PulsePrecision::Mixed, 709.0)] {
            let solve =
                |rate| precision.solve(&Solved::soliton(POINTS, 1.0).problem.damped(rate), 8);
            assert!(energy(&solve(8.0 * limit).unwrap()).is_finite());
            assert!(solve(8.0 * (limit + 1.0)).is_err());
        }
    }

    #[test]
    fn a_change_of_units_changes_no_bit() {
        for Scaling { precision, differing } in Scaling::measure(POINTS).unwrap() {
            assert!(differing == 0 || precision == PulsePrecision::Single, "{precision:?}");
        }
    }
}
