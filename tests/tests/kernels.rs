//! Every kernel that this processor can run gives the integer path's state.

use exacta_core::exact::Kernel;
use exacta_core::format::{Floating, Value};
use exacta_core::{Dot, Format, Rounding, Sum};
use exacta_tests::terms::{any_term, band, negate};
use exacta_tests::{for_each_format, oracle, seeded};
use proptest::prelude::*;
use proptest::sample::{Index, select};

#[track_caller]
fn check<F: Floating>(x: &[F], y: &[F]) {
    let sum: Sum<F> = x.iter().collect();
    let dot: Dot<F> = x.iter().copied().zip(y.iter().copied()).collect();
    for kernel in Kernel::available() {
        let (mut slice_sum, mut slice_dot) = (Sum::new(), Dot::new());
        slice_sum.add_slice_with(kernel, x);
        slice_dot.add_products_with(kernel, x, y).unwrap();
        assert_eq!(slice_sum, sum, "{kernel:?}");
        assert_eq!(slice_dot, dot, "{kernel:?}");
    }
}

/// Lengths on either side of a vector, the shortest vector run, and one or more blocks.
fn lengths() -> impl Strategy<Value = usize> {
    (select(&[16usize, 48, 64, 200, 1024, 2048, 4096, 8192, 12288]), 0..=32usize)
        .prop_map(|(edge, by)| edge + by - 16)
}

/// The exponent of any finite term, which favours the ends of the range.
fn tops<F: Floating>() -> impl Strategy<Value = i32> {
    any_term::<F>().prop_map(|x| match x.to_value() {
        Value::Finite { significand: m @ 1.., exponent, .. } => exponent + m.ilog2() as i32,
        _ => 0,
    })
}

fn spreads() -> impl Strategy<Value = i32> {
    prop_oneof![3 => 0..60, 2 => 0..400, 1 => Just(2000)]
}

for_each_format!(floating at_any_length_alignment_scale_and_spread);
fn at_any_length_alignment_scale_and_spread<F: Floating>() {
    proptest!(seeded(150), |(seed: u64, len in lengths(), skip in 0..32usize, top in [tops::<F>(), tops::<F>()], spread in spreads())| {
        let [x, y] = [0, 1].map(|i| band::<F>(seed ^ i as u64, len + skip, top[i], spread >> i));
        check(&x[skip..], &y[..len]);
    });
}

for_each_format!(floating with_one_hostile_value_anywhere);
fn with_one_hostile_value_anywhere<F: Floating>() {
    proptest!(seeded(200), |(seed: u64, len in lengths(), at: Index, a in any_term::<F>(), b in any_term::<F>())| {
        let [mut x, mut y] = [0, 1].map(|i| band::<F>(seed ^ i, len + 1, 2, 10));
        *at.get_mut(&mut x) = a;
        check(&x, &y);
        *at.get_mut(&mut y) = b;
        check(&x, &y);
    });
}

for_each_format!(floating with_many_terms_that_are_not_finite);
fn with_many_terms_that_are_not_finite<F: Floating>() {
    let infinite = |negative| Value::Infinite { negative };
    let specials =
        [Value::NaN, infinite(false), infinite(true), F::from_raw(0).to_value()].map(F::nearest);
    let pairs = prop::collection::vec((select(specials.to_vec()), any_term::<F>()), 1..3);
    proptest!(seeded(40), |(seed: u64, len in lengths(), pairs in pairs, step in select(&[1, 3, 700]), end: Index)| {
        let [mut x, mut y] = [0, 1].map(|i| band::<F>(seed ^ i, len + 1, 2, 10));
        for (at, pair) in (0..end.index(len + 2)).step_by(step).zip(pairs.iter().cycle()) {
            (x[at], y[at]) = *pair;
        }
        check(&x, &y);
        check(&y, &x);
    });
}

for_each_format!(floating when_the_scale_changes_between_blocks);
fn when_the_scale_changes_between_blocks<F: Floating>() {
    let stretch = (1..6000usize, -70..70, spreads());
    proptest!(seeded(30), |(seed: u64, stretches in prop::collection::vec(stretch, 2..6))| {
        let x: Vec<F> = stretches.into_iter().flat_map(|(len, top, spread)| band(seed, len, top, spread)).collect();
        check(&x, &band(!seed, x.len(), 0, 3));
    });
}

for_each_format!(floating when_every_term_is_the_same);
fn when_every_term_is_the_same<F: Floating>() {
    proptest!(seeded(150), |(a in any_term::<F>(), b in any_term::<F>(), len in select(&[64, 4200]))| {
        check(&vec![a; len], &vec![b; len]);
    });
}

