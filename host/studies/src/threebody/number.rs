//! The numbers that the equations are evaluated in, and the running totals that hold a state.

use std::ops::{Add, Mul, Neg, Sub};

use dashu_float::FBig;
use dashu_float::round::mode::HalfEven;
use exacta_core::Dot;
use exacta_core::format::{BPosit32, Floating, Format, Posit32};
use exacta_core::rounded::{Arithmetic, Compensated, Construction};

/// Multiprecision. A result has the precision of its more precise operand.
pub type Big = FBig<HalfEven>;

pub fn big(x: f64, bits: usize) -> Big {
    Big::try_from(x).expect("a problem's numbers are finite").with_precision(bits).value()
}

/// Every operation is rounded to nearest.
pub trait OrbitNumber:
    Clone + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Neg<Output = Self>
{
    /// `self / (square · √square)`.
    fn over_cube(self, square: Self) -> Self;

    /// The nearest f64.
    fn wide(&self) -> f64;
}

impl OrbitNumber for Big {
    fn over_cube(self, square: Self) -> Self {
        // The library has no NaN for a collision, and would panic.
        if square.repr().significand().is_zero() { square } else { self / (square.sqrt() * square) }
    }

    fn wide(&self) -> f64 {
        self.to_f64().value()
    }
}

/// A format under comparison.
pub trait Scalar: OrbitNumber + Arithmetic {
    fn of(x: f64) -> Self {
        Self::nearest(x.to_value())
    }
}

macro_rules! scalar {
    ($($type:ty),*) => {$(
        impl Scalar for $type {}

        impl OrbitNumber for $type {
            #[inline]
            fn over_cube(self, square: Self) -> Self {
                self / (square.sqrt() * square)
            }

            fn wide(&self) -> f64 {
                f64::nearest(self.to_value())
            }
        }
    )*};
}

scalar!(f64, f32, Posit32, BPosit32);

/// A sum of products. The variants of one format differ in this and nothing else.
pub trait RunningTotal: Clone {
    type Number: OrbitNumber;

    fn of(x: Self::Number) -> Self;

    fn of_product(a: Self::Number, b: Self::Number) -> Self;

    fn add_product(&mut self, a: Self::Number, b: Self::Number);

    /// The total, rounded to a number. Reading leaves it as it is.
    fn value(&self) -> Self::Number;
}

/// A total in one of the formats, of which workers can each hold a part.
pub trait Mergeable: RunningTotal<Number: Scalar> + Send + Sync + 'static {
    fn merge(&mut self, other: &Self);
}

/// Rounds each product, and each sum.
#[derive(Clone, PartialEq)]
pub struct Plain<N>(N);

impl<N: OrbitNumber> RunningTotal for Plain<N> {
    type Number = N;

    fn of(x: N) -> Self {
        Self(x)
    }

    fn of_product(a: N, b: N) -> Self {
        Self(a * b)
    }

    fn add_product(&mut self, a: N, b: N) {
        self.0 = a * b + self.0.clone();
    }

    fn value(&self) -> N {
        self.0.clone()
    }
}

impl<F: Scalar + 'static> Mergeable for Plain<F> {
    fn merge(&mut self, other: &Self) {
        self.0 = self.0 + other.0;
    }
}

/// Implements [`RunningTotal`] for one of the core's accumulators, with the methods of `$owner`.
macro_rules! accumulator {
    ($type:ident, $owner:ident, |$total:ident| $value:expr) => {
        impl<F: Scalar> RunningTotal for $type<F> {
            type Number = F;

            fn of(x: F) -> Self {
                let mut total = Self::new();
                total.add(x);
                total
            }

            #[inline]
            fn of_product(a: F, b: F) -> Self {
                let mut total = Self::new();
                $owner::add_product(&mut total, a, b);
                total
            }

            #[inline]
            fn add_product(&mut self, a: F, b: F) {
                $owner::add_product(self, a, b);
            }

            #[inline]
            fn value(&self) -> F {
                let $total = self;
                $value
            }
        }
    };
}

accumulator!(Compensated, Construction, |total| total.finish());
accumulator!(Dot, Dot, |total| total.finish().expect("a study has fewer than 2^63 terms"));

impl<F: Scalar + 'static> Mergeable for Compensated<F> {
    /// Adds both words of the other total: its rounded value, and the remainder.
    fn merge(&mut self, other: &Self) {
        let (high, mut rest) = (other.finish(), other.clone());
        rest.add(-high);
        self.add_slice(&[high, rest.finish()]);
    }
}

impl<F: Scalar + 'static> Mergeable for Dot<F> {
    fn merge(&mut self, other: &Self) {
        Dot::merge(self, other).expect("a study has fewer than 2^63 terms");
    }
}

/// 64-bit fixed point. Each product is found in f64 and rounded to a whole number of quanta,
/// symmetrically about zero. Adding it, with wrap-around, is therefore undone by adding its
/// negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fixed(i64);

impl Fixed {
    pub const FRACTION_BITS: u32 = 48;
    const ONE: f64 = (1u64 << Self::FRACTION_BITS) as f64;
}

impl RunningTotal for Fixed {
    type Number = f64;

    fn of(x: f64) -> Self {
        // A cast alone would saturate, and further on the negative side than on the positive.
        Self((x * Self::ONE).clamp(-1e30, 1e30).round_ties_even() as i128 as i64)
    }

    fn of_product(a: f64, b: f64) -> Self {
        Self::of(a * b)
    }

    fn add_product(&mut self, a: f64, b: f64) {
        self.0 = self.0.wrapping_add(Self::of_product(a, b).0);
    }

    fn value(&self) -> f64 {
        self.0 as f64 / Self::ONE
    }
}

/// A number next to `x` that every format holds. Each rounding only drops bits, so the result still
/// fits the formats before it.
pub fn round_for_all_formats(x: f64) -> f64 {
    let x = f32::of(Fixed::of(x).value()).wide();
    BPosit32::of(Posit32::of(x).wide()).wide()
}
