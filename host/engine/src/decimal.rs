//! Decimal terms, and how a batch packs them.

use num_bigint::BigInt;

use crate::totals::LongNumber;

pub const MAX_DIGITS: usize = 1_000;
pub const MAX_EXPONENT: i32 = 10_000;

/// The bytes of a term in a column: its coefficient or its place among the long ones, its exponent,
/// and whether it is long.
pub const SIZE: usize = 16;

/// The digits of a [`Decimal::Short`].
pub const SHORT_DIGITS: usize = 18;

/// `coefficient · 10^exponent`, as written: `2.50` has the coefficient 250.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal<'a> {
    Short { coefficient: i64, exponent: i32 },
    Long { coefficient: &'a BigInt, exponent: i32 },
}

impl Decimal<'_> {
    pub(crate) fn exact(self) -> LongNumber {
        match self {
            Self::Short { coefficient, exponent } => {
                LongNumber { coefficient: coefficient.into(), exponent }
            }
            Self::Long { coefficient, exponent } => {
                LongNumber { coefficient: coefficient.clone(), exponent }
            }
        }
    }
}

/// A term's words. `first` is a short coefficient, or the place of a long one.
#[inline(always)]
pub fn pack(first: i64, exponent: i32, is_long: bool) -> [i64; 2] {
    [first, i64::from(exponent as u32) | i64::from(is_long) << 32]
}

pub fn unpack<'a>(
    bytes: &'a [u8],
    long: &'a [BigInt],
) -> impl ExactSizeIterator<Item = Decimal<'a>> + use<'a> {
    bytemuck::cast_slice::<_, [i64; 2]>(bytes).iter().map(|&[coefficient, scale]| {
        let exponent = scale as i32;
        match scale >> 32 {
            0 => Decimal::Short { coefficient, exponent },
            _ => Decimal::Long { coefficient: &long[coefficient as usize], exponent },
        }
    })
}
