//! The order in which the log becomes requests.

use super::connection::{Lease, Request, Work};
use super::log::{Log, Slot};
use crate::offload::wire::{CONTEXTS, Operation};

/// Consecutive slots of one total, added to one context and then read.
#[derive(Clone, Copy)]
pub(super) struct SlotRun {
    pub context: u8,
    pub start: u64,
    pub end: u64,
}

#[derive(Clone, Copy)]
pub(super) enum Streamed {
    Accumulate { position: u64, sequence: u32, context: u8, clear: bool },
    Read { run: SlotRun, sequence: u32 },
    Reduce { position: u64 },
}

impl Work for Streamed {
    type Plan = LogPlan;

    fn operation(self) -> Operation {
        match self {
            Self::Accumulate { .. } => Operation::ACCUMULATE,
            Self::Read { .. } => Operation::READ,
            Self::Reduce { .. } => Operation::REDUCE,
        }
    }

    fn reads_after(self) -> Option<u32> {
        match self {
            Self::Accumulate { .. } => None,
            Self::Read { sequence, .. } => Some(sequence),
            Self::Reduce { .. } => Some(0),
        }
    }
}

#[derive(Default)]
pub(super) struct LogPlan {
    /// The first position of the log that has no request under this lease.
    cursor: u64,
    /// The run that is being accumulated, and has no read yet.
    run: Option<SlotRun>,
    next_context: u8,
}

impl Lease<Streamed> {
    /// Fills the window from the log, with a read after at most `interval` accumulates.
    pub fn fill(
        &mut self,
        log: &Log<impl AsRef<[Slot]> + AsMut<[Slot]>>,
        interval: u64,
        contexts: u16,
    ) {
        let contexts = contexts.clamp(1, CONTEXTS as u16) as u8;
        while self.has_room()
            && let Some(request) = self.next_request(log, interval, contexts)
        {
            self.window.push(Request::Work(request));
        }
    }

    fn next_request(
        &mut self,
        log: &Log<impl AsRef<[Slot]> + AsMut<[Slot]>>,
        interval: u64,
        contexts: u8,
    ) -> Option<Streamed> {
        let plan = &mut self.plan;
        plan.cursor = plan.cursor.max(log.held().start);
        while log.get(plan.cursor).is_some_and(|slot| slot.settled) {
            plan.cursor += 1;
        }
        let position = plan.cursor;
        let is_over = |run: &mut SlotRun| {
            run.end != position || log[run.end - 1].ends_run || run.end - run.start >= interval
        };
        if let Some(run) = plan.run.take_if(is_over) {
            return Some(Streamed::Read { run, sequence: self.assigned });
        }

        let slot = log.get(position).filter(|slot| slot.room() == 0)?;
        if slot.label.batch {
            plan.cursor += 1;
            return Some(Streamed::Reduce { position });
        }
        if !self.claim() {
            return None;
        }
        let SlotRun { context, start, .. } = self.plan.run.or_else(|| self.start_run(contexts))?;
        self.plan.cursor += 1;
        self.plan.run = Some(SlotRun { context, start, end: self.plan.cursor });
        let (sequence, clear) = (self.assign(), position == start);
        Some(Streamed::Accumulate { position, sequence, context, clear })
    }

    /// Contexts take turns, so that a read on its way never holds up the terms behind it.
    fn start_run(&mut self, contexts: u8) -> Option<SlotRun> {
        let is_read = |context| {
            let mut requests = self.window.work();
            requests.any(|it| matches!(it, Streamed::Read { run, .. } if run.context == context))
        };
        let mut in_turn = (0..contexts).map(|step| (self.plan.next_context + step) % contexts);
        let context = in_turn.find(|&context| !is_read(context))?;
        self.plan.next_context = context + 1;
        Some(SlotRun { context, start: self.plan.cursor, end: self.plan.cursor })
    }
}
