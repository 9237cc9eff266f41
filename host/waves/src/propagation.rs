//! The description of a run, and its checks.

use std::fmt;
use std::ops::ControlFlow;

use exacta_array::{Interrupted, Interrupts};
use exacta_core::propagator::Complex;
use exacta_engine::Result;

use crate::adaptive::Problem;
use crate::fibre::Fibre;
use crate::grid::{Transform, ascending, in_transform_order};
use crate::raman::Raman;
use crate::{Ensemble, MOST_VALUES, Noise, Precision, Solution, require, require_positive};

const POINTS: std::ops::RangeInclusive<usize> = 4..=1 << 22;
const SHOTS: std::ops::RangeInclusive<usize> = 2..=1 << 16;
/// Beyond this many radians, the rounding of a phase in f64 exceeds a tenth of one.
const MOST_PHASE: f64 = 1e15;

type Progress<'a> = &'a (dyn Fn(f64) -> ControlFlow<()> + Sync);

/// A pulse, the fibre that it travels along, and how to solve for it. Any consistent units serve.
///
/// The equation is ∂A/∂z = −(α/2)A + Σ i^(k+1) (β_k/k!) ∂^kA/∂T^k + iγ(1 + iτ_s ∂/∂T)(A · R∗|A|²).
/// Each term is absent until it is set.
///
/// ```
/// # mod exacta { pub use exacta_waves as waves; }
/// use exacta::waves::{Complex, Propagation};
///
/// let sech = |index| Complex::from(1.0 / ((f64::from(index) - 256.0) / 10.0).cosh());
/// let soliton: Vec<_> = (0..512).map(sech).collect();
/// let solution = Propagation::new(&soliton, 51.2, 3.0).betas(&[-1.0]).gamma(1.0).run()?;
/// assert!((solution.end.field[256] - Complex::cis(1.5)).norm() < 1e-6);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Propagation<'a> {
    field: &'a [Complex<f64>],
    window: f64,
    length: f64,
    fibre: Fibre,
    precision: Precision,
    rtol: Option<f64>,
    planes: Vec<f64>,
    noise: Option<Noise>,
    threads: usize,
    replayed: &'a [f64],
    progress: Option<Progress<'a>>,
    interrupts: Interrupts,
}

impl<'a> Propagation<'a> {
    /// The field is A(T) at the launch, at times that are `window / field.len()` apart.
    pub fn new(field: &'a [Complex<f64>], window: f64, length: f64) -> Self {
        Self {
            field,
            window,
            length,
            fibre: Fibre::default(),
            precision: Precision::default(),
            rtol: None,
            planes: Vec::new(),
            noise: None,
            threads: 0,
            replayed: &[],
            progress: None,
            interrupts: Interrupts::default(),
        }
    }

    /// The Taylor coefficients of the dispersion, from β₂.
    pub fn betas(mut self, betas: &[f64]) -> Self {
        self.fibre.betas = betas.into();
        self
    }

    /// A wavenumber for each of the [`frequencies`](crate::frequencies), added to the Taylor series.
    pub fn dispersion(mut self, wavenumbers: &[f64]) -> Self {
        self.fibre.dispersion = Some(wavenumbers.into());
        self
    }

    /// α, the rate at which power decays: one value, or one for each of the
    /// [`frequencies`](crate::frequencies). A negative value is a gain.
    pub fn loss(mut self, alpha: &[f64]) -> Self {
        self.fibre.loss = Some(alpha.into());
        self
    }

    /// The nonlinear coefficient γ.
    pub fn gamma(mut self, gamma: f64) -> Self {
        self.fibre.gamma = gamma;
        self
    }

    /// R = (1 − f)δ + f·h, where h(t) is e^(−t/τ₂)·sin(t/τ₁), scaled to an area of 1.
    pub fn raman(mut self, fraction: f64, tau1: f64, tau2: f64) -> Self {
        self.fibre.raman = Some(Raman { fraction, tau1, tau2 });
        self
    }

    /// The time τ_s of self-steepening, usually 1/ω₀.
    pub fn shock(mut self, time: f64) -> Self {
        self.fibre.shock = time;
        self
    }

    /// The arithmetic. The default is double.
    pub fn precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// The error that one step may make, relative to the field's 2-norm.
    ///
    /// The default is 1e-8 in double, where the least is 1e-13. The default and the least are 1e-7
    /// in mixed, and 1e-6 in single.
    pub fn rtol(self, rtol: f64) -> Self {
        Self { rtol: Some(rtol), ..self }
    }

    /// The distances, in ascending order, at which [`run`](Self::run) saves the field.
    pub fn planes(self, distances: &[f64]) -> Self {
        Self { planes: distances.into(), ..self }
    }

