//! Exact reductions of arrays in memory: strided views, the loops over them, and threads.
//!
//! This crate stands on `exacta-core`, and under `exacta-engine`. Use it through `exacta` or
//! `exacta-engine`. Whatever those do not export may change in any release.

mod accumulator;
mod addend;
mod aligned;
pub mod certified;
mod feeder;
mod float;
pub mod gpu;
mod interrupts;
mod operands;
mod output;
pub mod parallel;
mod plan;
pub mod products;
mod span;
pub mod values;
mod view;
mod workers;

pub use accumulator::{Accumulator, PackedTerms, accumulator};
pub use aligned::AlignedBytes;
#[doc(hidden)]
pub use exacta_core::format;
pub use feeder::{Feeder, Piece, ResidentTerms};
pub use float::Float;
pub use interrupts::{Interrupted, Interrupts};
pub use operands::{Neighbours, Operands};
pub use output::Output;
pub use products::{Indices, Overlap, Product, Sparse};
pub use values::{Groups, Integer, Values};
pub use view::{ShapeError, View, extent};
pub use workers::Workers;
