use std::path::PathBuf;

use exacta_engine::compare::{Columns, Comparison, Trial};
use exacta_engine::message::list;
use exacta_engine::{Reduction, Result, refuse};
use exacta_input::Input;
use serde_json::{Value, json};

use super::args::StyleArgs;
use super::input_args::InputArgs;
use super::output::{self, ValueText, json_number, remark};

/// Run every construction on this data, side by side
#[derive(clap::Args)]
#[command(mut_arg("by", |by| by.hide(true)), after_help = "\
One column is summed; two give a dot product.

Examples:
  exacta compare ledger.csv -c amount
  exacta compare trades.csv -c price -c volume --tolerance 1e-12")]
pub struct CompareCommand {
    /// The data, as for `exacta sum`
    #[arg(value_name = "FILE", default_value = "-")]
    file: PathBuf,
    /// Name the fastest construction whose error bound is within this fraction of the total
    #[arg(long, value_name = "REL", value_parser = tolerance)]
    tolerance: Option<f64>,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    style: StyleArgs,
}

fn tolerance(text: &str) -> std::result::Result<f64, &'static str> {
    let tolerance = text.parse().ok().filter(|tolerance| (0.0..f64::INFINITY).contains(tolerance));
    tolerance.ok_or("give a relative error of 0 or more, such as 1e-12")
}

impl CompareCommand {
    pub fn run(self) -> Result<()> {
        let files = std::slice::from_ref(&self.file);
        let mut input =
            Input::columns(files, &self.input.columns, &self.input.binary_options("compare")?)?;
        let reduction = match input.names() {
            [_] => Reduction::Sum,
            [_, _] => Reduction::Dot,
            names => {
                refuse!("compare takes one column or two; choose with -c from {}", list(names))
            }
        };
        input.set_paired(reduction == Reduction::Dot);
        let mut columns = Columns::new(input.terms(), input.names().len())?;
        while let Some(batch) = input.next_batch()? {
            columns.add(&batch)?;
        }
        let comparison = columns.compare();
        input.notes().iter().for_each(|note| output::tell("note", note));

        let column = reduction.total_names(input.names()).remove(0);
        if self.style.json {
            return output::print_json(&self.json(&comparison, reduction, &column));
        }
        output::print_table(self.rows(&comparison))?;
        let label = format!("condition number of the {}", reduction.name());
        remark(&label, format!("{:.2e}", comparison.condition))?;
        let Some(tolerance) = self.tolerance else { return Ok(()) };
        let choice = comparison.fastest_within(tolerance).map(|trial| trial.contract.name());
        let none = "none; exact is as close as the format allows";
        remark(&format!("fastest within {tolerance:e}"), choice.unwrap_or(none).into())
    }

    fn rows(&self, comparison: &Comparison) -> Vec<Vec<String>> {
        let header =
            ["contract", "result", "error_ulps", "bound", "shuffling", "threads", "ns_per_term"];
        let effect = |changed| if changed { "changes" } else { "same" }.to_owned();
        let row = |trial: &Trial| {
            let ulps = trial.error_ulps;
            vec![
                trial.contract.name().to_owned(),
                ValueText::new(comparison.format, trial.raw, self.style).value,
                if ulps < 1e6 { format!("{ulps:.2}") } else { format!("{ulps:.2e}") },
                rounded_up(trial.bound),
                effect(trial.changed_by_shuffling),
                effect(trial.changed_by_threads),
                format!("{:.2}", trial.seconds * 1e9 / comparison.count.max(1) as f64),
            ]
        };
        [header.map(String::from).to_vec()]
            .into_iter()
            .chain(comparison.trials.iter().map(row))
            .collect()
    }

    fn json(&self, comparison: &Comparison, reduction: Reduction, column: &str) -> Value {
        let result = |trial: &Trial| {
            let ValueText { value, bits } =
                ValueText::new(comparison.format, trial.raw, self.style);
            json!({
                "op": reduction.name(), "column": column, "format": comparison.format.to_string(),
                "count": comparison.count, "value": value, "bits": bits,
                "contract": trial.contract.name(),
                "error_ulps": json_number(trial.error_ulps),
                "bound": json_number(trial.bound),
                "changed_by_shuffling": trial.changed_by_shuffling,
                "changed_by_threads": trial.changed_by_threads,
                "seconds": trial.seconds,
            })
        };
        let results: Vec<_> = comparison.trials.iter().map(result).collect();
        let mut object =
            json!({ "results": results, "condition": json_number(comparison.condition) });
        if let Some(tolerance) = self.tolerance {
            object["fastest"] =
                comparison.fastest_within(tolerance).map(|it| it.contract.name()).into();
        }
        object
    }
}

/// Three digits of a bound that are still a bound.
fn rounded_up(bound: f64) -> String {
    let text = format!("{bound:.2e}");
    if text.parse().is_ok_and(|shown: f64| shown < bound) {
        format!("{:.2e}", bound * 1.005)
    } else {
        text
    }
}
