//! Quantum noise: one photon in each mode, with a random phase.

use std::f64::consts::TAU;
use std::str::FromStr;

use exacta_core::propagator::Complex;
use exacta_engine::{Error, Result};

use crate::grid::{frequencies, in_transform_order};
use crate::require_positive;
use crate::stepper::Exponential;

/// How noise enters a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NoiseModel {
    /// It is added to the launch, and the result includes it.
    Launch,
    /// The linear flow carries it, and it is added to each input of the nonlinear term. The result
    /// has what it seeds, but no floor of one photon.
    Carried,
}

impl FromStr for NoiseModel {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "launch" => Ok(Self::Launch),
            "carried" => Ok(Self::Carried),
            _ => Err(Error::input(format!(
                "the noise model must be launch or carried, not {name:?}"
            ))),
        }
    }
}

/// One photon, with a random phase, in each mode whose absolute frequency is positive.
#[derive(Clone, Copy, Debug)]
pub struct Noise {
    pub(crate) model: NoiseModel,
    carrier: f64,
    photon_energy: f64,
    seed: u64,
}

impl Noise {
    /// The carrier is the angular frequency ω₀. The photon's energy is ħω₀, in units of |A|² × time.
    pub fn new(model: NoiseModel, carrier: f64, photon_energy: f64, seed: u64) -> Self {
        Self { model, carrier, photon_energy, seed }
    }

    pub(crate) fn check(&self) -> Result<()> {
        require_positive("the noise's carrier", self.carrier)?;
        require_positive("the photon's energy", self.photon_energy)
    }

    /// One shot's noise, in the transform's order.
    pub(crate) fn spectrum(&self, points: usize, window: f64, shot: usize) -> Vec<Complex<f64>> {
        // Each shot has a generator of its own, so the threads' order changes nothing.
        let mut seeds = fastrand::Rng::with_seed(self.seed);
        let mut random = fastrand::Rng::with_seed((0..=shot).fold(0, |_, _| seeds.u64(..)));
        let mode = |omega: f64| {
            let energy = self.photon_energy * (1.0 + omega / self.carrier).max(0.0);
            let [phasor, _] = Exponential::WIDE.at(Complex::new(0.0, TAU * random.f64()));
            phasor * (energy / window).sqrt()
        };
        in_transform_order(frequencies(points, window).into_iter().map(mode).collect())
    }
}
