//! `exacta precision`: verdicts on the output files of three runs.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use exacta_core::FormatId;
use exacta_engine::message::{self, list, quoted};
use exacta_engine::{Error, Result, refuse};
use exacta_input::{Zip, number_format};
use exacta_studies::precision::{Cause, DB_PER_BIT, Field, RunRole, Verdict, Wrap};
use serde_json::{Value, json};

use super::input_args::InputArgs;
use super::output::{self, json_number};

/// Say whether a run in lower precision is good enough
#[derive(Subcommand)]
pub enum Precision {
    Snr(Snr),
    Budget(Budget),
}

/// Is the candidate's noise below the discretization's own?
#[derive(Args)]
#[command(after_help = "\
With SNR(a, b) = 10 log10(Var(a) / Var(b - a)), a column is safe when SNR(baseline, candidate) is
above the floor, SNR(refined, baseline). The three files hold the same points in the same order.

Example:
  exacta precision snr --baseline f64.csv --refined f64-half-step.csv --candidate f32.csv")]
pub struct Snr {
    /// The run in full precision
    #[arg(long, value_name = "FILE")]
    baseline: PathBuf,
    /// The baseline with a finer step or grid, sampled on the same points
    #[arg(long, value_name = "FILE")]
    refined: PathBuf,
    #[command(flatten)]
    common: Common,
}

/// Is the candidate's error within a factor of the reference's?
#[derive(Args)]
#[command(after_help = "\
A column is safe when rms(candidate - truth) / rms(reference - truth) is at most the factor.

Example:
  exacta precision budget --truth exact.npy --reference old.npy --candidate new.npy --factor 1.5")]
pub struct Budget {
    /// The right values, or far better ones than the other two
    #[arg(long, value_name = "FILE")]
    truth: PathBuf,
    /// The run whose error is accepted today
    #[arg(long, value_name = "FILE")]
    reference: PathBuf,
    /// The largest ratio of errors that is safe
    #[arg(long, value_name = "RATIO", default_value = "2", value_parser = factor)]
    factor: f64,
    /// The values are angles in radians: wrap each difference into (-pi, pi]
    #[arg(long)]
    phase: bool,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
#[command(mut_arg("by", |by| by.hide(true)))]
struct Common {
    /// The run to judge
    #[arg(long, value_name = "FILE")]
    candidate: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: InputArgs,
}

fn factor(text: &str) -> std::result::Result<f64, &'static str> {
    let factor = text.parse().ok().filter(|factor: &f64| *factor > 0.0 && factor.is_finite());
    factor.ok_or("give a number above 0, such as 2")
}

/// Each run's name and file, in the order of [`RunRole`].
struct Runs<'a>([(&'static str, &'a Path); 3]);

