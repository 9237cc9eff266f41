//! The balls of many results, laid out for vectors.

use super::ball::Ball;
use super::vector::Vector;

/// The most results side by side. They span a page of f64, and their balls stay in the nearest
/// cache.
pub const WIDTH: usize = 512;

/// A ball for each lane, field by field.
#[derive(Clone, Debug)]
#[repr(align(64))]
pub struct Balls {
    high: [f64; WIDTH],
    low: [f64; WIDTH],
    radius: [f64; WIDTH],
}

impl Balls {
    pub const ZERO: Self = Self { high: [0.0; _], low: [0.0; _], radius: [0.0; _] };

    #[inline(always)]
    pub fn get<V: Vector>(&self, zero: V, at: usize) -> Ball<V> {
        let Self { high, low, radius } = self;
        Ball {
            high: zero.load(&high[at..]),
            low: zero.load(&low[at..]),
            radius: zero.load(&radius[at..]),
        }
    }

    #[inline(always)]
    pub fn set<V: Vector>(&mut self, at: usize, ball: Ball<V>) {
        ball.high.store(&mut self.high[at..]);
        ball.low.store(&mut self.low[at..]);
        ball.radius.store(&mut self.radius[at..]);
    }

    pub fn fill(&mut self, width: usize, ball: Ball) {
        self.high[..width].fill(ball.high);
        self.low[..width].fill(ball.low);
        self.radius[..width].fill(ball.radius);
    }
}
