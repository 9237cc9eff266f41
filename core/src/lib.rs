//! Sums and dot products with one rounding, at the end.
//!
//! The result does not depend on the order of the terms, on how they are split between threads or
//! machines, or on the processor. The crate is `no_std` and never allocates.
//!
//! ```
//! assert_eq!(exacta_core::sum(&[1e100, 1.0, -1e100]), 1.0);
//! assert_eq!(exacta_core::dot(&[1e200, 1e200, 1.0], &[1e200, -1e200, 1.0]), Ok(1.0));
//! ```
//!
//! [`Sum`] and [`Dot`] take terms as they come, merge, and round in any direction to any format:
//!
//! ```
//! use exacta_core::{Rounding, Sum};
//!
//! let mut total: Sum<f32> = [16_777_216.0, 1.0].into_iter().collect();
//! total.merge(&[0.25].into_iter().collect())?;
//!
//! assert_eq!(total.round(Rounding::Down)?.value, 16_777_216.0);
//! assert_eq!(total.round_to::<f64>(Rounding::Nearest)?.value, 16_777_217.25);
//! # Ok::<(), exacta_core::Error>(())
//! ```
//!
//! | Module | For |
//! |---|---|
//! | [`exact`] | accumulators, their states, statistics |
//! | [`mod@format`] | IEEE formats, posits and fixed point; rounding and conversion |
//! | [`linear`] | matrix × vector and FIR filters |
//! | [`rounded`] | folds, trees and compensated sums, with error bounds |
//! | [`residual`] | TwoSum, TwoProduct and double words |
//! | [`propagator`] | `exp(x + iθ)` and phase differences |
//! | [`offload`] | both ends of the protocol, as state machines |

#![no_std]

#[cfg(any(feature = "std", test))]
extern crate std;

#[doc(hidden)]
pub mod certified;
mod checksum;
mod error;
pub mod exact;
mod float_mode;
pub mod format;
pub mod linear;
pub mod offload;
mod prefetch;
pub mod propagator;
pub mod residual;
pub mod rounded;
#[cfg(vector)]
mod simd;

pub use error::Error;
#[doc(hidden)]
pub use error::same_length;
pub use exact::{Dot, Kind, State, Sum, dot, sum};
pub use float_mode::is_default_float_mode;
pub use format::{Format, FormatId, Rounded, Rounding};
