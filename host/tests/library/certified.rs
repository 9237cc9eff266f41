//! Arrays that are large enough for panels and threads give what accumulators do.

use std::sync::atomic::{AtomicBool, Ordering};

use exacta::{ErrorKind, Operation, Request, View};
use exacta_array::Output;
use exacta_core::exact::{Moments, Statistic};
use exacta_core::format::Floating;
use exacta_core::{Dot, Format, Rounding};
use exacta_tests::seeded;
use exacta_tests::terms::{ROUNDINGS, band, near_a_tie, negate};
use ndarray::{Array3, ArrayView3, Axis, s};
use proptest::prelude::*;
use proptest::sample::select;

const STATISTICS: [(Operation, Statistic); 5] = [
    (Operation::Sum, Statistic::Sum),
    (Operation::Mean, Statistic::Mean),
    (Operation::Variance { ddof: 1 }, Statistic::Variance { ddof: 1 }),
    (Operation::StdDev { ddof: 0 }, Statistic::StdDev { ddof: 0 }),
    (Operation::Norm, Statistic::Norm),
];

/// The terms of each result, in C order.
fn terms_of<F: Copy>(array: ArrayView3<'_, F>, axes: &[usize]) -> Vec<Vec<F>> {
    let kept = (0..3).filter(|axis| !axes.contains(axis));
    let order: Vec<_> = kept.chain(axes.iter().copied()).collect();
    let all: Vec<F> = array.into_dyn().permuted_axes(order).iter().copied().collect();
    let count = axes.iter().map(|&axis| array.len_of(Axis(axis))).product();
    all.chunks(count).map(<[F]>::to_vec).collect()
}

