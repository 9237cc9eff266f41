//! The terms that the client must still be able to send, in the caller's storage.

use core::fmt;
use core::ops::{Index, IndexMut, Range};

use crate::offload::wire::{MAX_PAYLOAD_LEN, term_len};
use crate::{FormatId, Kind};

/// Says which total or batch a slot's terms belong to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct SlotLabel {
    /// The caller's name for a total, or for a batch's first reduction.
    pub tag: u64,
    pub format: FormatId,
    pub kind: Kind,
    /// The payload is that of a reduce, not of an accumulate.
    pub batch: bool,
}

/// Storage for one frame's terms, about 1.5 KB.
#[derive(Clone)]
pub struct Slot {
    pub(super) label: SlotLabel,
    /// The next slot is not part of this one's run.
    pub(super) ends_run: bool,
    /// The caller has the answer, so the terms must never be sent again.
    pub(super) settled: bool,
    payload: heapless::Vec<u8, MAX_PAYLOAD_LEN, u16>,
}

impl Slot {
    /// A slot to fill an array or a vector with.
    pub const EMPTY: Self = Self {
        label: SlotLabel { tag: 0, format: FormatId::F64, kind: Kind::Sum, batch: false },
        ends_run: false,
        settled: false,
        payload: heapless::Vec::new(),
    };

    pub(super) fn payload(&self) -> &[u8] {
        &self.payload
    }

    pub(super) fn terms(&self) -> u64 {
        (self.payload.len() / self.term_len()) as u64
    }

    fn term_len(&self) -> usize {
        term_len(self.label.format, self.label.kind)
    }

    /// Bytes of whole terms that still fit. A slot is sent only when this is 0, so it never
    /// changes afterwards.
    pub(super) fn room(&self) -> usize {
        let free = if self.ends_run { 0 } else { MAX_PAYLOAD_LEN - self.payload.len() };
        free - free % self.term_len()
    }

    /// Appends what fits, and returns how much that was.
    pub(super) fn append(&mut self, bytes: &[u8]) -> usize {
        let taken = &bytes[..bytes.len().min(self.room())];
        self.payload.extend_from_slice(taken).map_or(0, |()| taken.len())
    }

    /// Fills an empty slot with the whole payload of a reduce.
    pub(super) fn fill(&mut self, prefix: &[u8], operands: &[u8]) {
        let filled = [prefix, operands].map(|part| self.payload.extend_from_slice(part).is_ok());
        debug_assert_eq!(filled, [true; 2]);
        self.ends_run = true;
    }
}

impl fmt::Debug for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Slot").field("label", &self.label).finish_non_exhaustive()
    }
}

/// A ring of slots, at positions that count up for ever.
pub(super) struct Log<S> {
    slots: S,
    held: Range<u64>,
}

impl<S: AsRef<[Slot]> + AsMut<[Slot]>> Log<S> {
    pub const fn new(slots: S) -> Self {
        Self { slots, held: 0..0 }
    }

    pub fn capacity(&self) -> u64 {
        self.slots.as_ref().len() as u64
    }

    pub fn held(&self) -> Range<u64> {
        self.held.clone()
    }

    pub fn get(&self, position: u64) -> Option<&Slot> {
        self.held.contains(&position).then(|| &self[position])
    }

    fn last_mut(&mut self) -> Option<&mut Slot> {
        self.held().next_back().map(|position| &mut self[position])
    }

    pub fn end_run(&mut self) {
        if let Some(last) = self.last_mut() {
            last.ends_run = true;
        }
    }

    /// The slot that takes more terms with this label; `None` if the log is full.
    pub fn tail(&mut self, label: SlotLabel) -> Option<&mut Slot> {
        match self.last_mut() {
            Some(last) if last.label == label && last.room() > 0 => return self.last_mut(),
            Some(last) if last.label != label => last.ends_run = true,
            _ => {}
        }
        if self.held.end - self.held.start == self.capacity() {
            return None;
        }
        self.held.end += 1;
        let slot = self.last_mut()?;
        (slot.label, slot.ends_run, slot.settled) = (label, false, false);
        slot.payload.clear();
        Some(slot)
    }

    /// Answers come in any order, but the ring frees slots from the oldest.
    pub fn settle(&mut self, positions: Range<u64>) {
        positions.for_each(|position| self[position].settled = true);
        while self.get(self.held.start).is_some_and(|slot| slot.settled) {
            self.held.start += 1;
        }
    }
}

impl<S: AsRef<[Slot]>> Index<u64> for Log<S> {
    type Output = Slot;

    fn index(&self, position: u64) -> &Slot {
        let slots = self.slots.as_ref();
        &slots[(position % slots.len() as u64) as usize]
    }
}

impl<S: AsRef<[Slot]> + AsMut<[Slot]>> IndexMut<u64> for Log<S> {
    fn index_mut(&mut self, position: u64) -> &mut Slot {
        let slots = self.slots.as_mut();
        &mut slots[(position % slots.len() as u64) as usize]
    }
}
