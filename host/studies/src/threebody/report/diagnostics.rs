//! Invariants, and the way back to the start.

use super::over_time;
use super::summary::{names, small};
use crate::JsonFloat;
use crate::report::{Colour, ReportTable, Section, Series};
use crate::threebody::ThreeBody;
use crate::threebody::diagnostics::{Diagnostics, InvariantDrift, Leapfrog};
use crate::threebody::map::Scheme;
use crate::threebody::number::Fixed;
use crate::threebody::variant::Variant::{self, *};

type Invariant = (&'static str, fn(&InvariantDrift) -> &[JsonFloat]);

const INVARIANTS: [Invariant; 3] = [
    ("Energy", |it| &it.energy),
    ("Momentum", |it| &it.momentum),
    ("Angular momentum", |it| &it.angular_momentum),
];

fn last(figures: &[JsonFloat]) -> String {
    small(figures[figures.len() - 1].0)
}

impl ThreeBody {
    pub(super) fn invariants(&self) -> Section {
        let finding = |(name, figures): Invariant| {
            let drift = |variant: Variant| last(figures(&self.diagnostics[variant as usize].drift));
            format!(
                "{name} drifts by {} in f64 plain and {} in f64 exact, and by {} in f32 plain and \
                 {} in f32 exact.",
                drift(F64Plain),
                drift(F64Exact),
                drift(F32Plain),
                drift(F32Exact)
            )
        };
        let plot = |(name, figures): Invariant| {
            let line = |it: &Diagnostics| it.variant.line(self.curve(figures(&it.drift)));
            over_time(name, "largest drift so far", self.diagnostics.iter().map(line).collect())
        };
        let row = |it: &Diagnostics| {
            let drifts = INVARIANTS.map(|(_, figures)| last(figures(&it.drift)));
            it.variant.row(drifts.into_iter().chain([small(it.reversal.0)]))
        };
        let header = INVARIANTS.map(|(name, _)| name);
        Section {
            title: "Quality: invariants and reversal",
            method: "These are diagnostics, from the scenario's own start: no run is projected \
                     onto an invariant. Energy is over the start's kinetic energy plus the size of \
                     its potential, momentum over P, and angular momentum over L·P. The integrator \
                     itself conserves both momenta, but not energy. The reversal residual is E \
                     between the start and the end of a run there and back."
                .into(),
            findings: INVARIANTS.map(finding).into_iter().chain(self.returns()).collect(),
            plots: INVARIANTS.map(plot).into(),
            table: ReportTable::new(
                ["Variant"].into_iter().chain(header).chain(["Reversal residual"]),
                self.diagnostics.iter().map(row),
            ),
        }
    }

    fn returns(&self) -> Option<String> {
        let returning = || self.diagnostics.iter().filter(|it| it.reversal.0 == 0.0);
        let mut finding = format!(
            "The reversal residual is zero for {}. An exact total can take back each term that it \
             was given.",
            names(returning().map(|it| it.variant))?
        );
        let lost = |&variant: &Variant| !self.outcome(0, variant).total.horizons[0].lower_bound;
        let all_lost = returning().all(|it| lost(&it.variant));
        if let Some(lost) = names(returning().map(|it| it.variant).filter(lost)) {
            let lost = if all_lost { "each" } else { &lost };
            finding += &format!(
                " That is no sign of accuracy: {lost} had left the true trajectory before turning."
            );
        }
        Some(finding)
    }

    pub(super) fn reversible(&self) -> Section {
        let method = format!(
            "This leapfrog is apart from the comparison. It holds positions and momenta as 64-bit \
             integers with {} fraction bits, and finds each increment in f64 and rounds it to an \
             integer. A drift changes only positions and a kick only momenta, so each is undone by \
             subtracting the same integer: a step is a bijection. The same leapfrog in plain f64 \
             runs beside it. Both step by h/{}, which takes as many forces as the variants.",
            Fixed::FRACTION_BITS,
            Scheme::FORCES
        );
        let finding = |it: &Leapfrog| {
            let back = if it.reverses {
                "returns to its start bit for bit".into()
            } else {
                format!("misses its start by E = {}", small(it.retraced[0].0))
            };
            format!(
                "In {} the leapfrog {back}. Its horizon against the true trajectory is {}.",
                it.arithmetic,
                it.horizon.phrase()
            )
        };
        let mut series = Vec::new();
        for (it, colour) in self.leapfrog.iter().zip([Colour::Green, Colour::Blue]) {
            let zero = if it.reverses { " (0, so not drawn)" } else { "" };
            let name = format!("{}: way back against way out{zero}", it.arithmetic);
            series.push(Series::new(&name, colour, self.curve(&it.retraced)));
        }
        let fixed = self.curve(&self.leapfrog[0].error);
        series.push(
            Series::new("fixed point against the true trajectory", Colour::Green, fixed).dashed(),
        );
        series.push(self.tolerance());
        let row = |it: &Leapfrog| {
            let figures = [it.horizon.cell(), small(it.energy.0), small(it.retraced[0].0)];
            [it.arithmetic.into()].into_iter().chain(figures).collect()
        };
        Section {
            title: "Quality: a leapfrog in fixed point",
            method,
            findings: self.leapfrog.iter().map(finding).collect(),
            plots: vec![over_time("There and back", "E", series)],
            table: ReportTable::new(
                ["Arithmetic", "Horizon", "Energy drift", "Reversal residual"],
                self.leapfrog.iter().map(row),
            ),
        }
    }
}
