//! Modes of the floating-point unit, as a C caller might leave them.

/// Flush-to-zero, denormals-are-zero, and the three directed roundings.
#[cfg(target_arch = "x86_64")]
pub const MODES: [u64; 5] = [0x9F80, 0x1FC0, 0x3F80, 0x5F80, 0x7F80];
#[cfg(target_arch = "x86_64")]
const DEFAULT: u64 = 0x1F80;
/// Flush-to-zero, and the three directed roundings.
#[cfg(target_arch = "aarch64")]
pub const MODES: [u64; 4] = [1 << 24, 1 << 22, 2 << 22, 3 << 22];
#[cfg(target_arch = "aarch64")]
const DEFAULT: u64 = 0;

/// Runs code that promises not to depend on the mode.
pub fn in_mode<T>(mode: u64, work: impl FnOnce() -> T) -> T {
    set(mode);
    let result = std::hint::black_box(work());
    set(DEFAULT);
    result
}

#[expect(unsafe_code)]
fn set(mode: u64) {
    // SAFETY: this changes the mode of the test's own thread. Until it is restored the thread runs
    // only the code under test, whose promise is not to depend on it.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        core::arch::asm!("ldmxcsr [{}]", in(reg) &mode);
        #[cfg(target_arch = "aarch64")]
        core::arch::asm!("msr fpcr, {}", in(reg) mode);
    }
}
