//! Cody–Waite argument reduction, in f64.
//!
//! A constant is cut into heads so short that their products with the quotient are exact. The
//! leading digits then cancel without error, and only the small tail's product rounds.

use core::f64::consts::{FRAC_2_PI, LOG2_E};

use super::form::Evaluate;

/// The largest angle to reduce here. Its quotient is below 2^30, so the product with a head of 23
/// bits is exact.
pub(super) const MAX_ANGLE: f64 = (1 << 30) as f64;

/// The constants are derived here in integers, with this many bits after the point.
const POINT: u32 = 124;

/// `Σ ±n^−k / k` over odd k: arctan(1/n) if the signs alternate, else artanh(1/n).
const fn arc_of_inverse(n: i128, alternate: bool) -> i128 {
    let (mut power, mut k, mut total) = ((1 << POINT) / n, 1, 0);
    while power != 0 {
        total += power / k;
        power /= if alternate { -n * n } else { n * n };
        k += 2;
    }
    total
}

/// Cuts a constant into heads of `bits` bits each, and a last part rounded to 53.
const fn cut<const PARTS: usize>(mut rest: i128, bits: u32) -> [f64; PARTS] {
    let (mut parts, mut index) = ([0.0; PARTS], 0);
    while index < PARTS {
        let dropped = if index + 1 < PARTS { rest.ilog2() + 1 - bits } else { 0 };
        let part = rest >> dropped << dropped;
        parts[index] = part as f64 / (1i128 << POINT) as f64;
        rest -= part;
        index += 1;
    }
    parts
}

/// ln 2 = 2·artanh(1/3), in 41 + 53 bits. The quotient has at most 12.
const LN_2: [f64; 2] = cut(2 * arc_of_inverse(3, false), 41);
/// π/2 by Machin's formula, in 23 + 23 + 53 bits.
const HALF_PI: [f64; 3] = cut(8 * arc_of_inverse(5, true) - 2 * arc_of_inverse(239, true), 23);

/// An argument as `quotient · constant + high + low`, where `low` is what rounding took from
/// `high`.
#[derive(Clone, Copy, Debug)]
pub struct Reduced {
    /// Only the low 32 bits count. It is a `u64` so that it stays in the vector lane of its f64.
    pub quotient: u64,
    pub high: f64,
    pub low: f64,
}

impl Reduced {
    /// `x = m·ln 2 + r`, for `|x|` below 2,800.
    #[inline(always)]
    pub(super) fn exponent<F: Evaluate>(x: f64) -> Self {
        let (m, quotient) = nearest_integer::<F>(x, LOG2_E);
        Self::new::<F>(quotient, F::mul_add(m, -LN_2[0], x), m, LN_2[1])
    }

    /// `θ = q·π/2 + ρ`, for `|θ|` up to [`MAX_ANGLE`].
    #[inline(always)]
    pub(super) fn angle<F: Evaluate>(theta: f64) -> Self {
        let (q, quotient) = nearest_integer::<F>(theta, FRAC_2_PI);
        let exact = F::mul_add(q, -HALF_PI[1], F::mul_add(q, -HALF_PI[0], theta));
        Self::new::<F>(quotient, exact, q, HALF_PI[2])
    }

    /// Where `n·tail` is larger than `exact`, `low` is inexact, but only by an ulp of that small
    /// product.
    #[inline(always)]
    fn new<F: Evaluate>(quotient: u64, exact: f64, n: f64, tail: f64) -> Self {
        let high = F::mul_add(n, -tail, exact);
        Self { quotient, high, low: F::mul_add(n, -tail, exact - high) }
    }
}

/// The integer nearest to `x·factor`, as an f64 and in the low bits of a `u64`. Adding 1.5·2^52
/// rounds the fraction away.
#[inline(always)]
fn nearest_integer<F: Evaluate>(x: f64, factor: f64) -> (f64, u64) {
    const SHIFTER: f64 = (3u64 << 51) as f64;
    let shifted = F::mul_add(x, factor, SHIFTER);
    (shifted - SHIFTER, shifted.to_bits())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn significant_bits(x: f64) -> u32 {
        53 - (x.to_bits() | 1 << 52).trailing_zeros()
    }

    #[test]
    fn the_heads_are_short_and_the_parts_add_up() {
        assert!(significant_bits(LN_2[0]) <= 41);
        assert!(significant_bits(HALF_PI[0]) <= 23 && significant_bits(HALF_PI[1]) <= 23);
        assert_eq!(crate::sum(&LN_2), core::f64::consts::LN_2);
        assert_eq!(crate::sum(&HALF_PI), core::f64::consts::FRAC_PI_2);
    }
}
