//! The terms of one column in a run of rows.

use std::ops::Range;

use exacta_array::AlignedBytes;
use exacta_core::FormatId;
use exacta_engine::Batch;
use exacta_engine::notation::Notation;
use num_bigint::BigInt;

const _: () = assert!(cfg!(target_endian = "little"), "packed values are read in place");

/// One value a row. A missing value holds a place until its gap is closed, so rows stay in step.
#[derive(Clone, Default)]
pub struct TermColumn {
    pub values: AlignedBytes,
    /// The format of the values, if they are integers of 64 bits that stand in for terms of f64.
    pub integers: Option<FormatId>,
    /// The coefficients of decimals that are too long for `values`.
    pub long: Vec<BigInt>,
    pub sample: DecimalSample,
    /// The rows whose value is missing, in order.
    pub gaps: Vec<usize>,
}

impl TermColumn {
    pub fn push_gap(&mut self, size: usize) {
        self.gaps.push(self.values.bytes().len() / size);
        self.values.extend(&[0; 16][..size]);
    }

    pub fn truncate(&mut self, rows: usize, size: usize) {
        self.values.truncate(rows * size);
        while self.gaps.pop_if(|gap| *gap >= rows).is_some() {}
    }

    /// Becomes a copy of some rows of another column.
    pub fn copy_rows(&mut self, other: &Self, rows: Range<usize>, size: usize) {
        self.clear();
        self.values.extend(&other.values.bytes()[rows.start * size..rows.end * size]);
        self.integers = other.integers;
        self.long.clone_from(&other.long);
        self.gaps.extend(other.gaps_in(rows));
    }

    /// The missing values among some rows, counted from the first of those.
    pub fn gaps_in(&self, rows: Range<usize>) -> impl Iterator<Item = usize> {
        let start = rows.start;
        self.gaps.iter().filter(move |&gap| rows.contains(gap)).map(move |gap| gap - start)
    }

    /// Takes one item for each row, and keeps those of the rows whose value is not missing.
    pub fn present<T: Copy>(&self, items: &[T]) -> Vec<T> {
        let starts = [0].into_iter().chain(self.gaps.iter().map(|gap| gap + 1));
        let ends = self.gaps.iter().copied().chain([items.len()]);
        starts.zip(ends).flat_map(|(start, end)| &items[start..end]).copied().collect()
    }

    /// The last of a block's rows whose value is not missing.
    pub fn last_present(&self, rows: usize) -> Option<usize> {
        let at_end =
            self.gaps.iter().rev().zip((0..rows).rev()).take_while(|(gap, row)| *gap == row);
        rows.checked_sub(at_end.count() + 1)
    }

    /// Makes a row that is missing in any column missing in all.
    pub fn share_gaps(columns: &mut [Self]) {
        let mut gaps: Vec<_> = columns.iter().flat_map(|it| &it.gaps).copied().collect();
        gaps.sort_unstable();
        gaps.dedup();
        columns.iter_mut().for_each(|column| column.gaps.clone_from(&gaps));
    }

    /// Goes over to integers of this format. The f64 values so far must have come from such.
    pub fn hold_integers(&mut self, format: FormatId) {
        if self.integers.replace(format).is_none() {
            for word in bytemuck::cast_slice_mut::<_, u64>(self.values.bytes_mut()) {
                *word = (f64::from_bits(*word) as i64).cast_unsigned();
            }
        }
    }

    pub fn has_gaps(&self) -> bool {
        !self.gaps.is_empty()
    }

    /// Drops the missing values, and says how many there were.
    pub fn close_gaps(&mut self, size: usize) -> usize {
        self.values.remove(&self.gaps, size);
        self.gaps.drain(..).len()
    }

    pub fn clear(&mut self) {
        self.values.truncate(0);
        self.integers = None;
        self.long.clear();
        self.sample = DecimalSample::default();
        self.gaps.clear();
    }
}

/// A batch of columns, each with the groups of its rows if there are groups.
pub fn batch_of<'a>(terms: Notation, columns: &[(&'a TermColumn, Option<&'a [u32]>)]) -> Batch<'a> {
    let all = || columns.iter().map(|&(column, _)| column);
    let mut batch = Batch::packed(terms, all().map(|it| it.values.bytes()).collect());
    batch.long = all().map(|column| &column.long[..]).collect();
    batch.gaps = all().map(|column| &column.gaps[..]).collect();
    batch.groups = columns.iter().filter_map(|&(_, groups)| groups).collect();
    if all().any(|column| column.integers.is_some()) {
        batch.formats = all().map(|column| column.integers.unwrap_or(FormatId::F64)).collect();
    }
    batch
}

/// A sample of a column's text, to tell decimals that people wrote from doubles that a program
/// printed. `--as decimal` helps only with the former.
#[derive(Clone, Copy, Default)]
pub struct DecimalSample {
    /// Numbers of at most 15 digits that f64 does not hold, and the first of them.
    short: u32,
    example: Option<f64>,
    others: u32,
}

impl DecimalSample {
    /// Whether to examine this number. Exact ones nearly all end in zero bits, and rounded ones
    /// nearly never do. So only a few numbers in a block are examined, and the others cost one
    /// test.
    #[inline(always)]
    pub fn wants(&self, value: f64) -> bool {
        self.short + self.others < 8 && value.to_bits() as u16 != 0
    }

    pub fn observe(&mut self, value: f64, is_short_and_rounded: bool) {
        if is_short_and_rounded {
            self.short += 1;
            self.example.get_or_insert(value);
        } else {
            self.others += 1;
        }
    }

    pub fn merge(&mut self, later: Self) {
        self.short = self.short.saturating_add(later.short);
        self.others = self.others.saturating_add(later.others);
        self.example = self.example.or(later.example);
    }

    /// An example of a short decimal that was rounded, if at least half of the sample is like that.
    /// A printed double can be short by chance.
    pub fn rounded(&self) -> Option<f64> {
        self.example.filter(|_| self.short >= self.others)
    }
}
