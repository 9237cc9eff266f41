use std::path::PathBuf;

use exacta_engine::Result;

use super::reduce::{Columns, ReduceArgs};

/// Sum each numeric column, with one rounding
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  exacta sum ledger.csv -c amount
  exacta sum ledger.csv -c amount --by account --by month --as decimal
  seq 1000000 | exacta sum --as f32 --to f64
  exacta sum readings.npy --on model --verify")]
pub struct SumCommand {
    /// CSV or other text, .npy, Parquet or Arrow, also in gzip or zstd; several are one input
    /// [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    reduce: ReduceArgs,
}

impl SumCommand {
    pub fn run(self) -> Result<()> {
        self.reduce.run(Columns::Sums, &self.files, 0)
    }
}
