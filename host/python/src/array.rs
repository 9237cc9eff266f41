//! Arrays in host memory, borrowed through the buffer protocol.
//!
//! Neither the GIL nor the buffer protocol can keep another thread, or a signal handler, from
//! writing to an array during a call. That is a data race, and undefined behaviour in Rust as in
//! NumPy's C. Only a copy would rule it out, so the manual makes it the caller's duty: nothing else
//! writes an argument's elements, or uses a result's, until the call returns.
//!
//! The duty does not cover the gaps of a strided array, which may be another thread's elements. A
//! view never refers to those.
#![expect(unsafe_code)]

use std::{ptr, slice};

use bytemuck::cast_slice;
use exacta_array::values::integer_format;
use exacta_array::{Float, Indices, Output, Values, View, extent};
use exacta_core::FormatId;
use exacta_core::format::Floating;
use exacta_engine::Sink;
use pyo3::buffer::{Element, PyBuffer, PyUntypedBuffer};
use pyo3::prelude::*;

use crate::error::invalid;
use crate::job::format_of;

/// An array of reals, or of integers too, aligned and in native byte order.
pub struct Array<T = Float> {
    pub format: T,
    /// The length of each axis, and its stride in elements.
    axes: Vec<(usize, isize)>,
    buffer: PyUntypedBuffer,
}

/// What an array's elements may be.
pub trait ElementFormat: Copy {
    /// From the buffer protocol's code, and the bytes in an element.
    fn of(code: &str, size: usize) -> PyResult<Self>;
    fn size(self) -> usize;
}

impl ElementFormat for Float {
    fn of(code: &str, _: usize) -> PyResult<Self> {
        // The protocol has no code for bfloat16, so it comes as a record with one field.
        format_of(if code.ends_with("H:bfloat16:}") { "E" } else { code })
    }

    fn size(self) -> usize {
        self.size()
    }
}

impl ElementFormat for FormatId {
    fn of(code: &str, size: usize) -> PyResult<Self> {
        match code {
            "b" | "h" | "i" | "l" | "q" => Ok(integer_format(true, size)),
            "B" | "H" | "I" | "L" | "Q" | "?" => Ok(integer_format(false, size)),
            _ => <Float as ElementFormat>::of(code, size).map(Float::id),
        }
    }

    fn size(self) -> usize {
        self.size()
    }
}

impl<'py, T: ElementFormat> FromPyObject<'_, 'py> for Array<T> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let buffer = PyUntypedBuffer::get(&object)?;
        let native = ['@', '=', if cfg!(target_endian = "little") { '<' } else { '>' }];
        let format = T::of(
            buffer.format().to_string_lossy().trim_start_matches(native),
            buffer.item_size(),
        )?;
        let size = format.size() as isize;
        let axes = buffer.shape().iter().copied().zip(buffer.strides().iter().copied());
        let aligned = buffer.buf_ptr().addr().is_multiple_of(format.size())
            && axes.clone().all(|(len, stride)| len == 1 || stride % size == 0);
        if buffer.suboffsets().is_some() || !aligned && buffer.item_count() > 0 {
            return Err(invalid("the array's elements are not aligned"));
        }
        let axes = axes.map(|(len, stride)| (len, stride / size)).collect();
        Ok(Self { format, axes, buffer })
    }
}

impl<T: ElementFormat> Array<T> {
    /// The bytes that the elements span.
    fn memory(&self) -> *mut [u8] {
        let (extent, size) = (extent(&self.axes).expect("they are in memory"), self.format.size());
        let start = if extent.is_empty() {
            ptr::dangling_mut::<f64>().cast()
        } else {
            self.buffer.buf_ptr().cast::<u8>().wrapping_offset(extent.start * size as isize)
        };
        ptr::slice_from_raw_parts_mut(start, extent.len() * size)
    }

