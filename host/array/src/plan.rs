//! The loops of a reduction. Order cannot change a result, so they follow the memory.
#![allow(missing_docs, clippy::len_without_is_empty, reason = "only the GPU's crate sees these")]

use std::cmp::Reverse;
use std::ops::{Add, Mul};

use crate::ShapeError;
use crate::view::{check_axes, too_many_elements};

/// The most columns that take turns in one pass over their rows.
pub const NEIGHBOURS: usize = 16;

/// A position in each operand and among the results, in elements; or a step between two.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Offsets {
    pub x: isize,
    pub y: isize,
    pub result: isize,
}

impl Add for Offsets {
    type Output = Self;

    #[inline]
    fn add(self, step: Self) -> Self {
        Self { x: self.x + step.x, y: self.y + step.y, result: self.result + step.result }
    }
}

impl Mul<usize> for Offsets {
    type Output = Self;

    #[inline]
    fn mul(self, steps: usize) -> Self {
        let steps = steps as isize;
        Self { x: self.x * steps, y: self.y * steps, result: self.result * steps }
    }
}

/// One loop.
#[derive(Clone, Copy, Debug)]
pub struct Axis {
    pub len: usize,
    pub step: Offsets,
}

impl Axis {
    /// How far a step goes in memory.
    pub fn pace(self) -> usize {
        self.step.x.unsigned_abs() + self.step.y.unsigned_abs()
    }

    /// Every position from `start`.
    #[inline]
    pub fn positions(self, start: Offsets) -> impl ExactSizeIterator<Item = Offsets> + Clone {
        (0..self.len).map(move |steps| start + self.step * steps)
    }

    /// Cuts the axis from `start` into pieces: the first position of each, and its length.
    pub fn pieces(self, start: Offsets, most: usize) -> impl Iterator<Item = (Offsets, usize)> {
        (0..self.len).step_by(most).map(move |at| (start + self.step * at, most.min(self.len - at)))
    }
}

/// Nested loops. A run is one pass of the innermost.
#[derive(Clone, Debug)]
pub struct Nest {
    outer: Vec<Axis>,
    pub inner: Axis,
}

impl Nest {
    /// As few loops as will do, with the shortest steps innermost.
    pub fn new(mut axes: Vec<Axis>) -> Self {
        axes.sort_by_key(|axis| Reverse(axis.pace()));
        Self::in_order(axes)
    }

    /// As few loops as will do, with the last axis innermost.
    pub fn in_order(mut axes: Vec<Axis>) -> Self {
        let single = |len| Axis { len, step: Offsets::default() };
        if axes.iter().any(|axis| axis.len == 0) {
            return Self { outer: Vec::new(), inner: single(0) };
        }
        axes.dedup_by(|inner, outer| {
            let joins = outer.step == inner.step * inner.len;
            if joins {
                *outer = Axis { len: outer.len * inner.len, step: inner.step };
            }
            joins
        });
        Self { inner: axes.pop().unwrap_or(single(1)), outer: axes }
    }

    /// One loop, which keeps its steps even if it is empty.
    pub fn single(inner: Axis) -> Self {
        Self { outer: Vec::new(), inner }
    }

    /// Every loop, from the outermost.
    pub fn loops(&self) -> impl DoubleEndedIterator<Item = Axis> {
        self.outer.iter().copied().chain([self.inner])
    }

    pub fn len(&self) -> usize {
        self.run_count() * self.inner.len
    }

    fn run_count(&self) -> usize {
        self.outer.iter().map(|axis| axis.len).product()
    }

    /// The first position of each run.
    #[inline]
    pub fn runs(&self, start: Offsets) -> impl Iterator<Item = Offsets> {
        (0..self.run_count()).map(move |mut index| {
            let Some((outermost, rest)) = self.outer.split_first() else { return start };
            let mut at = start;
            for axis in rest.iter().rev() {
                at = at + axis.step * (index % axis.len);
                index /= axis.len;
            }
            at + outermost.step * index
        })
    }

    /// Every position.
    pub fn into_positions(self, start: Offsets) -> impl Iterator<Item = Offsets> {
        (0..self.len()).map(move |mut index| {
            let mut at = start;
            for axis in self.loops().rev() {
                at = at + axis.step * (index % axis.len);
                index /= axis.len;
            }
            at
        })
    }

    /// Every position, in pieces of a run.
    pub fn pieces(&self, start: Offsets, most: usize) -> impl Iterator<Item = (Offsets, usize)> {
        self.runs(start).flat_map(move |run| self.inner.pieces(run, most))
    }

    /// As [`pieces`](Self::pieces), but with the same piece of every run before the next.
    pub fn pieces_across_runs(
        &self,
        start: Offsets,
        most: usize,
    ) -> impl Iterator<Item = (Offsets, usize)> {
        let pieces = self.inner.pieces(start, most);
        pieces.flat_map(|(first, len)| self.runs(first).map(move |first| (first, len)))
    }

    /// The longest loop whose step passes a test, and the other loops.
    fn without(&self, test: fn(Offsets) -> bool) -> Option<(Axis, Self)> {
        let mut axes: Vec<_> = self.loops().collect();
        let passing = (0..axes.len()).filter(|&at| test(axes[at].step));
        let taken = axes.remove(passing.max_by_key(|&at| axes[at].len)?);
        Some((taken, Self::new(axes)))
    }

