//! Double words that know their error, in arithmetic without branches.
//!
//! Every step on the centre is error-free, or adds what it lost to the radius. An overflow, or a
//! term that is not finite, leaves a NaN, which proves nothing.
//!
//! A radius is itself rounded. It is made by sums and products of numbers that are not negative, so
//! each rounding shrinks it by at most one part in 2^53, and [`scaled`] covers underflow. A result
//! takes at most four such roundings for each of its 2^48 terms, which shrink it by less than an
//! eighth in all. [`MARGIN`] makes up for that.

use super::pass::Term;
use super::vector::Vector;
use crate::format::convert;
use crate::residual::unordered_sum as two_sum;
use crate::{Format, FormatId, Rounding};

/// The most terms behind a ball.
pub const MOST_TERMS: u64 = 1 << 48;
/// The factor that turns a computed radius into a sure one.
const MARGIN: f64 = 1.25;
/// Below this, a product's residual may underflow.
const LEAST_EXACT_PRODUCT: f64 = f64::from_bits((1023 - 968) << 52);

/// A real number that is within `radius` of `high + low`, but for the radius's own roundings.
#[derive(Clone, Copy, Debug)]
pub struct Ball<V = f64> {
    /// The leading part of the centre. If the number is zero, this has its sign.
    pub high: V,
    /// The rest of the centre.
    pub low: V,
    /// Zero if the centre is the number itself.
    pub radius: V,
}

impl<V: Vector> Ball<V> {
    /// A ball of one number.
    #[inline(always)]
    pub fn exactly(value: V) -> Self {
        Self { high: value, low: value.splat(0.0), radius: value.splat(0.0) }
    }

    /// Only −0 added to −0 is −0, so `high` gives a zero total the sign that the contract does.
    #[inline(always)]
    fn plus_value(self, term: V) -> Self {
        let (high, carry) = two_sum(self.high, term);
        Self { high, ..self }.plus_small(carry)
    }

    #[inline(always)]
    pub(super) fn plus_small(self, term: V) -> Self {
        let (low, lost) = two_sum(self.low, term);
        Self { low, ..self }.widened(lost.magnitude())
    }

    #[inline(always)]
    fn widened(self, by: V) -> Self {
        Self { radius: self.radius + by, ..self }
    }

    #[inline(always)]
    fn plus_product(self, a: V, b: V) -> Self {
        let (zero, product) = (a.splat(0.0), a * b);
        let (least, tiny) = (a.splat(LEAST_EXACT_PRODUCT), a.splat(f64::MIN_POSITIVE));
        let underflow = product.magnitude().if_less(least, tiny, zero);
        let underflow = a.if_zero(zero, b.if_zero(zero, underflow));
        self.plus_value(product).plus_small(a.fused(b, -product)).widened(underflow)
    }

    /// Adds a term with care: in about 106 bits of the running sum, and with the true loss as the
    /// radius.
    #[inline(always)]
    pub(super) fn plus(self, term: Term<V>) -> Self {
        match term {
            Term::Value(x) => self.plus_value(x),
            Term::Product(x, y) => self.plus_product(x, y),
        }
    }

    #[inline(always)]
    pub(super) fn merged(self, other: Self) -> Self {
        self.plus_value(other.high).plus_small(other.low).widened(other.radius)
    }

    /// `n·squares − self²`, which is `n` times the sum of squared deviations.
    #[inline(always)]
    pub(super) fn scatter(self, squares: Self, n: V) -> Self {
        let Self { high, low, radius } = self.normalized();
        // Moving a number by r moves its square by at most 2r times the largest size on the way.
        let spread = scaled(radius, n.splat(2.0) * self.reach()) + n * squares.radius;
        (Self::exactly(n.splat(0.0)).widened(spread))
            .plus_product(n, squares.high)
            .plus_product(-high, high)
            .plus_product(n, squares.low)
            .plus_product(n.splat(-2.0) * high, low)
            .plus_product(-low, low)
    }

    /// The product. Moving each factor moves it by at most that much times the other's reach.
    #[inline(always)]
    pub(super) fn times(self, other: Self) -> Self {
        let (a, b) = (self.normalized(), other.normalized());
        let spread = scaled(a.radius, b.reach()) + scaled(b.radius, a.reach());
        (Self::exactly(a.high.splat(0.0)).widened(spread))
            .plus_product(a.high, b.high)
            .plus_product(a.high, b.low)
            .plus_product(a.low, b.high)
            .plus_product(a.low, b.low)
    }