    /// The bytes in C order, to be written while the `others` are in use.
    pub fn bytes_mut(&mut self, others: &[&Self]) -> PyResult<&mut [u8]> {
        let own = self.memory();
        let end = |memory: *mut [u8]| memory.addr() + memory.len();
        let overlaps = |other: *mut [u8]| own.addr().max(other.addr()) < end(own).min(end(other));
        if self.buffer.readonly() || !self.buffer.is_c_contiguous() {
            return Err(invalid("the array for the result must be writable and C-contiguous"));
        }
        if others.iter().any(|other| overlaps(other.memory())) {
            return Err(invalid("the array for the result overlaps another argument"));
        }
        // SAFETY: the buffer keeps these bytes in place, is writable, has no gaps and overlaps no
        // other argument. That no other thread uses it is the duty of Python's caller.
        Ok(unsafe { slice::from_raw_parts_mut(own.cast(), own.len()) })
    }
}

impl Array<FormatId> {
    pub fn values(&self) -> Values<'_> {
        let origin = self.buffer.buf_ptr().cast();
        // SAFETY: as for a view of reals.
        let values = unsafe { Values::from_raw_parts(self.format, origin, self.axes.clone()) };
        if self.buffer.format().to_bytes().ends_with(b"?") { values.as_booleans() } else { values }
    }

    /// As [`bytes_mut`](Self::bytes_mut), for the engine's results.
    pub fn sink(&mut self, others: &[&Self]) -> PyResult<Sink<'_>> {
        let (format, bytes) = (self.format, self.bytes_mut(others)?);
        Ok(Sink::of_bytes(format, bytes))
    }

    pub fn len(&self) -> usize {
        self.buffer.item_count()
    }
}

impl Array {
    fn require(&self, format: Float) -> PyResult<()> {
        if self.format != format {
            let (expected, found) = (format.id(), self.format.id());
            return Err(invalid(format!("expected an array of {expected}, found {found}")));
        }
        Ok(())
    }

    pub fn view(&self, format: Float) -> PyResult<View<'_>> {
        self.view_of_parts(format, true)
    }

    /// A view with or without the last axis, which holds the parts of an element.
    pub fn view_of_parts(&self, format: Float, keeps_parts: bool) -> PyResult<View<'_>> {
        self.require(format)?;
        let (origin, mut axes) = (self.buffer.buf_ptr().cast(), self.axes.clone());
        axes.pop_if(|&mut (len, _)| !keeps_parts && len == 1);
        // SAFETY: the buffer that we hold keeps one allocation around these elements in place, and
        // they are aligned. We never write them, and Python's caller has the duty not to.
        Ok(unsafe { View::from_raw_parts(format, origin, axes) })
    }

    /// The elements in C order.
    pub fn packed<F: Floating>(&self) -> PyResult<&[F]> {
        self.require(Float::of::<F>())?;
        self.bytes().map(cast_slice)
    }

    /// The bytes in C order.
    pub fn bytes(&self) -> PyResult<&[u8]> {
        if !self.buffer.is_c_contiguous() {
            return Err(invalid("the array must be C-contiguous"));
        }
        // SAFETY: as for a view, and there are no gaps.
        Ok(unsafe { &*self.memory() })
    }

    /// As [`bytes_mut`](Self::bytes_mut), for the engine's results.
    pub fn output(&mut self, others: &[&Self]) -> PyResult<Output<'_>> {
        let (format, bytes) = (self.format, self.bytes_mut(others)?);
        Ok(Output::of_bytes(format, bytes))
    }
}

/// The indices of a sparse matrix.
#[derive(FromPyObject)]
pub enum IndexArray {
    Narrow(PyBuffer<i32>),
    Wide(PyBuffer<i64>),
}

impl IndexArray {
    /// An array with gaps gives no indices, which the matrix's checks then refuse.
    pub fn indices(&self) -> Indices<'_> {
        fn all<T: Element>(buffer: &PyBuffer<T>) -> &[T] {
            if !buffer.is_c_contiguous() || buffer.item_count() == 0 {
                return &[];
            }
            // SAFETY: as for a view of reals. `PyBuffer` has checked the type and the alignment.
            unsafe { slice::from_raw_parts(buffer.buf_ptr().cast(), buffer.item_count()) }
        }
        match self {
            Self::Narrow(buffer) => all(buffer).into(),
            Self::Wide(buffer) => all(buffer).into(),
        }
    }
}
