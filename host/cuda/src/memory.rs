//! Arrays in a GPU's memory: ours, or another library's.

use std::marker::PhantomData;

use bytemuck::Pod;
use cudarc::driver::{CudaSlice, DevicePtr, result, sys};

use super::context::{CallersContext, Resource};
use super::{Error, Gpu};

/// An array that owns its memory on a GPU.
#[derive(Debug)]
pub struct Buffer<T> {
    bytes: Resource<CudaSlice<u8>>,
    len: usize,
    element: PhantomData<T>,
}

/// A contiguous array on a GPU, to read.
#[derive(Clone, Copy, Debug)]
pub struct View<'a, T> {
    pub(super) address: u64,
    pub(super) len: usize,
    memory: PhantomData<&'a [T]>,
}

/// A contiguous array on a GPU, to write.
#[derive(Debug)]
pub struct ViewMut<'a, T>(pub(super) View<'a, T>, PhantomData<&'a mut [T]>);

impl<T: Pod> Buffer<T> {
    /// The whole array.
    pub fn view(&self) -> View<'_, T> {
        let (address, _) = self.bytes.device_ptr(self.bytes.stream());
        View { address, len: self.len, memory: PhantomData }
    }

    /// The whole array.
    pub fn view_mut(&mut self) -> ViewMut<'_, T> {
        ViewMut(self.view(), PhantomData)
    }
}

#[expect(unsafe_code)]
impl<T> View<'_, T> {
    /// Borrows another library's array.
    ///
    /// # Safety
    /// `len` values at the device pointer `address` stay allocated and unchanged while the view
    /// lives.
    pub const unsafe fn from_raw(address: u64, len: usize) -> Self {
        Self { address, len, memory: PhantomData }
    }
}

#[expect(unsafe_code)]
impl<T> ViewMut<'_, T> {
    /// Borrows another library's array.
    ///
    /// # Safety
    /// `len` values at the device pointer `address` stay allocated while the view lives, and
    /// nothing else uses them.
    pub const unsafe fn from_raw(address: u64, len: usize) -> Self {
        Self(View { address, len, memory: PhantomData }, PhantomData)
    }
}

#[expect(unsafe_code)]
impl Gpu {
    /// Copies an array to the GPU.
    ///
    /// # Errors
    /// [`Error::Driver`], as when the GPU's memory is full.
    pub fn upload<T: Pod>(&self, values: &[T]) -> Result<Buffer<T>, Error> {
        let _callers = CallersContext::switch_to(self.stream.context())?;
        // Older drivers refuse to allocate nothing.
        let bytes = if values.is_empty() { &[0] } else { bytemuck::cast_slice::<T, u8>(values) };
        Ok(Buffer {
            bytes: Resource::new(self.stream.clone_htod(bytes)?, self.stream.context()),
            len: values.len(),
            element: PhantomData,
        })
    }

    /// Copies an array from the GPU.
    ///
    /// # Errors
    /// [`Error::Misplaced`] or [`Error::Driver`].
    pub fn download<T: Pod>(&self, array: View<'_, T>) -> Result<Vec<T>, Error> {
        let mut values = vec![T::zeroed(); array.len];
        // SAFETY: the view holds as many values as the vector, and any bytes are a valid `T`.
        // `transfer` checks that the address is on this GPU.
        self.transfer(array, |address| unsafe { result::memcpy_dtoh_sync(&mut values, address) })?;
        Ok(values)
    }

    pub(super) fn overwrite<T: Pod>(
        &self,
        array: ViewMut<'_, T>,
        values: &[T],
    ) -> Result<(), Error> {
        assert_eq!(array.0.len, values.len());
        // SAFETY: the view is exclusive, and is as long as the values. `transfer` checks that the
        // address is on this GPU, and waits for the copy before `values` is released.
        self.transfer(array.0, |address| unsafe { result::memcpy_htod_sync(address, values) })
    }

    fn transfer<T>(
        &self,
        array: View<'_, T>,
        copy: impl FnOnce(u64) -> Result<(), result::DriverError>,
    ) -> Result<(), Error> {
        if array.len > 0 {
            let _callers = CallersContext::switch_to(self.stream.context())?;
            copy(self.address(array)?)?;
            // A copy to the GPU may return while it is still under way.
            self.stream.synchronize()?;
        }
        Ok(())
    }

    /// Checks an array's address for a kernel. A kernel that faults breaks the context for every
    /// library that shares it.
    pub(super) fn address<T>(&self, array: View<'_, T>) -> Result<u64, Error> {
        let _callers = CallersContext::switch_to(self.stream.context())?;
        let ours = gpu_of(array.address) == Some(self.stream.context().ordinal());
        if array.len == 0 || ours && array.address.is_multiple_of(align_of::<T>() as u64) {
            Ok(array.address)
        } else {
            Err(Error::Misplaced)
        }
    }
}

/// The number of the GPU that holds this address.
#[expect(unsafe_code)]
pub(super) fn gpu_of(address: u64) -> Option<usize> {
    let mut number: i32 = -1;
    let attribute = sys::CUpointer_attribute::CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL;
    // SAFETY: this attribute is an `int`, and any address may be asked about.
    unsafe { sys::cuPointerGetAttribute((&raw mut number).cast(), attribute, address) }
        .result()
        .ok()?;
    number.try_into().ok()
}
