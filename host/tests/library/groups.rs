//! Reductions by keys, by segments and along axes, with gaps and of integers.

use exacta::{Contract, Groups, Operation, Request, Values, View};
use exacta_core::Rounding;
use exacta_core::format::Floating;
use exacta_tests::oracle::{Number, dyadic};
use exacta_tests::seeded;
use exacta_tests::terms::band;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::series::{
    OF_ONE, OF_TWO, encodings, expected, gapped, masks, roundings, series, suited,
};
use crate::{assert_refused, places};

const LEN: usize = 36;

fn operations() -> impl Strategy<Value = Operation> {
    select([&OF_ONE[..], &OF_TWO].concat())
}

fn keys_and_axes_give_the_oracles_bits<F: Floating>() {
    let arrays = ([series::<F>(LEN), series::<F>(LEN)], [masks(LEN), masks(LEN)], any::<bool>());
    let cases = (arrays, vec(0..4u8, 12), operations(), roundings());
    proptest!(seeded(80), |((([x, y], masks, skips), keys, operation, rounding) in cases)| {
        let [(x, x_left), (y, y_left)] = [(&x, &masks[0]), (&y, &masks[1])].map(|(it, mask)| gapped(it, &[3, 12], mask, skips));
        let (arrays, left) = match OF_TWO.contains(&operation) {
            true => (vec![x, y], [&x_left[..], &y_left]),
            false => (vec![x], [&x_left[..], &x_left]),
        };
        let rounding = suited::<F>(rounding);
        // Each way to group, with its number of results and the result of each element.
        let by_keys = Groups::Keys { keys: Values::integers(&keys, &[12])?, count: 5, axis: 1 };
        let ways: [(_, _, &dyn Fn(usize) -> usize); 4] = [
            (by_keys, 15, &|at| at / 12 * 5 + usize::from(keys[at % 12])),
            (Groups::Segments { offsets: &[0, 5, 5, 12], axis: 1 }, 9, &|at| at / 12 * 3 + 2 * usize::from(at % 12 >= 5)),
            (Groups::Axes(&[0]), 12, &|at| at % 12),
            (Groups::Axes(&[1, 0]), 1, &|_| 0),
        ];
        for (groups, count, result_of) in ways {
            let places_of = |result| (0..LEN).filter(move |&at| result_of(at) == result);
            let wanted: Vec<_> = (0..count).map(|it| expected::<F, F>(operation, left, places_of(it), rounding)).collect();
            for place in places() {
                let request = Request::new(operation).on(place).rounding(rounding);
                prop_assert_eq!(&encodings(request.grouped::<F>(&arrays, &groups)), &wanted, "{:?}", groups);
            }
        }
    });
}

exacta_tests::for_each_format!(floating keys_and_axes_give_the_oracles_bits);

/// Long runs take the vector kernels, and columns do not.
#[test]
fn long_rows_and_their_transpose_agree_with_the_oracle() {
    const WIDTH: usize = 2100;
    let cases = (series::<f64>(2 * WIDTH), any::<u64>(), masks(2 * WIDTH), operations());
    proptest!(seeded(12), |((x, seed, mask, operation) in cases)| {
        let (y, all) = (band::<f64>(seed, 2 * WIDTH, 0, 9), vec![true; 2 * WIDTH]);
        fn turned<T: Copy>(rows: &[T]) -> Vec<T> {
            (0..2 * WIDTH).map(|at| rows[at % 2 * WIDTH + at / 2]).collect()
        }
        let ((rows, x_left), (weights, y_left)) = (gapped(&x, &[2, WIDTH], &mask, true), gapped(&y, &[2, WIDTH], &all, false));
        let wanted = [0, WIDTH].map(|first| expected::<f64, f64>(operation, [&x_left, &y_left], first..first + WIDTH, Rounding::Nearest));
        let (request, count) = (Request::new(operation), 1 + usize::from(OF_TWO.contains(&operation)));
        prop_assert_eq!(encodings(request.grouped::<f64>(&[rows, weights][..count], &Groups::Axes(&[1]))), wanted);

        let (x, y, mask) = (turned(&x), turned(&y), turned(&mask));
        let columns = [gapped(&x, &[WIDTH, 2], &mask, true).0, gapped(&y, &[WIDTH, 2], &all, false).0];
        prop_assert_eq!(encodings(request.grouped::<f64>(&columns[..count], &Groups::Axes(&[0]))), wanted);
    });
}

