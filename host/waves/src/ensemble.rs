//! Many noisy shots across threads, and their statistics from exact sums.

use std::sync::{Mutex, OnceLock, PoisonError};

use exacta_array::{Interrupted, Interrupts, Workers};
use exacta_core::propagator::Complex;
use exacta_core::{Dot, Sum};
use exacta_engine::{Error, Result};

use crate::EdgeWarning;
use crate::adaptive::Problem;
use crate::grid::magnitude;

/// The spectra at the end of many shots. No bit depends on the number of threads.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ensemble {
    /// Each shot's [`Plane::spectrum`](crate::Plane::spectrum).
    pub spectra: Vec<Vec<Complex<f64>>>,
    /// The mean of |Â|² at each frequency.
    pub power: Vec<f64>,
    /// |g₁₂| at each frequency: the mean of Â*·Â′ over pairs of different shots, over the mean
    /// power. It is NaN where every shot is zero.
    pub coherence: Vec<f64>,
    /// At most one warning for each window, from all the shots.
    pub warnings: Vec<EdgeWarning>,
}

impl Ensemble {
    /// Calls `after_shot` with the fraction of the shots that are done.
    pub(crate) fn run(
        problem: &Problem,
        shots: usize,
        threads: usize,
        interrupts: Interrupts,
        after_shot: &(dyn Fn(f64) -> Result<()> + Sync),
    ) -> Result<Self> {
        let (done, failure) = (Mutex::new(Vec::new()), OnceLock::new());
        let solve = |interrupts: &mut Interrupts, shot| {
            let mut after_step = |_| match failure.get() {
                Some(_) => Err(Interrupted.into()),
                None => interrupts.check().map_err(Error::from),
            };
            let solution = problem.solve(shot, &[], &mut after_step)?;
            let mut done = done.lock().unwrap_or_else(PoisonError::into_inner);
            done.push((shot, solution.end.spectrum, solution.warnings));
            after_shot(done.len() as f64 / shots as f64)
        };
        // The first failure stops the other threads, and is the one that is reported.
        let outcome = Workers::new(threads, usize::MAX, interrupts).share_states(
            (0..shots).collect(),
            Ok,
            |interrupts, shot| {
                solve(interrupts, shot).map_err(|error| {
                    failure.get_or_init(|| error);
                    Interrupted
                })
            },
        );
        failure.into_inner().map_or(Ok(()), Err)?;
        outcome?;

        let mut done = done.into_inner().unwrap_or_else(PoisonError::into_inner);
        done.sort_by_key(|(shot, ..)| *shot);
        let mut warnings = Vec::new();
        done.iter().flat_map(|(.., each)| each).for_each(|it| it.merge_into(&mut warnings));
        let spectra: Vec<_> = done.into_iter().map(|(_, spectrum, _)| spectrum).collect();
        let at = |index: usize| statistics(&spectra.iter().map(|it| it[index]).collect::<Vec<_>>());
        let (power, coherence) = (0..problem.launch.len()).map(at).unzip();
        Ok(Self { spectra, power, coherence, warnings })
    }
}

/// The mean power and the coherence of one frequency's values.
fn statistics(values: &[Complex<f64>]) -> (f64, f64) {
    const FITS: &str = "there are far fewer than 2^63 shots";
    let (shots, unit) = (values.len() as f64, magnitude(values));
    let scaled = || values.iter().map(|it| it / unit);
    let squares = || scaled().flat_map(|it| [(it.re, it.re), (it.im, it.im)]);
    let power: f64 = squares().collect::<Dot<f64>>().finish().expect(FITS);
    let re: f64 = scaled().map(|it| it.re).collect::<Sum<f64>>().finish().expect(FITS);
    let im: f64 = scaled().map(|it| it.im).collect::<Sum<f64>>().finish().expect(FITS);
    // The sum over pairs of different shots is |Σ Â|² − Σ |Â|².
    let pairs = re * re + im * im - power;
    (power / shots * unit * unit, pairs.abs() / ((shots - 1.0) * power))
}
