//! The kernels of a matrix product, on operands that are packed in strips.
//!
//! A strip is eight rows of the first operand, or eight columns of the second. By the Cauchy–Schwarz
//! inequality, no partial sum of an entry exceeds the product of its row's and column's norms. That
//! gives its anchors before the loop, which therefore checks nothing.
//!
//! # The deep pass
//!
//! Entries that cancel, as in A·A⁻¹, need more than the two sums of [`Pass`]. In the names of its
//! proof, a product x leaves f = x + d + g behind, where d = high − next, g is `low` before the step
//! less `low` after it, and |f| ≤ 9v/16. Let p be x rounded, and q the FMA's residual x − p.
//!
//! 1. p + d is exact. Either d is zero, or |p| ≥ u/2 and the sum is at most 2^52 + 1 of p's units.
//! 2. (p + d) + g is exact. If d is zero, it is the error of the addition to `low`. Otherwise it is a
//!    multiple of the lesser of v and p's unit, and less than 2^53 times that.
//! 3. Adding q gives f but for one rounding, of at most 2^−53·v, and any underflow of q.
//! 4. A plain sum of n of those stays below n·v, so each of its additions errs by under 2^−53·n·v.
//!
//! So with that third sum, the total is within **n(n + 2)·2^−53·v**.

use super::ball::Ball;
use super::pass::{Anchors, Pass, Term};
use super::vector::{Job, Vector, dispatch};
use crate::exact::Kernel;
use crate::prefetch::prefetch;
use crate::residual::unordered_sum as two_sum;

/// The rows or columns in a strip.
pub const STRIP: usize = 8;
/// The most terms of an entry under one pair of anchors. A strip of them takes 16 KB.
pub const STEPS: usize = 256;

/// Some terms of eight rows or columns.
#[derive(Clone, Copy, Debug)]
pub struct Strip<'a> {
    /// For each of up to [`STEPS`] terms, a factor from each row or column.
    pub factors: &'a [[f64; STRIP]],
    /// For each row or column, at least the 2-norm of its factors.
    pub norms: &'a [f64; STRIP],
}

/// The running totals of 8 × 8 entries, each in three words and a radius.
#[derive(Clone, Debug)]
#[repr(align(64))]
pub struct Entries([[f64; STRIP * STRIP]; 4]);

impl Entries {
    /// No terms.
    pub const ZERO: Self = Self([[0.0; _]; _]);

    /// Adds the products of some rows and columns. The deep pass takes three times as long, and is
    /// precise to about 2^−129 of the norms' product in place of 2^−85.
    pub fn add(&mut self, kernel: Kernel, rows: Strip<'_>, columns: Strip<'_>, is_deep: bool) {
        assert!(rows.factors.len() == columns.factors.len() && rows.factors.len() <= STEPS);
        dispatch(kernel, Multiply { entries: self, rows, columns, is_deep });
    }

    /// The ball of an entry. It never claims to be exact, so the sign of a zero does not matter.
    #[inline(always)]
    pub fn ball(&self, row: usize, column: usize) -> Ball {
        self.balls(0.0, row * STRIP + column)
    }

    /// The f64 nearest to each entry in one row of some neighbours, or a NaN if that is in doubt.
    pub fn nearest_row(kernel: Kernel, neighbours: &[Self], row: usize, out: &mut [[f64; STRIP]]) {
        dispatch(kernel, NearestRow { neighbours, row, out });
    }

    #[inline(always)]
    fn balls<V: Vector>(&self, zero: V, at: usize) -> Ball<V> {
        let [highs, lows, thirds, radii] = &self.0;
        let (high, low) = two_sum(zero.load(&highs[at..]), zero.load(&lows[at..]));
        Ball { high, low, radius: zero.load(&radii[at..]) }.plus_small(zero.load(&thirds[at..]))
    }

