//! Error bounds, from the number of terms and the sum of their magnitudes.

use super::arithmetic::Steps;
use super::{Arithmetic, Construction, Tree, add_mapped};
use crate::format::{Floating, Value};
use crate::{Error, Format, Rounding, Sum};

/// A construction's error analysis. Other crates cannot name this trait, so they cannot implement
/// [`Construction`].
pub trait Analysed {
    /// The analysis of this many terms, at the unit roundoff `u`.
    fn analysis(&self, terms: u64, u: f64) -> Analysis;
}

/// Summing rounded terms `x` errs by at most `of_result·|result| + of_terms·Σ|x|`.
#[derive(Debug)]
pub struct Analysis {
    pub of_result: f64,
    pub of_terms: f64,
    /// Whether each product is rounded first, which adds to that error.
    pub rounds_products: bool,
}

impl Analysis {
    pub fn of_terms(factor: f64) -> Self {
        Self { of_result: 0.0, of_terms: factor, rounds_products: true }
    }

    /// Bounds the total error of a chain of additions, relative to the terms' total magnitude:
    /// `γ = ku / (1 − ku)`, and never above 1, since an addition loses no more than its new term.
    pub fn growth(additions: u64, u: f64) -> f64 {
        let ku = additions as f64 * u;
        if ku < 0.5 { ku / (1.0 - ku) } else { 1.0 }
    }
}

/// A construction that also bounds its error. Its result has the same bits as `C`'s.
///
/// It sums the terms' magnitudes exactly on the side, so the bound too is the same however the
/// terms are batched.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Bounded<C: Construction> {
    inner: C,
    magnitudes: Sum<C::Term>,
    /// How many of the terms were products.
    products: u64,
}

impl<C: Construction> Bounded<C> {
    /// At least the distance from [`finish`](Construction::finish) to the exact sum of the terms
    /// and unrounded products, underflow included.
    ///
    /// It is infinite when there is no bound: for a result that is not finite, for magnitudes that
    /// total more than `f64` holds, and for posits, whose precision varies with the value.
    pub fn error_bound(&self) -> f64 {
        let result = f64::nearest(self.finish().to_value()).abs();
        let magnitude = match self.magnitudes.round_to::<f64>(Rounding::Up) {
            Ok(total) if total.value.is_finite() && result.is_finite() => total.value,
            _ => return f64::INFINITY,
        };
        if !C::Term::ID.is_ieee() {
            return f64::INFINITY;
        }
        let range = C::Term::ID.range();
        let u = power_of_two(-(range.precision as i32));
        let analysis = self.analysis(self.magnitudes.count(), u);
        let of_products = if analysis.rounds_products && self.products > 0 { u } else { 0.0 };
        // Sums lose nothing to underflow; a product loses up to half of the least subnormal.
        let underflow = power_of_two(range.quantum - 1);
        sum_of_products_up(&[
            (analysis.of_result, result),
            (analysis.of_terms + of_products, magnitude),
            (self.products as f64, underflow),
        ])
    }
}

/// `2^exponent`, or the least subnormal if that is larger.
fn power_of_two(exponent: i32) -> f64 {
    f64::nearest(Value::Finite { negative: false, significand: 1, exponent: exponent.max(-1074) })
}

/// An upper bound on `Σ factor·size`, allowing for a few roundings in each factor.
fn sum_of_products_up(parts: &[(f64, f64)]) -> f64 {
    const MARGIN: f64 = 1.0 + 16.0 * f64::EPSILON;
    let parts = parts.iter().filter(|&&(factor, size)| factor != 0.0 && size != 0.0);
    parts.fold(0.0, |total, (factor, size)| (total + (factor * MARGIN * size).next_up()).next_up())
}

impl<F: Arithmetic> Bounded<Tree<F>> {
    /// As [`Tree::append`].
    ///
    /// # Errors
    /// [`Error::Misaligned`] or [`Error::Capacity`].
    pub fn append(&mut self, next: &Self) -> Result<(), Error> {
        self.inner.append(&next.inner)?;
        self.products += next.products;
        self.magnitudes.merge(&next.magnitudes)
    }
}

impl<C: Construction + Default> Default for Bounded<C> {
    fn default() -> Self {
        Self { inner: C::default(), magnitudes: Sum::new(), products: 0 }
    }
}

impl<C: Construction> Construction for Bounded<C> {
    type Term = C::Term;

    #[inline]
    fn add(&mut self, term: C::Term) {
        self.inner.add(term);
        self.magnitudes.add(term.magnitude());
    }

    #[inline]
    fn add_product(&mut self, a: C::Term, b: C::Term) {
        self.inner.add_product(a, b);
        self.magnitudes.add((a * b).magnitude());
        self.products += 1;
    }

    fn add_slice(&mut self, terms: &[C::Term]) {
        self.inner.add_slice(terms);
        add_mapped(&mut self.magnitudes, terms, terms, |term, _| term.magnitude());
    }

    fn add_products(&mut self, x: &[C::Term], y: &[C::Term]) -> Result<(), Error> {
        self.inner.add_products(x, y)?;
        add_mapped(&mut self.magnitudes, x, y, |a, b| (a * b).magnitude());
        self.products += x.len() as u64;
        Ok(())
    }

    fn finish(&self) -> C::Term {
        self.inner.finish()
    }
}

impl<C: Construction> Analysed for Bounded<C> {
    fn analysis(&self, terms: u64, u: f64) -> Analysis {
        self.inner.analysis(terms, u)
    }
}
