//! The fast pass: four operations a term, and the proof of their bound.
//!
//! Each of L lanes keeps two running sums, `high` and `low`. They start at large anchors, so each
//! stays in one binade, where rounding is to a fixed unit. A term x, which may be an exact product,
//! is added thus:
//!
//! ```text
//! next = high + x;   rest = x + (high − next);   high = next;   low = low + rest
//! ```
//!
//! # The bound
//!
//! L is a power of two from 4 up, and each lane takes at most N/L terms, where N is a power of two
//! up to 2^40. For a power of two P, the *window* of P is [P, P + 4P/L), and its anchor is its
//! middle. `high` starts at the anchor of some P ≥ 2^−900, and its unit is u = 2^−52·P. `low` starts
//! at the anchor of Q = N·u/2, and its unit is v = 2^−52·Q. The premise is that **every `next` lies
//! in the window of P**. A caller either ensures that or checks it.
//!
//! 1. `high − next` is exact, as both are multiples of u and less than P apart.
//! 2. `next` is the nearest value to `high + x`, and the values around it are at most u apart. So
//!    r = x + high − next has |r| ≤ u/2, and x = (next − high) + r.
//! 3. `rest` is r rounded, so |rest| ≤ u/2. If x is an f64, r is the error of one addition, which is
//!    always an f64, and `rest` = r. If x is a product, |rest − r| ≤ 2^−55·u, which is v/(4N) and at
//!    most v/16. That holds under gradual underflow too, since it exceeds 2^−1075.
//! 4. While `low` is in the window of Q, a step moves it by at most (u + v)/2, which is below u.
//!    N/L steps move it by less than N·u/L = 2Q/L, so it never leaves the window. Each addition to it
//!    therefore errs by at most v/2.
//! 5. A lane's `high` less its anchor is a multiple of u, and at most 2P/L in size. Any sum of L of
//!    those is at most 2^53·u, so it is exact. The same holds for `low`, with Q and v.
//!
//! So the total of n terms is within **n·v/2** of the two sums, or **n·9v/16** for products. If
//! `low` moved by exactly `rest` at every step, a sum of values lost nothing.
//!
//! An infinite P, a NaN, an infinity or an overflow leaves a sum that is not finite.

use super::ball::Ball;
use super::vector::Vector;

/// The least that [`Term::binade`] gives, which keeps every unit far from underflow.
pub const LEAST_BINADE: f64 = f64::from_bits((1023 - 900) << 52);

/// The least L.
const FEWEST_LANES: usize = 4;

/// A vector of terms.
#[derive(Clone, Copy)]
pub enum Term<V> {
    Value(V),
    Product(V, V),
}

impl<V: Vector> Term<V> {
    #[inline(always)]
    pub fn new<const PRODUCTS: bool>(x: V, y: V) -> Self {
        if PRODUCTS { Self::Product(x, y) } else { Self::Value(x) }
    }

    /// The term plus an addend, rounded once.
    #[inline(always)]
    pub fn plus(self, addend: V) -> V {
        match self {
            Self::Value(x) => x + addend,
            Self::Product(x, y) => x.fused(y, addend),
        }
    }

    #[inline(always)]
    fn rounded(self) -> V {
        match self {
            Self::Value(x) => x,
            Self::Product(x, y) => x * y,
        }
    }

    /// The greater of `least` and the power of two that starts the term's binade, so that the term
    /// is less than twice the result. It is infinite for a term that is not finite.
    #[inline(always)]
    pub fn binade(self, least: V) -> V {
        least.greater(self.rounded().and(least.splat(f64::INFINITY)))
    }

    /// The term if an operand is a NaN or an infinity, and otherwise zero. IEEE addition of such
    /// terms is exact in any order, and is what the contract asks for.
    #[inline(always)]
    #[expect(clippy::eq_op, reason = "x − x is zero only for a finite x")]
    pub fn non_finite_part(self) -> V {
        let probe = match self {
            Self::Value(x) => x - x,
            Self::Product(x, y) => (x - x) + (y - y),
        };
        probe.if_zero(probe, self.rounded())
    }
}

/// The anchors of a pass.
#[derive(Clone, Copy)]
pub struct Anchors<V> {
    pub high: V,
    low: V,
    /// The unit v of `low`.
    pub unit: V,
}

impl<V: Vector> Anchors<V> {
    /// Anchors for L = `lanes` and N = `room`.
    ///
    /// The premise is sure to hold if every term is less than twice `binade`. With P = 2N·binade,
    /// that limit is a multiple of u, so no step of `high` exceeds it. N/L such steps reach P/L,
    /// which is half the way to the window's edge.
    #[inline(always)]
    pub fn new(binade: V, lanes: usize, room: usize) -> Self {
        let (middle, room) = (1.0 + 2.0 / lanes as f64, room as f64);
        let (p, q) = (2.0 * room, room * room * f64::EPSILON);
        Self {
            high: binade * binade.splat(p * middle),
            low: binade * binade.splat(q * middle),
            unit: binade * binade.splat(q * f64::EPSILON),
        }
    }

    /// As [`new`](Self::new), for lanes that take up to `steps` terms each and are never added up.
    #[inline(always)]
    pub fn alone(binade: V, steps: usize) -> Self {
        Self::new(binade, FEWEST_LANES, FEWEST_LANES * steps)
    }

    /// As [`alone`](Self::alone), if no partial sum exceeds `bound` by more than a rounding.
    ///
    /// P is eight times the bound's binade, so the sums reach about half the way to the window's
    /// edge.
    #[inline(always)]
    pub fn for_total(bound: V, steps: usize) -> Self {
        let binade = Term::Value(bound).binade(bound.splat(LEAST_BINADE));
        Self::alone(binade * bound.splat(1.0 / steps as f64), steps)
    }

    /// Whether values were all in the window, given every bit in which one differed from `high`.
    #[inline(always)]
    pub fn kept_window(differences: f64, lanes: usize) -> bool {
        differences.to_bits() >> (f64::MANTISSA_DIGITS + 1 - lanes.ilog2()) == 0
    }

    /// The bound for this many terms.
    #[inline(always)]
    pub fn radius<const PRODUCTS: bool>(self, terms: usize) -> V {
        self.unit * self.unit.splat(terms as i64 as f64 * if PRODUCTS { 9.0 / 16.0 } else { 0.5 })
    }
}

impl Anchors<f64> {
    /// The same anchors in every lane.
    #[inline(always)]
    pub fn spread<V: Vector>(self, zero: V) -> Anchors<V> {
        let Self { high, low, unit } = self;
        Anchors { high: zero.splat(high), low: zero.splat(low), unit: zero.splat(unit) }
    }
}

/// The running sums of some lanes.
#[derive(Clone, Copy)]
pub struct Pass<V> {
    pub high: V,
    pub low: V,
}

impl<V: Vector> Pass<V> {
    #[inline(always)]
    pub fn new(anchors: Anchors<V>) -> Self {
        Self { high: anchors.high, low: anchors.low }
    }

    /// Adds a term. For a value, the result is zero only if nothing was lost. A caller that ignores
    /// it does not pay for it.
    #[inline(always)]
    pub fn add(&mut self, term: Term<V>) -> V {
        let Self { high, low } = *self;
        self.high = term.plus(high);
        let rest = term.plus(high - self.high);
        self.low = low + rest;
        rest.xor(self.low - low)
    }

    /// The sums less their anchors, with the radius that the caller found.
    #[inline(always)]
    pub fn ball(self, anchors: Anchors<V>, radius: V) -> Ball<V> {
        Ball { high: self.high - anchors.high, low: self.low - anchors.low, radius }
    }
}
