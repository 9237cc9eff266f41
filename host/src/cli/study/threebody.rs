//! The options of `exacta study threebody`.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::{Args, value_parser};
use exacta_engine::Result;
use exacta_studies::threebody::{self, Scenario, ThreeBodySettings};

use super::StudyArgs;
use crate::cli::input_args::TextArgs;
use crate::cli::output::tell;
use crate::cli::place_args::{PlaceArgs, advise, route_of};

const EXAMPLES: &str = "\
Examples:
  exacta study threebody --out report.html
  exacta study threebody --scenario figure-eight --on model --faults loss=0.05
  exacta study threebody --scenario bodies.csv --softening 0.1

A scenario file has the header mass,x,y,vx,vy and a row for each of three bodies.
A column of text names them.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct ThreeBodyArgs {
    #[command(flatten)]
    study: StudyArgs,
    #[command(flatten)]
    problem: ProblemArgs,
    #[command(flatten)]
    place: PlaceArgs,
    #[command(flatten)]
    text: TextArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Problem", allow_negative_numbers = true)]
struct ProblemArgs {
    /// burrau (chaotic), figure-eight, or a file of three bodies
    #[arg(long, value_name = "NAME|FILE", default_value = "burrau")]
    scenario: PathBuf,
    /// The constant of gravity, in the bodies' units [default: 1]
    #[arg(long, value_name = "G", value_parser = within(1e-60..=1e60))]
    gravity: Option<f64>,
    /// Plummer's softening length [default: 0.75 for burrau, else 0]
    #[arg(long, value_name = "LENGTH", value_parser = within(0.0..=1e60))]
    softening: Option<f64>,
    /// The longer of the two steps [default: to suit the scenario]
    #[arg(long, value_name = "TIME", value_parser = within(1e-60..=1e60))]
    step: Option<f64>,
    /// The time to integrate for [default: to suit the scenario]
    #[arg(long, value_name = "TIME", value_parser = within(1e-60..=1e60))]
    duration: Option<f64>,
    /// The error at which a trajectory reaches its horizon
    #[arg(long, value_name = "E", default_value = "1e-3", value_parser = within(1e-30..=1.0))]
    tolerance: f64,
    /// The number of nearby starts, the scenario's own included [default: 8, or 3 with --quick]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=64))]
    ensemble: Option<u8>,
}

impl ThreeBodyArgs {
    pub fn run(self) -> Result<()> {
        let (inputs, args) = ([self.problem.scenario.clone()], self.problem);
        let place = self.place.place(&inputs)?;
        let route = (!place.is_cpu()).then(|| route_of(&place)).transpose()?;
        let (found, notes) = Scenario::find(&args.scenario, self.text.options()?)?;
        notes.iter().for_each(|note| tell("note", note));
        let settings = ThreeBodySettings {
            scenario: Scenario {
                gravity: args.gravity.unwrap_or(found.gravity),
                softening: args.softening.unwrap_or(found.softening),
                step: args.step.or(found.step),
                ..found
            },
            tolerance: args.tolerance,
            duration: args.duration,
            ensemble: args.ensemble.map(usize::from),
        };
        self.study.run("threebody", &inputs, |size, progress| {
            threebody::run(settings, route, size, progress).map_err(|error| advise(&place, error))
        })
    }
}

fn within(range: RangeInclusive<f64>) -> impl Fn(&str) -> std::result::Result<f64, String> + Clone {
    move |text| {
        let number = text.parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| format!("give a number from {:?} to {:?}", range.start(), range.end()))
    }
}
