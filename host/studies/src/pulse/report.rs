//! What the pulse runs show.

use super::problem::{BAND, WINDOW};
use super::solver::{Factor, PulsePrecision};
use super::{
    DAMPING_PER_STEP, DRIFT_STEP, DampedOutcome, End, EnergyDrift, PerPrecision, Pulse,
    SCALE_EXPONENT, SHIFT_PER_STEP, STEPS, Scaling, StepErrors, StepTiming, TURN_PER_STEP,
};
use crate::StudyResults;
use crate::report::{Colour, Plot, PlotAxis, ReportTable, Section, Series, StudyReport};

/// Two runs agree within this relative distance: 16 units of f32's rounding.
const AGREEMENT: f64 = 8.0 * f32::EPSILON as f64;

impl PulsePrecision {
    fn name(self) -> &'static str {
        match self {
            Self::Double => "double",
            Self::Single => "single",
            Self::Mixed => "mixed",
        }
    }

    fn colour(self) -> Colour {
        match self {
            Self::Double => Colour::Blue,
            Self::Single => Colour::Red,
            Self::Mixed => Colour::Green,
        }
    }
}

impl Factor {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Naive => "naive",
            Self::Binary32 => "binary32",
            Self::Default => "default",
            Self::F64 => "f64",
        }
    }

    fn colour(self) -> Colour {
        match self {
            Self::Naive => Colour::Red,
            Self::Binary32 => Colour::Gold,
            Self::Default => Colour::Purple,
            Self::F64 => Colour::Blue,
        }
    }
}

/// A curve for each precision.
fn curves(points: impl Iterator<Item = (usize, PerPrecision)> + Clone, unit: f64) -> Vec<Series> {
    let curve = |precision: PulsePrecision| {
        let points = points.clone().map(|(x, each)| (x as f64, each.of(precision) / unit));
        Series::new(precision.name(), precision.colour(), points)
    };
    PulsePrecision::ALL.map(curve).into()
}

impl StudyResults for Pulse {
    fn report(&self) -> StudyReport {
        let problem = format!(
            "The nonlinear Schrödinger equation, ∂A/∂z = LA + iγ|A|²A, is solved on {} points in a \
             window {WINDOW} wide, by fourth-order Runge–Kutta in the interaction picture. The \
             linear part L is applied by the propagator exp(Lz), one factor for each frequency. The \
             source, the Kerr term, takes two Fourier transforms at each stage.",
            self.points
        );
        let precisions = "Double is all f64, and single all f32, with each factor of the \
            propagator found in f64 and rounded once. Mixed \
            forms each stage's input in f64, divides it by a power of two, narrows it once, and \
            evaluates the source in f32. Its state, stages and propagators stay in f64.";
        StudyReport {
            title: "A pulse in double, single and mixed precision",
            introduction: vec![self.answer(), problem, precisions.into()],
            exhibit: None,
            sections: vec![
                self.closed_forms(),
                self.energy_drift(),
                self.damping(),
                self.units(),
                self.cost(),
            ],
        }
    }
}

impl Pulse {
    fn answer(&self) -> String {
        let finest = [&self.soliton, &self.self_phase_modulation].map(|runs| &runs[runs.len() - 1]);
        let error = |precision| finest[0].error.of(precision).max(finest[1].error.of(precision));
        let damped = |DampedOutcome { precision, end }: &DampedOutcome| {
            let outcome = match *end {
                End::Refused(_) => "refuses to run",
                End::DistanceFromDouble(..=AGREEMENT) => "agrees with double",
                End::DistanceFromDouble(_) => "departs from double",
            };
            format!("{} {outcome}", precision.name())
        };
        format!(
            "Over {} steps of these pulses, mixed precision is safe if you can accept a relative \
             error of {:.1e}, and single if you can accept {:.1e}; double reaches {:.1e}. Under \
             strong damping, {}.",
            finest[0].steps,
            error(PulsePrecision::Mixed),
            error(PulsePrecision::Single),
            error(PulsePrecision::Double),
            self.damped_band.outcomes.iter().map(damped).collect::<Vec<_>>().join(" and ")
        )
    }

