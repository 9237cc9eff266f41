//! Reductions along the axes of views.

use exacta::{Contract, Operation, Request, View};
use exacta_core::format::Floating;
use exacta_core::{FormatId, Rounding};
use exacta_tests::terms::{ROUNDINGS, any_term, clustered};
use exacta_tests::{oracle, seeded};
use ndarray::{Array3, Axis, s};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::{assert_refused, places};

/// Enough values for any view that `layouts` gives, about the middle one.
const VALUES: usize = 2 * (2 * 11 * 9) + 1;

/// Two axes of any length and stride.
fn layouts() -> impl Strategy<Value = [(usize, isize); 2]> {
    [(0..12usize, -9..=9isize), (0..12usize, -9..=9isize)]
}

fn values<F: Floating>() -> impl Strategy<Value = Vec<F>> {
    let alike = clustered::<F>(40).prop_filter("some", |values| !values.is_empty());
    let repeated = alike.prop_map(|values| values.into_iter().cycle().take(VALUES).collect());
    prop_oneof![repeated, vec(any_term::<F>(), VALUES)]
}

/// The terms of each result, picked one by one.
fn rows<F: Copy>(values: &[F], axes: [(usize, isize); 2], reduced: usize) -> Vec<Vec<F>> {
    let ((results, across), (terms, along)) = (axes[1 - reduced], axes[reduced]);
    let at =
        |i, j| values[(VALUES / 2).strict_add_signed(i as isize * across + j as isize * along)];
    (0..results).map(|i| (0..terms).map(|j| at(i, j)).collect()).collect()
}

fn any_layout_gives_the_oracles_bits<F: Floating>() {
    let cases =
        (values::<F>(), layouts(), [-9..=9isize, -9..=9], 0..2usize, select(&ROUNDINGS[..]));
    proptest!(seeded(40), |((values, x_axes, strides, reduced, rounding) in cases)| {
        let y_axes = [0, 1].map(|axis| (x_axes[axis].0, strides[axis]));
        let [x, y] = [x_axes, y_axes].map(|axes| View::strided(&values, VALUES / 2, &axes).unwrap());
        let [x_rows, y_rows] = [x_axes, y_axes].map(|axes| rows(&values, axes, reduced));
        for place in places() {
            let request = |operation| Request::new(operation).on(place.clone());
            let sums = request(Operation::Sum).along::<F>(std::slice::from_ref(&x), &[reduced])?;
            let expected = x_rows.iter().map(|row| oracle::sum(row, F::ID, Rounding::Nearest));
            prop_assert!(sums.into_iter().map(F::to_raw).eq(expected.map(|it| it.unwrap().value)));

            let dots = request(Operation::Dot).rounding(rounding);
            let dots = dots.along::<f32>(&[x.clone(), y.clone()], &[reduced])?;
            let expected = x_rows.iter().zip(&y_rows).map(|(x, y)| oracle::dot(x, y, FormatId::F32, rounding));
            prop_assert!(dots.iter().map(|it| u64::from(it.to_bits())).eq(expected.map(|it| it.unwrap().value)));
        }
    });
}

exacta_tests::for_each_format!(floating any_layout_gives_the_oracles_bits);

#[test]
fn a_short_row_rounds_straight_to_any_format() {
    fn check<G: Floating>(values: &[f64]) {
        let rows = View::new(values, &[values.len() / 3, 3]).unwrap();
        let sums = Request::new(Operation::Sum).along::<G>(&[rows], &[1]).unwrap();
        let expected =
            values.chunks(3).map(|row| oracle::sum(row, G::ID, Rounding::Nearest).unwrap().value);
        assert!(sums.into_iter().map(G::to_raw).eq(expected), "{}", G::ID);
    }
    // Each row is at a tie of some format, or a little to one side of it.
    let row = |(bits, nudge): (i32, f64)| [1.0, 2f64.powi(-bits), nudge];
    let ties =
        (7..30).flat_map(|bits| [0.0, 1e-30, -1e-30, f64::INFINITY].map(|nudge| (bits, nudge)));
    let values: Vec<_> = ties.flat_map(row).collect();
    check::<f32>(&values);
    check::<exacta_core::format::bf16>(&values);
    check::<exacta_core::format::Posit32>(&values);
}

