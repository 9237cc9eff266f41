//! Long arithmetic on totals, a few operations for each result.

use exacta_core::exact::definitions;
use exacta_core::format::Value;
use num_bigint::{BigInt, BigUint};
use num_traits::{Euclid, Signed, ToPrimitive, Zero};

use super::quotient::{Quotient, Wide};
use crate::notation::Notation;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Two,
    Ten,
}

impl Base {
    pub fn of(terms: Notation) -> Self {
        match terms {
            Notation::Binary(_) => Self::Two,
            Notation::Decimal => Self::Ten,
        }
    }

    /// The digits that a bin of a [`Tally`](super::Tally) stands for.
    pub(super) const fn digits(self) -> i32 {
        match self {
            Self::Two => 32,
            Self::Ten => 9,
        }
    }

    pub(super) const fn radix(self) -> u64 {
        match self {
            Self::Two => 1 << 32,
            Self::Ten => 1_000_000_000,
        }
    }

    /// The bin that an exponent falls in, and how many digits up.
    #[inline(always)]
    pub(super) const fn place(self, exponent: i32) -> (i32, u32) {
        let place = match self {
            // The compiler does not see that this division is a shift.
            Self::Two => exponent >> self.digits().ilog2(),
            Self::Ten => exponent.div_euclid(self.digits()),
        };
        (place, (exponent - place * self.digits()) as u32)
    }

    pub(super) fn scale(self, integer: BigInt, digits: u32) -> BigInt {
        match self {
            Self::Two => integer << digits,
            Self::Ten => integer * BigInt::from(10).pow(digits),
        }
    }
}

/// `coefficient · base^exponent`. Its owner knows the base.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LongNumber {
    pub coefficient: BigInt,
    pub exponent: i32,
}

impl LongNumber {
    pub fn is_zero(&self) -> bool {
        self.coefficient.is_zero()
    }

    pub fn is_negative(&self) -> bool {
        self.coefficient.is_negative()
    }

    pub fn times(&self, other: &Self) -> Self {
        let coefficient = &self.coefficient * &other.coefficient;
        Self { coefficient, exponent: self.exponent + other.exponent }
    }

    pub(super) fn minus(self, base: Base, other: Self) -> Self {
        let exponent = self.exponent.min(other.exponent);
        let aligned = |it: Self| base.scale(it.coefficient, it.exponent.abs_diff(exponent));
        Self { coefficient: aligned(self) - aligned(other), exponent }
    }

    /// The same binary number with an odd coefficient, or zero.
    pub(crate) fn odd(self) -> Self {
        let Some(zeros) = self.coefficient.trailing_zeros() else { return Self::default() };
        Self { coefficient: self.coefficient >> zeros, exponent: self.exponent + zeros as i32 }
    }

    /// The coefficient's text and the exponent, with the base no longer a factor of the
    /// coefficient.
    pub fn canonical(self, base: Base) -> (String, i32) {
        if base == Base::Two || self.is_zero() {
            let Self { coefficient, exponent } = self.odd();
            return (coefficient.to_string(), exponent);
        }
        let digits = self.coefficient.to_string();
        let kept = digits.trim_end_matches('0');
        (kept.into(), self.exponent + (digits.len() - kept.len()) as i32)
    }

    pub(super) fn in_base_ten(self, base: Base) -> Self {
        let Self { coefficient, exponent } = self;
        let coefficient = match (base, exponent) {
            (Base::Ten, _) => coefficient,
            (Base::Two, 0..) => return Self::from(coefficient << exponent),
            (Base::Two, _) => coefficient * BigInt::from(5).pow(exponent.unsigned_abs()),
        };
        Self { coefficient, exponent }
    }

