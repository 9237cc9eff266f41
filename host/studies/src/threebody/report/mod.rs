//! What the three-body runs show, one axis at a time.

mod answer;
mod cost;
mod diagnostics;
mod player;
mod quality;
mod reproducibility;
mod summary;

use exacta_engine::message::counted;

use super::map::Scheme;
use super::scenario::Body;
use super::variant::Variant;
use super::{ThreeBody, short};
use crate::report::{Colour, Plot, PlotAxis, ReportTable, Section, Series, StudyReport};
use crate::{JsonFloat, StudyResults};

impl StudyResults for ThreeBody {
    fn report(&self) -> StudyReport {
        let scenario = &self.scenario;
        let [gravity, softening] = [scenario.gravity, scenario.softening].map(short);
        let law = if scenario.softening > 0.0 {
            format!("Here G = {gravity}, and gravity is softened over a distance of {softening}.")
        } else {
            format!("Here G = {gravity}, and gravity is not softened.")
        };
        let question = "Seven arithmetics integrate the same equations from the same start, with \
                        the same step. A variant is a number format and a way to keep running \
                        totals: plain, compensated or exact. An exact total, which for a posit is \
                        its quire, removes the error of summing products and nothing else. What \
                        does that buy in quality and reproducibility, and what does it cost?";
        StudyReport {
            title: "Three bodies in seven arithmetics",
            introduction: vec![
                self.answer(),
                format!("{} {law}", scenario.description),
                question.into(),
            ],
            exhibit: Some(self.player()),
            sections: vec![
                self.overview(),
                self.rounding(),
                self.against_truth(),
                self.invariants(),
                self.reversible(),
                self.force_sum(),
                self.placement(),
                self.processor(),
                self.link(),
                self.experiment(),
            ],
        }
    }
}

impl ThreeBody {
    fn overview(&self) -> Section {
        let method = format!(
            "A horizon is the time at which a variant's error passes {:e}, so a later one is \
             better. It is taken against the variant's own steps without rounding, and against \
             the true trajectory, as the median over {}. The results are those of one sum of \
             forces under {} scripted schedules. The latency is that of one trajectory, as measured.",
            self.scenario.tolerance,
            counted(self.scenario.ensemble, "start"),
            self.reproducibility.force_sum.schedules
        );
        let row = |variant: Variant| {
            let outcome = self.outcome(0, variant);
            variant.row([
                outcome.rounding.horizon().cell(),
                outcome.total.horizon().cell(),
                self.reproducibility.force_sum.variants[variant as usize].distinct.to_string(),
                summary::seconds(self.cost.cpu[variant as usize].latency_seconds),
            ])
        };
        let header = ["Variant", "Rounding horizon", "True horizon", "Distinct results", "Latency"];
        Section {
            title: "At a glance",
            method,
            findings: Vec::new(),
            plots: Vec::new(),
            table: ReportTable::new(header, Variant::ALL.map(row)),
        }
    }

    fn experiment(&self) -> Section {
        let it = &self.scenario;
        let equations = format!(
            "The bodies move in a plane, and a pair's potential is −G·m·m′/√(r² + ε²), with G = {} \
             and ε = {}. The integrator is the symmetric, symplectic Runge–Kutta–Nyström method \
             of Blanes and Moan, of order {} with {} forces a step. It takes {} of h = {}.",
            short(it.gravity),
            short(it.softening),
            Scheme::ORDER,
            Scheme::FORCES,
            counted(it.steps, "step"),
            short(it.step)
        );
        let sums = "A variant's construction covers three kinds of sum: each component of a force, \
                    which is two products; each position, which is its start plus every drift \
                    c·p so far; and each momentum, which is its start plus every kick d·F. \
                    Compensated and exact variants keep the last two in accumulators from the \
                    first step to the last, and read them rounded. Differences, squared \
                    distances, square roots and quotients are rounded to the format in every \
                    variant. Plain variants round each product and each sum.";
        let moved = match it.start_moved {
            0.0 => "left the start as it was".into(),
            moved => format!("moved the start by E = {}", summary::small(moved)),
        };
        let start = format!(
            "Mass, length and time are scaled by powers of two to be near 1. That changes no IEEE \
             result, and favours the posits, which have most bits there: 28 for posit32 and 25 \
             for bposit32, against f32's 24 and f64's 53. The step and the start are then rounded to \
             values that every format holds, which {moved}. The table has the start as it was \
             solved. The ensemble's other starts move each position by up to {:.1e}.",
            it.spread
        );
        let row = |body: &Body| {
            let values = [&[body.mass][..], &body.position, &body.velocity].concat();
            let values = values.into_iter().map(|value| format!("{value:?}"));
            [body.name.clone()].into_iter().chain(values).collect()
        };
        Section {
            title: "The experiment",
            method: [&equations, sums, &start].join("\n"),
            findings: Vec::new(),
            plots: Vec::new(),
            table: ReportTable::new(
                ["Body", "Mass", "x", "y", "vx", "vy"],
                it.bodies.iter().map(row),
            ),
        }
    }

    /// A figure at each sample.
    fn curve(&self, figures: &[JsonFloat]) -> Vec<(f64, f64)> {
        self.quality.times.iter().zip(figures).map(|(&time, figure)| (time, figure.0)).collect()
    }
}

fn over_time(title: &str, label: &'static str, series: Vec<Series>) -> Plot {
    Plot { title: title.into(), x: PlotAxis::linear("time"), y: PlotAxis::decades(label), series }
}

impl Variant {
    fn series(self, points: impl IntoIterator<Item = (f64, f64)>) -> Series {
        let colour = match self {
            Self::F64Plain => Colour::Blue,
            Self::F64Compensated => Colour::Cyan,
            Self::F64Exact => Colour::Purple,
            Self::F32Plain => Colour::Red,
            Self::F32Exact => Colour::Gold,
            Self::Posit32 => Colour::Green,
            Self::BPosit32 => Colour::Brown,
        };
        Series::new(self.name(), colour, points)
    }

    /// f64 exact often lies on f64 compensated, which shows through its dashes.
    fn line(self, points: Vec<(f64, f64)>) -> Series {
        if self == Self::F64Exact { self.series(points).dashed() } else { self.series(points) }
    }

    fn row(self, cells: impl IntoIterator<Item = String>) -> Vec<String> {
        [self.name().into()].into_iter().chain(cells).collect()
    }
}
