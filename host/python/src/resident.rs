//! Arrays in a GPU's memory.
#![expect(unsafe_code)]

use exacta_array::{Float, View};
use pyo3::prelude::*;

/// Python's `Resident`. Whoever passes one keeps the array alive during the call, and has checked
/// its type. That nothing writes it meanwhile is the caller's duty, as for an array on the host.
#[derive(FromPyObject)]
pub struct Resident {
    pub gpu: usize,
    pub address: u64,
    shape: Vec<usize>,
    strides: Vec<isize>,
}

impl Resident {
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// # Safety
    /// The elements are of this format.
    pub unsafe fn view(&self, format: Float) -> View<'_> {
        let axes = self.shape.iter().copied().zip(self.strides.iter().copied()).collect();
        // SAFETY: the array stays allocated and unchanged, as the type's comment says.
        unsafe { View::on_gpu(format, self.gpu, self.address, axes) }
    }
}
