//! An exact total, as a lane keeps it.

use core::marker::PhantomData;

use super::LaneFormat;
use crate::exact::Flags;
use crate::{Dot, Kind, Rounding};

/// The words that each total has in a lane's memory of totals.
pub(crate) const TOTAL_WORDS: usize = 32;

/// An exact sum of products, as a lane keeps it: a [`Dot`] without its count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Total<F> {
    /// The integer of a dot product's state, then its flags. The other words are unused.
    pub(crate) words: [u32; TOTAL_WORDS],
    format: PhantomData<F>,
}

impl<F: LaneFormat> Total<F> {
    /// The total of no terms.
    pub const EMPTY: Self = Self::from_words([0; TOTAL_WORDS]);

    const DIGITS: usize = Kind::Dot.words(F::ID);

    pub(crate) const fn from_words(words: [u32; TOTAL_WORDS]) -> Self {
        Self { words, format: PhantomData }
    }

    /// Adds every term of a dot product.
    pub fn add(&mut self, dot: &Dot<F>) {
        let mut carry = 0;
        for (word, digit) in self.words.iter_mut().zip(dot.tally.limbs.digits()) {
            let sum = u64::from(*word) + u64::from(digit as u32) + carry;
            (*word, carry) = (sum as u32, sum >> 32);
        }
        self.words[Self::DIGITS] |= u32::from(dot.tally.flags.0);
    }

    /// The total, rounded to nearest.
    pub fn finish(&self) -> F {
        self.round(Rounding::Nearest)
    }

    /// The format must have the rounding.
    pub(crate) fn round(&self, rounding: Rounding) -> F {
        let flags = Flags(self.words[Self::DIGITS] as u8 & 0x1F);
        super::round(Dot::<F>::value_of(flags, &self.words, rounding), rounding)
    }
}
