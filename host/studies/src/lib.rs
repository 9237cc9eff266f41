//! Numerical experiments.
//!
//! This crate depends on `exacta-engine` and `exacta-input`, and only the command uses it. It may
//! change in any release. The manual's pages on studies and precision have the methods.
//!
//! A study first measures, into plain data that is also its JSON. Its report is a function of that
//! data alone, so every sentence follows from the run's own numbers.

#![expect(missing_docs, missing_debug_implementations, reason = "only Exacta's crates use this")]

pub mod burgers;
pub mod pulse;
mod report;
pub mod ssb;
pub mod supercontinuum;
pub mod threebody;

use exacta_core::FormatId;
pub use exacta_engine::precision;
use exacta_input::number_format;
use serde::{Serialize, Serializer};

pub use self::report::FILE as REPORT;
use self::report::StudyReport;

#[derive(Clone, Copy)]
pub enum Size {
    Quick,
    Full,
}

/// A study calls this with a description of what it is doing now.
pub type ProgressCallback<'a> = &'a (dyn Fn(&str) + Sync);

pub trait StudyResults: Serialize {
    fn report(&self) -> StudyReport;
}

/// A number that may not be finite.
#[derive(Clone, Copy, PartialEq, Serialize)]
struct JsonFloat(#[serde(serialize_with = "serialize_float")] f64);

/// JSON has no literal for a figure that is not finite, so that becomes a string.
fn serialize_float<S: Serializer>(figure: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    if figure.is_finite() {
        serializer.serialize_f64(*figure)
    } else {
        serializer.serialize_str(&number_format::shortest(FormatId::F64, figure.to_bits()))
    }
}
