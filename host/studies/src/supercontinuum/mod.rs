//! A supercontinuum in each precision of the wave solver, and three tests of its quantum noise.

mod case;
mod evolution;
mod noise;
mod report;

use std::ops::ControlFlow;
use std::time::Instant;

use exacta_engine::Result;
use exacta_waves::{Plane, Precision, Solution};
use serde::Serialize;

use self::case::{BINS, Case, WAVELENGTHS, bands_above, bin, decibels};
use self::noise::{EnsembleTest, LevelTest};
use crate::pulse::problem::{distance, energy, energy_change};
use crate::{ProgressCallback, Size};

const REFERENCE_RTOL: f64 = 1e-10;
const MODES: [(Precision, f64); 3] =
    [(Precision::Double, 1e-7), (Precision::Mixed, 1e-7), (Precision::Single, 1e-6)];
const PLANES: usize = 48;
/// The most that a run may differ from the reference and survive.
const LIMITS: Errors = Errors { field: 1e-3, band: 1e-2, energy: 1e-4, peak: 1e-3 };
const BAND_LEVEL_DB: f64 = -40.0;

#[derive(Serialize)]
pub struct Supercontinuum {
    points: usize,
    window_ps: f64,
    length_m: f64,
    warnings: Vec<String>,
    modes: Vec<Mode>,
    margin: LevelTest,
    response: LevelTest,
    ensemble: EnsembleTest,
    /// The middle of each bin. The reference's levels are in dB of the highest bin at any plane.
    wavelength_nm: Vec<f64>,
    z_m: Vec<f64>,
    evolution_db: Vec<Vec<f64>>,
    coherence: Coherence,
}

#[derive(Serialize)]
struct Coherence {
    double: Vec<f64>,
    mixed: Vec<f64>,
}

#[derive(Serialize)]
struct Mode {
    precision: String,
    rtol: f64,
    steps: usize,
    seconds: f64,
    errors: Errors,
    survives: bool,
}

/// Relative differences from the reference. That of a band is the largest in any band.
#[derive(Clone, Copy, Serialize)]
struct Errors {
    field: f64,
    band: f64,
    energy: f64,
    peak: f64,
}

impl Errors {
    fn measure(run: &Plane, reference: &Plane) -> Self {
        let (a, b) = (&run.spectrum, &reference.spectrum);
        let bands = bands_above(b, BAND_LEVEL_DB).into_iter();
        let bands = bands.map(|band| (energy(&a[band.clone()]) / energy(&b[band]) - 1.0).abs());
        let peak = |plane: &Plane| plane.field.iter().map(|it| it.norm_sqr()).fold(0.0, f64::max);
        Self {
            field: distance(a, b),
            band: bands.fold(0.0, f64::max),
            energy: energy_change(b, a).abs(),
            peak: (peak(run) / peak(reference) - 1.0).abs(),
        }
    }

    fn named(self) -> [(&'static str, f64); 4] {
        let Self { field, band, energy, peak } = self;
        [("field", field), ("worst band", band), ("energy", energy), ("peak power", peak)]
    }

    /// The names of those that are beyond their limits.
    fn failures(self) -> Vec<&'static str> {
        let beyond =
            self.named().into_iter().zip(LIMITS.named()).filter(|(it, most)| it.1 > most.1);
        beyond.map(|((name, _), _)| name).collect()
    }
}

/// Passes the solver's progress on, under the name of the work.
fn percentage(work: String, progress: ProgressCallback) -> impl Fn(f64) -> ControlFlow<()> + Sync {
    move |done| {
        progress(&format!("{work}, {:.0} %", 100.0 * done));
        ControlFlow::Continue(())
    }
}

pub fn run(size: Size, progress: ProgressCallback) -> Result<Supercontinuum> {
    let (points, window, length, shots) = match size {
        Size::Quick => (1024, 1.25, 0.012, 16),
        Size::Full => (1 << 14, 12.5, 0.15, 64),
    };
    let case = Case::new(points, window, length);
    let solve = |precision, rtol, planes: &[f64]| -> Result<Solution> {
        let tell = percentage(format!("{precision} at rtol {rtol:e}"), progress);
        case.propagation().precision(precision).rtol(rtol).planes(planes).progress(&tell).run()
    };
    let z_m = case.planes(PLANES);
    let reference = solve(Precision::Double, REFERENCE_RTOL, &z_m)?;
    let mode = |(precision, rtol): (Precision, f64)| {
        let start = Instant::now();
        let run = solve(precision, rtol, &[])?;
        let (seconds, steps) = (start.elapsed().as_secs_f64(), run.steps.len());
        let errors = Errors::measure(&run.end, &reference.end);
        let survives = errors.failures().is_empty();
        Ok(Mode { precision: precision.to_string(), rtol, steps, seconds, errors, survives })
    };
    let modes = MODES.into_iter().map(mode).collect::<Result<_>>()?;

    progress("noise: the margin");
    let margin = noise::margin(&case, &case.planes(12))?;
    let quarters: Vec<_> = reference.planes.iter().rev().step_by(PLANES / 4).collect();
    let response = noise::response(&case, &quarters)?;
    let [double, mixed] = noise::ensembles(&case, shots, progress)?;

    let binned = |plane: &Plane| case.binned(plane.spectrum.iter().map(|it| it.norm_sqr()));
    let powers: Vec<_> = reference.planes.iter().map(binned).collect();
    let highest = powers.iter().flatten().copied().fold(0.0, f64::max);
    let levels = |row: &Vec<f64>| row.iter().map(|it| decibels(it / highest)).collect();
    Ok(Supercontinuum {
        points,
        window_ps: window,
        length_m: length,
        warnings: reference.warnings.iter().map(ToString::to_string).collect(),
        modes,
        margin,
        response,
        ensemble: EnsembleTest::judge(&double.spectra, &mixed.spectra, &reference.end.spectrum),
        wavelength_nm: (0..BINS).map(|at| WAVELENGTHS.start + (at as f64 + 0.5) * bin()).collect(),
        z_m,
        evolution_db: powers.iter().map(levels).collect(),
        coherence: Coherence {
            double: case.binned(double.coherence.into_iter()),
            mixed: case.binned(mixed.coherence.into_iter()),
        },
    })
}
