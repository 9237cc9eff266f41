//! The size of some work.

use exacta_core::Kind;

use crate::{Result, refuse};

/// The most terms in a plan. Counts of bytes then stay far inside 64 bits.
const MOST_TERMS: f64 = 1e18;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Work {
    Sum(usize),
    Dot(usize),
    /// The rows, the terms of each entry, and the columns.
    Matmul([usize; 3]),
}

impl Work {
    pub fn check(self) -> Result<()> {
        if self.lengths().contains(&0) {
            refuse!("every length of the shape must be at least 1");
        }
        if self.terms() > MOST_TERMS {
            refuse!("a plan takes at most {MOST_TERMS:e} terms");
        }
        Ok(())
    }

    /// As those of a matrix product. A sum or a dot product has one row and one column.
    pub fn lengths(self) -> [usize; 3] {
        match self {
            Self::Sum(terms) | Self::Dot(terms) => [1, terms, 1],
            Self::Matmul(lengths) => lengths,
        }
    }

    pub fn kind(self) -> Kind {
        match self {
            Self::Sum(_) => Kind::Sum,
            Self::Dot(_) | Self::Matmul(_) => Kind::Dot,
        }
    }

    pub fn terms(self) -> f64 {
        self.lengths().iter().map(|&len| len as f64).product()
    }

    /// The values in the operands and the result together.
    pub fn values(self) -> f64 {
        let [rows, inner, columns] = self.lengths().map(|len| len as f64);
        let second = if self.kind() == Kind::Sum { 0.0 } else { inner * columns };
        rows * inner + second + rows * columns
    }

    /// The same operation with each length changed.
    pub fn map(self, change: impl Fn(usize) -> usize) -> Self {
        match self {
            Self::Sum(terms) => Self::Sum(change(terms)),
            Self::Dot(terms) => Self::Dot(change(terms)),
            Self::Matmul(lengths) => Self::Matmul(lengths.map(change)),
        }
    }
}
