//! What the constructions need of a format.

use core::ops::{Add, Mul, Neg, Sub};

use crate::format::{BPosit32, Floating, Format, Posit32, bf16, f16};
use crate::residual::two_product;

/// A format with correctly rounded arithmetic of its own: any but fixed point.
pub trait Arithmetic:
    Floating
    + Default
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Neg<Output = Self>
    + Steps
{
}

/// Other crates cannot name this trait, so they cannot implement [`Arithmetic`].
pub trait Steps: Floating {
    const PLUS_ZERO: Self;

    /// Neither an infinity, NaN nor NaR.
    fn is_real(self) -> bool;

    fn magnitude(self) -> Self;

    /// `a·b`, and what its rounding lost, itself rounded to nearest.
    fn product_and_residual(a: Self, b: Self) -> (Self, Self);

    /// Replaces any NaN by the canonical one, since processors disagree on its sign and payload.
    #[inline]
    fn canonical(self) -> Self {
        if self.to_value() == crate::format::Value::NaN { Self::NAN } else { self }
    }
}

macro_rules! arithmetic {
    ($($type:ty),*: |$x:ident| $is_real:expr, $magnitude:expr; |$a:ident, $b:ident| $product:expr) => {$(
        impl Arithmetic for $type {}

        impl Steps for $type {
            const PLUS_ZERO: Self = Self::from_bits(0);

            #[inline(always)]
            fn is_real(self) -> bool {
                let $x = self;
                $is_real
            }

            #[inline(always)]
            fn magnitude(self) -> Self {
                let $x = self;
                $magnitude
            }

            #[inline(always)]
            fn product_and_residual($a: Self, $b: Self) -> (Self, Self) {
                $product
            }
        }
    )*};
}

arithmetic!(f64, f32: |x| x.is_finite(), x.abs(); |a, b| two_product(a, b));

arithmetic!(f16, bf16: |x| x.is_finite(), x.copysign(Self::ONE); |a, b| {
    let product = a * b;
    let exact = a.to_f64() * b.to_f64() - product.to_f64();
    (product, Self::nearest(exact.to_value()))
});

arithmetic!(Posit32, BPosit32: |x| !x.is_nar(), x.abs(); |a, b| {
    let product = a * b;
    (product, a.mul_add(b, -product))
});
