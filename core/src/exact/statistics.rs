//! Statistics from an exact sum and an exact sum of squares.

use super::definitions::{ExactTotal, Sample};
use super::kernel::{Kernel, TermSlices};
use super::layout::Layout;
use super::limbs::LimbStore;
use super::natural::Natural;
use super::tally::LimbTally;
use super::{Kind, State};
use crate::format::Value;
use crate::{Dot, Error, Format, FormatId, Rounded, Rounding, Sum};

/// A figure that is computed exactly and rounded once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Statistic {
    /// `Σx`.
    Sum,
    /// `Σx / n`; NaN for no terms.
    Mean,
    /// `Σ(x − mean)² / (n − ddof)`; NaN unless `n > ddof` and every term is finite.
    Variance {
        /// 1 for a sample, 0 for a whole population.
        ddof: u64,
    },
    /// The square root of the exact variance.
    StdDev {
        /// 1 for a sample, 0 for a whole population.
        ddof: u64,
    },
    /// `√Σx²`.
    Norm,
}

impl Statistic {
    /// The encoding of this statistic, from the sum of some terms and the dot product of the same
    /// terms with themselves. It is what [`Moments`] gives, for a format known only at run time.
    ///
    /// # Errors
    /// [`Error::Mismatch`] or [`Error::Unrelated`] if the states cannot be of the same terms, and
    /// those of [`State::round_to`].
    pub fn of(
        self,
        sum: &State,
        squares: &State,
        to: FormatId,
        rounding: Rounding,
    ) -> Result<Rounded<u64>, Error> {
        let format = sum.format();
        Layout { format, kind: Kind::Sum }.require(sum.layout)?;
        Layout { format, kind: Kind::Dot }.require(squares.layout)?;
        to.round(self.value(sum.layout, &sum.tally, &squares.tally, rounding)?, rounding)
    }

    fn value(
        self,
        layout: Layout,
        sum: &LimbTally<dyn LimbStore>,
        squares: &LimbTally<dyn LimbStore>,
        rounding: Rounding,
    ) -> Result<Value, Error> {
        sum.check_capacity()?;
        let sum = total(sum, layout);
        let squares = total(squares, Layout { kind: Kind::Dot, ..layout });
        Sample::new(&sum, &squares)?.value(self, rounding)
    }
}

/// The caller checks the capacity, since returning a `Result` would copy the total on the stack.
fn total(tally: &LimbTally<dyn LimbStore>, layout: Layout) -> ExactTotal<Natural> {
    let (negative, digits) = tally.limbs.sign_and_magnitude();
    let magnitude = Natural::new(digits, layout.quantum());
    ExactTotal { count: tally.count(), flags: tally.flags, negative, magnitude }
}

/// The two statistics that need only one of the two states, and so half the work.
impl State {
    /// The encoding of the total over the count: [`Statistic::Mean`], from the sum alone.
    ///
    /// # Errors
    /// Those of [`round_to`](Self::round_to).
    pub fn mean(&self, to: FormatId, rounding: Rounding) -> Result<Rounded<u64>, Error> {
        self.tally.check_capacity()?;
        to.round(total(&self.tally, self.layout).mean(rounding), rounding)
    }

    /// The encoding of [`Statistic::Norm`], from the dot product of some terms with themselves.
    ///
    /// # Errors
    /// [`Error::Mismatch`] for a sum, [`Error::Unrelated`] for a negative total, and those of
    /// [`round_to`](Self::round_to).
    pub fn norm(&self, to: FormatId, rounding: Rounding) -> Result<Rounded<u64>, Error> {
        Layout { kind: Kind::Dot, ..self.layout }.require(self.layout)?;
        self.tally.check_capacity()?;
        to.round(total(&self.tally, self.layout).norm()?, rounding)
    }
}

/// Mean, variance, standard deviation and 2-norm in one pass, each rounded once. Mergeable.
///
/// ```
/// use exacta_core::exact::Moments;
///
/// let readings: Moments<f64> = [1e9 + 4.0, 1e9 + 7.0, 1e9 + 13.0, 1e9 + 16.0].into_iter().collect();
/// assert_eq!(readings.mean()?, 1e9 + 10.0);
/// assert_eq!(readings.variance()?, 30.0);
/// # Ok::<(), exacta_core::Error>(())
/// ```
///
/// Every result can fail as [`Sum::round_to`] can: never in nearest rounding to a floating format,
/// short of 2^63 terms.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Moments<F: Format> {
    pub(super) sum: Sum<F>,
    pub(super) squares: Dot<F>,
}

