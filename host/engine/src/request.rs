//! The one way into the engine.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use exacta_array::Interrupts;
use exacta_core::Rounding;

use crate::{Contract, Operation, Place};

/// An operation, with the contract and the place under which it runs. It can serve many operands.
///
/// ```
/// use exacta_engine::{Operation, Request, View};
///
/// // Three readings of two sensors, in C order.
/// let readings = [1e9 + 4.0, 1.0, 1e9 + 7.0, 2.0, 1e9 + 13.0, 6.0];
/// let table = View::new(&readings, &[3, 2])?;
///
/// let variances: Vec<f64> = Request::new(Operation::Variance { ddof: 1 }).along(&[table], &[0])?;
/// assert_eq!(variances, [21.0, 7.0]);
/// # Ok::<(), exacta_engine::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Request {
    pub(crate) operation: Operation,
    pub(crate) contract: Contract,
    pub(crate) place: Place,
    pub(crate) rounding: Rounding,
    pub(crate) threads: usize,
    pub(crate) fewest: u64,
    pub(crate) fill: f64,
    pub(crate) interrupts: Interrupts,
}

impl Request {
    /// The exact result, rounded once to nearest, on the calling thread.
    pub fn new(operation: Operation) -> Self {
        let (contract, place, rounding, interrupts) = Default::default();
        Self {
            operation,
            contract,
            place,
            rounding,
            threads: 1,
            fewest: 0,
            fill: f64::NAN,
            interrupts,
        }
    }

    /// Chooses where the terms are added. That changes no result.
    #[must_use]
    pub fn on(self, place: Place) -> Self {
        Self { place, ..self }
    }

    /// Chooses where rounding happens. Only a stream takes a contract that is not exact.
    #[must_use]
    pub fn under(self, contract: Contract) -> Self {
        Self { contract, ..self }
    }

    /// Chooses the direction in which the results of arrays are rounded.
    #[must_use]
    pub fn rounding(self, rounding: Rounding) -> Self {
        Self { rounding, ..self }
    }

    /// Lets work on arrays use up to this many threads on the CPU, or with 0, every core. That
    /// changes no result. Small work stays on the calling thread, and no thread outlives the call.
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Has a group, a window or a pair with fewer terms than this give `fill`.
    #[doc(hidden)]
    #[must_use]
    pub fn filling(self, fewest: u64, fill: f64) -> Self {
        Self { fewest, fill, ..self }
    }

    /// Ends a long reduction of arrays, or a wait for a device, when the function says so.
    #[doc(hidden)]
    #[must_use]
    pub fn interrupted_by(self, should_stop: fn() -> bool) -> Self {
        Self { interrupts: Interrupts::new(should_stop), ..self }
    }

    /// Has a reduction of arrays count the terms that it has done.
    #[doc(hidden)]
    #[must_use]
    pub fn counting(self, progress: Arc<AtomicU64>) -> Self {
        Self { interrupts: self.interrupts.counting(progress), ..self }
    }
}