#[test]
fn statistics_are_rounded_once_at_every_place() {
    // The mean is 1e9 + 10, and the squared deviations add up to 90.
    let readings = [1e9 + 4.0, 1e9 + 7.0, 1e9 + 13.0, 1e9 + 16.0];
    let (rows, sides) =
        (View::strided(&readings, 0, &[(20, 0), (4, 1)]).unwrap(), [3.0, -4.0, 12.0]);
    for place in places() {
        let along = |operation, view: &View, axis| {
            Request::new(operation)
                .on(place.clone())
                .along::<f64>(std::slice::from_ref(view), &[axis])
                .unwrap()
        };
        assert_eq!(along(Operation::Mean, &rows, 1), [1e9 + 10.0; 20]);
        assert_eq!(along(Operation::Variance { ddof: 1 }, &rows, 1), [30.0; 20]);
        assert_eq!(along(Operation::StdDev { ddof: 0 }, &rows, 1), [22.5f64.sqrt(); 20]);
        assert_eq!(along(Operation::Norm, &sides[..].into(), 0), [13.0]);
    }
}

#[test]
fn the_views_of_ndarray_convert() {
    // Small integers, so that ndarray's own sums are exact.
    let cube = Array3::from_shape_fn((4, 9, 6), |(i, j, k)| (i * i * 100 + j * k) as f32);
    let view = cube.slice(s![1.., ..;-1, ..;2]).permuted_axes([2, 0, 1]);
    for axis in 0..3 {
        let sums = Request::new(Operation::Sum).along::<f32>(&[view.into()], &[axis]).unwrap();
        assert!(sums.iter().eq(&view.sum_axis(Axis(axis))), "{axis}");
    }
    let weights = ndarray::arr1(&[2.0f32; 9]);
    let total = Request::new(Operation::Dot)
        .along::<f32>(&[view.into(), weights.view().into()], &[0, 1, 2]);
    assert_eq!(total.unwrap(), [2.0 * view.sum()]);
}

#[test]
fn a_view_stays_within_its_values() {
    let values = [0.0; 6];
    assert!(View::new(&values, &[2, 2]).is_err() && View::new(&values, &[usize::MAX, 2]).is_err());
    for (first, axis) in [(0, (7, 1)), (1, (6, 1)), (4, (6, -1)), (6, (1, 0)), (0, (3, isize::MAX))]
    {
        assert!(View::strided(&values, first, &[axis]).is_err(), "{first} {axis:?}");
    }
    for (first, axis) in [(0, (6, 1)), (5, (6, -1)), (5, (usize::MAX >> 1, 0)), (9, (0, 1))] {
        assert!(View::strided(&values, first, &[axis]).is_ok(), "{first} {axis:?}");
    }
}

#[test]
fn arrays_that_do_not_suit_are_refused() {
    let (x, narrow) = (View::from(&[1.0, 2.0, 3.0][..]), View::from(&[1f32, 2.0, 3.0][..]));
    let (sum, dot) = (Request::new(Operation::Sum), Request::new(Operation::Dot));
    assert_refused(sum.along::<f64>(std::slice::from_ref(&x), &[1]), "no axis 1");
    assert_refused(sum.along::<f64>(&[x.clone(), x.clone()], &[0]), "1 array");
    assert_refused(dot.along::<f64>(&[x.clone(), narrow], &[0]), "f64 and f32");
    assert_refused(dot.along::<f64>(&[x.clone(), (&[1.0, 2.0][..]).into()], &[0]), "3 and 2");
    assert_refused(sum.clone().under(Contract::Fold).along::<f64>(&[x], &[0]), "fold");
    let hollow = View::strided::<f64>(&[], 0, &[(0, 1), (1 << 62, isize::MIN)]).unwrap();
    assert_refused(sum.along::<f64>(std::slice::from_ref(&hollow), &[0]), "no room");
    assert_refused(sum.along::<f64>(std::slice::from_ref(&hollow), &[0, 0]), "twice");
    assert_eq!(sum.along::<f64>(&[hollow], &[0, 1]).unwrap(), [0.0]);
    let endless = View::strided(&[1.0], 0, &[(1 << 40, 0), (1 << 40, 0)]).unwrap();
    assert_refused(sum.along::<f64>(&[endless], &[0, 1]), "too many");
}
