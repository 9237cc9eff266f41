//! Errors and horizons, against each of the two references.

use exacta_engine::message::counted;

use super::over_time;
use super::summary::{PairedComparison, SIGNIFICANCE, names, rough, small};
use crate::JsonFloat;
use crate::report::{Colour, Plot, PlotAxis, ReportTable, Section, Series};
use crate::threebody::map::Scheme;
use crate::threebody::quality::{Causes, ErrorSeries, VariantOutcome};
use crate::threebody::variant::Variant::{self, *};
use crate::threebody::{ThreeBody, short};

/// One error hides another that is this many times smaller.
const HIDES: f64 = 3.0;

const STEP_NAMES: [&str; 2] = ["h", "h/2"];

/// Which of an outcome's errors is meant.
type Against = fn(&VariantOutcome) -> &ErrorSeries;

/// What keeps a variant from the true trajectory.
#[derive(Clone, Copy, PartialEq)]
enum Limit {
    Step,
    Coefficients,
    Rounding,
    Several,
}

impl Limit {
    const ALL: [Self; 4] = [Self::Step, Self::Coefficients, Self::Rounding, Self::Several];

    fn name(self) -> &'static str {
        match self {
            Self::Step => "step",
            Self::Coefficients => "coefficients",
            Self::Rounding => "rounding",
            Self::Several => "mixed",
        }
    }

    fn clause(self, variants: &str) -> String {
        match self {
            Self::Step => format!("discretization hides the arithmetic of {variants}"),
            Self::Coefficients => format!("the rounding of the coefficients limits {variants}"),
            Self::Rounding => format!("the rounding of operations limits {variants}"),
            Self::Several => {
                format!("the map's error and rounding are alike in size for {variants}")
            }
        }
    }
}

impl ThreeBody {
    pub(super) fn outcome(&self, step: usize, variant: Variant) -> &VariantOutcome {
        &self.quality.steps[step].variants[variant as usize]
    }

    pub(super) fn rounding(&self) -> Section {
        let scenario = &self.scenario;
        let method = format!(
            "Here each variant is held against its own discrete map: the same steps with the same \
             rounded coefficients, in {}-bit arithmetic. What is left is rounding. The error E is \
             the largest of any body's |Δq|/L and |Δp|/P, with L = {} and P = {}. The horizon is \
             the first sampled time at which E exceeds {:e}, and the early error is the largest E \
             up to t = {}.\n\
             Curves are of the scenario's own start. Figures are medians over {}, at the step h \
             unless they say otherwise. Two variants are compared start by start, and the outcome \
             “could be chance” unless it passes the sign test at {}%.",
            self.quality.reference.bits,
            short(scenario.length),
            short(scenario.momentum),
            scenario.tolerance,
            short(self.quality.early_until),
            counted(scenario.ensemble, "nearby start"),
            100.0 * SIGNIFICANCE
        );
        let pairs = [
            (F64Exact, F64Plain),
            (F64Exact, F64Compensated),
            (F32Exact, F32Plain),
            (Posit32, F32Exact),
            (BPosit32, F32Exact),
            (Posit32, F64Plain),
        ];
        let findings = pairs.map(|(first, second)| self.compare_variants(first, second));
        let row = |variant: Variant| {
            let errors = [0, 1].map(|step| &self.outcome(step, variant).rounding);
            let early = errors.map(|it| small(it.early_error()));
            variant.row(early.into_iter().chain(errors.map(|it| it.horizon().cell())))
        };
        Section {
            title: "Quality: rounding alone",
            method,
            findings: findings.into_iter().chain(self.worth_of_a_bit()).collect(),
            plots: vec![
                self.growth("Error against the variant's own map", |it| &it.rounding, []),
                self.horizons(|it| &it.rounding),
            ],
            table: ReportTable::new(
                ["Variant", "Early error", "Early error at h/2", "Horizon", "Horizon at h/2"],
                Variant::ALL.map(row),
            ),
        }
    }

