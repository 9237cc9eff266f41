//! Exact conversions to f64, without branches so that their loops vectorize.
//!
//! This module is for Exacta's crates, and may change in any release.

use crate::exact::Kernel;
use crate::{Format, FormatId};

/// Widens floating values into the start of a buffer, and returns that part.
#[inline]
#[cfg_attr(not(vector), expect(unused_variables))]
pub fn slice<'a, F: Format>(kernel: Kernel, values: &[F], buffer: &'a mut [f64]) -> &'a [f64] {
    let buffer = &mut buffer[..values.len()];
    #[cfg(vector)]
    if let Some(isa) = kernel.isa {
        isa.run(Widen(values, buffer));
        return buffer;
    }
    Widen(values, buffer).run();
    buffer
}

struct Widen<'a, F>(&'a [F], &'a mut [f64]);

impl<F: Format> Widen<'_, F> {
    #[inline(always)]
    fn run(self) {
        for (&x, wide) in self.0.iter().zip(self.1) {
            *wide = value(x);
        }
    }
}

#[cfg(vector)]
impl<F: Format> pulp::WithSimd for Widen<'_, F> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) {
        self.run();
    }
}

/// Widens one floating value.
#[inline(always)]
pub fn value<F: Format>(x: F) -> f64 {
    let raw = x.to_raw() as u32;
    match F::ID {
        FormatId::F16 if raw & 0x7C00 == 0x7C00 => {
            f32::from_bits(short(x).to_bits() | f32::INFINITY.to_bits()).into()
        }
        FormatId::F16 | FormatId::BF16 => f64::from(short(x)) * short_scale::<F>(),
        FormatId::Posit32 => posit(raw, 2, 31),
        FormatId::BPosit32 => posit(raw, 5, 6),
        FormatId::F64 => f64::from_bits(x.to_raw()),
        FormatId::F32 => f32::from_bits(raw).into(),
        FormatId::Fixed(_) => f64::NAN,
    }
}

/// A finite f16 or bf16 with its fields moved into an f32, and its exponent's bias left as it is.
#[inline(always)]
pub(crate) fn short<F: Format>(x: F) -> f32 {
    let raw = i32::from(x.to_raw() as i16);
    f32::from_bits(if F::ID == FormatId::F16 {
        (raw << 13).cast_unsigned() & 0x8FFF_FFFF
    } else {
        (raw << 16).cast_unsigned()
    })
}

/// The factor that corrects the bias of [`short`].
#[inline(always)]
pub(crate) fn short_scale<F: Format>() -> f64 {
    if F::ID == FormatId::F16 { f64::from_bits((1023 + 127 - 15) << 52) } else { 1.0 }
}

#[inline(always)]
fn posit(raw: u32, exponent_bits: u32, regime_bits: u32) -> f64 {
    let body = (raw.cast_signed().wrapping_abs() << 1).cast_unsigned();
    let ones = body.cast_signed() >> 31;
    // Not every instruction set counts leading zeros, but all convert integers. Clearing the bit
    // after the first one keeps the conversion from rounding up to the next power of two.
    let marked = body ^ ones.cast_unsigned() | 1 << (31 - regime_bits);
    let terms = 158 - (((marked & !(marked >> 1)).cast_signed() as f32).to_bits() >> 23);
    let regime = terms.wrapping_neg() ^ ones.cast_unsigned();
    let tail = body.wrapping_shl((terms + 1).min(regime_bits));

    // The exponent bits and the fraction are already in IEEE order.
    let high = (regime << exponent_bits).wrapping_add(1023) << 20;
    let high = high.wrapping_add(tail >> (12 - exponent_bits)) | raw & 1 << 31;
    // The body is 0 for NaR and for zero. Spreading the sign bit turns NaR into a NaN, and zero
    // into +0.
    let high = if body == 0 { (raw.cast_signed() >> 31).cast_unsigned() } else { high };
    f64::from_bits(u64::from(high) << 32 | u64::from(tail << (20 + exponent_bits)))
}
