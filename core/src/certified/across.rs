//! The passes across many results, each of which has a lane to itself.
//!
//! The results may differ widely in size, so each lane gets its own anchors. They are measured, a
//! few terms at a time, and need no check.

use super::ball::Ball;
use super::balls::{Balls, WIDTH};
use super::pass::{Anchors, LEAST_BINADE, Pass, Term};
use super::vector::{Element, Vector};
use crate::prefetch::prefetch;

/// The most rows in a [`Tile`].
pub const DEPTH: usize = 16;
/// The vectors in flight, which hide the latency of an addition.
const CHAINS: usize = 4;
/// The bytes to prefetch ahead in each row.
const AHEAD: usize = 2048;

/// How precisely a tile is added.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// In plain f64, which is enough for terms and results in narrower formats. It applies to
    /// shared factors alone, and the terms must have been widened.
    Rough,
    /// By the fast pass.
    Fast,
    /// In about twice the time. The bound is what was truly lost, so it settles products that cancel
    /// or tie, and terms that span more bits.
    WithCare,
}

/// Up to [`DEPTH`] rows of one length, each with a term of every result.
#[derive(Clone, Copy, Debug)]
pub struct Tile<'a, T> {
    /// The values, or the first factors.
    pub x: &'a [&'a [T]],
    /// The second factors. For a statistic, they are `x` again.
    pub y: &'a [&'a [T]],
    /// Whether each row of `y` is one factor, which every result shares.
    pub is_shared: bool,
    /// The elements from one row to the next, in `x` and in `y`. They serve only to prefetch.
    pub strides: [isize; 2],
}

