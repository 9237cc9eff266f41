//! The mode of the floating-point unit.

/// Whether this thread rounds to nearest, keeps subnormals and traps on nothing.
///
/// Exact reductions give the same bits in any mode. The [rounded](crate::rounded) constructions,
/// the [residuals](crate::residual) and the [propagator](crate::propagator) need this one. Rust
/// never leaves it, but C code and start-up code may. A Cortex-M's interrupt handlers take their
/// mode from FPDSCR, so ask there too.
///
/// On x86-64 and Arm this reads the control register. Elsewhere it tries a few operations, which
/// cannot show traps.
///
/// ```
/// assert!(exacta_core::is_default_float_mode());
/// ```
#[inline]
#[must_use]
pub fn is_default_float_mode() -> bool {
    register_is_default().unwrap_or_else(arithmetic_is_default)
}

#[cfg(all(target_arch = "x86_64", vector))]
#[inline]
#[expect(unsafe_code)]
fn register_is_default() -> Option<bool> {
    const STICKY_FLAGS: u32 = 0x3F;
    const ALL_MASKED: u32 = 0x1F80;
    let mut mxcsr = 0u32;
    // SAFETY: `stmxcsr` writes four bytes to the local, and changes nothing else.
    unsafe {
        core::arch::asm!("stmxcsr [{}]", in(reg) &raw mut mxcsr, options(nostack, preserves_flags))
    };
    Some(mxcsr & !STICKY_FLAGS == ALL_MASKED)
}

#[cfg(all(target_arch = "aarch64", vector))]
#[inline]
#[expect(unsafe_code)]
fn register_is_default() -> Option<bool> {
    let fpcr: u64;
    // SAFETY: any privilege level may read FPCR, and reading has no effect.
    unsafe {
        core::arch::asm!("mrs {}, fpcr", out(reg) fpcr, options(nomem, nostack, preserves_flags))
    };
    Some(fpcr == 0)
}

/// Default-NaN mode does no harm, since NaN results are made canonical; nor does the alternative
/// half precision, since `f16` is converted in software.
#[cfg(all(target_arch = "arm", target_abi = "eabihf"))]
#[inline]
#[expect(unsafe_code)]
fn register_is_default() -> Option<bool> {
    const FLUSH_TO_ZERO: u32 = 1 << 24;
    const ROUNDING: u32 = 3 << 22;
    const TRAPS: u32 = 0x9F00;
    let fpscr: u32;
    // SAFETY: this ABI needs the FPU to be on, and reading FPSCR has no effect.
    unsafe {
        core::arch::asm!("vmrs {}, fpscr", out(reg) fpscr, options(nomem, nostack, preserves_flags))
    };
    Some(fpscr & (FLUSH_TO_ZERO | ROUNDING | TRAPS) == 0)
}

#[cfg(not(any(vector, all(target_arch = "arm", target_abi = "eabihf"))))]
#[inline]
fn register_is_default() -> Option<bool> {
    None
}

/// The compiler assumes the default mode, so `black_box` must keep it from folding these
/// operations.
fn arithmetic_is_default() -> bool {
    use core::hint::black_box;
    // Ties on either side of 1: every other rounding moves at least one of them away from it.
    let above = black_box(1.0) + black_box(f32::EPSILON / 2.0);
    let below = black_box(1.0) - black_box(f32::EPSILON / 4.0);
    let subnormal = black_box(f32::from_bits(1)) + black_box(f32::from_bits(1));
    above == 1.0 && below == 1.0 && black_box(subnormal).to_bits() == 2
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use super::*;

    #[test]
    #[expect(unsafe_code)]
    fn arithmetic_sees_what_the_register_says() {
        // SAFETY: each mode has the reserved bits clear and every trap masked, so nothing faults.
        // Rust assumes the default mode, so only the probe runs before that is restored, and its
        // operands are opaque to the compiler. No other thread is affected.
        let set = |mode: u32| unsafe { core::arch::asm!("ldmxcsr [{}]", in(reg) &mode) };
        for mode in [0x9F80, 0x1FC0, 0x3F80, 0x5F80, 0x7F80, 0x1F80] {
            set(mode);
            let seen = core::hint::black_box((arithmetic_is_default(), is_default_float_mode()));
            set(0x1F80);
            assert_eq!(seen, (mode == 0x1F80, mode == 0x1F80), "mode {mode:#x}");
        }
    }
}
