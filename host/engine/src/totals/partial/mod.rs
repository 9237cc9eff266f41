//! Totals for a caller that keeps its own table of groups, as a database does.
//!
//! Each is small, needs an alignment of only 8 bytes, and may be moved as plain bytes.

mod compact;
mod tallies;

use exacta_core::format::Value;

use self::compact::CompactTotal;
use self::tallies::TallySet;
use super::Term;
use crate::{Operation, Reduction, Result};

/// For a sum or a mean.
pub type PartialSum = CompactTotal<0, 1>;
/// For a variance or a standard deviation.
pub type PartialMoments = CompactTotal<1, 2>;
/// For a dot product.
pub type PartialDot = TallySet<2, 1>;
/// For a covariance or a correlation.
pub type PartialPairs = TallySet<2, 5>;

// The guide to SQL gives these sizes.
const _: () = assert!(size_of::<PartialSum>() <= 48 && size_of::<PartialDot>() <= 48);
const _: () = assert!(size_of::<PartialMoments>() <= 80 && size_of::<PartialPairs>() <= 176);

/// The exact total of some rows. A row has two values, and a total of one operand ignores the second.
pub trait PartialTotal: Default {
    const REDUCTION: Reduction;

    fn add<T: Term>(&mut self, row: [T; 2]);

    /// Hints that a row will soon be added.
    fn prefetch(&self);

    /// Adds columns of one length on the vector kernels. This takes up to 5 KB from then on.
    fn add_columns(&mut self, columns: [&[f64]; 2]);

    /// Adds a row whose values have significands of up to 128 bits, and are each divided by ten to
    /// the power of its scale. Every row of a total has the same scales.
    fn add_scaled(&mut self, row: [Value; 2], scales: [u8; 2]);

    fn merge(&mut self, other: &Self) -> Result<()>;

    fn count(&self) -> u64;

    /// The result of an operation that the reduction serves, rounded once.
    fn nearest(&self, operation: Operation) -> f64;
}
