//! The memory under a view on the host.
//!
//! The gaps of a strided array may be another thread's elements, as in two columns of one matrix.
//! So a reference is made only to elements, and never to the whole span.
#![expect(unsafe_code)]

use std::marker::PhantomData;
use std::ops::Range;
use std::slice;

use bytemuck::Pod;

use crate::plan::{Axis, Nest, Offsets};

/// The elements of an array from the lowest address to the highest, with any gaps. Offsets count
/// elements from the one at index 0.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span<'a> {
    origin: *const u8,
    /// The bytes in an element.
    size: usize,
    lowest: isize,
    end: isize,
    elements: PhantomData<&'a [u8]>,
}

// SAFETY: a span only reads, and its maker promised that nothing writes its elements.
unsafe impl Send for Span<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for Span<'_> {}

impl<'a> Span<'a> {
    /// # Safety
    /// The offsets of `extent` lie in one allocation, and `origin` is aligned for elements of
    /// `size` bytes. For `'a`, the elements of the view are initialized and nothing writes them.
    pub unsafe fn new(origin: *const u8, size: usize, extent: Range<isize>) -> Self {
        Self { origin, size, lowest: extent.start, end: extent.end, elements: PhantomData }
    }

    /// The same elements, counted from another of them.
    pub fn moved(self, offset: isize) -> Self {
        assert!((self.lowest..self.end).contains(&offset));
        let origin = self.origin.wrapping_offset(offset * self.size as isize);
        Self { origin, lowest: self.lowest - offset, end: self.end - offset, ..self }
    }

    /// The address of the first of `len` elements, which must be at least one.
    #[inline(always)]
    fn start<T>(self, offset: isize, stride: isize, len: usize) -> *const T {
        let (extent, last) = (self.lowest..self.end, offset + stride * (len as isize - 1));
        assert!(size_of::<T>() == self.size && extent.contains(&offset) && extent.contains(&last));
        self.origin.cast::<T>().wrapping_offset(offset)
    }

    /// Neighbouring elements, with no gap among them.
    #[inline(always)]
    pub fn slice<T: Pod>(self, offset: isize, len: usize) -> &'a [T] {
        if len == 0 {
            return &[];
        }
        // SAFETY: they are within the span, a plan asks only for elements, and any bits are a `T`.
        unsafe { slice::from_raw_parts(self.start(offset, 1, len), len) }
    }

    /// Fills `into` with every `stride`th element from `offset` on.
    #[inline(always)]
    pub fn gather<T: Pod>(self, offset: isize, stride: isize, into: &mut [T]) {
        if into.is_empty() {
            return;
        }
        let mut next = self.start::<T>(offset, stride, into.len());
        for slot in into {
            // SAFETY: as in `slice`, since it lies between the first and the last.
            *slot = unsafe { next.read() };
            next = next.wrapping_offset(stride);
        }
    }

    /// As [`slice`](Self::slice), for any format.
    #[inline]
    pub fn bytes(self, offset: isize, len: usize) -> &'a [u8] {
        match self.size {
            1 => self.slice(offset, len),
            2 => bytemuck::cast_slice(self.slice::<u16>(offset, len)),
            4 => bytemuck::cast_slice(self.slice::<u32>(offset, len)),
            _ => bytemuck::cast_slice(self.slice::<u64>(offset, len)),
        }
    }

    /// Fills `into` with the elements of some axes from `first` on, in C order.
    pub fn pack(self, first: isize, axes: &[(usize, isize)], into: &mut [u8]) {
        let axis = |&(len, x): &(usize, isize)| Axis { len, step: Offsets { x, y: 0, result: 0 } };
        let nest = Nest::in_order(axes.iter().map(axis).filter(|axis| axis.len != 1).collect());
        let runs = into.chunks_mut((nest.inner.len * self.size).max(1));
        for (run, start) in runs.zip(nest.runs(Offsets::default())) {
            self.gather_bytes(first + start.x, nest.inner.step.x, run);
        }
    }

    /// As [`gather`](Self::gather), for any format.
    #[inline]
    pub fn gather_bytes(self, offset: isize, stride: isize, into: &mut [u8]) {
        match self.size {
            1 => self.gather(offset, stride, into),
            2 => self.gather::<u16>(offset, stride, bytemuck::cast_slice_mut(into)),
            4 => self.gather::<u32>(offset, stride, bytemuck::cast_slice_mut(into)),
            _ => self.gather::<u64>(offset, stride, bytemuck::cast_slice_mut(into)),
        }
    }
}
