//! The totals of a stream under the exact contract.
//!
//! A placement's total spans its format's whole range, which is too much room for each of a million
//! groups. So a slot has one only while it is getting terms, and when many do, all are emptied into
//! the slots' tallies.
//!
//! If only one rounding of each total is wanted, a slot's terms may instead wait as a short group.

use std::collections::HashMap;

use exacta_array::PackedTerms;
use exacta_core::Kind;

use crate::batch::{Batch, Feed};
use crate::placement::{Goal, Placement, ShortGroups, TotalId};
use crate::totals::{Base, FinalTotal, Tally};
use crate::{Result, refuse};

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

    /// Takes room that the caller has found for the tallies. There must be no terms yet.
    pub fn start_from(&mut self, tallies: Vec<Tally>) {
        self.tallies = tallies;
    }

    /// Terms go to `short` for as long as it has room for their slot.
    pub fn add(
        &mut self,
        batch: &Batch<'_>,
        feeds: &[Feed],
        slots: usize,
        mut short: Option<&mut ShortGroups>,
    ) -> Result<()> {
        self.tallies.resize(slots, Tally::default());
        if self.placement.scatter(batch, feeds, &mut self.tallies) {
            return Ok(());
        }
        if !batch.formats.is_empty() {
            refuse!("only the CPU adds integers that f64 does not hold");
        }
        self.totals.resize(slots, None);
        if let Some(short) = &mut short {
            short.resize(slots);
        }
        for feed in feeds {
            for (slot, terms) in feed.runs(batch) {
                let mut add = |terms: PackedTerms<'_>| {
                    let total = match self.totals[slot] {
                        Some(total) => total as TotalId,
                        None => self.activate(slot, feed.kind, feeds.len())?,
                    };
                    self.placement.add(total, terms)
                };
                match &mut short {
                    Some(short) if short.has_room(slot, terms) => short.add(slot, terms),
                    Some(short) => short.release(slot, &mut add).and_then(|()| add(terms))?,
                    None => add(terms)?,
                }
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

    /// The result of each slot, whether its terms are in `short` or not.
    pub fn round(&mut self, slots: usize, short: &mut ShortGroups) -> Result<Vec<FinalTotal>> {
        let Goal { to, rounding, .. } = short.goal;
        let round = |tally: Tally| {
            let result = to.round(tally.total(Base::Two).sum(rounding), rounding)?;
            Ok(FinalTotal { count: tally.count(), result })
        };
        let mut totals = self.finish(slots)?.into_iter().map(round).collect::<Result<Vec<_>>>()?;
        short.round(&mut *self.placement, |slot, count, result| {
            totals[slot] = FinalTotal { count, result };
        })?;
        Ok(totals)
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
