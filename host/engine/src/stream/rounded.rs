//! The totals of a stream under a contract that rounds along the way.

use exacta_array::Float;

use crate::Contract;
use crate::batch::{Batch, Feed};
use crate::contract::Rounder;
use crate::totals::RoundedTotal;

pub struct RoundedSlots {
    contract: Contract,
    format: Float,
    /// For each slot, its count and its total.
    slots: Vec<(u64, Box<dyn Rounder>)>,
}

impl RoundedSlots {
    pub fn new(contract: Contract, format: Float) -> Self {
        Self { contract, format, slots: Vec::new() }
    }

    pub fn add(&mut self, batch: &Batch<'_>, feeds: &[Feed], slots: usize) {
        self.grow(slots);
        for feed in feeds {
            for (slot, terms) in feed.runs(batch) {
                let (count, total) = &mut self.slots[slot];
                total.add(feed.kind, terms);
                *count += (terms.x.len() / self.format.size()) as u64;
            }
        }
    }

    pub fn finish(&mut self, slots: usize) -> Vec<RoundedTotal> {
        self.grow(slots);
        self.slots
            .iter()
            .map(|(count, total)| RoundedTotal { count: *count, raw: total.finish() })
            .collect()
    }

    fn grow(&mut self, slots: usize) {
        let start = || (0, self.contract.start(self.format).expect("the contract rounds"));
        self.slots.resize_with(slots, start);
    }
}
