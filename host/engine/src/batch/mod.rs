//! Some rows of a stream.

mod dense;
mod feed;
pub(crate) mod scatter;

use exacta_core::FormatId;
use exacta_core::format::Floating;
use num_bigint::BigInt;

pub(crate) use self::feed::Feed;
use crate::decimal::{self, Decimal};
use crate::notation::Notation;

/// The most groups in one stream, or in one merge.
pub const MAX_GROUPS: usize = 10_000_000;

/// The next terms of each column of a [`Stream`](crate::Stream).
///
/// The two columns of a pair, as in a dot product, are equally long. Other columns need not be.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Batch<'a> {
    #[doc(hidden)]
    pub terms: Notation,
    /// Packed, and aligned for their format.
    #[doc(hidden)]
    pub columns: Vec<&'a [u8]>,
    /// For each column, the group of each term. It is empty if there are no groups.
    #[doc(hidden)]
    pub groups: Vec<&'a [u32]>,
    /// Without groups, the one that has every term.
    pub(crate) only_group: u32,
    /// Every group is below this number.
    #[doc(hidden)]
    pub group_count: usize,
    /// For each column of decimals, its long coefficients.
    #[doc(hidden)]
    pub long: Vec<&'a [BigInt]>,
    /// In a batch of f64, some columns may hold integers of 64 bits. If so, this is the format of
    /// each column.
    #[doc(hidden)]
    pub formats: Vec<FormatId>,
    /// For a running total, the rows of each column that hold no term, in order.
    #[doc(hidden)]
    pub gaps: Vec<&'a [usize]>,
}

impl<'a> Batch<'a> {
    /// Terms that are all of group 0.
    pub fn new<F: Floating>(columns: &[&'a [F]]) -> Self {
        let columns = columns.iter().map(|column| bytemuck::cast_slice(column)).collect();
        Self::packed(Notation::Binary(F::ID), columns)
    }

    #[doc(hidden)]
    pub fn packed(terms: Notation, columns: Vec<&'a [u8]>) -> Self {
        let (groups, long, formats, gaps) = Default::default();
        Self { terms, columns, groups, only_group: 0, group_count: 1, long, formats, gaps }
    }

    /// Gives each row a group. Groups are numbered from 0, and the rows need no sorting. A stream
    /// keeps totals for every number up to the largest, so leave no wide gaps.
    #[must_use]
    pub fn in_groups(self, groups: &'a [u32]) -> Self {
        let group_count = groups.iter().max().map_or(0, |&last| (last as usize).saturating_add(1));
        Self { groups: vec![groups; self.columns.len()], group_count, ..self }
    }

    pub(crate) fn is_grouped(&self) -> bool {
        !self.groups.is_empty()
    }

    /// How many terms a column has.
    pub(crate) fn len(&self, column: usize) -> usize {
        self.columns[column].len() / self.terms.size()
    }

    /// The format of a column, unless it holds decimals.
    pub(crate) fn format_of(&self, column: usize) -> Option<FormatId> {
        self.formats.get(column).copied().or(self.terms.format())
    }

    pub(crate) fn decimals(&self, column: usize) -> impl Iterator<Item = Decimal<'a>> + use<'a> {
        decimal::unpack(self.columns[column], self.long[column])
    }
}