    #[inline(always)]
    fn absorb<V: Vector>(&mut self, at: usize, part: Ball<V>, part_third: V) {
        let (zero, [highs, lows, thirds, radii]) = (part_third.splat(0.0), &mut self.0);
        let (high, carry) = two_sum(zero.load(&highs[at..]), part.high);
        let (low, first_loss) = two_sum(zero.load(&lows[at..]), carry);
        let (low, second_loss) = two_sum(low, part.low);
        let (mut third, mut radius) =
            (zero.load(&thirds[at..]), zero.load(&radii[at..]) + part.radius);
        for small in [first_loss, second_loss, part_third] {
            third = third + small;
            radius = radius + third.magnitude() * zero.splat(f64::EPSILON / 2.0);
        }
        high.store(&mut highs[at..]);
        low.store(&mut lows[at..]);
        third.store(&mut thirds[at..]);
        radius.store(&mut radii[at..]);
    }
}

struct NearestRow<'a> {
    neighbours: &'a [Entries],
    row: usize,
    out: &'a mut [[f64; STRIP]],
}

impl Job for NearestRow<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self, zero: V) {
        for (entries, out) in self.neighbours.iter().zip(self.out) {
            for column in (0..STRIP).step_by(V::LANES) {
                let balls = entries.balls(zero, self.row * STRIP + column);
                balls.normalized().nearest_f64().store(&mut out[column..]);
            }
        }
    }
}

struct Multiply<'a> {
    entries: &'a mut Entries,
    rows: Strip<'a>,
    columns: Strip<'a>,
    is_deep: bool,
}

impl Job for Multiply<'_> {
    type Output = ();

    /// Each case keeps as many vectors of entries as its registers hold.
    #[inline(always)]
    fn run<V: Vector>(self, zero: V) {
        for line in self.entries.0.as_flattened().chunks(STRIP) {
            prefetch(line.as_ptr());
        }
        match (self.is_deep, V::LANES) {
            (false, 4) => self.in_registers::<V, false, 4>(zero),
            (false, _) => self.in_registers::<V, false, 8>(zero),
            (true, 4) => self.in_registers::<V, true, 2>(zero),
            (true, 1) => self.in_registers::<V, true, 8>(zero),
            (true, _) => self.in_registers::<V, true, 4>(zero),
        }
    }
}

impl Multiply<'_> {
    /// Takes `N` vectors of entries at a time, which must be whole rows.
    #[inline(always)]
    fn in_registers<V: Vector, const DEEP: bool, const N: usize>(self, zero: V) {
        let Self { entries, rows, columns, .. } = self;
        let (steps, height) = (rows.factors.len(), (N * V::LANES / STRIP).max(1));
        for first in (0..STRIP / height).map(|index| index * height) {
            let place =
                |vector: usize| (first + vector * V::LANES / STRIP, vector * V::LANES % STRIP);
            let mut anchors = [Anchors::for_total(zero, STEPS); N];
            let (mut passes, mut thirds) = ([Pass::new(anchors[0]); N], [zero; N]);
            for vector in 0..N {
                let (row, column) = place(vector);
                let bound = zero.splat(rows.norms[row]) * zero.load(&columns.norms[column..]);
                anchors[vector] = Anchors::for_total(bound, STEPS);
                passes[vector] = Pass::new(anchors[vector]);
            }
            for (a, b) in rows.factors.iter().zip(columns.factors) {
                for vector in 0..N {
                    let (row, column) = place(vector);
                    let (a, b, before) =
                        (zero.splat(a[row]), zero.load(&b[column..]), passes[vector]);
                    passes[vector].add(Term::Product(a, b));
                    if DEEP {
                        let (after, p) = (passes[vector], a * b);
                        let left = p + (before.high - after.high) + (before.low - after.low);
                        thirds[vector] = thirds[vector] + (left + a.fused(b, -p));
                    }
                }
            }
            for vector in 0..N {
                let (anchors, (row, column)) = (anchors[vector], place(vector));
                let radius = match DEEP {
                    true => {
                        anchors.unit * zero.splat((steps * (steps + 2)) as f64 * f64::EPSILON / 2.0)
                    }
                    false => anchors.radius::<true>(steps),
                };
                entries.absorb(
                    row * STRIP + column,
                    passes[vector].ball(anchors, radius),
                    thirds[vector],
                );
            }
        }
    }
}
