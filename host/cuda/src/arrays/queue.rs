//! One call's use of a stream: its launches, its copies and its working memory.
#![expect(unsafe_code)]

use std::cell::Cell;
use std::ptr;

use bytemuck::Pod;
use cudarc::driver::{result, sys};

use super::job::{Goal, Results};
use super::scratch::Scratch;
use crate::context::CallersContext;
use crate::kernel::Kernel;
use crate::{Error, Gpu};

/// A CUDA stream of a GPU's primary context.
#[derive(Clone, Copy, Debug)]
pub struct Stream(usize);

impl Stream {
    /// The legacy default stream.
    pub const LEGACY: Self = Self(1);

    /// # Safety
    /// The handle is that of a stream, which outlives every call that is given it.
    pub unsafe fn from_raw(handle: usize) -> Self {
        Self(handle)
    }
}

/// The GPU's context is current for as long as this lives.
pub struct Queue<'a> {
    pub gpu: &'a Gpu,
    pub scratch: Scratch,
    stream: sys::CUstream,
    is_idle: Cell<bool>,
    _callers: CallersContext,
}

/// Working memory, which is freed once the work that was queued before its drop has ended.
pub struct Room<'a> {
    queue: &'a Queue<'a>,
    pub address: u64,
    len: usize,
}

impl<'a> Queue<'a> {
    pub fn new(gpu: &'a Gpu, Stream(stream): Stream) -> Result<Self, Error> {
        let callers = CallersContext::switch_to(gpu.stream.context())?;
        let stream = stream as sys::CUstream;
        let (mut capture, mut id) = (sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE, 0);
        let not_capturing = capture;
        // SAFETY: the stream is alive, and the call writes one status.
        unsafe { sys::cuStreamIsCapturing(stream, &raw mut capture) }.result()?;
        if capture != not_capturing {
            // A replay would use scratch memory that other calls have taken since.
            return Err(Error::Refused("this cannot be captured in a CUDA graph".into()));
        }
        // SAFETY: likewise, for one number.
        unsafe { sys::cuStreamGetId(stream, &raw mut id) }.result()?;
        let scratch = gpu.arrays.take_scratch(id, stream)?;
        Ok(Self { gpu, scratch, stream, is_idle: Cell::new(false), _callers: callers })
    }

    /// The array of results for a first tier, with a stamp of its own.
    pub fn results(&self, array: u64, goal: Goal) -> Results {
        let stamp = self.gpu.arrays.new_stamp();
        Results { array, goal, earlier_flag: 0, flag: self.scratch.flags(), stamp }
    }

    /// # Safety
    /// The job is the structure that the kernel takes. Its addresses and loops reach only memory
    /// that stays allocated until the kernel ends.
    pub unsafe fn launch<J>(&self, kernel: Kernel, blocks: usize, job: &J) -> Result<(), Error> {
        self.is_idle.set(false);
        // SAFETY: the caller promises this, and the driver only reads the job.
        unsafe { kernel.launch(self.stream, blocks, &mut [ptr::from_ref(job).cast_mut().cast()]) }
    }

    pub fn wait(&self) -> Result<(), Error> {
        // SAFETY: the stream is alive.
        unsafe { result::stream::synchronize(self.stream) }?;
        self.is_idle.set(true);
        Ok(())
    }

    pub fn room(&self, bytes: usize) -> Result<Room<'_>, Error> {
        Ok(Room { queue: self, address: self.gpu.arrays.allocate(bytes, self.stream)?, len: bytes })
    }

    pub fn zeros(&self, bytes: usize) -> Result<Room<'_>, Error> {
        let room = self.room(bytes)?;
        // SAFETY: the room has this many bytes.
        unsafe { result::memset_d8_async(room.address, 0, bytes, self.stream) }?;
        Ok(room)
    }

    pub fn upload(&self, bytes: &[u8]) -> Result<Room<'_>, Error> {
        let room = self.room(bytes.len())?;
        // SAFETY: the room has this many bytes, and they are copied before this returns.
        unsafe { result::memcpy_htod_async(room.address, bytes, self.stream) }?;
        self.wait().map(|()| room)
    }
}

impl Room<'_> {
    /// Waits for the work so far, and copies the start of the room.
    pub fn read<T: Pod>(&self, values: &mut [T]) -> Result<(), Error> {
        assert!(size_of_val(values) <= self.len);
        // SAFETY: the room has these bytes, and the copy ends before this returns.
        unsafe { result::memcpy_dtoh_async(values, self.address, self.queue.stream) }?;
        self.queue.wait()
    }

    /// As [`read`](Self::read), for one value.
    pub fn first<T: Pod>(&self) -> Result<T, Error> {
        let mut value = [T::zeroed()];
        self.read(&mut value).map(|()| value[0])
    }
}

impl Drop for Room<'_> {
    fn drop(&mut self) {
        // SAFETY: this room came from there, and only work on this stream has used it.
        unsafe { self.queue.gpu.arrays.free(self.address, self.queue.stream) };
    }
}

impl Drop for Queue<'_> {
    fn drop(&mut self) {
        self.gpu.arrays.return_scratch(self.scratch, self.stream, self.is_idle.get());
    }
}
