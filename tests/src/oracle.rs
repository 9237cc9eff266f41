//! The numerical contract, restated in big rationals.
//!
//! It shares no code and no method with the crate under test: it decodes bit by bit from the
//! formats' definitions, and rounds by searching the encodings for the two neighbours.

use exacta_core::{Format, FormatId, Rounded, Rounding};
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{One, Signed, Zero};

/// A value of any format, or an exact result.
#[derive(Clone, Debug, PartialEq)]
pub enum Number {
    /// Any real but −0.
    Real(BigRational),
    /// IEEE's −0.
    MinusZero,
    /// An infinity; true when negative.
    Infinite(bool),
    /// NaN or NaR.
    NaN,
}

use Number::{Infinite, MinusZero, NaN, Real};

/// `integer · 2^exponent`.
pub fn dyadic(integer: impl Into<BigInt>, exponent: i64) -> BigRational {
    let integer: BigInt = integer.into();
    let Some(zeros) = integer.trailing_zeros() else { return BigRational::zero() };
    // Reduced by hand: a greatest common divisor of 4,000-bit numbers would dominate the tests.
    let (odd, exponent) = (integer >> zeros, exponent + zeros as i64);
    BigRational::new_raw(odd << exponent.max(0), BigInt::one() << (-exponent).max(0))
}

/// The integer and exponent of a rational whose denominator is a power of two.
fn parts(x: &BigRational) -> (&BigInt, i64) {
    assert_eq!(x.denom().magnitude().count_ones(), 1, "not dyadic");
    (x.numer(), 1 - x.denom().bits() as i64)
}

fn add(a: &BigRational, b: &BigRational) -> BigRational {
    let ((m, e), (n, f)) = (parts(a), parts(b));
    let low = e.min(f);
    dyadic((m << (e - low)) + (n << (f - low)), low)
}

/// Orders two rationals by cross-multiplying, which is far quicker than their own `cmp`.
fn compare(a: &BigRational, b: &BigRational) -> std::cmp::Ordering {
    (a.numer() * b.denom()).cmp(&(b.numer() * a.denom()))
}

enum Shape {
    Ieee { exponent: u32, fraction: u32 },
    Posit { exponent: usize, regime: usize },
    Fixed { signed: bool, bits: u32, fraction: u32 },
}

fn shape(format: FormatId) -> Shape {
    match format {
        FormatId::F64 => Shape::Ieee { exponent: 11, fraction: 52 },
        FormatId::F32 => Shape::Ieee { exponent: 8, fraction: 23 },
        FormatId::F16 => Shape::Ieee { exponent: 5, fraction: 10 },
        FormatId::BF16 => Shape::Ieee { exponent: 8, fraction: 7 },
        FormatId::Posit32 => Shape::Posit { exponent: 2, regime: usize::MAX },
        FormatId::BPosit32 => Shape::Posit { exponent: 5, regime: 6 },
        _ => {
            let name = format.to_string();
            let fraction =
                name.rsplit_once('F').and_then(|(_, f)| f.parse().ok()).expect("fixed point");
            Shape::Fixed { signed: name.starts_with('I'), bits: 8 * format.size() as u32, fraction }
        }
    }
}

/// A magnitude, with the all-ones exponent read as an ordinary one.
fn ieee_magnitude(raw: u64, exponent: u32, fraction: u32) -> BigRational {
    let bias = (1 << (exponent - 1)) - 1;
    let trailing = raw % (1 << fraction);
    match (raw >> fraction) as i64 {
        0 => dyadic(trailing, 1 - bias - i64::from(fraction)),
        field => dyadic(trailing + (1 << fraction), field - bias - i64::from(fraction)),
    }
}

/// A positive posit of any length, from the `len` bits after its sign.
fn posit_magnitude(raw: u64, len: usize, exponent: usize, regime: usize) -> BigRational {
    let text = format!("{raw:0len$b}");
    let first = text.as_bytes()[0];
    let run = text.bytes().take(regime).take_while(|&bit| bit == first).count();
    let rest = text.get(run + usize::from(run < regime)..).unwrap_or("");
    let rest = format!("{rest:0<exponent$}");
    let (exponent_text, fraction) = rest.split_at(exponent);
    let binary = |text: &str| i64::from_str_radix(text, 2).expect("binary digits");
    let regime = if first == b'1' { run as i64 - 1 } else { -(run as i64) };
    let scale = regime * (1 << exponent) + binary(exponent_text);
    dyadic(binary(&format!("1{fraction}")), scale - fraction.len() as i64)
}

