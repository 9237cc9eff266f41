//! Counts a call's instructions, and finds the deepest word that it wrote on the stack.

/// The registers of the board's first timer, which counts down at 25 MHz.
const CONTROL: *mut u32 = 0x4000_0000 as _;
const VALUE: *mut u32 = 0x4000_0004 as _;
const RELOAD: *mut u32 = 0x4000_0008 as _;

/// Under `-icount shift=10` an instruction takes 1,024 ns, and a tick 40.
const TICKS_IN_FIVE_INSTRUCTIONS: u64 = 128;

const WATCHED_WORDS: usize = 4096;
const PAINT: u32 = 0xC5AC_CE55;

pub struct Probe {
    deepest: usize,
}

impl Probe {
    pub fn start() -> Self {
        // SAFETY: these are the timer's registers, and nothing else uses it.
        unsafe {
            RELOAD.write_volatile(u32::MAX);
            CONTROL.write_volatile(1);
        }
        Self { deepest: 0 }
    }

    /// The instructions of `work`, with the few of the closure around the call.
    #[inline(never)]
    pub fn count(&mut self, work: &mut dyn FnMut()) -> u64 {
        let top = cortex_m::register::msp::read() as *mut u32;
        let word = |depth| top.wrapping_sub(depth);
        // SAFETY: the watched words are RAM below the stack pointer and above the few statics. No
        // interrupt is enabled, and the optimizer inlines both loops, so no frame lies there while
        // they run. Reading the timer has no effect.
        let (ticks, depth) = unsafe {
            (1..=WATCHED_WORDS).for_each(|depth| word(depth).write_volatile(PAINT));
            let before = VALUE.read_volatile();
            work();
            let ticks = before.wrapping_sub(VALUE.read_volatile());
            (ticks, (1..=WATCHED_WORDS).rfind(|&depth| word(depth).read_volatile() != PAINT))
        };
        self.deepest = self.deepest.max(depth.unwrap_or(0));
        (5 * u64::from(ticks) + TICKS_IN_FIVE_INSTRUCTIONS / 2) / TICKS_IN_FIVE_INSTRUCTIONS
    }

    /// In bytes, over every call so far.
    pub fn deepest_stack(&self) -> u32 {
        4 * self.deepest as u32
    }

    /// Checks the method: 100 if it is sound.
    pub fn count_a_hundred(&mut self) -> u64 {
        // SAFETY: these instructions do nothing.
        let long = self.count(&mut || unsafe { core::arch::asm!(".rept 101", "nop", ".endr") });
        // SAFETY: as above.
        long - self.count(&mut || unsafe { core::arch::asm!("nop") })
    }
}
