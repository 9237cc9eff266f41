//! What a stream leaves: a total for each column of each group, not yet rounded.

mod definitions;
mod figures;
mod fixed;
mod labels;
mod long_number;
pub mod partial;
mod quotient;
mod rounder;
mod state;
mod tally;
mod term;

use exacta_core::{FormatId, Rounded, Rounding, State};

pub(crate) use self::definitions::{are_related, value_of};
pub use self::figures::{Figure, Figures, Number, Results};
pub(crate) use self::fixed::FixedTotal;
pub use self::labels::Labels;
pub use self::long_number::LongNumber;
pub(crate) use self::long_number::{Base, Magnitude};
pub(crate) use self::rounder::Rounder;
pub(crate) use self::tally::{Tally, stand_in};
pub use self::term::Term;
use crate::notation::Notation;
use crate::{Contract, Need, Reduction, Result, refuse};

/// The total of each column in each group, not yet rounded. They are numbered group by group, and
/// within a group by column.
///
/// A [`Stream`](crate::Stream) gives them. With the feature `saved` they go to and from the files
/// that the command and the Python package read and write.
#[derive(Debug)]
pub struct Totals {
    pub(crate) reduction: Reduction,
    pub(crate) terms: Notation,
    pub(crate) labels: Labels,
    pub(crate) contents: Contents,
    /// The ids of the runs that went into them.
    pub(crate) parts: Vec<String>,
}

#[derive(Debug)]
pub(crate) enum Contents {
    /// For each total, a tally of each of the reduction's kinds.
    Exact(Vec<Tally>),
    /// Exact sums or dot products that have had their one rounding, and have no states.
    Final(FormatId, Rounding, Vec<FinalTotal>),
    Rounded(Contract, Vec<RoundedTotal>),
}

#[derive(Debug)]
pub(crate) struct FinalTotal {
    pub count: u64,
    pub result: Rounded<u64>,
}

#[derive(Debug)]
pub(crate) struct RoundedTotal {
    pub count: u64,
    pub raw: u64,
}

impl Totals {
    pub(crate) fn new(
        reduction: Reduction,
        terms: Notation,
        labels: Labels,
        contents: Contents,
    ) -> Self {
        Self { reduction, terms, labels, contents, parts: Vec::new() }
    }

    /// The names of the totals.
    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    /// The format of the terms, unless they are decimals.
    pub fn format(&self) -> Option<FormatId> {
        self.terms.format()
    }

    /// The ids of the runs that went into them. A run gets its id when it is named or saved.
    pub fn parts(&self) -> &[String] {
        &self.parts
    }

    /// The number of terms in each total.
    pub fn counts(&self) -> impl Iterator<Item = u64> {
        (0..self.labels.totals()).map(|total| self.count(total))
    }

    fn count(&self, total: usize) -> u64 {
        match &self.contents {
            Contents::Exact(tallies) => tallies[total * self.reduction.kinds().len()].count(),
            Contents::Final(.., totals) => totals[total].count,
            Contents::Rounded(_, totals) => totals[total].count,
        }
    }

    /// The tallies of each total.
    pub(crate) fn tallies(&self) -> Result<impl Iterator<Item = &[Tally]>> {
        self.contract().permit(Need::States)?;
        let tallies = match &self.contents {
            Contents::Exact(tallies) => &tallies[..],
            Contents::Final(..) => refuse!("the totals were kept for one rounding only"),
            Contents::Rounded(..) => &[],
        };
        Ok(tallies.chunks(self.reduction.kinds().len()))
    }

    /// Whether some terms can give them. Those from a file or a device may be wrong.
    pub(crate) fn is_consistent(&self) -> bool {
        self.tallies().is_ok_and(|mut totals| {
            totals.all(|it| are_related(Base::of(self.terms), self.reduction, it))
        })
    }

    /// The totals whose states are not those of another reduction of the same input.
    pub(crate) fn disputed(&self, others: &[Tally]) -> Result<Vec<usize>> {
        let agree = |(ours, theirs): (&Tally, _)| ours.agrees(Base::of(self.terms), theirs);
        let pairs = self.tallies()?.zip(others.chunks(self.reduction.kinds().len())).enumerate();
        let disputed = pairs.filter(|(_, (ours, theirs))| !ours.iter().zip(*theirs).all(agree));
        Ok(disputed.map(|(total, _)| total).collect())
    }
}

#[doc(hidden)]
impl Totals {
    /// Totals from the core's states: for each total of the labels, one of each of the kinds.
    pub fn from_states(
        reduction: Reduction,
        format: FormatId,
        labels: Labels,
        totals: impl Iterator<Item = Result<Vec<State>>>,
    ) -> Result<Self> {
        let mut tallies = Vec::new();
        for states in totals {
            tallies.extend(states?.iter().map(Tally::from));
        }
        if tallies.len() != labels.totals() * reduction.kinds().len() {
            refuse!("the labels do not name the totals one by one");
        }
        let totals =
            Self::new(reduction, Notation::Binary(format), labels, Contents::Exact(tallies));
        if totals.is_consistent() { Ok(totals) } else { Err(exacta_core::Error::Unrelated.into()) }
    }

    /// The core's states of each total.
    pub fn states(&self) -> Result<impl Iterator<Item = Result<Vec<State>>>> {
        let format = self.terms.binary()?.id();
        Ok(self.tallies()?.map(move |tallies| {
            tallies
                .iter()
                .zip(self.reduction.kinds())
                .map(|(it, &kind)| it.to_state(format, kind))
                .collect()
        }))
    }

    pub fn reduction(&self) -> Reduction {
        self.reduction
    }

    pub fn terms(&self) -> Notation {
        self.terms
    }

    pub fn contract(&self) -> Contract {
        match self.contents {
            Contents::Exact(_) | Contents::Final(..) => Contract::Exact,
            Contents::Rounded(contract, _) => contract,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn states_that_round_alike_are_still_disputed() {
        let tally = |terms: &[f64]| {
            let mut tally = Tally::default();
            terms.iter().for_each(|&term| tally.add(term));
            tally
        };
        let labels = Labels::ungrouped(["a", "b", "c"]);
        let contents = Contents::Exact(vec![tally(&[1.0, 1e-300]); 3]);
        let totals = Totals::new(Reduction::Sum, Notation::Binary(FormatId::F64), labels, contents);
        let others = [&[1e-300, 1.0][..], &[1.0, 2e-300], &[1.0, 1e-300, 0.0]].map(tally);
        assert_eq!(totals.disputed(&others).unwrap(), [1, 2]);
    }
}
