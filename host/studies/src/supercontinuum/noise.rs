//! The three tests of whether mixed precision treats quantum noise as double does.

use std::ops::Range;

use exacta_engine::Result;
use exacta_waves::{Complex, Ensemble, NoiseModel, Plane, Precision, Propagation, Solution};
use rayon::prelude::*;
use serde::Serialize;

use super::case::{Case, bands_above, decibels, minus, noise};
use super::percentage;
use crate::pulse::problem::energy;
use crate::{ProgressCallback, serialize_float};

type Spectrum = Vec<Complex<f64>>;

/// Both precisions take this tolerance. The tests compare them with each other, so mixed's least
/// would double the time of 145 runs only to shrink an error that they share.
pub const RTOL: f64 = 1e-6;
pub const SEEDS: u64 = 8;
/// The tests look at the bands above this level.
pub const LEVEL_DB: f64 = -30.0;
/// What each test asks for between two quantities.
pub const GAP_DB: f64 = 20.0;
pub const ENERGY_LIMIT: f64 = 0.01;
pub const COHERENCE_LIMIT: f64 = 0.02;
pub const ERRORS_LIMIT: f64 = 3.4;
const RESAMPLES: usize = 200;

#[derive(Serialize)]
pub struct LevelTest {
    /// The worst figure, in dB.
    #[serde(serialize_with = "serialize_float")]
    pub db: f64,
    /// The pairs of a plane and a band that were judged.
    pub bands: usize,
    pub passes: bool,
}

#[derive(Serialize)]
pub struct EnsembleTest {
    pub shots: usize,
    /// The largest differences in any band: relative for the energy, and absolute for |g₁₂|.
    pub energy: f64,
    pub coherence: f64,
    pub bands: usize,
    pub passes: bool,
}

fn both_precisions<T>(
    run: &Propagation,
    solve: impl Fn(Propagation) -> Result<T>,
) -> Result<[T; 2]> {
    Ok([solve(run.clone())?, solve(run.clone().precision(Precision::Mixed))?])
}

/// Compares the response to a seed with the part of mixed's error that varies with the seed.
pub fn margin(case: &Case, planes: &[f64]) -> Result<LevelTest> {
    let run = case.propagation().rtol(RTOL).planes(planes);
    let quiet = run.run()?;
    let run = run.replay(&quiet.steps);
    let seeded =
        |seed| both_precisions(&run.clone().noise(noise(NoiseModel::Carried, seed)), |it| it.run());
    let pairs: Vec<[Solution; 2]> =
        (0..SEEDS).into_par_iter().map(seeded).collect::<Result<_>>()?;
    let mut margins = Vec::new();
    for (at, Plane { spectrum, .. }) in quiet.planes.iter().enumerate() {
        for band in bands_above(spectrum, LEVEL_DB) {
            let part = |run: &Solution| run.planes[at].spectrum[band.clone()].to_vec();
            let responses: Vec<_> =
                pairs.iter().map(|it| minus(&part(&it[0]), &part(&quiet))).collect();
            let errors: Vec<_> =
                pairs.iter().map(|it| minus(&part(&it[1]), &part(&it[0]))).collect();
            let response = energy(&responses.concat()) / SEEDS as f64;
            if decibels(response / energy(&part(&quiet))) < -GAP_DB {
                margins.push(decibels(response / variance(&errors)));
            }
        }
    }
    let db = margins.iter().copied().fold(f64::INFINITY, f64::min);
    Ok(LevelTest { db, bands: margins.len(), passes: !margins.is_empty() && db >= GAP_DB })
}

/// The sample variance of some spectra, summed over their frequencies.
fn variance(spectra: &[Spectrum]) -> f64 {
    let count = spectra.len() as f64;
    let mean = |at| spectra.iter().map(|it| it[at]).sum::<Complex<f64>>() / count;
    let mean: Spectrum = (0..spectra[0].len()).map(mean).collect();
    spectra.iter().map(|it| energy(&minus(it, &mean))).sum::<f64>() / (count - 1.0)
}

