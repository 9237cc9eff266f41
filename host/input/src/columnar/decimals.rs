//! Arrow's decimals: a two's-complement coefficient of up to 256 bits, and a column's scale.

use exacta_core::FormatId;
use exacta_core::format::Value;
use num_bigint::{BigInt, BigUint, Sign};
use num_traits::ToPrimitive;

use crate::InputOptions;
use crate::binary::{self, PushResult};
use crate::block::Changes;
use crate::column::TermColumn;

/// Nearly every coefficient fits a machine's integer.
#[derive(PartialEq)]
enum Coefficient {
    Short(i128),
    Long(BigInt),
}

impl Coefficient {
    #[inline(always)]
    fn load(cell: &[u8]) -> Self {
        if let Ok(cell) = cell.try_into() {
            Self::Short(i128::from_le_bytes(cell))
        } else if cell.len() <= 8 {
            Self::Short(super::signed(cell).into())
        } else {
            BigInt::from_signed_bytes_le(cell).into()
        }
    }
}

impl From<BigInt> for Coefficient {
    fn from(long: BigInt) -> Self {
        long.to_i128().map_or(Self::Long(long), Self::Short)
    }
}

pub struct Decimals {
    scale: i8,
    to: FormatId,
    fills: Vec<Coefficient>,
    options: InputOptions,
}

impl Decimals {
    pub fn new(scale: i8, to: FormatId, options: &InputOptions) -> Self {
        let fills = binary::scaled_fills(options, scale).map(Coefficient::from).collect();
        Self { scale, to, fills, options: options.clone() }
    }

    pub fn push(
        &self,
        cells: &[u8],
        width: usize,
        column: &mut TermColumn,
        changes: &mut Changes,
    ) -> PushResult {
        cells.chunks_exact(width).enumerate().try_for_each(|(row, cell)| {
            self.push_one(Coefficient::load(cell), column, changes)
                .map_err(|why| (row, format!("{} {why}", to_text(cell, self.scale))))
        })
    }

    #[inline(always)]
    fn push_one(
        &self,
        coefficient: Coefficient,
        column: &mut TermColumn,
        changes: &mut Changes,
    ) -> Result<(), String> {
        let exponent = -i32::from(self.scale);
        if self.fills.contains(&coefficient) {
            return binary::push_missing(column, self.to, &self.options);
        }
        if self.options.decimal {
            return Ok(match coefficient {
                Coefficient::Short(short) => column.push_decimal(short, exponent),
                Coefficient::Long(long) => column.push_long_decimal(long, exponent),
            }?);
        }
        let (term, exact) = binary::nearest(value(coefficient, self.scale), self.to)?;
        if !exact {
            changes.decimals += 1;
            changes.note_underflow(term, self.to);
        }
        column.values.push(term, self.to.size());
        Ok(())
    }
}

/// `coefficient / 10^scale` to more than 66 bits, of which the last says whether more follow.
/// Every format rounds that as it would the whole.
fn value(coefficient: Coefficient, scale: i8) -> Value {
    let twos = -i32::from(scale);
    let long = match coefficient {
        // 5^26 is below 2^61, so the quotient keeps enough bits.
        Coefficient::Short(short) if (0..=26).contains(&scale) => {
            let (shift, fives) = (short.unsigned_abs().leading_zeros(), 5u64.pow(scale as u32));
            let (top, fives) = (short.unsigned_abs().unbounded_shl(shift), u128::from(fives));
            let significand = (top / fives) | u128::from(top % fives != 0);
            return Value::Finite {
                negative: short < 0,
                significand,
                exponent: twos - shift as i32,
            };
        }
        Coefficient::Short(short) => short.into(),
        Coefficient::Long(long) => long,
    };
    let (sign, magnitude) = long.into_parts();
    let fives = |power: i32| BigUint::from(5u8).pow(power.max(0) as u32);
    let (top, bottom) = (magnitude * fives(twos), fives(-twos));
    let shift = 100 + bottom.bits() as i32 - top.bits() as i32;
    let (top, bottom) = (top << shift.max(0), bottom << (-shift).max(0));
    let quotient = (&top / &bottom).to_u128().expect("it has at most 101 bits");
    let significand = quotient | u128::from(top % bottom != BigUint::ZERO);
    Value::Finite { negative: sign == Sign::Minus, significand, exponent: twos - shift }
}

/// The value as text, with every place of the column's scale, as in `2.50`.
pub fn to_text(cell: &[u8], scale: i8) -> String {
    let coefficient = BigInt::from_signed_bytes_le(cell);
    let Ok(places @ 1..) = usize::try_from(scale) else {
        return (coefficient * BigInt::from(10).pow(scale.unsigned_abs().into())).to_string();
    };
    let sign = if coefficient.sign() == Sign::Minus { "-" } else { "" };
    let digits = format!("{:01$}", coefficient.magnitude(), places + 1);
    let (whole, fraction) = digits.split_at(digits.len() - places);
    format!("{sign}{whole}.{fraction}")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The standard library's parser rounds correctly, and shares no code with this.
    #[test]
    fn decimals_round_as_their_text_does() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            // Half are ties between two doubles, or one step of the coefficient from a tie.
            let scale = rng.i8(-5..=76);
            let coefficient = if rng.bool() {
                let tie = BigInt::from(rng.u64(1 << 53..1 << 54) | 1) << rng.u8(..20);
                tie * BigInt::from(5).pow(scale.max(0) as u32) + rng.i8(-1..=1)
            } else {
                let bytes: Vec<_> = (0..rng.u8(1..=32)).map(|_| rng.u8(..)).collect();
                BigInt::from_signed_bytes_le(&bytes)
            };
            let text = to_text(&coefficient.to_signed_bytes_le(), scale);
            let (term, _) =
                binary::nearest(value(coefficient.into(), scale), FormatId::F64).unwrap();
            assert_eq!(term, text.parse::<f64>().unwrap().to_bits(), "{text}");
        }
    }
}
