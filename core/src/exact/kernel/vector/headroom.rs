//! Sums of 16-bit terms, which f64 can usually add with no rounding at all.
//!
//! If a block's bits span at most 53 places, less those that its length adds, then every partial
//! sum in any order is exact. That always holds for f16, and for bf16 within 33 binades.

use pulp::{Simd, WithSimd};

use super::BLOCK;
use crate::format::{Value, widen};
use crate::simd::Isa;
use crate::{Format, FormatId};

const LANES: usize = 32;

/// The exact total of at most a block of f16 or bf16, if they are finite and close enough: an
/// integer, and the exponent of its unit.
pub(super) fn sum<F: Format>(isa: Isa, terms: &[F]) -> Option<(i128, i32)> {
    match (isa.run(PlainSum(terms))? * widen::short_scale::<F>()).to_value() {
        Value::Finite { negative: true, significand, exponent } => {
            Some((-significand.cast_signed(), exponent))
        }
        Value::Finite { significand, exponent, .. } => Some((significand.cast_signed(), exponent)),
        _ => None,
    }
}

struct PlainSum<'a, F>(&'a [F]);

impl<F: Format> WithSimd for PlainSum<'_, F> {
    type Output = Option<f64>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> Option<f64> {
        if fits(self.0) { Some(total(self.0)) } else { None }
    }
}

#[inline(always)]
fn fits<F: Format>(terms: &[F]) -> bool {
    let magnitudes = terms.iter().map(|x| x.to_raw() as u16 & 0x7FFF);
    // Subtracting one wraps zeros to the maximum, so `min` skips them. It can only make the span
    // look wider.
    let (least, greatest) = magnitudes.fold((u16::MAX, 0), |(least, greatest), magnitude| {
        (least.min(magnitude.wrapping_sub(1)), greatest.max(magnitude))
    });
    let exponent = |raw: u16| match F::ID.decode(raw.into()) {
        Value::Finite { exponent, .. } => Some(exponent),
        _ => None,
    };
    let Some(top) = exponent(greatest) else { return false };
    let spare = f64::MANTISSA_DIGITS - BLOCK.ilog2() - F::ID.range().precision;
    F::ID == FormatId::F16 || exponent(least).is_none_or(|bottom| top - bottom <= spare as i32)
}

#[inline(always)]
fn total<F: Format>(terms: &[F]) -> f64 {
    let wide = |&x: &F| f64::from(widen::short(x));
    let (chunks, rest) = terms.as_chunks::<LANES>();
    let mut lanes = [0.0; LANES];
    for chunk in chunks {
        for (lane, x) in lanes.iter_mut().zip(chunk) {
            *lane += wide(x);
        }
    }
    lanes.into_iter().chain(rest.iter().map(wide)).sum()
}