#[test]
fn integers_of_64_bits_are_exact() {
    let words = prop_oneof![
        any::<u64>(),
        0..4u64,
        u64::MAX - 3..=u64::MAX,
        (1u64 << 63) - 2..(1 << 63) + 2,
        (1u64 << 53) - 1..(1 << 53) + 2
    ];
    let near = (any::<u64>(), vec(0..1000u64, 9))
        .prop_map(|(base, steps)| steps.iter().map(|it| base.wrapping_add(*it)).collect());
    let cases = (prop_oneof![vec(words, 9), near], series::<f64>(9), operations(), roundings());
    proptest!(seeded(150), |((unsigned, floats, operation, rounding) in cases)| {
        let signed: Vec<_> = unsigned.iter().map(|it: &u64| it.cast_signed()).collect();
        let short: Vec<_> = unsigned.iter().map(|&it| it as i8).collect();
        let exact = |terms: Vec<i128>| terms.into_iter().map(|it| Some(Number::Real(dyadic(it, 0)))).collect::<Vec<_>>();
        let arrays = [
            (Values::integers(&signed, &[9])?, exact(signed.iter().map(|&it| it.into()).collect())),
            (Values::integers(&unsigned, &[9])?, exact(unsigned.iter().map(|&it| it.into()).collect())),
            (Values::integers(&short, &[9])?, exact(short.iter().map(|&it| it.into()).collect())),
            gapped(&floats, &[9], &[true; 9], false),
        ];
        for [(x, x_left), (y, y_left)] in [[0, 1], [1, 3], [2, 0]].map(|pair| pair.map(|at| &arrays[at])) {
            let operands = &[x.clone(), y.clone()][..1 + usize::from(OF_TWO.contains(&operation))];
            let found = Request::new(operation).rounding(rounding).grouped::<f64>(operands, &Groups::Axes(&[0]));
            prop_assert_eq!(encodings(found), [expected::<f64, f64>(operation, [x_left, y_left], 0..9, rounding)]);
        }
    });
}

/// Views take the certified kernels, with a sum of the weights beside each dot product.
fn weighted_means_along_axes_give_the_oracles_bits<F: Floating>() {
    let cases = (series::<F>(40 * 16), series::<F>(40 * 16), 0..2usize, any::<bool>(), roundings());
    proptest!(seeded(12), |((x, w, axis, is_shared, rounding) in cases)| {
        let (all, rounding) = ([true; 40 * 16], suited::<F>(rounding));
        let strides = if is_shared { [[1, 0], [0, 1]][axis] } else { [16, 1] };
        let spread: Vec<_> = (0..40 * 16).map(|at| w[at / 16 * strides[0] + at % 16 * strides[1]]).collect();
        let left = [&x, &spread].map(|it| gapped(it, &[40, 16], &all, false).1);
        let views = [View::new(&x, &[40, 16])?, View::strided(&w, 0, &[(40, strides[0] as isize), (16, strides[1] as isize)])?];
        let result_of = |at: usize| [at % 16, at / 16][axis];
        let wanted: Vec<_> = (0..[16, 40][axis]).map(|result| {
            let places = (0..40 * 16).filter(|&at| result_of(at) == result);
            expected::<F, F>(Operation::WeightedMean, [&left[0], &left[1]], places, rounding)
        }).collect();
        for place in places() {
            let request = Request::new(Operation::WeightedMean).rounding(rounding).on(place);
            prop_assert_eq!(&encodings(request.along::<F>(&views, &[axis])), &wanted);
        }
    });
}