    #[inline(always)]
    pub(super) fn negated(self) -> Self {
        Self { high: -self.high, low: -self.low, ..self }
    }

    /// The inverse of a number s, by |1/s − w| = |1 − s·w| / |s|. It says nothing
    /// unless the radius is small enough to keep |s| above half the centre.
    #[inline(always)]
    pub(super) fn inverse(self) -> Self {
        let (divisor, number) = (self.normalized(), |value| self.high.splat(value));
        let high = number(1.0) / divisor.high;
        let rest = divisor.times(Self::exactly(-high)).plus_value(number(1.0));
        let low = (rest.high + rest.low) * high;
        let rest = rest.merged(divisor.times(Self::exactly(-low)));
        let radius = scaled(rest.reach(), number(2.0) * high.magnitude());
        let (margin, size) = (number(4.0) * divisor.radius, divisor.high.magnitude());
        Self { high, low, radius: margin.if_less(size, radius, number(f64::NAN)) }
    }

    /// The quotient by a number that is surely not zero. An exact zero keeps its sign.
    #[inline(always)]
    pub(super) fn divided(self, divisor: Self) -> Self {
        let (inverse, reach) = (divisor.inverse(), self.reach());
        let Self { high, low, radius } = self.times(inverse).normalized();
        let high = reach.if_zero(self.normalized().high * inverse.high, high);
        Self { high, low, radius: reach.if_zero(reach * inverse.radius, radius) }
    }

    /// The quotient by a whole number from 1 to 2^53, in two steps of long division. The remainder
    /// of each is a multiple of its quotient's unit, and at most n/2 of them, so it is exact.
    #[inline(always)]
    pub(super) fn over(self, n: V) -> Self {
        let dividend = self.normalized();
        let high = dividend.high / n;
        let (rest, lost) = two_sum(high.fused(-n, dividend.high), dividend.low);
        let low = rest / n;
        let left = dividend.radius + lost.magnitude() + low.fused(-n, rest).magnitude();
        Self { high, low, radius: scaled(left, n.splat(1.0) / n) }
    }

    /// The root of a number that is not negative, by |√s − w| ≤ |s − w²| / w.
    #[inline(always)]
    pub(super) fn sqrt(self) -> Self {
        let square = self.normalized();
        let (high, number) = (square.high.root(), |value| square.high.splat(value));
        let inverse = number(1.0) / high.greater(number(f64::MIN_POSITIVE));
        let rest = square.plus_product(-high, high);
        let low = (rest.high + rest.low) * number(0.5) * inverse;
        let rest = rest.plus_product(number(-2.0) * high, low).plus_product(-low, low);
        let about_zero = square.radius.if_zero(square.radius, number(f64::NAN));
        Self { high, low, radius: high.if_zero(about_zero, scaled(rest.reach(), inverse)) }
    }

    /// With `high` the nearest f64 to the centre.
    #[inline(always)]
    pub(super) fn normalized(self) -> Self {
        let (high, low) = two_sum(self.high, self.low);
        Self { high: self.low.if_zero(self.high, high), low, ..self }
    }

    /// The f64 nearest to the number in this normalized ball, or a NaN if that is in doubt.
    #[inline(always)]
    pub(super) fn nearest_f64(self) -> V {
        let (Self { high, low, .. }, margin) = (self, self.margin());
        let (above, below) = (high + (low + margin) - high, high + (low - margin) - high);
        (above.magnitude() + below.magnitude()).if_zero(high, high.splat(f64::NAN))
    }

    /// A sure radius. The second part keeps it from being rounded away when it is added to `low`.
    #[inline(always)]
    fn margin(self) -> V {
        let Self { low, radius, .. } = self;
        let margin = low.splat(MARGIN) * (radius + low.magnitude() * low.splat(f64::EPSILON));
        radius.if_zero(radius, margin)
    }

    /// The radius of a ball about zero that holds this one.
    #[inline(always)]
    fn reach(self) -> V {
        (self.high + self.low).magnitude() + self.radius
    }
}