/// The value of an encoding.
pub fn decode(format: FormatId, raw: u64) -> Number {
    match shape(format) {
        Shape::Ieee { exponent, fraction } => {
            let sign = 1 << (exponent + fraction);
            let (negative, magnitude) = (raw >= sign, raw % sign);
            match magnitude.cmp(&(sign - (1 << fraction))) {
                std::cmp::Ordering::Greater => NaN,
                std::cmp::Ordering::Equal => Infinite(negative),
                _ if raw == sign => MinusZero,
                _ if negative => Real(-ieee_magnitude(magnitude, exponent, fraction)),
                _ => Real(ieee_magnitude(magnitude, exponent, fraction)),
            }
        }
        Shape::Posit { exponent, regime } => match raw {
            0 => Real(BigRational::zero()),
            1..0x8000_0000 => Real(posit_magnitude(raw, 31, exponent, regime)),
            0x8000_0000 => NaN,
            _ => Real(-posit_magnitude((1 << 32) - raw, 31, exponent, regime)),
        },
        Shape::Fixed { signed, bits, fraction } => {
            let wrap = if signed && raw >> (bits - 1) == 1 { 1i128 << bits } else { 0 };
            Real(dyadic(i128::from(raw) - wrap, -i64::from(fraction)))
        }
    }
}

/// The value of a term.
pub fn number<F: Format>(x: F) -> Number {
    decode(F::ID, x.to_raw())
}

/// The value of a finite term.
pub fn real<F: Format>(x: F) -> BigRational {
    match number(x) {
        Real(real) => real,
        MinusZero => BigRational::zero(),
        other => panic!("{other:?} is not finite"),
    }
}

impl Number {
    fn is_negative(&self) -> bool {
        matches!(self, MinusZero | Infinite(true)) || matches!(self, Real(x) if x.is_negative())
    }

    fn is_zero(&self) -> bool {
        matches!(self, MinusZero) || matches!(self, Real(x) if x.is_zero())
    }
}

/// The exact product of two terms.
pub fn product<F: Format>(a: F, b: F) -> Number {
    let (a, b) = (number(a), number(b));
    let negative = a.is_negative() != b.is_negative();
    let zero = a.is_zero() || b.is_zero();
    match (&a, &b) {
        (NaN, _) | (_, NaN) => NaN,
        (Infinite(_), _) | (_, Infinite(_)) if zero => NaN,
        (Infinite(_), _) | (_, Infinite(_)) => Infinite(negative),
        (Real(a), Real(b)) if !zero => dyadic_product(a, b),
        _ if negative && matches!(shape(F::ID), Shape::Ieee { .. }) => MinusZero,
        _ => Real(BigRational::zero()),
    }
}

fn dyadic_product(a: &BigRational, b: &BigRational) -> Number {
    let ((m, e), (n, f)) = (parts(a), parts(b));
    Real(dyadic(m * n, e + f))
}

/// The exact total of dyadic terms. The rounding decides only the sign of a zero.
pub fn total(terms: impl IntoIterator<Item = Number>, rounding: Rounding) -> Number {
    let terms: Vec<Number> = terms.into_iter().collect();
    match (terms.contains(&NaN), terms.contains(&Infinite(false)), terms.contains(&Infinite(true)))
    {
        (true, ..) | (_, true, true) => return NaN,
        (_, true, _) => return Infinite(false),
        (.., true) => return Infinite(true),
        _ => {}
    }
    let zero = Real(BigRational::zero());
    let sum = Real(terms.iter().fold(BigRational::zero(), |sum, term| match term {
        Real(x) => add(&sum, x),
        _ => sum,
    }));
    if !sum.is_zero() || terms.iter().all(|term| *term == zero) {
        sum
    } else if rounding == Rounding::Down || terms.iter().all(|term| *term == MinusZero) {
        MinusZero
    } else {
        zero
    }
}

/// The last integer in `low..=high` that passes a test which `low` passes and larger ones fail.
fn last(mut low: u64, mut high: u64, passes: impl Fn(u64) -> bool) -> u64 {
    while low < high {
        let middle = high - (high - low) / 2;
        if passes(middle) { low = middle } else { high = middle - 1 }
    }
    low
}

