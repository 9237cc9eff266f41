//! Adds each term of a batch straight to the tally of its group.

use std::iter;

use exacta_array::{Float, with_float};
use exacta_core::{Format, Kind};

use super::dense::{self, MOST_ROWS, ROWS_A_GROUP};
use super::{Batch, Feed};
use crate::decimal::Decimal::{self, Long, Short};
use crate::totals::{LongNumber, Tally};

pub fn floats(format: Float, batch: &Batch<'_>, feeds: &[Feed], tallies: &mut [Tally]) {
    fn typed<F: Format>(batch: &Batch<'_>, feed: Feed, tallies: &mut [Tally]) {
        let (x, y) = feed.terms(batch).typed::<F>();
        if feed.kind == Kind::Sum && x.len().min(MOST_ROWS) >= ROWS_A_GROUP * batch.group_count {
            for (x, groups) in x.chunks(MOST_ROWS).zip(feed.groups(batch).chunks(MOST_ROWS)) {
                dense::add(x, groups, batch.group_count, |group| feed.slot(group), tallies);
            }
            return;
        }
        let terms = feed.groups(batch).iter().map(|&group| feed.slot(group)).zip(x);
        if feed.kind == Kind::Sum {
            terms.for_each(|(slot, &a)| tallies[slot].add(a));
        } else {
            terms.zip(y).for_each(|((slot, &a), &b)| tallies[slot].add_product(a, b));
        }
    }
    for &feed in feeds {
        with_float!(format, F => typed::<F>(batch, feed, tallies));
    }
}

/// With `in_words`, short terms and their products stay in machine words.
pub fn decimals(batch: &Batch<'_>, feeds: &[Feed], tallies: &mut [Tally], in_words: bool) {
    for &feed in feeds {
        let groups = feed.groups(batch).iter().copied().chain(iter::repeat(0));
        let pairs = batch.decimals(feed.x).zip(batch.decimals(feed.y));
        for ((a, b), group) in pairs.zip(groups) {
            let tally = &mut tallies[feed.slot(group)];
            match (feed.kind == Kind::Sum, a, b) {
                (true, Short { coefficient, exponent }, _) if in_words => {
                    tally.add_decimal(coefficient.into(), exponent);
                }
                (true, ..) => tally.add_long_decimal(exact(a)),
                (
                    false,
                    Short { coefficient: m, exponent: e },
                    Short { coefficient: n, exponent: f },
                ) if in_words => {
                    tally.add_decimal(i128::from(m) * i128::from(n), e + f);
                }
                (false, ..) => tally.add_long_decimal(exact(a).times(&exact(b))),
            }
        }
    }
}

fn exact(term: Decimal<'_>) -> LongNumber {
    match term {
        Short { coefficient, exponent } => LongNumber { coefficient: coefficient.into(), exponent },
        Long { coefficient, exponent } => LongNumber { coefficient: coefficient.clone(), exponent },
    }
}
