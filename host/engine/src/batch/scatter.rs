//! Adds each term of a batch straight to the tally of its group.

use exacta_array::values::Widener;
use exacta_array::{Float, with_float, with_terms};
use exacta_core::{Format, FormatId, Kind};

use super::dense::{self, MOST_ROWS, ROWS_A_GROUP};
use super::{Batch, Feed};
use crate::decimal::Decimal::Short;
use crate::totals::{Tally, Term};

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
        let pairs = batch.decimals(feed.x).zip(batch.decimals(feed.y));
        for ((a, b), slot) in pairs.zip(feed.slots(batch)) {
            let tally = &mut tallies[slot];
            match (feed.kind == Kind::Sum, a, b) {
                (true, Short { coefficient, exponent }, _) if in_words => {
                    tally.add_decimal(coefficient.into(), exponent);
                }
                (true, ..) => tally.add_long_decimal(a.exact()),
                (
                    false,
                    Short { coefficient: m, exponent: e },
                    Short { coefficient: n, exponent: f },
                ) if in_words => {
                    tally.add_decimal(i128::from(m) * i128::from(n), e + f);
                }
                (false, ..) => tally.add_long_decimal(a.exact().times(&b.exact())),
            }
        }
    }
}

/// For a batch in which some columns hold integers.
pub fn mixed(batch: &Batch<'_>, feeds: &[Feed], tallies: &mut [Tally]) {
    let [left, right] = &mut <[Widener; 2]>::default();
    for &feed in feeds {
        let x = left.widen(batch.formats[feed.x], batch.columns[feed.x]);
        let y = right.widen(batch.formats[feed.y], batch.columns[feed.y]);
        let slots = feed.slots(batch);
        with_terms!(x, x => match feed.kind {
            Kind::Sum => x.iter().zip(slots).for_each(|(a, slot)| tallies[slot].add_value(a.value())),
            _ => with_terms!(y, y => for ((a, b), slot) in x.iter().zip(y).zip(slots) {
                tallies[slot].add_product_of(a.value(), b.value(), FormatId::F64);
            }),
        });
    }
}
