//! Loops that carry their rounding errors along in a second word.
//!
//! The residual of an infinite sum is NaN, which the textbook forms let through to the result.
//! These keep the infinity. For posits the steps are the same, but residuals need not be exact.

use super::bound::{Analysed, Analysis};
use super::{Arithmetic, Construction, with_best_isa};
use crate::Error;
use crate::error::same_length;
use crate::residual::{ordered_sum, unordered_sum};

/// Kahan's summation: each step's estimated error is taken from the next term.
///
/// It loses the correction when a term is larger than the running sum; [`Compensated`] does not,
/// and is faster.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Kahan<F> {
    sum: F,
    excess: F,
}

impl<F: Arithmetic> Kahan<F> {
    /// A sum of no terms.
    pub const fn new() -> Self {
        Self { sum: F::PLUS_ZERO, excess: F::PLUS_ZERO }
    }
}

impl<F: Arithmetic> Construction for Kahan<F> {
    type Term = F;

    #[inline(always)]
    fn add(&mut self, term: F) {
        let corrected = term - self.excess;
        let sum = self.sum + corrected;
        let excess = (sum - self.sum) - corrected;
        *self = Self { sum, excess: if excess.is_real() { excess } else { cold_zero() } };
    }

    fn finish(&self) -> F {
        self.sum.canonical()
    }
}

/// Returns zero. Being cold, it makes Kahan's test a branch, which is not on the loop's chain of
/// dependent steps.
#[cold]
fn cold_zero<F: Arithmetic>() -> F {
    F::PLUS_ZERO
}

impl<F> Analysed for Kahan<F> {
    /// Let `A` be the terms' total magnitude, and `u ≤ 2^−8`. While the error is below `A`, each
    /// sum is below `2A` and each excess below `3.04uA`. A step then changes `sum − excess` by its
    /// term, give or take `(2u + u²)|term| + 11.2u²A`, and the last excess is left out of the
    /// result.
    fn analysis(&self, terms: u64, u: f64) -> Analysis {
        let drift = 12.0 * terms as f64 * u * u;
        let factor = if drift <= 0.5 { 2.0 * u + drift } else { f64::INFINITY };
        Analysis { of_result: u, ..Analysis::of_terms(factor) }
    }
}

/// A fold, and the fold of its residuals.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
struct Corrected<F> {
    sum: F,
    correction: F,
}

impl<F: Arithmetic> Corrected<F> {
    const EMPTY: Self = Self { sum: F::PLUS_ZERO, correction: F::PLUS_ZERO };

    #[inline(always)]
    fn advance(&mut self, (sum, residual): (F, F)) {
        *self = Self { sum, correction: self.correction + residual };
    }

    fn finish(&self) -> F {
        if self.sum.is_real() { self.sum + self.correction } else { self.sum }.canonical()
    }
}

/// With `g` the growth of a fold, the residuals of sums and products total at most `(g + u)A`, and
/// adding them up loses at most `g + 2u` of that.
fn corrected_analysis(terms: u64, u: f64) -> Analysis {
    let growth = Analysis::growth(terms, u) + 2.0 * u;
    Analysis { of_result: u, ..Analysis::of_terms(growth * growth) }
}

#[inline(always)]
fn larger_first<F: Arithmetic>(a: F, b: F) -> (F, F) {
    if a.magnitude() >= b.magnitude() { ordered_sum(a, b) } else { ordered_sum(b, a) }
}

/// Neumaier's summation: a fold whose residuals, found by FastTwoSum with the larger operand first,
/// are summed apart and added at the end.
///
/// A sum of IEEE terms has the bits of [`Compensated`]. A dot product rounds its products first.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Neumaier<F>(Corrected<F>);

impl<F: Arithmetic> Neumaier<F> {
    /// A sum of no terms.
    pub const fn new() -> Self {
        Self(Corrected::EMPTY)
    }
}

impl<F: Arithmetic> Construction for Neumaier<F> {
    type Term = F;

    #[inline(always)]
    fn add(&mut self, term: F) {
        self.0.advance(larger_first(self.0.sum, term));
    }

    fn finish(&self) -> F {
        self.0.finish()
    }
}

impl<F> Analysed for Neumaier<F> {
    fn analysis(&self, terms: u64, u: f64) -> Analysis {
        corrected_analysis(terms, u)
    }
}

/// Sum2 and Dot2 of Ogita, Rump and Oishi: a fold whose residuals, from TwoSum and TwoProduct, are
/// summed apart and added at the end. It is about as accurate as a fold in twice the precision.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Compensated<F>(Corrected<F>);

impl<F: Arithmetic> Compensated<F> {
    /// A sum of no terms.
    pub const fn new() -> Self {
        Self(Corrected::EMPTY)
    }

    /// A step of TwoSum can overflow although the sum is finite. FastTwoSum with the larger operand
    /// first cannot, so it is the fallback.
    #[inline(always)]
    fn two_sum(&self, term: F) -> (F, F) {
        let pair = unordered_sum(self.0.sum, term);
        if pair.1.is_real() { pair } else { larger_first(self.0.sum, term) }
    }

    /// Adds terms with `quick`, which omits the test for that overflow. In the rare case of one, it
    /// adds them again with `careful`.
    #[inline(always)]
    fn run<T>(
        &mut self,
        terms: impl Iterator<Item = T> + Clone,
        quick: impl Fn(F, T) -> (F, F),
        careful: impl Fn(&mut Self, T),
    ) {
        let mut trial = self.0.clone();
        for term in terms.clone() {
            trial.advance(quick(trial.sum, term));
        }
        if trial.correction.is_real() || !trial.sum.is_real() {
            self.0 = trial;
        } else {
            terms.for_each(|term| careful(self, term));
        }
    }
}

/// One step of Dot2, around the given TwoSum.
#[inline(always)]
fn product_step<F: Arithmetic>(a: F, b: F, two_sum: impl Fn(F) -> (F, F)) -> (F, F) {
    let (product, product_residual) = F::product_and_residual(a, b);
    let (sum, sum_residual) = two_sum(product);
    (sum, sum_residual + product_residual)
}

impl<F: Arithmetic> Construction for Compensated<F> {
    type Term = F;

    #[inline(always)]
    fn add(&mut self, term: F) {
        self.0.advance(self.two_sum(term));
    }

    #[inline(always)]
    fn add_product(&mut self, a: F, b: F) {
        self.0.advance(product_step(a, b, |product| self.two_sum(product)));
    }

    fn add_slice(&mut self, terms: &[F]) {
        self.run(terms.iter().copied(), unordered_sum, Self::add);
    }

    fn add_products(&mut self, x: &[F], y: &[F]) -> Result<(), Error> {
        same_length(x.len(), y.len())?;
        with_best_isa(
            #[inline(always)]
            || {
                self.run(
                    x.iter().zip(y),
                    #[inline(always)]
                    |sum, (&a, &b)| product_step(a, b, |product| unordered_sum(sum, product)),
                    |this, (&a, &b)| this.add_product(a, b),
                );
            },
        );
        Ok(())
    }

    fn finish(&self) -> F {
        self.0.finish()
    }
}

impl<F> Analysed for Compensated<F> {
    fn analysis(&self, terms: u64, u: f64) -> Analysis {
        Analysis { rounds_products: false, ..corrected_analysis(terms, u) }
    }
}
