//! The totals of many results at once.

use super::across::{Precision, Tile};
use super::along::{BLOCK, Block, FitEach};
use super::ball::Ball;
use super::balls::{Balls, WIDTH};
use super::estimate::{Enclosure, Estimate, Guesses};
use super::formula::Formula;
use super::small::SmallProducts;
use super::sparse::{Index, SparseRows};
use super::total::Total;
use super::vector::{Element, Job, Vector, dispatch, vectorized};
use crate::exact::Kernel;
use crate::format::widen;
use crate::{Format, FormatId, Rounding};

/// The most short runs in one call of the kernel.
const BATCH: usize = 64;

/// The estimates of up to [`WIDTH`] results, which have equally many terms.
///
/// It is used again and again: [`start`](Self::start), add the terms, [`finish`](Self::finish), and
/// [`round`](Self::round) each result.
#[derive(Clone, Debug)]
pub struct Panel {
    values: Balls,
    products: Balls,
    non_finite: [f64; WIDTH],
    /// The f64 nearest to each result, or a NaN if that takes more work.
    nearest: [f64; WIDTH],
    kernel: Kernel,
    formula: Formula,
    format: FormatId,
    width: usize,
    guesses: Guesses,
    batch: [Ball; BATCH],
}

impl Panel {
    /// A panel for terms that have, or were widened from, this format.
    pub fn new(kernel: Kernel, formula: Formula, format: FormatId) -> Self {
        Self {
            values: Balls::ZERO,
            products: Balls::ZERO,
            non_finite: [0.0; _],
            nearest: [0.0; _],
            kernel,
            formula,
            format,
            width: 0,
            guesses: Guesses::default(),
            batch: [Ball::exactly(0.0); _],
        }
    }

    /// Starts this many results, with no terms.
    pub fn start(&mut self, width: usize) {
        let empty = Estimate::empty(self.format);
        self.width = width;
        self.non_finite[..width].fill(empty.non_finite);
        self.values.fill(width, empty.values);
        if self.formula.needs_products() {
            self.products.fill(width, empty.products);
        }
    }

    /// Adds a run of neighbouring terms to each result from the `first` on. The runs are equally
    /// long.
    pub fn add_runs<T: Element>(&mut self, first: usize, x: &[&[T]], y: &[&[T]]) {
        let len = x.first().map_or(0, |x| x.len());
        if len > BLOCK {
            for (lane, (x, y)) in (first..).zip(x.iter().zip(y)) {
                let mut estimate = self.get(lane);
                estimate.add(self.kernel, self.formula, x, y);
                self.set(lane, estimate);
            }
            return;
        }
        // The second total finds each batch in the nearest cache.
        let batch = (BLOCK / len.max(1)).min(BATCH);
        for (index, (x, y)) in x.chunks(batch).zip(y.chunks(batch)).enumerate() {
            if self.formula.needs_values() {
                self.add_blocks::<T, false>(first + index * batch, x, y);
            }
            if self.formula.needs_products() {
                self.add_blocks::<T, true>(first + index * batch, x, y);
            }
        }
    }

    fn add_blocks<T: Element, const PRODUCTS: bool>(
        &mut self,
        first: usize,
        x: &[&[T]],
        y: &[&[T]],
    ) {
        let (balls, guess) = (&mut self.batch, &mut self.guesses[usize::from(PRODUCTS)]);
        dispatch(self.kernel, FitEach::<T, PRODUCTS> { x, y, balls, guess });
        let totals = if PRODUCTS { &mut self.products } else { &mut self.values };
        for (lane, ((&x, &y), &found)) in (first..).zip(x.iter().zip(y).zip(&self.batch)) {
            let (ball, non_finite) = (&mut totals.get(0.0, lane), &mut self.non_finite[lane]);
            Total { ball, non_finite }.join(self.kernel, Block::<T, PRODUCTS> { x, y }, found);
            totals.set(lane, *ball);
        }
    }

