use cudarc::driver::DriverError;

/// Why the GPU gave no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The driver's library could not be loaded.
    #[error("there is no CUDA driver; an NVIDIA GPU with driver 525 or later is needed")]
    NoDriver,
    /// There is no GPU of this number.
    #[error("there is no GPU {number}: the CUDA driver shows {count}; check CUDA_VISIBLE_DEVICES")]
    NoGpu {
        /// The one asked for.
        number: usize,
        /// How many there are.
        count: usize,
    },
    /// An array is misaligned, or not in this GPU's memory.
    #[error("the array is misaligned, or is not in the memory of this GPU")]
    Misplaced,
    /// The driver failed, for the reason that it gives.
    #[error("CUDA failed: {0}")]
    Driver(String),
    /// The GPU's memory is too full for a copy of an array, or for working room.
    #[doc(hidden)]
    #[error(
        "the GPU is out of memory: this needs {} MiB more, and {} MiB are free",
        needed.div_ceil(1 << 20),
        free >> 20
    )]
    OutOfMemory { needed: usize, free: usize },
    /// The work is past a limit of the kernels.
    #[doc(hidden)]
    #[error("{0}")]
    TooLarge(String),
    /// The arguments cannot be served.
    #[doc(hidden)]
    #[error("{0}")]
    Refused(String),
    /// The caller ended the work.
    #[doc(hidden)]
    #[error("the work was interrupted")]
    Interrupted,
    /// The operands do not match, or the GPU's total is not one that they could have.
    #[error(transparent)]
    Core(#[from] exacta_core::Error),
}

// The error becomes a string, so that the version of cudarc stays out of the interface.
#[doc(hidden)]
impl From<DriverError> for Error {
    fn from(error: DriverError) -> Self {
        let reason = error.error_string().map(|reason| reason.to_string_lossy().into_owned());
        Self::Driver(format!("{} ({:?})", reason.unwrap_or_default(), error.0))
    }
}
