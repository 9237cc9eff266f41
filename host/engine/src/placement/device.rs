//! An offload device.

use exacta_array::{Float, Interrupts, PackedTerms, with_float};
use exacta_core::offload::Batch;
use exacta_core::offload::wire::{Operation, Target};
use exacta_core::{Kind, Rounded, State};
use exacta_offload::device::{Counters, Device, Total};
use exacta_offload::link::Link;

use super::interruptible::Interruptible;
use super::{Goal, Placement, TotalId, Traffic};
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

    fn longest_short_group(&self, Goal { kind, to, rounding }: Goal) -> Option<usize> {
        let (description, format) = (&self.device.peer().description, self.format.id());
        let is_able = description.supports(Operation::REDUCE)
            && description.formats.contains(format)
            && description.result_formats.contains(to)
            && Target { format: to, rounding }.check().is_ok();
        is_able.then(|| Batch::max_terms(format, kind))
    }

    fn round_groups(&mut self, goal: Goal, groups: &[&[u8]]) -> Result<Vec<Rounded<u64>>> {
        self.operand_bytes += groups.iter().map(|group| group.len() as u64).sum::<u64>();
        let target = Target { format: goal.to, rounding: goal.rounding };
        Ok(with_float!(self.format, F => {
            let groups: Vec<&[F]> = groups.iter().map(|group| bytemuck::cast_slice(group)).collect();
            self.device.reduce_operands(goal.kind, &groups, target)
        })?)
    }

    fn traffic(&self) -> Option<Traffic> {
        let Counters { frames, retransmits, duplicates, recoveries, .. } = self.device.counters();
        let (backend, operands) = (self.device.link().backend(), self.operand_bytes);
        Some(Traffic { backend, frames, retransmits, duplicates, recoveries, operands })
    }
}

#[cfg(test)]
mod tests {
    use exacta_core::offload::DeviceConfig;
    use exacta_core::{FormatId, Rounding};
    use exacta_offload::device::Options;
    use exacta_offload::link::Model;

    use super::*;

    #[test]
    fn a_device_takes_short_groups_only_for_results_that_it_has() {
        let mut config = DeviceConfig::new(Model::DEVICE);
        config.result_formats = [FormatId::F64, FormatId::Posit32].into_iter().collect();
        let link = Interruptible::new(Box::new(Model::with_device(config)), Interrupts::default());
        let device = Device::open(link, &Options::default()).unwrap();
        let offload = Offload { device, format: Float::F64, totals: Vec::new(), operand_bytes: 0 };

        let longest = |kind, to, rounding| offload.longest_short_group(Goal { kind, to, rounding });
        assert_eq!(longest(Kind::Sum, FormatId::F64, Rounding::Up), Some(182));
        assert_eq!(longest(Kind::Dot, FormatId::Posit32, Rounding::Nearest), Some(91));
        assert_eq!(longest(Kind::Sum, FormatId::F32, Rounding::Nearest), None);
        assert_eq!(longest(Kind::Sum, FormatId::Posit32, Rounding::Up), None);
    }
}
