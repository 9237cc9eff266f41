//! Accumulators whose format is a type.

use core::fmt;

use super::encoding::{self, Encoded};
use super::kernel::TermSlices;
use super::layout::Layout;
use super::limbs::Limbs;
use super::tally::LimbTally;
use super::term::EncodedTerm;
use super::{Flags, Kernel, Kind};
use crate::error::same_length;
use crate::format::Value;
use crate::format::sealed::LimbArray;
use crate::{Error, Format, Rounded, Rounding};

/// An exact running sum.
pub type Sum<F> = Accumulator<F, Terms>;

/// An exact running dot product. For a posit this is its quire.
pub type Dot<F> = Accumulator<F, Products>;

/// The exact total of up to 2^63 terms of format `F`; used as [`Sum`] or [`Dot`].
///
/// It holds no pointers, and rounding leaves it as it is. Two accumulators are equal when their
/// encodings are.
#[derive(Clone)]
pub struct Accumulator<F: Format, O: Operation> {
    pub(crate) tally: LimbTally<O::Limbs<F>>,
}

/// What an [`Accumulator`] adds: [`Terms`] or [`Products`].
pub trait Operation: Copy + sealed::Sizing {
    /// The same, as a run-time value.
    const KIND: Kind;
}

/// Marks an accumulator as wide enough for single values.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Terms {}

/// Marks an accumulator as wide enough for products.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Products {}

impl Operation for Terms {
    const KIND: Kind = Kind::Sum;
}

impl Operation for Products {
    const KIND: Kind = Kind::Dot;
}

mod sealed {
    use super::{Format, LimbArray, Products, Terms};

    pub trait Sizing {
        type Limbs<F: Format>: LimbArray;
    }

    impl Sizing for Terms {
        type Limbs<F: Format> = F::SumLimbs;
    }

    impl Sizing for Products {
        type Limbs<F: Format> = F::DotLimbs;
    }
}

impl<F: Format, O: Operation> Accumulator<F, O> {
    pub(crate) const LAYOUT: Layout = Layout { format: F::ID, kind: O::KIND };

    /// The bytes that [`encode`](Self::encode) writes.
    pub const ENCODED_LEN: usize = encoding::encoded_len(Self::LAYOUT);

    /// An accumulator with no terms.
    #[inline]
    pub const fn new() -> Self {
        // As a constant it is cleared in place, and firmware links no `memcpy` for it.
        const { Self { tally: LimbTally::new(LimbArray::ZERO) } }
    }

    /// Adds one value.
    #[inline]
    pub fn add(&mut self, term: F) {
        if self.tally.exceeds_reservation() {
            self.reserve_for_term(term);
        }
        self.tally.deposit(Self::LAYOUT, EncodedTerm::Single(term.to_raw()));
    }

    #[cold]
    #[inline(never)]
    fn reserve_for_term(&mut self, term: F) {
        self.tally.reserve(Self::LAYOUT, EncodedTerm::Single(term.to_raw()));
    }

    /// Adds every term of another accumulator.
    ///
    /// # Errors
    /// [`Error::Capacity`] if the two hold more than 2^63 terms.
    pub fn merge(&mut self, other: &Self) -> Result<(), Error> {
        self.tally.merge(&other.tally)
    }

    /// The number of terms.
    pub const fn count(&self) -> u64 {
        self.tally.count()
    }

    /// The total, rounded to nearest.
    ///
    /// # Errors
    /// As for [`round_to`](Self::round_to).
    #[inline]
    pub fn finish(&self) -> Result<F, Error> {
        Ok(self.round(Rounding::Nearest)?.value)
    }

    /// The total, rounded once to the format of the terms.
    ///
    /// # Errors
    /// As for [`round_to`](Self::round_to).
    #[inline]
    pub fn round(&self, rounding: Rounding) -> Result<Rounded<F>, Error> {
        self.round_to(rounding)
    }

    /// The total, rounded once to any format.
    ///
    /// # Errors
    /// [`Error::Capacity`] past 2^63 terms, and those of
    /// [`FormatId::round`](crate::FormatId::round).
    #[inline]
    pub fn round_to<G: Format>(&self, rounding: Rounding) -> Result<Rounded<G>, Error> {
        self.tally.check_capacity()?;
        G::from_value(self.tally.value(Self::LAYOUT, rounding), rounding)
    }

    /// Writes the canonical, checksummed encoding at the start of `out`, and returns that part.
    ///
    /// # Errors
    /// [`Error::BufferTooSmall`] below [`ENCODED_LEN`](Self::ENCODED_LEN), or [`Error::Capacity`].
    pub fn encode<'a>(&self, out: &'a mut [u8]) -> Result<&'a [u8], Error> {
        encoding::encode(&self.tally, Self::LAYOUT, out)
    }

    /// Reads exactly one encoding.
    ///
    /// # Errors
    /// [`Error::Decode`], or [`Error::Mismatch`] for a state of another format or kind.
    pub fn decode(bytes: &[u8]) -> Result<Self, Error> {
        let encoded = Encoded::parse(bytes)?;
        Self::LAYOUT.require(encoded.layout)?;
        Ok(Self { tally: encoded.read(LimbArray::ZERO)? })
    }
}

