//! The pass along a block of neighbouring terms of one result.
//!
//! All lanes share their anchors, so that they add up exactly. The anchors come from a guess at the
//! terms' size. A wrong guess costs only time: the block is measured and added again.

use super::ball::Ball;
use super::pass::{Anchors, LEAST_BINADE, Pass, Term};
use super::vector::{Element, Job, Vector};
use crate::prefetch::prefetch;

/// The most terms under one pair of anchors. Doubling it would cost two bits of precision.
pub const BLOCK: usize = 2048;
/// The vectors in flight, which hide the latency of an addition.
const CHAINS: usize = 4;
/// The bytes to prefetch ahead, which keep memory busy while a block's lanes are added up.
const AHEAD: usize = 6144;

/// The values of `x`, or their products with `y`, which is as long.
#[derive(Clone, Copy)]
pub struct Block<'a, T, const PRODUCTS: bool> {
    pub x: &'a [T],
    pub y: &'a [T],
}

/// The binade that the last block was added under, which the next is likely to share.
#[derive(Clone, Copy, Debug, Default)]
pub struct Guess(Option<f64>);

/// The ball of a block, whose `high` is not finite if no anchors suit it.
pub struct FitOne<'a, T, const PRODUCTS: bool> {
    pub block: Block<'a, T, PRODUCTS>,
    /// Whether to notice if nothing is lost.
    pub watches: bool,
    pub guess: &'a mut Guess,
}

impl<T: Element, const PRODUCTS: bool> Job for FitOne<'_, T, PRODUCTS> {
    type Output = Ball;

    #[inline(always)]
    fn run<V: Vector>(self, zero: V) -> Ball {
        self.block.fit(zero, self.watches, false, self.guess)
    }
}

/// The balls of equally long blocks, each of which belongs to another result.
pub struct FitEach<'a, T, const PRODUCTS: bool> {
    pub x: &'a [&'a [T]],
    pub y: &'a [&'a [T]],
    pub balls: &'a mut [Ball],
    pub guess: &'a mut Guess,
}

impl<T: Element, const PRODUCTS: bool> Job for FitEach<'_, T, PRODUCTS> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self, zero: V) {
        let (len, mut guess) = (self.x.first().map_or(0, |x| x.len()), *self.guess);
        for ((x, y), ball) in self.x.iter().zip(self.y).zip(self.balls) {
            let block = Block::<T, PRODUCTS> { x: &x[..len], y: &y[..len] };
            *ball = block.fit(zero, true, true, &mut guess);
        }
        *self.guess = guess;
    }
}

/// The sum of a block's terms that are not finite.
pub struct NonFinitePart<'a, T, const PRODUCTS: bool>(pub Block<'a, T, PRODUCTS>);

impl<T: Element, const PRODUCTS: bool> Job for NonFinitePart<'_, T, PRODUCTS> {
    type Output = f64;

    #[inline(always)]
    #[rustfmt::skip]
    fn run<V: Vector>(self, zero: V) -> f64 {
        let mut totals = [zero; CHAINS];
        self.0.for_each(zero, #[inline(always)] |chain, term| {
            totals[chain] = totals[chain] + term.non_finite_part();
        });
        combine(totals, V::add).first()
    }
}

