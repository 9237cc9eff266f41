use std::path::PathBuf;

use exacta_engine::Result;

use super::reduce::{Columns, ReduceArgs};

/// Give the covariance and the correlation of each pair of numeric columns, each rounded once
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  exacta corr readings.csv
  exacta corr readings.csv -c depth -c salinity --by station --skip-missing
  exacta corr returns.parquet --ddof 0 --json")]
pub struct CorrCommand {
    /// The data, as for `exacta sum` [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The covariance divides by the count less this
    #[arg(long, value_name = "N", default_value_t = 1)]
    ddof: u64,
    #[command(flatten)]
    reduce: ReduceArgs,
}

impl CorrCommand {
    pub fn run(self) -> Result<()> {
        self.reduce.run(Columns::Pairs, &self.files, self.ddof)
    }
}
