//! The choice between the integer path and the vector kernels.

#[cfg(vector)]
mod vector;

use core::fmt;

use super::layout::Layout;
use super::limbs::LimbStore;
use super::tally::LimbTally;
use super::term::EncodedTerm;
#[cfg(vector)]
use crate::simd::Isa;
use crate::{Format, Kind};

/// A way to add slices that this processor can run. All give the same state.
///
/// A vector kernel hands the integer path whatever it cannot prove exact: products beyond the range
/// of f64, and everything while the floating-point unit is out of its default mode.
#[derive(Clone, Copy)]
pub struct Kernel {
    #[cfg(vector)]
    pub(crate) isa: Option<Isa>,
}

impl Kernel {
    /// The integer path, which needs no floating-point hardware.
    pub const PORTABLE: Self = Self {
        #[cfg(vector)]
        isa: None,
    };

    /// The fastest kernel: found at run time with the feature `std`, else at compile time.
    #[inline]
    pub fn detect() -> Self {
        Self::available().next().unwrap_or(Self::PORTABLE)
    }

    /// Every kernel that can run here, fastest first.
    #[inline]
    pub fn available() -> impl Iterator<Item = Self> {
        let portable = core::iter::once(Self::PORTABLE);
        #[cfg(vector)]
        return Isa::available().map(|isa| Self { isa: Some(isa) }).chain(portable);
        #[cfg(not(vector))]
        portable
    }

    /// `avx512`, `avx2`, `neon` or `portable`.
    pub fn name(self) -> &'static str {
        #[cfg(vector)]
        if let Some(isa) = self.isa {
            return isa.name();
        }
        "portable"
    }

    #[inline]
    pub(crate) fn is_vector(self) -> bool {
        #[cfg(vector)]
        return self.isa.is_some();
        #[cfg(not(vector))]
        false
    }

    #[inline]
    pub(super) fn add<F: Format, const DOT: bool>(
        self,
        tally: &mut LimbTally<impl LimbStore + 'static>,
        terms: TermSlices<'_, F, DOT>,
    ) {
        tally.count_terms(TermSlices::<F, DOT>::LAYOUT, terms.iter());
        #[cfg(vector)]
        if let Some(isa) = self.isa.filter(|_| vector::suits(terms)) {
            return vector::deposit(isa, tally, terms);
        }
        terms.deposit(tally);
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Kernel {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "{=str}", self.name());
    }
}

/// Consecutive terms: the values of `x`, or their products with `y`. The lengths are equal.
#[derive(Clone, Copy)]
pub(super) struct TermSlices<'a, F, const DOT: bool> {
    x: &'a [F],
    y: &'a [F],
}

impl<'a, F> TermSlices<'a, F, false> {
    pub fn values(x: &'a [F]) -> Self {
        Self { x, y: x }
    }
}

impl<'a, F> TermSlices<'a, F, true> {
    pub fn products(x: &'a [F], y: &'a [F]) -> Self {
        Self { x, y }
    }
}

impl<F: Format, const DOT: bool> TermSlices<'_, F, DOT> {
    const LAYOUT: Layout = Layout { format: F::ID, kind: if DOT { Kind::Dot } else { Kind::Sum } };

    #[inline(always)]
    fn iter(self) -> impl ExactSizeIterator<Item = EncodedTerm> {
        self.x.iter().zip(self.y).map(
            #[inline(always)]
            |(a, b)| {
                if DOT {
                    EncodedTerm::Product(a.to_raw(), b.to_raw())
                } else {
                    EncodedTerm::Single(a.to_raw())
                }
            },
        )
    }

    /// The integer path.
    #[inline(always)]
    fn deposit(self, tally: &mut LimbTally<impl LimbStore>) {
        tally.deposit_all(Self::LAYOUT, self.iter());
    }
}
