//! Counts instructions by the board's clock, which QEMU's `-icount shift=4` ties to them.

use core::time::Duration;

use exacta_board::Clock;

const NANOS_EACH: u64 = 1 << 4;

/// The instructions that take this long.
pub fn within(time: Duration) -> u64 {
    time.as_nanos() as u64 / NANOS_EACH
}

/// The instructions of `work`, with a few dozen for reading the clock.
#[inline(never)]
pub fn count(clock: &mut Clock, work: &mut dyn FnMut()) -> u64 {
    let start = clock.now();
    work();
    within(clock.now() - start)
}

/// Whether the clock follows the instructions. If it does not, the log says how to make it.
#[expect(unsafe_code, reason = "only assembly has a known number of instructions")]
pub fn are_counted(clock: &mut Clock) -> bool {
    // SAFETY: these instructions do nothing.
    let long = count(clock, &mut || unsafe { core::arch::asm!(".rept 501", "nop", ".endr") });
    // SAFETY: as above.
    let short = count(clock, &mut || unsafe { core::arch::asm!("nop") });
    let counted = long.abs_diff(short + 500) <= 6;
    if !counted {
        defmt::warn!("to count instructions, give QEMU the option -icount shift=4");
    }
    counted
}
