//! The interval itself holds the true value. A bound that is slightly too small would almost never
//! show in a result.

use exacta_core::certified::{BLOCK, Ball, DEPTH, Enclosure, Entries, Formula, STEPS, Strip};
use exacta_core::exact::{Kernel, Statistic};
use exacta_core::{Format, Rounding};
use exacta_tests::terms::{band, pairs};
use exacta_tests::{oracle, seeded};
use num_bigint::BigInt;
use num_traits::{Float, Signed, ToPrimitive, Zero};
use proptest::prelude::*;
use proptest::sample::select;

use crate::{FORMULAS, WAYS, Way, enclosures};

/// Every f64 is a whole number of units of 2 to the minus this power.
pub const SCALE: usize = 1075;

pub fn units(x: f64) -> BigInt {
    let (significand, exponent, sign) = x.integer_decode();
    (BigInt::from(significand) * sign) << (i32::from(exponent) + SCALE as i32)
}

/// A true result in units, or its square, as a fraction.
pub struct Truth {
    pub numerator: BigInt,
    pub denominator: BigInt,
    pub is_square: bool,
}

impl Truth {
    fn of(formula: Formula, x: &[f64], y: &[f64]) -> Self {
        let (n, one) = (BigInt::from(x.len()), BigInt::from(1));
        let sum = || x.iter().map(|&x| units(x)).sum::<BigInt>();
        let dot = |y: &[f64]| x.iter().zip(y).map(|(&x, &y)| units(x) * units(y)).sum::<BigInt>();
        let scatter = || &n * dot(x) - sum().pow(2);
        let (numerator, denominator, is_square) = match formula {
            Formula::Dot => (dot(y), one << SCALE, false),
            Formula::Of(Statistic::Sum) => (sum(), one, false),
            Formula::Of(Statistic::Mean) => (sum(), n.clone(), false),
            Formula::Of(Statistic::Variance { ddof }) => {
                (scatter(), (&n * (&n - ddof)) << SCALE, false)
            }
            Formula::Of(Statistic::StdDev { ddof }) => (scatter(), &n * (&n - ddof), true),
            Formula::Of(_) => (dot(x), one, true),
        };
        Self { numerator, denominator, is_square }
    }

    /// Asserts that the ball holds it, and for a sum or a dot product, gives its distance from the
    /// centre in radii.
    #[track_caller]
    pub fn check(&self, ball: Ball, context: impl std::fmt::Debug) -> f64 {
        // A radius may fall short by its own few roundings.
        let (centre, radius) = (units(ball.high) + units(ball.low), units(ball.radius));
        let radius: BigInt = &radius + (&radius >> 30);
        let side = |end: BigInt| {
            let end = if self.is_square { end.abs() * end } else { end };
            end * &self.denominator
        };
        let holds =
            side(&centre - &radius) <= self.numerator && self.numerator <= side(&centre + &radius);
        assert!(holds, "{context:?}: {ball:?}");
        if radius.is_zero() || self.is_square {
            return 0.0;
        }
        let error = (&self.numerator - side(centre)).abs();
        (error * 1000u32 / side(radius)).to_f64().unwrap() / 1000.0
    }
}

/// Checks every ball that claims anything. Gives how many did, and the greatest error in radii.
fn check(formula: Formula, ways: &[Way], x: &[f64], y: &[f64]) -> (usize, f64) {
    let (truth, mut claims, mut worst) = (Truth::of(formula, x, y), 0, 0.0);
    for (kernel, &way) in Kernel::available().flat_map(|it| ways.iter().map(move |way| (it, way))) {
        for enclosure in enclosures(kernel, way, formula, x, y) {
            let Enclosure::Within(ball) = enclosure else { panic!("the terms are finite") };
            if [ball.high, ball.low, ball.radius].iter().all(|field| field.is_finite()) {
                worst = truth.check(ball, (kernel, way, formula)).max(worst);
                claims += 1;
            }
        }
    }
    (claims, worst)
}

#[test]
fn it_holds_for_awkward_terms() {
    proptest!(seeded(300), |((x, y) in pairs::<f64>(40))| {
        let (x, y): (Vec<_>, Vec<_>) =
            x.into_iter().zip(y).filter(|(x, y)| x.is_finite() && y.is_finite()).unzip();
        for formula in FORMULAS.into_iter().filter(|_| !x.is_empty()) {
            check(formula, &WAYS, &x, &y);
        }
    });
}

#[test]
fn it_holds_from_underflow_to_overflow() {
    // The edges for values, and then for their products and squares.
    let tops = prop_oneof![-1074..-880, 990..=1022, -560..-430, 490..=512, -60..60];
    let lens = select(&[1, 2, 7, DEPTH, DEPTH + 1, 31, 100, 300]);
    let spreads = prop_oneof![0..4, 0..130];
    let claims = std::cell::Cell::new(0);
    proptest!(seeded(250), |(seed: u64, len in lens, top in tops, spread in spreads, is_positive: bool)| {
        let mut x = band::<f64>(seed, len, top, spread);
        x.iter_mut().filter(|_| is_positive).for_each(|x| *x = x.abs());
        let y = band(!seed, len, if top.abs() > 600 { 0 } else { top }, spread / 2);
        for formula in FORMULAS {
            claims.set(claims.get() + check(formula, &WAYS, &x, &y).0);
        }
    });
    assert!(claims.get() > 5000, "few balls claimed anything");
}

