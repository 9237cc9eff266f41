//! The medium: its parameters, their checks, and the equation that they give on a grid.

use exacta_core::propagator::Complex;
use exacta_engine::Result;

use crate::grid::{frequencies, in_transform_order};
use crate::raman::Raman;
use crate::stepper::Equation;
use crate::{require, require_positive};

#[derive(Clone, Debug, Default)]
pub struct Fibre {
    pub betas: Vec<f64>,
    pub dispersion: Option<Vec<f64>>,
    pub loss: Option<Vec<f64>>,
    pub gamma: f64,
    pub raman: Option<Raman>,
    pub shock: f64,
}

impl Fibre {
    pub fn equation(&self, points: usize, window: f64) -> Result<Equation> {
        require_finite("betas", &self.betas)?;
        require_finite("gamma", &[self.gamma])?;
        require_finite("shock", &[self.shock])?;
        if let Some(Raman { fraction, tau1, tau2 }) = self.raman {
            require((0.0..=1.0).contains(&fraction), || {
                format!("the Raman fraction must be from 0 to 1, not {fraction}")
            })?;
            require_positive("the Raman time tau1", tau1)?;
            require_positive("the Raman time tau2", tau2)?;
        }
        let dispersion = at_each_frequency("dispersion", self.dispersion.as_deref(), points)?;
        let loss = at_each_frequency("loss", self.loss.as_deref(), points)?;
        let omega = frequencies(points, window);
        let rate = |at: usize| Complex::new(-loss[at] / 2.0, self.beta(omega[at]) + dispersion[at]);
        let linear: Vec<_> = (0..points).map(rate).collect();
        require(linear.iter().all(|it| it.is_finite()), || {
            "the dispersion overflows at this grid's frequencies; check the units".into()
        })?;
        Ok(Equation {
            linear: in_transform_order(linear),
            gamma: self.gamma,
            steepening: in_transform_order(omega.iter().map(|it| 1.0 + self.shock * it).collect()),
            raman: self.raman.filter(|it| it.fraction > 0.0).map(|it| (it, window)),
        })
    }

    /// Σ β_k·ω^k/k!, from k = 2.
    fn beta(&self, omega: f64) -> f64 {
        let terms = self.betas.iter().enumerate().rev();
        omega * terms.fold(0.0, |higher, (at, beta)| (beta + higher) * omega / (at + 2) as f64)
    }
}

fn require_finite(name: &str, values: &[f64]) -> Result<()> {
    require(values.iter().all(|it| it.is_finite()), || format!("{name} must be finite"))
}

fn at_each_frequency(name: &str, values: Option<&[f64]>, points: usize) -> Result<Vec<f64>> {
    let values = values.unwrap_or(&[0.0]);
    require_finite(name, values)?;
    require(values.len() == 1 || values.len() == points, || {
        format!("{name} needs one value, or one for each of {points} points, not {}", values.len())
    })?;
    Ok(values.iter().copied().cycle().take(points).collect())
}
