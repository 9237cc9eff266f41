//! An offload device.

use exacta_array::{Float, Interrupts, Operands, Output, PackedTerms, with_float};
use exacta_core::format::{BPosit32, Posit32};
use exacta_core::offload::Batch;
use exacta_core::offload::wire::{Operation, Target};
use exacta_core::{Kind, Rounded, State};
use exacta_offload::device::matrix::can_multiply;
use exacta_offload::device::{Counters, Device, Total};
use exacta_offload::link::Link;

use super::interruptible::Interruptible;
use super::lanes::MatrixLanes;
use super::{Goal, LaneTask, Placement, Streamed, TotalId, Traffic};
use crate::{Result, Route};

struct Offload {
    device: Device<Interruptible>,
    format: Float,
    totals: Vec<(Kind, Total)>,
    /// How many of the totals have been given out.
    opened: usize,
    operand_bytes: u64,
    lanes: MatrixLanes,
}

impl Offload {
    fn new(device: Device<Interruptible>, format: Float) -> Self {
        let (totals, lanes) = Default::default();
        Self { device, format, totals, opened: 0, operand_bytes: 0, lanes }
    }
}

pub fn open(route: &Route, format: Float, interrupts: Interrupts) -> Result<Box<dyn Placement>> {
    let link = Interruptible::new(route.link()?, interrupts);
    let device = Device::open(link, &route.options()).map_err(|error| route.explain(error))?;
    Ok(Box::new(Offload::new(device, format)))
}

impl Placement for Offload {
    fn open(&mut self, kind: Kind) -> Result<TotalId> {
        if self.totals.get(self.opened).is_none_or(|&(spare, _)| spare != kind) {
            self.totals.truncate(self.opened);
            self.totals.push((kind, self.device.total(self.format.id(), kind)?));
        }
        self.opened += 1;
        Ok(self.opened - 1)
    }

    fn reuse_totals(&mut self) {
        self.opened = 0;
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

    fn multiply(
        &mut self,
        operands: &Operands<'_>,
        task: &mut LaneTask,
        out: &mut Output<'_>,
    ) -> Result<Option<Streamed>> {
        let Some(lanes) = self.device.peer().description.lanes else {
            return Ok(Some(Streamed::NoLanes));
        };
        let multiply = match self.format {
            Float::F32 => MatrixLanes::multiply::<f32>,
            Float::Posit32 => MatrixLanes::multiply::<Posit32>,
            Float::BPosit32 => MatrixLanes::multiply::<BPosit32>,
            Float::F64 | Float::F16 | Float::BF16 => return Ok(Some(Streamed::Format)),
        };
        let format = self.format.id();
        if out.format() != format {
            return Ok(Some(Streamed::ResultFormat));
        }
        if !can_multiply(&lanes, Target { format, rounding: task.rounding }) {
            return Ok(Some(Streamed::Format));
        }
        multiply(&mut self.lanes, &mut self.device, &lanes, operands, task, out)
    }

    fn traffic(&self) -> Option<Traffic> {
        let Counters { frames, retransmits, duplicates, recoveries, .. } = self.device.counters();
        Some(Traffic {
            backend: self.device.link().backend(),
            frames,
            retransmits,
            duplicates,
            recoveries,
            operands: self.operand_bytes,
            resident_products: self.lanes.products,
            resident_time: self.lanes.multiplier.time(),
            clock: self.device.link().now(),
        })
    }
}

#[cfg(test)]
mod tests {
    use exacta_core::offload::DeviceConfig;
    use exacta_core::{FormatId, Rounding};
    use exacta_offload::device::Options;
    use exacta_offload::link::Model;

    use exacta_tests::oracle;
    use exacta_tests::terms::band;

    use super::*;
    use crate::notation::Notation;
    use crate::{Operation, Product, Request, View};

    #[test]
    fn a_device_takes_short_groups_only_for_results_that_it_has() {
        let mut config = DeviceConfig::new(Model::DEVICE);
        config.result_formats = [FormatId::F64, FormatId::Posit32].into_iter().collect();
        let link = Interruptible::new(Box::new(Model::with_device(config)), Interrupts::default());
        let device = Device::open(link, &Options::default()).unwrap();
        let offload = Offload::new(device, Float::F64);

        let longest = |kind, to, rounding| offload.longest_short_group(Goal { kind, to, rounding });
        assert_eq!(longest(Kind::Sum, FormatId::F64, Rounding::Up), Some(182));
        assert_eq!(longest(Kind::Dot, FormatId::Posit32, Rounding::Nearest), Some(91));
        assert_eq!(longest(Kind::Sum, FormatId::F32, Rounding::Nearest), None);
        assert_eq!(longest(Kind::Sum, FormatId::Posit32, Rounding::Up), None);
    }

    #[test]
    fn a_product_has_the_oracle_s_bits_on_any_number_of_lanes_or_none() {
        for (lanes, [m, k, n]) in [0, 1, 4].into_iter().flat_map(|it| SHAPES.map(|s| (it, s))) {
            let link = Box::new(Model::new().with_lanes(lanes));
            let link = Interruptible::new(link, Interrupts::default());
            let device = Offload::new(Device::open(link, &Options::default()).unwrap(), Float::F32);
            let request = Request::new(Operation::Dot).on("model".parse().unwrap());
            let mut resident = request.resident_matrix();
            resident.open = Some((Notation::Binary(FormatId::F32), Box::new(device)));

            let (a, b) = (band::<f32>(1, m * k, 9, 30), band::<f32>(2, n * k, 9, 30));
            let columns = View::strided(&b, 0, &[(k, 1), (n, k as isize)]).unwrap();
            let product = Product::matmul(View::new(&a, &[m, k]).unwrap(), columns).unwrap();
            let mut found = vec![0f32; m * n];
            let report = resident.write_product(&product, Output::new(&mut found)).unwrap();
            assert_eq!(report.streamed, (lanes == 0).then_some(Streamed::NoLanes));
            let dot = |x, y| oracle::dot(x, y, FormatId::F32, Rounding::Nearest).unwrap().value;
            let expected = a.chunks(k).flat_map(|x| b.chunks(k).map(move |y| dot(x, y)));
            assert!(expected.eq(found.iter().map(|x| u64::from(x.to_bits()))));
        }
    }

    const SHAPES: [[usize; 3]; 3] = [[5, 7, 3], [6, 1500, 2], [3, 4100, 2]];
}
