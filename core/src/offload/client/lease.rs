//! Everything that lasts for one lease, and the order in which the log becomes requests.

use super::log::{Log, Slot};
use super::window::{ClientRequest, SendWindow, SlotRun};
use crate::offload::wire::{CONTEXTS, Description};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LeasePhase {
    /// No context has been needed yet. A reduce needs no lease.
    Unclaimed,
    Opening {
        refused: bool,
    },
    Held,
    Closing {
        tries_left: u8,
    },
}

pub(super) struct Lease {
    pub id: u64,
    pub phase: LeasePhase,
    pub window: SendWindow,
    /// Each sequence number below this has been assigned to a slot.
    pub assigned: u32,
    /// The first position of the log that has no request under this lease.
    cursor: u64,
    /// The run that is being accumulated, and has no read yet.
    run: Option<SlotRun>,
    contexts: u8,
    last_context: u8,
}

impl Lease {
    pub fn new(device: &Description, entropy: &mut impl FnMut() -> u64) -> Self {
        let contexts = device.contexts.clamp(1, CONTEXTS as u16) as u8;
        Self {
            id: entropy(),
            phase: LeasePhase::Unclaimed,
            window: SendWindow::new(device.buffer_frames, entropy() as u32),
            assigned: 0,
            cursor: 0,
            run: None,
            contexts,
            last_context: contexts - 1,
        }
    }

    /// Fills the window from the log, with a read after at most `interval` accumulates.
    pub fn plan(&mut self, log: &Log<impl AsRef<[Slot]> + AsMut<[Slot]>>, interval: u64) {
        while self.window.has_room()
            && matches!(self.phase, LeasePhase::Unclaimed | LeasePhase::Held)
            && let Some(request) = self.next_request(log, interval)
        {
            self.window.push(request);
        }
    }

    fn next_request(
        &mut self,
        log: &Log<impl AsRef<[Slot]> + AsMut<[Slot]>>,
        interval: u64,
    ) -> Option<ClientRequest> {
        self.cursor = self.cursor.max(log.held().start);
        while log.get(self.cursor).is_some_and(|slot| slot.settled) {
            self.cursor += 1;
        }
        let position = self.cursor;
        let is_over = |run: &mut SlotRun| {
            run.end != position || log[run.end - 1].ends_run || run.end - run.start >= interval
        };
        if let Some(run) = self.run.take_if(is_over) {
            return Some(ClientRequest::Read { run, sequence: self.assigned });
        }

        let slot = log.get(position).filter(|slot| slot.room() == 0)?;
        if slot.label.batch {
            self.cursor += 1;
            return Some(ClientRequest::Reduce { position });
        }
        if self.phase == LeasePhase::Unclaimed {
            self.phase = LeasePhase::Opening { refused: false };
            return Some(ClientRequest::Open);
        }
        let SlotRun { context, start, .. } = self.run.or_else(|| self.start_run())?;
        let sequence = self.assigned;
        self.assigned += 1;
        self.cursor += 1;
        self.run = Some(SlotRun { context, start, end: self.cursor });
        Some(ClientRequest::Accumulate { position, sequence, context, clear: position == start })
    }

    /// Contexts take turns, so that a read on its way never holds up the terms behind it.
    fn start_run(&mut self) -> Option<SlotRun> {
        let mut in_turn =
            (1..=self.contexts).map(|step| (self.last_context + step) % self.contexts);
        self.last_context = in_turn.find(|&context| !self.window.is_reading(context))?;
        Some(SlotRun { context: self.last_context, start: self.cursor, end: self.cursor })
    }
}