    /// Every decimal digit of the number.
    pub(crate) fn decimal(self, base: Base) -> String {
        /// More zeros than this are easier to read as an exponent.
        const MOST_ZEROS: i32 = 20;
        let (text, exponent) = self.in_base_ten(base).canonical(Base::Ten);
        let (sign, digits) = text.split_at(text.starts_with('-').into());
        let point = digits.len() as i32 + exponent;
        let zeros = |count: i32| "0".repeat(count as usize);
        if exponent > MOST_ZEROS || point < -MOST_ZEROS {
            let (first, rest) = digits.split_at(1);
            format!("{sign}{first}{}{rest}e{}", if rest.is_empty() { "" } else { "." }, point - 1)
        } else if exponent >= 0 {
            format!("{text}{}", zeros(exponent))
        } else if point <= 0 {
            format!("{sign}0.{}{digits}", zeros(-point))
        } else {
            let (whole, fraction) = digits.split_at(point as usize);
            format!("{sign}{whole}.{fraction}")
        }
    }
}

/// An exact number that is not negative, for the core's definitions of statistics.
#[derive(Debug)]
pub struct Magnitude {
    base: Base,
    size: LongNumber,
}

impl Magnitude {
    pub(super) fn of(base: Base, LongNumber { coefficient, exponent }: LongNumber) -> Self {
        Self { base, size: LongNumber { coefficient: coefficient.into_parts().1.into(), exponent } }
    }

    pub(super) fn product(&self, other: &Self) -> Self {
        Self { size: self.size.times(&other.size), ..*self }
    }

    /// The leading bits of this number over some divisors.
    fn over(&self, divisors: &[u64]) -> Quotient {
        let divisor: u128 = divisors.iter().map(|&divisor| u128::from(divisor)).product();
        if let (Base::Two, Ok(divisor)) = (self.base, u64::try_from(divisor)) {
            let size = self.size.coefficient.magnitude();
            let (leading, dropped) = Wide::leading(size);
            let mut quotient = leading.over(self.size.exponent + dropped, divisor);
            quotient.inexact |= size.trailing_zeros().is_some_and(|zeros| zeros < dropped as u64);
            return quotient;
        }
        self.ratio(&Self { size: BigInt::from(divisor).into(), ..*self })
    }

    /// The leading bits of this number over another, which is not zero.
    pub(super) fn ratio(&self, divisor: &Self) -> Quotient {
        let own = self.size.exponent - divisor.size.exponent;
        let [mut above, mut below] =
            [self, divisor].map(|it| it.size.coefficient.magnitude().clone());
        if self.base == Base::Ten {
            *(if own < 0 { &mut below } else { &mut above }) *=
                BigUint::from(5u8).pow(own.unsigned_abs());
        }
        // This leaves the floor 126 to 128 bits, and an exponent that a square root can halve.
        let exponent = (own + above.bits() as i32 - below.bits() as i32 - 126) & !1;
        let shift = own - exponent;
        *(if shift < 0 { &mut below } else { &mut above }) <<= shift.unsigned_abs();
        let (floor, remainder) = above.div_rem_euclid(&below);
        let floor = floor.to_u128().expect("the shift leaves at most 128 bits");
        Quotient { floor, exponent, inexact: !remainder.is_zero() }
    }
}

impl definitions::ExactNumber for Magnitude {
    fn times(&self, count: u64) -> Self {
        Self {
            size: LongNumber { coefficient: &self.size.coefficient * count, ..self.size },
            ..*self
        }
    }

    fn squared(&self) -> Self {
        self.product(self)
    }

    fn checked_sub(self, other: &Self) -> Option<Self> {
        let size = self.size.minus(self.base, other.size.clone());
        (!size.is_negative()).then_some(Self { size, base: self.base })
    }
}

impl definitions::ExactMagnitude for Magnitude {
    fn is_zero(&self) -> bool {
        self.size.is_zero()
    }

    fn quotient(&self, divisors: &[u64], negative: bool) -> Value {
        self.over(divisors).value(negative)
    }

    fn root_of_quotient(&self, divisors: &[u64]) -> Value {
        self.over(divisors).root(false)
    }
}

impl From<BigInt> for LongNumber {
    fn from(coefficient: BigInt) -> Self {
        Self { coefficient, exponent: 0 }
    }
}
