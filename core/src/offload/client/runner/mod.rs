//! The client of a device's lanes.
//!
//! It copies nothing: requests point into the caller's steps, from which a lost frame is made again,
//! and from which the device is filled again after a lost lease.

mod plan;
mod step;

use core::fmt;
use core::time::Duration;

pub use self::step::Step;

use self::plan::{Action, Span, Transfer};
use super::connection::{Connection, Reply};
use super::{ClientConfig, ClientCounters, ClientError};
use crate::offload::Peer;
use crate::offload::program::LaneFormat;
use crate::offload::wire::{Buffer, Header, Lanes, Prefix, Space, Status, Target, payload_room};

/// A step, and a measure of progress within it.
type Mark = (usize, u64);

/// Runs jobs on one device's lanes, and keeps the lease between them.
///
/// The [module](crate::offload::program) has an example.
pub struct Runner<E> {
    connection: Connection<Transfer, E>,
}

impl<E: FnMut() -> u64> Runner<E> {
    /// A client of `peer`. `entropy` must never repeat itself, also across restarts: running each
    /// pass exactly once rests on fresh lease ids.
    pub fn new(config: ClientConfig, peer: &Peer, entropy: E) -> Self {
        Self { connection: Connection::new(config, peer, entropy) }
    }

    /// Starts a job. Its steps must write everything that its programs read, since after a reset of
    /// the device they are all taken again.
    ///
    /// The first `held` steps say what the job before left on the device, such as a matrix and its
    /// program. They are skipped unless the lease has been lost.
    ///
    /// # Errors
    /// [`ClientError::Lanes`] or [`ClientError::Step`].
    pub fn start<'r, 's, F: LaneFormat>(
        &'r mut self,
        steps: &'r mut [Step<'s, F>],
        held: usize,
    ) -> Result<Job<'r, 's, F, E>, ClientError> {
        let connection = &mut self.connection;
        let lanes = connection.peer.description.lanes.ok_or(ClientError::Lanes)?;
        step::check(steps, &lanes)?;
        let closing = matches!(steps, [Step::Close]);
        if closing {
            connection.close();
        } else if connection.lease.plan.finished {
            let plan = &mut connection.lease.plan;
            (plan.step, plan.cursor, plan.finished) = (held.min(steps.len()), None, false);
        } else {
            // A job that was dropped midway has left the device in no known state.
            connection.renew();
        }
        connection.note_progress();
        Ok(Job { connection, lanes, steps, closing, furthest: (0, 0), returned: (0, 0) })
    }

    /// Whether the device may be claimed in this client's name.
    pub fn holds_lease(&self) -> bool {
        self.connection.holds_lease()
    }

    /// The counters.
    pub const fn counters(&self) -> ClientCounters {
        self.connection.counters
    }
}

/// Steps on their way to a device. Each takes effect exactly once in the results, whatever happens
/// to the frames or the device.
///
/// Pass it each frame with [`receive`](Self::receive). After that, and at the
/// [`deadline`](Self::deadline), call [`transmit`](Self::transmit) until it has nothing to send.
pub struct Job<'r, 's, F, E> {
    connection: &'r mut Connection<Transfer, E>,
    lanes: Lanes,
    steps: &'r mut [Step<'s, F>],
    closing: bool,
    /// The furthest request that was answered under any lease.
    furthest: Mark,
    /// The words before this have come back under some lease.
    returned: Mark,
}

impl<F: LaneFormat, E: FnMut() -> u64> Job<'_, '_, F, E> {
    /// Whether every step is done, and its results are in place.
    pub fn is_done(&self) -> bool {
        if self.closing {
            !self.connection.holds_lease()
        } else {
            self.connection.lease.plan.finished
        }
    }

    /// When to call [`transmit`](Self::transmit) if no frame arrives; `None` if nothing is awaited.
    pub fn deadline(&self) -> Option<Duration> {
        self.connection.deadline()
    }

