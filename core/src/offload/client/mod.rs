//! The client's end of the protocol.
//!
//! Terms wait in a log until an answer covers them. A run of slots of one total goes to a free
//! context, which its first frame clears, and is then read. Runs are cut as they are sent, so a
//! replay under a new lease can cut them shorter, and any number of totals share the contexts.

mod connection;
mod log;
mod plan;
mod replies;
mod runner;
mod timer;
mod types;
mod window;

use core::fmt;
use core::time::Duration;

pub use self::log::Slot;
pub use self::runner::{Job, Runner, Step};
pub use types::{Answer, Batch, ClientConfig, ClientCounters, ClientError};

use self::connection::Connection;
use self::log::{Log, SlotLabel};
use self::plan::Streamed;
use super::Peer;
use super::wire::{Buffer, FormatSet, Header, MAX_REDUCTIONS, ReducePrefix, term_len};
use crate::{Error, FormatId, Kind};

/// Sends terms to one device, exactly once, whatever happens to the frames or the device.
///
/// Give it work with [`add`](Self::add) and [`reduce`](Self::reduce). Pass it each frame with
/// [`receive`](Self::receive). After any of those, and at the [`deadline`](Self::deadline), call
/// [`transmit`](Self::transmit) until it has nothing to send. The [module](super) has an example.
pub struct Client<S, E> {
    connection: Connection<Streamed, E>,
    log: Log<S>,
    /// The most accumulates between reads.
    interval: u64,
    /// Positions of the log below this have been acknowledged under some lease.
    high_water: u64,
}

impl<S: AsRef<[Slot]> + AsMut<[Slot]>, E: FnMut() -> u64> Client<S, E> {
    /// A client of `peer` that keeps unanswered terms in `slots`.
    ///
    /// One slot works, 32 keep a 100 Mb/s wire busy, and more make reads rarer. `entropy` must
    /// never repeat itself, also across restarts: exactly-once delivery rests on fresh lease ids.
    pub fn new(config: ClientConfig, peer: &Peer, slots: S, entropy: E) -> Self {
        let (connection, log) = (Connection::new(config, peer, entropy), Log::new(slots));
        Self { connection, interval: longest_interval(log.capacity()), log, high_water: 0 }
    }

    /// Takes packed little-endian terms for the total that the caller names `total`. Returns the
    /// bytes taken, which are fewer than all when the slots are full.
    ///
    /// Consecutive calls for one total share frames and a read, so long runs are the cheapest.
    ///
    /// # Errors
    /// [`ClientError::Format`], or [`Error::PartialTerm`].
    pub fn add(
        &mut self,
        total: u64,
        format: FormatId,
        kind: Kind,
        operands: &[u8],
    ) -> Result<usize, ClientError> {
        require_format(self.connection.peer.description.formats, format)?;
        if !operands.len().is_multiple_of(term_len(format, kind)) {
            return Err(Error::PartialTerm.into());
        }
        let mut taken = 0;
        while taken < operands.len()
            && let Some(slot) = self.log.tail(SlotLabel { tag: total, format, kind, batch: false })
        {
            taken += slot.append(&operands[taken..]);
        }
        Ok(taken)
    }

    /// Takes one frame's worth of short reductions, which the caller numbers from `first`.
    /// Returns how many it took: none when the slots are full.
    ///
    /// # Errors
    /// [`ClientError::Format`], [`ClientError::Batch`], or [`Error::DirectedRounding`].
    pub fn reduce(
        &mut self,
        first: u64,
        batch: Batch,
        operands: &[u8],
    ) -> Result<usize, ClientError> {
        let Batch { format, kind, terms, target } = batch;
        require_format(self.connection.peer.description.formats, format)?;
        require_format(self.connection.peer.description.result_formats, target.format)?;
        target.check()?;
        let fitting = Batch::max_terms(format, kind).checked_div(terms).unwrap_or(0);
        let each = terms.saturating_mul(term_len(format, kind));
        if fitting == 0 || !operands.len().is_multiple_of(each) {
            return Err(ClientError::Batch);
        }
        let count = (operands.len() / each).min(fitting).min(MAX_REDUCTIONS);
        let label = SlotLabel { tag: first, format, kind, batch: true };
        let Some(slot) = (count > 0).then(|| self.log.tail(label)).flatten() else { return Ok(0) };
        let prefix = ReducePrefix {
            target: target.encode(),
            count: (count as u16).to_le_bytes(),
            terms: (terms as u16).to_le_bytes(),
        };
        slot.fill(bytemuck::bytes_of(&prefix), &operands[..count * each]);
        Ok(count)
    }

