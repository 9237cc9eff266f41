use std::path::PathBuf;

use exacta_engine::Result;

use super::reduce::{Columns, ReduceArgs};

/// Take the dot product of two columns, with no product rounded
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  exacta dot trades.csv -c price -c volume
  exacta dot trades.csv -c price -c volume --by ticker --as decimal
  exacta dot january.csv february.csv --concat -c price -c volume
  exacta dot x.npy y.npy")]
pub struct DotCommand {
    /// One file with both columns, or two with one each [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Read the files as one table, one after another, each with both columns
    #[arg(long)]
    concat: bool,
    #[command(flatten)]
    reduce: ReduceArgs,
}

impl DotCommand {
    pub fn run(self) -> Result<()> {
        self.reduce.run(Columns::Dot { concat: self.concat }, &self.files, 0)
    }
}
