//! The groups of options that commands share.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser, TypedValueParser};
use exacta_array::Float;
use exacta_core::{FormatId, Rounding};
use exacta_engine::destination::Destination;
use exacta_engine::notation::Notation;
use exacta_engine::{ROUNDINGS, Result, saved};
use exacta_input::number_format;

#[derive(Args)]
#[command(next_help_heading = "Result")]
pub struct ResultArgs {
    /// The format of the result; decimal prints every digit of a total [default: that of the terms]
    #[arg(long, value_name = "FORMAT", value_parser = notations())]
    pub to: Option<Notation>,
    /// The one rounding
    #[arg(long, value_name = "MODE", default_value = "nearest", value_parser = one_of(ROUNDINGS))]
    pub round: Rounding,
    /// Also write the exact state to a file, for `exacta merge`
    #[arg(long, value_name = "STATE")]
    pub save: Option<PathBuf>,
    #[command(flatten)]
    pub style: StyleArgs,
}

impl ResultArgs {
    /// Where `--save` writes, which must be none of the `inputs`.
    pub fn destination(&self, inputs: &[PathBuf]) -> Result<Option<Destination>> {
        let check = |path: &PathBuf| Destination::check(saved::FILE, path, Some("--save"), inputs);
        self.save.as_ref().map(check).transpose()
    }

    pub fn notation(&self, terms: Notation) -> Result<Notation> {
        result_notation(self.to, self.round, terms)
    }
}

/// How results are written, given `--to`, `--round`, and how the terms are.
pub fn result_notation(to: Option<Notation>, round: Rounding, terms: Notation) -> Result<Notation> {
    let to = to.unwrap_or(terms);
    let remedy = "leave out --round, or round the exact total to an IEEE format with --to";
    to.permit(round).map_err(|error| error.advise(remedy))?;
    Ok(to)
}

#[derive(Args, Clone, Copy)]
#[command(next_help_heading = "Result")]
pub struct StyleArgs {
    /// Print values as hex floats, such as 0x1.8p+1
    #[arg(long)]
    pub hex: bool,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

impl StyleArgs {
    pub fn show(self, format: FormatId, raw: u64) -> String {
        if self.hex {
            number_format::hex(format, raw)
        } else {
            number_format::shortest(format, raw)
        }
    }
}

/// A parser for one of a few named values, which `--help` lists.
pub fn one_of<T: Copy + Send + Sync + 'static>(
    choices: impl IntoIterator<Item = (impl Into<String>, T)>,
) -> impl TypedValueParser<Value = T> {
    let choices: Vec<(String, T)> =
        choices.into_iter().map(|(name, value)| (name.into(), value)).collect();
    PossibleValuesParser::new(choices.iter().map(|(name, _)| name.clone())).map(move |given| {
        choices.iter().find(|(name, _)| *name == given).expect("a possible value").1
    })
}

pub fn notations() -> impl TypedValueParser<Value = Notation> {
    one_of(Notation::all().map(|notation| (notation.to_string(), notation)))
}

pub fn floats() -> impl TypedValueParser<Value = Float> {
    one_of(Float::ALL.map(|float| (float.id().to_string(), float)))
}

pub fn part_names() -> impl TypedValueParser<Value = String> {
    NonEmptyStringValueParser::new()
}

/// A value of an option, or what is wrong with it.
pub type Parsed<T> = Result<T, &'static str>;

pub fn seconds(text: &str) -> Parsed<Duration> {
    let seconds = text.parse().ok().filter(|seconds| (1e-3..=1e6).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("give a number of seconds from 0.001 to 1000000")
}