    fn closed_forms(&self) -> Section {
        let cases =
            [("Soliton", &self.soliton), ("Self-phase modulation", &self.self_phase_modulation)];
        let plot = |(name, runs): (&str, &Vec<StepErrors>)| Plot {
            title: name.into(),
            x: PlotAxis::octaves("steps"),
            y: PlotAxis::decades("relative error"),
            series: curves(runs.iter().map(|run| (run.steps, run.error)), 1.0),
        };
        let row = |(soliton, modulation): (&StepErrors, &StepErrors)| {
            let errors =
                [soliton, modulation].map(|run| PulsePrecision::ALL.map(|it| run.error.of(it)));
            let cells = errors.as_flattened().iter().map(|error| format!("{error:.1e}"));
            [soliton.steps.to_string()].into_iter().chain(cells).collect()
        };
        let header = [
            "Steps",
            "Soliton: double",
            "Soliton: single",
            "Soliton: mixed",
            "Modulation: double",
            "Modulation: single",
            "Modulation: mixed",
        ];
        Section {
            title: "Closed forms",
            method: "A soliton, sech(t) exp(iz/2), keeps its shape. A Gaussian with no dispersion \
                     only gains the phase |A|²z. Both run to z = π. The error is the 2-norm of the \
                     difference from the closed form, over that of the closed form."
                .into(),
            findings: cases.map(|(name, runs)| convergence(name, runs)).into(),
            plots: cases.map(plot).into(),
            table: ReportTable::new(
                header,
                self.soliton.iter().zip(&self.self_phase_modulation).map(row),
            ),
        }
    }

    fn energy_drift(&self) -> Section {
        let curve = |EnergyDrift { propagator, samples, .. }: &EnergyDrift| {
            let points = samples.iter().map(|&(steps, change)| (steps as f64, change.abs()));
            Series::new(propagator.name(), propagator.colour(), points)
        };
        let row = |drift: &EnergyDrift| {
            vec![
                drift.propagator.name().into(),
                format!("{:+.2e}", drift.last()),
                format!("{:+.2e}", drift.predicted),
                format!("{:.1e}", drift.error),
            ]
        };
        let finding = |drift: &EnergyDrift| {
            format!(
                "With the {} propagator the energy changes by {:+.1e} in {} steps (log–log slope \
                 {:.1}). The field ends {:.1e} from the closed form.",
                drift.propagator.name(),
                drift.last(),
                self.drift_steps,
                growth(&drift.samples),
                drift.error
            )
        };
        Section {
            title: "Energy drift",
            method: format!(
                "The soliton runs in double precision, and only the propagator's form changes. Each \
                 step of 1/{} turns the carrier by {TURN_PER_STEP} radians and moves the pulse by \
                 {SHIFT_PER_STEP}, so the factors have phases of every kind. A factor's modulus \
                 misses 1 by its rounding error, the same at every step. “Factors alone” repeats \
                 the run with no source. A slope of 1, taken over the last decade, is a linear \
                 drift.\n\
                 A propagator is the factor exp(x + iθ) that carries one frequency over a step. The \
                 naive one casts x and θ to f32, and calls the platform's functions. The binary32 \
                 one reduces them in f64, and then works in f32. The default one works in f64, and \
                 rounds its result once to f32. The f64 one keeps its result in f64.",
                1.0 / DRIFT_STEP
            ),
            findings: self.drift.iter().map(finding).collect(),
            plots: vec![Plot {
                title: "Change of energy".into(),
                x: PlotAxis::decades("steps"),
                y: PlotAxis::decades("|E − E₀| / E₀"),
                series: self.drift.iter().map(curve).collect(),
            }],
            table: ReportTable::new(
                ["Propagator", "Change of energy", "Factors alone", "Error of the field"],
                self.drift.iter().map(row),
            ),
        }
    }

    fn damping(&self) -> Section {
        let band = &self.damped_band;
        let curve = |name, colour, moduli: &[f64]| {
            Series::new(name, colour, band.omega.iter().copied().zip(moduli.iter().copied()))
        };
        let finding = |DampedOutcome { precision, end }: &DampedOutcome| match end {
            End::Refused(reason) => format!("The {} run refuses: {reason}.", precision.name()),
            End::DistanceFromDouble(distance) => format!(
                "The {} run {} with double: they differ by {distance:.1e}.",
                precision.name(),
                if *distance <= AGREEMENT { "agrees" } else { "does not agree" }
            ),
        };
        let row = |DampedOutcome { precision, end }: &DampedOutcome| {
            let cell = match end {
                End::Refused(_) => "refused".into(),
                End::DistanceFromDouble(distance) => format!("{distance:.1e}"),
            };
            vec![precision.name().into(), cell]
        };
        Section {
            title: "A damped band",
            method: format!(
                "The soliton takes {STEPS} steps, and each multiplies the frequencies from {} to {} \
                 by exp(−{DAMPING_PER_STEP}). Pulling a stage back takes the inverse of that \
                 factor. Two runs agree within a relative distance of {AGREEMENT:.1e}, which is 16 \
                 units of f32's rounding. This tests range: such a step does not resolve the band.",
                BAND.start, BAND.end
            ),
            findings: band.outcomes.iter().map(finding).collect(),
            plots: vec![Plot {
                title: "Spectrum at the end".into(),
                x: PlotAxis::linear("frequency ω"),
                y: PlotAxis::decades("modulus"),
                series: vec![
                    curve("at the start", Colour::Plain, &band.launch).dotted(),
                    curve("double", PulsePrecision::Double.colour(), &band.double),
                    curve(
                        "mixed − double",
                        PulsePrecision::Mixed.colour(),
                        &band.mixed_minus_double,
                    ),
                ],
            }],
            table: ReportTable::new(
                ["Precision", "Distance from double"],
                band.outcomes.iter().map(row),
            ),
        }
    }

