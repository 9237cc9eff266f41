//! The order in which a job's steps become requests.

use super::step::{self, Step};
use super::{Job, Mark};
use crate::offload::client::connection::{Request, Work};
use crate::offload::lanes::duration;
use crate::offload::program::check::Summary;
use crate::offload::program::{LaneFormat, Program};
use crate::offload::wire::{MAX_REPLY_WORDS, MAX_SENT_WORDS, Operation, Space};

/// A request runs no more passes than cost this much, or else one. That is 21 ms at most, so a
/// hello never waits long behind it.
const REQUEST_COST: u64 = 1 << 20;

/// Some of the words that a step sends, or brings back.
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    pub offset: usize,
    pub count: u16,
}

impl Span {
    /// Takes up to `most` words from the cursor, but none from `end` on.
    fn take(cursor: &mut usize, end: usize, most: usize) -> Self {
        let (offset, count) = (*cursor, (end - *cursor).min(most));
        *cursor += count;
        Self { offset, count: count as u16 }
    }

    pub fn offsets(self) -> core::ops::Range<usize> {
        self.offset..self.offset + usize::from(self.count)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Action {
    Write(Space),
    Fetch(Space),
    Load,
    Run { passes: u16 },
}

/// A request. It holds no values, since the steps keep them.
#[derive(Clone, Copy)]
pub(in crate::offload::client) struct Transfer {
    pub(super) action: Action,
    pub(super) sequence: u32,
    /// The device's address of the words that are written or asked for.
    pub(super) address: u32,
    pub(super) sent: Span,
    pub(super) asked: Span,
    /// Its step, and how far into that it comes.
    pub(super) mark: Mark,
}

impl Work for Transfer {
    type Plan = StepPlan;

    fn operation(self) -> Operation {
        match self.action {
            Action::Write(_) => Operation::WRITE,
            Action::Fetch(_) => Operation::FETCH,
            Action::Load => Operation::LOAD,
            Action::Run { .. } => Operation::RUN,
        }
    }

    fn reads_after(self) -> Option<u32> {
        matches!(self.action, Action::Fetch(_)).then_some(self.sequence)
    }
}

/// How much of a step has been put into requests.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor {
    sent: usize,
    passes: usize,
    asked: usize,
}

#[derive(Default)]
pub(in crate::offload::client) struct StepPlan {
    pub(super) step: usize,
    /// `None` until the step has begun.
    pub(super) cursor: Option<Cursor>,
    /// The position past the last output of the passes requested since the load.
    produced: u32,
    /// Whether the latest job was finished under this lease.
    pub(super) finished: bool,
}

impl<F: LaneFormat, E: FnMut() -> u64> Job<'_, '_, F, E> {
    /// Fills the window from the steps.
    pub(super) fn fill(&mut self) {
        while !self.closing
            && self.connection.lease.has_room()
            && let Some(step) = self.steps.get(self.connection.lease.plan.step)
        {
            let brings_back = matches!(step, Step::Fetch { .. } | Step::Save(_) | Step::Run { .. });
            let idle = self.connection.lease.window.is_empty();
            if matches!(step, Step::Close) {
                if idle {
                    self.closing = true;
                    self.connection.close();
                }
                return;
            }
            if !self.connection.lease.claim() {
                return;
            }
            if let Some(transfer) = self.next_transfer() {
                self.connection.lease.window.push(Request::Work(transfer));
                continue;
            }
            // A lost reply is asked for again, so nothing may change its words until it is here.
            if brings_back && !idle {
                return;
            }
            let plan = &mut self.connection.lease.plan;
            (plan.step, plan.cursor) = (plan.step + 1, None);
        }
    }

    /// The words that the current step has brought back, up to the first that is missing.
    pub(super) fn received(&self) -> usize {
        let lease = &self.connection.lease;
        let awaited = lease.window.work().map(|it| it.asked).filter(|span| span.count > 0);
        awaited.map(|span| span.offset).min().unwrap_or(lease.plan.cursor.map_or(0, |it| it.asked))
    }

