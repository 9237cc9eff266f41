//! An array that is on a GPU, or is ready to be copied to one.

use exacta_core::FormatId;

use crate::span::Span;
use crate::view::{Axes, c_order};
use crate::{AlignedBytes, ShapeError, extent};

/// Floats or integers, with any strides.
#[derive(Debug)]
pub struct GpuArray<'a> {
    pub(super) format: FormatId,
    pub(super) axes: Axes,
    memory: Memory<'a>,
}

#[derive(Debug)]
enum Memory<'a> {
    Borrowed(Elements<'a>),
    Copied(AlignedBytes),
}

/// Where an array's elements are.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum Elements<'a> {
    /// The GPU of this number has the element at index 0 at this address.
    Resident { gpu: usize, address: u64 },
    /// These bytes hold them all, and the one at index 0 starts at this byte.
    Host { bytes: &'a [u8], origin: usize },
}

impl<'a> GpuArray<'a> {
    /// Borrows an array in the memory of the GPU of this number.
    ///
    /// # Safety
    /// The elements stay allocated, and nothing writes them, until the work on them has ended.
    #[expect(unsafe_code)]
    pub unsafe fn resident(format: FormatId, gpu: usize, address: u64, axes: Axes) -> Self {
        Self { format, axes, memory: Memory::Borrowed(Elements::Resident { gpu, address }) }
    }

    pub(crate) fn of_bytes(format: FormatId, bytes: &'a [u8]) -> Self {
        let memory = Memory::Borrowed(Elements::Host { bytes, origin: 0 });
        Self { format, axes: vec![(bytes.len() / format.size(), 1)], memory }
    }

    /// A vector as the transpose of the matrix that has this shape.
    pub(crate) fn transposed(self, [rows, columns]: [usize; 2]) -> Self {
        assert_eq!(self.axes, [(rows * columns, 1)]);
        Self { axes: vec![(columns, 1), (rows, columns as isize)], ..self }
    }

    /// The elements of these axes, from the offset `first`. They are copied if they have gaps, which
    /// must not be read. Repeated elements are never spread out.
    pub(crate) fn of_span(
        format: FormatId,
        span: Span<'a>,
        first: isize,
        mut axes: Axes,
    ) -> Result<Self, ShapeError> {
        let (reach, size) = (extent(&axes).expect("they are in memory"), format.size());
        let mut paces: Vec<_> = axes.iter().map(|&(len, by)| (by.unsigned_abs(), len)).collect();
        paces.sort_unstable();
        let covered = paces.iter().try_fold(1, |covered, &(pace, len)| {
            (len <= 1 || pace <= covered).then(|| covered + pace * len.saturating_sub(1))
        });
        if covered.is_some() || reach.is_empty() {
            let bytes = span.bytes(first + reach.start, reach.len());
            let elements = Elements::Host { bytes, origin: reach.start.unsigned_abs() * size };
            return Ok(Self { format, axes, memory: Memory::Borrowed(elements) });
        }
        let distinct: Axes = axes.iter().copied().filter(|&(_, by)| by != 0).collect();
        let shape: Vec<_> = distinct.iter().map(|&(len, _)| len).collect();
        let count = shape.iter().product::<usize>();
        let mut copy =
            count.checked_mul(size).and_then(AlignedBytes::try_zeroed).ok_or_else(|| {
                ShapeError(format!("there is no room in memory for an array of shape {shape:?}"))
            })?;
        span.pack(first, &distinct, copy.bytes_mut());
        let moving = axes.iter_mut().filter(|(_, by)| *by != 0);
        moving.zip(c_order(count, &shape)?).for_each(|(axis, packed)| *axis = packed);
        Ok(Self { format, axes, memory: Memory::Copied(copy) })
    }

    /// The format of the elements.
    pub fn format(&self) -> FormatId {
        self.format
    }

    /// The length of each axis, and its stride in elements.
    pub fn axes(&self) -> &[(usize, isize)] {
        &self.axes
    }

    /// Where the elements are.
    pub fn elements(&self) -> Elements<'_> {
        match &self.memory {
            Memory::Borrowed(elements) => *elements,
            Memory::Copied(copy) => Elements::Host { bytes: copy.bytes(), origin: 0 },
        }
    }

    pub(super) fn shape(&self) -> Vec<usize> {
        self.axes.iter().map(|&(len, _)| len).collect()
    }
}
