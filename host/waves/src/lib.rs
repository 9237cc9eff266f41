//! A solver of the generalized nonlinear Schrödinger equation, in double, single and mixed
//! precision.
//!
//! The crate `exacta` re-exports it as `exacta::waves`, and only that path is promised. Start at
//! [`Propagation`].

mod adaptive;
mod block;
mod edges;
mod ensemble;
mod fibre;
mod grid;
mod noise;
mod precision;
mod propagation;
mod raman;
mod source;
#[doc(hidden)]
pub mod stepper;
mod tableau;

pub use exacta_core::propagator::Complex;

pub use self::adaptive::{Plane, Solution};
pub use self::edges::{Domain, EdgeWarning};
pub use self::ensemble::Ensemble;
#[doc(hidden)]
pub use self::grid::Transform;
pub use self::grid::frequencies;
pub use self::noise::{Noise, NoiseModel};
pub use self::precision::Precision;
pub use self::propagation::Propagation;

use exacta_engine::{Error, Result};

/// The most complex numbers that a result may hold, which take 2 GiB.
const MOST_VALUES: usize = 1 << 27;

fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::input(otherwise())) }
}

fn require_positive(name: &str, value: f64) -> Result<()> {
    require(value > 0.0 && value.is_finite(), || {
        format!("{name} must be positive and finite, not {value}")
    })
}
