//! What the tests of groups, windows and pairs share: awkward series, and the oracle's results.

use exacta::{Operation, Values, View};
use exacta_core::Rounding;
use exacta_core::format::Floating;
use exacta_tests::oracle::{self, Number};
use exacta_tests::statistics::{self, Definition};
use exacta_tests::terms::{ROUNDINGS, any_term, band, negate, terms};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

pub const OF_ONE: [Operation; 6] = [
    Operation::Sum,
    Operation::Mean,
    Operation::Variance { ddof: 0 },
    Operation::Variance { ddof: 2 },
    Operation::StdDev { ddof: 1 },
    Operation::Norm,
];

pub const OF_TWO: [Operation; 4] = [
    Operation::Dot,
    Operation::WeightedMean,
    Operation::Covariance { ddof: 1 },
    Operation::Correlation,
];

/// Nearest comes up most, since it alone has the quick ways.
pub fn roundings() -> impl Strategy<Value = Rounding> {
    prop_oneof![2 => Just(Rounding::Nearest), 1 => select(&ROUNDINGS[..])]
}

/// Exactly `len` terms, in stretches of different sorts. So units must move, totals leave fixed
/// point and come back, and many results are ties.
pub fn series<F: Floating>(len: usize) -> impl Strategy<Value = Vec<F>> {
    let tops =
        prop_oneof![4 => -12..12, 2 => -130..130, 1 => -1074..-1000, 1 => 340..420, 1 => 980..1023];
    let alike = (any::<u64>(), 1..=len.max(1), tops, select(&[0, 1, 8, 30, 70, 140][..]), 0..3u8);
    let alike = alike.prop_map(|(seed, len, top, spread, sort)| {
        let terms = band::<F>(seed, len, top, spread).into_iter().enumerate();
        let change = |(at, x): (usize, F)| match sort {
            0 => x,
            // These share their leading bits, so a variance cancels.
            1 => F::from_raw(band::<F>(seed, 1, top, 0)[0].to_raw() ^ x.to_raw() & 7),
            _ if at % 3 == 0 => negate(F::from_raw(x.to_raw() & !0xF)),
            _ => F::from_raw(x.to_raw() & !0xF),
        };
        terms.map(change).collect::<Vec<_>>()
    });
    let stretch = prop_oneof![6 => alike, 1 => terms::<F>(6), 1 => vec(any_term::<F>(), 1), 1 => vec(Just(F::from_raw(0)), 1..6)];
    let stretches =
        vec(stretch, 1..5).prop_map(|it| it.concat()).prop_filter("some", |it| !it.is_empty());
    stretches.prop_map(move |terms| terms.into_iter().cycle().take(len).collect())
}

/// A flag for each element: all true, or with some false.
pub fn masks(len: usize) -> impl Strategy<Value = Vec<bool>> {
    prop_oneof![Just(vec![true; len]), vec(prop::bool::weighted(0.8), len)]
}

/// An array with its gaps, and what is left of each element.
pub fn gapped<'a, F: Floating>(
    terms: &'a [F],
    shape: &[usize],
    mask: &'a [bool],
    skips_nan: bool,
) -> (Values<'a>, Vec<Option<Number>>) {
    let mut values = Values::from(View::new(terms, shape).unwrap());
    if mask.contains(&false) {
        values = values.only(mask).unwrap();
    }
    let left = |(&term, &is_present): (&F, &bool)| {
        Some(oracle::number(term)).filter(|term| is_present && !(skips_nan && *term == Number::NaN))
    };
    (
        if skips_nan { values.skipping_nan() } else { values },
        terms.iter().zip(mask).map(left).collect(),
    )
}

/// The result of the elements at some places, where neither operand has a gap.
pub fn expected<F: Floating, G: Floating>(
    operation: Operation,
    [x, y]: [&[Option<Number>]; 2],
    places: impl IntoIterator<Item = usize>,
    rounding: Rounding,
) -> u64 {
    let (x, y): (Vec<_>, Vec<_>) =
        places.into_iter().filter_map(|at| x[at].clone().zip(y[at].clone())).unzip();
    let definition = match operation {
        Operation::Sum => Definition::Sum,
        Operation::Dot => Definition::Dot,
        Operation::Mean => Definition::Mean,
        Operation::Variance { ddof } => Definition::Variance(ddof),
        Operation::StdDev { ddof } => Definition::StdDev(ddof),
        Operation::Norm => Definition::Norm,
        Operation::WeightedMean => Definition::WeightedMean,
        Operation::Covariance { ddof } => Definition::Covariance(ddof),
        _ => Definition::Correlation,
    };
    statistics::expected(definition, (&x, &y), F::ID.is_ieee(), G::ID, rounding)
}

pub fn encodings<G: Floating>(results: Result<Vec<G>, exacta::Error>) -> Vec<u64> {
    results.unwrap().into_iter().map(G::to_raw).collect()
}

/// The rounding, if the format has it.
pub fn suited<G: Floating>(rounding: Rounding) -> Rounding {
    if G::ID.is_ieee() { rounding } else { Rounding::Nearest }
}
