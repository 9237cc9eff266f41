//! The totals of one result.

use bytemuck::cast_slice;

use super::along::{BLOCK, Guess};
use super::ball::Ball;
use super::formula::Formula;
use super::pass::Term;
use super::total::Total;
use super::vector::Element;
use crate::exact::Kernel;
use crate::format::{convert, widen};
use crate::{Format, FormatId, Rounding};

/// What is known of the totals that one result needs. Estimates of parts of the terms merge.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub(super) values: Ball,
    pub(super) products: Ball,
    /// The sum of the terms that are not finite, which is zero only if there are none.
    pub(super) non_finite: f64,
}

/// A guess for the values, and one for the products.
pub(super) type Guesses = [Guess; 2];

impl Estimate {
    /// The estimate of no terms of this format.
    #[inline]
    pub fn empty(format: FormatId) -> Self {
        // A sum that starts at +0 never ends at −0, which suits a format that has no such zero.
        let zero = Ball::exactly(if format.is_ieee() { -0.0 } else { 0.0 });
        Self { values: zero, products: zero, non_finite: 0.0 }
    }

    /// The estimate of neighbouring terms. For a statistic, `y` is `x` again.
    ///
    /// # Panics
    /// If the lengths differ, or the format is fixed point.
    #[inline(always)]
    pub fn of<F: Format>(kernel: Kernel, formula: Formula, x: &[F], y: &[F]) -> Self {
        assert_eq!(x.len(), y.len());
        let mut estimate = Self::empty(F::ID);
        match F::ID {
            FormatId::F64 => estimate.add::<f64>(kernel, formula, cast_slice(x), cast_slice(y)),
            FormatId::F32 => estimate.add::<f32>(kernel, formula, cast_slice(x), cast_slice(y)),
            FormatId::F16 | FormatId::BF16 | FormatId::Posit32 | FormatId::BPosit32 => {
                estimate.add_widened(kernel, formula, x, y);
            }
            FormatId::Fixed(_) => unreachable!("fixed point is never certified"),
        }
        estimate
    }

    /// The estimate of a dot product whose terms are finite, if the ball is.
    #[inline(always)]
    pub fn of_products(ball: Ball) -> Self {
        Self { values: Ball::exactly(0.0), products: ball, non_finite: 0.0 }
    }

    /// Adds one more product.
    #[inline(always)]
    #[must_use]
    pub fn plus_product(self, a: f64, b: f64) -> Self {
        let term = if b == 1.0 { Term::Value(a) } else { Term::Product(a, b) };
        let non_finite = self.non_finite + term.non_finite_part();
        Self { products: self.products.plus(term), non_finite, ..self }
    }

    /// Adds the terms of another.
    #[must_use]
    pub fn merged(self, other: Self) -> Self {
        Self {
            values: self.values.joined(other.values),
            products: self.products.joined(other.products),
            non_finite: self.non_finite + other.non_finite,
        }
    }

    /// The result of this many terms.
    #[inline(always)]
    pub fn finish(self, formula: Formula, count: u64) -> Enclosure {
        Enclosure::new(formula, formula.apply(self.values, self.products, count), self.non_finite)
    }

    /// Adds a run of neighbouring terms.
    #[inline(always)]
    pub(super) fn add<T: Element>(&mut self, kernel: Kernel, formula: Formula, x: &[T], y: &[T]) {
        let guesses = &mut Guesses::default();
        if !(formula.needs_values() && formula.needs_products()) {
            return self.add_piece(kernel, formula, x, y, guesses);
        }
        // The second total finds each piece in the nearest cache.
        for x in x.chunks(BLOCK) {
            self.add_piece(kernel, formula, x, x, guesses);
        }
    }

    #[inline(never)]
    fn add_widened<F: Format>(&mut self, kernel: Kernel, formula: Formula, x: &[F], y: &[F]) {
        const LEN: usize = 1024;
        let ([xs, ys], guesses) = (&mut [[0.0; LEN]; 2], &mut Guesses::default());
        for (x, y) in x.chunks(LEN).zip(y.chunks(LEN)) {
            let x = widen::slice(kernel, x, xs);
            let y = if formula == Formula::Dot { widen::slice(kernel, y, ys) } else { x };
            self.add_piece(kernel, formula, x, y, guesses);
        }
    }

    #[inline(always)]
    fn add_piece<T: Element>(
        &mut self,
        kernel: Kernel,
        formula: Formula,
        x: &[T],
        y: &[T],
        guesses: &mut Guesses,
    ) {
        let Self { values, products, non_finite } = self;
        if formula.needs_values() {
            Total { ball: values, non_finite }.add::<T, false>(kernel, x, y, &mut guesses[0]);
        }
        if formula.needs_products() {
            Total { ball: products, non_finite }.add::<T, true>(kernel, x, y, &mut guesses[1]);
        }
    }
}

/// Where a result lies.
#[derive(Clone, Copy, Debug)]
pub enum Enclosure {
    /// In this ball, unless a field of it is not finite.
    Within(Ball),
    /// It is this NaN or infinity.
    NonFinite(f64),
}

impl Enclosure {
    #[inline(always)]
    pub(super) fn new(formula: Formula, ball: Ball, non_finite: f64) -> Self {
        match non_finite == 0.0 {
            true => Self::Within(ball),
            false => Self::NonFinite(formula.of_non_finite(non_finite)),
        }
    }

    /// The exact path's result, or `None` if the bound leaves it in doubt.
    #[inline(always)]
    pub fn round<G: Format>(self, rounding: Rounding) -> Option<G> {
        match self {
            Self::Within(ball) => ball.round(rounding),
            Self::NonFinite(value) => convert(value, rounding).ok().map(|rounded| rounded.value),
        }
    }
}
