//! A fixed total that never has a rest, because its owner turns to tallies instead.

use exacta_core::Rounding;
use exacta_core::format::Value;

use super::FixedTotal;
use crate::Operation;
use crate::totals::term::{NO_UNIT, Term};
use crate::totals::{Base, value_of};

impl<const SQUARES: usize> FixedTotal<SQUARES> {
    /// Adds a term, unless no unit holds it together with the total.
    #[inline(always)]
    pub fn add_without_rest<T: Term>(&mut self, term: T) -> Option<()> {
        if term.in_units(self.unit).and_then(|units| self.change(units, false)).is_none() {
            self.move_and_add(term)?;
        }
        self.count += 1;
        Some(())
    }

    #[cold]
    #[inline(never)]
    fn move_and_add<T: Term>(&mut self, term: T) -> Option<()> {
        self.add_in_new_unit(term, false).ok()
    }

    /// Adds the terms of another total, unless no unit holds both.
    #[inline(always)]
    pub fn merge_without_rest(&mut self, other: &Self) -> Option<()> {
        if self.unit == NO_UNIT {
            (self.sum.0, self.squares, self.unit) = (other.sum.0, other.squares, other.unit);
        } else if other.unit != NO_UNIT {
            let (low, top) = other.span_with(NO_UNIT, -NO_UNIT);
            self.move_unit(self.unit, low, top).then_some(())?;
            let (sum, squares) = other.in_unit(self.unit);
            self.sum.0 += sum;
            for (ours, theirs) in self.squares.iter_mut().zip(squares) {
                *ours = ours.checked_add(theirs).expect("the new unit leaves room");
            }
        }
        self.count += other.count;
        self.flags |= other.flags;
        Some(())
    }

    #[inline(always)]
    pub fn value_without_rest(&self, operation: Operation, rounding: Rounding) -> Value {
        self.value(self.sum.0, operation, rounding).unwrap_or_else(|| {
            value_of(Base::Two, &self.tallies()[..=SQUARES], operation, rounding)
        })
    }
}
