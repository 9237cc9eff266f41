//! One term, still encoded.

use super::flags::Flags;
use super::layout::Layout;
use crate::FormatId;
use crate::format::Value;

#[derive(Clone, Copy)]
pub(crate) enum EncodedTerm {
    Single(u64),
    Product(u64, u64),
}

impl EncodedTerm {
    /// The exact value.
    #[inline(always)]
    pub fn value(self, Layout { format, .. }: Layout) -> Value {
        match self {
            Self::Single(raw) => format.decode(raw),
            Self::Product(a, b) => match format.decode(a).times(format.decode(b)) {
                Value::Finite { significand: 0, exponent, .. } if !format.is_ieee() => {
                    Value::Finite { negative: false, significand: 0, exponent }
                }
                product => product,
            },
        }
    }

    /// The sign, significand and exponent, if the term is finite. Returning at the first factor
    /// that is not finite leaves more registers for the common case.
    #[inline(always)]
    pub fn finite(self, Layout { format, .. }: Layout) -> Option<(bool, u128, i32)> {
        let (Self::Single(a) | Self::Product(a, _)) = self;
        let Value::Finite { negative, significand: m, exponent: e } = format.decode(a) else {
            return None;
        };
        let Self::Product(_, b) = self else { return Some((negative, m, e)) };
        let Value::Finite { negative: flip, significand: n, exponent: f } = format.decode(b) else {
            return None;
        };
        Some((negative != flip, u128::from(m as u64) * u128::from(n as u64), e + f))
    }

    /// Bits in the significand.
    #[inline(always)]
    pub fn precision(self, layout: Layout) -> u32 {
        layout.format.range().precision * if let Self::Product(..) = self { 2 } else { 1 }
    }

    #[inline(always)]
    pub fn flags(self, layout: Layout) -> Flags {
        match (layout.format, self) {
            (FormatId::F32, Self::Single(raw)) => {
                super::binary32::flags(raw as u32, 1f32.to_bits())
            }
            (FormatId::F32, Self::Product(a, b)) => super::binary32::flags(a as u32, b as u32),
            _ => Flags::of(self.value(layout)),
        }
    }
}

/// Tells the compiler that the caller's branch is seldom taken.
#[cold]
pub(super) fn cold_path() {}
