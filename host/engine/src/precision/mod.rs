//! Whether a run in lower precision is good enough, judged from three runs' values on the same
//! points. `docs/reference/precision.md` has the criteria.
//!
//! Every moment is an exact rational, and each verdict is an exact comparison of them. Only the
//! figures that are shown are rounded.

mod pair;

use num_rational::BigRational;
use num_traits::{ToPrimitive, Zero};

use self::pair::RunPair;
pub use self::pair::Wrap;
use crate::Result;

/// 20·log10(2): what one more bit of precision adds to a signal-to-noise ratio.
pub const DB_PER_BIT: f64 = 20.0 * std::f64::consts::LOG10_2;

/// The part that a run plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunRole {
    /// What the other two are measured from: the baseline, or the truth.
    Origin,
    /// The run whose distance is tolerated: the refined one, or the reference.
    Yardstick,
    Candidate,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Safe,
    Unsafe(Option<Cause>),
    /// The three runs agree exactly, as a coordinate does. That is no evidence either way.
    Identical,
    Undecided(Cause),
}

/// Why a verdict does not come from comparing two figures.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    NotFinite {
        run: RunRole,
        row: u64,
        value: f64,
    },
    NoValues,
    Constant(RunRole),
    /// The yardstick equals the origin.
    Equal,
    /// The yardstick is the origin plus a constant.
    Shifted,
}

#[derive(Debug)]
pub struct SignalToNoise {
    pub verdict: Verdict,
    pub floor_db: f64,
    pub candidate_db: f64,
    /// The mean of candidate − baseline, which the criterion does not see.
    pub mean_difference: f64,
    /// The rms of baseline − refined about its mean.
    pub floor_rms: f64,
    pub offset_exceeds_floor: bool,
}

#[derive(Debug)]
pub struct ErrorBudget {
    pub verdict: Verdict,
    pub ratio: f64,
    pub candidate_rms: f64,
    pub reference_rms: f64,
}

/// The moments of one field in three runs.
#[derive(Debug)]
pub struct Field {
    yardstick: RunPair,
    candidate: RunPair,
    /// For each run, the row and value of the first that is not finite.
    faults: [Option<(u64, f64)>; 3],
}

impl Field {
    pub fn new(wrap: Wrap) -> Self {
        Self { yardstick: RunPair::new(wrap), candidate: RunPair::new(wrap), faults: [None; 3] }
    }

    /// Adds values in the order of [`RunRole`]. `row` gives the row number of an index.
    pub fn add(&mut self, runs: [&[f64]; 3], row: impl Fn(usize) -> u64) -> Result<()> {
        for (fault, values) in self.faults.iter_mut().zip(runs).filter(|(it, _)| it.is_none()) {
            *fault = values.iter().position(|x| !x.is_finite()).map(|at| (row(at), values[at]));
        }
        self.yardstick.add(runs[0], runs[1])?;
        self.candidate.add(runs[0], runs[2])
    }

    pub fn count(&self) -> u64 {
        self.candidate.count()
    }

    pub fn snr(&self) -> SignalToNoise {
        let mut snr = SignalToNoise {
            verdict: Verdict::Safe,
            floor_db: f64::NAN,
            candidate_db: f64::NAN,
            mean_difference: f64::NAN,
            floor_rms: f64::NAN,
            offset_exceeds_floor: false,
        };
        let (floor, run) = (self.yardstick.moments(), self.candidate.moments());
        if let Some(floor) = &floor {
            snr.floor_db = decibels(&floor.variances[1], &floor.variance);
            snr.floor_rms = root(&floor.variance);
        }
        if let Some(run) = &run {
            snr.candidate_db = decibels(&run.variances[0], &run.variance);
            snr.mean_difference = run.mean.to_f64().unwrap_or(f64::NAN);
        }
        let (Some(floor), Some(run)) = (floor, run) else {
            return SignalToNoise { verdict: self.without_moments(), ..snr };
        };
        let [baseline, refined] = &floor.variances;
        snr.verdict = if floor.mean_square.is_zero() && run.mean_square.is_zero() {
            Verdict::Identical
        } else if baseline.is_zero() {
            Verdict::Undecided(Cause::Constant(RunRole::Origin))
        } else if refined.is_zero() {
            Verdict::Undecided(Cause::Constant(RunRole::Yardstick))
        } else if floor.mean_square.is_zero() {
            Verdict::Undecided(Cause::Equal)
        } else if floor.variance.is_zero() {
            Verdict::Undecided(Cause::Shifted)
        } else {
            snr.offset_exceeds_floor = &run.mean * &run.mean > floor.variance;
            Verdict::of(baseline * &floor.variance > refined * &run.variance)
        };
        snr
    }