    /// Asks for answers to all terms so far, without waiting for more to fill a frame or a run.
    pub fn flush(&mut self) {
        self.log.end_run();
    }

    /// Whether every term has come back in an answer.
    pub fn is_settled(&self) -> bool {
        self.log.held().is_empty()
    }

    /// Discards the terms that are not settled, and starts to release the device. That is done when
    /// [`holds_lease`](Self::holds_lease) says no. Later terms go out under a new lease.
    pub fn close(&mut self) {
        self.log.settle(self.log.held());
        self.connection.close();
    }

    /// Whether the device may be claimed in this client's name.
    pub fn holds_lease(&self) -> bool {
        self.connection.holds_lease()
    }

    /// The counters.
    pub const fn counters(&self) -> ClientCounters {
        self.connection.counters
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
        let Self { connection, log, interval, .. } = self;
        connection.advance(now);
        connection.lease.fill(log, *interval, connection.peer.description.contexts);
        connection.transmit(now, out, |request, header, out| {
            let header_for = |position: u64| {
                let SlotLabel { format, kind, .. } = log[position].label;
                header.with_terms(format, kind)
            };
            match request {
                Streamed::Accumulate { position, sequence, context, clear } => {
                    let options = if clear { Header::CLEAR } else { 0 };
                    Header { sequence, context, options, ..header_for(position) }
                        .emit(log[position].payload(), out)
                }
                Streamed::Read { run, sequence } => {
                    Header { sequence, context: run.context, ..header_for(run.start) }
                        .emit(&[], out)
                }
                Streamed::Reduce { position } => {
                    header_for(position).emit(log[position].payload(), out)
                }
            }
        })
    }
}

/// Half of the slots, so that the other half can be sent while the first is read.
fn longest_interval(slots: u64) -> u64 {
    (slots / 2).max(1)
}

fn require_format(declared: FormatSet, format: FormatId) -> Result<(), ClientError> {
    if declared.contains(format) { Ok(()) } else { Err(ClientError::Format(format)) }
}

impl<S, E> fmt::Debug for Client<S, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.connection.debug(f.debug_struct("Client"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::offload::wire::{Address, Frame, MAX_FRAME_LEN, Operation};
    use crate::offload::{Device, DeviceConfig};

    #[test]
    fn a_new_lease_starts_before_the_request_ids_wrap() {
        let now = Duration::ZERO;
        let mut device = Device::new(DeviceConfig::new(Address([2; 6])));
        let mut random = fastrand::Rng::with_seed(1);
        let (config, slots) = (ClientConfig::new(Address([4; 6])), [Slot::EMPTY; 8]);
        let mut client = Client::new(config, &device.peer(now), slots, move || random.u64(..));
        client.connection.lease.window.serial = window::MAX_SERIAL - 3;
        let first = client.connection.lease.id;
        client.add(0, FormatId::F64, Kind::Sum, &[0; 8000]).unwrap();
        client.flush();

        let (mut request, mut reply) = ([0; MAX_FRAME_LEN], [0; MAX_FRAME_LEN]);
        let (mut under_first, mut count) = (0, 0);
        while let Some(frame) = client.transmit(now, &mut request).unwrap() {
            let header = Frame::parse(frame).unwrap().header;
            under_first += u32::from(header.lease == first && header.operation != Operation::CLOSE);
            let frame = device.handle(now, frame, &mut reply).unwrap();
            if let Some(Answer::Partial { state, .. }) = client.receive(now, frame).unwrap() {
                count += state.count();
            }
        }
        assert_eq!((under_first, count, client.counters().recoveries), (3, 1000, 0));
    }
}