exacta_tests::for_each_format!(floating weighted_means_along_axes_give_the_oracles_bits);

#[test]
fn threads_and_many_groups_change_no_bit() {
    const TERMS: usize = 1 << 21;
    // Each term is a small whole number, so plain sums are exact.
    let terms: Vec<_> =
        (0..TERMS).map(|at| if at % 7 == 0 { f64::NAN } else { (at % 1013) as f64 }).collect();
    let request = Request::new(Operation::Sum).threads(3);
    let sums = |count: usize, group: &dyn Fn(usize) -> usize| {
        let mut sums = vec![0.0; count];
        (0..TERMS).filter(|at| at % 7 > 0).for_each(|at| sums[group(at)] += terms[at]);
        sums
    };
    for count in [3, 40_000] {
        let keys: Vec<_> = (0..TERMS).map(|at| at * 31 % count).collect();
        let groups =
            Groups::Keys { keys: Values::integers(&keys, &[TERMS]).unwrap(), count, axis: 0 };
        let values = Values::from(View::from(&terms[..])).skipping_nan();
        assert_eq!(
            request.grouped::<f64>(&[values], &groups).unwrap(),
            sums(count, &|at| keys[at])
        );
    }
    let cube = Values::from(View::new(&terms, &[4, 32, TERMS / 128]).unwrap()).skipping_nan();
    let found = request.grouped::<f64>(&[cube], &Groups::Axes(&[1])).unwrap();
    assert_eq!(
        found,
        sums(TERMS / 32, &|at| at / (TERMS / 4) * (TERMS / 128) + at % (TERMS / 128))
    );
}

#[test]
fn what_does_not_fit_is_refused() {
    let values = [Values::from(View::from(&[1.0, 2.0][..]))];
    let sum = |groups: Groups<'_>| Request::new(Operation::Sum).grouped::<f64>(&values, &groups);
    let by = |keys: &'static [i64], count| Groups::Keys {
        keys: Values::integers(keys, &[keys.len()]).unwrap(),
        count,
        axis: 0,
    };
    assert_refused(sum(by(&[0, -1], 2)), "a key is -1");
    assert_refused(sum(by(&[0, 1 << 32], 2)), "a key is 4294967296");
    assert_refused(sum(by(&[0, 0], 0)), "below 0");
    assert_refused(sum(by(&[0], 2)), "must be 2 integers");
    assert_refused(sum(by(&[0, 1], usize::MAX)), "the limit");
    assert_refused(sum(Groups::Keys { keys: values[0].clone(), count: 3, axis: 0 }), "integers");
    assert_refused(sum(Groups::Axes(&[1])), "no axis 1");
    for offsets in [&[][..], &[0, 1], &[1, 2], &[0, 3, 2]] {
        assert_refused(sum(Groups::Segments { offsets, axis: 0 }), "must rise from 0 to 2");
    }
    let whole = Groups::Axes(&[0]);
    assert_refused(Request::new(Operation::Dot).grouped::<f64>(&values, &whole), "takes 2 arrays");
    assert_refused(
        Request::new(Operation::Sum).under(Contract::Fold).grouped::<f64>(&values, &whole),
        "fold",
    );
    let long = [Values::integers(&[u64::MAX], &[1]).unwrap()];
    let [_, device] = places();
    assert_refused(
        Request::new(Operation::Sum).on(device).grouped::<f64>(&long, &whole),
        "only the CPU",
    );

    // A key under a gap is not a key.
    let keys = Values::integers(&[1, -1], &[2]).unwrap().only(&[true, false]).unwrap();
    assert_eq!(sum(Groups::Keys { keys, count: 2, axis: 0 }).unwrap(), [0.0, 1.0]);
}