    /// Compares the candidate's error with `factor` times the reference's. The factor must be
    /// finite.
    pub fn budget(&self, factor: f64) -> ErrorBudget {
        let [reference, candidate] = [self.yardstick.moments(), self.candidate.moments()]
            .map(|moments| moments.map(|it| it.mean_square));
        let rms = |mean_square: &Option<_>| mean_square.as_ref().map_or(f64::NAN, root);
        let (candidate_rms, reference_rms) = (rms(&candidate), rms(&reference));
        let allowed = BigRational::from_float(factor).expect("a finite factor").pow(2);
        let (verdict, ratio) = match (reference, candidate) {
            (None, _) | (_, None) => (self.without_moments(), f64::NAN),
            (Some(reference), Some(candidate)) if !reference.is_zero() => {
                let square = candidate / reference;
                (Verdict::of(square <= allowed), root(&square))
            }
            (_, Some(candidate)) if candidate.is_zero() => (Verdict::Identical, f64::NAN),
            _ => (Verdict::Unsafe(Some(Cause::Equal)), f64::INFINITY),
        };
        ErrorBudget { verdict, ratio, candidate_rms, reference_rms }
    }

    /// The verdict when some moments are missing. It is unsafe if only the candidate is not finite,
    /// and undecided otherwise.
    fn without_moments(&self) -> Verdict {
        let mut faults =
            [RunRole::Origin, RunRole::Yardstick, RunRole::Candidate].into_iter().zip(self.faults);
        match faults.find_map(|(run, fault)| Some((run, fault?))) {
            None => Verdict::Undecided(Cause::NoValues),
            Some((run @ RunRole::Candidate, (row, value))) => {
                Verdict::Unsafe(Some(Cause::NotFinite { run, row, value }))
            }
            Some((run, (row, value))) => Verdict::Undecided(Cause::NotFinite { run, row, value }),
        }
    }
}

impl Verdict {
    fn of(safe: bool) -> Self {
        if safe { Self::Safe } else { Self::Unsafe(None) }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Safe => "safe",
            Self::Unsafe(_) => "unsafe",
            Self::Identical => "identical",
            Self::Undecided(_) => "undecided",
        }
    }

    /// Why the verdict does not come from comparing two figures, if it does not.
    pub fn reason(self, name: impl Fn(RunRole) -> String) -> Option<String> {
        let (origin, yardstick) = (name(RunRole::Origin), name(RunRole::Yardstick));
        let cause = match self {
            Self::Safe | Self::Unsafe(None) => return None,
            Self::Identical => {
                return Some(format!("{yardstick} and the candidate are identical to {origin}"));
            }
            Self::Unsafe(Some(cause)) | Self::Undecided(cause) => cause,
        };
        Some(match cause {
            Cause::NotFinite { run, row, value } => {
                format!("{} is not finite: element {row} holds {value}", name(run))
            }
            Cause::NoValues => "the runs have no values".into(),
            Cause::Constant(run) => format!("{} is constant, so it has no signal", name(run)),
            Cause::Equal => format!("{yardstick} equals {origin}, so it allows no error at all"),
            Cause::Shifted => {
                format!("{yardstick} is {origin} plus a constant, so there is no floor")
            }
        })
    }
}

/// `(m, e)` with `x = m·4^e` and m near 1, since the square of an f64 may be far out of its range.
fn split(x: &BigRational) -> (f64, i32) {
    let exponent = (x.numer().bits() as i32 - x.denom().bits() as i32) / 2;
    let scaled = x / BigRational::from_integer(4.into()).pow(exponent);
    (scaled.to_f64().unwrap_or(f64::NAN), exponent)
}

fn root(x: &BigRational) -> f64 {
    let (scaled, exponent) = split(x);
    libm::scalbn(scaled.sqrt(), exponent)
}

fn decibels(signal: &BigRational, noise: &BigRational) -> f64 {
    if noise.is_zero() {
        return if signal.is_zero() { f64::NAN } else { f64::INFINITY };
    }
    let (scaled, exponent) = split(&(signal / noise));
    10.0 * libm::log10(scaled) + DB_PER_BIT * f64::from(exponent)
}
