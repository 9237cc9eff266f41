//! Statistics of one operand or two, from the deviations that define them.

use exacta_core::{FormatId, Rounding};
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{One, Signed, Zero};

use crate::oracle::Number::{self, Infinite, MinusZero, NaN, Real};
use crate::oracle::{self, dyadic};

/// What a result is. The number is the `ddof`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Definition {
    Sum,
    Mean,
    Variance(u64),
    StdDev(u64),
    Norm,
    Dot,
    WeightedMean,
    Covariance(u64),
    Correlation,
}

/// Finite terms as whole multiples of one unit, and the inverse of that unit.
fn integers(terms: &[Number]) -> Option<(Vec<BigInt>, BigInt)> {
    let real = |term: &Number| match term {
        Real(x) => Some(x.clone()),
        MinusZero => Some(BigRational::zero()),
        Infinite(_) | NaN => None,
    };
    let reals: Vec<_> = terms.iter().map(real).collect::<Option<_>>()?;
    let scale = reals.iter().map(|x| x.denom().clone()).max().unwrap_or_else(BigInt::one);
    Some((reals.iter().map(|x| x.numer() << (scale.bits() - x.denom().bits())).collect(), scale))
}

/// `Σ(x − mean x)(y − mean y)`, as a numerator and a denominator.
fn deviations(x: &[Number], y: &[Number]) -> Option<(BigInt, BigInt)> {
    let centred = |terms| {
        let (terms, scale) = integers(terms)?;
        let sum: BigInt = terms.iter().sum();
        Some((
            terms.iter().map(|x| x * terms.len() - &sum).collect::<Vec<_>>(),
            scale * terms.len(),
        ))
    };
    let ((x, x_scale), (y, y_scale)) = (centred(x)?, centred(y)?);
    Some((x.iter().zip(&y).map(|(x, y)| x * y).sum(), x_scale * y_scale))
}

/// IEEE's product, but that a format with no −0 has none here either.
fn product(a: &Number, b: &Number, has_minus_zero: bool) -> Number {
    let class = |x: &Number| match x {
        Real(x) => f64::from(i8::from(x.is_positive()) - i8::from(x.is_negative())),
        MinusZero => -0.0,
        Infinite(negative) => f64::INFINITY * if *negative { -1.0 } else { 1.0 },
        NaN => f64::NAN,
    };
    match (a, b, oracle::number(class(a) * class(b))) {
        (.., MinusZero) if has_minus_zero => MinusZero,
        (Real(a), Real(b), _) => {
            Real(dyadic(a.numer() * b.numer(), 2 - (a.denom().bits() + b.denom().bits()) as i64))
        }
        (.., special) => special,
    }
}

/// The encoding of a result, rounded once. `y` matters only to the definitions that have it.
pub fn expected(
    definition: Definition,
    (x, y): (&[Number], &[Number]),
    has_minus_zero: bool,
    to: FormatId,
    rounding: Rounding,
) -> u64 {
    let round = |number: &Number| oracle::round(to, number, rounding).unwrap().value;
    // The `power`th root of a fraction's size, with its sign.
    let root = |(above, below): (BigInt, BigInt), power: u32| {
        let (negative, above, below) =
            (above.sign() * below.sign() == num_bigint::Sign::Minus, above.abs(), below.abs());
        let compare = |it: &BigRational| {
            (&above * it.denom().pow(power)).cmp(&(it.numer().pow(power) * &below))
        };
        oracle::round_by(to, negative, compare, rounding).unwrap().value
    };
    let total = |terms: &[Number]| oracle::total(terms.iter().cloned(), rounding);
    let products = |y: &[Number]| {
        total(&x.iter().zip(y).map(|(a, b)| product(a, b, has_minus_zero)).collect::<Vec<_>>())
    };
    let ratio = |above: Number, below: Number| match (above, below) {
        (_, Infinite(_) | NaN | MinusZero) => round(&NaN),
        (_, Real(below)) if below.is_zero() => round(&NaN),
        (Real(a), Real(b)) if !a.is_zero() => {
            root((a.numer() * b.denom(), a.denom() * b.numer()), 1)
        }
        (special, sign) => round(&product(&special, &sign, true)),
    };
    let spread = |y, ddof: u64, power| {
        let freedom = (x.len() as u64).checked_sub(ddof).filter(|&it| it > 0);
        let found = freedom.and_then(|freedom| deviations(x, y).map(|(a, b)| (a, b * freedom)));
        found.map_or_else(|| round(&NaN), |fraction| root(fraction, power))
    };
    match definition {
        Definition::Sum => round(&total(x)),
        Definition::Dot => round(&products(y)),
        Definition::Mean => ratio(total(x), Real(dyadic(x.len(), 0))),
        Definition::WeightedMean => ratio(products(y), total(y)),
        Definition::Variance(ddof) => spread(x, ddof, 1),
        Definition::StdDev(ddof) => spread(x, ddof, 2),
        Definition::Covariance(ddof) => spread(y, ddof, 1),
        Definition::Norm => match products(x) {
            Real(squares) => root(squares.into_raw(), 2),
            special => round(&special),
        },
        Definition::Correlation => match [deviations(x, y), deviations(x, x), deviations(y, y)] {
            // The three denominators cancel.
            [Some((xy, _)), Some((xx, _)), Some((yy, _))] if !xx.is_zero() && !yy.is_zero() => {
                root((xy.abs() * xy, xx * yy), 2)
            }
            _ => round(&NaN),
        },
    }
}
