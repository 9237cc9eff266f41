//! Number formats: each decodes to an exact [`Value`], and rounds from one.
//!
//! [`Format`] names a format at compile time and [`FormatId`] at run time. They share one
//! implementation, which folds to a few instructions where the format is a constant.

mod fixed;
#[cfg(feature = "fixed")]
mod fixed_types;
mod id;
mod ieee;
mod posit;
mod rounding;
mod value;
#[doc(hidden)]
pub mod widen;

pub use self::fixed::FixedId;
pub use half::{bf16, f16};
pub use id::FormatId;
pub use posit::{BPosit32, Posit32};
pub(crate) use posit::{quotient, root};
pub use rounding::{Rounded, Rounding};
pub use value::Value;

use crate::Error;

/// A type whose values can be summed exactly: `f64`, `f32`, [`struct@f16`], [`bf16`], [`Posit32`],
/// [`BPosit32`], and, with the feature `fixed`, that crate's types up to 64 bits wide.
pub trait Format: bytemuck::Pod + Send + Sync + core::fmt::Debug + sealed::Storage {
    /// The same format, as a run-time value.
    const ID: FormatId;

    /// The encoding, zero-extended.
    fn to_raw(self) -> u64;

    /// The value that the low bits encode.
    fn from_raw(raw: u64) -> Self;

    /// The exact value.
    #[inline(always)]
    fn to_value(self) -> Value {
        Self::ID.decode(self.to_raw())
    }

    /// Rounds an exact value to this format.
    ///
    /// # Errors
    /// As for [`FormatId::round`].
    #[inline]
    fn from_value(value: Value, rounding: Rounding) -> Result<Rounded<Self>, Error> {
        Ok(Self::ID.round(value, rounding)?.map(Self::from_raw))
    }
}

/// A format that has a nearest value for everything: the IEEE formats and the posits.
pub trait Floating: Format {
    /// The canonical quiet NaN, or NaR.
    const NAN: Self;

    /// The nearest value, ties to even.
    #[inline]
    fn nearest(value: Value) -> Self {
        Self::from_value(value, Rounding::Nearest).map_or(Self::NAN, |rounded| rounded.value)
    }
}

/// Converts between any two formats with one rounding. Rescaling fixed point is a conversion too.
///
/// ```
/// # #[cfg(feature = "fixed")] {
/// use exacta_core::{Rounding, format::convert};
/// use fixed::types::{I16F16, I32F0};
///
/// let x = I16F16::from_num(-2.5);
/// assert_eq!(convert::<_, I32F0>(x, Rounding::Down)?.value, -3);
/// assert_eq!(convert::<_, I32F0>(x, Rounding::TowardZero)?.value, -2);
/// assert!(convert::<_, f32>(x, Rounding::Nearest)?.exact);
/// # }
/// # Ok::<(), exacta_core::Error>(())
/// ```
///
/// # Errors
/// As for [`FormatId::round`].
#[inline]
pub fn convert<F: Format, G: Format>(x: F, rounding: Rounding) -> Result<Rounded<G>, Error> {
    G::from_value(x.to_value(), rounding)
}

pub(crate) mod sealed {
    /// The limbs that a format's accumulators need. Stable Rust cannot size an array from an
    /// associated constant, so each format names its array types.
    pub trait Storage {
        type SumLimbs: LimbArray;
        type DotLimbs: LimbArray;
    }

    pub trait LimbArray: Copy + Send + Sync + AsRef<[i64]> + AsMut<[i64]> + 'static {
        const ZERO: Self;
    }

    impl<const N: usize> LimbArray for [i64; N] {
        const ZERO: Self = [0; N];
    }
}

/// Implements [`Format`] and [`Floating`] for a type with `to_bits` and `from_bits`.
macro_rules! floating {
    ($type:ty, $id:ident, $nan:literal) => {
        impl sealed::Storage for $type {
            type SumLimbs = [i64; crate::Kind::Sum.words(FormatId::$id)];
            type DotLimbs = [i64; crate::Kind::Dot.words(FormatId::$id)];
        }

        impl Format for $type {
            const ID: FormatId = FormatId::$id;

            #[inline(always)]
            fn to_raw(self) -> u64 {
                self.to_bits().into()
            }

            #[inline(always)]
            fn from_raw(raw: u64) -> Self {
                Self::from_bits(raw as _)
            }
        }

        impl Floating for $type {
            const NAN: Self = Self::from_bits($nan);
        }
    };
}

floating!(f64, F64, 0x7FF8_0000_0000_0000);
floating!(f32, F32, 0x7FC0_0000);
floating!(f16, F16, 0x7E00);
floating!(bf16, BF16, 0x7FC0);
floating!(Posit32, Posit32, 0x8000_0000);
floating!(BPosit32, BPosit32, 0x8000_0000);
