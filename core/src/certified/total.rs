//! One sum of values or of products, over runs of any length.

use super::along::{BLOCK, Block, FitOne, Guess, NonFinitePart};
use super::ball::Ball;
use super::vector::{Element, dispatch};
use crate::exact::Kernel;

/// The terms that a long run's first guess is made from.
const SAMPLE: usize = 256;

/// A sum that is being added to.
pub struct Total<'a> {
    /// The finite terms. Once its `high` is not finite, it says nothing.
    pub ball: &'a mut Ball,
    /// The sum of the other terms, which is zero only if there are none.
    pub non_finite: &'a mut f64,
}

impl Total<'_> {
    /// Adds the values of `x`, or their products with `y`, which is as long.
    pub fn add<T: Element, const PRODUCTS: bool>(
        &mut self,
        kernel: Kernel,
        mut x: &[T],
        mut y: &[T],
        guess: &mut Guess,
    ) {
        // A load that straddles two cache lines costs double, so the later blocks start on one.
        let sample = SAMPLE - x.as_ptr().addr() % 64 / size_of::<T>();
        let mut len = if x.len() > BLOCK { sample } else { x.len() };
        while len > 0 && !self.non_finite.is_nan() {
            let block = Block::<T, PRODUCTS> { x: &x[..len], y: &y[..len] };
            // Once a total has lost a bit, watching for more losses gains nothing.
            let watches = self.ball.radius == 0.0;
            let ball = match self.ball.high.is_finite() {
                true => dispatch(kernel, FitOne { block, watches, guess }),
                false => Ball::unknown(),
            };
            self.join(kernel, block, ball);
            (x, y) = (&x[len..], &y[len..]);
            len = x.len().min(BLOCK);
        }
    }

    /// Adds a block whose ball has been found.
    #[inline(always)]
    pub fn join<T: Element, const PRODUCTS: bool>(
        &mut self,
        kernel: Kernel,
        block: Block<'_, T, PRODUCTS>,
        ball: Ball,
    ) {
        if !ball.high.is_finite() {
            *self.non_finite += non_finite_part(kernel, block);
        }
        *self.ball = self.ball.joined(ball);
    }
}

#[cold]
#[inline(never)]
fn non_finite_part<T: Element, const PRODUCTS: bool>(
    kernel: Kernel,
    block: Block<'_, T, PRODUCTS>,
) -> f64 {
    dispatch(kernel, NonFinitePart(block))
}
