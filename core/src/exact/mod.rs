//! Exact accumulation: one engine for every format.
//!
//! A state is a count, a few flags for what is not a finite number, and one long integer that spans
//! the format's whole range. Adding to an integer is associative, and that is the entire reason why
//! order, partition and placement cannot matter.
//!
//! [`Sum`] and [`Dot`] know their format at compile time and are no larger than it needs.
//! [`State`] learns its format at run time, for devices and files. [`Moments`] and [`Window`] give
//! statistics.

mod accumulator;
mod binary32;
#[doc(hidden)]
pub mod definitions;
mod encoding;
mod flags;
mod kernel;
mod layout;
mod limbs;
mod natural;
mod quire;
mod state;
mod statistics;
mod tally;
mod term;
mod window;

pub use accumulator::{Accumulator, Dot, Operation, Products, Sum, Terms};
pub use encoding::DecodeError;
pub use flags::Flags;
pub use kernel::Kernel;
pub use layout::Kind;
pub use state::State;
pub use statistics::{Moments, Statistic};
pub use window::Window;

use crate::format::Floating;
use crate::{Error, Format, Rounding, certified};

/// The most terms that a state holds, whatever their values.
pub const CAPACITY: u64 = 1 << 63;

/// The exact sum, rounded once to nearest.
///
/// A sum of fixed-point terms may not fit their type; take it with [`Sum`].
///
/// ```
/// assert_eq!(exacta_core::sum(&[f64::MAX, f64::MAX, -f64::MAX]), f64::MAX);
/// ```
pub fn sum<F: Floating>(terms: &[F]) -> F {
    certified::sum(Kernel::detect(), terms).unwrap_or_else(|| accumulated_sum(terms))
}

/// This stays out of line, so that a certified sum does not pay for an accumulator's stack frame.
#[cfg_attr(vector, inline(never))]
fn accumulated_sum<F: Floating>(terms: &[F]) -> F {
    let mut total = Sum::new();
    total.add_slice(terms);
    F::nearest(total.tally.value(Sum::<F>::LAYOUT, Rounding::Nearest))
}

/// The exact dot product, rounded once to nearest. No product is rounded.
///
/// # Errors
/// [`Error::LengthMismatch`], or [`Error::OutOfRange`] for a fixed-point result that does not fit.
pub fn dot<F: Format>(x: &[F], y: &[F]) -> Result<F, Error> {
    certified::dot(Kernel::detect(), x, y).map_or_else(|| accumulated_dot(x, y), Ok)
}

#[cfg_attr(vector, inline(never))]
fn accumulated_dot<F: Format>(x: &[F], y: &[F]) -> Result<F, Error> {
    let mut total = Dot::new();
    total.add_products(x, y)?;
    total.finish()
}
