//! Rounds many fractions of long integers at once, in vectors.
//!
//! A numerator is cut into digits that an f64 holds, and those are added from the highest. The ball
//! then goes through the same division and root as any other statistic's.

use super::ball::Ball;
use super::vector::{Job, Vector, dispatch};
use crate::exact::Kernel;
use crate::residual::ordered_sum as fast_two_sum;

/// The most fractions in one call.
pub const FRACTIONS: usize = 256;

/// Numbers `numerator / divisor`, or their roots, each times a power of two.
#[derive(Clone, Debug)]
#[repr(align(64))]
pub struct Fractions {
    /// The words of each numerator, from the lowest: two in two's complement, or four with no sign.
    pub words: [[u64; FRACTIONS]; 4],
    /// From 1 to 2^52.
    pub divisors: [u64; FRACTIONS],
    /// The exponent of each power of two, within [`MOST_EXPONENT`](Self::MOST_EXPONENT) of zero.
    pub exponents: [i64; FRACTIONS],
}

/// What is made of each numerator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// It has two words, and the divisor is ignored.
    Whole,
    /// It has two words.
    Short,
    /// It has four words.
    Long,
    /// As `Long`, and the root is taken before the power of two.
    Root,
}

impl Fractions {
    /// This keeps every result within the normal range, so that its scaling is exact.
    pub const MOST_EXPONENT: i32 = 760;

    /// Any of its places may be rounded, since each has a divisor.
    pub const ZERO: Self = Self { words: [[0; _]; _], divisors: [1; _], exponents: [0; _] };

    /// The f64 nearest to each of the first `len`, or a NaN if that is in doubt. With `for_f32` it
    /// is also a NaN unless rounding it again gives the nearest f32.
    pub fn nearest(
        &self,
        kernel: Kernel,
        form: Form,
        for_f32: bool,
        len: usize,
        out: &mut [f64; FRACTIONS],
    ) {
        dispatch(kernel, Nearest { fractions: self, form, for_f32, len, out });
    }

    /// The normalized ball of some fractions, before their powers of two.
    #[inline(always)]
    pub fn ball<V: Vector>(&self, zero: V, form: Form, at: usize) -> Ball<V> {
        let numerator = match form {
            Form::Whole => return self.short(zero, at).normalized(),
            Form::Short => self.short(zero, at),
            Form::Long | Form::Root => self.long(zero, at),
        };
        let quotient = numerator.over(digit(zero, &self.divisors[at..], 0, |divisor| divisor));
        if form == Form::Root { quotient.sqrt() } else { quotient }.normalized()
    }

    #[inline(always)]
    #[rustfmt::skip]
    fn scales<V: Vector>(&self, zero: V, at: usize) -> V {
        let exponents = &self.exponents[at..][..V::LANES];
        zero.with_lanes(#[inline(always)] |lane| power(exponents[lane]))
    }

    /// Three digits of 43 bits. Each is less than the sum of those before it, or that is zero, so its
    /// carry is exact. The radius is what was truly lost, so that a tie can be settled.
    #[inline(always)]
    #[rustfmt::skip]
    fn short<V: Vector>(&self, zero: V, at: usize) -> Ball<V> {
        const MASK: u64 = (1 << 43) - 1;
        let (lows, highs) = (&self.words[0][at..][..V::LANES], &self.words[1][at..][..V::LANES]);
        // Flipping the sign bit adds 2^127, which is taken off again.
        let top = digit(zero, highs, 86, #[inline(always)] |high| (high ^ 1 << 63) >> 22) - zero.splat(power(127));
        let middle = digit(zero, highs, 64, #[inline(always)] |high| high & MASK >> 21)
            + digit(zero, lows, 43, #[inline(always)] |low| low >> 43);
        let bottom = digit(zero, lows, 0, #[inline(always)] |low| low & MASK);
        let (upper, low) = fast_two_sum(top, middle);
        let (high, carry) = fast_two_sum(upper, bottom);
        Ball { high, low, radius: zero }.plus_small(carry)
    }

    /// Eight digits of 32 bits, whose carries are exact too. A carry is at most 2^−53 of the total,
    /// so the additions of the seven lose less than 2^−100 of it.
    #[inline(always)]
    #[rustfmt::skip]
    fn long<V: Vector>(&self, zero: V, at: usize) -> Ball<V> {
        let (mut high, mut low) = (zero, zero);
        for place in (0..8).rev() {
            let (words, shift) = (&self.words[place / 2][at..], place % 2 * 32);
            let next = digit(zero, words, 32 * place as i64, #[inline(always)] |word| word >> shift & 0xFFFF_FFFF);
            let (sum, carry) = fast_two_sum(high, next);
            (high, low) = (sum, low + carry);
        }
        Ball { high, low, radius: high * zero.splat(power(-100)) }
    }
}

/// An integer below 2^52 from each word, times a power of two. It goes into the fraction of an f64,
/// since not every instruction set converts integers of 64 bits.
#[inline(always)]
#[rustfmt::skip]
fn digit<V: Vector>(zero: V, words: &[u64], exponent: i64, part: impl Fn(u64) -> u64) -> V {
    let (words, base) = (&words[..V::LANES], power(exponent + 52));
    zero.with_lanes(#[inline(always)] |lane| f64::from_bits(part(words[lane]) | base.to_bits())) - zero.splat(base)
}

#[inline(always)]
fn power(exponent: i64) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

struct Nearest<'a> {
    fractions: &'a Fractions,
    form: Form,
    for_f32: bool,
    len: usize,
    out: &'a mut [f64; FRACTIONS],
}

impl Job for Nearest<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self, zero: V) {
        let Self { fractions, form, for_f32, len, out } = self;
        let places = (0..len.min(FRACTIONS)).step_by(V::LANES);
        if form == Form::Whole && !for_f32 {
            for at in places {
                (nearest_whole(fractions.short(zero, at)) * fractions.scales(zero, at))
                    .store(&mut out[at..]);
            }
            return;
        }
        for at in places {
            let ball = fractions.ball(zero, form, at);
            let nearest = ball.nearest_f64() * fractions.scales(zero, at);
            if for_f32 { unless_f32_tie(nearest, ball) } else { nearest }.store(&mut out[at..]);
        }
    }
}

/// A shorter way for a running sum. `low` is two carries added and rounded, and a tie is within an
/// ulp of `high`, at a distance with few bits. So that rounding can reach a tie, but not cross one.
#[inline(always)]
fn nearest_whole<V: Vector>(Ball { high, low, radius }: Ball<V>) -> V {
    let nearest = high + low;
    radius.if_zero(nearest, last_bits(low, 32).if_zero(low.splat(f64::NAN), nearest))
}

/// The last bits of each fraction, in units of 2^−52.
#[inline(always)]
fn last_bits<V: Vector>(x: V, count: u32) -> V {
    x.and(x.splat(f64::from_bits((1 << count) - 1))).or(x.splat(1.0)) - x.splat(1.0)
}

/// A second rounding errs only if the first one moved the number onto a tie. A subnormal f32 has its
/// ties elsewhere, so it is trusted only if the first one moved nothing.
#[inline(always)]
fn unless_f32_tie<V: Vector>(nearest: V, ball: Ball<V>) -> V {
    let nan = nearest.splat(f64::NAN);
    let safe = (last_bits(nearest, 29) - nearest.splat(power(-24))).if_zero(nan, nearest);
    let safe = nearest.magnitude().if_less(nearest.splat(f32::MIN_POSITIVE.into()), nan, safe);
    (ball.low.magnitude() + ball.radius).if_zero(nearest, safe)
}
