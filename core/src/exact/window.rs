//! Statistics of the latest terms of a stream.

use super::Moments;
use super::flags::FlagCounts;
use super::layout::Layout;
use super::limbs::LimbStore;
use super::tally::LimbTally;
use super::term::EncodedTerm;
use crate::format::Value;
use crate::{Dot, Format, Sum};

/// A sliding window with exact removal: its state is always that of the terms in it, added afresh.
///
/// Nothing drifts, and a huge value, an infinity or a NaN leaves no trace once it is out. The
/// window is as long as its storage, which may be an array, a borrowed slice or a `Vec`.
///
/// ```
/// use exacta_core::exact::Window;
///
/// let mut window = Window::new([0.0; 2]);
/// for reading in [1e300, f64::NAN, 0.25, 0.5] {
///     window.push(reading);
/// }
/// assert_eq!(window.moments().mean()?, 0.375);
/// # Ok::<(), exacta_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Window<F: Format, S> {
    ring: S,
    /// The slot for the next term, which holds the oldest once the window is full.
    next: usize,
    moments: Moments<F>,
    terms: FlagCounts,
    squares: FlagCounts,
}

impl<F: Format, S: AsMut<[F]>> Window<F, S> {
    /// An empty window. What the storage holds is ignored.
    pub const fn new(storage: S) -> Self {
        Self {
            ring: storage,
            next: 0,
            moments: Moments::new(),
            terms: FlagCounts::EMPTY,
            squares: FlagCounts::EMPTY,
        }
    }

    /// Adds a term. A full window drops its oldest, and returns it.
    pub fn push(&mut self, term: F) -> Option<F> {
        let ring = self.ring.as_mut();
        let len = ring.len();
        let Some(slot) = ring.get_mut(self.next) else { return Some(term) };
        let oldest =
            Some(core::mem::replace(slot, term)).filter(|_| self.moments.count() == len as u64);
        self.next = (self.next + 1) % len;

        let square = |x: F| EncodedTerm::Product(x.to_raw(), x.to_raw()).value(Dot::<F>::LAYOUT);
        let Moments { sum, squares } = &mut self.moments;
        slide(
            &mut sum.tally,
            Sum::<F>::LAYOUT,
            &mut self.terms,
            term.to_value(),
            oldest.map(F::to_value),
        );
        slide(
            &mut squares.tally,
            Dot::<F>::LAYOUT,
            &mut self.squares,
            square(term),
            oldest.map(square),
        );
        oldest
    }

    /// The sum and statistics of the terms now in the window.
    pub const fn moments(&self) -> &Moments<F> {
        &self.moments
    }
}

#[cfg(feature = "defmt")]
impl<F: Format, S> defmt::Format for Window<F, S> {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(
            f,
            "Window {{ sum: {}, squares: {}, .. }}",
            self.moments.sum,
            self.moments.squares
        );
    }
}

#[inline(always)]
fn slide(
    tally: &mut LimbTally<impl LimbStore>,
    layout: Layout,
    flag_counts: &mut FlagCounts,
    new: Value,
    old: Option<Value>,
) {
    tally.add_or_remove(layout, new, false);
    flag_counts.add(new);
    if let Some(old) = old {
        tally.add_or_remove(layout, old, true);
        flag_counts.remove(old);
    }
    tally.flags = flag_counts.flags();
}
