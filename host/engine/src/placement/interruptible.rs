//! A link whose waits the caller can end.

use std::io;
use std::time::{Duration, Instant};

use exacta_array::Interrupts;
use exacta_offload::link::Link;

pub struct Interruptible {
    link: Box<dyn Link + Send>,
    interrupts: Interrupts,
    interrupted: Option<Instant>,
}

impl Interruptible {
    pub fn new(link: Box<dyn Link + Send>, interrupts: Interrupts) -> Self {
        Self { link, interrupts, interrupted: None }
    }
}

impl Link for Interruptible {
    exacta_offload::describe_as_inner_link!();

    fn receive(&mut self, deadline: Duration, deliver: &mut dyn FnMut(&[u8])) -> io::Result<()> {
        if let Some(interrupted) = self.interrupted {
            // The device has a moment to take back its lease.
            if interrupted.elapsed() > Interrupts::PERIOD {
                return Err(io::ErrorKind::Interrupted.into());
            }
        } else if self.interrupts.check().is_err() {
            self.interrupted = Some(Instant::now());
            return Err(io::ErrorKind::Interrupted.into());
        }
        self.link.receive(deadline.min(self.link.now() + Interrupts::PERIOD), deliver)
    }

    fn send(&mut self, frame: &[u8]) -> io::Result<()> {
        self.link.send(frame)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.link.flush()
    }
}
