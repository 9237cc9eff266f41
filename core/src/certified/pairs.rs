//! Covariances and correlations, from the balls of sums and of sums of products.

use super::ball::Ball;

/// What each pair needs to know of one variable.
#[derive(Clone, Copy, Debug)]
pub struct Variable {
    sum: Ball,
    /// The inverse of the root of `n·Σx² − (Σx)²`.
    scale: Ball,
    count: u64,
}

impl Variable {
    /// There must be from 1 to 2^48 terms.
    #[inline(always)]
    pub fn new(sum: Ball, squares: Ball, count: u64) -> Self {
        Self { sum, scale: sum.scatter(squares, count as f64).sqrt().inverse(), count }
    }

    /// The normalized ball of the covariance. `ddof` must be below the count.
    #[inline(always)]
    pub fn covariance(self, other: Self, products: Ball, ddof: u64) -> Ball {
        let scatter = self.scatter(other, products);
        scatter.over(self.count as f64).over((self.count - ddof) as f64).normalized()
    }

    /// The normalized ball of the correlation. It says nothing if a variable may be constant.
    #[inline(always)]
    pub fn correlation(self, other: Self, products: Ball) -> Ball {
        self.scatter(other, products).times(self.scale).times(other.scale).normalized()
    }

    /// `n·Σxy − Σx·Σy`.
    #[inline(always)]
    fn scatter(self, other: Self, products: Ball) -> Ball {
        products.times(Ball::exactly(self.count as f64)).merged(self.sum.negated().times(other.sum))
    }
}
