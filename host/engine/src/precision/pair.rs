//! The exact moments of two runs, a and b, and of their difference.
//!
//! b − a is never formed, since it could round or overflow: Σ(b − a)² = Σa² − 2Σab + Σb².

use std::f64::consts::PI;

use exacta_core::exact::Moments;
use exacta_core::exact::definitions::{self, scatter};
use exacta_core::residual::checked_two_sum;
use exacta_core::{Dot, State};
use num_bigint::BigInt;
use num_rational::BigRational;

use crate::Result;
use crate::totals::LongNumber;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrap {
    Never,
    /// The values are angles in radians, and a difference is taken into (−π, π].
    Phase,
}

#[derive(Debug)]
pub struct RunPair {
    wrap: Wrap,
    runs: [Moments<f64>; 2],
    products: Dot<f64>,
    finite: bool,
}

/// Each moment divides by the count, and not by one less.
pub struct PairMoments {
    /// The variances of a and of b. They mean nothing under [`Wrap::Phase`].
    pub variances: [BigRational; 2],
    /// The mean of b − a. The next two fields are of b − a too.
    pub mean: BigRational,
    pub mean_square: BigRational,
    pub variance: BigRational,
}

impl RunPair {
    pub fn new(wrap: Wrap) -> Self {
        Self { wrap, runs: Default::default(), products: Dot::new(), finite: true }
    }

    pub fn count(&self) -> u64 {
        self.products.count()
    }

    pub fn add(&mut self, a: &[f64], b: &[f64]) -> Result<()> {
        self.finite &= a.iter().chain(b).all(|x| x.is_finite());
        if self.wrap == Wrap::Never {
            return self.accumulate(a, b);
        }
        let (a, b): (Vec<_>, Vec<_>) = a.iter().zip(b).map(|(&a, &b)| wrapped(a, b)).unzip();
        self.accumulate(&a, &b)
    }

    fn accumulate(&mut self, a: &[f64], b: &[f64]) -> Result<()> {
        self.runs[0].add_slice(a);
        self.runs[1].add_slice(b);
        Ok(self.products.add_products(a, b)?)
    }

    /// `None` if there are no values, or one is not finite.
    pub fn moments(&self) -> Option<PairMoments> {
        if self.count() == 0 || !self.finite {
            return None;
        }
        let [a, b] = &self.runs;
        let (aa, ab, bb) = (total(a.squares()), total(&self.products), total(b.squares()));
        let (a, b) = (total(a.sum()), total(b.sum()));
        let (sum, squares) = (&b - &a, &aa - &ab - &ab + &bb);
        let n = BigRational::from_integer(self.count().into());
        let variance = |sum, squares| {
            let scatter = scatter(self.count(), &Rational(sum), &Rational(squares));
            scatter.expect("they are the totals of real terms").0 / &n / &n
        };
        Some(PairMoments {
            variances: [variance(a, aa), variance(b, bb)],
            mean: &sum / &n,
            mean_square: &squares / &n,
            variance: variance(sum, squares),
        })
    }
}

fn total(accumulator: impl Into<State>) -> BigRational {
    let LongNumber { coefficient, exponent } = LongNumber::from(&accumulator.into());
    BigRational::from_integer(2.into()).pow(exponent) * coefficient
}

struct Rational(BigRational);

impl definitions::ExactNumber for Rational {
    fn times(&self, count: u64) -> Self {
        Self(&self.0 * BigInt::from(count))
    }

    fn squared(&self) -> Self {
        Self(self.0.pow(2))
    }

    fn checked_sub(self, other: &Self) -> Option<Self> {
        (self.0 >= other.0).then(|| Self(self.0 - &other.0))
    }
}

/// Two values whose difference is b − a less a whole number of turns. A difference that needs no
/// wrapping stays exact. Any other is irrational, and is computed from the sines and cosines of its
/// two words, whose argument reduction is exact at any size.
fn wrapped(a: f64, b: f64) -> (f64, f64) {
    let (high, low) = checked_two_sum(b, -a).unwrap_or((b, -a));
    if high.abs() <= PI && low.abs() <= f64::EPSILON {
        return (a, b);
    }
    let ((sin, cos), (sin_low, cos_low)) = (libm::sincos(high), libm::sincos(low));
    (0.0, libm::atan2(sin * cos_low + cos * sin_low, cos * cos_low - sin * sin_low))
}