impl<T: Element> Tile<'_, T> {
    /// Adds the values or the products to the balls, and any that are not finite to `non_finite`.
    #[inline(always)]
    pub(super) fn add_to<V: Vector, const PRODUCTS: bool, const SHARED: bool>(
        self,
        zero: V,
        precision: Precision,
        balls: &mut Balls,
        non_finite: &mut [f64; WIDTH],
    ) {
        assert!(self.x.len() <= DEPTH && self.x.len() == self.y.len());
        let width = self.width();
        let (mut at, mut probe) = (0, zero);
        while at + CHAINS * V::LANES <= width {
            probe =
                probe.or(self.add_lanes::<V, PRODUCTS, SHARED, CHAINS>(zero, precision, at, balls));
            at += CHAINS * V::LANES;
        }
        while at < width {
            probe = probe.or(self.add_lanes::<V, PRODUCTS, SHARED, 1>(zero, precision, at, balls));
            at += V::LANES;
        }
        if probe.spread(V::or).first() != 0.0 {
            self.add_non_finite::<V, PRODUCTS, SHARED>(zero, width, non_finite);
        }
    }

    /// Adds `N` vectors of lanes. The result is zero if all their terms were finite.
    #[inline(always)]
    #[rustfmt::skip]
    fn add_lanes<V: Vector, const PRODUCTS: bool, const SHARED: bool, const N: usize>(
        self,
        zero: V,
        precision: Precision,
        at: usize,
        balls: &mut Balls,
    ) -> V {
        let (mut totals, ahead) = ([Ball::exactly(-zero); N], self.ahead(at, N * V::LANES));
        if precision == Precision::WithCare {
            self.for_each::<V, PRODUCTS, SHARED, N>(zero, at, Some(ahead), #[inline(always)] |chain, term| {
                totals[chain] = totals[chain].plus(term);
            });
        } else if SHARED && precision == Precision::Rough {
            self.for_each::<V, PRODUCTS, SHARED, N>(zero, at, Some(ahead), #[inline(always)] |chain, term| {
                let Ball { high, radius, .. } = &mut totals[chain];
                *high = term.plus(*high);
                *radius = *radius + high.magnitude();
            });
            // Each addition errs by at most 2^−53 of its result, and narrow products cannot
            // underflow. The least normal number withholds a claim on the sign of a zero.
            let (share, least) = (zero.splat(f64::EPSILON / 2.0), zero.splat(f64::MIN_POSITIVE));
            totals.iter_mut().for_each(#[inline(always)] |it| it.radius = it.radius.fused(share, least));
        } else {
            totals = self.pass::<V, PRODUCTS, SHARED, N>(zero, at, ahead);
        }
        let mut probe = zero;
        for (chain, total) in totals.into_iter().enumerate() {
            let at = at + chain * V::LANES;
            balls.set(at, balls.get(zero, at).merged(total));
            probe = probe.or(total.high * zero);
        }
        probe
    }

    /// What to prefetch in each operand, while `lanes` lanes from `at` on are added.
    #[inline(always)]
    fn ahead(self, at: usize, lanes: usize) -> [Prefetch<T>; 2] {
        let (width, distance) = (self.width(), AHEAD / size_of::<T>());
        let ahead = |rows: &[&[T]], stride: isize| {
            let own = rows[0].as_ptr();
            let next = own.wrapping_offset(stride.wrapping_mul(rows.len() as isize));
            // Short rows without gaps are quickest to fetch in the order of their addresses.
            if stride == width as isize && width < 3 * distance {
                return Prefetch { next: next.wrapping_add(at * rows.len()), step: lanes as isize };
            }
            let next = match at + distance.min(width) {
                lane if lane < width => own.wrapping_add(lane),
                lane => next.wrapping_add(lane - width),
            };
            Prefetch { next, step: stride }
        };
        [ahead(self.x, self.strides[0]), ahead(self.y, self.strides[1])]
    }

    #[inline(always)]
    fn width(self) -> usize {
        self.x.first().map_or(0, |row| row.len())
    }

    #[inline(always)]
    #[rustfmt::skip]
    fn pass<V: Vector, const PRODUCTS: bool, const SHARED: bool, const N: usize>(
        self,
        zero: V,
        at: usize,
        ahead: [Prefetch<T>; 2],
    ) -> [Ball<V>; N] {
        let (mut binades, mut signs) = ([zero.splat(LEAST_BINADE); N], [zero.splat(-0.0); N]);
        self.for_each::<V, PRODUCTS, SHARED, N>(zero, at, None, #[inline(always)] |chain, term| {
            binades[chain] = term.binade(binades[chain]);
            signs[chain] = match term {
                Term::Value(x) => signs[chain].and(x),
                Term::Product(..) => zero,
            };
        });

        let mut anchors = [Anchors::alone(zero, DEPTH); N];
        // There are too few registers for each chain to watch alone, so a loss counts for them all.
        let (mut passes, mut lost) = ([Pass::new(anchors[0]); N], zero);
        for chain in 0..N {
            anchors[chain] = Anchors::alone(binades[chain], DEPTH);
            passes[chain] = Pass::new(anchors[chain]);
        }
        self.for_each::<V, PRODUCTS, SHARED, N>(zero, at, Some(ahead), #[inline(always)] |chain, term| {
            lost = lost.or(passes[chain].add(term));
        });

        let mut balls = [Ball::exactly(zero); N];
        for (chain, ball) in balls.iter_mut().enumerate() {
            let radius = anchors[chain].radius::<PRODUCTS>(self.x.len());
            let radius = if PRODUCTS { radius } else { lost.if_zero(zero, radius) };
            *ball = passes[chain].ball(anchors[chain], radius);
            // If every term has a minus sign, so has their sum, even when it is zero.
            ball.high = ball.high.or(signs[chain]);
        }
        balls
    }

    #[inline(always)]
    #[rustfmt::skip]
    fn add_non_finite<V: Vector, const PRODUCTS: bool, const SHARED: bool>(self, zero: V, width: usize, totals: &mut [f64]) {
        for at in (0..width).step_by(V::LANES) {
            let mut total = zero.load(&totals[at..]);
            self.for_each::<V, PRODUCTS, SHARED, 1>(zero, at, None, #[inline(always)] |_, term| {
                total = total + term.non_finite_part();
            });
            total.store(&mut totals[at..]);
        }
    }

    /// Visits `N` vectors of each row. A lone vector may reach past the end, and finds zeros there.
    #[inline(always)]
    fn for_each<V: Vector, const PRODUCTS: bool, const SHARED: bool, const N: usize>(
        self,
        zero: V,
        at: usize,
        mut ahead: Option<[Prefetch<T>; 2]>,
        mut visit: impl FnMut(usize, Term<V>),
    ) {
        for (&x, &y) in self.x.iter().zip(self.y) {
            let y = if PRODUCTS { y } else { x };
            if let Some([x, y]) = &mut ahead {
                x.fetch(N * V::LANES);
                if PRODUCTS && !SHARED {
                    y.fetch(N * V::LANES);
                }
            }
            let range = if N == 1 { at..x.len() } else { at..at + N * V::LANES };
            let (x, y) = (&x[range.clone()], if SHARED { y } else { &y[range] });
            for chain in 0..N {
                let x = zero.load_some(&x[chain * V::LANES..]);
                let y = match SHARED {
                    true => zero.splat(y[0].into()),
                    false => zero.load_some(&y[chain * V::LANES..]),
                };
                visit(chain, Term::new::<PRODUCTS>(x, y));
            }
        }
    }
}

/// A stream of hints to the cache, with one for each row that is added.
#[derive(Clone, Copy)]
struct Prefetch<T> {
    next: *const T,
    step: isize,
}

impl<T> Prefetch<T> {
    #[inline(always)]
    fn fetch(&mut self, elements: usize) {
        for line in (0..elements).step_by(64 / size_of::<T>()) {
            prefetch(self.next.wrapping_add(line));
        }
        self.next = self.next.wrapping_offset(self.step);
    }
}
