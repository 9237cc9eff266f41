//! Arithmetic on decoded posits. A result is exact, or has more bits than any posit keeps with the
//! lowest made sticky, so that rounding it is rounding the true result.

use crate::format::Value::{self, Finite, NaN};

/// A non-zero real with its leading bit at 126, which leaves room for a carry.
/// The order of the fields makes the derived order that of the magnitudes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Addend {
    exponent: i32,
    significand: u128,
    negative: bool,
}

impl Addend {
    #[inline]
    fn new(value: Value) -> Option<Self> {
        let Finite { negative, significand: significand @ 1.., exponent } = value else {
            return None;
        };
        let shift = significand.leading_zeros() - 1;
        Some(Self {
            exponent: exponent - shift as i32,
            significand: significand << shift,
            negative,
        })
    }
}

/// Either operand may be an exact product.
#[inline]
pub fn sum(a: Value, b: Value) -> Value {
    let (large, small) = match (Addend::new(a), Addend::new(b)) {
        (Some(a), Some(b)) => (a.max(b), a.min(b)),
        _ if a == NaN || b == NaN => return NaN,
        (None, _) => return b,
        (_, None) => return a,
    };
    // Bits are lost only in a shift of more than 70, and then at most one leading bit can cancel.
    let shift = large.exponent.abs_diff(small.exponent);
    let aligned = small.significand.unbounded_shr(shift);
    let aligned = aligned | u128::from(small.significand.trailing_zeros() < shift);
    let significand = if large.negative == small.negative {
        large.significand + aligned
    } else {
        large.significand - aligned
    };
    Finite { negative: large.negative, significand, exponent: large.exponent }
}

#[inline]
pub fn difference(a: Value, b: Value) -> Value {
    let Finite { negative, significand, exponent } = b else { return NaN };
    sum(a, Finite { negative: !negative, significand, exponent })
}

#[inline]
pub fn quotient(a: Value, b: Value) -> Value {
    let (
        Finite { negative: a, significand: m, exponent: e },
        Finite { negative: b, significand: n @ 1.., exponent: f },
    ) = (a, b)
    else {
        return NaN;
    };
    // A 64-bit dividend and a divisor of at most 28 bits give a quotient of at least 36.
    let shift = (m as u64 | 1).leading_zeros();
    let (m, n) = ((m as u64) << shift, n as u64);
    Finite {
        negative: a != b,
        significand: ((m / n) | u64::from(m % n != 0)).into(),
        exponent: e - shift as i32 - f,
    }
}

#[inline]
pub fn root(x: Value) -> Value {
    let Finite { negative: false, significand, exponent } = x else { return NaN };
    // The radicand gets 63 or 64 bits, whichever makes the exponent even, so its root has 32.
    let room = (significand as u64 | 1).leading_zeros() as i32;
    let shift = room - ((exponent - room) & 1);
    let square = (significand as u64) << shift;
    let floor = square.isqrt();
    Finite {
        negative: false,
        significand: (floor | u64::from(floor * floor != square)).into(),
        exponent: (exponent - shift) / 2,
    }
}
