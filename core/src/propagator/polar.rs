//! One evaluation, from the arguments to the result.

use num_complex::Complex;

use super::Form;
use super::form::cast;
use super::reduce::{MAX_ANGLE, Reduced};
use crate::Format;
use crate::format::Floating;

/// Whether the branch-free path applies.
#[inline(always)]
pub(super) fn is_ordinary(x: f64, theta: f64) -> bool {
    (theta.abs() <= MAX_ANGLE) & !x.is_nan()
}

/// The propagator and its inverse. The compiler drops the inverse where it is not used.
pub(super) type FactorAndInverse<F> = [Complex<<F as Form>::Part>; 2];

/// The branch-free path. Where [`is_ordinary`] is false its result is meaningless, but it does not
/// panic.
#[inline(always)]
pub(super) fn ordinary<F: Form>(x: f64, theta: f64) -> FactorAndInverse<F> {
    let angle = Reduced::angle::<F>(theta);
    let z = F::phasor(angle);
    let (re, im) = if angle.quotient & 1 == 0 { (z.re, z.im) } else { (z.im, z.re) };
    grown::<F>(
        x,
        Complex::new(negate_if(re, angle.quotient.wrapping_add(1)), negate_if(im, angle.quotient)),
    )
}

/// Negates `x` if bit 1 of `quarters` is set, by moving that bit onto the sign.
#[inline(always)]
fn negate_if<T: Format>(x: T, quarters: u64) -> T {
    T::from_raw(x.to_raw() ^ (quarters & 2) << (8 * T::ID.size() - 2))
}

#[inline(always)]
pub(super) fn extraordinary<F: Form>(x: f64, theta: f64) -> FactorAndInverse<F> {
    if x.is_nan() || !theta.is_finite() {
        return [Complex::new(Floating::NAN, Floating::NAN); 2];
    }
    // libm reduces with as many bits of π as the angle needs, and in the same way everywhere.
    let (sin, cos) = libm::sincos(theta);
    grown::<F>(x, Complex::new(cast(cos), cast(sin)))
}

#[inline(always)]
fn grown<F: Form>(x: f64, phasor: Complex<F::Work>) -> FactorAndInverse<F> {
    let x = x.clamp(-F::MAX_EXPONENT, F::MAX_EXPONENT);
    let forward = F::grow(Reduced::exponent::<F>(x), phasor);
    let inverse = F::grow(Reduced::exponent::<F>(-x), phasor.conj());
    [
        Complex::new(cast(forward.re), cast(forward.im)),
        Complex::new(cast(inverse.re), cast(inverse.im)),
    ]
}
