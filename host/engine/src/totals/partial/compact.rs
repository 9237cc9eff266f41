//! A partial total of one operand, which allocates nothing while a fixed total holds its terms.

use exacta_core::Rounding;
use exacta_core::format::{Floating, Value};

use super::{PartialTotal, TallySet};
use crate::totals::{FixedTotal, Term};
use crate::{Operation, Reduction, Result};

/// `TALLIES` is one more than `SQUARES`.
#[derive(Debug)]
pub enum CompactTotal<const SQUARES: usize, const TALLIES: usize> {
    Fixed(FixedTotal<SQUARES>),
    Tallies(TallySet<1, TALLIES>),
}

impl<const SQUARES: usize, const TALLIES: usize> CompactTotal<SQUARES, TALLIES> {
    /// The tallies, to which a fixed total gives way for good.
    #[inline(always)]
    fn tallies(&mut self) -> &mut TallySet<1, TALLIES> {
        if let Self::Fixed(fixed) = self {
            *self = Self::Tallies(TallySet::of_fixed(fixed));
        }
        let Self::Tallies(tallies) = self else { unreachable!("it has just been converted") };
        tallies
    }
}

impl<const SQUARES: usize, const TALLIES: usize> Default for CompactTotal<SQUARES, TALLIES> {
    #[inline(always)]
    fn default() -> Self {
        Self::Fixed(FixedTotal::EMPTY)
    }
}

impl<const SQUARES: usize, const TALLIES: usize> PartialTotal for CompactTotal<SQUARES, TALLIES> {
    const REDUCTION: Reduction = TallySet::<1, TALLIES>::REDUCTION;

    #[inline(always)]
    fn add<T: Term>(&mut self, row: [T; 2]) {
        if let Self::Fixed(fixed) = self
            && fixed.add_without_rest(row[0]).is_some()
        {
            return;
        }
        self.tallies().add(row);
    }

    #[inline(always)]
    fn prefetch(&self) {
        if let Self::Tallies(tallies) = self {
            tallies.prefetch();
        }
    }

    fn add_columns(&mut self, columns: [&[f64]; 2]) {
        self.tallies().add_columns(columns);
    }

    #[inline(always)]
    fn add_scaled(&mut self, row: [Value; 2], scales: [u8; 2]) {
        self.tallies().add_scaled(row, scales);
    }

    #[inline(always)]
    fn merge(&mut self, other: &Self) -> Result<()> {
        match other {
            Self::Fixed(theirs) => {
                if let Self::Fixed(ours) = self
                    && ours.merge_without_rest(theirs).is_some()
                {
                    return Ok(());
                }
                self.tallies().merge(&TallySet::of_fixed(theirs))
            }
            Self::Tallies(theirs) => self.tallies().merge(theirs),
        }
    }

    #[inline(always)]
    fn count(&self) -> u64 {
        match self {
            Self::Fixed(fixed) => fixed.count,
            Self::Tallies(tallies) => tallies.count(),
        }
    }

    #[inline(always)]
    fn nearest(&self, operation: Operation) -> f64 {
        match self {
            Self::Fixed(it) => f64::nearest(it.value_without_rest(operation, Rounding::Nearest)),
            Self::Tallies(tallies) => tallies.nearest(operation),
        }
    }
}