    /// Adds a few terms to every result.
    pub fn add_tile<T: Element>(&mut self, tile: Tile<'_, T>, precision: Precision) {
        dispatch(self.kernel, AddTile { panel: self, tile, precision });
    }

    /// Starts a dot product for each sparse row.
    pub fn start_sparse<F: Format, I: Index>(
        &mut self,
        rows: SparseRows<'_, F, I>,
        precision: Precision,
    ) {
        self.width = rows.offsets.len() - 1;
        dispatch(self.kernel, StartSparse { panel: self, rows, precision });
    }

    /// Starts a dot product for each entry of some small products.
    pub fn start_small<T: Element>(
        &mut self,
        products: SmallProducts<'_, T>,
        precision: Precision,
    ) {
        self.width = products.entries();
        dispatch(self.kernel, StartSmall { panel: self, products, precision });
    }

    /// Adds one product to a result.
    #[inline]
    pub fn add_product(&mut self, lane: usize, a: f64, b: f64) {
        self.set(lane, self.get(lane).plus_product(a, b));
    }

    /// Adds the terms of another panel of the same results.
    pub fn merge(&mut self, other: &Self) {
        for lane in 0..self.width {
            self.set(lane, self.get(lane).merged(other.get(lane)));
        }
    }

    /// Turns the totals of this many terms into results.
    pub fn finish(&mut self, count: u64) {
        dispatch(self.kernel, Finish { panel: self, count });
    }

    /// Divides each result by that of another panel. Both are finished. A term that is not finite
    /// leaves the quotient in doubt.
    pub fn divide(&mut self, divisors: &Self) {
        dispatch(self.kernel, Divide { panel: self, divisors });
    }

    /// Where a result lies, once the panel is finished.
    #[inline(always)]
    pub fn enclosure(&self, lane: usize) -> Enclosure {
        Enclosure::new(self.formula, self.values.get(0.0, lane), self.non_finite[lane])
    }

    /// As [`Enclosure::round`], but quicker for the nearest f64.
    #[inline(always)]
    pub fn round<G: Format>(&self, lane: usize, rounding: Rounding) -> Option<G> {
        let nearest = self.nearest[lane];
        if G::ID == FormatId::F64 && rounding == Rounding::Nearest && !nearest.is_nan() {
            return Some(G::from_raw(nearest.to_bits()));
        }
        self.enclosure(lane).round(rounding)
    }

    /// Writes the results `step` apart, and gives `doubt` each lane that is not settled. Its place
    /// may then hold anything.
    #[inline]
    pub fn round_into<G: Format>(
        &self,
        rounding: Rounding,
        out: &mut [G],
        step: usize,
        mut doubt: impl FnMut(usize),
    ) {
        let is_common =
            rounding == Rounding::Nearest && matches!(G::ID, FormatId::F64 | FormatId::F32);
        let is_written = is_common && step == 1;
        if is_written && self.write_nearest(&mut out[..self.width]) {
            return;
        }
        for lane in 0..self.width {
            if is_written && !widen::value(out[lane]).is_nan() {
                continue;
            }
            let result = if is_common {
                self.round(lane, Rounding::Nearest)
            } else {
                self.round(lane, rounding)
            };
            match result {
                Some(result) => out[lane * step] = result,
                None => doubt(lane),
            }
        }
    }

    /// Rounds to f64 or f32 in vectors, and says whether that settled every result. Any other is a NaN.
    #[rustfmt::skip]
    fn write_nearest<G: Format>(&self, out: &mut [G]) -> bool {
        vectorized(self.kernel, #[inline(always)] || {
            let mut is_settled = true;
            for (lane, result) in (0..WIDTH).zip(out) {
                let raw = match G::ID {
                    FormatId::F64 => self.nearest[lane].to_bits(),
                    _ => {
                        let nearest = self.values.get(0.0, lane).round(Rounding::Nearest);
                        nearest.filter(|_| self.non_finite[lane] == 0.0).unwrap_or(f32::NAN).to_raw()
                    }
                };
                *result = G::from_raw(raw);
                is_settled &= !widen::value(*result).is_nan();
            }
            is_settled
        })
    }

    #[inline(always)]
    fn get(&self, lane: usize) -> Estimate {
        let (values, products) = (self.values.get(0.0, lane), self.products.get(0.0, lane));
        Estimate { values, products, non_finite: self.non_finite[lane] }
    }

    #[inline(always)]
    fn set(&mut self, lane: usize, estimate: Estimate) {
        self.values.set(lane, estimate.values);
        self.products.set(lane, estimate.products);
        self.non_finite[lane] = estimate.non_finite;
    }
}

