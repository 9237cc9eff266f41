//! The exact value of each operation, from the tallies of one total.
//!
//! The core defines the statistics of one operand. Those of two are defined here.

use exacta_core::Format;
use exacta_core::Rounding;
use exacta_core::exact::definitions::{ExactMagnitude, ExactNumber, ExactTotal, Sample};
use exacta_core::format::{Floating, Value};

use super::{Base, LongNumber, Magnitude, Tally};
use crate::{Operation, Reduction};

const CHECKED: &str = "totals are checked as they come from a file or a device";

/// An operation's value, from the tallies that its reduction keeps.
pub fn value_of(base: Base, tallies: &[Tally], operation: Operation, rounding: Rounding) -> Value {
    let mut found = Value::NaN;
    for_each_value(base, tallies, &[operation], rounding, |_, value| found = value);
    found
}

/// As [`value_of`], for operations that share their work.
pub fn for_each_value(
    base: Base,
    tallies: &[Tally],
    operations: &[Operation],
    rounding: Rounding,
    mut visit: impl FnMut(Operation, Value),
) {
    let (first, second) = (tallies[0].total(base), tallies.get(1).map(|it| it.total(base)));
    let (mut sample, mut pair) = (None, None);
    for &operation in operations {
        let value = match (operation, &second) {
            (Operation::Sum | Operation::Dot, _) => first.sum(rounding),
            (Operation::Mean, _) => first.mean(rounding),
            (_, None) => unreachable!("the totals serve the operation"),
            (
                Operation::Variance { .. } | Operation::StdDev { .. } | Operation::Norm,
                Some(squares),
            ) => {
                let sample =
                    sample.get_or_insert_with(|| Sample::new(&first, squares).expect(CHECKED));
                sample
                    .value(operation.statistic().expect("it is the core's"), rounding)
                    .expect(CHECKED)
            }
            (Operation::WeightedMean, Some(products)) => weighted_mean(&first, products, rounding),
            (Operation::Covariance { ddof }, _) => {
                let pair = pair.get_or_insert_with(|| Pair::of(base, tallies));
                pair.as_ref().map_or(Value::NaN, |pair| pair.covariance(ddof))
            }
            (Operation::Correlation, _) => {
                let pair = pair.get_or_insert_with(|| Pair::of(base, tallies));
                pair.as_ref().map_or(Value::NaN, Pair::correlation)
            }
        };
        visit(operation, value);
    }
}

/// Whether some terms can give the tallies of one total.
pub fn are_related(base: Base, reduction: Reduction, tallies: &[Tally]) -> bool {
    let is_sample =
        |at: usize| Sample::new(&tallies[at].total(base), &tallies[at + 1].total(base)).is_ok();
    tallies.iter().all(|tally| tally.count() == tallies[0].count())
        && match reduction {
            Reduction::Sum | Reduction::Dot | Reduction::Weighted => true,
            Reduction::Stats => is_sample(0),
            Reduction::Pairs => {
                is_sample(0)
                    && is_sample(2)
                    && Pair::of(base, tallies).is_none_or(|it| it.is_possible())
            }
        }
}

/// `Σwx / Σw`. An infinite weight makes both infinite, and so gives a NaN.
fn weighted_mean(
    weights: &ExactTotal<Magnitude>,
    products: &ExactTotal<Magnitude>,
    rounding: Rounding,
) -> Value {
    if weights.flags.non_finite().is_some() || weights.magnitude.is_zero() {
        return Value::NaN;
    }
    if products.flags.non_finite().is_some() || products.magnitude.is_zero() {
        let special = f64::nearest(products.sum(rounding));
        return if weights.negative { -special } else { special }.to_value();
    }
    products.magnitude.ratio(&weights.magnitude).value(products.negative != weights.negative)
}

/// `n·Σxy − Σx·Σy` for x with itself, for y with itself, and for the two.
struct Pair {
    count: u64,
    own: [Magnitude; 2],
    shared: Magnitude,
    is_negative: bool,
}

impl Pair {
    /// `None` if a term is not finite.
    fn of(base: Base, tallies: &[Tally]) -> Option<Self> {
        let tallies: &[Tally; 5] = tallies.try_into().expect("the totals serve the operation");
        if tallies.iter().any(|tally| tally.flags().non_finite().is_some()) {
            return None;
        }
        let (count, [x, xx, y, yy, xy]) =
            (tallies[0].count(), tallies.each_ref().map(|it| it.finite(base)));
        let scatter = |products: LongNumber, x: &LongNumber, y: &LongNumber| {
            let coefficient = products.coefficient * count;
            LongNumber { coefficient, ..products }.minus(base, x.times(y))
        };
        let (own, shared) = ([scatter(xx, &x, &x), scatter(yy, &y, &y)], scatter(xy, &x, &y));
        let (own, is_negative) = (own.map(|it| Magnitude::of(base, it)), shared.is_negative());
        Some(Self { count, own, shared: Magnitude::of(base, shared), is_negative })
    }

    fn covariance(&self, ddof: u64) -> Value {
        match self.count {
            n if n > ddof => self.shared.quotient(&[n, n - ddof], self.is_negative),
            _ => Value::NaN,
        }
    }

    fn correlation(&self) -> Value {
        match self.own[0].product(&self.own[1]) {
            spreads if spreads.is_zero() => Value::NaN,
            spreads => self.shared.squared().ratio(&spreads).root(self.is_negative),
        }
    }

    /// Whether it keeps the Cauchy–Schwarz inequality.
    fn is_possible(&self) -> bool {
        self.own[0].product(&self.own[1]).checked_sub(&self.shared.squared()).is_some()
    }
}
