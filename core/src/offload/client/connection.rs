//! What both clients do with a device: claim and release it, repeat what is lost, and give up.

use core::fmt;
use core::time::Duration;

use super::timer::Timer;
use super::window::{MAX_SERIAL, SendWindow, SentRequest};
use super::{ClientConfig, ClientCounters, ClientError};
use crate::offload::Peer;
use crate::offload::wire::{Buffer, Frame, FrameError, Header, Operation, Status, VERSION};

/// A close is tried only this often, since a lease that stays open only delays the next client.
const CLOSE_TRIES: u8 = 4;

/// The requests of one kind of client.
pub(super) trait Work: Copy {
    /// How far the client has come in making requests under one lease.
    type Plan: Default;

    fn operation(self) -> Operation;

    /// For a request that changes nothing, how many sequence numbers must be applied before it.
    fn reads_after(self) -> Option<u32>;
}

#[derive(Clone, Copy)]
pub(super) enum Request<W> {
    Open,
    Close,
    Work(W),
}

impl<W: Work> Request<W> {
    fn operation(self) -> Operation {
        match self {
            Self::Open => Operation::OPEN,
            Self::Close => Operation::CLOSE,
            Self::Work(work) => work.operation(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// Nothing has needed the lease yet. A reduce does not.
    Unclaimed,
    Opening {
        refused: bool,
    },
    Held,
    Closing {
        tries_left: u8,
    },
}

/// Everything that lasts for one lease.
pub(super) struct Lease<W: Work> {
    pub id: u64,
    phase: Phase,
    pub window: SendWindow<W>,
    /// Each sequence number below this has been given to a request.
    pub assigned: u32,
    pub plan: W::Plan,
}

impl<W: Work> Lease<W> {
    fn new(peer: &Peer, entropy: &mut impl FnMut() -> u64) -> Self {
        Self {
            id: entropy(),
            phase: Phase::Unclaimed,
            window: SendWindow::new(peer.description.buffer_frames, entropy() as u32),
            assigned: 0,
            plan: Default::default(),
        }
    }

    /// Whether another request may be made now.
    pub fn has_room(&self) -> bool {
        self.window.has_room() && matches!(self.phase, Phase::Unclaimed | Phase::Held)
    }

    /// Whether the device is ours. If it has not been asked for yet, it is now.
    pub fn claim(&mut self) -> bool {
        if self.phase == Phase::Unclaimed {
            self.phase = Phase::Opening { refused: false };
            self.window.push(Request::Open);
        }
        self.phase == Phase::Held
    }

    pub const fn assign(&mut self) -> u32 {
        self.assigned += 1;
        self.assigned - 1
    }
}

/// An intact reply to an outstanding request, with a status that the request can expect.
pub(super) struct Reply<'a, W> {
    pub work: W,
    pub sent: SentRequest<W>,
    pub frame: Frame<'a>,
}

pub(super) struct Connection<W: Work, E> {
    config: ClientConfig,
    pub peer: Peer,
    entropy: E,
    pub lease: Lease<W>,
    /// The previous lease. The device may still hold it, and would then refuse our open as busy.
    abandoned: Option<u64>,
    /// Whether a close of that lease has been sent ahead of the next open.
    abandoned_closed: bool,
    timer: Timer,
    /// How long the device may work between two replies, on top of every time limit.
    pub allowance: Duration,
    stalled_since: Option<Duration>,
    pub counters: ClientCounters,
}

impl<W: Work, E: FnMut() -> u64> Connection<W, E> {
    pub fn new(config: ClientConfig, peer: &Peer, mut entropy: E) -> Self {
        Self {
            config,
            peer: *peer,
            lease: Lease::new(peer, &mut entropy),
            entropy,
            abandoned: None,
            abandoned_closed: false,
            timer: Timer::default(),
            allowance: Duration::ZERO,
            stalled_since: None,
            counters: ClientCounters::default(),
        }
    }

    /// Forgets the outstanding requests, and starts to release the device.
    pub fn close(&mut self) {
        self.lease.window.clear();
        self.timer.stop();
        self.timer.reset_backoff();
        self.stalled_since = None;
        if self.holds_lease() {
            self.lease.phase = Phase::Closing { tries_left: CLOSE_TRIES };
            self.lease.window.push(Request::Close);
        }
    }

    pub fn holds_lease(&self) -> bool {
        self.lease.phase != Phase::Unclaimed
    }

    /// Starts the time-out anew.
    pub const fn note_progress(&mut self) {
        self.stalled_since = None;
    }

    pub fn deadline(&self) -> Option<Duration> {
        self.timer.expiry().into_iter().chain(self.give_up()).min()
    }

    fn give_up(&self) -> Option<Duration> {
        let patience = self.config.timeout.saturating_add(self.allowance);
        self.stalled_since.map(|since| since.saturating_add(patience))
    }

    /// Acts on the time. This may start a new lease, so it comes before new requests are made.
    pub fn advance(&mut self, now: Duration) {
        if self.timer.expires(now) {
            self.retry();
        }
        if self.lease.window.serial >= MAX_SERIAL {
            self.renew();
        }
    }

    /// The next frame to send. `emit` completes the frames of the client's own requests.
    pub fn transmit<'a>(
        &mut self,
        now: Duration,
        out: &'a mut Buffer,
        emit: impl FnOnce(W, Header, &'a mut Buffer) -> Option<&'a [u8]>,
    ) -> Result<Option<&'a [u8]>, ClientError> {
        self.run_timers(now)?;

        let opening = matches!(self.lease.phase, Phase::Opening { .. });
        let abandoned = self.abandoned.filter(|_| opening && !self.abandoned_closed);
        if let Some(lease) = abandoned.filter(|_| self.lease.window.has_due()) {
            self.abandoned_closed = true;
            self.counters.frames += 1;
            let request = (self.entropy)() as u32;
            return Ok(Header { lease, request, ..self.header(Operation::CLOSE) }.emit(&[], out));
        }
        let Some(due) = self.lease.window.take_due(now) else { return Ok(None) };
        self.abandoned_closed = false;
        self.counters.frames += 1;
        self.counters.retransmits += u64::from(due.repeat);
        let header = Header { request: due.id, ..self.header(due.request.operation()) };
        Ok(match due.request {
            Request::Open | Request::Close => header.emit(&[], out),
            Request::Work(work) => emit(work, header, out),
        })
    }

    fn retry(&mut self) {
        match &mut self.lease.phase {
            Phase::Closing { tries_left: ..=1 } => return self.renew(),
            Phase::Closing { tries_left } => *tries_left -= 1,
            _ => {}
        }
        self.lease.window.go_back();
    }

    /// Runs the retransmission timer and the time-out while a reply is awaited. Both stop while the
    /// client only waits for input.
    fn run_timers(&mut self, now: Duration) -> Result<(), ClientError> {
        if self.lease.window.is_empty() {
            self.timer.stop();
            self.stalled_since = None;
            return Ok(());
        }
        let held = self.lease.phase == Phase::Held;
        self.timer.start(if held { now.saturating_add(self.allowance) } else { now });
        if self.give_up().is_some_and(|give_up| give_up <= now) {
            self.stalled_since = Some(now);
            let busy = self.lease.phase == Phase::Opening { refused: true };
            return Err(if busy { ClientError::Busy } else { ClientError::Stalled });
        }
        self.stalled_since.get_or_insert(now);
        Ok(())
    }

    /// Takes a fresh lease id, under which the client makes its requests again.
    pub fn renew(&mut self) {
        self.abandoned = Some(self.lease.id).filter(|_| self.holds_lease()).or(self.abandoned);
        self.lease = Lease::new(&self.peer, &mut self.entropy);
        self.timer.stop();
    }

    fn header(&self, operation: Operation) -> Header {
        let header = Header::new(self.config.address, self.peer.address, operation);
        Header { lease: self.lease.id, ..header }
    }

    /// Takes any frame, and returns it if the client has something to make of it.
    pub fn receive<'a>(
        &mut self,
        now: Duration,
        frame: &'a [u8],
    ) -> Result<Option<Reply<'a, W>>, ClientError> {
        let Some((frame, sent)) = self.correlate(frame) else { return Ok(None) };
        let Header { version, status, sequence: next, .. } = frame.header;
        if version != VERSION {
            return Err(ClientError::Version(version));
        }
        let operation = sent.request.operation();
        if (operation, status) == (Operation::OPEN, Status::BUSY) {
            // The timer keeps doubling its period, which spaces out the next tries.
            self.lease.phase = Phase::Opening { refused: true };
            return Ok(None);
        }
        if let Some(at) = sent.at {
            self.timer.measure(now.saturating_sub(at));
        }
        self.timer.stop();