    /// Cuts the loops into about this many parts, each with its first position. The loop with the
    /// greatest `rank` is cut first, and the parts keep its order.
    pub fn split(&self, parts: usize, rank: fn(&Axis) -> usize) -> Vec<(Offsets, Self)> {
        let mut axes: Vec<_> = self.loops().collect();
        axes.retain(|axis| axis.len != 1);
        axes.sort_by_key(rank);
        let Some(cut) = axes.pop().filter(|_| parts > 1) else {
            return vec![(Offsets::default(), self.clone())];
        };
        let pieces = cut.pieces(Offsets::default(), cut.len.div_ceil(parts));
        pieces
            .flat_map(|(first, len)| {
                let kept = (len > 1).then_some(Axis { len, ..cut });
                let piece = Self::new(axes.iter().copied().chain(kept).collect());
                let parts = piece.split(parts.div_ceil(cut.len), rank);
                parts.into_iter().map(move |(start, nest)| (first + start, nest))
            })
            .collect()
    }

    /// The same positions, in runs as long as can be.
    pub fn with_longest_runs(&self) -> Self {
        let mut nest = self.clone();
        let longest = nest.outer.iter_mut().max_by_key(|axis| axis.len);
        if let Some(longest) = longest.filter(|axis| axis.len > self.inner.len) {
            std::mem::swap(longest, &mut nest.inner);
        }
        nest
    }
}

/// The length of each axis of an array, and its stride in elements.
type Axes = [(usize, isize)];

#[derive(Clone, Debug)]
pub struct Plan {
    pub start: Offsets,
    /// Over the results, which lie in C order.
    pub results: Nest,
    /// Over the terms of one result.
    pub terms: Nest,
}

impl Plan {
    /// Reduces the given axes of two arrays, which broadcast as in NumPy.
    pub fn new(x: &Axes, y: &Axes, reduced: &[usize]) -> Result<Self, ShapeError> {
        let (mut start, mut results, mut terms) = (Offsets::default(), Vec::new(), Vec::new());
        let (mut result_step, mut positions) = (1, 1isize);
        let ndim = x.len().max(y.len());
        check_axes(reduced, ndim)?;
        let from_last = |axes: &Axes, back| match axes.iter().nth_back(back) {
            None | Some((1, _)) => (1, 0),
            Some(&axis) => axis,
        };
        for back in 0..ndim {
            let ((x_len, x), (y_len, y)) = (from_last(x, back), from_last(y, back));
            let len = match (x_len, y_len) {
                (1, 1) => continue,
                (1, len) | (len, 1) => len,
                _ if x_len == y_len => x_len,
                _ => {
                    let mismatch = exacta_core::Error::LengthMismatch(x_len, y_len);
                    return Err(ShapeError(mismatch.to_string()));
                }
            };
            positions =
                (isize::try_from(len.max(1)).ok().and_then(|len| positions.checked_mul(len)))
                    .ok_or_else(too_many_elements)?;
            if !reduced.contains(&(ndim - 1 - back)) {
                results.push(Axis { len, step: Offsets { x, y, result: result_step } });
                result_step *= len as isize;
            } else if x < 0 && len > 0 {
                start = start + Offsets { x, y, result: 0 } * (len - 1);
                terms.push(Axis { len, step: Offsets { x: -x, y: -y, result: 0 } });
            } else {
                terms.push(Axis { len, step: Offsets { x, y, result: 0 } });
            }
        }
        Ok(Self { start, results: Nest::new(results), terms: Nest::new(terms) })
    }

    /// The same loops, with the operands exchanged.
    #[must_use]
    pub fn swapped(&self) -> Self {
        let swap = |at: Offsets| Offsets { x: at.y, y: at.x, ..at };
        let axis = |axis: &Axis| Axis { step: swap(axis.step), ..*axis };
        let nest = |nest: &Nest| Nest {
            outer: nest.outer.iter().map(axis).collect(),
            inner: axis(&nest.inner),
        };
        Self { start: swap(self.start), results: nest(&self.results), terms: nest(&self.terms) }
    }

    /// If the results are the entries of matrix products: the loop over those, and their rows and
    /// columns. Each of the two axes moves in one operand alone.
    pub fn matrices(&self) -> Option<(Nest, Axis, Axis)> {
        let (rows, rest) = self.results.without(|step| step.y == 0)?;
        let (columns, batches) = rest.without(|step| step.x == 0)?;
        (self.terms.len() == self.terms.inner.len).then_some((batches, rows, columns))
    }

    /// As [`matrices`](Self::matrices) for any results, with one row or column if no axis suits.
    pub fn matrices_or_vectors(&self) -> (Nest, Axis, Axis) {
        let single = Axis { len: 1, step: Offsets::default() };
        let all = self.results.clone();
        let (rows, rest) = all.without(|step| step.y == 0).unwrap_or((single, all));
        let (columns, batches) = rest.without(|step| step.x == 0).unwrap_or((single, rest));
        (batches, rows, columns)
    }

    /// How many results to feed together, so that a cache line which they share is read once.
    pub fn best_width(&self, across: Axis) -> usize {
        if self.are_columns(across) { across.len.clamp(1, NEIGHBOURS) } else { 1 }
    }

    /// Whether neighbouring results lie closer in memory than the terms of one.
    pub fn are_columns(&self, across: Axis) -> bool {
        across.pace() < self.terms.inner.pace()
    }
}