/// Rounds a magnitude that is known only by how it compares with rationals, such as a square root.
/// `None` where the format has no answer.
pub fn round_by(
    format: FormatId,
    negative: bool,
    magnitude_cmp: impl Fn(&BigRational) -> std::cmp::Ordering,
    rounding: Rounding,
) -> Option<Rounded<u64>> {
    // `at(2n)` is the value of encoding n, and `at(2n + 1)` the tie above it.
    let pick = |low: u64, high: u64, at: &dyn Fn(u128) -> BigRational| {
        let below = last(low, high, |n| magnitude_cmp(&at(2 * u128::from(n))).is_ge());
        let below = u128::from(below);
        let exact = magnitude_cmp(&at(2 * below)).is_eq();
        let grow = match rounding {
            Rounding::Nearest => {
                magnitude_cmp(&at(2 * below + 1)).then((below % 2 * 2).cmp(&1)).is_gt()
            }
            Rounding::Down => negative,
            Rounding::Up => !negative,
            Rounding::TowardZero => false,
        };
        (below + u128::from(grow && !exact), exact)
    };
    let (value, exact) = match shape(format) {
        Shape::Ieee { exponent, fraction } => {
            let sign = 1 << (exponent + fraction);
            let at = |n| match (n % 2, ieee_magnitude((n / 2) as u64, exponent, fraction)) {
                (0, value) => value,
                (_, below) => {
                    let twice =
                        add(&below, &ieee_magnitude((n / 2) as u64 + 1, exponent, fraction));
                    dyadic(parts(&twice).0.clone(), parts(&twice).1 - 1)
                }
            };
            let (raw, exact) = pick(0, sign - (1 << fraction) - 1, &at);
            (raw as u64 + if negative { sign } else { 0 }, exact)
        }
        Shape::Posit { .. } if rounding != Rounding::Nearest => return None,
        Shape::Posit { .. } if magnitude_cmp(&BigRational::zero()).is_eq() => (0, true),
        Shape::Posit { exponent, regime } => {
            let (raw, exact) =
                pick(1, 0x7FFF_FFFF, &|n| posit_magnitude(n as u64, 32, exponent, regime));
            let raw = raw.min(0x7FFF_FFFF) as u64;
            (if negative { (1 << 32) - raw } else { raw }, exact)
        }
        Shape::Fixed { signed, bits, fraction } => {
            let at = |n| dyadic(n, -1 - i64::from(fraction));
            let (steps, exact) = pick(0, u64::MAX, &at);
            let steps = if negative { -(steps as i128) } else { steps as i128 };
            let lowest = if signed { -(1i128 << (bits - 1)) } else { 0 };
            if !(lowest..lowest + (1 << bits)).contains(&steps)
                || magnitude_cmp(&at(1 << 65)).is_ge()
            {
                return None;
            }
            (steps.rem_euclid(1 << bits) as u64, exact)
        }
    };
    Some(Rounded { value, exact })
}

/// The encoding of a number, rounded once. `None` where the format has no answer.
pub fn round(format: FormatId, x: &Number, rounding: Rounding) -> Option<Rounded<u64>> {
    let magnitude = match x {
        Real(x) => x.abs(),
        MinusZero => BigRational::zero(),
        Infinite(_) | NaN => {
            return match shape(format) {
                Shape::Ieee { exponent, fraction } => {
                    let infinity = ((1 << exponent) - 1) << fraction;
                    let sign = u64::from(x.is_negative()) << (exponent + fraction);
                    let quiet = u64::from(*x == NaN) << (fraction - 1);
                    Some(Rounded { value: sign + infinity + quiet, exact: true })
                }
                Shape::Posit { .. } if rounding == Rounding::Nearest => {
                    Some(Rounded { value: 0x8000_0000, exact: *x == NaN })
                }
                _ => None,
            };
        }
    };
    round_by(format, x.is_negative(), |other| compare(&magnitude, other), rounding)
}

/// The correctly rounded sum.
pub fn sum<F: Format>(terms: &[F], to: FormatId, rounding: Rounding) -> Option<Rounded<u64>> {
    round(to, &total(terms.iter().map(|&x| number(x)), rounding), rounding)
}

/// The correctly rounded dot product.
pub fn dot<F: Format>(x: &[F], y: &[F], to: FormatId, rounding: Rounding) -> Option<Rounded<u64>> {
    round(to, &total(x.iter().zip(y).map(|(&a, &b)| product(a, b)), rounding), rounding)
}

/// The correctly rounded quotient, with IEEE's special cases.
pub fn quotient<F: Format>(a: F, b: F, rounding: Rounding) -> Option<Rounded<u64>> {
    let (a, b) = (number(a), number(b));
    let negative = a.is_negative() != b.is_negative();
    let exact = match (&a, &b) {
        (NaN, _) | (_, NaN) | (Infinite(_), Infinite(_)) => NaN,
        _ if a.is_zero() && b.is_zero() => NaN,
        _ if matches!(a, Infinite(_)) || b.is_zero() => Infinite(negative),
        (Real(x), Real(y)) if !x.is_zero() => Real(x / y),
        _ if negative => MinusZero,
        _ => Real(BigRational::zero()),
    };
    round(F::ID, &exact, rounding)
}

/// The correctly rounded square root, with IEEE's special cases.
pub fn root<F: Format>(x: F, rounding: Rounding) -> Option<Rounded<u64>> {
    let square = |y: &BigRational| BigRational::new_raw(y.numer().pow(2), y.denom().pow(2));
    match number(x) {
        x if x.is_negative() && !x.is_zero() => round(F::ID, &NaN, rounding),
        Real(x) => round_by(F::ID, false, |y| compare(&x, &square(y)), rounding),
        special => round(F::ID, &special, rounding),
    }
}
