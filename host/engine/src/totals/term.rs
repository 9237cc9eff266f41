//! The three types in which terms reach a fixed total.

use bytemuck::Pod;
use exacta_core::Format;
use exacta_core::format::Value;

/// An f64, or an integer of 64 bits.
pub trait Term: Pod {
    /// The places that a new total keeps free below its first term, for smaller ones.
    const ROOM: i32;
    /// Whether [`in_units`](Self::in_units) takes a zero.
    const FITS_ZERO: bool;

    fn value(self) -> Value;

    /// Whether it is finite and not zero.
    fn is_ordinary(self) -> bool;

    /// The term and its size in units of `2^unit`, if those are quick to find. `unit` is one of
    /// `UNITS`, or `NO_UNIT`.
    fn in_units(self, unit: i32) -> Option<(i128, u128)>;
}

/// The exponents of an f64's last place that share a unit.
const SPAN: i32 = 63;
/// With these units, the span holds no zero, subnormal, infinity or NaN.
pub const UNITS: std::ops::RangeInclusive<i32> = -1074..=972 - SPAN;
/// No term fits this unit.
pub const NO_UNIT: i32 = 1 << 20;

impl Term for f64 {
    const ROOM: i32 = 40;
    const FITS_ZERO: bool = false;

    #[inline(always)]
    fn value(self) -> Value {
        self.to_value()
    }

    #[inline(always)]
    fn is_ordinary(self) -> bool {
        (self.to_bits() << 1).wrapping_sub(1) < (Self::INFINITY.to_bits() << 1) - 1
    }

    #[inline(always)]
    fn in_units(self, unit: i32) -> Option<(i128, u128)> {
        let bits = self.to_bits();
        let shift = ((bits << 1 >> 53) as i32 - 1075 - unit).cast_unsigned();
        if shift >= SPAN as u32 {
            return None;
        }
        // The sign is a factor: a branch on it would be mispredicted half the time.
        let (significand, scale) =
            (bits & ((1 << 52) - 1) | 1 << 52, (bits.cast_signed() >> 63 | 1) << shift);
        let size = u128::from(significand) * u128::from(scale.unsigned_abs());
        Some((i128::from(significand.cast_signed()) * i128::from(scale), size))
    }
}

macro_rules! integers {
    ($($type:ty)*) => {$(
        impl Term for $type {
            const ROOM: i32 = 0;
            const FITS_ZERO: bool = true;

            #[inline(always)]
            fn value(self) -> Value {
                let whole = i128::from(self);
                Value::Finite { negative: whole < 0, significand: whole.unsigned_abs(), exponent: 0 }
            }

            #[inline(always)]
            fn is_ordinary(self) -> bool {
                self != 0
            }

            #[inline(always)]
            fn in_units(self, unit: i32) -> Option<(i128, u128)> {
                (unit == 0).then_some((self.into(), i128::from(self).unsigned_abs()))
            }
        }
    )*};
}

integers!(i64 u64);
