//! A certified result has the exact path's bits, and ordinary data get one.

use exacta_core::certified::{self, BLOCK, Formula};
use exacta_core::exact::{Kernel, Moments};
use exacta_core::format::{BPosit32, Floating, Posit32, Value, bf16, f16};
use exacta_core::{Dot, Format, Rounding};
use exacta_tests::terms::{ROUNDINGS, band, near_a_tie, negate, pairs};
use exacta_tests::{for_each_format, oracle, seeded};
use proptest::prelude::*;
use proptest::sample::select;

use crate::{FORMULAS, WAYS, enclosures};

/// Checks every formula, way, kernel and rounding, with results in `G`.
#[track_caller]
fn check<F: Floating, G: Floating>(x: &[F], y: &[F]) {
    let moments: Moments<F> = x.iter().copied().collect();
    let dot: Dot<F> = x.iter().copied().zip(y.iter().copied()).collect();
    for formula in FORMULAS {
        let expected = ROUNDINGS.map(|rounding| {
            let rounded = match formula {
                Formula::Dot => dot.round_to::<G>(rounding),
                Formula::Of(statistic) => moments.round_to(statistic, rounding),
            };
            rounded.ok().map(|rounded| rounded.value.to_raw())
        });
        for (kernel, way) in Kernel::available().flat_map(|it| WAYS.map(|way| (it, way))) {
            for enclosure in enclosures(kernel, way, formula, x, y) {
                for (rounding, expected) in ROUNDINGS.into_iter().zip(expected) {
                    let found = enclosure.round::<G>(rounding).map(G::to_raw);
                    let context = (G::ID, kernel, way, formula, rounding, enclosure);
                    assert!(found.is_none() || found == expected, "{found:x?} {context:?}");
                }
            }
        }
    }
}

#[track_caller]
fn check_slices<F: Floating>(x: &[F], y: &[F]) {
    let sum = oracle::sum(x, F::ID, Rounding::Nearest).unwrap().value;
    let dot = oracle::dot(x, y, F::ID, Rounding::Nearest).unwrap().value;
    for kernel in Kernel::available() {
        assert!(certified::sum(kernel, x).is_none_or(|found| found.to_raw() == sum), "{kernel:?}");
        assert!(
            certified::dot(kernel, x, y).is_none_or(|found| found.to_raw() == dot),
            "{kernel:?}"
        );
    }
}

for_each_format!(floating of_awkward_terms);
fn of_awkward_terms<F: Floating>() {
    proptest!(seeded(150), |((x, y) in pairs::<F>(24))| {
        check_slices(&x, &y);
        if !x.is_empty() {
            check::<F, F>(&x, &y);
            check::<F, f64>(&x, &y);
        }
    });
}

for_each_format!(floating at_and_near_a_tie_of_every_format);
fn at_and_near_a_tie_of_every_format<F: Floating>() {
    fn to<F: Floating, G: Floating>() {
        proptest!(seeded(30), |(x in near_a_tie::<F, G>())| {
            let ones = vec![F::nearest(1f64.to_value()); x.len()];
            check::<F, G>(&x, &ones);
            check_slices(&x, &ones);
        });
    }
    to::<F, f64>();
    to::<F, f32>();
    to::<F, f16>();
    to::<F, bf16>();
    to::<F, Posit32>();
    to::<F, BPosit32>();
}

/// The norm of 3k and 4k is 5k, and the deviation of 3k and −4k is 3.5k. For an odd k of the right
/// size those are ties, and a tiny third term moves the norm just off its own.
#[test]
fn of_roots_at_and_near_a_tie() {
    fn with<F: Floating>(precision: u32) {
        let ks = (1u64 << precision) / 5..(1 << precision) / 3;
        proptest!(seeded(40), |(k in ks, tiny in select(vec![0.0, 1e-5, 1.0, 2f64.powi(-26)]))| {
            let k = (k | 1) as f64;
            let x = [3.0 * k, -4.0 * k, tiny].map(|x| F::nearest(x.to_value()));
            check::<F, F>(&x, &x);
            check::<F, F>(&x[..2], &x[..2]);
        });
    }
    with::<f64>(53);
    with::<f32>(24);
    with::<bf16>(8);
}

