//! What the client makes of a reply.

use core::time::Duration;

use super::lease::LeasePhase;
use super::window::{ClientRequest, SentRequest, SlotRun};
use super::{Answer, Client, ClientError, Slot, longest_interval};
use crate::State;
use crate::offload::wire::{Frame, FrameError, Header, ReducePrefix, Results, Status, VERSION};

type Received<'a> = Result<Option<Answer<'a>>, ClientError>;

impl<S: AsRef<[Slot]> + AsMut<[Slot]>, E: FnMut() -> u64> Client<S, E> {
    /// Takes any frame from the link, and returns the answer in it, if it has a new one.
    ///
    /// # Errors
    /// [`ClientError::Version`], [`ClientError::Refused`] or [`ClientError::WrongAnswer`]: the
    /// device is not what its description said.
    pub fn receive<'a>(&mut self, now: Duration, frame: &'a [u8]) -> Received<'a> {
        let Some((reply, sent)) = self.correlate(frame) else { return Ok(None) };
        let Header { version, status, sequence: next, .. } = reply.header;
        if version != VERSION {
            return Err(ClientError::Version(version));
        }
        if (sent.request.operation(), status) == (ClientRequest::Open.operation(), Status::BUSY) {
            // The timer keeps doubling its period, which spaces out the next tries.
            self.lease.phase = LeasePhase::Opening { refused: true };
            return Ok(None);
        }
        if let Some(at) = sent.at {
            self.timer.measure(now.saturating_sub(at));
        }
        self.timer.stop();

        match (sent.request, status) {
            (ClientRequest::Open, Status::OK) if next == 0 => {
                self.lease.window.retire(&sent);
                self.lease.phase = LeasePhase::Held;
            }
            // The device has seen this lease id before, so its sequence numbers stand for other
            // terms.
            (ClientRequest::Open, Status::OK) => self.renew(),
            (ClientRequest::Close, _) => self.renew(),
            (ClientRequest::Reduce { position }, Status::OK) => {
                return self.reduced(&sent, position, reply.payload).map(Some);
            }
            (ClientRequest::Accumulate { .. } | ClientRequest::Read { .. }, Status::NO_LEASE) => {
                self.recover()
            }
            (ClientRequest::Accumulate { .. }, Status::OK | Status::DUPLICATE | Status::GAP)
            | (ClientRequest::Read { .. }, Status::OK | Status::GAP) => {
                return self.sequenced(&sent, &reply);
            }
            (request, _) => return Err(ClientError::Refused(request.operation(), status)),
        }
        Ok(None)
    }

    /// The frame and its request, if it replies to one that is outstanding.
    fn correlate<'a>(&mut self, frame: &'a [u8]) -> Option<(Frame<'a>, SentRequest)> {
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

    fn sequenced<'a>(&mut self, sent: &SentRequest, reply: &Frame) -> Received<'a> {
        let next = reply.header.sequence;
        // A number that is too low means that the device was reset, and a delayed open claimed it
        // again. One that is too high means that another client uses the same lease id.
        if !(sent.acknowledged..=self.lease.assigned).contains(&next) {
            self.recover();
            return Ok(None);
        }
        if let Some(position) = self.lease.window.acknowledge(next)
            && position >= self.high_water
        {
            self.high_water = position + 1;
            self.stalled_since = None;
        }
        self.lease.window.repeat_overtaken(sent);
        match (sent.request, reply.header.status) {
            (_, Status::GAP) => self.lease.window.go_back_after(sent),
            (ClientRequest::Read { run, .. }, _) => {
                return self.read(sent, run, reply.payload).map(Some);
            }
            _ => {}
        }
        Ok(None)
    }

    fn read<'a>(
        &mut self,
        sent: &SentRequest,
        run: SlotRun,
        payload: &[u8],
    ) -> Result<Answer<'a>, ClientError> {
        let label = self.log[run.start].label;
        let count: u64 = (run.start..run.end).map(|position| self.log[position].terms()).sum();
        let state = State::decode(payload).map_err(|_| ClientError::WrongAnswer)?;
        if (state.format(), state.kind(), state.count()) != (label.format, label.kind, count) {
            return Err(ClientError::WrongAnswer);
        }
        self.interval = (self.interval + 1).min(longest_interval(self.log.capacity()));
        self.settle(sent, run.start..run.end);
        Ok(Answer::Partial { total: label.tag, state })
    }

    fn reduced<'a>(
        &mut self,
        sent: &SentRequest,
        position: u64,
        payload: &'a [u8],
    ) -> Result<Answer<'a>, ClientError> {
        let slot = &self.log[position];
        let count = ReducePrefix::split(slot.payload()).map(|(prefix, _)| prefix.count());
        let results = Results::parse(payload).filter(|results| Some(results.len()) == count);
        let results = results.ok_or(ClientError::WrongAnswer)?;
        let first = slot.label.tag;
        self.lease.window.repeat_overtaken(sent);
        self.settle(sent, position..position + 1);
        Ok(Answer::Reduced { first, results })
    }

    fn settle(&mut self, sent: &SentRequest, positions: core::ops::Range<u64>) {
        self.lease.window.retire(sent);
        self.log.settle(positions);
        self.stalled_since = None;
    }

    /// Starts again under a new lease, with shorter runs. Those can finish between the resets of a
    /// device that keeps failing.
    fn recover(&mut self) {
        self.counters.recoveries += 1;
        self.interval = (self.interval / 2).max(1);
        self.renew();
    }
}