    /// Adds quantum noise. [`run`](Self::run) then gives an ensemble's first shot.
    pub fn noise(self, noise: Noise) -> Self {
        Self { noise: Some(noise), ..self }
    }

    /// The most threads that an ensemble uses. The default, 0, is one for each core.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Is called with the fraction that is done, after each step of a run or each shot of an
    /// ensemble. A break ends the work with an error.
    pub fn progress(self, progress: &'a (dyn Fn(f64) -> ControlFlow<()> + Sync)) -> Self {
        Self { progress: Some(progress), ..self }
    }

    /// Takes the steps of another run with the same planes, whatever their errors.
    #[doc(hidden)]
    pub fn replay(self, steps: &'a [f64]) -> Self {
        Self { replayed: steps, ..self }
    }

    /// The calling thread asks this now and then whether to stop.
    #[doc(hidden)]
    pub fn interrupted_by(self, should_stop: fn() -> bool) -> Self {
        Self { interrupts: Interrupts::new(should_stop), ..self }
    }

    /// Solves for one shot, on the calling thread.
    ///
    /// # Errors
    /// A parameter is out of range, the precision refuses the problem, the steps become too short
    /// to finish, or the progress function breaks.
    pub fn run(&self) -> Result<Solution> {
        let problem = self.check()?;
        let is_inside = self.planes.iter().all(|z| (0.0..=self.length).contains(z));
        require(is_inside && self.planes.is_sorted(), || {
            format!("the planes must ascend, and lie from 0 to the length, {}", self.length)
        })?;
        self.require_room("planes", self.planes.len(), 2)?;
        let mut interrupts = self.interrupts.clone();
        problem.solve(0, &self.planes, &mut |done| {
            interrupts.check()?;
            self.report(done)
        })
    }

    /// Solves for many shots, each with its own noise.
    ///
    /// # Errors
    /// As for [`run`](Self::run). An ensemble also needs noise, and saves no planes.
    pub fn ensemble(&self, shots: usize) -> Result<Ensemble> {
        let problem = self.check()?;
        require(self.noise.is_some(), || "an ensemble needs noise".into())?;
        require(self.planes.is_empty(), || "an ensemble saves no planes".into())?;
        require(SHOTS.contains(&shots), || {
            format!(
                "an ensemble takes from {} to {} shots, not {shots}",
                SHOTS.start(),
                SHOTS.end()
            )
        })?;
        self.require_room("shots", shots, 1)?;
        let interrupts = self.interrupts.clone();
        Ensemble::run(&problem, shots, self.threads, interrupts, &|done| self.report(done))
    }

    /// The nonlinear term for an ascending spectrum, as this precision evaluates it.
    #[doc(hidden)]
    pub fn source(&self, spectrum: &[Complex<f64>]) -> Result<Vec<Complex<f64>>> {
        Ok(ascending(self.check()?.stepper(&in_transform_order(spectrum.into())).source()))
    }

    fn report(&self, done: f64) -> Result<()> {
        let goes_on = self.progress.is_none_or(|progress| progress(done).is_continue());
        if goes_on { Ok(()) } else { Err(Interrupted.into()) }
    }

    fn require_room(&self, name: &str, count: usize, arrays: usize) -> Result<()> {
        let points = self.field.len();
        require(count <= MOST_VALUES / (arrays * points), || {
            format!("{count} {name} of {points} points would take over 2 GiB")
        })
    }

    fn check(&self) -> Result<Problem<'a>> {
        let Self { field, window, length, precision, noise, replayed, .. } = *self;
        let points = field.len();
        require(POINTS.contains(&points), || {
            format!("the field needs {} to {} points, not {points}", POINTS.start(), POINTS.end())
        })?;
        require(field.iter().all(|it| it.is_finite()), || "the field must be finite".into())?;
        require_positive("the window", window)?;
        require(length >= 0.0 && length.is_finite(), || {
            format!("the length must be finite and not negative, not {length}")
        })?;
        let rtol = precision.tolerance(self.rtol)?;
        if let Some(noise) = noise {
            noise.check()?;
            require(precision != Precision::Single, || {
                "single precision refuses noise, which its rounding would rival; use mixed".into()
            })?;
        }
        let equation = self.fibre.equation(points, window)?;
        require(equation.linear.iter().all(|rate| rate.im.abs() * length <= MOST_PHASE), || {
            format!("the dispersion turns a phase by over {MOST_PHASE:e} radians; check the units")
        })?;
        let launch = Transform::new(points).spectrum(field);
        Ok(Problem { equation, launch, window, length, precision, rtol, noise, replayed })
    }
}

impl fmt::Debug for Propagation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Propagation")
            .field("points", &self.field.len())
            .field("window", &self.window)
            .field("length", &self.length)
            .field("precision", &self.precision)
            .finish_non_exhaustive()
    }
}
