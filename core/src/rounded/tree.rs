use super::bound::{Analysed, Analysis};
use super::{Arithmetic, Construction, with_best_isa};
use crate::Error;
use crate::error::same_length;
use crate::exact::CAPACITY;

/// The two sizes of subtree that are summed whole, level by level, which the compiler vectorises.
const BLOCK: usize = 256;
const RUN: usize = 16;

/// Pairwise summation, in a shape that depends on the terms' indices alone.
///
/// Terms 0 and 1 are added, 2 and 3, and so on; an odd one out passes through; and the same is done
/// to the results until one is left. That is added to +0, so the result is never −0. This shape
/// will not change.
///
/// Threads can share the work: cut the terms at the multiples of any one power of two, give each
/// piece its own tree, and [`append`](Self::append) them in order.
///
/// ```
/// use exacta_core::rounded::{Construction, Tree};
///
/// let terms: Vec<f64> = (1..1000).map(|n| 1.0 / f64::from(n)).collect();
/// let (mut whole, mut joined) = (Tree::new(), Tree::new());
/// whole.add_slice(&terms);
/// for piece in terms.chunks(128) {
///     let mut part = Tree::new();
///     part.add_slice(piece);
///     joined.append(&part)?;
/// }
/// assert_eq!(joined.finish(), whole.finish());
/// # Ok::<(), exacta_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Tree<F> {
    count: u64,
    /// Where bit `k` of the count is set, entry `k` is the sum of a whole subtree of 2^k terms.
    subtrees: [F; 64],
}

impl<F: Arithmetic> Tree<F> {
    /// A tree of no terms.
    pub const fn new() -> Self {
        Self { count: 0, subtrees: [F::PLUS_ZERO; 64] }
    }

    /// The number of terms.
    pub const fn count(&self) -> u64 {
        self.count
    }

    /// Takes the terms of `next` as coming after this tree's, with the bits of adding them here.
    ///
    /// # Errors
    /// [`Error::Misaligned`] unless this tree's count is a multiple of the largest power of two in
    /// `next`'s, since `next` would have paired other terms. [`Error::Capacity`] past 2^63 terms.
    pub fn append(&mut self, next: &Self) -> Result<(), Error> {
        if next.count.checked_ilog2().is_some_and(|height| self.count.trailing_zeros() < height) {
            return Err(Error::Misaligned);
        }
        if self.count.saturating_add(next.count) > CAPACITY {
            return Err(Error::Capacity);
        }
        next.waiting().rev().for_each(|(height, sum)| self.push(height, sum));
        Ok(())
    }

    /// The height and sum of each subtree that has no sibling yet, the latest and lowest first.
    fn waiting(&self) -> impl DoubleEndedIterator<Item = (u32, F)> {
        let heights = 0..u64::BITS - self.count.leading_zeros();
        heights.filter(|k| self.count >> k & 1 == 1).map(|k| (k, self.subtrees[k as usize % 64]))
    }

    /// Adds a whole subtree, as a binary counter adds a bit. The count is a multiple of its size.
    #[inline(always)]
    fn push(&mut self, height: u32, mut sum: F) {
        for (level, slot) in self.subtrees.iter_mut().enumerate().skip(height as usize) {
            if self.count >> level & 1 == 0 {
                *slot = sum;
                break;
            }
            sum = *slot + sum;
        }
        self.count = self.count.saturating_add(1 << height);
    }

    /// Adds each `leaf(x[i], y[i])`, in the largest subtrees that alignment allows.
    #[inline(always)]
    fn add_leaves<'a>(&mut self, mut x: &'a [F], mut y: &'a [F], leaf: impl Fn(F, F) -> F + Copy) {
        loop {
            if let Some((x, y)) = self.take::<BLOCK>(&mut x, &mut y) {
                let level: [F; 128] = first_level(x, y, leaf);
                let level: [F; 64] = halve(&level);
                let level: [F; 32] = halve(&level);
                let level: [F; 16] = halve(&level);
                self.push(BLOCK.ilog2(), root(&halve(&level)));
            } else if let Some((x, y)) = self.take::<RUN>(&mut x, &mut y) {
                self.push(RUN.ilog2(), root(&first_level(x, y, leaf)));
            } else if let Some((&[a], &[b])) = self.take(&mut x, &mut y) {
                self.push(0, leaf(a, b));
            } else {
                return;
            }
        }
    }

    /// Splits off the operands of the next `N` leaves, if those make a subtree.
    #[inline(always)]
    fn take<'a, const N: usize>(
        &self,
        x: &mut &'a [F],
        y: &mut &'a [F],
    ) -> Option<(&'a [F; N], &'a [F; N])> {
        let ((a, x_rest), (b, y_rest)) = (x.split_first_chunk()?, y.split_first_chunk()?);
        self.count.is_multiple_of(N as u64).then(|| {
            (*x, *y) = (x_rest, y_rest);
            (a, b)
        })
    }
}

/// `N` sums of adjacent leaves.
#[inline(always)]
fn first_level<F: Arithmetic, const N: usize>(
    x: &[F],
    y: &[F],
    leaf: impl Fn(F, F) -> F,
) -> [F; N] {
    let mut level = [F::PLUS_ZERO; N];
    let pairs = x.as_chunks().0.iter().zip(y.as_chunks().0);
    for (sum, (&[a, b], &[c, d])) in level.iter_mut().zip(pairs) {
        *sum = leaf(a, c) + leaf(b, d);
    }
    level
}

#[inline(always)]
fn halve<F: Arithmetic, const N: usize>(level: &[F]) -> [F; N] {
    first_level(level, level, |sum, _| sum)
}

#[inline(always)]
fn root<F: Arithmetic>(&[a, b, c, d, e, f, g, h]: &[F; 8]) -> F {
    ((a + b) + (c + d)) + ((e + f) + (g + h))
}

impl<F: Arithmetic> Construction for Tree<F> {
    type Term = F;

    #[inline]
    fn add(&mut self, term: F) {
        self.push(0, term);
    }

    fn add_slice(&mut self, terms: &[F]) {
        with_best_isa(
            #[inline(always)]
            || self.add_leaves(terms, terms, |term, _| term),
        );
    }

    fn add_products(&mut self, x: &[F], y: &[F]) -> Result<(), Error> {
        same_length(x.len(), y.len())?;
        with_best_isa(
            #[inline(always)]
            || self.add_leaves(x, y, |a, b| a * b),
        );
        Ok(())
    }

    fn finish(&self) -> F {
        self.waiting().fold(F::PLUS_ZERO, |later, (_, earlier)| earlier + later).canonical()
    }
}

impl<F: Arithmetic> Default for Tree<F> {
    fn default() -> Self {
        Self::new()
    }
}

impl<F> Analysed for Tree<F> {
    fn analysis(&self, terms: u64, u: f64) -> Analysis {
        let height = u64::BITS - terms.saturating_sub(1).leading_zeros();
        Analysis::of_terms(Analysis::growth(height.into(), u))
    }
}
