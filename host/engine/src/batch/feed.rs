//! Which terms of a batch go to which state.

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
            let x = index / kinds.len() * operands;
            Self { kind: kinds[index % kinds.len()], x, y: x + operands - 1, index, of }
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

    pub fn terms<'a>(self, batch: &Batch<'a>) -> PackedTerms<'a> {
        PackedTerms { x: batch.columns[self.x], y: batch.columns[self.y] }
    }

    /// Each run of terms of one group, with its slot.
    pub fn runs<'a>(self, batch: &Batch<'a>) -> impl Iterator<Item = (usize, PackedTerms<'a>)> {
        let (PackedTerms { mut x, mut y }, size) = (self.terms(batch), batch.terms.size());
        let whole = (!batch.is_grouped()).then_some((0, x.len()));
        let runs = self.groups(batch).chunk_by(u32::eq).map(move |run| (run[0], run.len() * size));
        whole.into_iter().chain(runs).map_while(move |(group, len)| {
            Some((self.slot(group), PackedTerms { x: x.split_off(..len)?, y: y.split_off(..len)? }))
        })
    }
}