struct AddTile<'a, T> {
    panel: &'a mut Panel,
    tile: Tile<'a, T>,
    precision: Precision,
}

impl<T: Element> Job for AddTile<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self, zero: V) {
        let Self { panel: Panel { values, products, non_finite, formula, .. }, tile, precision } =
            self;
        if formula.needs_values() {
            tile.add_to::<V, false, false>(zero, precision, values, non_finite);
        }
        if tile.is_shared {
            tile.add_to::<V, true, true>(zero, precision, products, non_finite);
        } else if formula.needs_products() {
            tile.add_to::<V, true, false>(zero, precision, products, non_finite);
        }
    }
}

struct StartSparse<'a, F, I> {
    panel: &'a mut Panel,
    rows: SparseRows<'a, F, I>,
    precision: Precision,
}

impl<F: Format, I: Index> Job for StartSparse<'_, F, I> {
    type Output = ();

    #[inline(always)]
    #[rustfmt::skip]
    fn run<V: Vector>(self, zero: V) {
        let Self { panel: Panel { products, non_finite, width, .. }, rows, precision } = self;
        let none = Estimate::empty(F::ID).products;
        // A total of no terms is +0, though that would hide the sign of a later zero.
        let empty = if rows.is_whole { Ball::exactly(0.0) } else { none };
        if precision != Precision::WithCare && let Some(anchors) = rows.anchors(zero) {
            non_finite[..*width].fill(0.0);
            return rows.pass(anchors, empty, #[inline(always)] |lane, ball| products.set(lane, ball));
        }
        for (lane, ends) in rows.offsets.windows(2).enumerate() {
            let ball = if ends[0].get() == ends[1].get() { empty } else { rows.add_with_care(lane, none) };
            non_finite[lane] = if ball.high.is_finite() { 0.0 } else { rows.non_finite_part(lane) };
            products.set(lane, ball);
        }
    }
}

struct StartSmall<'a, T> {
    panel: &'a mut Panel,
    products: SmallProducts<'a, T>,
    precision: Precision,
}

impl<T: Element> Job for StartSmall<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self, zero: V) {
        let Panel { products, non_finite, .. } = self.panel;
        self.products.fill(zero, self.precision, products, non_finite);
    }
}

struct Finish<'a> {
    panel: &'a mut Panel,
    count: u64,
}

impl Job for Finish<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self, zero: V) {
        let Panel { values, products, nearest, formula, width, .. } = self.panel;
        for at in (0..*width).step_by(V::LANES) {
            let ball = formula.apply(values.get(zero, at), products.get(zero, at), self.count);
            values.set(at, ball);
            ball.nearest_f64().store(&mut nearest[at..]);
        }
    }
}

struct Divide<'a> {
    panel: &'a mut Panel,
    divisors: &'a Panel,
}

impl Job for Divide<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self, zero: V) {
        let Self { panel: Panel { values, non_finite, nearest, width, .. }, divisors } = self;
        for at in (0..*width).step_by(V::LANES) {
            let mut ball = values.get(zero, at).divided(divisors.values.get(zero, at));
            let specials = zero.load(&non_finite[at..]).or(zero.load(&divisors.non_finite[at..]));
            ball.radius = specials.if_zero(ball.radius, zero.splat(f64::NAN));
            zero.store(&mut non_finite[at..]);
            values.set(at, ball);
            ball.nearest_f64().store(&mut nearest[at..]);
        }
    }
}