        let numbered = operation != Operation::REDUCE;
        let refused = Err(ClientError::Refused(operation, status));
        match (sent.request, status) {
            (Request::Open, Status::OK) if next == 0 => {
                self.lease.window.retire(&sent);
                self.lease.phase = Phase::Held;
            }
            // After an open, the device has seen this lease id before, so its sequence numbers
            // stand for other requests.
            (Request::Open, Status::OK) | (Request::Close, _) => self.renew(),
            (Request::Work(work), Status::OK) if !numbered => {
                return Ok(Some(Reply { work, sent, frame }));
            }
            (Request::Work(_), Status::NO_LEASE) if numbered => self.recover(),
            (Request::Work(work), Status::DUPLICATE) if work.reads_after().is_some() => {
                return refused;
            }
            (Request::Work(work), Status::OK | Status::DUPLICATE | Status::GAP) if numbered => {
                // A number that is too low means that the device was reset, and a delayed open
                // claimed it again. One that is too high means that another client uses the same
                // lease id.
                if (sent.acknowledged..=self.lease.assigned).contains(&next) {
                    self.lease.window.acknowledge(next);
                    if status == Status::GAP {
                        self.lease.window.go_back_after(&sent);
                    }
                    return Ok(Some(Reply { work, sent, frame }));
                }
                self.recover();
            }
            _ => return refused,
        }
        Ok(None)
    }

    /// The frame and its request, if it replies to one that is outstanding.
    fn correlate<'a>(&mut self, frame: &'a [u8]) -> Option<(Frame<'a>, SentRequest<W>)> {
        let parsed = Frame::parse(frame);
        self.counters.damaged += u64::from(parsed == Err(FrameError::Damaged));
        let ours = (self.config.address, self.peer.address, self.lease.id);
        let reply = parsed.ok().filter(|Frame { header, .. }| {
            (header.destination, header.source, header.lease) == ours
        })?;
        let sent = self.lease.window.find(reply.header.request);
        let status = reply.header.status;
        let again = status == Status::DUPLICATE || status == Status::OK && sent.is_none();
        self.counters.duplicates += u64::from(again);
        Some((reply, sent.filter(|it| it.request.operation().reply() == reply.header.operation)?))
    }

    fn recover(&mut self) {
        self.counters.recoveries += 1;
        self.renew();
    }
}

impl<W: Work, E> Connection<W, E> {
    pub fn debug(&self, mut out: fmt::DebugStruct<'_, '_>) -> fmt::Result {
        out.field("device", &self.peer.address)
            .field("counters", &self.counters)
            .finish_non_exhaustive()
    }
}
