//! Running totals and moving windows.

use exacta::{Operation, Request, Values, View};
use exacta_core::Rounding;
use exacta_core::format::Floating;
use exacta_tests::oracle::{Number, dyadic};
use exacta_tests::seeded;
use exacta_tests::terms::{band, near_a_tie};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::series::{OF_ONE, encodings, expected, gapped, masks, roundings, series, suited};
use crate::{assert_refused, places};

/// Checks each result along an axis whose neighbours are `stride` apart, and which has `len` of them.
fn check<F: Floating, G: Floating>(
    (values, left): &(Values<'_>, Vec<Option<Number>>),
    [axis, len, stride]: [usize; 3],
    window: Option<(usize, u64)>,
    operation: Operation,
    rounding: Rounding,
) {
    let (request, (most, fewest)) =
        (Request::new(operation).rounding(rounding), window.unwrap_or((len, 0)));
    let found = encodings::<G>(match window {
        Some(_) => request.moving(values, axis, most, fewest),
        None => request.running(values, axis),
    });
    assert_eq!(found.len(), left.len());
    for (at, found) in found.into_iter().enumerate() {
        let places = (0..most.min(at / stride % len + 1)).map(|back| at - back * stride);
        let wanted = match places.clone().filter(|&it| left[it].is_some()).count() as u64 {
            count if count < fewest => G::NAN.to_raw(),
            _ => expected::<F, G>(operation, [left, left], places, rounding),
        };
        assert_eq!(found, wanted, "at {at}");
    }
}

fn each_prefix_and_window_stands_alone<F: Floating>() {
    let layouts = select(&[([1, 48, 1], 1), ([3, 16, 1], 1), ([2, 8, 3], 1), ([12, 2, 2], 0)][..]);
    let windows = prop::option::weighted(0.7, (1..20usize, 0..4u64));
    let cases = (
        series::<F>(48),
        masks(48),
        any::<bool>(),
        layouts,
        windows,
        select(&OF_ONE[..]),
        roundings(),
    );
    proptest!(seeded(70), |((terms, mask, skips, (shape, axis), window, operation, rounding) in cases)| {
        let line = [axis, shape[axis], shape[axis + 1..].iter().product()];
        check::<F, F>(&gapped(&terms, &shape, &mask, skips), line, window, operation, suited::<F>(rounding));
    });
}

exacta_tests::for_each_format!(floating each_prefix_and_window_stands_alone);

/// These are longer than a block, and than a total's patience with its rest.
#[test]
fn long_series_leave_fixed_point_and_come_back() {
    let cases = (vec(series::<f64>(150), 4), select(&[1, 3, 17][..]), select(&OF_ONE[..]));
    proptest!(seeded(16), |((stretches, window, operation) in cases)| {
        let terms = stretches.concat();
        let series = gapped(&terms, &[600], &[true; 600], true);
        check::<f64, f64>(&series, [0, 600, 1], Some((window, 1)), operation, Rounding::Nearest);
    });
    proptest!(seeded(6), |(seed: u64, spread in select(&[20, 80, 300][..]), operation in select(&OF_ONE[..2]))| {
        let terms = band::<f64>(seed, 600, 40, spread);
        let series = gapped(&terms, &[600], &[true; 600], false);
        check::<f64, f64>(&series, [0, 600, 1], None, operation, Rounding::Nearest);
        check::<f64, f32>(&series, [0, 600, 1], Some((270, 0)), operation, Rounding::Nearest);
    });
}

/// The last prefix is at a tie or just beside it, where a second rounding or a lost bit would show.
#[test]
fn a_total_near_a_tie_is_rounded_once() {
    fn last<G: Floating>(terms: &[f64]) {
        let all = vec![true; terms.len()];
        let (values, left) = gapped(terms, &[terms.len()], &all, false);
        for operation in [Operation::Sum, Operation::Mean] {
            let wanted =
                expected::<f64, G>(operation, [&left, &left], 0..terms.len(), Rounding::Nearest);
            assert_eq!(
                encodings::<G>(Request::new(operation).running(&values, 0)).last(),
                Some(&wanted)
            );
        }
    }
    proptest!(seeded(200), |(terms in near_a_tie::<f64, f64>())| last::<f64>(&terms));
    proptest!(seeded(200), |(terms in near_a_tie::<f64, f32>())| {
        last::<f32>(&terms);
        // The ties of a subnormal f32 lie elsewhere in an f64.
        last::<f32>(&[2f64.powi(-140), 2f64.powi(-150), terms[0].signum() * 2f64.powi(-200)]);
    });
}

#[test]
fn integers_keep_every_bit_in_a_window() {
    let terms = prop_oneof![3 => i64::MAX - 9..=i64::MAX, 2 => -1..=1i64, 1 => any::<i64>()];
    let cases =
        (vec(terms, 30), prop::option::of((1..6usize, Just(1))), select(&OF_ONE[..]), roundings());
    proptest!(seeded(60), |((terms, window, operation, rounding) in cases)| {
        let left = terms.iter().map(|&it| Some(Number::Real(dyadic(it, 0)))).collect();
        check::<f64, f64>(&(Values::integers(&terms, &[30])?, left), [0, 30, 1], window, operation, rounding);
    });
}

/// The sum of 2^14 of the largest terms that fit a unit outgrows 128 bits.
#[test]
fn a_sum_that_outgrows_its_unit_moves_it() {
    let large = 2f64.powi(23).next_down();
    let terms = [vec![1.0], vec![large; 1 << 14]].concat();
    let (values, left) = (
        Values::from(View::from(&terms[..])),
        terms.iter().map(|&it| Some(exacta_tests::oracle::number(it))),
    );
    let left: Vec<_> = left.collect();
    for operation in OF_ONE {
        let wanted =
            expected::<f64, f64>(operation, [&left, &left], 0..terms.len(), Rounding::Nearest);
        assert_eq!(
            encodings::<f64>(Request::new(operation).running(&values, 0)).last(),
            Some(&wanted)
        );
    }
}

#[test]
fn threads_take_whole_lines() {
    let terms = vec![1f32; 5 << 18];
    let rows = Values::from(View::new(&terms, &[1, 5, 1 << 18]).unwrap());
    let totals: Vec<f32> = Request::new(Operation::Sum).threads(2).running(&rows, 2).unwrap();
    assert!(totals.into_iter().eq((0..5 << 18).map(|at| (at % (1 << 18) + 1) as f32)));
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[test]
fn the_mode_of_the_processor_changes_no_bit() {
    use exacta_tests::float_mode::{MODES, in_mode};
    for (top, operation) in [(-130, Operation::Sum), (0, Operation::Mean), (0, OF_ONE[4])] {
        let terms = band::<f32>(1, 40, top, 9);
        let series = gapped(&terms, &[40], &[true; 40], true);
        let moving = || encodings::<f32>(Request::new(operation).moving(&series.0, 0, 7, 0));
        check::<f32, f32>(&series, [0, 40, 1], Some((7, 0)), operation, Rounding::Nearest);
        MODES.into_iter().for_each(|mode| assert_eq!(in_mode(mode, moving), moving(), "{mode:#x}"));
    }
}

#[test]
fn what_has_no_running_total_is_refused() {
    let (values, sum) = (Values::from(View::from(&[1.0][..])), Request::new(Operation::Sum));
    assert_refused(sum.running::<f64>(&values, 1), "no axis 1");
    assert_refused(sum.moving::<f64>(&values, 0, 0, 0), "at least one element");
    assert_refused(Request::new(Operation::Dot).running::<f64>(&values, 0), "takes 2 arrays");
    let [_, device] = places();
    assert_refused(sum.on(device).running::<f64>(&values, 0), "on the CPU, and not on model");
}
