//! Which totals a result needs, and how it follows from them.

use super::ball::Ball;
use super::vector::Vector;
use crate::exact::Statistic;

/// What each result is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Formula {
    /// `Σx·y`.
    Dot,
    /// A statistic of `x`. Its products are those of `x` with itself.
    Of(Statistic),
}

impl Formula {
    /// `Σx`.
    pub const SUM: Self = Self::Of(Statistic::Sum);

    /// Whether it needs the sum of the values.
    #[inline]
    pub fn needs_values(self) -> bool {
        !matches!(self, Self::Dot | Self::Of(Statistic::Norm))
    }

    /// Whether it needs the sum of the products.
    #[inline]
    pub fn needs_products(self) -> bool {
        !matches!(self, Self::Of(Statistic::Sum | Statistic::Mean))
    }

    /// A result is a number only if it has more terms than this.
    #[inline]
    pub(super) fn ddof(self) -> u64 {
        match self {
            Self::Of(Statistic::Variance { ddof } | Statistic::StdDev { ddof }) => ddof,
            Self::Dot | Self::Of(Statistic::Sum | Statistic::Mean | Statistic::Norm) => 0,
        }
    }

    /// The result's ball, normalized.
    #[inline(always)]
    pub(super) fn apply<V: Vector>(
        self,
        values: Ball<V>,
        products: Ball<V>,
        count: u64,
    ) -> Ball<V> {
        let number = |count: u64| values.high.splat(count as f64);
        let ball = match self {
            Self::Dot | Self::Of(Statistic::Norm) => products,
            Self::Of(Statistic::Sum) => values,
            Self::Of(Statistic::Mean) => values.over(number(count)),
            Self::Of(Statistic::Variance { ddof } | Statistic::StdDev { ddof }) => {
                let scatter = values.scatter(products, number(count));
                // One division will do while the product of the divisors is an f64.
                let (scatter, divisor) = match count < 1 << 26 {
                    true => (scatter, count * (count - ddof)),
                    false => (scatter.over(number(count)), count - ddof),
                };
                scatter.over(number(divisor))
            }
        };
        let is_root = matches!(self, Self::Of(Statistic::Norm | Statistic::StdDev { .. }));
        if is_root { ball.sqrt() } else { ball }.normalized()
    }

    /// The result, given the sum of the terms that are not finite, when there are any.
    #[inline]
    pub(super) fn of_non_finite(self, total: f64) -> f64 {
        if self.needs_values() && self.needs_products() { f64::NAN } else { total }
    }
}
