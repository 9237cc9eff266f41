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
        let LinkTraffic { basis, round_trip_seconds, .. } = self.cost.link[0];
        let link = round_trip_seconds.map_or("the link's own round trip".into(), |it| {
            format!("a 100 Mb/s link with a round trip of {}, as a USB adapter has", seconds(it))
        });
        let source = match basis {
            Basis::Measured => "The times are the wall clock's.",
            Basis::Simulated => "The device and the link are simulated, and so is the time.",
            Basis::Estimated => {
                "With no device in this run, the figures are scaled up from a few steps on the \
                 software device."
            }
        };
        let core = |it: &LinkTraffic| self.cost.cpu[it.variant as usize].core_steps_per_second;
        let finding = |it: &LinkTraffic| {
            let ratio = it.steps_per_second / core(it);
            let (factor, word) =
                if ratio < 1.0 { (1.0 / ratio, "slower") } else { (ratio, "faster") };
            format!(
                "{}, {}, makes {} system-steps a second ({}). That is {} times {word} than one \
                 CPU core.",
                it.variant.name(),
                if it.on_lanes { "on the device's lanes" } else { "with its forces streamed" },
                rate(it.steps_per_second),
                basis.name(),
                rough(factor)
            )
        };
        let row = |it: &LinkTraffic| {
            let Usage { round_trips, frames, bytes_sent, bytes_received, .. } = it.usage;
            let counts = [round_trips, frames, bytes_sent, bytes_received].map(grouped);
            let rest = [seconds(it.usage.seconds), rate(it.steps_per_second), rate(core(it))];
            it.variant.row(counts.into_iter().chain(rest))
        };
        Section {
            title: "Cost: the link",
            method: format!(
                "A system-step is one step from one start, and the ensemble has {}. The device's rate counts all the \
                 time spent waiting for it, over {link}. {source} The core's rate is measured.\n\
                 On the lanes, a batch is a run of many steps and a checkpoint. When forces are \
                 streamed, a stage needs those of the one before, so each stage is a batch and a \
                 round trip. Bytes are those of whole frames, less the FCS.",
                counted(self.scenario.ensemble, "start")
            ),
            findings: self.cost.link.iter().map(finding).collect(),
            plots: Vec::new(),
            table: ReportTable::new(
                [
                    "Variant",
                    "Batches",
                    "Frames out",
                    "Bytes out",
                    "Bytes in",
                    "Time",
                    "Device, steps/s",
                    "One core, steps/s",
                ],
                self.cost.link.iter().map(row),
            ),
        }
    }
}

/// To three digits.
fn rate(per_second: f64) -> String {
    grouped(format!("{per_second:.2e}").parse::<f64>().expect("it was a number").round() as u64)
}
