//! Makes slices of f64 or f32 from an array's elements, and copies only where it must.

use bytemuck::{cast_slice, cast_slice_mut};
use exacta_core::certified::Element;
use exacta_core::exact::Kernel;
use exacta_core::format::widen;

use crate::span::Span;
use crate::{AlignedBytes, Float, with_float};

#[derive(Debug)]
pub struct Stage {
    kernel: Kernel,
    format: Float,
    copies: AlignedBytes,
    /// Elements that have been gathered, and are yet to be widened.
    narrow: AlignedBytes,
}

impl Stage {
    pub fn new(kernel: Kernel, format: Float) -> Self {
        Self { kernel, format, copies: AlignedBytes::default(), narrow: AlignedBytes::default() }
    }

    /// Whether elements with this stride are read where they lie.
    pub fn is_in_place(&self, stride: isize) -> bool {
        stride == 1 && !self.widens()
    }

    fn widens(&self) -> bool {
        !matches!(self.format, Float::F64 | Float::F32)
    }

    /// Gives each row `len` elements from its start on, which must be at least one. `T` is f32 for
    /// that format, and f64 for every other.
    #[inline(always)]
    pub fn read<'a, T: Element>(
        &'a mut self,
        span: Span<'a>,
        starts: impl Iterator<Item = isize>,
        stride: isize,
        len: usize,
        rows: &mut [&'a [T]],
    ) {
        if self.is_in_place(stride) {
            return rows.iter_mut().zip(starts).for_each(|(row, at)| *row = span.slice(at, len));
        }
        let (widens, Self { kernel, format, copies, narrow }) = (self.widens(), self);
        copies.resize(rows.len() * len * size_of::<T>());
        narrow.resize(if widens { len * format.size() } else { 0 });
        let copies = cast_slice_mut::<u8, T>(copies.bytes_mut()).chunks_exact_mut(len);
        for ((row, start), copy) in rows.iter_mut().zip(starts).zip(copies) {
            if !widens {
                span.gather(start, stride, copy);
            } else if stride == 1 {
                widen_bytes(*kernel, *format, span.bytes(start, len), cast_slice_mut(copy));
            } else {
                span.gather_bytes(start, stride, narrow.bytes_mut());
                widen_bytes(*kernel, *format, narrow.bytes(), cast_slice_mut(copy));
            }
            *row = copy;
        }
    }
}

fn widen_bytes(kernel: Kernel, format: Float, values: &[u8], into: &mut [f64]) {
    with_float!(format, F => widen::slice::<F>(kernel, cast_slice(values), into));
}
