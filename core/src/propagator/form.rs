//! The three forms: the precision in which reduced arguments are evaluated, and that of the result.

use num_complex::Complex;

use super::reduce::Reduced;
use super::series::{COS, COS_TAIL, EXP, EXP_TAIL, SIN, SIN_TAIL};
use crate::residual::Word;

/// A way to evaluate the propagator: [`Narrowed`], [`Binary32`] or [`Binary64`].
pub trait Form: Evaluate {
    /// The type of a result's components.
    type Part: Word;
}

/// The default form: f64 arithmetic, and one rounding of each component to f32.
///
/// The error is at most 1.01·2^−24 of the modulus.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Narrowed {}

/// f32 arithmetic after the reduction, for processors with only a single-precision FPU.
///
/// The error is at most 10·2^−24 of the modulus.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Binary32 {}

/// An f64 result, from a reduced argument kept as a double word.
///
/// The error is at most 4·2^−53 of the modulus.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Binary64 {}

impl Form for Narrowed {
    type Part = f32;
}

impl Form for Binary32 {
    type Part = f32;
}

impl Form for Binary64 {
    type Part = f64;
}

/// The steps of a form. Other crates cannot name this trait, so they cannot implement [`Form`].
pub trait Evaluate: Copy + 'static {
    /// The type that the steps compute in.
    type Work: Word;

    /// A real part beyond this, far outside the result's range, is taken as this.
    const MAX_EXPONENT: f64;

    /// `a·b + c`. Each form either always fuses it or never does, so its bits are the same
    /// everywhere.
    #[inline(always)]
    fn mul_add<T: Word>(a: T, b: T, c: T) -> T {
        a * b + c
    }

    /// `e^(iρ)`, for `|ρ| ≤ π/4`.
    #[inline(always)]
    fn phasor(angle: Reduced) -> Complex<Self::Work> {
        let rho: Self::Work = cast(angle.high);
        Complex::new(
            polynomial::<Self, _>(COS, rho * rho),
            rho * polynomial::<Self, _>(SIN, rho * rho),
        )
    }

    /// `2^m · e^r · phasor`, for `|r| ≤ ln 2 / 2`.
    fn grow(exponent: Reduced, phasor: Complex<Self::Work>) -> Complex<Self::Work>;
}

impl Evaluate for Narrowed {
    type Work = f64;

    const MAX_EXPONENT: f64 = 700.0;

    /// This form fuses, because it is meant for vector processors, and all of those have an FMA.
    #[inline(always)]
    fn mul_add<T: Word>(a: T, b: T, c: T) -> T {
        a.mul_add(b, c)
    }

    #[inline(always)]
    fn grow(exponent: Reduced, phasor: Complex<f64>) -> Complex<f64> {
        phasor
            * (polynomial::<Self, _>(EXP, exponent.high) * power_of_two::<f64>(exponent.quotient))
    }
}

impl Evaluate for Binary32 {
    type Work = f32;

    const MAX_EXPONENT: f64 = 170.0;

    #[inline(always)]
    fn grow(exponent: Reduced, phasor: Complex<f32>) -> Complex<f32> {
        scale(phasor * polynomial::<Self, _>(EXP, exponent.high as f32), exponent.quotient)
    }
}

impl Evaluate for Binary64 {
    type Work = f64;

    const MAX_EXPONENT: f64 = 1400.0;

    /// The low word enters through the derivatives, before the leading term is added.
    #[inline(always)]
    fn phasor(Reduced { high, low, .. }: Reduced) -> Complex<f64> {
        let z = high * high;
        let cos = 1.0 + (-0.5 * z + (z * z * polynomial::<Self, _>(COS_TAIL, z) - high * low));
        let sin = high + (high * z * polynomial::<Self, _>(SIN_TAIL, z) + low * (1.0 - 0.5 * z));
        Complex::new(cos, sin)
    }

    #[inline(always)]
    fn grow(Reduced { quotient, high, low }: Reduced, phasor: Complex<f64>) -> Complex<f64> {
        let growth = 1.0
            + (high + (high * high * polynomial::<Self, _>(EXP_TAIL, high) + low * (1.0 + high)));
        scale(phasor * growth, quotient)
    }
}

/// Horner's rule in z², over pairs of terms: it waits on half as many results as the rule in z.
#[inline(always)]
fn polynomial<F: Evaluate, const N: usize>(coefficients: [f64; N], z: F::Work) -> F::Work {
    let (pairs, odd) = coefficients.as_chunks::<2>();
    let mut total = odd.first().map(|&last| cast(last));
    for &[low, high] in pairs.iter().rev() {
        let pair = F::mul_add(z, cast(high), cast(low));
        total = Some(match total {
            Some(total) => F::mul_add(total, z * z, pair),
            None => pair,
        });
    }
    total.unwrap_or(cast(0.0))
}

/// Rounds to `T`, or widens to it.
#[inline(always)]
pub(super) fn cast<T: Word>(x: impl Word) -> T {
    T::from(x).unwrap_or(T::nan())
}

/// 2 to the power in the low bits of `exponent`, which must give a normal number.
#[inline(always)]
pub(super) fn power_of_two<T: Word>(exponent: u64) -> T {
    let range = T::ID.range();
    T::from_raw(exponent.wrapping_add(range.ceiling as u64 - 1) << (range.precision - 1))
}

/// Multiplies by a power of two in two steps, so that only the result can overflow or be subnormal.
#[inline(always)]
fn scale<T: Word>(z: Complex<T>, exponent: u64) -> Complex<T> {
    let half = exponent >> 1;
    z * power_of_two::<T>(half) * power_of_two::<T>(exponent.wrapping_sub(half))
}
