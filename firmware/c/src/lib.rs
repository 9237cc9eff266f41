//! The C interface. Its documentation comments go into `include/exacta.h`.
//!
//! Every function is `unsafe` for one reason: each pointer must be null, which is refused, or valid
//! for what the header says it points to. The header also forbids using an accumulator from two
//! threads, or overlapping it with an array.

#![cfg_attr(target_os = "none", no_std)]
#![allow(non_camel_case_types, clippy::missing_safety_doc)]

mod accumulators;
#[cfg(not(target_os = "none"))]
mod blas;
mod codes;
#[cfg(not(target_os = "none"))]
mod collective;
#[cfg(not(target_os = "none"))]
mod matrix;
mod pointers;
mod propagator;
mod slot;

/// No argument leads here. With `--gc-sections`, a program that cannot panic does not link it.
#[cfg(target_os = "none")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe extern "C" {
        safe fn abort() -> !;
    }
    abort()
}
