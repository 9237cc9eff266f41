//! The one rounding, from totals to results.

use exacta_core::format::{Floating, Value};
use exacta_core::{FormatId, Rounded, Rounding};

use super::definitions::for_each_value;
use super::{Base, Contents, Tally, Totals};
use crate::notation::Notation;
use crate::{Need, Operation, Result, refuse};

#[derive(Debug, PartialEq)]
pub enum Number {
    Encoded(FormatId, u64),
    Decimal(String),
}

/// One result.
#[derive(Debug)]
pub struct Figure {
    pub number: Number,
    /// Whether the final rounding changed nothing. Only the exact contract can tell.
    pub exact: Option<bool>,
}

/// The results of one total, in the order of the operations.
#[derive(Debug)]
pub struct Figures {
    pub count: u64,
    pub figures: Vec<Figure>,
}

/// Totals, and a way to round them that cannot fail. Each is rounded only when it is asked for,
/// since there may be millions.
#[derive(Debug)]
pub struct Results<'a> {
    pub totals: &'a Totals,
    pub operations: Vec<Operation>,
    /// In decimals a sum or a dot product is exact, and any other result is an f64.
    to: Notation,
    rounding: Rounding,
}

impl Totals {
    /// An operation's result for each total, rounded once to `G`.
    ///
    /// Totals that were kept for a sum also give its mean. Those that were kept for a variance, a
    /// standard deviation or a norm give all five, and those of a covariance or a correlation both.
    ///
    /// # Errors
    /// If the totals were not kept for the operation, or if `G` or the contract lacks the rounding.
    pub fn round<G: Floating>(&self, operation: Operation, rounding: Rounding) -> Result<Vec<G>> {
        let results = self.results(vec![operation], Notation::Binary(G::ID), rounding)?;
        let figures = (0..self.labels.totals()).flat_map(|total| results.of(total).figures);
        let value = |figure: Figure| match figure.number {
            Number::Encoded(_, raw) => G::from_raw(raw),
            Number::Decimal(_) => unreachable!("a binary format was asked for"),
        };
        Ok(figures.map(value).collect())
    }

    #[doc(hidden)]
    pub fn results(
        &self,
        operations: Vec<Operation>,
        to: Notation,
        rounding: Rounding,
    ) -> Result<Results<'_>> {
        let contract = self.contract();
        for &operation in &operations {
            if !self.reduction.serves(operation) {
                refuse!(
                    "the totals of {} do not give a {}",
                    self.reduction.name(),
                    operation.name()
                );
            }
            contract.permit_operation(operation)?;
        }
        contract.permit_if(to != self.terms, Need::OtherFormat)?;
        contract.permit_if(rounding != Rounding::Nearest, Need::DirectedRounding)?;
        to.permit(rounding)?;
        if let Contents::Final(format, direction, _) = self.contents
            && ((to, rounding) != (Notation::Binary(format), direction)
                || operations.iter().any(|operation| operation.plain_kind().is_none()))
        {
            refuse!("the totals were kept for another result");
        }
        Ok(Results { totals: self, operations, to, rounding })
    }
}

impl Notation {
    /// Refuses a rounding that the format does not define.
    pub fn permit(self, rounding: Rounding) -> Result<()> {
        if self.float()?.is_some_and(|to| to.id().round(Value::NaN, rounding).is_err()) {
            refuse!("{self} does not permit a directed rounding, only its own, to nearest");
        }
        Ok(())
    }
}

impl Results<'_> {
    pub fn of(&self, total: usize) -> Figures {
        let figures = match &self.totals.contents {
            Contents::Exact(tallies) => {
                let kinds = self.totals.reduction.kinds().len();
                self.exact(&tallies[total * kinds..][..kinds])
            }
            Contents::Final(to, _, totals) => {
                let Rounded { value, exact } = totals[total].result;
                let figure = |_| Figure { number: Number::Encoded(*to, value), exact: Some(exact) };
                self.operations.iter().map(figure).collect()
            }
            Contents::Rounded(_, totals) => {
                let number = || Number::Encoded(self.format(), totals[total].raw);
                self.operations.iter().map(|_| Figure { number: number(), exact: None }).collect()
            }
        };
        Figures { count: self.totals.count(total), figures }
    }

    fn exact(&self, tallies: &[Tally]) -> Vec<Figure> {
        let (base, mut figures) = (Base::of(self.totals.terms), Vec::new());
        for_each_value(base, tallies, &self.operations, self.rounding, |operation, value| {
            let is_total =
                operation.plain_kind().is_some() && matches!(value, Value::Finite { .. });
            figures.push(if is_total && self.to == Notation::Decimal {
                let digits = tallies[0].finite(base).decimal(base);
                Figure { number: Number::Decimal(digits), exact: Some(true) }
            } else {
                self.round(value)
            });
        });
        figures
    }

    fn format(&self) -> FormatId {
        self.to.format().unwrap_or(FormatId::F64)
    }

    fn round(&self, value: Value) -> Figure {
        let rounded = self.format().round(value, self.rounding).expect("the rounding is permitted");
        Figure { number: Number::Encoded(self.format(), rounded.value), exact: Some(rounded.exact) }
    }
}

#[cfg(test)]
mod tests {
    use exacta_core::exact::{Moments, Statistic};
    use exacta_core::{Dot, Format, State};
    use exacta_tests::terms::{ROUNDINGS, terms};
    use proptest::prelude::*;

    use super::super::Labels;
    use super::*;
    use crate::Reduction;

    /// The core is held to the oracle, so a tally that is its twin is too.
    fn tallies_are_the_cores_states<F: Format>() {
        proptest!(exacta_tests::seeded(200), |(x in terms::<F>(12), ddof in 0..3u64)| {
            let [mut sum, mut squares, mut dot] = <[Tally; 3]>::default();
            let mut products = Dot::<F>::new();
            for (&a, &b) in x.iter().zip(x.iter().cycle().skip(1)) {
                sum.add(a);
                squares.add_product(a, a);
                dot.add_product(a, b);
                products.add_product(a, b);
            }
            let moments: Moments<F> = x.iter().copied().collect();
            let states: [State; 3] =
                [moments.sum().into(), moments.squares().into(), (&products).into()];
            for (tally, state) in [&sum, &squares, &dot].into_iter().zip(&states) {
                prop_assert!(tally.agrees(Base::Two, &Tally::from(state)));
                prop_assert_eq!(&tally.to_state(F::ID, state.kind())?, state);
            }

            let (labels, contents) = (Labels::ungrouped(["x"]), Contents::Exact(vec![sum, squares]));
            let totals = Totals::new(Reduction::Stats, Notation::Binary(F::ID), labels, contents);
            let (variance, stddev) = (Statistic::Variance { ddof }, Statistic::StdDev { ddof });
            let statistics = [Statistic::Sum, Statistic::Mean, variance, stddev, Statistic::Norm];
            let directed = ROUNDINGS.map(|rounding| (FormatId::F64, rounding));
            for (to, rounding) in directed.into_iter().chain([(F::ID, Rounding::Nearest)]) {
                let operations = Reduction::Stats.operations(ddof);
                let results = totals.results(operations, Notation::Binary(to), rounding)?;
                for (found, statistic) in results.of(0).figures.iter().zip(statistics) {
                    let expected = statistic.of(&states[0], &states[1], to, rounding)?;
                    prop_assert_eq!(&found.number, &Number::Encoded(to, expected.value));
                    prop_assert_eq!(found.exact, Some(expected.exact));
                }
            }
        });
    }

    exacta_tests::for_each_format!(floating tallies_are_the_cores_states);
}