    fn compare_variants(&self, first: Variant, second: Variant) -> String {
        let [a, b] = [first, second].map(|variant| &self.outcome(0, variant).rounding);
        let horizons = match [a, b].map(ErrorSeries::horizon) {
            [a, b] if a == b => format!("Both horizons are {}", a.phrase()),
            [a, b] => format!("Their horizons are {} and {}", a.phrase(), b.phrase()),
        };
        let verdict = PairedComparison::new(&a.early, &b.early).verdict();
        format!(
            "The early error of {} {verdict} that of {}. {horizons}.",
            first.name(),
            second.name()
        )
    }

    /// How much each bit of precision extends the horizon. It is `None` unless both plain variants
    /// reach theirs.
    fn worth_of_a_bit(&self) -> Option<String> {
        let [narrow, wide] = [F32Plain, F64Plain].map(|it| self.outcome(0, it).rounding.horizon());
        let bits = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
        (!wide.lower_bound && wide > narrow).then(|| {
            format!(
                "From f32 plain to f64 plain, {bits} more bits move the horizon from {} to {}: \
                 each bit buys {} units of time.",
                narrow.phrase(),
                wide.phrase(),
                rough((wide.time - narrow.time) / f64::from(bits))
            )
        })
    }

    pub(super) fn against_truth(&self) -> Section {
        let reference = &self.quality.reference;
        let method = format!(
            "The true trajectory is found by extrapolation of order {}, in {} bits. A second run, \
             with twice the step and {} bits, must agree with it, or the study gives no result. A \
             variant's distance from it adds two errors to rounding: that of the step, and that \
             of rounding the integrator's coefficients to the format. Those two are the distance \
             of the variant's own map, and f64's map shows the step's all but alone. A variant is \
             limited by the map or by rounding if, up to its horizon, that error is over {HIDES} \
             times the other.\n\
             All starts share one set of rounded coefficients, so a format can be lucky in them. \
             Small differences here do not rank the formats.",
            reference.order, reference.bits, reference.check_bits
        );
        let convergence = format!(
            "The two runs of the true trajectory agree to E = {} wherever it is used, against a \
             tolerance of {:e}.",
            small(reference.largest_gap),
            self.scenario.tolerance
        );
        let map = |variant| self.curve(&self.outcome(0, variant).discretization.curve);
        let gaps: Vec<_> = reference.gaps.iter().copied().map(JsonFloat).collect();
        let references = vec![
            Series::new("f64's map: the step", Colour::Blue, map(F64Plain)),
            Series::new("the same at h/2", Colour::Blue, self.finer_map()).dashed(),
            Series::new("f32's map", Colour::Red, map(F32Plain)),
            Series::new("posit32's", Colour::Green, map(Posit32)),
            Series::new("bposit32's", Colour::Brown, map(BPosit32)),
            Series::new("the true trajectory's own uncertainty", Colour::Plain, self.curve(&gaps)),
            self.tolerance(),
        ];
        let step = Series::new("the step alone", Colour::Plain, map(F64Plain)).dashed();
        let row = |variant: Variant| {
            let cells = |step| {
                let VariantOutcome { total, discretization, .. } = self.outcome(step, variant);
                let limit = self.limit(step, variant).name().into();
                [total.horizon().cell(), discretization.horizon().cell(), limit]
            };
            variant.row([0, 1].into_iter().flat_map(cells))
        };
        Section {
            title: "Quality: against the true trajectory",
            method,
            findings: self.limits().into_iter().chain([self.halving(), convergence]).collect(),
            plots: vec![
                self.growth("Error against the true trajectory", |it| &it.total, [step]),
                self.horizons(|it| &it.total),
                over_time("Error of each map, with no rounding", "E", references),
            ],
            table: ReportTable::new(
                [
                    "Variant",
                    "Horizon",
                    "Its map's",
                    "Limited by",
                    "Horizon at h/2",
                    "Its map's at h/2",
                    "Limited at h/2 by",
                ],
                Variant::ALL.map(row),
            ),
        }
    }

    fn finer_map(&self) -> Vec<(f64, f64)> {
        self.curve(&self.outcome(1, F64Plain).discretization.curve)
    }

