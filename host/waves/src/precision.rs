//! The three arithmetics, and the tolerances that each can meet.

use std::fmt;
use std::str::FromStr;

use exacta_engine::{Error, Result};

use crate::require;

/// The arithmetic of a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Precision {
    /// All in f64.
    #[default]
    Double,
    /// All in f32, on a field scaled by a power of two. It refuses noise.
    Single,
    /// The nonlinear term in f32, and all else in f64.
    Mixed,
}

impl Precision {
    /// The tolerance of a run, from the one that was asked for.
    pub(crate) fn tolerance(self, rtol: Option<f64>) -> Result<f64> {
        let (least, default) = match self {
            Self::Double => (1e-13, 1e-8),
            Self::Single => (1e-6, 1e-6),
            Self::Mixed => (1e-7, 1e-7),
        };
        let rtol = rtol.unwrap_or(default);
        require((least..=1e-2).contains(&rtol), || {
            format!("in {self} precision, rtol must be from {least:e} to 1e-2, not {rtol:e}")
        })?;
        Ok(rtol)
    }
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Double => "double",
            Self::Single => "single",
            Self::Mixed => "mixed",
        })
    }
}

impl FromStr for Precision {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let mut all = [Self::Double, Self::Single, Self::Mixed].into_iter();
        all.find(|it| it.to_string() == name).ok_or_else(|| {
            Error::input(format!("the precision must be double, single or mixed, not {name:?}"))
        })
    }
}
