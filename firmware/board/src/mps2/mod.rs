//! The peripherals of the MPS2 with the AN386 image.

#![expect(unsafe_code, reason = "this is where the hardware is touched")]

mod clock;
mod lan9118;
mod registers;
mod storage;

use core::time::Duration;

use cortex_m::interrupt::InterruptNumber;
use cortex_m::peripheral::NVIC;

pub use clock::Clock;
pub use lan9118::{Losses, Nic};
pub use storage::Storage;

use self::registers::Registers;

/// The peripherals, started.
#[derive(Debug)]
pub struct Board {
    /// The Ethernet controller.
    pub nic: Nic,
    /// The time since [`take`](Self::take).
    pub clock: Clock,
    /// Bytes that outlast a reset.
    pub storage: Storage,
}

impl Board {
    /// Starts the peripherals.
    ///
    /// # Panics
    /// If it is called twice.
    pub fn take() -> Self {
        defmt::assert!(cortex_m::singleton!(: () = ()).is_some(), "the board is already taken");
        // SAFETY: these are timer 0, timer 1 and the Ethernet controller, none of which can write
        // to memory. The assertion lets this run only once, so each of them and the storage has one
        // owner.
        let ([counter, alarm, ethernet], storage) = unsafe {
            ([0x4000_0000, 0x4000_1000, 0x4020_0000].map(|at| Registers::at(at)), Storage::steal())
        };
        Self { nic: Nic::start(ethernet), clock: Clock::start(counter, alarm), storage }
    }

    /// Sleeps until a frame is waiting or the clock reaches `deadline`. It may return sooner.
    pub fn wait(&mut self, deadline: Duration) {
        // A pending interrupt ends WFI even in a critical section, so neither needs a handler, and
        // a frame that comes just before the WFI is not missed.
        cortex_m::interrupt::free(|_| {
            if !(self.nic.arm() && self.clock.arm(deadline)) {
                return;
            }
            for source in Wake::ALL {
                NVIC::unpend(source);
                // SAFETY: no handler can run inside the critical section, and the interrupt is
                // masked again before that ends.
                unsafe { NVIC::unmask(source) };
            }
            cortex_m::asm::wfi();
            Wake::ALL.into_iter().for_each(NVIC::mask);
        });
    }
}

#[derive(Clone, Copy)]
enum Wake {
    Alarm = 9,
    Ethernet = 13,
}

impl Wake {
    const ALL: [Self; 2] = [Self::Alarm, Self::Ethernet];
}

// SAFETY: each variant is always the same interrupt of this board, and no two are one.
unsafe impl InterruptNumber for Wake {
    fn number(self) -> u16 {
        self as u16
    }
}
