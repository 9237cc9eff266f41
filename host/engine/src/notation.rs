//! How terms and results are written: in a binary format, or in decimal digits.

use std::fmt;

use exacta_array::Float;
use exacta_core::FormatId;
use exacta_core::format::Floating;

use crate::{Result, decimal, refuse};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    Binary(FormatId),
    /// Any number of decimal digits, so that nothing is rounded.
    Decimal,
}

impl Notation {
    pub fn all() -> impl Iterator<Item = Self> {
        Float::ALL.into_iter().map(|float| Self::Binary(float.id())).chain([Self::Decimal])
    }

    pub fn format(self) -> Option<FormatId> {
        match self {
            Self::Binary(format) => Some(format),
            Self::Decimal => None,
        }
    }

    /// The bytes that a term takes in a batch.
    pub fn size(self) -> usize {
        self.format().map_or(decimal::SIZE, FormatId::size)
    }

    /// The floating format, which decimals lack. Fixed point is refused.
    pub(crate) fn float(self) -> Result<Option<Float>> {
        self.format().map(|_| self.binary()).transpose()
    }

    pub(crate) fn binary(self) -> Result<Float> {
        match self.format().and_then(Float::from_id) {
            Some(float) => Ok(float),
            None => refuse!("this takes the IEEE formats and the posits, and not {self}"),
        }
    }
}

impl fmt::Display for Notation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Binary(format) => format.fmt(f),
            Self::Decimal => f.pad("decimal"),
        }
    }
}

/// The value of an encoding. An f64 holds every value of every floating format.
#[inline]
pub fn to_f64(format: FormatId, raw: u64) -> f64 {
    f64::nearest(format.decode(raw))
}
