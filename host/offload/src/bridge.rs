//! Puts the simulated FPGA on a real wire.

use std::io;
use std::time::Duration;

use crate::link::Link;

/// How often an idle design's clock moves on.
const TICK: Duration = Duration::from_millis(10);
/// An idle design runs this many times slower than real time, so that its lease of 20 ms lasts 2 s,
/// as on a board.
const SLOWDOWN: u32 = 100;
/// A request that is unanswered after this much simulated time no longer holds up the wire.
const REPLY_TIMEOUT: Duration = Duration::from_micros(400);

pub struct Bridge<L> {
    wire: L,
    design: L,
    /// The wire's time up to which the design has run.
    simulated: Duration,
}

impl<L: Link> Bridge<L> {
    pub fn new(wire: L, design: L) -> Self {
        Self { simulated: wire.now(), wire, design }
    }

    /// Waits a moment for requests, runs the design on them, and says how many frames came and
    /// went. Meanwhile more wait in the wire's queue, which bounds the backlog.
    pub fn answer(&mut self) -> io::Result<usize> {
        let mut requests = Vec::new();
        self.wire.receive(self.wire.now() + TICK, &mut |frame| requests.push(frame.to_vec()))?;
        requests.iter().try_for_each(|request| self.design.send(request))?;
        self.design.flush()?;

        let now = self.wire.now();
        let idle = (now - std::mem::replace(&mut self.simulated, now)) / SLOWDOWN;
        if requests.is_empty() {
            return self.run(idle.min(REPLY_TIMEOUT));
        }
        let mut replies = 0;
        while replies < requests.len() {
            match self.run(REPLY_TIMEOUT)? {
                0 => break,
                more => replies += more,
            }
        }
        Ok(requests.len() + replies)
    }

    pub fn reset(&mut self) {
        self.design.reset_peer();
    }

    /// Runs the design until it replies or the time has passed, and counts the replies.
    fn run(&mut self, time: Duration) -> io::Result<usize> {
        let mut replies = Vec::new();
        self.design.receive(self.design.now() + time, &mut |frame| replies.push(frame.to_vec()))?;
        replies.iter().try_for_each(|reply| self.wire.send(reply))?;
        self.wire.flush()?;
        Ok(replies.len())
    }
}
