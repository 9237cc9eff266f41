//! Terms that send results to each of a GPU's tiers.

use exacta_core::format::{Floating, Value};
use exacta_core::{FormatId, Rounding};
use exacta_offload::device::check::cases;
use fastrand::Rng;

#[derive(Clone, Copy, Debug)]
pub enum Data {
    Plain,
    Integers,
    /// Single bits about a precision apart, whose sums are ties or lie next to them.
    Ties,
    /// Mostly one large value with either sign.
    Cancelling,
    /// Values that differ in their last bits, so that a variance cancels.
    Level,
    Tiny,
    Huge,
    /// Any finite values.
    Wide,
    /// Nearly all are zeros of one sign.
    Zeros,
    /// A few are not finite.
    Special,
}

impl Data {
    pub const ALL: [Self; 10] = {
        use Data::*;
        [Plain, Integers, Ties, Cancelling, Level, Tiny, Huge, Wide, Zeros, Special]
    };

    /// Values for results that each have about `terms` of them.
    pub fn values<F: Floating>(self, random: &mut Rng, count: usize, terms: usize) -> Vec<F> {
        let (digits, top) = match F::ID {
            FormatId::F64 => (53, 1024),
            FormatId::F32 => (24, 128),
            FormatId::F16 => (11, 16),
            _ => (8, 128),
        };
        let (sign, specials) = (random.bool(), cases::specials(F::ID));
        let value = |_| {
            let (negative, bits, is_rare) =
                (random.bool(), random.u64(..), random.usize(..=terms) == 0);
            let (negative, significand, exponent) = match self {
                Self::Special if is_rare => {
                    return F::from_raw(specials[random.usize(..specials.len())]);
                }
                Self::Wide => return F::from_raw(cases::finite(random, F::ID, 1)[0]),
                Self::Plain | Self::Special => (negative, bits, random.i32(-66..-62)),
                Self::Integers => (negative, bits % 4, 0),
                Self::Ties => (
                    negative,
                    u64::from(bits % terms.max(1) as u64 <= 2),
                    -digits * random.i32(0..5),
                ),
                Self::Cancelling if is_rare => (negative, bits, -64 - top / 4),
                Self::Cancelling => (negative, u64::MAX, top / 4 - 64),
                Self::Level => (sign, (1 << (digits - 1)) + bits % 3, -digits),
                Self::Tiny => {
                    (negative, bits, (2 - top) / random.i32(1..=2) - 64 - random.i32(0..digits))
                }
                Self::Huge => (negative, bits, top / (1 + i32::from(sign)) - 64 - random.i32(0..3)),
                Self::Zeros => (sign != is_rare, 0, 0),
            };
            let value = Value::Finite { negative, significand: significand.into(), exponent };
            F::from_raw(F::ID.round(value, Rounding::TowardZero).map_or(0, |rounded| rounded.value))
        };
        (0..count).map(value).collect()
    }
}