    fn limit(&self, step: usize, variant: Variant) -> Limit {
        let Causes { rounding, discretization, step } = &self.outcome(step, variant).at_horizon;
        let over = |a: &[JsonFloat], b: &[JsonFloat]| PairedComparison::new(b, a).ratio > HIDES;
        if over(rounding, discretization) {
            Limit::Rounding
        } else if !over(discretization, rounding) {
            Limit::Several
        } else if over(discretization, step) {
            Limit::Coefficients
        } else {
            Limit::Step
        }
    }

    fn limits(&self) -> Vec<String> {
        let clauses = |step: usize| {
            match Variant::ALL.map(|variant| self.limit(step, variant)) {
                [first, others @ ..] if others.iter().any(|&other| other != first) => {}
                [Limit::Step, ..] => return Limit::Step.clause("every variant") + "; lower --step",
                [limit, ..] => return limit.clause("every variant"),
            }
            let clause = |limit: Limit| {
                let limited = Variant::ALL.into_iter().filter(|&it| self.limit(step, it) == limit);
                Some(limit.clause(&names(limited)?))
            };
            Limit::ALL.into_iter().filter_map(clause).collect::<Vec<_>>().join("; ")
        };
        let h = short(self.scenario.step);
        match [0, 1].map(clauses) {
            [coarse, fine] if coarse == fine => vec![format!("At h = {h} and at h/2, {coarse}.")],
            [coarse, fine] => vec![format!("At h = {h}, {coarse}."), format!("At h/2, {fine}.")],
        }
    }

    fn halving(&self) -> String {
        let [coarse, fine] = [0, 1].map(|step| &self.outcome(step, F64Plain).discretization);
        let (factor, order) =
            (PairedComparison::new(&fine.early, &coarse.early).ratio, Scheme::ORDER);
        let follows = (factor.log2() - f64::from(order)).abs() < 1.0;
        let reasons = ", but not if a close pass is too quick for the step, or the error is down \
                       to that of the coefficients";
        format!(
            "Halving the step divides the early error of f64's map by {}. Order {order} gives {}{}. \
             The map's horizon is {} at h, and {} at h/2.",
            rough(factor),
            1 << order,
            if follows { "" } else { reasons },
            coarse.horizon().phrase(),
            fine.horizon().phrase()
        )
    }

    pub(super) fn tolerance(&self) -> Series {
        let ends = [0.0, self.scenario.duration].map(|time| (time, self.scenario.tolerance));
        Series::new("tolerance", Colour::Plain, ends).dotted()
    }

    fn growth(&self, title: &str, errors: Against, more: impl IntoIterator<Item = Series>) -> Plot {
        let line = |it: Variant| it.line(self.curve(&errors(self.outcome(0, it)).curve));
        let lines = Variant::ALL.map(line).into_iter().chain(more).chain([self.tolerance()]);
        over_time(title, "E", lines.collect())
    }

    /// A row for each variant, with a mark for each start and step.
    fn horizons(&self, errors: Against) -> Plot {
        let mut series = Vec::new();
        for (step, colour, offset) in [(0, Colour::Blue, -0.17), (1, Colour::Red, 0.17)] {
            let marks = |bounds: bool| -> Vec<_> {
                let row = |variant: Variant| {
                    let horizons = errors(self.outcome(step, variant)).horizons.iter();
                    let chosen = horizons.filter(move |it| it.lower_bound == bounds);
                    chosen.map(move |it| (it.time, variant as usize as f64 + offset))
                };
                Variant::ALL.into_iter().flat_map(row).collect()
            };
            let (crossings, bounds, name) = (marks(false), marks(true), STEP_NAMES[step]);
            if !crossings.is_empty() {
                series.push(Series::new(name, colour, crossings).discs());
            }
            if !bounds.is_empty() {
                series.push(Series::new(&format!("{name}, lower bound"), colour, bounds).rings());
            }
        }
        let (x, y) = (PlotAxis::linear("time").including(0.0), PlotAxis::rows(&Variant::NAMES));
        Plot { title: "The horizon of each start".into(), x, y, series }
    }
}
