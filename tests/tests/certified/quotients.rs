//! The balls of covariances, correlations, weighted means and long fractions hold the true value.

use exacta_core::certified::{
    Ball, Enclosure, FRACTIONS, Form, Formula, Fractions, Panel, Variable,
};
use exacta_core::exact::Kernel;
use exacta_core::{FormatId, Rounding};
use exacta_tests::terms::band;
use exacta_tests::{oracle, seeded};
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Signed, Zero};
use proptest::prelude::*;
use proptest::sample::select;

use crate::bound::{SCALE, Truth, units};

/// Checks a ball that claims anything, and says whether it did.
fn check(ball: Ball, numerator: BigInt, denominator: BigInt, is_square: bool) -> bool {
    let claims = [ball.high, ball.low, ball.radius].iter().all(|field| field.is_finite());
    if claims {
        let numerator = (numerator * denominator.signum()) << (SCALE << u8::from(is_square));
        Truth { numerator, denominator: denominator.abs(), is_square }.check(ball, "");
    }
    claims
}

/// A ball about a value, and a number on its edge, in units.
fn edge(high: f64, depth: i32, side: bool) -> (Ball, BigInt) {
    let (low, radius) =
        (high * 0.37e-16, if depth > 110 { 0.0 } else { high.abs() * 2f64.powi(-depth) });
    (
        Ball { high, low, radius },
        units(high) + units(low) + units(if side { radius } else { -radius }),
    )
}

#[test]
fn it_holds_for_a_pair_whose_sums_are_at_the_edges_of_their_balls() {
    let claims = std::cell::Cell::new(0);
    let (tops, depths) =
        (select(&[-500, -30, 0, 480][..]), [2..120, 2..120, 2..120, 2..120, 2..120]);
    proptest!(seeded(600), |(seed: u64, top in tops, depths in depths, sides: [bool; 5], n in 2..1000u64)| {
        let [x, y, xx, yy, xy] = band::<f64>(seed, 5, 0, 3)[..] else { unreachable!() };
        let scale = 2f64.powi(top);
        let sums = [x * scale, y, xx.abs() * 64.0 * scale * scale, yy.abs() * 64.0, xy * scale];
        let [x, y, xx, yy, xy] = std::array::from_fn(|at| edge(sums[at], depths[at], sides[at]));
        let scatter = |products: &BigInt, a: &BigInt, b: &BigInt| ((products * n) << SCALE) - a * b;
        let (first, second, shared) = (Variable::new(x.0, xx.0, n), Variable::new(y.0, yy.0, n), scatter(&xy.1, &x.1, &y.1));
        check(first.covariance(second, xy.0, 1), shared.clone(), BigInt::from(n * (n - 1)) << (2 * SCALE), false);
        let spreads = scatter(&xx.1, &x.1, &x.1) * scatter(&yy.1, &y.1, &y.1);
        claims.set(claims.get() + usize::from(check(first.correlation(second, xy.0), shared.abs() * shared, spreads, true)));
    });
    assert!(claims.get() > 400, "few balls claimed anything");
}

#[test]
fn it_holds_for_a_weighted_mean() {
    let tops = || prop_oneof![-1070..-900, -40..40, 900..1010];
    proptest!(seeded(300), |(seed: u64, x_top in tops(), w_top in tops(), spread in 0..120, len in 1..40usize)| {
        let (x, w) = (band::<f64>(seed, len, x_top, spread), band::<f64>(!seed, len, w_top, spread));
        let weights: BigInt = w.iter().map(|&w| units(w)).sum();
        let products: BigInt = x.iter().zip(&w).map(|(&x, &w)| units(x) * units(w)).sum();
        for kernel in Kernel::available() {
            let [mut mean, divisor] = [Formula::Dot, Formula::SUM].map(|formula| {
                let mut panel = Box::new(Panel::new(kernel, formula, FormatId::F64));
                panel.start(1);
                panel.add_runs(0, &[&w], &[&x]);
                panel.finish(len as u64);
                panel
            });
            mean.divide(&divisor);
            let Enclosure::Within(ball) = mean.enclosure(0) else { panic!("the terms are finite") };
            check(ball, products.clone(), &weights << SCALE, false);
        }
    });
}

#[test]
fn long_fractions_lie_in_their_balls_and_round_as_the_oracle_does() {
    let words =
        || prop_oneof![any::<u64>(), Just(0), Just(u64::MAX), (0..64).prop_map(|bit| 1u64 << bit)];
    let divisors = prop_oneof![1..20u64, 1..1u64 << 52];
    let (forms, settled) =
        ([Form::Whole, Form::Short, Form::Long, Form::Root], std::cell::Cell::new(0));
    proptest!(seeded(400), |(words in [words(), words(), words(), words()], divisor in divisors, form in select(forms.to_vec()), exponent in -300..100i64, at in 0..FRACTIONS)| {
        let mut fractions = Box::new(Fractions::ZERO);
        fractions.words.iter_mut().zip(words).for_each(|(all, word)| all[at] = word);
        (fractions.divisors[at], fractions.exponents[at]) = (divisor, exponent);
        let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let numerator = match form {
            Form::Whole | Form::Short => BigInt::from_signed_bytes_le(&bytes[..16]),
            Form::Long | Form::Root => BigInt::from_bytes_le(num_bigint::Sign::Plus, &bytes),
        };
        let (divisor, is_root) = (BigInt::from(if form == Form::Whole { 1 } else { divisor }), form == Form::Root);
        prop_assert!(check(fractions.ball(0.0, form, at), numerator.clone(), divisor.clone(), is_root));

        let (size, scale) = (BigRational::new(numerator.abs(), divisor), oracle::dyadic(1, -exponent));
        let compare = |it: &BigRational| size.cmp(&(it * &scale).pow(1 + i32::from(is_root)));
        for (to, for_f32) in [(FormatId::F64, false), (FormatId::F32, true)] {
            let wanted = oracle::round_by(to, numerator.is_negative(), compare, Rounding::Nearest).unwrap().value;
            for kernel in Kernel::available() {
                let mut out = [0.0; FRACTIONS];
                fractions.nearest(kernel, form, for_f32, at + 1, &mut out);
                let found = if for_f32 { (out[at] as f32).to_bits().into() } else { out[at].to_bits() };
                prop_assert!(out[at].is_nan() || found == wanted, "{kernel:?} {to}");
                settled.set(settled.get() + usize::from(!out[at].is_nan() && !numerator.is_zero()));
            }
        }
    });
    assert!(settled.get() > 600 * Kernel::available().count(), "few were settled");
}

/// A tie and a last bit that are more than 106 places apart, so that two words cannot hold both.
#[test]
fn a_bit_far_below_a_tie_is_not_lost() {
    let mut fractions = Box::new(Fractions::ZERO);
    for (even, side) in
        [(1i128 << 125, 1), ((1 << 125) + (1 << 74), -1), (-1 << 126, 1), (1 << 126, -1)]
    {
        for tie in [1 << 72, -1 << 72, 1 << 71, -1 << 71] {
            let whole = even + tie + side;
            (fractions.words[0][0], fractions.words[1][0]) = (whole as u64, (whole >> 64) as u64);
            let mut out = [0.0; FRACTIONS];
            fractions.nearest(Kernel::detect(), Form::Whole, false, 1, &mut out);
            assert!(out[0].is_nan() || out[0] == whole as f64, "{whole:#x}");
        }
    }
}
