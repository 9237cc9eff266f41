//! Sums and dot products that round along the way, each under a named contract.
//!
//! | Construction | Contract |
//! |---|---|
//! | [`Fold`] | the plain loop |
//! | [`Tree`] | pairwise, in a shape fixed by index; threads may share the work |
//! | [`Kahan`], [`Neumaier`] | the classic compensated loops |
//! | [`Compensated`] | Sum2 and Dot2: as if in twice the precision |
//! | [`RoundedProducts`] | each product rounded, then summed exactly; any order |
//!
//! Each is a [`Construction`]: it takes terms or products as they come, and gives the same bits
//! however they are batched and on any processor in the default floating-point mode. Wrapped in
//! [`Bounded`], it also bounds its own error.
//!
//! ```
//! use exacta_core::rounded::{Bounded, Compensated, Construction, Fold};
//!
//! let terms = [1e16, 1.0, -1e16];
//!
//! let mut plain = Bounded::<Fold<f64>>::default();
//! plain.add_slice(&terms);
//! assert_eq!(plain.finish(), 0.0);
//! assert!(plain.error_bound() >= 1.0);
//!
//! let mut careful = Compensated::new();
//! careful.add_slice(&terms);
//! assert_eq!(careful.finish(), 1.0);
//! ```

mod arithmetic;
mod bound;
mod compensated;
mod fold;
mod products;
mod tree;

pub use arithmetic::Arithmetic;
pub use bound::Bounded;
pub use compensated::{Compensated, Kahan, Neumaier};
pub use fold::Fold;
pub use products::RoundedProducts;
pub use tree::Tree;

use crate::Error;
use crate::error::same_length;

/// A running sum or dot product, with a fixed rule for where it rounds.
pub trait Construction: bound::Analysed {
    /// The format of the terms, of every step and of the result.
    type Term: Arithmetic;

    /// Adds one term.
    fn add(&mut self, term: Self::Term);

    /// Adds `a·b`. All but [`Compensated`] round the product first, and none fuses it with the sum.
    #[inline(always)]
    fn add_product(&mut self, a: Self::Term, b: Self::Term) {
        self.add(a * b);
    }

    /// Adds each term in turn.
    fn add_slice(&mut self, terms: &[Self::Term]) {
        terms.iter().for_each(|&term| self.add(term));
    }

    /// Adds each `x[i]·y[i]` in turn.
    ///
    /// # Errors
    /// [`Error::LengthMismatch`].
    fn add_products(&mut self, x: &[Self::Term], y: &[Self::Term]) -> Result<(), Error> {
        same_length(x.len(), y.len())?;
        x.iter().zip(y).for_each(|(&a, &b)| self.add_product(a, b));
        Ok(())
    }

    /// The result so far: +0 for no terms, and the canonical NaN for any NaN.
    fn finish(&self) -> Self::Term;
}

/// Runs `work` compiled for this processor's widest vectors and its FMA, which changes no result.
/// Only code that is inlined into `work` gains. Write the closure in the call, so that it is
/// inferred as `FnOnce` alone: any other is called through a shim that may stay out of line.
#[inline(always)]
fn with_best_isa<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(vector)]
    if let Some(isa) = crate::simd::Isa::available().next() {
        return isa.run(work);
    }
    work()
}

/// Hands `f(x[i], y[i])` to an exact sum in batches, so that its vector kernels apply.
#[inline(always)]
fn add_mapped<F: Arithmetic>(total: &mut crate::Sum<F>, x: &[F], y: &[F], f: impl Fn(F, F) -> F) {
    const BATCH: usize = if cfg!(vector) { 1024 } else { 16 };
    let mut batch = heapless::Vec::<F, BATCH>::new();
    batch.resize_default(x.len().min(BATCH)).ok();
    for (x, y) in x.chunks(BATCH).zip(y.chunks(BATCH)) {
        batch.truncate(x.len());
        with_best_isa(
            #[inline(always)]
            || batch.iter_mut().zip(x.iter().zip(y)).for_each(|(out, (&a, &b))| *out = f(a, b)),
        );
        total.add_slice(&batch);
    }
}