impl<T: Element, const PRODUCTS: bool> Block<'_, T, PRODUCTS> {
    #[inline(always)]
    fn fit<V: Vector>(
        self,
        zero: V,
        watches: bool,
        is_new_result: bool,
        guess: &mut Guess,
    ) -> Ball {
        let mut guessed = guess.0;
        loop {
            let binade = match guessed {
                Some(binade) => zero.splat(binade),
                None => self.binade(zero),
            };
            let ball = self.pass(binade, watches);
            // A guess from another result may be far too large, which leaves a useless bound.
            let is_coarse =
                is_new_result && ball.radius > ball.high.abs() * (f64::EPSILON / 1024.0);
            if guessed.take().is_none() || ball.high.is_finite() && !is_coarse {
                guess.0 = ball.high.is_finite().then_some(binade.first());
                return ball;
            }
        }
    }

    /// The ball under the anchors of a binade. Its `high` is not finite if they were too small.
    #[inline(always)]
    pub fn pass<V: Vector>(self, binade: V, watches: bool) -> Ball {
        assert!(self.x.len() <= BLOCK);
        match (watches && !PRODUCTS, V::LANES) {
            (false, _) => self.pass_in_chains::<V, false, CHAINS>(binade),
            (true, 1) => self.pass_in_chains::<V, true, CHAINS>(binade),
            // Watching has enough other work to hide the latency, and needs the registers.
            (true, _) => self.pass_in_chains::<V, true, 2>(binade),
        }
    }

    #[inline(always)]
    #[rustfmt::skip]
    fn pass_in_chains<V: Vector, const WATCHES: bool, const N: usize>(self, binade: V) -> Ball {
        let (zero, lanes) = (binade.splat(0.0), N * V::LANES);
        let room = self.x.len().max(CHAINS * V::LANES).next_power_of_two();
        let anchors = Anchors::new(binade, lanes, room);
        let (mut passes, mut differences, mut lost) = ([Pass::new(anchors); N], zero, zero);
        self.for_each(zero, #[inline(always)] |chain, term| {
            lost = lost.or(passes[chain % N].add(term));
            differences = differences.or(passes[chain % N].high.xor(anchors.high));
        });

        // Adding −0 changes nothing, so the compiler leaves out the chains that are not used.
        let (mut highs, mut lows) = ([binade.splat(-0.0); CHAINS], [binade.splat(-0.0); CHAINS]);
        for (chain, pass) in passes.into_iter().enumerate() {
            Ball { high: highs[chain], low: lows[chain], .. } = pass.ball(anchors, zero);
        }
        let (high, low) = (combine(highs, V::add).first(), combine(lows, V::add).first());
        if !Anchors::<V>::kept_window(differences.spread(V::or).first(), lanes) {
            return Ball::unknown();
        }
        if !WATCHES || lost.spread(V::or).first() != 0.0 {
            return Ball { high, low, radius: anchors.radius::<PRODUCTS>(self.x.len()).first() };
        }
        // The anchors hide the sign of a zero.
        let is_minus_zero = self.x.iter().all(|&x| x.into().to_bits() == (-0f64).to_bits());
        Ball { high: if is_minus_zero { -0.0 } else { high }, low, radius: 0.0 }
    }

    /// The binade of the largest term, in every lane.
    #[inline(always)]
    #[rustfmt::skip]
    pub fn binade<V: Vector>(self, zero: V) -> V {
        let mut found = [zero.splat(LEAST_BINADE); CHAINS];
        self.for_each(zero, #[inline(always)] |chain, term| found[chain] = term.binade(found[chain]));
        combine(found, V::greater)
    }

    /// Deals the terms to the chains in turn. The last vector is filled up with zeros.
    #[inline(always)]
    fn for_each<V: Vector>(self, zero: V, mut visit: impl FnMut(usize, Term<V>)) {
        let step = CHAINS * V::LANES;
        let y = if PRODUCTS { &self.y[..self.x.len()] } else { self.x };
        let (xs, ys) = (self.x.chunks_exact(step), y.chunks_exact(step));
        let (x_rest, y_rest) = (xs.remainder(), ys.remainder());
        for (x, y) in xs.zip(ys) {
            for chain in 0..CHAINS {
                let (x, y) = (&x[chain * V::LANES..], &y[chain * V::LANES..]);
                if (chain * V::LANES * size_of::<T>()).is_multiple_of(64) {
                    prefetch(x.as_ptr().wrapping_byte_add(AHEAD));
                    if PRODUCTS {
                        prefetch(y.as_ptr().wrapping_byte_add(AHEAD));
                    }
                }
                visit(chain, Term::new::<PRODUCTS>(zero.load(x), zero.load(y)));
            }
        }
        let whole = x_rest.len() / V::LANES;
        for chain in 0..CHAINS - 1 {
            if chain < whole {
                let (x, y) = (&x_rest[chain * V::LANES..], &y_rest[chain * V::LANES..]);
                visit(chain, Term::new::<PRODUCTS>(zero.load(x), zero.load(y)));
            }
        }
        let (x, y) = (&x_rest[whole * V::LANES..], &y_rest[whole * V::LANES..]);
        if !x.is_empty() {
            visit(CHAINS - 1, Term::new::<PRODUCTS>(zero.load_some(x), zero.load_some(y)));
        }
    }
}

/// Combines every lane of every chain.
#[inline(always)]
fn combine<V: Vector>([a, b, c, d]: [V; CHAINS], pair: impl Fn(V, V) -> V) -> V {
    pair(pair(a, b), pair(c, d)).spread(pair)
}