    /// The next frame to send, if there is one now.
    ///
    /// # Errors
    /// [`ClientError::Stalled`] or [`ClientError::Busy`] after the time-out, which then starts
    /// anew.
    pub fn transmit<'a>(
        &mut self,
        now: Duration,
        out: &'a mut Buffer,
    ) -> Result<Option<&'a [u8]>, ClientError> {
        self.connection.advance(now);
        self.fill();
        let lease = &mut self.connection.lease;
        lease.plan.finished =
            !self.closing && lease.plan.step == self.steps.len() && lease.window.is_empty();

        let (steps, lanes) = (&*self.steps, self.lanes.count);
        self.connection.transmit(now, out, |transfer, header, out| {
            Some(emit(&transfer, &steps[transfer.mark.0], lanes, header, out))
        })
    }

    /// Takes any frame from the link.
    ///
    /// # Errors
    /// [`ClientError::Version`], [`ClientError::Refused`] or [`ClientError::WrongAnswer`]: the
    /// device is not what its description said.
    pub fn receive(&mut self, now: Duration, frame: &[u8]) -> Result<(), ClientError> {
        let Some(Reply { work, sent, frame }) = self.connection.receive(now, frame)? else {
            return Ok(());
        };
        let mut furthest = self.furthest;
        if frame.header.status == Status::OK {
            let offsets = work.asked.offsets();
            if frame.payload.len() != 4 * offsets.len() {
                return Err(ClientError::WrongAnswer);
            }
            let step = &mut self.steps[work.mark.0];
            for (offset, word) in offsets.zip(frame.payload.as_chunks().0) {
                step.take_word(offset, self.lanes.count, u32::from_le_bytes(*word));
            }
            self.connection.lease.window.retire(&sent);
            furthest = furthest.max(work.mark);
        }

        let (next, window) = (frame.header.sequence, &mut self.connection.lease.window);
        window.revise(|transfer| {
            if matches!(transfer.action, Action::Fetch(_)) || transfer.sequence >= next {
                return Some(transfer);
            }
            furthest = furthest.max(transfer.mark);
            // It was applied, but its reply was lost. The device still has the outputs.
            let (action, sequence) = (Action::Fetch(Space::Output), transfer.sequence + 1);
            let fetch = Transfer { action, sequence, sent: Span::default(), ..transfer };
            (transfer.asked.count > 0).then_some(fetch)
        });
        window.repeat_overtaken(&sent);

        let returned = self.returned.max((self.connection.lease.plan.step, self.received() as u64));
        if (furthest, returned) != (self.furthest, self.returned) {
            (self.furthest, self.returned) = (furthest, returned);
            self.connection.note_progress();
        }
        Ok(())
    }
}

fn emit<'a, F: LaneFormat>(
    &Transfer { action, sequence, address, sent, asked, .. }: &Transfer,
    step: &Step<F>,
    lanes: usize,
    header: Header,
    out: &'a mut Buffer,
) -> &'a [u8] {
    let mut header = Header { sequence, ..header };
    let prefix = match (action, step) {
        (Action::Load, Step::Load(program)) => {
            let [format, rounding] =
                bytemuck::must_cast(Target { format: F::ID, rounding: program.rounding }.encode());
            header.format = format;
            let (count, address) = (program.code.len() as u16, program.inputs() as u32);
            Prefix { argument: u16::from_le_bytes(rounding), count, address }
        }
        (Action::Write(space), _) => Prefix { argument: space as u16, count: sent.count, address },
        (Action::Fetch(space), _) => Prefix { argument: space as u16, count: asked.count, address },
        (Action::Run { passes }, _) => Prefix { argument: passes, count: asked.count, address },
        (Action::Load, _) => unreachable!("only a step that loads makes a load"),
    };
    let words = sent.offsets().map(|offset| step.word(offset, lanes));
    header.emit_in_place(prefix.emit(words, payload_room(out)), out)
}

impl<E> fmt::Debug for Runner<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.connection.debug(f.debug_struct("Runner"))
    }
}

impl<F, E> fmt::Debug for Job<'_, '_, F, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.connection.debug(f.debug_struct("Job"))
    }
}