/// Compares each operation with accumulators that are fed a term at a time.
#[track_caller]
fn check<F: Floating, G: Floating>(
    [x, y]: [ArrayView3<'_, F>; 2],
    axes: &[usize],
    rounding: Rounding,
    threads: &[usize],
) {
    let rows = terms_of(x, axes);
    let moments: Vec<Moments<F>> = rows.iter().map(|row| row.iter().copied().collect()).collect();
    let dot = |(x, y): (Vec<F>, Vec<F>)| x.into_iter().zip(y).collect::<Dot<F>>();
    let dots = rows.into_iter().zip(terms_of(y, axes)).map(dot);
    let dots = (Operation::Dot, dots.map(|dot| dot.round_to::<G>(rounding)).collect::<Vec<_>>());
    let statistics = STATISTICS.map(|(operation, statistic)| {
        (operation, moments.iter().map(|it| it.round_to(statistic, rounding)).collect())
    });
    for (operation, expected) in statistics.into_iter().chain([dots]) {
        let arrays = &[x.into(), y.into()][..1 + usize::from(operation == Operation::Dot)];
        for &threads in threads {
            let request = Request::new(operation).rounding(rounding).threads(threads);
            let found = request.along::<G>(arrays, axes).unwrap().into_iter().map(G::to_raw);
            let is_same = found.eq(expected.iter().map(|it| it.unwrap().value.to_raw()));
            assert!(is_same, "{operation:?} of {:?} along {axes:?} on {threads}", x.shape());
        }
    }
}

/// Mostly ordinary values, with stretches that each tier leaves to the next.
fn mixed<F: Floating>(seed: u64, shape: [usize; 3]) -> Array3<F> {
    let (len, mut rng) = (shape.iter().product(), fastrand::Rng::with_seed(seed));
    let mut values = band::<F>(seed, len, 3, 8);
    for _ in 0..rng.usize(..8) {
        let (at, most) = (rng.usize(..len), rng.usize(1..=len / 2 + 1));
        let stretch = &mut values[at..len.min(at + most)];
        match rng.u8(..8) {
            0 => stretch[0] = F::NAN,
            1 => stretch.fill(negate(F::from_raw(0))),
            2 | 3 => stretch.fill(stretch[0]),
            4 | 5 => stretch.copy_from_slice(&band(seed, stretch.len(), 12, 200)),
            _ => stretch
                .iter_mut()
                .for_each(|x| *x = F::nearest(f64::from(rng.i8(-2..3)).to_value())),
        }
    }
    Array3::from_shape_vec(shape, values).unwrap()
}

exacta_tests::for_each_format!(floating any_shape_and_strides);
fn any_shape_and_strides<F: Floating>() {
    let shapes = [
        [1, 300, 3],
        [2, 530, 5],
        [3, 17, 45],
        [1, 20, 600],
        [2, 3, 2100],
        [1, 2100, 5],
        [13, 13, 13],
    ];
    let axes: [&[usize]; 6] = [&[0], &[1], &[2], &[0, 2], &[1, 2], &[0, 1, 2]];
    let steps = || select(&[1, 1, 1, -1, 2][..]);
    let cases = (
        select(shapes.to_vec()),
        select(axes.to_vec()),
        [steps(), steps()],
        select(&ROUNDINGS[..]),
    );
    proptest!(seeded(30), |(seed: u64, (shape, axes, [outer, inner], rounding) in cases)| {
        let [x, y] = [seed, !seed].map(|seed| mixed::<F>(seed, shape));
        let (x, y) = (x.slice(s![.., ..;outer, ..;inner]), y.slice(s![..1, ..;outer, ..;inner]));
        let arrays = [x.view(), y.broadcast(x.dim()).unwrap()];
        check::<F, F>(arrays, axes, Rounding::Nearest, &[1]);
        check::<F, f64>(arrays, axes, rounding, &[1]);
    });
}

#[test]
fn threads_share_results_or_terms_and_change_no_bit() {
    let (x, y) = (mixed::<f64>(5, [3, 130, 4100]), mixed::<f64>(6, [3, 130, 4100]));
    for axes in [&[2][..], &[0, 1], &[1, 2], &[0, 1, 2]] {
        check::<f64, f64>([x.view(), y.view()], axes, Rounding::Nearest, &[3, 0]);
    }
    // Every variance is zero, which only accumulators can tell.
    let same = Array3::from_elem([1, 300_000, 5], 0.1);
    check::<f64, f32>([same.view(); 2], &[1], Rounding::Up, &[2]);
}

/// How many of the sums needed the exact path.
fn exact_sums(values: &[f64], shape: [usize; 2], axis: usize) -> usize {
    let request = Request::new(Operation::Sum);
    let operands = request.operands(&[View::new(values, &shape).unwrap()], &[axis]).unwrap();
    let mut sums = vec![0.0; operands.results()];
    request.write_results(&operands, Output::new(&mut sums)).unwrap()
}

#[test]
fn only_hard_results_take_the_exact_path() {
    let mut values = band::<f64>(1, 60_000, 0, 10);
    for (shape, axis) in
        [[15_000, 4], [600, 100], [6, 10_000]].map(|it| [(it, 0), (it, 1)]).concat()
    {
        assert_eq!(exact_sums(&values, shape, axis), 0, "{shape:?} {axis}");
    }
    values[700..800].copy_from_slice(
        &[[1e300, 1e200, 1e100, 1.0, 0.1], [-1e300, -1e200, -1e100, 0.2, 0.3]].concat().repeat(10),
    );
    assert_eq!(exact_sums(&values, [600, 100], 1), 1);
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[test]
fn ties_round_alike_in_any_mode() {
    use exacta_tests::float_mode::{MODES, in_mode};
    proptest!(seeded(30), |(x in near_a_tie::<f64, f64>(), rounding in select(&ROUNDINGS[..]))| {
        let expected = exacta_tests::oracle::sum(&x, f64::ID, rounding).unwrap().value;
        let rows = [View::strided(&x, 0, &[(200, 0), (x.len(), 1)]).unwrap()];
        let sums = || Request::new(Operation::Sum).rounding(rounding).along::<f64>(&rows, &[1]);
        for found in MODES.map(|mode| in_mode(mode, sums)).into_iter().chain([sums()]) {
            prop_assert!(found?.iter().all(|sum| sum.to_bits() == expected));
        }
    });
}

#[test]
fn an_interrupt_ends_every_thread() {
    static ASKED: AtomicBool = AtomicBool::new(false);
    let stop = || {
        ASKED.store(true, Ordering::Relaxed);
        true
    };
    // Each would take days.
    for axes in [[(1, 0), (1 << 46, 0)], [(1 << 10, 0), (1 << 36, 0)]] {
        let endless = View::strided(&[0.1], 0, &axes).unwrap();
        let request = Request::new(Operation::Mean).threads(4).interrupted_by(stop);
        assert_eq!(
            request.along::<f64>(&[endless], &[1]).unwrap_err().kind(),
            ErrorKind::Interrupted
        );
        assert!(ASKED.swap(false, Ordering::Relaxed));
    }
}
