use super::bound::{Analysed, Analysis};
use super::{Arithmetic, Construction, add_mapped};
use crate::error::same_length;
use crate::{Error, Sum};

/// The exact sum of rounded products, rounded once more.
///
/// Like [`Dot`](crate::Dot) it has the same bits in any order, but it is another number: that of
/// forming the array `x·y` and then summing it exactly.
///
/// ```
/// use exacta_core::rounded::{Construction, RoundedProducts};
///
/// let (x, y) = ([0.1, -1.0], [10.0, 1.0]);
/// let mut total = RoundedProducts::new();
/// total.add_products(&x, &y)?;
/// assert_eq!(total.finish(), 0.0);
/// assert_eq!(exacta_core::dot(&x, &y)?, f64::EPSILON / 4.0);
/// # Ok::<(), exacta_core::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct RoundedProducts<F: Arithmetic> {
    sum: Sum<F>,
}

impl<F: Arithmetic> RoundedProducts<F> {
    /// A sum of no products.
    pub const fn new() -> Self {
        Self { sum: Sum::new() }
    }

    /// The exact state, to merge, encode or round in another way.
    pub const fn sum(&self) -> &Sum<F> {
        &self.sum
    }
}

impl<F: Arithmetic> Construction for RoundedProducts<F> {
    type Term = F;

    #[inline]
    fn add(&mut self, term: F) {
        self.sum.add(term);
    }

    fn add_slice(&mut self, terms: &[F]) {
        self.sum.add_slice(terms);
    }

    fn add_products(&mut self, x: &[F], y: &[F]) -> Result<(), Error> {
        same_length(x.len(), y.len())?;
        add_mapped(&mut self.sum, x, y, |a, b| a * b);
        Ok(())
    }

    fn finish(&self) -> F {
        // Nothing merges into this sum, so its count cannot pass the capacity.
        self.sum.finish().unwrap_or(F::NAN)
    }
}

impl<F: Arithmetic> Analysed for RoundedProducts<F> {
    fn analysis(&self, _terms: u64, u: f64) -> Analysis {
        Analysis { of_result: u, ..Analysis::of_terms(0.0) }
    }
}
