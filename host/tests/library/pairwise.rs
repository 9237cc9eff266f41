//! Matrices of covariances and correlations.

use exacta::{Operation, Request, Values, View};
use exacta_core::format::Floating;
use exacta_core::{Format, Rounding};
use exacta_engine::Sink;
use exacta_tests::oracle::{Number, dyadic};
use exacta_tests::seeded;
use exacta_tests::terms::band;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::series::{OF_TWO, encodings, expected, gapped, masks, roundings, series, suited};
use crate::{assert_refused, places};

fn matrix<F: Floating>(
    operation: Operation,
    columns: &[Vec<Option<Number>>],
    rounding: Rounding,
) -> Vec<u64> {
    let entry = |x: &Vec<_>, y: &Vec<_>| expected::<F, F>(operation, [x, y], 0..x.len(), rounding);
    columns.iter().flat_map(|x| columns.iter().map(move |y| entry(x, y))).collect()
}

fn each_entry_has_the_oracles_bits<F: Floating>() {
    let columns = select(&[0, 1, 2, 5, 24][..])
        .prop_flat_map(|len| vec((series::<F>(len), masks(len)), 1..6));
    proptest!(seeded(30), |(columns in columns, skips: bool, operation in select(&OF_TWO[2..]), rounding in roundings())| {
        let (tables, left): (Vec<_>, Vec<_>) = columns.iter().map(|(x, mask)| gapped(x, &[x.len()], mask, skips)).unzip();
        let wanted = matrix::<F>(operation, &left, suited::<F>(rounding));
        for place in places() {
            let request = Request::new(operation).rounding(suited::<F>(rounding)).on(place);
            prop_assert_eq!(&encodings(request.pairwise::<F>(&tables)), &wanted);
        }
    });
}

exacta_tests::for_each_format!(floating each_entry_has_the_oracles_bits);

/// The results, and how many pairs needed the exact path.
fn counted(operation: Operation, tables: &[Values<'_>], side: usize) -> (Vec<u64>, usize) {
    let mut results = vec![0u64; side * side];
    let out = Sink::of_bytes(f64::ID, bytemuck::cast_slice_mut(&mut results));
    let redone = Request::new(operation).threads(2).write_pairwise(tables, out).unwrap();
    (results, redone)
}

#[test]
fn the_kernels_settle_ordinary_tables_in_either_order_and_far_from_zero() {
    const ROWS: usize = 600;
    let mut terms = band::<f64>(1, ROWS * 9, 0, 6);
    terms.iter_mut().step_by(9).for_each(|x| *x += 1e12);
    let times: Vec<_> =
        (0..ROWS as i64).map(|row| (1 << 62) + row * row * 7919 % 1_000_003).collect();
    let mut columns: Vec<Vec<_>> =
        (0..9).map(|at| terms[at..].iter().step_by(9).copied().collect()).collect();
    let mut left: Vec<_> =
        columns.iter().map(|it| gapped(it, &[ROWS], &[true; ROWS], false).1).collect();
    left.push(times.iter().map(|&it| Some(Number::Real(dyadic(it, 0)))).collect());
    let (by_column, times) = (columns.concat(), Values::integers(&times, &[ROWS]).unwrap());
    let tables = [
        View::new(&terms, &[ROWS, 9]),
        View::strided(&by_column, 0, &[(ROWS, 1), (9, ROWS as isize)]),
    ];
    for operation in [OF_TWO[2], OF_TWO[3]] {
        let wanted = matrix::<f64>(operation, &left, Rounding::Nearest);
        for table in tables.clone() {
            assert_eq!(
                counted(operation, &[table.unwrap().into(), times.clone()], 10),
                (wanted.clone(), 0)
            );
        }
    }

    // This value is too far from the first ones for their shift to be exact.
    columns[0][500] = 0.1;
    let (tables, left): (Vec<_>, Vec<_>) =
        columns.iter().map(|it| gapped(it, &[ROWS], &[true; ROWS], false)).unzip();
    assert_eq!(
        counted(OF_TWO[3], &tables, 9),
        (matrix::<f64>(OF_TWO[3], &left, Rounding::Nearest), 9)
    );
}

/// A table of several panels gives each entry as its two columns do alone, on the exact path.
#[test]
fn wide_and_long_tables_are_cut_up_and_joined() {
    for (rows, side) in [(7, 128), (7, 300), (70_000, 12)] {
        let terms = band::<f64>(2, rows * side, 0, 3);
        let (found, redone) =
            counted(OF_TWO[2], &[View::new(&terms, &[rows, side]).unwrap().into()], side);
        assert!(redone < side);
        for (x, y) in (0..side).step_by(5).flat_map(|x| [(x, side - 1), (x, x * 7 % side)]) {
            let pair =
                [x, y].map(|at| View::strided(&terms, at, &[(rows, side as isize)]).unwrap());
            assert_eq!(
                [found[x * side + y]],
                encodings::<f64>(Request::new(OF_TWO[2]).along(&pair, &[0]))[..]
            );
        }
    }
}

#[test]
fn a_gap_hides_the_other_variables_nan() {
    let (x, y) = ([1.0, f64::NAN, 3.0], [4.0, 0.0, 2.0]);
    let tables =
        [gapped(&x, &[3], &[true; 3], false).0, gapped(&y, &[3], &[true, false, true], false).0];
    let found: Vec<f64> = Request::new(Operation::Correlation).pairwise(&tables).unwrap();
    assert!(found[0].is_nan() && found[1..] == [-1.0, -1.0, 1.0], "{found:?}");
}

#[test]
fn tables_that_do_not_pair_are_refused() {
    let tables = [&[1.0, 2.0][..], &[3.0]].map(|it| Values::from(View::from(it)));
    assert_refused(
        Request::new(Operation::Correlation).pairwise::<f64>(&tables),
        "must have 2 rows",
    );
    assert_refused(Request::new(Operation::Sum).pairwise::<f64>(&tables[..1]), "and no sum");
}
