//! Sparse matrices that are borrowed where they lie, with their indices checked.

use bytemuck::cast_slice;
use exacta_core::certified::{Index, vectorized};
use exacta_core::exact::Kernel;
use exacta_core::format::Floating;

use crate::gpu::GpuArray;
use crate::values::integer_format;
use crate::{Float, ShapeError};

/// A slice of `usize`, `u32`, `u64`, `i32` or `i64`, which converts into this.
#[derive(Clone, Copy, Debug)]
pub struct Indices<'a> {
    pub(super) words: Words<'a>,
    is_signed: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Words<'a> {
    Narrow(&'a [u32]),
    Wide(&'a [u64]),
}

macro_rules! indices {
    ($($type:ty),*) => {$(
        impl<'a> From<&'a [$type]> for Indices<'a> {
            fn from(indices: &'a [$type]) -> Self {
                let words = match size_of::<$type>() {
                    4 => Words::Narrow(cast_slice(indices)),
                    _ => Words::Wide(cast_slice(indices)),
                };
                Self { words, is_signed: <$type>::MIN != 0 }
            }
        }
    )*};
}

indices!(usize, u32, u64, i32, i64);

impl<'a> Indices<'a> {
    fn len(self) -> usize {
        match self.words {
            Words::Narrow(words) => words.len(),
            Words::Wide(words) => words.len(),
        }
    }

    /// Indices that have been checked, so that their signs do not matter.
    pub(super) fn for_gpu(self) -> GpuArray<'a> {
        match self.words {
            Words::Narrow(words) => GpuArray::of_bytes(integer_format(false, 4), cast_slice(words)),
            Words::Wide(words) => GpuArray::of_bytes(integer_format(false, 8), cast_slice(words)),
        }
    }

    /// An index as its owner sees it.
    #[inline]
    fn signed(self, at: usize) -> i128 {
        match (self.words, self.is_signed) {
            (Words::Narrow(words), true) => words[at].cast_signed().into(),
            (Words::Narrow(words), false) => words[at].into(),
            (Words::Wide(words), true) => words[at].cast_signed().into(),
            (Words::Wide(words), false) => words[at].into(),
        }
    }

    /// An index that has been checked.
    #[inline]
    pub(super) fn get(self, at: usize) -> usize {
        match self.words {
            Words::Narrow(words) => words[at].get(),
            Words::Wide(words) => words[at].get(),
        }
    }

    fn require_below(self, limit: usize, noun: &str) -> Result<(), ShapeError> {
        // A negative index counts as a huge one.
        let (largest, bits) = match self.words {
            Words::Narrow(words) => (largest(words).into(), 32),
            Words::Wide(words) => (largest(words), 64),
        };
        let is_sound = largest < (limit as u64).min(1 << (bits - 1));
        let is_outside = |&at: &usize| !(0..limit as i128).contains(&self.signed(at));
        match (0..self.len()).take_while(|_| !is_sound).find(is_outside) {
            Some(at) => Err(ShapeError(format!(
                "entry {at} of the sparse matrix is in {noun} {}, and there are {limit}",
                self.signed(at)
            ))),
            None => Ok(()),
        }
    }

    fn require_offsets(self, lines: usize, entries: usize, noun: &str) -> Result<(), ShapeError> {
        if Some(self.len()) != lines.checked_add(1) {
            let found = self.len();
            return Err(ShapeError(format!(
                "a sparse matrix needs one offset more than its {lines} {noun}s, and has {found}"
            )));
        }
        let ascends = match self.words {
            Words::Narrow(words) => ascend(words),
            Words::Wide(words) => ascend(words),
        };
        if !ascends || self.signed(0) != 0 || self.signed(lines) != entries as i128 {
            return Err(ShapeError(format!(
                "the offsets of a sparse matrix must ascend from 0 to its {entries} entries"
            )));
        }
        Ok(())
    }
}

