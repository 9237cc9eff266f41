//! Arrays in a GPU's memory.
#![expect(unsafe_code)]

use std::ops::Range;

use exacta_array::gpu::GpuArray;
use exacta_array::{Float, View, extent};
use exacta_core::FormatId;
use exacta_cuda::ViewMut;
use pyo3::intern;
use pyo3::prelude::*;

use crate::array::ElementFormat;
use crate::error::invalid;

/// Python's `Resident`. Whoever passes one keeps the array alive until the work on it has ended.
/// That nothing writes it meanwhile is the caller's duty, as for an array on the host.
pub struct Resident {
    pub gpu: usize,
    pub address: u64,
    /// That of an element's parts, if it is complex.
    pub format: FormatId,
    axes: Vec<(usize, isize)>,
}

impl<'py> FromPyObject<'_, 'py> for Resident {
    type Error = PyErr;

    fn extract(array: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let py = array.py();
        let dtype = array.getattr(intern!(py, "dtype"))?;
        let code = dtype.getattr(intern!(py, "char"))?;
        let code = match code.extract()? {
            "F" => "f",
            code => code,
        };
        let shape: Vec<usize> = array.getattr(intern!(py, "shape"))?.extract()?;
        let strides: Vec<isize> = array.getattr(intern!(py, "strides"))?.extract()?;
        Ok(Self {
            gpu: array.getattr(intern!(py, "gpu"))?.extract()?,
            address: array.getattr(intern!(py, "address"))?.extract()?,
            format: FormatId::of(code, dtype.getattr(intern!(py, "itemsize"))?.extract()?)?,
            axes: shape.into_iter().zip(strides).collect(),
        })
    }
}

impl Resident {
    pub fn len(&self) -> usize {
        self.axes.iter().map(|&(len, _)| len).product()
    }

    pub fn shape(&self) -> Vec<usize> {
        self.axes.iter().map(|&(len, _)| len).collect()
    }

    /// # Safety
    /// The elements are of this format.
    pub unsafe fn view(&self, format: Float) -> View<'_> {
        // SAFETY: the array stays allocated and unchanged, as the type's comment says.
        unsafe { View::on_gpu(format, self.gpu, self.address, self.axes.clone()) }
    }

    pub fn array(&self) -> GpuArray<'_> {
        // SAFETY: likewise.
        unsafe { GpuArray::resident(self.format, self.gpu, self.address, self.axes.clone()) }
    }

    /// The bytes in C order, to be written while the `others` are in use.
    pub fn bytes_mut(&mut self, others: &[&Self]) -> PyResult<ViewMut<'_, u8>> {
        let packed = self.axes.iter().rev().try_fold(1, |pace, &(len, stride)| {
            (len == 1 || stride == pace).then_some(pace * len as isize)
        });
        if packed.is_none() && self.len() > 0 {
            return Err(invalid("the array for the result must be C-contiguous"));
        }
        let own = self.memory();
        let overlaps = |other: Range<u64>| own.start.max(other.start) < own.end.min(other.end);
        if others.iter().any(|other| overlaps(other.memory())) {
            return Err(invalid("the array for the result overlaps another argument"));
        }
        // SAFETY: the array stays allocated, has no gaps and overlaps no other argument.
        Ok(unsafe { ViewMut::from_raw(self.address, self.len() * self.format.size()) })
    }

    /// The addresses that the elements span.
    fn memory(&self) -> Range<u64> {
        let (reach, size) = (extent(&self.axes).expect("they are in memory"), self.format.size());
        let at = |offset: isize| self.address.wrapping_add_signed(offset as i64 * size as i64);
        at(reach.start)..at(reach.end)
    }
}
