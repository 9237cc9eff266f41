//! Acts as a device on a wire, with faults on request.

use std::io;
use std::time::Duration;

use exacta_core::offload::Injector;

use crate::bridge::Bridge;
use crate::device::Server;
use crate::link::{Faults, Faulty, Link};

type AnyLink = Box<dyn Link + Send>;

/// Answers on a wire until it fails: as the simulated design at the end of another link, if there
/// is one, and else as the software device.
pub fn serve(mut wire: AnyLink, design: Option<AnyLink>, faults: Option<Faults>) -> io::Error {
    // The device is at this end of the wire, so resets are injected here, and the wire gets the
    // other faults.
    let mut resets = Faults::default();
    if let Some(mut faults) = faults {
        (resets.reset, resets.seed, faults.reset) = (faults.reset, !faults.seed, 0.0);
        wire = Box::new(Faulty::new(wire, faults));
    }
    match design {
        Some(design) => run(Bridge::new(wire, design), Bridge::answer, Bridge::reset, resets),
        None => run(Server::new(wire), |it| it.answer(Duration::MAX), Server::reset, resets),
    }
}

/// `answer` says how many frames came and went.
fn run<D>(
    mut device: D,
    answer: fn(&mut D) -> io::Result<usize>,
    reset: fn(&mut D),
    resets: Faults,
) -> io::Error {
    let mut injector = Injector::new(resets);
    loop {
        match answer(&mut device) {
            Ok(frames) if (0..frames).any(|_| injector.fate().resets()) => reset(&mut device),
            Ok(_) => {}
            Err(error) => return error,
        }
    }
}