impl<F: Format> Moments<F> {
    /// No terms.
    pub const fn new() -> Self {
        Self { sum: Sum::new(), squares: Dot::new() }
    }

    /// Joins the [`sum`](Self::sum) and [`squares`](Self::squares) of the same terms, such as two
    /// decoded states.
    ///
    /// # Errors
    /// [`Error::Unrelated`] if no terms give both.
    pub fn from_parts(sum: Sum<F>, squares: Dot<F>) -> Result<Self, Error> {
        let moments = Self { sum, squares };
        moments.value(Statistic::Sum, Rounding::Nearest)?;
        Ok(moments)
    }

    /// The exact `Σx`.
    pub const fn sum(&self) -> &Sum<F> {
        &self.sum
    }

    /// The exact `Σx²`.
    pub const fn squares(&self) -> &Dot<F> {
        &self.squares
    }

    /// The number of terms.
    pub const fn count(&self) -> u64 {
        self.sum.count()
    }

    /// Adds one value.
    #[inline]
    pub fn add(&mut self, term: F) {
        self.sum.add(term);
        self.squares.add_product(term, term);
    }

    /// Adds a slice on the vector kernels.
    pub fn add_slice(&mut self, terms: &[F]) {
        let kernel = Kernel::detect();
        // The second visit to each piece finds it in cache.
        for piece in terms.chunks(1 << 15) {
            kernel.add(&mut self.sum.tally, TermSlices::values(piece));
            kernel.add(&mut self.squares.tally, TermSlices::products(piece, piece));
        }
    }

    /// Adds every term of another.
    ///
    /// # Errors
    /// [`Error::Capacity`].
    pub fn merge(&mut self, other: &Self) -> Result<(), Error> {
        // The two counts are equal, so the second merge cannot fail alone.
        self.sum.merge(&other.sum)?;
        self.squares.merge(&other.squares)
    }

    /// Any statistic, rounded once to any format.
    pub fn round_to<G: Format>(
        &self,
        statistic: Statistic,
        rounding: Rounding,
    ) -> Result<Rounded<G>, Error> {
        G::from_value(self.value(statistic, rounding)?, rounding)
    }

    /// The mean, to nearest.
    pub fn mean(&self) -> Result<F, Error> {
        self.nearest(Statistic::Mean)
    }

    /// The sample variance, which divides by `n − 1`, to nearest.
    pub fn variance(&self) -> Result<F, Error> {
        self.nearest(Statistic::Variance { ddof: 1 })
    }

    /// The sample standard deviation, to nearest.
    pub fn std_dev(&self) -> Result<F, Error> {
        self.nearest(Statistic::StdDev { ddof: 1 })
    }

    /// The 2-norm, to nearest.
    pub fn norm(&self) -> Result<F, Error> {
        self.nearest(Statistic::Norm)
    }

    fn nearest(&self, statistic: Statistic) -> Result<F, Error> {
        Ok(self.round_to(statistic, Rounding::Nearest)?.value)
    }

    fn value(&self, statistic: Statistic, rounding: Rounding) -> Result<Value, Error> {
        statistic.value(Sum::<F>::LAYOUT, &self.sum.tally, &self.squares.tally, rounding)
    }
}

impl<F: Format> Default for Moments<F> {
    fn default() -> Self {
        Self::new()
    }
}

impl<F: Format> PartialEq for Moments<F> {
    fn eq(&self, other: &Self) -> bool {
        self.sum == other.sum && self.squares == other.squares
    }
}

impl<F: Format> Eq for Moments<F> {}

impl<F: Format> Extend<F> for Moments<F> {
    fn extend<I: IntoIterator<Item = F>>(&mut self, terms: I) {
        terms.into_iter().for_each(|term| self.add(term));
    }
}

impl<F: Format> FromIterator<F> for Moments<F> {
    fn from_iter<I: IntoIterator<Item = F>>(terms: I) -> Self {
        let mut moments = Self::new();
        moments.extend(terms);
        moments
    }
}
