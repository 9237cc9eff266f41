//! f32 terms in 32-bit steps, for microcontrollers.
//!
//! On a microcontroller a 64-bit shift takes up to ten instructions, and a 64-bit
//! multiply-accumulate takes one. So a significand is moved into place by multiplying. Every target
//! takes this path, so that every target's tests cover it.

use super::flags::Flags;
use super::layout::Layout;
use super::limbs::{LimbStore, Limbs};
use super::term::{EncodedTerm, cold_path};
use crate::format::Value;
use crate::{FormatId, Kind};

const SIGN: u32 = 1 << 31;
const HIDDEN_BIT: u32 = 1 << 23;
const INFINITY: u32 = f32::INFINITY.to_bits();

#[inline(always)]
pub(super) fn takes(layout: Layout, term: EncodedTerm) -> bool {
    matches!(
        (layout.format, layout.kind, term),
        (FormatId::F32, Kind::Sum, EncodedTerm::Single(_))
            | (FormatId::F32, Kind::Dot, EncodedTerm::Product(..))
    )
}

/// Deposits the term if it is finite, and says whether it was.
#[inline(always)]
pub(super) fn deposit(limbs: &mut Limbs<impl LimbStore + ?Sized>, term: EncodedTerm) -> bool {
    match term {
        EncodedTerm::Single(raw) => {
            let Some((m, offset)) = decode(raw as u32) else { return false };
            limbs.add_to_limb(offset / 32, opposite(m, raw as u32) * minus_power(offset));
        }
        EncodedTerm::Product(a, b) => {
            let Some((m, e)) = decode(a as u32) else { return false };
            let Some((n, f)) = decode(b as u32) else { return false };
            // One factor is shifted, and cut into two signed words for the other to multiply.
            let (factor, shifted) =
                (opposite(m, (a ^ b) as u32), i64::from(n) * minus_power(e + f));
            let low = shifted as i32;
            let high = (shifted >> 32) as i32 + i32::from(low < 0);
            limbs.add_to_limb((e + f) / 32, factor * i64::from(low));
            limbs.add_to_limb((e + f) / 32 + 1, factor * i64::from(high));
        }
    }
    true
}

/// The flags of `a·b`. One copy serves every caller, since flash is scarce and calls are rare.
#[cold]
#[inline(never)]
pub(super) fn flags(a: u32, b: u32) -> Flags {
    let negative = (a ^ b) & SIGN != 0;
    let (a, b) = (a & !SIGN, b & !SIGN);
    Flags::of(match (a.min(b), a.max(b)) {
        (least, ..INFINITY) => Value::Finite { negative, significand: least.into(), exponent: 0 },
        (1.., INFINITY) => Value::Infinite { negative },
        _ => Value::NaN,
    })
}

/// The significand of a finite value, and its offset from the least subnormal's.
#[inline(always)]
fn decode(raw: u32) -> Option<(i32, u32)> {
    let magnitude = raw & !SIGN;
    // Zeros and subnormals wrap round to the top, so that one comparison finds normal values.
    let offset = magnitude.wrapping_sub(HIDDEN_BIT) >> 23;
    if offset < 254 {
        return Some(((magnitude - (offset << 23)).cast_signed(), offset));
    }
    cold_path();
    (magnitude < HIDDEN_BIT).then_some((magnitude.cast_signed(), 0))
}

/// The significand, with the opposite of the sign in the top bit of `raw`.
#[inline(always)]
fn opposite(significand: i32, raw: u32) -> i64 {
    let sign = raw.cast_signed() >> 31;
    (sign - (significand ^ sign)).into()
}

/// `−2^(offset mod 32)`, which fits a signed word where +2^31 would not.
#[inline(always)]
fn minus_power(offset: u32) -> i64 {
    (-1i32 << (offset % 32)).into()
}
