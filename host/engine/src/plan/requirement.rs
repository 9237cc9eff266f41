//! What a result must satisfy, and which constructions are sure to.

use std::str::FromStr;

use exacta_array::Float;
use exacta_core::Kind;

use super::work::Work;
use crate::{Contract, Error, Result, refuse};

/// What a result must satisfy. It parses from `exact`, `reproducible` or a number.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Requirement {
    /// The exact total, rounded once.
    #[default]
    Exact,
    /// The same bits for any order or partition of the terms.
    Reproducible,
    /// An error of at most this fraction of the exact total, if nothing overflows or underflows.
    RelativeError(f64),
}

impl Requirement {
    pub(super) fn check(self, condition: Option<f64>) -> Result<()> {
        if let Self::RelativeError(most) = self
            && !(0.0..f64::INFINITY).contains(&most)
        {
            refuse!("a relative error must be finite and at least 0, such as 1e-12");
        }
        if condition.is_some_and(|it| !(1.0..f64::INFINITY).contains(&it)) {
            refuse!("a condition number must be finite and at least 1");
        }
        Ok(())
    }

    /// Refuses a construction unless it meets this for all data within the condition number.
    pub(super) fn admit(
        self,
        contract: Contract,
        work: Work,
        format: Float,
        condition: Option<f64>,
    ) -> Result<()> {
        match (self, contract) {
            (Self::Exact | Self::Reproducible, Contract::Exact)
            | (Self::Reproducible, Contract::RoundedProducts) => Ok(()),
            (Self::Exact, _) => refuse!("it rounds more than once"),
            (Self::Reproducible, _) => refuse!("its bits depend on the order of the terms"),
            (Self::RelativeError(most), _) => {
                match relative_bound(contract, work, format, condition)? {
                    bound if bound <= most => Ok(()),
                    bound => refuse!("its relative error may reach {bound:.1e}, above {most:e}"),
                }
            }
        }
    }
}

impl FromStr for Requirement {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let requirement = match (text, text.parse()) {
            ("exact", _) => Self::Exact,
            ("reproducible", _) => Self::Reproducible,
            (_, Ok(most)) => Self::RelativeError(most),
            _ => refuse!("require exact, reproducible, or a relative error such as 1e-12"),
        };
        requirement.check(None).map(|()| requirement)
    }
}

/// The most error of one result, over its exact value.
fn relative_bound(
    contract: Contract,
    work: Work,
    format: Float,
    condition: Option<f64>,
) -> Result<f64> {
    // This covers the roundings in the bound itself.
    const MARGIN: f64 = 1.0 + 32.0 * f64::EPSILON;
    let precision = match format {
        Float::F64 => 53,
        Float::F32 => 24,
        Float::F16 => 11,
        Float::BF16 => 8,
        Float::Posit32 | Float::BPosit32 => {
            refuse!("a posit's precision varies with its value, so no bound holds; require exact")
        }
    };
    let (u, terms) = (1.0 / (1u64 << precision) as f64, work.lengths()[1] as u64);
    let Some((of_result, of_terms, rounds_products)) = contract.analysis(format, terms, u) else {
        return Ok(u);
    };
    let Some(condition) = condition else {
        refuse!("its relative error has no bound if terms cancel; give their condition number")
    };
    // The analysis is of the rounded products, whose magnitudes may be 1 + u times the true ones.
    let of_terms = match work.kind() == Kind::Dot {
        true => (of_terms + if rounds_products { u } else { 0.0 }) * (1.0 + u),
        false => of_terms,
    };
    // It is also relative to the result, which may exceed the exact value by the error itself.
    Ok((of_result + of_terms * condition) / (1.0 - of_result) * MARGIN)
}
