//! What the client makes of a reply.

use core::time::Duration;

use super::connection::Reply;
use super::plan::{SlotRun, Streamed};
use super::{Answer, Client, ClientError, Slot, longest_interval};
use crate::State;
use crate::offload::wire::{ReducePrefix, Results, Status};

type SentRequest = super::window::SentRequest<Streamed>;
type Received<'a> = Result<Option<Answer<'a>>, ClientError>;

impl<S: AsRef<[Slot]> + AsMut<[Slot]>, E: FnMut() -> u64> Client<S, E> {
    /// Takes any frame from the link, and returns the answer in it, if it has a new one.
    ///
    /// # Errors
    /// [`ClientError::Version`], [`ClientError::Refused`] or [`ClientError::WrongAnswer`]: the
    /// device is not what its description said.
    pub fn receive<'a>(&mut self, now: Duration, frame: &'a [u8]) -> Received<'a> {
        let recoveries = self.connection.counters.recoveries;
        let reply = self.connection.receive(now, frame)?;
        if self.connection.counters.recoveries != recoveries {
            // Shorter runs can finish between the resets of a device that keeps failing.
            self.interval = (self.interval / 2).max(1);
        }
        let Some(Reply { work, sent, frame }) = reply else { return Ok(None) };
        if !matches!(work, Streamed::Reduce { .. }) {
            self.acknowledge(frame.header.sequence);
        }
        self.connection.lease.window.repeat_overtaken(&sent);
        match (work, frame.header.status) {
            (Streamed::Read { run, .. }, Status::OK) => {
                self.read(&sent, run, frame.payload).map(Some)
            }
            (Streamed::Reduce { position }, _) => {
                self.reduced(&sent, position, frame.payload).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// Retires the accumulates below `next`.
    fn acknowledge(&mut self, next: u32) {
        let mut high_water = self.high_water;
        self.connection.lease.window.revise(|request| match request {
            Streamed::Accumulate { position, sequence, .. } if sequence < next => {
                high_water = high_water.max(position + 1);
                None
            }
            _ => Some(request),
        });
        if high_water > self.high_water {
            self.high_water = high_water;
            self.connection.note_progress();
        }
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
        self.settle(sent, position..position + 1);
        Ok(Answer::Reduced { first, results })
    }

    fn settle(&mut self, sent: &SentRequest, positions: core::ops::Range<u64>) {
        self.connection.lease.window.retire(sent);
        self.log.settle(positions);
        self.connection.note_progress();
    }
}
