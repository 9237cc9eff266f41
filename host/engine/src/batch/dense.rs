//! Sums of a batch whose groups are few beside its rows.
//!
//! A tally finds a bin for every term, behind a pointer. Here the terms of ordinary size share one
//! unit, so each group needs just one integer until the batch ends.

use exacta_core::Format;
use exacta_core::format::Value;

use crate::totals::Tally;

/// The fewest rows for each group that pay for clearing and emptying its total.
pub const ROWS_A_GROUP: usize = 8;
/// The most rows in one call. With 53-bit significands and [`SPAN`], their total fits 127 bits.
pub const MOST_ROWS: usize = 1 << 17;
/// The exponents that share the unit.
const SPAN: u32 = 56;
/// The terms that the unit is chosen from.
const SAMPLE: usize = 64;
/// The exponents that are allowed for above the sample's greatest.
const HEADROOM: i32 = 12;

/// Adds each term to the tally that `slot` gives for its group.
pub fn add<F: Format>(
    terms: &[F],
    groups: &[u32],
    group_count: usize,
    slot: impl Fn(u32) -> usize,
    tallies: &mut [Tally],
) {
    assert!(terms.len() <= MOST_ROWS);
    let exponents = terms.iter().take(SAMPLE).filter_map(|term| match term.to_value() {
        Value::Finite { significand: 1.., exponent, .. } => Some(exponent),
        _ => None,
    });
    let unit = exponents.max().unwrap_or(0) + HEADROOM - SPAN as i32;
    let mut totals = vec![(0i128, 0u64); group_count];
    for (&term, &group) in terms.iter().zip(groups) {
        match term.to_value() {
            Value::Finite { negative, significand: significand @ 1.., exponent }
                if ((exponent - unit) as u32) < SPAN =>
            {
                // The sign is a factor: a branch on it would be mispredicted half the time.
                let scale = (1 - 2 * i64::from(negative)) << (exponent - unit);
                let (total, count) = &mut totals[group as usize];
                *total += i128::from(significand as i64) * i128::from(scale);
                *count += 1;
            }
            _ => add_outlier(&mut tallies[slot(group)], term),
        }
    }
    for (group, (total, count)) in (0..).zip(totals).filter(|(_, (_, count))| *count > 0) {
        tallies[slot(group)].add_total(count, total, unit);
    }
}

/// This stays out of line, so that the loop over the rows is small.
#[inline(never)]
fn add_outlier<F: Format>(tally: &mut Tally, term: F) {
    tally.add(term);
}

#[cfg(test)]
mod tests {
    use exacta_core::format::Floating;
    use exacta_core::{Kind, State, Sum};
    use exacta_tests::terms::{any_term, band};
    use proptest::prelude::*;

    use super::*;

    fn check<F: Floating>(terms: &[F], groups: &[u32]) {
        let mut tallies = <[Tally; 3]>::default();
        add(terms, groups, 3, |group| group as usize, &mut tallies);
        for (group, tally) in (0..).zip(&tallies) {
            let own = terms.iter().zip(groups).filter(|&(_, &it)| it == group);
            let expected: Sum<F> = own.map(|(term, _)| term).collect();
            assert_eq!(tally.to_state(F::ID, Kind::Sum).unwrap(), State::from(&expected));
        }
    }

    exacta_tests::for_each_format!(floating gives_the_cores_states);
    fn gives_the_cores_states<F: Floating>() {
        let others = prop::collection::vec(any_term::<F>(), 0..5);
        proptest!(exacta_tests::seeded(60), |(seed: u64, top in -150..150, spread in 0..90, others in others)| {
            let (terms, mut rng) = ([band(seed, 100, top, spread), others].concat(), fastrand::Rng::with_seed(seed));
            check(&terms, &terms.iter().map(|_| rng.u32(..3)).collect::<Vec<_>>());
        });
    }

    #[test]
    fn the_largest_terms_do_not_overflow() {
        for above in HEADROOM - 1..=HEADROOM {
            let mut terms = vec![2f64.next_down() * 2f64.powi(above); MOST_ROWS];
            terms[..SAMPLE].fill(1.0);
            check(&terms, &vec![0; MOST_ROWS]);
        }
    }
}
