use core::fmt;

use super::ieee::Ieee;
use super::{FixedId, Rounded, Rounding, Value, posit};
use crate::Error;

/// A format chosen at run time. Values travel as their encodings, zero-extended to `u64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum FormatId {
    /// IEEE binary64.
    F64,
    /// IEEE binary32.
    F32,
    /// IEEE binary16.
    F16,
    /// bfloat16.
    BF16,
    /// [`Posit32`](super::Posit32).
    Posit32,
    /// [`BPosit32`](super::BPosit32).
    BPosit32,
    /// Binary fixed point.
    Fixed(FixedId),
}

enum Family {
    Ieee(Ieee),
    Posit(posit::Codec, Range),
    Fixed(FixedId),
}

/// Where the finite values of a format lie: they are multiples of `2^quantum`, below `2^ceiling`
/// in magnitude, and decode to significands of at most `precision` bits.
#[derive(Clone, Copy)]
pub(crate) struct Range {
    pub quantum: i32,
    pub ceiling: i32,
    pub precision: u32,
}

impl FormatId {
    #[inline(always)]
    const fn family(self) -> Family {
        const fn ieee(exponent_bits: u32, fraction_bits: u32) -> Family {
            Family::Ieee(Ieee { exponent_bits, fraction_bits })
        }
        const fn posit(exponent_bits: u32, regime_bits: u32, range: Range) -> Family {
            Family::Posit(posit::Codec { exponent_bits, regime_bits }, range)
        }
        match self {
            Self::F64 => ieee(11, 52),
            Self::F32 => ieee(8, 23),
            Self::F16 => ieee(5, 10),
            Self::BF16 => ieee(8, 7),
            Self::Posit32 => posit(2, 31, Range { quantum: -120, ceiling: 121, precision: 28 }),
            // The least bounded posits keep 20 fraction bits, below a leading bit of 2^−192.
            Self::BPosit32 => posit(5, 6, Range { quantum: -212, ceiling: 192, precision: 25 }),
            Self::Fixed(id) => Family::Fixed(id),
        }
    }

    #[inline(always)]
    pub(crate) const fn range(self) -> Range {
        let (quantum, ceiling, precision) = match self.family() {
            Family::Ieee(ieee) => (ieee.quantum(), ieee.ceiling(), ieee.fraction_bits + 1),
            Family::Posit(_, range) => return range,
            Family::Fixed(id) => {
                let quantum = -(id.fraction_bits as i32);
                (quantum, quantum + id.bits as i32, id.bits as u32)
            }
        };
        Range { quantum, ceiling, precision }
    }

    /// Whether the format has infinities and signed zeros.
    #[inline(always)]
    pub const fn is_ieee(self) -> bool {
        matches!(self.family(), Family::Ieee(_))
    }

    /// Bytes in one value.
    #[inline(always)]
    pub const fn size(self) -> usize {
        match self {
            Self::F64 => 8,
            Self::F32 | Self::Posit32 | Self::BPosit32 => 4,
            Self::F16 | Self::BF16 => 2,
            Self::Fixed(id) => id.bits as usize / 8,
        }
    }

    /// The exact value of an encoding. Bits above the format's width are ignored.
    #[inline(always)]
    pub fn decode(self, raw: u64) -> Value {
        match self.family() {
            Family::Ieee(ieee) => ieee.decode(raw),
            Family::Posit(posit, _) => posit.decode(raw as u32),
            Family::Fixed(fixed) => fixed.decode(raw),
        }
    }

    /// Rounds an exact value to an encoding. A non-zero real never becomes a posit's zero or NaR.
    ///
    /// # Errors
    /// [`Error::DirectedRounding`] for a posit in any rounding but to nearest, and
    /// [`Error::OutOfRange`] for a value that a fixed-point format cannot hold.
    #[inline(always)]
    pub fn round(self, value: Value, rounding: Rounding) -> Result<Rounded<u64>, Error> {
        match self.family() {
            Family::Ieee(ieee) => Ok(ieee.round(value, rounding)),
            Family::Posit(..) if rounding != Rounding::Nearest => Err(Error::DirectedRounding),
            Family::Posit(posit, _) => Ok(posit.round(value).map(u64::from)),
            Family::Fixed(fixed) => fixed.round(value, rounding),
        }
    }

    /// The two bytes that name the format in states and frames: a code, and the fraction bits of
    /// fixed point.
    pub(crate) const fn code(self) -> [u8; 2] {
        match self {
            Self::F64 => [1, 0],
            Self::F32 => [2, 0],
            Self::F16 => [3, 0],
            Self::BF16 => [4, 0],
            Self::Posit32 => [5, 0],
            Self::BPosit32 => [6, 0],
            Self::Fixed(id) => {
                let first = if id.signed { 8 } else { 12 };
                [first + (id.bits / 8).trailing_zeros() as u8, id.fraction_bits]
            }
        }
    }

    pub(crate) fn from_code(code: [u8; 2]) -> Option<Self> {
        Some(match code {
            [1, 0] => Self::F64,
            [2, 0] => Self::F32,
            [3, 0] => Self::F16,
            [4, 0] => Self::BF16,
            [5, 0] => Self::Posit32,
            [6, 0] => Self::BPosit32,
            [code @ 8..16, fraction] => {
                Self::Fixed(FixedId::new(code < 12, 8 << (code % 4), fraction)?)
            }
            _ => return None,
        })
    }
}

impl fmt::Display for FormatId {
    /// The name on the command line. Fixed point is named as in the crate `fixed`, such as
    /// `I16F16`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::F64 => "f64",
            Self::F32 => "f32",
            Self::F16 => "f16",
            Self::BF16 => "bf16",
            Self::Posit32 => "posit32",
            Self::BPosit32 => "bposit32",
            Self::Fixed(FixedId { signed, bits, fraction_bits }) => {
                let sign = if *signed { 'I' } else { 'U' };
                return write!(f, "{sign}{}F{fraction_bits}", bits - fraction_bits);
            }
        })
    }
}
