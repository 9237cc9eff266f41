//! `exacta study`: runs an experiment, prints what it found, and writes its report.

mod threebody;

use std::env;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};
use exacta_engine::destination::Destination;
use exacta_engine::{Result, message};
use exacta_studies::{
    ProgressCallback, REPORT, Size, StudyResults, burgers, pulse, ssb, supercontinuum,
};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use super::output;

/// Run a numerical experiment, and write its report
#[derive(Subcommand)]
#[command(after_help = "Example:\n  exacta study threebody --out report.html")]
pub enum Study {
    /// Three bodies in seven arithmetics: quality, reproducibility and cost
    Threebody(Box<threebody::ThreeBodyArgs>),
    /// A nonlinear Schrödinger solver in double, single and mixed precision
    Pulse(StudyArgs),
    /// A supercontinuum in each precision, with tests of its noise; an hour of CPU without --quick
    Supercontinuum(StudyArgs),
    /// Burgers' equation in f64, f32, f16 and bf16, against the discretization's own noise
    Burgers(StudyArgs),
    /// A ptychographic image in f64, and in f32 with and without a cancellation in its phases
    Ssb(StudyArgs),
}

#[derive(Args)]
pub struct StudyArgs {
    /// Write the report, with its plots, as one HTML file that needs no network
    #[arg(long, value_name = "REPORT.html")]
    out: Option<PathBuf>,
    /// Print every number as one JSON object
    #[arg(long)]
    json: bool,
    /// Take a smaller problem and fewer steps
    #[arg(long)]
    quick: bool,
}

impl Study {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Threebody(args) => args.run(),
            Self::Pulse(args) => args.run("pulse", &[], pulse::run),
            Self::Supercontinuum(args) => args.run("supercontinuum", &[], supercontinuum::run),
            Self::Burgers(args) => args.run("burgers", &[], burgers::run),
            Self::Ssb(args) => args.run("ssb", &[], ssb::run),
        }
    }
}

impl StudyArgs {
    fn run<R: StudyResults>(
        &self,
        name: &str,
        inputs: &[PathBuf],
        study: impl FnOnce(Size, ProgressCallback) -> Result<R>,
    ) -> Result<()> {
        let check = |path: &PathBuf| Destination::check(REPORT, path, Some("--out"), inputs);
        let destination = self.out.as_ref().map(check).transpose()?;
        let (size, spinner) = (if self.quick { Size::Quick } else { Size::Full }, spinner());
        let results = study(size, &|stage| spinner.set_message(stage.to_owned()));
        spinner.finish_and_clear();
        let results = results?;
        let report = results.report();
        let write =
            |to: Destination| to.draft(|file| file.write_all(report.html(&command()).as_bytes()));
        let draft = destination.map(write).transpose()?;
        if self.json {
            let mut object = json!(results);
            (object["study"], object["findings"]) = (name.into(), report.findings().collect());
            output::print_json(&object)?;
        } else {
            output::print(report.text())?;
        }
        draft.map(|(draft, ())| draft.commit()).transpose()?;
        match &self.out {
            _ if self.json => {}
            Some(path) => output::tell("report", message::path(path)),
            None => output::tell("note", format_args!("--out {name}.html also writes the plots")),
        }
        Ok(())
    }
}

/// This command, as a shell would take it.
fn command() -> String {
    let args: Vec<_> =
        env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned()).collect();
    let words = ["exacta"].into_iter().chain(args.iter().map(String::as_str));
    shlex::try_join(words).expect("an argument holds no NUL")
}

/// It shows only on a terminal.
fn spinner() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {elapsed:>3}  {msg}");
    let spinner = ProgressBar::new_spinner().with_style(style.expect("the template is valid"));
    spinner.enable_steady_tick(Duration::from_millis(200));
    spinner
}
