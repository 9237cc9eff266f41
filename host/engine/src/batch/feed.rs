//! Which terms of a batch go to which state.

use std::iter;

use exacta_array::PackedTerms;
use exacta_core::Kind;

use super::Batch;
use crate::Reduction;

/// One state that each group has, and the columns of a batch that feed it. A sum uses only `x`.
#[derive(Clone, Copy)]
pub(crate) struct Feed {
    pub kind: Kind,
    pub x: usize,
    pub y: usize,
    /// Its place among a group's feeds, and how many those are.
    index: usize,
    of: usize,
}

impl Feed {
    pub fn all(reduction: Reduction, columns: usize) -> Vec<Self> {
        let (kinds, operands) = (reduction.kinds(), reduction.operands());
        let of = columns / operands * kinds.len();
        let feed = |index| {
            let (first, state): (usize, usize) =
                (index / kinds.len() * operands, index % kinds.len());
            let [x, y] = reduction.factors()[state].map(|operand| first + operand);
            Self { kind: kinds[state], x, y, index, of }
        };
        (0..of).map(feed).collect()
    }

    /// The place of a group's state among all states, which go group by group.
    #[inline(always)]
    pub fn slot(self, group: u32) -> usize {
        group as usize * self.of + self.index
    }

    /// The group of each term, unless the batch has no groups.
    pub fn groups<'a>(self, batch: &Batch<'a>) -> &'a [u32] {
        batch.groups.get(self.x).copied().unwrap_or_default()
    }

    /// The slot of each term, and then of any number more.
    pub fn slots(self, batch: &Batch<'_>) -> impl Iterator<Item = usize> {
        let groups = self.groups(batch).iter().copied().chain(iter::repeat(batch.only_group));
        groups.map(move |group| self.slot(group))
    }

    pub fn terms<'a>(self, batch: &Batch<'a>) -> PackedTerms<'a> {
        PackedTerms { x: batch.columns[self.x], y: batch.columns[self.y] }
    }

    /// Each run of terms of one group, with its slot.
    pub fn runs<'a>(self, batch: &Batch<'a>) -> impl Iterator<Item = (usize, PackedTerms<'a>)> {
        let (PackedTerms { mut x, mut y }, size) = (self.terms(batch), batch.terms.size());
        let whole = (!batch.is_grouped()).then_some((batch.only_group, x.len()));
        let runs = self.groups(batch).chunk_by(u32::eq).map(move |run| (run[0], run.len() * size));
        whole.into_iter().chain(runs).map_while(move |(group, len)| {
            Some((self.slot(group), PackedTerms { x: x.split_off(..len)?, y: y.split_off(..len)? }))
        })
    }
}
