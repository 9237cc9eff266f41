//! The total of one line of terms, as they enter and leave.

use exacta_core::exact::Flags;
use exacta_core::exact::definitions::FlagCounts;

use crate::totals::{FixedTotal, Tally, Term};

/// Its total is always that of the terms in it, added afresh.
#[derive(Clone, Debug)]
pub struct Line<const SQUARES: usize> {
    pub total: FixedTotal<SQUARES>,
    /// The zeros, infinities and NaNs in a window, which add nothing but flags.
    special: FlagCounts,
    specials: u64,
}

impl<const SQUARES: usize> Line<SQUARES> {
    pub const EMPTY: Self =
        Self { total: FixedTotal::EMPTY, special: FlagCounts::EMPTY, specials: 0 };

    /// Moves a window on by one place. `None` is a gap, or the time before the first term.
    #[inline(always)]
    pub fn slide<T: Term>(&mut self, entering: Option<T>, leaving: Option<T>) {
        match leaving {
            Some(term) if term.is_ordinary() => self.total.remove(term),
            Some(term) => {
                self.special.remove(term.value());
                (self.total.count, self.specials) = (self.total.count - 1, self.specials - 1);
            }
            None => {}
        }
        match entering {
            Some(term) if term.is_ordinary() => self.total.add(term),
            Some(term) => {
                self.special.add(term.value());
                (self.total.count, self.specials) = (self.total.count + 1, self.specials + 1);
            }
            None => {}
        }
        self.total.flags = if self.specials == 0 { Flags(0) } else { self.special.flags() };
        if self.total.count > self.specials {
            self.total.flags |= Tally::NOT_ZERO;
        }
    }
}