#[rustfmt::skip]
fn largest<I: Copy + Ord + Default>(words: &[I]) -> I {
    vectorized(Kernel::detect(), #[inline(always)] || words.iter().copied().fold(I::default(), I::max))
}

/// This has no early exit, so that it vectorizes.
#[rustfmt::skip]
fn ascend<I: Ord>(words: &[I]) -> bool {
    let pairs = words.iter().zip(&words[1..]);
    vectorized(Kernel::detect(), #[inline(always)] || pairs.fold(true, |all, (a, b)| all & (a <= b)))
}

/// A sparse matrix. Its entries need no sorting, and repeated ones are separate terms.
///
/// Each constructor takes the numbers of rows and of columns first. It fails if an index is out of
/// range, or if the slices do not suit each other.
#[derive(Clone, Copy, Debug)]
pub struct Sparse<'a> {
    shape: [usize; 2],
    format: Float,
    pub(super) values: &'a [u8],
    /// For the rows and then the columns: the index of each entry, or where each line's entries start.
    pub(super) indices: [Indices<'a>; 2],
    /// Which of those, if either, holds offsets.
    pub(super) compressed: Option<usize>,
}

impl<'a> Sparse<'a> {
    /// Compressed rows: the entries of row `i` are those from `offsets[i]` up to `offsets[i + 1]`.
    pub fn csr<F: Floating>(
        shape: [usize; 2],
        offsets: impl Into<Indices<'a>>,
        columns: impl Into<Indices<'a>>,
        values: &'a [F],
    ) -> Result<Self, ShapeError> {
        Self::new(
            shape,
            [offsets.into(), columns.into()],
            Some(0),
            Float::of::<F>(),
            cast_slice(values),
        )
    }

    /// Compressed columns, likewise.
    pub fn csc<F: Floating>(
        shape: [usize; 2],
        offsets: impl Into<Indices<'a>>,
        rows: impl Into<Indices<'a>>,
        values: &'a [F],
    ) -> Result<Self, ShapeError> {
        Self::new(
            shape,
            [rows.into(), offsets.into()],
            Some(1),
            Float::of::<F>(),
            cast_slice(values),
        )
    }

    /// The row and the column of each entry.
    pub fn coo<F: Floating>(
        shape: [usize; 2],
        rows: impl Into<Indices<'a>>,
        columns: impl Into<Indices<'a>>,
        values: &'a [F],
    ) -> Result<Self, ShapeError> {
        Self::new(shape, [rows.into(), columns.into()], None, Float::of::<F>(), cast_slice(values))
    }

    fn new(
        shape: [usize; 2],
        indices: [Indices<'a>; 2],
        compressed: Option<usize>,
        format: Float,
        values: &'a [u8],
    ) -> Result<Self, ShapeError> {
        let entries = values.len() / format.size();
        for (axis, noun) in ["row", "column"].into_iter().enumerate() {
            let (own, len) = (indices[axis], indices[axis].len());
            if compressed == Some(axis) {
                own.require_offsets(shape[axis], entries, noun)?;
            } else if len == entries {
                own.require_below(shape[axis], noun)?;
            } else {
                return Err(ShapeError(format!(
                    "a sparse matrix has {entries} values, and {len} {noun} indices"
                )));
            }
        }
        Ok(Self { shape, format, values, indices, compressed })
    }

    pub(super) fn shape(&self) -> [usize; 2] {
        self.shape
    }

    pub(super) fn format(&self) -> Float {
        self.format
    }

    pub(super) fn entries(&self) -> usize {
        self.values.len() / self.format.size()
    }

    /// Gives `visit` the place, the row and the column of each entry.
    pub(super) fn for_each_entry(&self, mut visit: impl FnMut(usize, usize, usize)) {
        let [rows, columns] = self.indices;
        let Some(axis) = self.compressed else {
            return (0..self.entries()).for_each(|at| visit(at, rows.get(at), columns.get(at)));
        };
        for line in 0..self.shape[axis] {
            for at in self.indices[axis].get(line)..self.indices[axis].get(line + 1) {
                if axis == 0 {
                    visit(at, line, columns.get(at))
                } else {
                    visit(at, rows.get(at), line)
                }
            }
        }
    }
}