impl<F: Format> Sum<F> {
    /// Adds a slice on the fastest kernel that this processor has.
    #[inline]
    pub fn add_slice(&mut self, terms: &[F]) {
        self.add_slice_with(Kernel::detect(), terms);
    }

    /// Adds a slice on a given kernel. Every kernel gives the same state.
    #[inline]
    pub fn add_slice_with(&mut self, kernel: Kernel, terms: &[F]) {
        kernel.add(&mut self.tally, TermSlices::values(terms));
    }
}

impl<F: Format> Dot<F> {
    /// Adds `a·b`, unrounded.
    #[inline]
    pub fn add_product(&mut self, a: F, b: F) {
        if self.tally.exceeds_reservation() {
            self.reserve_for_product(a, b);
        }
        self.tally.deposit(Self::LAYOUT, EncodedTerm::Product(a.to_raw(), b.to_raw()));
    }

    /// The total that these flags and the words of this state's integer stand for, whether or not
    /// any terms give them.
    pub(crate) fn value_of(flags: Flags, words: &[u32], rounding: Rounding) -> Value {
        let mut limbs = F::DotLimbs::ZERO;
        limbs.as_mut().iter_mut().zip(words).for_each(|(limb, &word)| *limb = word.into());
        if let Some(top) = limbs.as_mut().last_mut() {
            *top = (*top as i32).into();
        }
        LimbTally::from_parts(0, flags, Limbs::new(limbs)).value(Self::LAYOUT, rounding)
    }

    #[cold]
    #[inline(never)]
    fn reserve_for_product(&mut self, a: F, b: F) {
        self.tally.reserve(Self::LAYOUT, EncodedTerm::Product(a.to_raw(), b.to_raw()));
    }

    /// Adds each `x[i]·y[i]`, on the fastest kernel that this processor has.
    ///
    /// # Errors
    /// [`Error::LengthMismatch`].
    #[inline]
    pub fn add_products(&mut self, x: &[F], y: &[F]) -> Result<(), Error> {
        self.add_products_with(Kernel::detect(), x, y)
    }

    /// Adds each `x[i]·y[i]` on a given kernel. Every kernel gives the same state.
    ///
    /// # Errors
    /// [`Error::LengthMismatch`].
    #[inline]
    pub fn add_products_with(&mut self, kernel: Kernel, x: &[F], y: &[F]) -> Result<(), Error> {
        same_length(x.len(), y.len())?;
        kernel.add(&mut self.tally, TermSlices::products(x, y));
        Ok(())
    }
}

impl<F: Format> Extend<F> for Sum<F> {
    fn extend<I: IntoIterator<Item = F>>(&mut self, terms: I) {
        terms.into_iter().for_each(|term| self.add(term));
    }
}

impl<'a, F: Format> Extend<&'a F> for Sum<F> {
    fn extend<I: IntoIterator<Item = &'a F>>(&mut self, terms: I) {
        self.extend(terms.into_iter().copied());
    }
}

impl<F: Format> Extend<(F, F)> for Dot<F> {
    fn extend<I: IntoIterator<Item = (F, F)>>(&mut self, pairs: I) {
        pairs.into_iter().for_each(|(a, b)| self.add_product(a, b));
    }
}

impl<F: Format, O: Operation, T> FromIterator<T> for Accumulator<F, O>
where
    Self: Extend<T>,
{
    fn from_iter<I: IntoIterator<Item = T>>(terms: I) -> Self {
        let mut total = Self::new();
        total.extend(terms);
        total
    }
}

impl<F: Format, O: Operation> Default for Accumulator<F, O> {
    fn default() -> Self {
        Self::new()
    }
}

impl<F: Format, O: Operation> PartialEq for Accumulator<F, O> {
    fn eq(&self, other: &Self) -> bool {
        self.tally == other.tally
    }
}

impl<F: Format, O: Operation> Eq for Accumulator<F, O> {}

impl<F: Format, O: Operation> fmt::Debug for Accumulator<F, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.tally.debug(Self::LAYOUT, f.debug_struct("Accumulator"))
    }
}

#[cfg(feature = "defmt")]
impl<F: Format, O: Operation> defmt::Format for Accumulator<F, O> {
    fn format(&self, f: defmt::Formatter<'_>) {
        self.tally.log(Self::LAYOUT, defmt::intern!("Accumulator"), f);
    }
}
