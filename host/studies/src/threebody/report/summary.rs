//! From an ensemble's figures to words.

use std::cmp::Ordering;

use crate::JsonFloat;
use crate::report::listed;
use crate::threebody::quality::{ErrorSeries, Horizon};
use crate::threebody::short;
use crate::threebody::variant::Variant;

/// A difference counts only if a fair coin would split the starts as unevenly less often than this.
pub const SIGNIFICANCE: f64 = 0.05;

/// The lower of two middle values, so that it is always one of the values.
fn median<T: Copy + PartialOrd>(values: impl IntoIterator<Item = T>) -> T {
    let mut sorted: Vec<_> = values.into_iter().collect();
    sorted.sort_by(|a, b| a.partial_cmp(b).expect("no figure is NaN"));
    sorted[(sorted.len() - 1) / 2]
}

impl ErrorSeries {
    pub(super) fn horizon(&self) -> Horizon {
        median(self.horizons.iter().copied())
    }

    pub(super) fn early_error(&self) -> f64 {
        median(self.early.iter().map(|error| error.0))
    }
}

impl Horizon {
    pub(super) fn cell(self) -> String {
        format!("{}{}", if self.lower_bound { "> " } else { "" }, short(self.time))
    }

    pub(super) fn phrase(self) -> String {
        format!("{}{}", if self.lower_bound { "beyond " } else { "" }, short(self.time))
    }
}

/// Two sets of errors, compared start by start.
pub struct PairedComparison {
    /// The median of the second's error over the first's.
    pub ratio: f64,
    wins: usize,
    losses: usize,
    starts: usize,
}

impl PairedComparison {
    pub fn new(first: &[JsonFloat], second: &[JsonFloat]) -> Self {
        let ratio = |(a, b): (&JsonFloat, &JsonFloat)| if a.0 == b.0 { 1.0 } else { b.0 / a.0 };
        let ratios: Vec<_> = first.iter().zip(second).map(ratio).collect();
        Self {
            wins: ratios.iter().filter(|&&ratio| ratio > 1.0).count(),
            losses: ratios.iter().filter(|&&ratio| ratio < 1.0).count(),
            starts: ratios.len(),
            ratio: median(ratios),
        }
    }

    /// The two-sided sign test.
    fn is_clear(&self) -> bool {
        let (tosses, fewer) = (self.wins + self.losses, self.wins.min(self.losses));
        let ways = |heads: usize| -> f64 {
            (0..heads).map(|index| (tosses - index) as f64 / (index + 1) as f64).product()
        };
        2.0 * (0..=fewer).map(ways).sum::<f64>() / (tosses as f64).exp2() < SIGNIFICANCE
    }

    /// How the first error compares with the second, to be followed by the second's name.
    pub fn verdict(&self) -> String {
        let Self { ratio, wins, losses, starts } = *self;
        if wins + losses == 0 {
            return "is at every start the same as".into();
        }
        let (count, factor, word) = match ratio.total_cmp(&1.0) {
            Ordering::Less => (losses, 1.0 / ratio, "larger"),
            _ => (wins, ratio, "smaller"),
        };
        let doubt = if self.is_clear() { "" } else { ", which could be chance" };
        format!("is {} times {word} (at {count} of {starts} starts{doubt}) than", rough(factor))
    }
}

/// To two digits.
pub fn rough(x: f64) -> String {
    short(format!("{x:.1e}").parse().expect("it was a number"))
}

/// An error or a drift.
pub fn small(x: f64) -> String {
    if x == 0.0 || (1.0..1e3).contains(&x) { rough(x) } else { format!("{x:.1e}") }
}

pub fn seconds(seconds: f64) -> String {
    match seconds {
        ..1e-3 => format!("{} µs", rough(seconds * 1e6)),
        1e-3..1.0 => format!("{} ms", rough(seconds * 1e3)),
        _ => format!("{} s", rough(seconds)),
    }
}

/// A count, with its digits in threes.
pub fn grouped(count: u64) -> String {
    if count < 1000 {
        count.to_string()
    } else {
        format!("{},{:03}", grouped(count / 1000), count % 1000)
    }
}

/// `a, b and c`; nothing for no variants.
pub fn names(variants: impl IntoIterator<Item = Variant>) -> Option<String> {
    listed(&variants.into_iter().map(Variant::name).collect::<Vec<_>>())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(ratios: &[f64]) -> String {
        let second: Vec<_> = ratios.iter().copied().map(JsonFloat).collect();
        PairedComparison::new(&vec![JsonFloat(1.0); ratios.len()], &second).verdict()
    }

    #[test]
    fn a_verdict_follows_the_figures_and_admits_chance() {
        assert_eq!(verdict(&[4.0; 6]), "is 4 times smaller (at 6 of 6 starts) than");
        assert_eq!(verdict(&[0.125; 6]), "is 8 times larger (at 6 of 6 starts) than");
        assert_eq!(verdict(&[1.0; 6]), "is at every start the same as");
        // By the binomial distribution: 2/32, 18/256 and 20/512.
        assert!(verdict(&[4.0; 5]).contains("chance"));
        assert!(verdict(&[[4.0; 7].as_slice(), &[0.5]].concat()).contains("7 of 8 starts, which"));
        assert!(verdict(&[[4.0; 8].as_slice(), &[0.5]].concat()).contains("8 of 9 starts)"));
    }
}