    fn next_transfer(&mut self) -> Option<Transfer> {
        let at = self.connection.lease.plan.step;
        let mut cursor = self.connection.lease.plan.cursor.unwrap_or_else(|| self.begin(at));
        self.connection.lease.plan.cursor = Some(cursor);

        let (none, step) = (Span::default(), &self.steps[at]);
        let (action, address, sent, asked) = match (step, step.extent(self.lanes.count)) {
            (Step::Write { .. } | Step::Restore(_), Some((space, addresses))) => {
                let sent = Span::take(&mut cursor.sent, addresses.len(), MAX_SENT_WORDS);
                (Action::Write(space), (addresses.start + sent.offset) as u32, sent, none)
            }
            (_, Some((space, addresses))) => {
                let asked = Span::take(&mut cursor.asked, addresses.len(), MAX_REPLY_WORDS);
                (Action::Fetch(space), (addresses.start + asked.offset) as u32, none, asked)
            }
            (Step::Load(Program { code, .. }), _) => {
                (self.connection.lease.plan.produced, self.connection.allowance) =
                    Default::default();
                let sent = Span::take(&mut cursor.sent, 3 * code.len(), MAX_SENT_WORDS);
                (Action::Load, 0, sent, none)
            }
            (&Step::Run { passes, .. }, _) => {
                self.next_of_run(step::program(&self.steps[..at])?.summary, passes, &mut cursor)
            }
            _ => return None,
        };
        if sent.count == 0 && asked.count == 0 && !matches!(action, Action::Run { .. }) {
            return None;
        }
        let lease = &mut self.connection.lease;
        lease.plan.cursor = Some(cursor);
        let sequence = if let Action::Fetch(_) = action { lease.assigned } else { lease.assign() };
        let mark = (at, cursor.sent as u64 + cursor.passes as u64 + cursor.asked as u64);
        Some(Transfer { action, sequence, address, sent, asked, mark })
    }

    /// Where a step starts. After a lost lease, passes that leave nothing behind on the device are
    /// not run again if their outputs are here.
    fn begin(&self, at: usize) -> Cursor {
        let summary = step::program(&self.steps[..at]).map(|program| program.summary);
        let (&Step::Run { passes, .. }, Some(Summary { inputs, outputs, keeps_state: false, .. })) =
            (&self.steps[at], summary)
        else {
            return Cursor::default();
        };
        let done = match self.returned {
            (step, _) if step > at => passes,
            (step, words) if step == at => (words as usize).checked_div(outputs).unwrap_or(0),
            _ => 0,
        };
        Cursor { sent: done * inputs, passes: done, asked: done * outputs }
    }

    /// Sends a frame of inputs, and runs the passes that they complete. It asks only for the
    /// outputs of earlier requests, so that the lanes have work while the device answers.
    fn next_of_run(
        &mut self,
        Summary { inputs, outputs, cost, .. }: Summary,
        all: usize,
        cursor: &mut Cursor,
    ) -> (Action, u32, Span, Span) {
        let made = cursor.passes * outputs;
        let free = self.lanes.output - (made - self.received());
        let room = self.lanes.input - (cursor.sent - cursor.passes * inputs);
        let sent = Span::take(&mut cursor.sent, all * inputs, room.min(MAX_SENT_WORDS));
        let passes = (cursor.sent.checked_div(inputs).unwrap_or(all) - cursor.passes)
            .min(free.checked_div(outputs).unwrap_or(usize::MAX))
            .min((REQUEST_COST / cost).clamp(1, u16::MAX.into()) as usize);
        cursor.passes += passes;

        let asked = Span::take(&mut cursor.asked, made, MAX_REPLY_WORDS);
        let connection = &mut *self.connection;
        let produced = &mut connection.lease.plan.produced;
        let address = produced.wrapping_sub((made - asked.offset) as u32);
        *produced = produced.wrapping_add((passes * outputs) as u32);
        // A reply may wait for the run under way and for the one behind it.
        connection.allowance = connection.allowance.max(duration(2 * passes as u64 * cost));
        let action = match (sent.count, passes) {
            (0, 0) => Action::Fetch(Space::Output),
            _ => Action::Run { passes: passes as u16 },
        };
        (action, address, sent, asked)
    }
}