    fn units(&self) -> Section {
        let parts = 2 * self.points;
        let finding = |Scaling { precision, differing }: &Scaling| match differing {
            0 => format!("The {} run gives the same bits, rescaled.", precision.name()),
            _ => format!("The {} run differs in {differing} of {parts} numbers.", precision.name()),
        };
        let row = |it: &Scaling| vec![it.precision.name().into(), it.differing.to_string()];
        Section {
            title: "A change of units",
            method: format!(
                "The soliton's launch is multiplied by 2^{SCALE_EXPONENT} and γ by 2^−{}, which \
                 leaves the physics as it was. After {STEPS} steps, each of the {parts} real numbers \
                 of the state is compared with the unscaled run's, times 2^{SCALE_EXPONENT}.",
                2 * SCALE_EXPONENT
            ),
            findings: self.scaling.iter().map(finding).collect(),
            plots: Vec::new(),
            table: ReportTable::new(
                ["Precision", "Numbers that differ"],
                self.scaling.iter().map(row),
            ),
        }
    }

    fn cost(&self) -> Section {
        let finding = |precision: PulsePrecision| {
            let speeds = self
                .timing
                .iter()
                .map(|StepTiming { seconds_per_step: each, .. }| each.double / each.of(precision));
            let (least, most) = speeds.fold((f64::INFINITY, 0.0), |(a, b), x| (x.min(a), x.max(b)));
            let name = precision.name();
            format!("The {name} run has {least:.2} to {most:.2} times the speed of double.")
        };
        let row = |timing: &StepTiming| {
            let cells = PulsePrecision::ALL
                .map(|it| format!("{:.1}", timing.seconds_per_step.of(it) * 1e6));
            [timing.points.to_string()].into_iter().chain(cells).collect()
        };
        let mut findings: Vec<_> =
            [PulsePrecision::Single, PulsePrecision::Mixed].map(finding).into();
        if cfg!(debug_assertions) {
            findings.push("This is a debug build, so these times say little.".into());
        }
        Section {
            title: "Time per step",
            method:
                "Measured on this machine, on one thread: the least of many single steps of the \
                     soliton, with the three precisions taking turns."
                    .into(),
            findings,
            plots: vec![Plot {
                title: "Time per step".into(),
                x: PlotAxis::octaves("grid points"),
                y: PlotAxis::decades("microseconds"),
                series: curves(self.timing.iter().map(|it| (it.points, it.seconds_per_step)), 1e-6),
            }],
            table: ReportTable::new(
                ["Points", "double, µs", "single, µs", "mixed, µs"],
                self.timing.iter().map(row),
            ),
        }
    }
}

fn convergence(name: &str, runs: &[StepErrors]) -> String {
    let best = PulsePrecision::ALL.map(|precision| {
        let errors = runs.iter().map(|run| (run.error.of(precision), run.steps));
        let (error, steps) = errors.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are runs");
        format!("{error:.1e} in {} ({steps} steps)", precision.name())
    });
    let order = (runs[2].error.double / runs[3].error.double).log2();
    format!(
        "{name}: double converges at order {order:.1} from {} to {} steps. The least error is {}.",
        runs[2].steps,
        runs[3].steps,
        best.join(", ")
    )
}

/// The slope of a log–log plot over its last decade.
fn growth(samples: &[(usize, f64)]) -> f64 {
    let (steps, change) = samples[samples.len() - 1];
    let (earlier_steps, earlier) = samples[samples.partition_point(|it| it.0 < steps / 10)];
    (change / earlier).abs().ln() / (steps as f64 / earlier_steps as f64).ln()
}
