//! Time, memory and traffic, each with the way it was found.

use exacta_engine::message::counted;

use super::summary::{grouped, rough, seconds};
use crate::report::{Plot, PlotAxis, ReportTable, Section};
use crate::threebody::ThreeBody;
use crate::threebody::cost::{Basis, ENSEMBLE_STEPS, ROUNDS, VariantTiming};
use crate::threebody::offload::{LinkTraffic, Usage};
use crate::threebody::variant::Variant::{self, *};

impl Basis {
    fn name(self) -> &'static str {
        match self {
            Self::Measured => "measured",
            Self::Simulated => "simulated",
            Self::Estimated => "estimated",
        }
    }
}

impl ThreeBody {
    pub(super) fn processor(&self) -> Section {
        let method = format!(
            "Latency is the time of one whole trajectory on one thread. Throughput is that of the \
             ensemble on {}, over {}. Each is the best of {ROUNDS} interleaved rounds. The state \
             is one trajectory's twelve totals. All variants run the same scalar code, and posits \
             and exact totals are in software.{}",
            counted(self.cost.threads, "thread"),
            counted(self.scenario.steps.min(ENSEMBLE_STEPS), "step"),
            if cfg!(debug_assertions) {
                " This is a debug build, which distorts times."
            } else {
                ""
            }
        );
        let price = |(dearer, plain): (Variant, Variant)| {
            let [a, b] = [dearer, plain].map(|variant| &self.cost.cpu[variant as usize]);
            format!(
                "{} takes {} times the time of {}, and {} times the state ({}).",
                dearer.name(),
                rough(a.latency_seconds / b.latency_seconds),
                plain.name(),
                rough(a.state_bytes as f64 / b.state_bytes as f64),
                a.basis.name()
            )
        };
        let pairs = [
            (F64Compensated, F64Plain),
            (F64Exact, F64Plain),
            (F32Exact, F32Plain),
            (Posit32, F32Plain),
            (BPosit32, F32Plain),
        ];
        let mark = |it: &VariantTiming| {
            let error = self.outcome(0, it.variant).rounding.early_error();
            it.variant.series([(1e3 * it.latency_seconds, error)]).discs()
        };
        let row = |it: &VariantTiming| {
            it.variant.row([
                seconds(it.latency_seconds),
                format!("{:.1e}", it.steps_per_second),
                grouped(it.state_bytes as u64),
                it.basis.name().into(),
            ])
        };
        Section {
            title: "Cost: the processor",
            method,
            findings: pairs.map(price).into(),
            plots: vec![Plot {
                title: "What the time buys".into(),
                x: PlotAxis::decades("latency of a trajectory, ms"),
                y: PlotAxis::decades("early rounding error"),
                series: self.cost.cpu.iter().map(mark).collect(),
            }],
            table: ReportTable::new(
                ["Variant", "Latency", "Steps a second", "State, bytes", "Basis"],
                self.cost.cpu.iter().map(row),
            ),
        }
    }

    pub(super) fn link(&self) -> Section {
        let LinkTraffic { variant, basis, usage } = &self.cost.link[0];
        let source = match basis {
            Basis::Measured => "The time is the wall clock's.",
            Basis::Simulated => {
                "The device and its 100 Mb/s link are simulated, and so is the time."
            }
            Basis::Estimated => {
                "With no device in this run, the figures are those of one step on the software \
                 device, times the number of steps. Its link has 100 Mb/s and a round trip of 0.1 ms."
            }
        };
        let cpu = &self.cost.cpu[*variant as usize];
        let steps = self.scenario.steps * self.scenario.ensemble;
        let on_cpu = steps as f64 / cpu.steps_per_second;
        let finding = format!(
            "The {} ensemble waits {} for its forces, over {} round trips ({}). That is {} times \
             what the CPU takes for the whole ensemble (estimated from its throughput).",
            variant.name(),
            seconds(usage.seconds),
            grouped(usage.round_trips),
            basis.name(),
            rough(usage.seconds / on_cpu)
        );
        let row = |it: &LinkTraffic| {
            let Usage { round_trips, frames, bytes_sent, bytes_received, .. } = it.usage;
            let counts = [round_trips, frames, bytes_sent, bytes_received].map(grouped);
            it.variant
                .row(counts.into_iter().chain([seconds(it.usage.seconds), it.basis.name().into()]))
        };
        Section {
            title: "Cost: the link",
            method: format!(
                "A stage needs the forces of the one before, so each is a round trip, shared by \
                 the whole ensemble. Bytes are those of whole frames, less the FCS. {source}"
            ),
            findings: vec![finding],
            plots: Vec::new(),
            table: ReportTable::new(
                ["Variant", "Round trips", "Frames out", "Bytes out", "Bytes in", "Time", "Basis"],
                self.cost.link.iter().map(row),
            ),
        }
    }
}
