//! Just enough long arithmetic to finish a statistic: a few operations, once per result.

use super::definitions::{ExactMagnitude, ExactNumber};
use crate::format::Value;

/// Zero digits put below a dividend. Two 64-bit divisors leave the quotient over 190 bits.
const GUARD: usize = 10;
/// The widest operand is an f64 dot state times a count.
const DIGITS: usize = 134 + 2 + GUARD;
/// Bits of a result that are kept: more than any format needs to round it.
const KEPT: i32 = 70;

/// An unsigned integer in 32-bit digits, from the lowest, times `2^exponent`.
pub(super) struct Natural {
    digits: [u32; DIGITS],
    exponent: i32,
}

impl ExactNumber for Natural {
    fn times(&self, count: u64) -> Self {
        self.product(&[count as u32, (count >> 32) as u32], 0)
    }

    fn squared(&self) -> Self {
        self.product(&self.digits, self.exponent)
    }

    /// The exponents are equal, since a product's quantum is the square of a value's.
    fn checked_sub(mut self, other: &Self) -> Option<Self> {
        let mut borrow = false;
        for (a, &b) in self.digits.iter_mut().zip(&other.digits) {
            (*a, borrow) = a.borrowing_sub(b, borrow);
        }
        (!borrow).then_some(self)
    }
}

impl ExactMagnitude for Natural {
    fn is_zero(&self) -> bool {
        self.span().is_none()
    }

    fn quotient(&self, divisors: &[u64], negative: bool) -> Value {
        self.over(divisors).value(negative)
    }

    fn root_of_quotient(&self, divisors: &[u64]) -> Value {
        self.over(divisors).sqrt()
    }
}

impl Natural {
    pub fn new(digits: impl Iterator<Item = u32>, exponent: i32) -> Self {
        let mut natural = Self { digits: [0; DIGITS], exponent };
        natural.digits.iter_mut().zip(digits).for_each(|(slot, digit)| *slot = digit);
        natural
    }

    fn product(&self, digits: &[u32], exponent: i32) -> Self {
        let mut product = Self { digits: [0; DIGITS], exponent: self.exponent + exponent };
        for (place, &a) in digits.iter().enumerate().filter(|(_, a)| **a != 0) {
            let mut carry = 0;
            for (slot, &b) in product.digits.iter_mut().skip(place).zip(&self.digits) {
                let total = u64::from(a) * u64::from(b) + u64::from(*slot) + carry;
                (*slot, carry) = (total as u32, total >> 32);
            }
        }
        product
    }

    fn over(&self, divisors: &[u64]) -> TruncatedQuotient {
        let mut floor = Self { digits: [0; DIGITS], exponent: self.exponent - 32 * GUARD as i32 };
        floor.digits[GUARD..].copy_from_slice(&self.digits[..DIGITS - GUARD]);
        let mut inexact = false;
        for &divisor in divisors {
            let mut remainder = 0;
            for digit in floor.digits.iter_mut().rev().skip_while(|digit| **digit == 0) {
                let dividend = remainder << 32 | u128::from(*digit);
                *digit = (dividend / u128::from(divisor)) as u32;
                remainder = dividend - u128::from(*digit) * u128::from(divisor);
            }
            inexact |= remainder != 0;
        }
        TruncatedQuotient { floor, inexact }
    }

    fn bit(&self, at: i32) -> u128 {
        self.digits.get(at as usize / 32).map_or(0, |digit| digit >> (at % 32) & 1).into()
    }

    /// The positions of the lowest and highest set bits.
    fn span(&self) -> Option<(i32, i32)> {
        let mut set = self.digits.iter().enumerate().filter(|(_, digit)| **digit != 0);
        let (low, bottom) = set.next()?;
        let (high, top) = set.next_back().unwrap_or((low, bottom));
        Some((
            32 * low as i32 + bottom.trailing_zeros() as i32,
            32 * high as i32 + top.ilog2() as i32,
        ))
    }
}

/// `floor`, and a little more if `inexact`.
struct TruncatedQuotient {
    floor: Natural,
    inexact: bool,
}

impl TruncatedQuotient {
    fn value(&self, negative: bool) -> Value {
        let Some((lowest, highest)) = self.floor.span() else { return Value::zero(negative) };
        let cut = highest - KEPT;
        let kept = (cut..=highest).rev().fold(0, |bits, at| bits << 1 | self.floor.bit(at));
        let sticky = self.inexact || lowest < cut;
        Value::Finite {
            negative,
            significand: kept | u128::from(sticky),
            exponent: self.floor.exponent + cut,
        }
    }

    /// The square root, two bits of the radicand at a time. The exponent must be even.
    fn sqrt(&self) -> Value {
        let Some((lowest, highest)) = self.floor.span() else { return Value::zero(false) };
        let cut = highest / 2 - KEPT;
        let (mut root, mut remainder) = (0u128, 0u128);
        for pair in (cut..=highest / 2).rev() {
            remainder =
                remainder << 2 | self.floor.bit(2 * pair + 1) << 1 | self.floor.bit(2 * pair);
            (root, remainder) = match remainder.checked_sub(4 * root + 1) {
                Some(less) => (2 * root + 1, less),
                None => (2 * root, remainder),
            };
        }
        let sticky = self.inexact || lowest < 2 * cut || remainder != 0;
        Value::Finite {
            negative: false,
            significand: root | u128::from(sticky),
            exponent: self.floor.exponent / 2 + cut,
        }
    }
}
