//! The two 32-bit posit formats.

mod arithmetic;
mod codec;
#[cfg(feature = "softposit")]
mod softposit;
mod text;

use core::{fmt, ops};

pub(crate) use arithmetic::{quotient, root};
pub(super) use codec::Codec;

use super::{Floating, Format};

/// Implements an operator and its assigning form from a function of two exact values.
macro_rules! operator {
    ($name:ident, $op:ident::$method:ident, $assign:ident::$assign_method:ident, $exact:path) => {
        impl ops::$op for $name {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self::nearest($exact(self.to_value(), other.to_value()))
            }
        }

        impl ops::$assign for $name {
            fn $assign_method(&mut self, other: Self) {
                *self = ops::$op::$method(*self, other);
            }
        }
    };
}

macro_rules! formatting {
    ($name:ident: $($style:ident),*) => {$(
        impl fmt::$style for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                text::show(*self, f, fmt::$style::fmt)
            }
        }
    )*};
}

macro_rules! posit {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        ///
        /// Every operation is correctly rounded, and saturates: a non-zero real never becomes zero
        /// or NaR. The order is total, with NaR equal to itself and below every real.
        /// [`convert`](super::convert) converts to and from any other format.
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(transparent)]
        pub struct $name(i32);

        impl $name {
            /// The only zero.
            pub const ZERO: Self = Self(0);
            /// One.
            pub const ONE: Self = Self(1 << 30);
            /// Not a real: the result of `x/0`, of a negative's root, and of any operation on NaR.
            pub const NAR: Self = Self(i32::MIN);
            /// The largest value, maxpos.
            pub const MAX: Self = Self(i32::MAX);
            /// The least real value, −maxpos.
            pub const MIN: Self = Self(-i32::MAX);
            /// The least positive value, minpos.
            pub const MIN_POSITIVE: Self = Self(1);

            /// The posit with this encoding.
            pub const fn from_bits(bits: u32) -> Self {
                Self(bits.cast_signed())
            }

            /// The encoding.
            pub const fn to_bits(self) -> u32 {
                self.0.cast_unsigned()
            }

            /// The nearest posit; NaR for a NaN or an infinity.
            pub fn from_f64(x: f64) -> Self {
                Self::nearest(x.to_value())
            }

            /// The same value, which `f64` always holds exactly; NaN for NaR.
            pub fn to_f64(self) -> f64 {
                f64::nearest(self.to_value())
            }

            /// Whether this is [`NAR`](Self::NAR).
            pub const fn is_nar(self) -> bool {
                self.0 == Self::NAR.0
            }

            /// The magnitude.
            #[must_use]
            pub const fn abs(self) -> Self {
                Self(self.0.wrapping_abs())
            }

            /// The square root.
            #[must_use]
            pub fn sqrt(self) -> Self {
                Self::nearest(arithmetic::root(self.to_value()))
            }

            /// `self·a + b`, rounded once.
            #[must_use]
            pub fn mul_add(self, a: Self, b: Self) -> Self {
                Self::nearest(arithmetic::sum(self.to_value().times(a.to_value()), b.to_value()))
            }
        }

        impl ops::Neg for $name {
            type Output = Self;

            fn neg(self) -> Self {
                Self(self.0.wrapping_neg())
            }
        }

        impl From<$name> for f64 {
            fn from(x: $name) -> Self {
                x.to_f64()
            }
        }

        operator!($name, Add::add, AddAssign::add_assign, arithmetic::sum);
        operator!($name, Sub::sub, SubAssign::sub_assign, arithmetic::difference);
        operator!($name, Mul::mul, MulAssign::mul_assign, super::Value::times);
        operator!($name, Div::div, DivAssign::div_assign, arithmetic::quotient);
        formatting!($name: Debug, Display, LowerExp);
    };
}

posit! {
    /// The 32-bit posit of the 2022 standard, with two exponent bits.
    ///
    /// ```
    /// use exacta_core::format::Posit32;
    ///
    /// let third = Posit32::ONE / Posit32::from_f64(3.0);
    /// assert_eq!(third.to_string(), "0.333333334");
    /// assert_eq!(Posit32::MAX * Posit32::MAX, Posit32::MAX);
    /// ```
    Posit32
}

posit! {
    /// The bounded posit ⟨32, 6, 5⟩: a regime of at most six bits, then five exponent bits.
    BPosit32
}