/// `radius · factor`, which does not underflow to less than that, or to a claim of exactness.
#[inline(always)]
fn scaled<V: Vector>(radius: V, factor: V) -> V {
    radius.if_zero(radius, radius * factor + radius.splat(f64::MIN_POSITIVE))
}

impl Ball {
    /// A ball that says nothing.
    #[cold]
    pub(super) fn unknown() -> Self {
        Self::exactly(f64::NAN)
    }

    /// The sum of two balls, for a total that may grow by many more balls. Normalizing keeps
    /// room in `low` for their last bits.
    #[inline(always)]
    #[must_use]
    pub fn joined(self, other: Self) -> Self {
        let Self { high, low, radius } = self;
        let is_empty = (high.to_bits(), low, radius) == ((-0f64).to_bits(), 0.0, 0.0);
        if is_empty { other } else { self.merged(other).normalized() }
    }

    /// Uses the knowledge that the number is a multiple of a power of two, and is not −0. If the
    /// ball holds only one such multiple, it becomes exact.
    #[must_use]
    pub fn on_grid(self, unit: f64) -> Self {
        let Self { high, low, radius } = self.normalized();
        if !(unit.is_normal() && 4.0 * radius < unit) {
            return self;
        }
        let snap = |x: f64| match x.abs() * f64::EPSILON < unit {
            true => num_traits::Float::round(x / unit) * unit,
            false => x,
        };
        Self { high: snap(high) + 0.0, low: snap(high - snap(high) + low), radius: 0.0 }
    }

    /// As [`round`](Self::round) to nearest, for any ball.
    #[inline(always)]
    pub(super) fn nearest<G: Format>(self) -> Option<G> {
        let Self { high, low, radius } = self;
        // A short sum is usually exact, and then the processor's own addition rounds it.
        if G::ID == FormatId::F64 && radius == 0.0 && high.is_finite() {
            return Some(G::from_raw(low.if_zero(high, high + low).to_bits()));
        }
        self.normalized().round(Rounding::Nearest)
    }

    /// The number rounded, if the whole of this normalized ball rounds alike. Rounding is
    /// monotonic, so it is enough that both ends do.
    #[inline(always)]
    pub fn round<G: Format>(self, rounding: Rounding) -> Option<G> {
        let Self { high, low, radius } = self;
        // Rounding down gives a zero a sign of its own, which a ball does not track.
        if rounding == Rounding::Down && high == 0.0 {
            return None;
        }
        if G::ID == FormatId::F64 {
            return self.round_to_f64(rounding).map(|value| G::from_raw(value.to_bits()));
        }
        // Each end is moved outward by more than its own rounding can bring it back.
        let reach = low.abs() + radius;
        let reach = reach.if_zero(0.0, MARGIN * (reach + high.abs() * f64::EPSILON));
        // Subtracting zero keeps the sign of a zero, where adding it would not.
        let (below, above) = (high - reach, -(-high - reach));
        let (below, above) = (narrow::<G>(below, rounding)?, narrow::<G>(above, rounding)?);
        (reach.is_finite() & (below.to_raw() == above.to_raw())).then_some(below)
    }

    #[inline(always)]
    fn round_to_f64(self, rounding: Rounding) -> Option<f64> {
        let Self { high, low, radius } = self;
        let is_nearest = !self.nearest_f64().is_nan();
        let is_upward = match rounding {
            Rounding::Nearest => return is_nearest.then_some(high),
            Rounding::Down => false,
            Rounding::Up => true,
            Rounding::TowardZero => high < 0.0,
        };
        let value = match is_upward {
            true if low > 0.0 => high.next_up(),
            false if low < 0.0 => high.next_down(),
            _ => high,
        };
        (is_nearest && (radius == 0.0 || low.abs() > self.margin())).then_some(value)
    }
}

/// Rounds by the processor's own conversion where there is one. Returns `None` if `G` lacks the
/// rounding.
#[inline(always)]
fn narrow<G: Format>(x: f64, rounding: Rounding) -> Option<G> {
    if G::ID == FormatId::F32 && rounding == Rounding::Nearest {
        return Some(G::from_raw((x as f32).to_raw()));
    }
    convert(x, rounding).ok().map(|rounded| rounded.value)
}
