//! The one definition of each statistic, in any long arithmetic.
//!
//! The core uses integers of a fixed length. The host's compact and decimal totals bring their own.
//! This module is for Exacta's crates, and may change in any release.

pub use super::flags::FlagCounts;
use super::{Flags, Statistic};
use crate::format::Value;
use crate::{Error, Rounding};

/// An exact number, with the arithmetic that [`scatter`] needs.
pub trait ExactNumber: Sized {
    /// The product with a count.
    fn times(&self, count: u64) -> Self;

    /// The square.
    fn squared(&self) -> Self;

    /// The difference, unless it is negative.
    fn checked_sub(self, other: &Self) -> Option<Self>;
}

/// An exact number that is not negative, and can be divided for rounding.
pub trait ExactMagnitude: ExactNumber {
    /// Whether it is zero.
    fn is_zero(&self) -> bool;

    /// The quotient by at most two non-zero divisors, with this sign, ready to round.
    fn quotient(&self, divisors: &[u64], negative: bool) -> Value;

    /// The square root of that quotient, for a sum of squares or a scatter.
    fn root_of_quotient(&self, divisors: &[u64]) -> Value;
}

/// `n·Σx² − (Σx)²`, which is `n` times the sum of squared deviations. The formula cancels badly in
/// floating point, but not in integers. Returns `None` if it is negative, which no real terms
/// cause.
pub fn scatter<N: ExactNumber>(count: u64, sum: &N, squares: &N) -> Option<N> {
    squares.times(count).checked_sub(&sum.squared())
}

/// An exact sum of values or of products.
#[derive(Debug)]
pub struct ExactTotal<M> {
    /// The number of terms.
    pub count: u64,
    /// The NaNs, infinities and signed zeros among the terms.
    pub flags: Flags,
    /// The sign of the sum of the finite terms.
    pub negative: bool,
    /// The size of that sum.
    pub magnitude: M,
}

impl<M: ExactMagnitude> ExactTotal<M> {
    /// The total itself. The rounding only decides the sign of a zero.
    pub fn sum(&self, rounding: Rounding) -> Value {
        self.divided(&[], rounding)
    }

    /// The total over the count.
    pub fn mean(&self, rounding: Rounding) -> Value {
        if self.count == 0 { Value::NaN } else { self.divided(&[self.count], rounding) }
    }

    /// The root of a sum of squares.
    pub fn norm(&self) -> Result<Value, Error> {
        if self.negative {
            return Err(Error::Unrelated);
        }
        Ok(self.flags.non_finite().unwrap_or_else(|| self.magnitude.root_of_quotient(&[])))
    }

    fn divided(&self, divisors: &[u64], rounding: Rounding) -> Value {
        match self.flags.non_finite() {
            Some(value) => value,
            None if self.magnitude.is_zero() => self.flags.zero(rounding),
            None => self.magnitude.quotient(divisors, self.negative),
        }
    }
}

/// The sum and the sum of squares of the same terms.
#[derive(Debug)]
pub struct Sample<'a, M> {
    sum: &'a ExactTotal<M>,
    squares: &'a ExactTotal<M>,
    scatter: M,
}

impl<'a, M: ExactMagnitude> Sample<'a, M> {
    /// Fails with [`Error::Unrelated`] if no terms give both totals.
    pub fn new(sum: &'a ExactTotal<M>, squares: &'a ExactTotal<M>) -> Result<Self, Error> {
        match scatter(sum.count, &sum.magnitude, &squares.magnitude) {
            Some(scatter) if sum.count == squares.count && !squares.negative => {
                Ok(Self { sum, squares, scatter })
            }
            _ => Err(Error::Unrelated),
        }
    }

    /// A statistic, ready to round.
    pub fn value(&self, statistic: Statistic, rounding: Rounding) -> Result<Value, Error> {
        let (n, is_finite) = (self.sum.count, self.sum.flags.non_finite().is_none());
        Ok(match statistic {
            Statistic::Sum => self.sum.sum(rounding),
            Statistic::Mean => self.sum.mean(rounding),
            Statistic::Variance { ddof } if is_finite && n > ddof => {
                self.scatter.quotient(&[n, n - ddof], false)
            }
            Statistic::StdDev { ddof } if is_finite && n > ddof => {
                self.scatter.root_of_quotient(&[n, n - ddof])
            }
            Statistic::Variance { .. } | Statistic::StdDev { .. } => Value::NaN,
            Statistic::Norm => self.squares.norm()?,
        })
    }
}
