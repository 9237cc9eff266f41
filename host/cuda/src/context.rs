//! The thread's current context, by which other libraries know their current GPU. cudarc binds its
//! own in most calls and destructors, and leaves it bound.

use std::ops::Deref;
use std::ptr;
use std::sync::Arc;

use cudarc::driver::{CudaContext, result, sys};

use super::Error;

/// Restores the thread's context when it is dropped, or unbinds it if it had none.
pub(super) struct CallersContext(sys::CUcontext);

#[expect(unsafe_code)]
impl CallersContext {
    pub fn save() -> Result<Self, Error> {
        Ok(Self(result::ctx::get_current()?.unwrap_or(ptr::null_mut())))
    }

    /// Makes `context` current in the meantime.
    pub fn switch_to(context: &CudaContext) -> Result<Self, Error> {
        let callers = Self::save()?;
        // SAFETY: the context is alive, since we have a reference to it.
        unsafe { result::ctx::set_current(context.cu_ctx()) }?;
        Ok(callers)
    }
}

#[expect(unsafe_code)]
impl Drop for CallersContext {
    fn drop(&mut self) {
        // SAFETY: the raw pointer keeps this guard on the thread that saved it, and the guard lasts
        // for one call. So this only puts back what the thread had, or null, which unbinds.
        unsafe { result::ctx::set_current(self.0) }.ok();
    }
}

/// One of cudarc's resources, which is freed in its own context and leaves the thread's as it was.
#[derive(Debug)]
pub(super) struct Resource<T>(Option<(T, Arc<CudaContext>)>);

impl<T> Resource<T> {
    pub fn new(value: T, context: &Arc<CudaContext>) -> Self {
        Self(Some((value, context.clone())))
    }
}

impl<T> Deref for Resource<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.as_ref().expect("only the destructor takes the value").0
    }
}

impl<T> Drop for Resource<T> {
    fn drop(&mut self) {
        if let Some((value, context)) = self.0.take() {
            let _callers = CallersContext::switch_to(&context);
            // Releasing the last reference to the context binds it too.
            drop((value, context));
        }
    }
}
