//! Measures one [`Subject`], and writes the figures to the emulator's output as 64-bit words.
//! `measure.py` builds it once for each, so that its size is that of a program using nothing else.

#![no_std]
#![no_main]

mod probe;
mod subjects;

use core::hint::black_box;

use semihosting::io::Write;

use crate::probe::Probe;
use crate::subjects::{Chosen, Subject};

type Operand = <Chosen as Subject>::Operand;

const TERMS: usize = 4096;
/// Where the emulator has loaded the operands: past the RAM that the linker knows.
const OPERANDS: usize = 0x2010_0000;

#[cortex_m_rt::entry]
fn main() -> ! {
    // SAFETY: the address is aligned, and the emulator has loaded both arrays there. Nothing writes
    // to them, and any bits are a valid operand.
    let [x, y] = unsafe { &*(OPERANDS as *const [[Operand; TERMS]; 2]) };
    let mut probe = Probe::start();

    // Calls go through opaque pointers, so that each runs as a function of its own.
    let add = black_box(<Chosen as Subject>::add as fn(&mut _, _, _));
    let add_slice = black_box(<Chosen as Subject>::add_slice as fn(&mut _, &[_], &[_]));
    let read = black_box(<Chosen as Subject>::read as fn(&mut _) -> _);
    let nothing = black_box((|_, _, _| ()) as fn(&mut Chosen, Operand, Operand));

    let (mut total, mut worst) = (0, 0);
    let mut subject = Chosen::default();
    for (&a, &b) in x.iter().zip(y) {
        let [call, empty] = [add, nothing].map(|f| probe.count(&mut || f(&mut subject, a, b)));
        // The empty function has three instructions, since this target keeps a frame pointer.
        let instructions = call + 3 - empty;
        (total, worst) = (total + instructions, worst.max(instructions));
    }
    let (mut singly, mut together) = (0, 0);
    let reading = probe.count(&mut || singly = read(&mut subject));

    let mut subject = Chosen::default();
    let slice = probe.count(&mut || add_slice(&mut subject, x, y));
    probe.count(&mut || together = read(&mut subject));

    let stack = probe.deepest_stack();
    let figures = [
        size_of::<Chosen>() as u64,
        stack.into(),
        slice,
        total,
        worst,
        reading,
        singly,
        together,
        probe.count_a_hundred(),
    ];
    let written = semihosting::io::stdout()
        .and_then(|mut out| figures.iter().try_for_each(|word| out.write_all(&word.to_le_bytes())));
    semihosting::process::exit(written.is_err().into())
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    panic_is_reachable()
}

/// In the symbol table only if some code can panic.
#[inline(never)]
fn panic_is_reachable() -> ! {
    semihosting::process::exit(2)
}
