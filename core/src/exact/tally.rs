//! The count, flags and limbs inside every accumulator, and the portable way to add to them.
//!
//! Methods take the [`Layout`] as an argument and are inlined, so a constant layout costs nothing.

use core::fmt;

use super::flags::Flags;
use super::layout::Layout;
use super::limbs::{LimbStore, Limbs};
use super::term::{EncodedTerm, cold_path};
use super::{CAPACITY, binary32};
use crate::format::{Floating, Value};
use crate::{Error, Rounding};

#[derive(Clone)]
pub(crate) struct LimbTally<S: ?Sized> {
    /// The number of terms plus `reserved`. It saturates, so a count past the capacity stays past
    /// it.
    count_with_reserved: u64,
    /// How many more single terms can take the short path. They are counted in advance and have
    /// room in the limbs, and a finite one changes no flag.
    reserved: i32,
    pub flags: Flags,
    /// The sum of the finite terms, whatever the flags say.
    pub limbs: Limbs<S>,
}

impl<S> LimbTally<S> {
    pub const fn new(zeros: S) -> Self {
        Self::from_parts(0, Flags::EMPTY, Limbs::new(zeros))
    }

    pub const fn from_parts(count: u64, flags: Flags, limbs: Limbs<S>) -> Self {
        Self { count_with_reserved: count, reserved: 0, flags, limbs }
    }
}

impl<S: ?Sized> LimbTally<S> {
    pub const fn count(&self) -> u64 {
        self.count_with_reserved.wrapping_sub(self.reserved as u64)
    }
}

impl<S: LimbStore + ?Sized> LimbTally<S> {
    /// Takes one term off `reserved`, and says whether none was left. If so, the caller must call
    /// [`reserve`](Self::reserve) next.
    #[inline(always)]
    pub fn exceeds_reservation(&mut self) -> bool {
        self.reserved -= 1;
        self.reserved < 0
    }

    /// Counts a term that found no reservation, and reserves as many more as the limbs have room
    /// for.
    #[inline(always)]
    pub fn reserve(&mut self, layout: Layout, term: EncodedTerm) {
        // Until the flags are mixed, every term is a zero, and needs no room.
        let empty = !self.flags.is_mixed();
        self.flags |= term.flags(layout);
        let terms = if self.flags.is_mixed() {
            self.limbs.reserve_singles(layout.format, empty)
        } else {
            1
        };
        self.count_with_reserved = self.count_with_reserved.saturating_add(terms.into());
        self.reserved = terms.cast_signed() - 1;
    }

    /// Adds or removes one value. The caller must set the flags.
    #[inline(always)]
    pub fn add_or_remove(&mut self, layout: Layout, value: Value, remove: bool) {
        self.count_with_reserved =
            if remove { self.count_with_reserved - 1 } else { self.count_with_reserved + 1 };
        if let Value::Finite { negative, significand, exponent } = value {
            let offset = (exponent - layout.quantum()) as u32;
            self.limbs.reserve(1, layout.format);
            self.limbs.deposit(negative != remove, significand, layout.precision(), offset);
        }
    }

    #[inline(always)]
    pub fn add_all(
        &mut self,
        layout: Layout,
        terms: impl ExactSizeIterator<Item = EncodedTerm> + Clone,
    ) {
        self.count_terms(layout, terms.clone());
        self.deposit_all(layout, terms);
    }

    /// Counts terms and records the signs of their zeros. Their values must be deposited next.
    #[inline(always)]
    pub fn count_terms(
        &mut self,
        layout: Layout,
        terms: impl ExactSizeIterator<Item = EncodedTerm>,
    ) {
        self.count_with_reserved = self.count_with_reserved.saturating_add(terms.len() as u64);
        for term in terms {
            if self.flags.is_mixed() {
                break;
            }
            self.flags |= term.flags(layout);
        }
    }

    /// Adds the values of terms that [`count_terms`](Self::count_terms) has counted.
    #[inline(always)]
    pub fn deposit_all(
        &mut self,
        layout: Layout,
        mut terms: impl ExactSizeIterator<Item = EncodedTerm>,
    ) {
        let mut room = 0;
        while let Some(term) = terms.next() {
            if room == 0 {
                room = self.limbs.reserve(terms.len() + 1, layout.format);
            }
            room -= 1;
            self.deposit(layout, term);
        }
    }

    /// Adds the value of a term that has been counted and has room in the limbs.
    #[inline(always)]
    pub fn deposit(&mut self, layout: Layout, term: EncodedTerm) {
        let finite = if binary32::takes(layout, term) {
            binary32::deposit(&mut self.limbs, term)
        } else if let Some((negative, significand, exponent)) = term.finite(layout) {
            let offset = (exponent - layout.quantum()) as u32;
            self.limbs.deposit(negative, significand, term.precision(layout), offset);
            true
        } else {
            false
        };
        if !finite {
            cold_path();
            self.flags |= term.flags(layout);
        }
    }

    /// Adds a tally of the same layout.
    pub fn merge(&mut self, other: &LimbTally<impl LimbStore + ?Sized>) -> Result<(), Error> {
        if self.count().saturating_add(other.count()) > CAPACITY {
            return Err(Error::Capacity);
        }
        self.merge_unchecked(other);
        Ok(())
    }

    /// Merges without checking the count. Rounding fails later if it is past the capacity.
    pub fn merge_unchecked(&mut self, other: &LimbTally<impl LimbStore + ?Sized>) {
        self.count_with_reserved = self.count_with_reserved.saturating_add(other.count());
        self.flags |= other.flags;
        self.limbs.merge(&other.limbs);
    }

    pub fn check_capacity(&self) -> Result<(), Error> {
        if self.count() > CAPACITY { Err(Error::Capacity) } else { Ok(()) }
    }

    /// The total, ready to round. The rounding only decides the sign of a zero.
    #[inline]
    pub fn value(&self, layout: Layout, rounding: Rounding) -> Value {
        self.flags
            .non_finite()
            .or_else(|| self.limbs.value(layout.quantum()))
            .unwrap_or_else(|| self.flags.zero(rounding))
    }

    pub fn debug(&self, layout: Layout, mut out: fmt::DebugStruct<'_, '_>) -> fmt::Result {
        out.field("format", &layout.format)
            .field("kind", &layout.kind)
            .field("count", &self.count())
            .field("near", &f64::nearest(self.value(layout, Rounding::Nearest)))
            .finish_non_exhaustive()
    }

    #[cfg(feature = "defmt")]
    pub fn log(&self, layout: Layout, name: defmt::Str, out: defmt::Formatter<'_>) {
        defmt::write!(
            out,
            "{=istr} {{ format: {}, kind: {}, count: {=u64}, near: {=f64}, .. }}",
            name,
            layout.format,
            layout.kind,
            self.count(),
            f64::nearest(self.value(layout, Rounding::Nearest)),
        );
    }
}

impl<S: LimbStore> PartialEq for LimbTally<S> {
    /// Equal tallies have equal encodings, wherever their carries stand.
    fn eq(&self, other: &Self) -> bool {
        (self.count(), self.flags) == (other.count(), other.flags)
            && self.limbs.digits().eq(other.limbs.digits())
    }
}
