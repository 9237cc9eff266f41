//! Flags for what the long integer cannot hold: NaNs, infinities and the sign of zero.

use core::ops::BitOrAssign;

use crate::format::Value;
use crate::{FormatId, Rounding};

/// What a state knows of its terms besides their sum: NaNs, infinities and the signs of zeros.
///
/// Each bit says that some term was of a certain sort, so flags merge by `|=`.
/// `docs/reference/state.md` lists the bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Flags(pub u8);

impl Flags {
    const NAN: u8 = 1 << 0;
    const PLUS_INFINITY: u8 = 1 << 1;
    const MINUS_INFINITY: u8 = 1 << 2;
    const NOT_PLUS_ZERO: u8 = 1 << 3;
    const NOT_MINUS_ZERO: u8 = 1 << 4;

    const INFINITIES: u8 = Self::PLUS_INFINITY | Self::MINUS_INFINITY;
    const MIXED: u8 = Self::NOT_PLUS_ZERO | Self::NOT_MINUS_ZERO;

    pub(crate) const EMPTY: Self = Self(0);

    /// The flags that one term raises.
    #[inline(always)]
    pub const fn of(term: Value) -> Self {
        Self(match term {
            Value::Finite { significand: 1.., .. } => Self::MIXED,
            Value::Finite { negative: true, .. } => Self::NOT_PLUS_ZERO,
            Value::Finite { negative: false, .. } => Self::NOT_MINUS_ZERO,
            Value::Infinite { negative: true } => Self::MIXED | Self::MINUS_INFINITY,
            Value::Infinite { negative: false } => Self::MIXED | Self::PLUS_INFINITY,
            Value::NaN => Self::MIXED | Self::NAN,
        })
    }

    /// Whether the terms are anything but zeros of one sign. If so, no further finite term changes
    /// the flags.
    #[inline(always)]
    pub(crate) fn is_mixed(self) -> bool {
        self.0 & Self::MIXED == Self::MIXED
    }

    /// The result, if a term that is not finite decides it.
    #[inline]
    pub fn non_finite(self) -> Option<Value> {
        match self.0 & (Self::NAN | Self::INFINITIES) {
            0 => None,
            Self::PLUS_INFINITY => Some(Value::Infinite { negative: false }),
            Self::MINUS_INFINITY => Some(Value::Infinite { negative: true }),
            _ => Some(Value::NaN),
        }
    }

    /// The result, if the terms cancel. IEEE addition gives the same sign in any order.
    #[inline]
    pub(crate) fn zero(self, rounding: Rounding) -> Value {
        let all_minus_zero = self.0 == Self::NOT_PLUS_ZERO;
        Value::zero(all_minus_zero || self.is_mixed() && rounding == Rounding::Down)
    }

    /// Whether `count` terms of this format can raise exactly these flags, given whether the finite
    /// ones sum to zero.
    pub fn is_possible(self, format: FormatId, count: u64, sum_is_zero: bool) -> bool {
        let special = match format {
            FormatId::F64 | FormatId::F32 | FormatId::F16 | FormatId::BF16 => {
                Self::NAN | Self::INFINITIES
            }
            FormatId::Posit32 | FormatId::BPosit32 => Self::NAN,
            FormatId::Fixed(_) => 0,
        };
        match self.0 {
            0 => count == 0 && sum_is_zero,
            Self::NOT_MINUS_ZERO => count > 0 && sum_is_zero,
            Self::NOT_PLUS_ZERO => count > 0 && sum_is_zero && format.is_ieee(),
            bits => count > 0 && bits & !special == Self::MIXED,
        }
    }
}

impl BitOrAssign for Flags {
    #[inline(always)]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// Counts the terms that raise each flag, so that a flag is cleared when its last term is removed.
#[derive(Clone, Debug)]
pub struct FlagCounts([usize; 5]);

impl FlagCounts {
    /// No terms.
    pub const EMPTY: Self = Self([0; 5]);

    /// Counts a term.
    pub fn add(&mut self, term: Value) {
        self.raised_by(term).for_each(|terms| *terms += 1);
    }

    /// Forgets a term that was counted.
    pub fn remove(&mut self, term: Value) {
        self.raised_by(term).for_each(|terms| *terms = terms.saturating_sub(1));
    }

    /// The flags of the terms that remain.
    pub fn flags(&self) -> Flags {
        Flags(self.0.iter().rev().fold(0, |bits, &terms| bits << 1 | u8::from(terms > 0)))
    }

    fn raised_by(&mut self, term: Value) -> impl Iterator<Item = &mut usize> {
        let Flags(bits) = Flags::of(term);
        self.0
            .iter_mut()
            .enumerate()
            .filter(move |(bit, _)| bits >> bit & 1 == 1)
            .map(|(_, terms)| terms)
    }
}
