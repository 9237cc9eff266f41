//! The memory that calls share: a pool for working room, and small blocks that stay ready, since
//! allocating and clearing one would take as long as a short reduction.
#![expect(unsafe_code)]

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::{ptr, slice};

use cudarc::driver::sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY;
use cudarc::driver::{CudaContext, DriverError, result, sys};

use crate::Error;

/// The most working room that one step takes, on a large GPU.
const MOST_ROOM: usize = 3 << 29;

/// What a GPU keeps between calls. Its context is current in every method, and when it is dropped.
#[derive(Debug)]
pub struct Shared {
    /// About the most working room that a call should take. The pool keeps as much when it is idle.
    pub room: usize,
    pub has_tensor_cores: bool,
    /// It is 0 where the driver has no pools.
    pool: usize,
    spare: Mutex<Vec<Scratch>>,
    stamps: AtomicU64,
}

/// A block that one stream uses at a time.
#[derive(Clone, Copy, Debug)]
pub struct Scratch {
    device: u64,
    /// Memory on the host that kernels can write, at the same address.
    mapped: u64,
    /// The stream that used it last, and an event that follows any work of it that is still queued.
    stream_id: u64,
    event: usize,
}

impl Scratch {
    /// The most tiles, or results in the exact tier, that may be split among blocks.
    pub const TICKETS: usize = 4096;
    pub const LONG_TOTALS: usize = 512;
    /// The size of `LongMoments`.
    pub const LONG_BYTES: usize = 2256;
    pub const PARTIAL_BYTES: usize = 8 << 20;
    pub const MAPPED_BYTES: usize = 1 << 16;

    const FLAG_BYTES: usize = 256;
    const ZEROED: usize =
        Self::FLAG_BYTES + 4 * Self::TICKETS + Self::LONG_TOTALS * Self::LONG_BYTES;

    fn new(stream: sys::CUstream) -> Result<Self, Error> {
        let bytes = Self::ZEROED + Self::PARTIAL_BYTES;
        // SAFETY: the kernels write the partial totals before they read them, and the rest is cleared.
        unsafe {
            let device = result::malloc_sync(bytes).map_err(|error| explain(error, bytes))?;
            result::memset_d8_async(device, 0, Self::ZEROED, stream)?;
            let mapped = result::malloc_host(Self::MAPPED_BYTES, sys::CU_MEMHOSTALLOC_DEVICEMAP)?;
            let event = result::event::create(sys::CUevent_flags::CU_EVENT_DISABLE_TIMING)?;
            Ok(Self { device, mapped: mapped as u64, stream_id: 0, event: event as usize })
        }
    }

    pub fn flags(self) -> u64 {
        self.device
    }

    pub fn tickets(self) -> u64 {
        self.device + Self::FLAG_BYTES as u64
    }

    pub fn long_totals(self) -> u64 {
        self.tickets() + 4 * Self::TICKETS as u64
    }

    pub fn partials(self) -> u64 {
        self.device + Self::ZEROED as u64
    }

    pub fn mapped(self) -> u64 {
        self.mapped
    }

    /// # Safety
    /// Kernels that have ended wrote the first `into.len()` mapped bytes.
    pub unsafe fn copy_mapped(self, into: &mut [u8]) {
        assert!(into.len() <= Self::MAPPED_BYTES);
        // SAFETY: the bytes are allocated, and the caller promises that they are written.
        into.copy_from_slice(unsafe {
            slice::from_raw_parts(self.mapped as *const u8, into.len())
        });
    }
}

impl Shared {
    pub fn new(context: &CudaContext) -> Result<Self, Error> {
        let room = (context.total_mem()? / 16).min(MOST_ROOM);
        let mut pool = ptr::null_mut();
        if context.has_async_alloc() {
            // SAFETY: zeros are valid for every field of the properties. The threshold is a `u64`.
            unsafe {
                let mut properties: sys::CUmemPoolProps = std::mem::zeroed();
                properties.allocType = sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED;
                properties.location.type_ = sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE;
                properties.location.id = context.ordinal() as i32;
                sys::cuMemPoolCreate(&raw mut pool, &raw const properties).result()?;
                let threshold = sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
                sys::cuMemPoolSetAttribute(pool, threshold, (&raw const room).cast_mut().cast())
                    .result()?;
            }
        }
        let has_tensor_cores = context.compute_capability()?.0 >= 8;
        let (spare, stamps) = Default::default();
        Ok(Self { room, has_tensor_cores, pool: pool as usize, spare, stamps })
    }

    /// A number that no other call has had, and never 0.
    pub fn new_stamp(&self) -> u64 {
        self.stamps.fetch_add(1, Ordering::Relaxed) + 1
    }

    /// A block that work on this stream may use at once, so that no stream waits for another.
    pub fn take_scratch(&self, stream_id: u64, stream: sys::CUstream) -> Result<Scratch, Error> {
        let mut spare = self.spare.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the event is alive. One that was never recorded counts as complete.
        let is_idle = |it: &Scratch| unsafe { result::event::query(it.event as _) }.is_ok();
        let own = spare.iter().position(|it| it.stream_id == stream_id);
        let scratch = match own.or_else(|| spare.iter().position(is_idle)) {
            Some(at) => spare.swap_remove(at),
            None => Scratch::new(stream)?,
        };
        Ok(Scratch { stream_id, ..scratch })
    }

    pub fn return_scratch(&self, scratch: Scratch, stream: sys::CUstream, is_idle: bool) {
        // SAFETY: both are alive. This fails only in a broken context, where no kernel runs again.
        if is_idle || unsafe { result::event::record(scratch.event as _, stream) }.is_ok() {
            self.spare.lock().unwrap_or_else(PoisonError::into_inner).push(scratch);
        }
    }

    pub fn allocate(&self, bytes: usize, stream: sys::CUstream) -> Result<u64, Error> {
        let (mut address, len) = (0, bytes.max(1));
        // SAFETY: the pool and the stream are alive, and each call writes one address.
        let status = unsafe {
            match self.pool {
                0 => sys::cuMemAlloc_v2(&raw mut address, len),
                pool => sys::cuMemAllocFromPoolAsync(&raw mut address, len, pool as _, stream),
            }
        };
        status.result().map(|()| address).map_err(|error| explain(error, bytes))
    }

    /// # Safety
    /// The address came from [`allocate`](Self::allocate), and only this stream has used it.
    pub unsafe fn free(&self, address: u64, stream: sys::CUstream) {
        // SAFETY: each way of freeing comes after the stream's work.
        let _ = unsafe {
            match self.pool {
                0 => result::stream::synchronize(stream).and_then(|()| result::free_sync(address)),
                _ => result::free_async(address, stream),
            }
        };
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        for scratch in self.spare.get_mut().unwrap_or_else(PoisonError::into_inner).drain(..) {
            // SAFETY: no call holds the block, and the event follows the last kernel that used it.
            unsafe {
                sys::cuEventSynchronize(scratch.event as _);
                sys::cuEventDestroy_v2(scratch.event as _);
                sys::cuMemFree_v2(scratch.device);
                sys::cuMemFreeHost(scratch.mapped as _);
            }
        }
        if self.pool != 0 {
            // SAFETY: every room has been freed, and the driver waits for those that are still queued.
            unsafe { sys::cuMemPoolDestroy(self.pool as _) };
        }
    }
}

fn explain(error: DriverError, needed: usize) -> Error {
    match result::mem_get_info() {
        Ok((free, _)) if error.0 == CUDA_ERROR_OUT_OF_MEMORY => Error::OutOfMemory { needed, free },
        _ => error.into(),
    }
}
