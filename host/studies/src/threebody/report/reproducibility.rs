//! The same work under other schedules, and in other places.

use super::summary::{grouped, names};
use crate::report::{ReportTable, Section};
use crate::threebody::ThreeBody;
use crate::threebody::offload::{PlacementResults, Trajectory};
use crate::threebody::schedules::{Distinct, ForceSum, WORKERS};
use crate::threebody::variant::Variant;

impl ThreeBody {
    pub(super) fn force_sum(&self) -> Section {
        let ForceSum { bodies, schedules, variants } = &self.reproducibility.force_sum;
        let method = format!(
            "A force of two terms leaves no order to change, so this part takes a cloud of \
             {bodies} bodies. Each force's terms are dealt to between {} and {} workers, in \
             blocks, singly or in sevens. The workers' totals are merged in order, in reverse or \
             shuffled. That makes {schedules} schedules, and a result is the bits of all {} \
             components of force. The table counts distinct results, also with one thing varied \
             at a time.\n\
             The schedules are scripted: the study fixes each deal and each order of arrival, and \
             seeds the shuffles. They show what threads could do to a sum, and not what this \
             machine's threads happened to do.",
            WORKERS[0],
            WORKERS[WORKERS.len() - 1],
            2 * bodies
        );
        let steady: Vec<_> =
            variants.iter().filter(|it| it.distinct == 1).map(|it| it.variant).collect();
        let unsteady = variants.iter().filter(|it| it.distinct > 1).map(|it| {
            format!(
                "{} gives {} different results, and {} of the {} components depend on the schedule.",
                it.variant.name(),
                it.distinct,
                it.unsteady_components,
                2 * bodies
            )
        });
        let lucky = steady
            .contains(&Variant::F64Compensated)
            .then_some(" For the compensated sum that is likely on such data, and not guaranteed.");
        let steady = names(steady).map(|names| {
            format!("All {schedules} schedules give one result in {names}.{}", lucky.unwrap_or(""))
        });
        let row = |it: &Distinct| {
            let counts = [it.distinct, it.by_workers, it.by_grouping, it.by_arrival];
            it.variant.row(counts.map(|count| count.to_string()))
        };
        Section {
            title: "Reproducibility: schedules",
            method,
            findings: unsteady.chain(steady).collect(),
            plots: Vec::new(),
            table: ReportTable::new(
                ["Variant", "All schedules", "Workers", "Grouping", "Arrival"],
                variants.iter().map(row),
            ),
        }
    }

    pub(super) fn placement(&self) -> Section {
        let PlacementResults { place, variants } = &self.reproducibility.placement;
        let compared: usize = variants.iter().map(|it| it.states_compared).sum();
        let repeats: u64 = self.cost.link.iter().map(|it| it.usage.retransmits).sum();
        let finding = if compared == 0 {
            "No device took part in this run. Add --on model, --on rtl or --on eth:IFACE to \
             compare one with the CPU."
                .into()
        } else {
            format!(
                "On {place}, all {} states equal the CPU's bit for bit. Frames sent again: {}.",
                grouped(compared as u64),
                grouped(repeats)
            )
        };
        let row = |it: &Trajectory| {
            it.variant.row([it.crc32.clone(), grouped(it.states_compared as u64)])
        };
        Section {
            title: "Reproducibility: placement",
            method: "A device with lanes takes whole steps in the 32-bit formats, one start a \
                     lane. Its states are compared with those of a run on the CPU at every \
                     sample, and its exact totals at every checkpoint. Otherwise it is sent each \
                     stage's forces as one batch of dot products, and the totals are compared \
                     after every step.\n\
                     The checksums come from the CPU, whether or not a device takes part. Each \
                     covers every position and momentum of every start and step, so that reports \
                     from two machines can be compared. What a device did is counted in the last \
                     column."
                .into(),
            findings: vec![finding],
            plots: Vec::new(),
            table: ReportTable::new(
                ["Variant", "CRC-32 on the CPU", "Device's states compared"],
                variants.iter().map(row),
            ),
        }
    }
}
