//! One engine for exact reductions: an operation, over arrays or a stream of batches, under a
//! contract, at a place.
//!
//! The command and the Python package are front ends to it, and the crate `exacta` exports what
//! these pages show. Depend on this crate alone to build no Ethernet, GPU or file code.
//!
//! ```
//! use exacta_engine::{Operation, Request, View};
//!
//! let values = [1e100, 1.0, -1e100, 0.1, 0.2, 0.3];
//! let rows = View::new(&values, &[2, 3])?;
//! let sums: Vec<f64> = Request::new(Operation::Sum).along(&[rows], &[1])?;
//! assert_eq!(sums, [1.0, 0.6]);
//! # Ok::<(), exacta_engine::Error>(())
//! ```
//!
//! | Feature | Adds |
//! |---|---|
//! | `ndarray` | conversions from that crate's views |
//! | `saved` | the files of `--save` |
//! | `offload` | the places `model` and `eth:` |
//! | `cuda`, `rtl` | those places |
//!
//! What these pages do not show is for Exacta's own front ends, and may change in any release.

mod axes;
#[doc(hidden)]
pub mod batch;
#[doc(hidden)]
pub mod compare;
mod contract;
#[doc(hidden)]
pub mod decimal;
#[cfg(feature = "saved")]
#[doc(hidden)]
pub mod destination;
mod error;
mod finish;
#[cfg(feature = "cuda")]
#[doc(hidden)]
pub mod gpu;
mod groups;
#[doc(hidden)]
pub mod message;
#[doc(hidden)]
pub mod names;
#[doc(hidden)]
pub mod notation;
mod operation;
mod pairwise;
mod place;
mod placement;
pub mod plan;
#[cfg(feature = "precision")]
#[doc(hidden)]
pub mod precision;
mod products;
#[doc(hidden)]
pub mod record;
mod request;
mod resident;
#[cfg(feature = "offload")]
mod route;
mod running;
#[cfg(feature = "saved")]
#[doc(hidden)]
pub mod saved;
#[doc(hidden)]
pub mod stream;
#[doc(hidden)]
pub mod totals;

#[doc(inline)]
pub use batch::Batch;
pub use contract::Contract;
#[doc(hidden)]
pub use contract::Need;
#[doc(hidden)]
pub use error::Result;
pub use error::{Error, ErrorKind};
pub use exacta_array::{
    Groups, Indices, Integer, Overlap, Product, ShapeError, Sparse, Values, View, parallel,
};
#[doc(hidden)]
pub use finish::{OUT_OF_RANGE, Sink};
#[doc(hidden)]
pub use groups::PartStates;
pub use operation::Operation;
#[doc(hidden)]
pub use operation::{ROUNDINGS, Reduction};
pub use place::Place;
#[cfg(feature = "cuda")]
#[doc(hidden)]
pub use placement::gpu::open_gpu;
#[doc(hidden)]
pub use placement::{Streamed, Traffic};
pub use request::Request;
#[doc(hidden)]
pub use resident::ProductReport;
pub use resident::ResidentMatrix;
#[cfg(feature = "offload")]
#[doc(hidden)]
pub use route::{BACKENDS, CAPTURE, Endpoint, Route, captured, chosen_backend};
#[doc(hidden)]
pub use running::{Reach, RunningColumn, RunningStream};
#[doc(inline)]
pub use stream::Stream;
#[doc(inline)]
pub use totals::{Labels, Totals};
