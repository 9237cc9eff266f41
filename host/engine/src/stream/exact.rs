//! The totals of a stream under the exact contract.
//!
//! A placement's total spans its format's whole range, which is too much room for each of a million
//! groups. So a slot has one only while it is getting terms, and when many do, all are emptied into
//! the slots' tallies.

use std::collections::HashMap;

use exacta_core::Kind;

use crate::Result;
use crate::batch::{Batch, Feed};
use crate::placement::{Placement, TotalId};
use crate::totals::{Base, Tally};

/// This many of the widest totals take about 70 MB.
const MOST_ACTIVE: usize = 1 << 16;

pub struct ExactSlots {
    pub placement: Box<dyn Placement>,
    tallies: Vec<Tally>,
    /// For each slot, the total that is taking its terms. It stays empty if terms are scattered.
    totals: Vec<Option<u32>>,
    /// The slots that have a total.
    active: Vec<(usize, Kind)>,
    spare: HashMap<Kind, Vec<TotalId>>,
}

impl ExactSlots {
    pub fn new(placement: Box<dyn Placement>) -> Self {
        let (tallies, totals, active, spare) = Default::default();
        Self { placement, tallies, totals, active, spare }
    }

    pub fn add(&mut self, batch: &Batch<'_>, feeds: &[Feed], slots: usize) -> Result<()> {
        self.tallies.resize(slots, Tally::default());
        if self.placement.scatter(batch, feeds, &mut self.tallies) {
            return Ok(());
        }
        self.totals.resize(slots, None);
        for feed in feeds {
            for (slot, terms) in feed.runs(batch) {
                let total = match self.totals[slot] {
                    Some(total) => total as TotalId,
                    None => self.activate(slot, feed.kind, feeds.len())?,
                };
                self.placement.add(total, terms)?;
            }
        }
        Ok(())
    }

    /// The tally of each slot.
    pub fn finish(&mut self, slots: usize) -> Result<Vec<Tally>> {
        self.empty_totals()?;
        self.tallies.resize(slots, Tally::default());
        Ok(std::mem::take(&mut self.tallies))
    }

    fn activate(&mut self, slot: usize, kind: Kind, feeds: usize) -> Result<TotalId> {
        if self.active.len() >= MOST_ACTIVE.max(feeds) {
            self.empty_totals()?;
        }
        let spare = self.spare.get_mut(&kind).and_then(Vec::pop);
        let total = spare.map_or_else(|| self.placement.open(kind), Ok)?;
        self.totals[slot] = Some(total as u32);
        self.active.push((slot, kind));
        Ok(total)
    }

    fn empty_totals(&mut self) -> Result<()> {
        for (slot, kind) in self.active.drain(..) {
            let total = self.totals[slot].take().expect("an active slot has a total") as TotalId;
            self.tallies[slot].merge(Base::Two, Tally::from(&self.placement.take(total)?))?;
            self.spare.entry(kind).or_default().push(total);
        }
        Ok(())
    }
}
