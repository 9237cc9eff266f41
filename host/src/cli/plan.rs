use clap::value_parser;
use exacta_array::Float;
use exacta_engine::plan::{Candidate, Figure, Planner, Requirement, Time};
use exacta_engine::{Place, Result};
use serde_json::{Value, json};

use super::args::{Parsed, floats};
use super::output;

/// List each construction at each place, and choose the cheapest that is accurate enough
#[derive(clap::Args)]
#[command(after_help = "\
Times come from short probes of this machine, and leave out the reading of files.

Examples:
  exacta plan sum --shape 1e8
  exacta plan dot --shape 1e6 --as f32 --require 1e-4 --condition 10 --on cpu
  exacta plan matmul --shape 256,256,1000 --as posit32 --on cpu --on model")]
pub struct PlanCommand {
    /// The operation
    #[arg(value_name = "OPERATION", value_parser = ["sum", "dot", "matmul"])]
    operation: String,
    /// The number of terms; for matmul, N×K times K×M, where N alone is square and N,K has a vector
    #[arg(long, value_name = "N[,K[,M]]", value_parser = shape)]
    shape: Shape,
    /// The format of the terms and the result
    #[arg(long = "as", value_name = "FORMAT", default_value = "f64", value_parser = floats())]
    terms: Float,
    /// What the result must be: exact, reproducible, or within a relative error such as 1e-12
    #[arg(long, value_name = "exact|reproducible|REL", default_value = "exact")]
    require: Requirement,
    /// Promise that Σ|term| / |Σ term| is at most this; it is 1 for terms of one sign
    #[arg(long, value_name = "C")]
    condition: Option<f64>,
    /// List only this place; may be repeated [default: cpu, cuda, model and rtl]
    #[arg(long, value_name = "PLACE")]
    on: Vec<Place>,
    /// Threads for the exact construction on the CPU [default: one a core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Clone)]
struct Shape(Vec<usize>);

fn shape(text: &str) -> Parsed<Shape> {
    let length = |text: &str| {
        let whole = |number: &f64| number.fract() == 0.0 && *number >= 0.0;
        text.trim().parse().ok().filter(whole).map(|number| number as usize)
    };
    let lengths = text.split(',').map(length).collect::<Option<_>>();
    lengths.map(Shape).ok_or("give whole numbers with commas between them, such as 1e6 or 64,256,8")
}

impl PlanCommand {
    pub fn run(self) -> Result<()> {
        let mut planner = Planner::named(&self.operation, &self.shape.0)?
            .format(self.terms.id())
            .require(self.require)
            .on(self.on)
            .threads(self.threads.map_or(0, usize::from));
        if let Some(condition) = self.condition {
            planner = planner.condition(condition);
        }
        let plan = planner.plan()?;
        if self.json {
            let candidates: Vec<_> = plan.candidates.iter().map(object).collect();
            let chosen = plan.chosen().map(object);
            return output::print_json(&json!({ "candidates": candidates, "chosen": chosen }));
        }

        let (eligible, others): (Vec<_>, Vec<_>) =
            plan.candidates.iter().partition(|it| it.reason.is_none());
        let header = ["contract", "place", "total", "arithmetic", "transfer", "waiting", "overlap"];
        let rows = [header.map(String::from).to_vec()].into_iter();
        output::print_rows(header.len(), rows.chain(eligible.iter().copied().map(row)))?;
        tell_reasons(&others)?;
        let chosen = plan.chosen().map(|it| format!("{} on {}", it.contract.name(), it.place));
        output::remark("chosen", chosen.unwrap_or_else(|| "none".into()))
    }
}

/// Gives each reason once, with the places that share it.
fn tell_reasons(candidates: &[&Candidate]) -> Result<()> {
    let mut lines: Vec<(&Candidate, Vec<String>)> = Vec::new();
    for candidate in candidates {
        let is_alike =
            |it: &Candidate| (it.contract, &it.reason) == (candidate.contract, &candidate.reason);
        match lines.iter_mut().find(|(first, _)| is_alike(first)) {
            Some((_, places)) => places.push(candidate.place.to_string()),
            None => lines.push((candidate, vec![candidate.place.to_string()])),
        }
    }
    lines.into_iter().try_for_each(|(first, places)| {
        let label = format!("not {} on {}", first.contract.name(), places.join(", "));
        output::remark(&label, first.reason.as_deref().unwrap_or_default().replace('\n', " "))
    })
}

fn row(Candidate { contract, place, time, .. }: &Candidate) -> Vec<String> {
    let place = format!("{place}{}", if time.is_simulated { " (simulated)" } else { "" });
    let figures = [time.total(), time.arithmetic, time.transfer, time.waiting].map(cell);
    let overlap = if time.overlaps { "arithmetic during transfer" } else { "none" };
    [contract.name().into(), place].into_iter().chain(figures).chain([overlap.into()]).collect()
}

fn cell(figure: Figure) -> String {
    let basis = figure.basis().name();
    match figure.seconds() {
        None => basis.into(),
        Some(0.0) => format!("0 s {basis}"),
        Some(seconds) => format!("{seconds:.1e} s {basis}"),
    }
}

fn object(Candidate { contract, place, reason, time, .. }: &Candidate) -> Value {
    let part = |it: Figure| json!({ "seconds": it.seconds(), "basis": it.basis().name() });
    let Time { arithmetic, transfer, waiting, overlaps, is_simulated, .. } = *time;
    json!({
        "contract": contract.name(), "place": place.to_string(),
        "eligible": reason.is_none(), "reason": reason,
        "seconds": time.total().seconds(), "basis": time.total().basis().name(),
        "arithmetic": part(arithmetic), "transfer": part(transfer), "waiting": part(waiting),
        "overlaps": overlaps, "simulated": is_simulated,
    })
}
