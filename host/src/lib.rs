//! Exact reductions on a host: of arrays and streams, across threads, on offload devices, and on a
//! GPU. Every place gives the same bits.
//!
//! ```
//! use exacta::{Operation, Request, View};
//!
//! let values = [1e100, 1.0, -1e100, 0.1, 0.2, 0.3];
//! let rows = View::new(&values, &[2, 3])?;
//!
//! let request = Request::new(Operation::Sum).on("model".parse()?);
//! assert_eq!(request.along::<f64>(&[rows], &[1])?, [1.0, 0.6]);
//! # Ok::<(), exacta::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | sum a slice on every core | [`parallel`] |
//! | reduce arrays along axes | [`Request::along`] |
//! | reduce by keys, or with gaps or integers | [`Request::grouped`] |
//! | take running totals and moving windows | [`Request::running`], [`Request::moving`] |
//! | find covariances and correlations | [`Request::pairwise`] |
//! | multiply matrices, or convolve | [`Request::product`] |
//! | keep a matrix on a device | [`ResidentMatrix`] |
//! | reduce batches, whole or in groups | [`Stream`] |
//! | save and merge partial results | [`Totals`] |
//! | find the cheapest construction and place | [`plan`] |
//! | drive a device or a GPU yourself | [`link`], [`device`], and `cuda` with that feature |
//! | propagate a pulse along a fibre | `waves`, with that feature |
//!
//! The crate `exacta-engine` has all but the last two rows, with far fewer dependencies.

#[cfg(feature = "cuda")]
#[doc(inline)]
pub use exacta_cuda as cuda;
#[doc(inline)]
pub use exacta_engine::{
    Batch, Contract, Error, ErrorKind, Groups, Indices, Integer, Labels, Operation, Overlap, Place,
    Product, Request, ResidentMatrix, ShapeError, Sparse, Stream, Totals, Values, View, parallel,
    plan,
};
#[doc(inline)]
pub use exacta_offload::{device, link};

/// A solver of the generalized nonlinear Schrödinger equation. Start at
/// [`Propagation`](waves::Propagation).
#[cfg(feature = "waves")]
pub mod waves {
    #[doc(inline)]
    pub use exacta_waves::{
        Complex, Domain, EdgeWarning, Ensemble, Noise, NoiseModel, Plane, Precision, Propagation,
        Solution, frequencies,
    };
}
