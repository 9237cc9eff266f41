//! The passes over the rows of a sparse matrix, which are short and uneven.
//!
//! Each row has one lane. Many rows share their anchors, which follow from the largest of their
//! values and the largest element of the vector, so the loop over a row checks nothing.

use core::ops::Range;

use super::ball::Ball;
use super::largest::{LargestBinade, shared_anchors};
use super::pass::{Anchors, Pass, Term};
use super::vector::{Job, Vector};
use crate::Format;
use crate::format::widen;
use crate::prefetch::prefetch;

/// The most entries of a row under one pair of anchors.
const STEPS: usize = 64;
/// The entries to look ahead, for the elements of the vector that they will need.
const AHEAD: usize = 48;

/// An unsigned index, as narrow as its owner stores it.
pub trait Index: bytemuck::Pod + Into<u64> + Sync {
    /// The index, which must fit.
    #[inline(always)]
    fn get(self) -> usize {
        self.into() as usize
    }
}

impl Index for u32 {}

impl Index for u64 {}

/// Some rows of a compressed sparse matrix, and the vector that they multiply.
#[derive(Clone, Copy, Debug)]
pub struct SparseRows<'a, F, I> {
    /// Where each row starts among the entries, and then where the last one ends.
    pub offsets: &'a [I],
    /// The column of each entry.
    pub columns: &'a [I],
    /// The value of each entry.
    pub values: &'a [F],
    /// The vector.
    pub x: &'a [F],
    /// What [`largest_binade`](super::largest_binade) gives for the vector.
    pub x_binade: f64,
    /// Whether the rows get no other terms.
    pub is_whole: bool,
}

impl<F: Format, I: Index> SparseRows<'_, F, I> {
    /// The anchors of the fast pass, unless a factor is too large or not finite.
    #[inline(always)]
    pub(super) fn anchors<V: Vector>(self, zero: V) -> Option<Anchors<f64>> {
        let largest = LargestBinade(&self.values[self.entries()]).run(zero);
        shared_anchors([largest, self.x_binade], STEPS)
    }

    /// Gives `put` each row's place and the ball of its products. That of an empty row is `empty`.
    #[inline(always)]
    pub(super) fn pass(self, anchors: Anchors<f64>, empty: Ball, mut put: impl FnMut(usize, Ball)) {
        let span = self.entries().len();
        for (row, ends) in self.offsets.windows(2).enumerate() {
            let (mut start, end) = (ends[0].get(), ends[1].get());
            // The next rows' values are measured before they are used, which would wait for memory.
            prefetch(self.values.as_ptr().wrapping_add(start + span));
            prefetch(self.columns.as_ptr().wrapping_add(start + 8 * AHEAD));
            let mut ball = empty;
            if (1..=STEPS).contains(&(end - start)) {
                ball = self.piece(anchors, start..end);
            } else {
                while start < end {
                    ball = ball.joined(self.piece(anchors, start..end.min(start + STEPS)));
                    start += STEPS;
                }
            }
            put(row, ball);
        }
    }

    #[inline(always)]
    fn piece(self, anchors: Anchors<f64>, entries: Range<usize>) -> Ball {
        let (mut pass, len) = (Pass::new(anchors), entries.len());
        let (columns, values) = (&self.columns[entries.clone()], &self.values[entries.clone()]);
        let later = self.columns.get(entries.start + AHEAD..entries.end + AHEAD).unwrap_or(columns);
        for ((&value, column), later) in values.iter().zip(columns).zip(later) {
            prefetch(self.x.as_ptr().wrapping_add(later.get()));
            pass.add(Term::Product(widen::value(value), widen::value(self.x[column.get()])));
        }
        pass.ball(anchors, anchors.radius::<true>(len))
    }

    fn entries(self) -> Range<usize> {
        self.offsets[0].get()..self.offsets[self.offsets.len() - 1].get()
    }

    /// Adds a row's products to a ball, with care.
    #[inline(always)]
    pub(super) fn add_with_care(self, row: usize, mut ball: Ball) -> Ball {
        for term in self.terms(row) {
            ball = ball.plus(term);
        }
        ball
    }

    /// The sum of a row's products that are not finite.
    #[cold]
    pub(super) fn non_finite_part(self, row: usize) -> f64 {
        self.terms(row).map(Term::non_finite_part).sum()
    }

    #[inline(always)]
    fn terms(self, row: usize) -> impl Iterator<Item = Term<f64>> {
        let entries = self.offsets[row].get()..self.offsets[row + 1].get();
        let entries = self.columns[entries.clone()].iter().zip(&self.values[entries]);
        entries.map(move |(column, &a)| {
            Term::Product(widen::value(a), widen::value(self.x[column.get()]))
        })
    }
}
