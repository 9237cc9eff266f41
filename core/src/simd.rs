//! The vector instruction sets, all with a fused multiply-add.

use pulp::{Simd, WithSimd};

/// An instruction set. Holding one proves that the processor has it.
#[derive(Clone, Copy)]
pub(crate) enum Isa {
    #[cfg(target_arch = "x86_64")]
    Avx512(pulp::x86::V4),
    #[cfg(target_arch = "x86_64")]
    Avx2(pulp::x86::V3),
    #[cfg(target_arch = "aarch64")]
    Neon(pulp::aarch64::Neon),
}

impl Isa {
    /// Widest first. Without `std`, only those that the build enables: a kernel or a bootloader
    /// may not save the wider registers.
    #[inline]
    pub fn available() -> impl Iterator<Item = Self> {
        #[cfg(target_arch = "x86_64")]
        let found = {
            let avx512 = cfg!(any(feature = "std", target_feature = "avx512f"));
            let avx2 = cfg!(any(feature = "std", target_feature = "avx2"));
            [
                avx512.then(pulp::x86::V4::try_new).flatten().map(Self::Avx512),
                avx2.then(pulp::x86::V3::try_new).flatten().map(Self::Avx2),
            ]
        };
        #[cfg(target_arch = "aarch64")]
        let found = [pulp::aarch64::Neon::try_new().map(Self::Neon)];
        found.into_iter().flatten()
    }

    pub fn name(self) -> &'static str {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => "neon",
        }
    }

    pub fn f64_lanes(self) -> i32 {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => 8,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => 4,
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => 2,
        }
    }

    /// Runs a job compiled for this instruction set. Only code that is inlined into the job
    /// benefits. A closure is sure to be inlined only if it is inferred as `FnOnce` alone, since
    /// any other is called through a shim.
    #[inline]
    pub fn run<Job: WithSimd>(self, job: Job) -> Job::Output {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(simd) => Simd::vectorize(simd, job),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(simd) => Simd::vectorize(simd, job),
            #[cfg(target_arch = "aarch64")]
            Self::Neon(simd) => Simd::vectorize(simd, job),
        }
    }
}
