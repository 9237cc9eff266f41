use std::path::PathBuf;

use exacta_engine::Result;

use super::reduce::{Columns, ReduceArgs};

/// Give each numeric column's sum, mean, variance, stddev and norm, each rounded once
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  exacta stats readings.csv --missing -999 --skip-missing
  exacta stats readings.csv -c depth --by station
  exacta stats trades.csv -c price --weights volume
  exacta stats population.npy --ddof 0 --json")]
pub struct StatsCommand {
    /// The data, as for `exacta sum` [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The variance divides by the count less this
    #[arg(long, value_name = "N", default_value_t = 1)]
    ddof: u64,
    /// Give each other column's mean alone, weighted by this one
    #[arg(long, value_name = "COLUMN")]
    weights: Option<String>,
    #[command(flatten)]
    reduce: ReduceArgs,
}

impl StatsCommand {
    pub fn run(self) -> Result<()> {
        self.reduce.run(
            self.weights.map_or(Columns::Stats, Columns::Weighted),
            &self.files,
            self.ddof,
        )
    }
}
