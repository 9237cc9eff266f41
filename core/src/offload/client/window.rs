//! The requests in flight, and which reply belongs to which.
//!
//! A request keeps one lane while it is outstanding. A request id is a serial number that every
//! transmission advances, then the lane. So a reply is to some transmission of a request exactly
//! when it has that lane and a serial number between the request's first and last.

use core::time::Duration;

use super::connection::{Request, Work};

/// The initial limit on frames in flight. Fewer leave a 100 Mb/s wire idle at a round trip of 1 ms,
/// and more are wasted after a loss.
const FIRST_LIMIT: usize = 12;
/// A faster link needs more, so the limit grows by one for this many requests with no loss.
const GROWTH_PERIOD: u32 = 64;
const LANE_BITS: u32 = 5;
const MAX_IN_FLIGHT: usize = 1 << LANE_BITS;
/// A lease ends here, before its request ids wrap. Sequence numbers advance more slowly.
pub(super) const MAX_SERIAL: u32 = 1 << (u32::BITS - LANE_BITS);

#[derive(Clone, Copy)]
struct Transmission {
    serial: u32,
    at: Duration,
    acknowledged: u32,
}

struct Entry<W> {
    request: Request<W>,
    lane: u32,
    /// The first and the last transmission.
    sent: Option<[Transmission; 2]>,
    due: bool,
}

/// A request to send now.
pub(super) struct DueRequest<W> {
    pub request: Request<W>,
    pub id: u32,
    pub repeat: bool,
}

/// The transmission that a reply answers.
pub(super) struct SentRequest<W> {
    pub request: Request<W>,
    lane: u32,
    serial: u32,
    /// When it was sent, if that is still known.
    pub at: Option<Duration>,
    /// The device had acknowledged at least this many sequence numbers by then.
    pub acknowledged: u32,
}

pub(super) struct SendWindow<W> {
    entries: heapless::Vec<Entry<W>, MAX_IN_FLIGHT>,
    /// The most that the device can buffer.
    ceiling: usize,
    /// This is random, so that replies to an earlier process match nothing.
    first_id: u32,
    pub serial: u32,
    /// The first serial number since the last go-back.
    went_back: u32,
    /// The sequence numbers below this are applied.
    acknowledged: u32,
    /// Sequence numbers acknowledged since the last go-back.
    streak: u32,
}

impl<W: Work> SendWindow<W> {
    pub fn new(buffer_frames: u16, first_id: u32) -> Self {
        let ceiling = usize::from(buffer_frames).clamp(1, MAX_IN_FLIGHT);
        let entries = heapless::Vec::new();
        Self { entries, ceiling, first_id, serial: 0, went_back: 0, acknowledged: 0, streak: 0 }
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn has_room(&self) -> bool {
        let limit = FIRST_LIMIT + (self.streak / GROWTH_PERIOD) as usize;
        self.entries.len() < limit.min(self.ceiling)
    }

    /// The client's own requests that are outstanding.
    pub fn work(&self) -> impl Iterator<Item = W> {
        self.entries.iter().filter_map(|entry| match entry.request {
            Request::Work(work) => Some(work),
            Request::Open | Request::Close => None,
        })
    }

    pub fn clear(&mut self) {
        self.entries.clear();
    }

    /// Queues a request. The window must have room for it.
    pub fn push(&mut self, request: Request<W>) {
        let lanes = self.entries.iter().fold(0u32, |lanes, entry| lanes | 1 << entry.lane);
        let entry = Entry { request, lane: lanes.trailing_ones(), sent: None, due: true };
        let pushed = self.entries.push(entry);
        debug_assert!(pushed.is_ok());
    }

    pub fn has_due(&self) -> bool {
        self.entries.iter().any(|entry| entry.due)
    }

    /// Gives the oldest request that is due a fresh id.
    pub fn take_due(&mut self, now: Duration) -> Option<DueRequest<W>> {
        let entry = self.entries.iter_mut().find(|entry| entry.due)?;
        let last = Transmission { serial: self.serial, at: now, acknowledged: self.acknowledged };
        let earlier = entry.sent.replace([entry.sent.map_or(last, |[first, _]| first), last]);
        entry.due = false;
        self.serial += 1;
        let id = self.first_id.wrapping_add(last.serial << LANE_BITS | entry.lane);
        Some(DueRequest { request: entry.request, id, repeat: earlier.is_some() })
    }

    pub fn find(&self, id: u32) -> Option<SentRequest<W>> {
        let offset = id.wrapping_sub(self.first_id);
        let (serial, lane) = (offset >> LANE_BITS, offset % (1 << LANE_BITS));
        let entry = self.entries.iter().find(|entry| entry.lane == lane)?;
        let [first, last] = entry.sent?;
        let known = if serial == last.serial { last } else { first };
        (first.serial..=last.serial).contains(&serial).then_some(SentRequest {
            request: entry.request,
            lane,
            serial,
            at: (serial == known.serial).then_some(known.at),
            acknowledged: known.acknowledged,
        })
    }

    pub fn retire(&mut self, sent: &SentRequest<W>) {
        self.entries.retain(|entry| entry.lane != sent.lane);
    }

    /// Notes that the sequence numbers below `next` are applied.
    pub fn acknowledge(&mut self, next: u32) {
        self.streak += next.saturating_sub(self.acknowledged);
        self.acknowledged = self.acknowledged.max(next);
    }

    /// Replaces or retires each of the client's own requests. One that becomes another operation
    /// is due.
    pub fn revise(&mut self, mut revised: impl FnMut(W) -> Option<W>) {
        self.entries.retain_mut(|entry| {
            let Request::Work(work) = &mut entry.request else { return true };
            let Some(new) = revised(*work) else { return false };
            entry.due |= new.operation() != work.operation();
            *work = new;
            true
        });
    }

    /// Marks the requests that change nothing, and were sent before `by`, to be sent again. Losing
    /// one leaves no gap in the sequence numbers, so it shows only when a later request is answered
    /// first.
    pub fn repeat_overtaken(&mut self, by: &SentRequest<W>) {
        for entry in &mut self.entries {
            let Request::Work(work) = entry.request else { continue };
            let overtaken = entry.sent.is_some_and(|[_, last]| last.serial < by.serial);
            entry.due |= overtaken && work.reads_after().is_some_and(|it| it <= self.acknowledged);
        }
    }

    /// Goes back once for each loss. The device refuses every frame after a lost one, so refusals
    /// of frames sent before the last go-back are ignored.
    pub fn go_back_after(&mut self, refused: &SentRequest<W>) {
        if refused.serial >= self.went_back {
            self.go_back();
        }
    }

    pub fn go_back(&mut self) {
        (self.went_back, self.streak) = (self.serial, 0);
        self.entries.iter_mut().for_each(|entry| entry.due = true);
    }
}
