//! Puts the terms of `--as decimal` into a column.

use exacta_core::format::Value;
pub use exacta_engine::decimal::{Decimal, MAX_DIGITS, SHORT_DIGITS, SIZE, unpack};
use exacta_engine::decimal::{MAX_EXPONENT, pack};
use num_bigint::{BigInt, Sign};
use num_traits::ToPrimitive;

use crate::column::TermColumn;

pub const TOO_LONG: &str = "has more than 1000 digits, which is the limit of --as decimal";
pub const OUT_OF_RANGE: &str = "has an exponent beyond ±10000, which is the limit of --as decimal";

/// Why a value cannot be a term, in words that follow it in a message.
type DecimalResult = Result<(), &'static str>;

impl TermColumn {
    #[inline(always)]
    pub fn push_decimal(&mut self, coefficient: i128, exponent: i32) -> DecimalResult {
        if coefficient.unsigned_abs() >= 10u128.pow(SHORT_DIGITS as u32) {
            return self.push_long(coefficient.into(), exponent);
        }
        self.push_packed(coefficient as i64, exponent, false)
    }

    pub fn push_long_decimal(&mut self, coefficient: BigInt, exponent: i32) -> DecimalResult {
        match coefficient.to_i128() {
            Some(coefficient) => self.push_decimal(coefficient, exponent),
            None => self.push_long(coefficient, exponent),
        }
    }

    /// Every finite binary value is a decimal too, though seldom a short one.
    pub fn push_binary_as_decimal(&mut self, value: Value) -> DecimalResult {
        let Value::Finite { negative, significand, exponent } = value else {
            return Err("has no decimal value; name it with --missing, or leave out --as decimal");
        };
        if significand == 0 {
            return self.push_decimal(0, 0);
        }
        let zeros = significand.trailing_zeros();
        let sign = if negative { Sign::Minus } else { Sign::Plus };
        let odd = BigInt::from_biguint(sign, (significand >> zeros).into());
        match exponent.saturating_add_unsigned(zeros) {
            twos if twos.unsigned_abs() > 4 * MAX_DIGITS as u32 => Err(TOO_LONG),
            twos @ 0.. => self.push_long_decimal(odd << twos, 0),
            twos => self.push_long_decimal(odd * BigInt::from(5).pow(twos.unsigned_abs()), twos),
        }
    }

    #[cold]
    fn push_long(&mut self, coefficient: BigInt, exponent: i32) -> DecimalResult {
        let may_exceed = coefficient.bits() > 3 * MAX_DIGITS as u64;
        if may_exceed && coefficient.magnitude().to_string().len() > MAX_DIGITS {
            return Err(TOO_LONG);
        }
        self.push_packed(self.long.len() as i64, exponent, true)?;
        self.long.push(coefficient);
        Ok(())
    }

    #[inline(always)]
    fn push_packed(&mut self, first: i64, exponent: i32, long: bool) -> DecimalResult {
        if !(-MAX_EXPONENT..=MAX_EXPONENT).contains(&exponent) {
            return Err(OUT_OF_RANGE);
        }
        self.values.extend(bytemuck::bytes_of(&pack(first, exponent, long)));
        Ok(())
    }
}
