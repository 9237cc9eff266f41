//! Decoding and rounding of 32-bit posits, standard and bounded.

use crate::format::{Rounded, Value};

const NAR: u32 = 0x8000_0000;
const MINPOS: u32 = 1;
const MAXPOS: u32 = 0x7FFF_FFFF;

/// A standard posit is a bounded one whose regime may fill the word.
#[derive(Clone, Copy)]
pub(in crate::format) struct Codec {
    pub exponent_bits: u32,
    /// The longest regime. A run of this length has no terminator.
    pub regime_bits: u32,
}

impl Codec {
    /// Bits taken by a regime whose run has this length.
    #[inline(always)]
    fn regime_len(self, run: u32) -> u32 {
        (run + 1).min(self.regime_bits)
    }

    #[inline(always)]
    pub fn decode(self, raw: u32) -> Value {
        if raw << 1 == 0 {
            return if raw == NAR { Value::NaN } else { Value::zero(false) };
        }
        let magnitude = raw.cast_signed().unsigned_abs();
        let body = (magnitude << 1).cast_signed();
        let run = (body ^ body >> 31).leading_zeros().min(self.regime_bits);
        let regime = if body < 0 { run as i32 - 1 } else { -(run as i32) };
        let len = self.regime_len(run);
        // Exponent bits that fall off the end of the word are zeros.
        let exponent = (body.cast_unsigned() << len) >> (32 - self.exponent_bits);
        let fraction_bits = 31u32.saturating_sub(len + self.exponent_bits);
        let hidden = 1 << fraction_bits;
        Value::Finite {
            negative: raw & NAR != 0,
            significand: (hidden | magnitude & (hidden - 1)).into(),
            exponent: (regime << self.exponent_bits) + exponent as i32 - fraction_bits as i32,
        }
    }

    #[inline(always)]
    pub fn round(self, value: Value) -> Rounded<u32> {
        match value {
            Value::NaN => Rounded::exact(NAR),
            Value::Infinite { .. } => Rounded::inexact(NAR),
            Value::Finite { significand: 0, .. } => Rounded::exact(0),
            Value::Finite { negative, significand, exponent } => self
                .round_magnitude(significand, exponent)
                .map(|raw| if negative { raw.wrapping_neg() } else { raw }),
        }
    }

    /// Encodes the value as a posit of unlimited length, and rounds that bit string. This puts each
    /// tie on the 33-bit posit between two neighbours, which is not always their midpoint.
    #[inline]
    fn round_magnitude(self, significand: u128, exponent: i32) -> Rounded<u32> {
        let leading = exponent.saturating_add_unsigned(significand.ilog2());
        let regime = leading >> self.exponent_bits;
        let run = if regime < 0 { regime.unsigned_abs() } else { regime.unsigned_abs() + 1 };
        if run > self.regime_bits {
            return Rounded::inexact(if regime < 0 { MINPOS } else { MAXPOS });
        }
        let len = self.regime_len(run);
        let terminator = len - run;
        let head = if regime < 0 { terminator.into() } else { ((1u64 << run) - 1) << terminator };
        let head = head << self.exponent_bits | (leading & ((1 << self.exponent_bits) - 1)) as u64;
        let head_len = len + self.exponent_bits;

        // `string` holds a zero for the sign, the 31 bits that are kept, and 32 more, of which the
        // last is sticky.
        let fraction = significand << significand.leading_zeros() << 1;
        let (high, low) = ((fraction >> 64) as u64, fraction as u64);
        let sticky = (high << (63 - head_len) | low) != 0;
        let string = head << (63 - head_len) | high >> (head_len + 1) | u64::from(sticky);

        let nearest = ((string + 0x7FFF_FFFF + (string >> 32 & 1)) >> 32) as u32;
        let value = nearest.clamp(MINPOS, MAXPOS);
        Rounded { value, exact: string == u64::from(value) << 32 }
    }
}