for_each_format!(floating of_zeros_keep_their_signs);
fn of_zeros_keep_their_signs<F: Floating>() {
    let (zero, one) = (F::from_raw(0), F::nearest(1f64.to_value()));
    for len in [1, 5, 16, 17, 40, BLOCK + 300] {
        for (rest, last) in [(zero, zero), (negate(zero), zero), (negate(zero), negate(zero))] {
            let mut x = vec![rest; len];
            x[len - 1] = last;
            for y in [one, negate(one)] {
                check::<F, f64>(&x, &vec![y; len]);
                check_slices(&x, &vec![y; len]);
            }
        }
    }
}

for_each_format!(floating of_terms_that_are_not_finite_need_no_accumulator);
fn of_terms_that_are_not_finite_need_no_accumulator<F: Floating>() {
    let [plus, minus] = [false, true].map(|negative| F::nearest(Value::Infinite { negative }));
    let specials = || select(vec![F::NAN, plus, minus]);
    let places = any::<[prop::sample::Index; 2]>();
    proptest!(seeded(12), |(len in select(&[3, 50, BLOCK + 300]), at in places, terms in [specials(), specials()])| {
        let [mut x, y] = [1, 2].map(|seed| band::<F>(seed, len, 2, 5));
        at.iter().zip(terms).for_each(|(at, term)| *at.get_mut(&mut x) = term);
        check::<F, F>(&x, &y);
        for (way, formula) in WAYS.into_iter().flat_map(|way| FORMULAS.map(|it| (way, it))) {
            let found = enclosures(Kernel::detect(), way, formula, &x, &y);
            prop_assert!(found.iter().all(|it| it.round::<F>(Rounding::Nearest).is_some()));
        }
    });
}

#[test]
fn are_found_for_ordinary_and_wide_data() {
    for (len, top, spread) in [(9, 0, 3), (100, 0, 10), (5000, 60, 120), (5000, 450, 900)] {
        let [x, y] = [1, 2].map(|seed| band::<f64>(seed, len, top, spread));
        check::<f64, f64>(&x, &y);
        for (kernel, way) in Kernel::available().flat_map(|it| WAYS.map(|way| (it, way))) {
            for formula in FORMULAS {
                let found = enclosures(kernel, way, formula, &x, &y);
                let is_found = found.iter().all(|it| it.round::<f64>(Rounding::Nearest).is_some());
                assert!(is_found, "{len} {spread} {kernel:?} {way:?} {formula:?}");
            }
        }
    }
}

#[test]
fn are_found_for_zeros_and_ties_when_no_bit_was_lost() {
    for (len, left) in [(4, [0.0; 2]), (50, [1.0, f64::EPSILON / 2.0]), (3 * BLOCK, [0.0; 2])] {
        let half = band::<f64>(1, len, 2, 12);
        let x: Vec<_> = half.iter().copied().chain(half.iter().map(|x| -x)).chain(left).collect();
        for (kernel, way) in Kernel::available().flat_map(|it| WAYS.map(|way| (it, way))) {
            for enclosure in enclosures(kernel, way, Formula::SUM, &x, &x) {
                assert_eq!(enclosure.round(Rounding::Nearest), Some(left[0]), "{kernel:?} {way:?}");
            }
        }
    }
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
for_each_format!(floating near_a_tie_are_the_same_in_any_mode);
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn near_a_tie_are_the_same_in_any_mode<F: Floating>() {
    use exacta_tests::float_mode::{MODES, in_mode};
    proptest!(seeded(100), |(x in near_a_tie::<F, F>())| {
        let ones = vec![F::nearest(1f64.to_value()); x.len()];
        let expected = oracle::sum(&x, F::ID, Rounding::Nearest).unwrap().value;
        for mode in MODES {
            let found = in_mode(mode, || [exacta_core::sum(&x), exacta_core::dot(&x, &ones).unwrap()]);
            prop_assert_eq!(found.map(F::to_raw), [expected; 2], "mode {:#x}", mode);
        }
    });
}