#[test]
fn a_special_value_is_seen_in_every_lane() {
    let tiny = f64::from_bits(1);
    let hostile = [
        (f64::NAN, 1.0),
        (f64::INFINITY, 0.0),
        (f64::INFINITY, 1.0),
        (1e200, 1e200),
        (tiny, 1.0),
        (1e-200, 1e-200),
        (1e-160, 1e-160),
        (0.0, 1.0),
    ];
    for (a, b) in hostile.into_iter().flat_map(|(a, b)| [(a, b), (-a, b)]) {
        for at in 0..80 {
            for background in [0.0, 1.25] {
                let (mut x, mut y) = ([background; 80], [3.0; 80]);
                (x[at], y[at]) = (a, b);
                check(&x, &y);
                check(&x.map(|x| x as f32), &y.map(|y| y as f32));
            }
        }
    }
}

/// The second block runs on the grid that the first suggested, so these meet both of its edges.
#[test]
fn a_term_at_any_distance_from_the_guess_is_kept_whole() {
    for exponent in -130..40 {
        for significand in [1.0, 1f64.next_up(), 1.5, 2f64.next_down()] {
            let mut x = vec![1.1; 4200];
            for term in [significand * 2f64.powi(exponent), -significand * 2f64.powi(exponent)] {
                x[4150] = term;
                check(&x, &[1f64.next_up(); 4200]);
            }
        }
    }
}

#[test]
fn products_near_the_underflow_threshold_are_exact() {
    for top in -560..-380 {
        check::<f64>(&band(1, 64, top, 1), &band(2, 64, top, 1));
        // This product rounds to a power of two, which fits any grid, and hides 2^−104 of itself.
        let [above, below] = [1.0 + f64::EPSILON, 1.0 - f64::EPSILON].map(|x| x * 2f64.powi(top));
        check(&[above; 64], &[below; 64]);
    }
}

for_each_format!(floating every_short_encoding_is_read_correctly);
fn every_short_encoding_is_read_correctly<F: Floating>() {
    // All 2^16 patterns, in the high bits and then in the low, in blocks of near neighbours.
    for shift in [(8 * F::ID.size()).saturating_sub(16), 0] {
        let all: Vec<F> = (0..1 << 16).map(|raw| F::from_raw(raw << shift)).collect();
        for block in all.chunks(64) {
            check(block, &block.iter().map(|&x| negate(x)).collect::<Vec<_>>());
        }
    }
}

#[test]
fn bf16_sums_near_the_width_of_f64_lose_no_bit() {
    use exacta_core::format::bf16;
    for below in 25..45 {
        let mut x = vec![bf16::from_f32(255.0); 4096 + 64];
        x[100] = bf16::from_f32(255.0 * 2f32.powi(-below));
        check(&x, &x);
    }
}

/// Too wide for any grid, so each product is scattered or declined on its own merits.
#[test]
fn wide_products_are_exact_down_to_underflow() {
    let (mut x, mut y) = (band::<f64>(1, 64, 300, 600), band::<f64>(2, 64, 0, 10));
    for top in -560..-470 {
        (x[9], y[9]) = (band(3, 1, top, 0)[0], band(4, 1, top, 0)[0]);
        check(&x, &y);
        check(&x.iter().map(|x| -x).collect::<Vec<_>>(), &y);
    }
}

#[test]
fn long_slices_agree_with_the_oracle() {
    let (x, y) = (band::<f64>(1, 300_000, 20, 40), band::<f64>(2, 10_000, 0, 30));
    let expected = oracle::sum(&x, f64::ID, Rounding::Nearest).unwrap().value;
    assert_eq!(exacta_core::sum(&x).to_bits(), expected);
    let expected = oracle::dot(&x[..y.len()], &y, f64::ID, Rounding::Nearest).unwrap().value;
    assert_eq!(exacta_core::dot(&x[..y.len()], &y).unwrap().to_bits(), expected);
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod environment {
    use exacta_tests::float_mode::{MODES, in_mode};

    use super::*;

    #[test]
    fn the_hardware_mode_changes_no_bit() {
        fn bits<F: Floating>(x: &[F], y: &[F]) -> (Sum<F>, u64, u64) {
            let mut total = Sum::new();
            total.add_slice(x);
            (total, exacta_core::sum(x).to_raw(), exacta_core::dot(x, y).unwrap().to_raw())
        }
        let doubles = [(-1030, 20), (0, 100), (-490, 5)]
            .map(|(top, spread)| band::<f64>(1, 500, top, spread));
        let singles = band::<f32>(2, 500, -120, 25);
        let results = || (doubles.each_ref().map(|x| bits(x, x)), bits(&singles, &singles));
        let expected = results();
        for mode in MODES {
            assert_eq!(in_mode(mode, results), expected, "mode {mode:#x}");
        }
    }
}
