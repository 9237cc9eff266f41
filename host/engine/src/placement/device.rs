//! An offload device.

use exacta_array::{Float, Interrupts, PackedTerms, with_float};
use exacta_core::{Kind, State};
use exacta_offload::device::{Counters, Device, Total};
use exacta_offload::link::Link;

use super::interruptible::Interruptible;
use super::{Placement, TotalId, Traffic};
use crate::{Result, Route};

struct Offload {
    device: Device<Interruptible>,
    format: Float,
    totals: Vec<(Kind, Total)>,
    operand_bytes: u64,
}

pub fn open(route: &Route, format: Float, interrupts: Interrupts) -> Result<Box<dyn Placement>> {
    let link = Interruptible::new(route.link()?, interrupts);
    let device = Device::open(link, &route.options()).map_err(|error| route.explain(error))?;
    Ok(Box::new(Offload { device, format, totals: Vec::new(), operand_bytes: 0 }))
}

impl Placement for Offload {
    fn open(&mut self, kind: Kind) -> Result<TotalId> {
        self.totals.push((kind, self.device.total(self.format.id(), kind)?));
        Ok(self.totals.len() - 1)
    }

    fn add(&mut self, total: TotalId, terms: PackedTerms<'_>) -> Result<()> {
        let (kind, total) = self.totals[total];
        self.operand_bytes += (terms.x.len() * kind.arity()) as u64;
        Ok(with_float!(self.format, F => {
            let (x, y) = terms.typed::<F>();
            if kind == Kind::Sum { self.device.add(total, x) } else { self.device.add_products(total, x, y) }
        })?)
    }

    fn take(&mut self, total: TotalId) -> Result<State> {
        Ok(self.device.take(self.totals[total].1)?)
    }

    fn results_in_flight(&self) -> usize {
        64
    }

    fn traffic(&self) -> Option<Traffic> {
        let Counters { frames, retransmits, duplicates, recoveries, .. } = self.device.counters();
        let (backend, operands) = (self.device.link().backend(), self.operand_bytes);
        Some(Traffic { backend, frames, retransmits, duplicates, recoveries, operands })
    }
}
