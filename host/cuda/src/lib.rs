//! Exact reductions and the propagator on an NVIDIA GPU, with the CPU's bits.
//!
//! ```no_run
//! use exacta::cuda::Gpu;
//!
//! let gpu = Gpu::open(0)?;
//! let x = gpu.upload(&[1e100, 1.0, -1e100])?;
//! assert_eq!(gpu.sum(x.view())?.finish()?, 1.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The driver is loaded at run time. Work goes to the legacy default stream of the GPU's primary
//! context, which the CUDA runtime shares, and every call waits for its own work. So a call sees
//! what was queued before it on any stream but a non-blocking one. No call or destructor changes
//! which context is current on the thread.

#[doc(hidden)]
pub mod arrays;
#[cfg(feature = "check")]
pub mod check;
mod context;
mod error;
mod kernel;
mod memory;
mod propagator;
mod states;

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use cudarc::driver::{CudaContext, CudaSlice, CudaStream, DevicePtr, sys};

use self::context::{CallersContext, Resource};
pub use self::error::Error;
use self::kernel::{Kernel, Loaded};
pub use self::memory::{Buffer, View, ViewMut};
pub use self::states::Term;

/// The threads in a block. The kernels are compiled for this number.
const THREADS: u32 = 256;

/// The flags, and then a digit for each 16 bits of the widest state.
const LONGEST_REPLY: usize = 1 + exacta_core::State::MAX_ENCODED_LEN / 2;

/// One GPU. Each kernel is loaded when it is first used.
pub struct Gpu {
    name: String,
    stream: Resource<Arc<CudaStream>>,
    multiprocessors: u32,
    kernels: Resource<Mutex<Loaded>>,
    arrays: Resource<arrays::Shared>,
    /// Where a kernel leaves its answer.
    reply: Resource<Mutex<KernelReply>>,
}

struct KernelReply {
    words: CudaSlice<i64>,
    is_zero: bool,
}

impl Gpu {
    /// Opens the GPU of this number, counted from 0 among those that `CUDA_VISIBLE_DEVICES` shows.
    ///
    /// # Errors
    /// [`Error::NoDriver`], [`Error::NoGpu`] or [`Error::Driver`].
    #[expect(unsafe_code)]
    pub fn open(number: usize) -> Result<Self, Error> {
        // SAFETY: loading the driver runs its initializers, which any CUDA program does.
        if !unsafe { sys::is_culib_present() } {
            return Err(Error::NoDriver);
        }
        let count = match CudaContext::device_count() {
            Err(error) if error.0 == sys::CUresult::CUDA_ERROR_NO_DEVICE => 0,
            count => count? as usize,
        };
        if number >= count {
            return Err(Error::NoGpu { number, count });
        }
        let _callers = CallersContext::save()?;
        let context = CudaContext::new(number)?;
        let stream = context.default_stream();
        let multiprocessors = sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT;
        let reply = KernelReply { words: stream.alloc_zeros(LONGEST_REPLY)?, is_zero: true };
        Ok(Self {
            name: context.name()?,
            multiprocessors: context.attribute(multiprocessors)? as u32,
            kernels: Resource::new(Mutex::default(), &context),
            arrays: Resource::new(arrays::Shared::new(&context)?, &context),
            reply: Resource::new(Mutex::new(reply), &context),
            stream: Resource::new(stream, &context),
        })
    }

    /// The model, as the driver names it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How many multiprocessors it has.
    #[doc(hidden)]
    pub fn multiprocessors(&self) -> usize {
        self.multiprocessors as usize
    }

    /// Runs a kernel on its arguments and a zeroed reply, and returns the reply. The number of
    /// blocks is `least_blocks`, rounded up to a multiple of what the GPU runs at once.
    ///
    /// # Safety
    /// The arguments are the kernel's, and its pointers lead to as much of this GPU's memory as it
    /// uses.
    #[expect(unsafe_code)]
    unsafe fn launch(
        &self,
        kernel: Kernel,
        least_blocks: usize,
        arguments: &[u64],
    ) -> Result<Vec<i64>, Error> {
        let _callers = CallersContext::switch_to(self.stream.context())?;
        let mut reply = self.reply.lock().unwrap_or_else(PoisonError::into_inner);
        let KernelReply { words, is_zero } = &mut *reply;
        if !std::mem::take(is_zero) {
            self.stream.memset_zeros(words)?;
        }
        let blocks = least_blocks.max(1).next_multiple_of(kernel.wave);
        let mut arguments = [arguments, &[words.device_ptr(&self.stream).0]].concat();
        let mut pointers: Vec<_> = arguments.iter_mut().map(|it| (&raw mut *it).cast()).collect();
        // SAFETY: the caller vouches for the arguments. Each of these kernels takes the reply last,
        // and writes at most `LONGEST_REPLY` words to it, while the lock keeps other calls out.
        unsafe { kernel.launch(self.stream.cu_stream(), blocks, &mut pointers) }?;
        let answer = self.stream.clone_dtoh(&*words)?;
        self.stream.synchronize()?;
        // Clearing the reply now keeps that from delaying the next kernel.
        *is_zero = self.stream.memset_zeros(words).is_ok();
        Ok(answer)
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gpu").field("name", &self.name).finish_non_exhaustive()
    }
}
