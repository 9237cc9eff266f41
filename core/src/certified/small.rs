//! The passes over a batch of small matrix products.
//!
//! A vector takes neighbouring entries of a row. If the row is shorter, the spare lanes read the
//! elements that follow, and the next row's results overwrite theirs.

use super::across::Precision;
use super::ball::Ball;
use super::balls::{Balls, WIDTH};
use super::largest::{LargestBinade, shared_anchors};
use super::pass::{Pass, Term};
use super::vector::{Element, Job, Vector};
use crate::prefetch::prefetch;

/// Pairs of matrices, which lie one after another, each by rows.
#[derive(Clone, Copy, Debug)]
pub struct SmallProducts<'a, T> {
    /// The first factors, which are m × k.
    pub a: &'a [T],
    /// The second factors, which are k × n.
    pub b: &'a [T],
    /// m, k and n.
    pub shape: [usize; 3],
}

/// The most terms in an entry of a small product.
pub const SMALL_STEPS: usize = 64;
/// The most entries in a batch. The last vector needs room for its spare lanes.
pub const SMALL_ENTRIES: usize = WIDTH - 8;

impl<T: Element> SmallProducts<'_, T> {
    pub(super) fn entries(self) -> usize {
        let [_, k, n] = self.shape;
        assert!(k <= SMALL_STEPS);
        self.a.len() / k * n
    }

    /// Sets each entry's ball, and the sum of its terms that are not finite.
    #[inline(always)]
    #[rustfmt::skip]
    pub(super) fn fill<V: Vector>(self, zero: V, precision: Precision, balls: &mut Balls, non_finite: &mut [f64; WIDTH]) {
        let binades = [LargestBinade(self.a).run(zero), LargestBinade(self.b).run(zero)];
        let anchors = shared_anchors(binades, SMALL_STEPS);
        match anchors {
            Some(_) => non_finite.fill(0.0),
            None => self.fold(zero, zero,
                #[inline(always)] |total, term| total + term.non_finite_part(),
                #[inline(always)] |at, total| total.store(&mut non_finite[at..]),
            ),
        }
        let Some(anchors) = anchors.filter(|_| precision != Precision::WithCare) else {
            return self.fold(zero, Ball::exactly(-zero),
                #[inline(always)] |ball, term| ball.plus(term),
                #[inline(always)] |at, ball| balls.set(at, ball),
            );
        };
        let anchors = anchors.spread(zero);
        let radius = anchors.radius::<true>(self.shape[1]);
        self.fold(zero, Pass::new(anchors),
            #[inline(always)] |mut pass, term| { pass.add(term); pass },
            #[inline(always)] |at, pass| balls.set(at, pass.ball(anchors, radius)),
        );
    }

    /// Folds the terms of each vector of entries, and gives `put` the first one's place and the result.
    #[inline(always)]
    fn fold<V: Vector, S: Copy>(
        self,
        zero: V,
        start: S,
        add: impl Fn(S, Term<V>) -> S,
        mut put: impl FnMut(usize, S),
    ) {
        let (Self { mut a, mut b, shape: [m, k, n] }, mut first) = (self, 0);
        while !a.is_empty() {
            for _ in 0..m {
                let row = a.split_off(..k).expect("the matrices are whole");
                // The next batch is measured before it is used, which would wait for memory.
                prefetch(row.as_ptr().wrapping_add(self.a.len()));
                prefetch(self.b.as_ptr().wrapping_add(self.b.len() + first));
                let mut column = 0;
                while column < n {
                    let (mut state, mut at) = (start, column);
                    for &x in row {
                        state = add(
                            state,
                            Term::Product(zero.splat(x.into()), zero.load_some(&b[at..])),
                        );
                        at += n;
                    }
                    put(first + column, state);
                    column += V::LANES;
                }
                first += n;
            }
            b = &b[k * n..];
        }
    }
}