/// Compares N(A + η) − N(A) in the two precisions.
pub fn response(case: &Case, planes: &[&Plane]) -> Result<LevelTest> {
    let mut levels = Vec::new();
    for Plane { z, field, spectrum, .. } in planes {
        // A fibre of no length only adds the noise. Each plane's distance serves as its seed.
        let launch = Propagation::new(field, case.window, 0.0);
        let noisy = launch.noise(noise(NoiseModel::Launch, z.to_bits())).run()?.end.spectrum;
        let change = |run: Propagation| Ok(minus(&run.source(&noisy)?, &run.source(spectrum)?));
        let [double, mixed] = both_precisions(&case.propagation(), change)?;
        let error = minus(&mixed, &double);
        let level = |band: Range<_>| decibels(energy(&error[band.clone()]) / energy(&double[band]));
        levels.extend(bands_above(spectrum, LEVEL_DB).into_iter().map(level));
    }
    let db = levels.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    Ok(LevelTest { db, bands: levels.len(), passes: db <= -GAP_DB })
}

/// The ensembles in double and in mixed, with the same noise shot for shot.
pub fn ensembles(case: &Case, shots: usize, progress: ProgressCallback) -> Result<[Ensemble; 2]> {
    let run = case.propagation().rtol(RTOL).noise(noise(NoiseModel::Launch, 1));
    let solve = |precision| {
        let tell = percentage(format!("noise: {shots} shots in {precision}"), progress);
        run.clone().precision(precision).progress(&tell).ensemble(shots)
    };
    Ok([solve(Precision::Double)?, solve(Precision::Mixed)?])
}

impl EnsembleTest {
    pub fn judge(double: &[Spectrum], mixed: &[Spectrum], quiet: &[Complex<f64>]) -> Self {
        let (shots, mut random) = (double.len(), fastrand::Rng::with_seed(1));
        let bands = bands_above(quiet, LEVEL_DB);
        let mut test =
            Self { shots, energy: 0.0, coherence: 0.0, bands: bands.len(), passes: true };
        for band in bands {
            let differences = |chosen: &[usize]| {
                let [a, b] = [mixed, double].map(|it| band_figures(it, chosen, band.clone()));
                [a[0] / b[0] - 1.0, a[1] - b[1]]
            };
            let found = differences(&(0..shots).collect::<Vec<_>>());
            let mut resample = || (0..shots).map(|_| random.usize(..shots)).collect::<Vec<_>>();
            let resampled: Vec<_> = (0..RESAMPLES).map(|_| differences(&resample())).collect();
            for (which, limit) in [ENERGY_LIMIT, COHERENCE_LIMIT].into_iter().enumerate() {
                let each: Vec<_> = resampled.iter().map(|it| vec![it[which].into()]).collect();
                test.passes &=
                    found[which].abs() <= limit.max(ERRORS_LIMIT * variance(&each).sqrt());
            }
            test.energy = test.energy.max(found[0].abs());
            test.coherence = test.coherence.max(found[1].abs());
        }
        test
    }
}

/// A band's energy over the chosen shots, and its |g₁₂| weighted by power.
fn band_figures(spectra: &[Spectrum], chosen: &[usize], band: Range<usize>) -> [f64; 2] {
    let [mut total, mut pairs] = [0.0; 2];
    for at in band {
        let values = || chosen.iter().map(|&shot| spectra[shot][at]);
        let power: f64 = values().map(|it| it.norm_sqr()).sum();
        total += power;
        pairs += (values().sum::<Complex<f64>>().norm_sqr() - power).abs();
    }
    [total, pairs / total / (chosen.len() - 1) as f64]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ensemble_fails_on_its_energy_or_on_its_coherence() {
        let shots = |factor: &dyn Fn(f64) -> Complex<f64>| -> Vec<Spectrum> {
            (0..64).map(|shot| vec![factor(shot.into()); 32]).collect()
        };
        let double = shots(&|_| Complex::ONE);
        let passes = |mixed: Vec<_>| EnsembleTest::judge(&double, &mixed, &double[0]).passes;
        assert!(passes(shots(&|_| 1.004.into())));
        assert!(!passes(shots(&|_| 1.006.into())));
        assert!(!passes(shots(&Complex::cis)));
    }
}