/// What is printed for one column.
struct Judgement {
    verdict: Verdict,
    /// Each with its key, and its text in a table.
    figures: Vec<(&'static str, f64, String)>,
    warning: Option<String>,
}

struct Column {
    name: String,
    count: u64,
    judgement: Judgement,
}

impl Precision {
    pub fn run(self) -> Result<()> {
        match &self {
            Self::Snr(Snr { baseline, refined, common }) => {
                let runs = common.runs(("baseline", baseline), ("refined run", refined));
                common.judge(&runs, Wrap::Never, snr)
            }
            Self::Budget(Budget { truth, reference, factor, phase, common }) => {
                let runs = common.runs(("truth", truth), ("reference", reference));
                let wrap = if *phase { Wrap::Phase } else { Wrap::Never };
                common.judge(&runs, wrap, |field| budget(field, *factor))
            }
        }
    }
}

fn fixed(key: &'static str, figure: f64) -> (&'static str, f64, String) {
    (key, figure, format!("{figure:.2}").to_lowercase())
}

fn scientific(key: &'static str, figure: f64) -> (&'static str, f64, String) {
    (key, figure, format!("{figure:.3e}").to_lowercase())
}

fn snr(field: &Field) -> Judgement {
    let snr = field.snr();
    let margin = snr.candidate_db - snr.floor_db;
    let figures = vec![
        fixed("floor_db", snr.floor_db),
        fixed("candidate_db", snr.candidate_db),
        fixed("margin_db", margin),
        fixed("margin_bits", margin / DB_PER_BIT),
        scientific("mean_difference", snr.mean_difference),
        scientific("floor_rms", snr.floor_rms),
    ];
    let warning = snr.offset_exceeds_floor.then(|| {
        format!(
            "THE CANDIDATE IS OFFSET from the baseline: the mean difference, {:.3e}, exceeds the \
             floor's rms, {:.3e}, and the verdict ignores it",
            snr.mean_difference, snr.floor_rms
        )
    });
    Judgement { verdict: snr.verdict, figures, warning }
}

fn budget(field: &Field, factor: f64) -> Judgement {
    let budget = field.budget(factor);
    let show = if (0.1..1e4).contains(&budget.ratio) { fixed } else { scientific };
    let figures = vec![
        show("ratio", budget.ratio),
        ("factor", factor, format!("{factor:?}")),
        scientific("candidate_rms", budget.candidate_rms),
        scientific("reference_rms", budget.reference_rms),
    ];
    Judgement { verdict: budget.verdict, figures, warning: None }
}

impl Common {
    fn runs<'a>(
        &'a self,
        origin: (&'static str, &'a Path),
        yardstick: (&'static str, &'a Path),
    ) -> Runs<'a> {
        Runs([origin, yardstick, ("candidate", &self.candidate)])
    }

    fn judge(
        &self,
        runs: &Runs,
        wrap: Wrap,
        criterion: impl Fn(&Field) -> Judgement,
    ) -> Result<()> {
        let paths = runs.0.map(|(_, path)| path);
        let mut input =
            Zip::open(paths, &self.input.columns, &self.input.binary_options("precision")?)?;
        let mut fields: Vec<_> = input.names().iter().map(|_| Field::new(wrap)).collect();
        input.read(|column, rows| {
            fields[column].add(rows.values.each_ref().map(Vec::as_slice), |at| rows.numbers[at])
        })?;
        input.notes().iter().for_each(|note| output::tell("note", note));
        let columns = input.names().iter().zip(&fields).map(|(name, field)| Column {
            name: name.clone(),
            count: field.count(),
            judgement: criterion(field),
        });
        self.report(runs, &columns.collect::<Vec<_>>())
    }

    fn report(&self, runs: &Runs, columns: &[Column]) -> Result<()> {
        let named = |verdict: &str| -> Vec<_> {
            let columns = columns.iter().filter(|it| it.judgement.verdict.name() == verdict);
            columns.map(|it| &it.name).collect()
        };
        let (failed, undecided) = (named("unsafe"), named("undecided"));
        let reasons = columns.iter().filter_map(|column| {
            let reason = runs.reason(column.judgement.verdict)?;
            Some(format!("column {}: {reason}", quoted(&column.name)))
        });
        if failed.is_empty() && named("safe").is_empty() {
            refuse!("nothing can be judged: {}", reasons.collect::<Vec<_>>().join("\n  "));
        }
        let safe = failed.is_empty() && undecided.is_empty();
        if self.json {
            let fields: Vec<_> = columns.iter().map(|column| column.json(runs)).collect();
            output::print_json(&json!({ "safe": safe, "fields": fields }))?;
        } else {
            let keys = columns[0].judgement.figures.iter().map(|figure| figure.0);
            let header = ["column", "verdict"].into_iter().chain(keys).map(String::from).collect();
            let rows = [header].into_iter().chain(columns.iter().map(Column::row));
            output::print_table(rows.collect())?;
        }
        reasons.for_each(|reason| output::tell("note", reason));
        for Column { name, judgement, .. } in columns {
            if let Some(warning) = &judgement.warning {
                output::tell("warning", format_args!("column {}: {warning}", quoted(name)));
            }
        }
        match (safe, failed.is_empty()) {
            (true, _) => Ok(()),
            (_, false) => Err(Error::check(format!("the candidate is unsafe in {}", list(failed)))),
            (_, true) => Err(Error::check(format!(
                "there is no verdict on {}; choose the other columns with -c",
                list(undecided)
            ))),
        }
    }
}

impl Column {
    fn row(&self) -> Vec<String> {
        let Judgement { verdict, figures, .. } = &self.judgement;
        let start = [self.name.clone(), verdict.name().into()];
        start.into_iter().chain(figures.iter().map(|figure| figure.2.clone())).collect()
    }

    fn json(&self, runs: &Runs) -> Value {
        let Judgement { verdict, figures, warning } = &self.judgement;
        let mut object =
            json!({ "column": self.name, "count": self.count, "verdict": verdict.name() });
        for (key, figure, _) in figures {
            object[key] = json_number(*figure);
        }
        for (key, text) in [("reason", runs.reason(*verdict)), ("warning", warning.clone())] {
            if let Some(text) = text {
                object[key] = text.into();
            }
        }
        object
    }
}

impl Runs<'_> {
    fn name(&self, run: RunRole) -> String {
        let (name, path) = self.0[run as usize];
        format!("the {name} ({})", message::path(path))
    }

    fn reason(&self, verdict: Verdict) -> Option<String> {
        match verdict {
            Verdict::Unsafe(Some(Cause::NotFinite { run, row, value }))
            | Verdict::Undecided(Cause::NotFinite { run, row, value }) => {
                let (name, value) =
                    (self.name(run), number_format::shortest(FormatId::F64, value.to_bits()));
                let advice =
                    format!("if that marks no data, pass --missing {value} --skip-missing");
                Some(format!("{name} is not finite: row {row} holds {value}; {advice}"))
            }
            Verdict::Undecided(Cause::NoValues) => {
                Some("no row has a value in all three files".into())
            }
            _ => verdict.reason(|run| self.name(run)),
        }
    }
}
