//! Parses arguments and prints. Each command has a file, and `args` has the options they share.

mod allocator;
mod args;
mod compare;
mod completions;
mod corr;
mod cumsum;
mod device;
mod dot;
mod escape;
mod explain;
mod input_args;
mod matmul;
mod matrix_output;
mod merge;
mod output;
mod place_args;
mod plan;
mod precision;
mod printout;
mod progress;
mod reduce;
mod row_output;
mod stats;
mod study;
mod sum;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use exacta_engine::{ErrorKind, Result};

/// Sums, statistics and matrix products with one rounding, and the same bits everywhere.
#[derive(Parser)]
#[command(name = "exacta", version, max_term_width = 100, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  exacta sum ledger.csv                      every numeric column
  exacta sum ledger.csv --by account         a total for each account
  exacta sum prices.csv --as decimal         twelve times 0.1 is 1.2
  exacta dot trades.csv -c price -c volume   a dot product
  exacta stats readings.npy --json           sum, mean, variance, stddev, norm
  exacta cumsum ledger.csv -c amount         the balance after each row
  exacta corr readings.csv                   covariances and correlations
  exacta matmul a.npy b.npy --out c.npy      a matrix product
  exacta compare ledger.csv -c amount        what a plain loop would have given

Exit codes: 0 done, 1 a check said no, 2 bad usage or input, 3 the placement failed or is absent.";

#[derive(Subcommand)]
enum Command {
    Sum(sum::SumCommand),
    Dot(dot::DotCommand),
    Stats(stats::StatsCommand),
    Cumsum(cumsum::CumsumCommand),
    Corr(corr::CorrCommand),
    Matmul(matmul::MatmulCommand),
    Merge(merge::MergeCommand),
    Compare(compare::CompareCommand),
    Plan(plan::PlanCommand),
    #[command(subcommand)]
    Device(device::DeviceCommand),
    #[command(subcommand)]
    Precision(precision::Precision),
    #[command(subcommand)]
    Study(study::Study),
    Completions(completions::Completions),
}

impl Command {
    fn run(self) -> Result<()> {
        match self {
            Self::Sum(command) => command.run(),
            Self::Dot(command) => command.run(),
            Self::Stats(command) => command.run(),
            Self::Cumsum(command) => command.run(),
            Self::Corr(command) => command.run(),
            Self::Matmul(command) => command.run(),
            Self::Merge(command) => command.run(),
            Self::Compare(command) => command.run(),
            Self::Plan(command) => command.run(),
            Self::Device(command) => command.run(),
            Self::Precision(command) => command.run(),
            Self::Study(command) => command.run(),
            Self::Completions(command) => command.run(Cli::command()),
        }
    }
}

pub fn run() -> ExitCode {
    allocator::keep_freed_buffers();
    match Cli::parse().command.run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            output::tell("error", &error);
            ExitCode::from(match error.kind() {
                ErrorKind::Check => 1,
                ErrorKind::Input | ErrorKind::Io(_) => 2,
                _ => 3,
            })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Parses a command's examples, and says whether it has some or each of its own commands does.
    fn has_examples(command: &clap::Command) -> bool {
        let help = command.get_after_help().map_or(String::new(), ToString::to_string);
        let examples: Vec<_> = (help.lines().filter_map(|line| line.strip_prefix("  ")))
            .filter_map(|line| line.rsplit("| ").next()?.split("  ").next()?.split(" >").next())
            .filter(|words| words.starts_with("exacta "))
            .collect();
        for example in &examples {
            let words = shlex::split(example).unwrap();
            Cli::try_parse_from(words).unwrap_or_else(|error| panic!("{example}: {error}"));
        }
        let below: Vec<_> = command.get_subcommands().map(has_examples).collect();
        !examples.is_empty() || !below.is_empty() && !below.contains(&false)
    }

    #[test]
    fn every_command_has_examples_that_parse() {
        assert!(has_examples(&Cli::command()));
        for command in Cli::command().get_subcommands() {
            assert!(has_examples(command), "{command}");
        }
    }
}
