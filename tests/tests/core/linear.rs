//! Matrix × vector and FIR filters without allocation.

use exacta_core::linear::{fir, matvec};
use exacta_core::{Error, Format, FormatId, Rounding};
use exacta_tests::terms::{ROUNDINGS, any_term};
use exacta_tests::{for_each_format, oracle, seeded};
use fixed::types::{I1F15, I2F30};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

for_each_format!(each_result_is_a_dot_product);
fn each_result_is_a_dot_product<F: Format>() {
    proptest!(seeded(60), |(values in vec(any_term::<F>(), 30), len in 1..7usize, rounding in select(&ROUNDINGS[..]))| {
        let (x, rest) = values.split_at(len);
        let expected = |row: &[F], x: &[F]| oracle::dot(row, x, FormatId::F32, rounding).unwrap().value;
        let mut out = [0f32; 4];
        matvec(&rest[..4 * len], x, rounding, &mut out)?;
        prop_assert!(out.map(f32::to_raw).into_iter().eq(rest.chunks(len).take(4).map(|row| expected(row, x))));

        fir(x, &rest[..len + 3], rounding, &mut out)?;
        let reversed: Vec<_> = x.iter().rev().copied().collect();
        prop_assert!(out.map(f32::to_raw).into_iter().eq(rest.windows(len).take(4).map(|row| expected(row, &reversed))));
    });
}

#[test]
fn a_fixed_point_result_must_fit_though_partial_sums_need_not() {
    let (most, half) = (I1F15::MAX, I1F15::from_num(0.5));
    let (mut narrow, mut wide) = ([I1F15::ZERO], [I2F30::ZERO]);
    fir(
        &[most, -most, most, half],
        &[half, most, most, I1F15::ZERO],
        Rounding::Nearest,
        &mut narrow,
    )
    .unwrap();
    assert_eq!(narrow, [I1F15::from_num(0.25)]);
    assert_eq!(
        matvec(&[most; 3], &[half; 3], Rounding::Nearest, &mut narrow),
        Err(Error::OutOfRange)
    );
    matvec(&[most; 3], &[half; 3], Rounding::Nearest, &mut wide).unwrap();
    assert_eq!(wide[0].to_bits(), 3 * 32767 * 16384);
}

#[test]
fn lengths_must_suit() {
    let mut out = [7.0; 2];
    assert_eq!(
        matvec(&[1.0; 5], &[1.0; 3], Rounding::Nearest, &mut out),
        Err(Error::LengthMismatch(5, 6))
    );
    assert_eq!(
        fir(&[1.0; 3], &[1.0; 3], Rounding::Nearest, &mut out),
        Err(Error::LengthMismatch(3, 4))
    );
    assert!(fir(&[], &[1.0], Rounding::Nearest, &mut out).is_err());
    assert_eq!(out, [7.0; 2]);
    matvec::<f32, _>(&[], &[], Rounding::Nearest, &mut out).unwrap();
    assert_eq!(out, [0.0; 2]);
}