#[test]
fn it_holds_at_the_largest_block_and_beyond() {
    let lens = select(&[BLOCK - 1, BLOCK, BLOCK + 1, 2 * BLOCK + 256]);
    let tops = select(&[-1040, -905, -470, 0, 500, 1008, 1011]);
    proptest!(seeded(20), |(seed: u64, len in lens, top in tops, spread in select(&[0, 30, 90]))| {
        let x: Vec<_> = band::<f64>(seed, len, top, spread).into_iter().map(f64::abs).collect();
        let y = band(!seed, len, 0, 3);
        for formula in [Formula::SUM, Formula::Dot, FORMULAS[4]] {
            check(formula, &WAYS, &x, &y);
        }
    });
}

/// The second block's running sums pass through both edges of their window, or stop just inside.
#[test]
fn it_holds_for_any_block_after_a_guess() {
    for size in (0..60).map(|step| 1.1 * 2f64.powf(f64::from(step) / 4.0)) {
        for (sign, len) in [(1.0, BLOCK), (-1.0, BLOCK), (1.0, 1), (-1.0, 40)] {
            let mut x = vec![1.1; 256 + BLOCK];
            x[256..256 + len].fill(sign * size);
            x[256 + len..].iter_mut().take(len).for_each(|x| *x = -sign * size);
            let y = vec![1f64.next_up(); x.len()];
            for formula in [Formula::SUM, Formula::Dot] {
                assert!(check(formula, &[Way::Run], &x, &y).0 > 0);
            }
        }
    }
}

/// A large term sets the anchors, and each of the others is just under a power of two. Where that
/// is half the last unit, every addition loses all that the proof allows.
fn lossy(len: usize, exponent: i32) -> Vec<f64> {
    let mut x = vec![0.999 * 2f64.powi(exponent); len];
    x[0] = 1.0;
    x
}

#[test]
fn it_is_nearly_reached_so_a_smaller_one_would_fail() {
    for (way, len) in [(Way::Run, BLOCK), (Way::Run, 64), (Way::Column, DEPTH)] {
        for (formula, share) in [(Formula::SUM, 0.99), (Formula::Dot, 0.88)] {
            let errors = (-100..-30)
                .map(|exponent| check(formula, &[way], &lossy(len, exponent), &vec![1.0; len]).1);
            let (worst, least) =
                (errors.fold(0.0, f64::max), share * (len - 1) as f64 / len as f64);
            assert!(worst > least, "{way:?} {formula:?}: {worst}");
        }
    }
}

/// The losses move the centre to the wrong side of a tie, by nearly the whole radius.
#[test]
fn the_rounding_allows_for_all_of_it() {
    for exponent in -100..-70 {
        let mut x = lossy(BLOCK, exponent);
        (x[1], x[2]) = (f64::EPSILON / 2.0, -2f64.powi(exponent) * (BLOCK - 32) as f64);
        let expected = oracle::sum(&x, f64::ID, Rounding::Nearest).unwrap().value;
        for kernel in Kernel::available() {
            let found =
                enclosures(kernel, Way::Run, Formula::SUM, &x, &x)[0].round(Rounding::Nearest);
            assert!(found.is_none_or(|found: f64| found.to_bits() == expected), "{exponent}");
        }
    }
}

/// The ball of an entry of a matrix product, whose terms are added `STEPS` at a time.
fn entry(kernel: Kernel, x: &[f64], y: &[f64], is_deep: bool) -> Ball {
    let (mut entries, (row, column)) = (Entries::ZERO, (5, 6));
    for (x, y) in x.chunks(STEPS).zip(y.chunks(STEPS)) {
        let sides = [(x, row), (y, column)].map(|(terms, lane)| {
            let only = |x| std::array::from_fn(|at| if at == lane { x } else { 0.0 });
            let norm = terms.iter().fold(0.0, |norm: f64, &x| norm.hypot(x)) * 1.000_001;
            (terms.iter().copied().map(only).collect::<Vec<_>>(), only(norm))
        });
        let [rows, columns] = sides.each_ref().map(|(factors, norms)| Strip { factors, norms });
        entries.add(kernel, rows, columns, is_deep);
    }
    entries.ball(row, column)
}

#[test]
fn it_holds_for_the_entries_of_a_matrix_product() {
    let tops = prop_oneof![-560..-430, 490..505, -60..60];
    let lens = select(&[1, 9, STEPS, 3 * STEPS + 1]);
    proptest!(seeded(100), |(seed: u64, len in lens, top in tops, spread in 0..130, is_square: bool)| {
        // Squares reach the bound on the partial sums, and their negations then cancel them.
        let x = band::<f64>(seed, len, top, spread);
        let y = if is_square { x.clone() } else { band(!seed, len, top, spread / 2) };
        let cancelling = ([&x[..], &x[1..]].concat(), y.iter().copied().chain(y[1..].iter().map(|y| -y)).collect());
        for (x, y) in [(x, y), cancelling] {
            let truth = Truth::of(Formula::Dot, &x, &y);
            for (kernel, is_deep) in Kernel::available().flat_map(|it| [(it, false), (it, true)]) {
                truth.check(entry(kernel, &x, &y, is_deep), (kernel, is_deep));
            }
        }
    });
}

#[test]
fn it_is_nearly_reached_in_a_matrix_product() {
    let (kernel, ones) = (Kernel::detect(), [1.0; STEPS]);
    let errors = (-100..-30).map(|exponent| {
        let x = lossy(STEPS, exponent);
        Truth::of(Formula::Dot, &x, &ones).check(entry(kernel, &x, &ones, false), exponent)
    });
    assert!(errors.fold(0.0, f64::max) > 0.87);
}
