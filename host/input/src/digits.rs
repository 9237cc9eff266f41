//! The digits of a decimal number, for its exact value.

use num_bigint::{BigInt, Sign};

use crate::column::TermColumn;
use crate::decimal::{MAX_DIGITS, SHORT_DIGITS, TOO_LONG};

/// A number as written: `-12.50e3` has the whole part `12` and the fraction `50`.
pub struct Digits<'a> {
    negative: bool,
    whole: &'a [u8],
    fraction: &'a [u8],
    /// The value of the digits, modulo 2^64.
    low: u64,
    /// The power of ten of the last digit.
    exponent: i32,
}

impl<'a> Digits<'a> {
    pub fn parse(text: &'a [u8]) -> Option<Self> {
        Self::parse_start(text, b'.').filter(|(_, rest)| rest.is_empty()).map(|(digits, _)| digits)
    }

    /// The number at the start of `text`, and what follows it.
    #[inline(always)]
    pub fn parse_start(text: &'a [u8], point: u8) -> Option<(Self, &'a [u8])> {
        let (negative, text) = take_sign(text);
        let mut low = 0;
        let (whole, rest) = take_digits(text, &mut low);
        let (fraction, mut rest) = match rest {
            [first, rest @ ..] if *first == point => take_digits(rest, &mut low),
            _ => (&[][..], rest),
        };
        let mut exponent = -(fraction.len() as i32);
        if let [b'e' | b'E', scale @ ..] = rest {
            let (negative, scale) = take_sign(scale);
            let (scale, after) = take_digits(scale, &mut 0);
            // The cap prevents overflow. A capped exponent is still out of range after the longest
            // possible fraction is subtracted.
            let step = |value: i32, digit: &u8| (10 * value + i32::from(digit - b'0')).min(1 << 27);
            let value = scale.iter().fold(0, step);
            exponent += if negative { -value } else { value };
            rest = (!scale.is_empty()).then_some(after)?;
        }
        let digits = Self { negative, whole, fraction, low, exponent };
        (whole.len() + fraction.len() > 0).then_some((digits, rest))
    }

    #[inline(always)]
    pub fn push_to(&self, column: &mut TermColumn) -> Result<(), &'static str> {
        if self.whole.len() + self.fraction.len() > SHORT_DIGITS + 1 {
            return self.push_long_to(column);
        }
        let coefficient = i128::from(self.low);
        column.push_decimal(if self.negative { -coefficient } else { coefficient }, self.exponent)
    }

    #[inline(never)]
    fn push_long_to(&self, column: &mut TermColumn) -> Result<(), &'static str> {
        match self.significant().count() {
            len if len <= SHORT_DIGITS => {
                Self { whole: &[], fraction: &[], ..*self }.push_to(column)
            }
            len if len > MAX_DIGITS => Err(TOO_LONG),
            _ => {
                let sign = if self.negative { Sign::Minus } else { Sign::Plus };
                let digits: Vec<_> = self.significant().collect();
                let coefficient =
                    BigInt::from_radix_be(sign, &digits, 10).expect("they are digits");
                column.push_long_decimal(coefficient, self.exponent)
            }
        }
    }

    /// The digits' values, from the first that is not zero.
    fn significant(&self) -> impl Iterator<Item = u8> {
        let digits = self.whole.iter().chain(self.fraction).map(|digit| digit - b'0');
        digits.skip_while(|&digit| digit == 0)
    }

    /// The sign, digits and exponent without needless zeros, which equal numbers share.
    pub fn normalized(&self) -> (bool, Vec<u8>, i32) {
        let mut digits: Vec<_> = self.significant().collect();
        let Some(last) = digits.iter().rposition(|&digit| digit != 0) else {
            return Default::default();
        };
        let zeros = digits.drain(last + 1..).len();
        (self.negative, digits, self.exponent + zeros as i32)
    }

    /// Whether the number has at most the 15 digits that f64 gives back, and yet is not an f64.
    pub fn is_short_and_rounded(&self) -> bool {
        let (_, digits, exponent) = self.normalized();
        if digits.len() > 15 {
            return false;
        }
        let coefficient = digits.iter().fold(0, |value, &digit| 10 * value + u64::from(digit));
        let odd = coefficient.unbounded_shr(coefficient.trailing_zeros());
        5u64.checked_pow(exponent.unsigned_abs()).is_none_or(|fives| match exponent {
            ..0 => odd % fives != 0,
            _ => odd.saturating_mul(fives) >= 1 << 53,
        })
    }
}

#[inline(always)]
pub fn take_sign(text: &[u8]) -> (bool, &[u8]) {
    let first = text.first().copied().unwrap_or(0);
    (first == b'-', &text[usize::from((first == b'-') | (first == b'+'))..])
}

/// Splits off the digits at the start of `text`, and appends them to `value`.
#[inline(always)]
fn take_digits<'a>(text: &'a [u8], value: &mut u64) -> (&'a [u8], &'a [u8]) {
    let mut len = 0;
    while let Some(digit @ 0..=9) = text.get(len).map(|byte| byte.wrapping_sub(b'0')) {
        *value = value.wrapping_mul(10).wrapping_add(digit.into());
        len += 1;
    }
    text.split_at(len)
}
