use std::path::PathBuf;

use exacta_engine::{Result, Totals};

use super::args::ResultArgs;
use super::printout::Printout;

/// Join states written by --save, to the bits of one run over all the data
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  exacta sum january.csv --save january.state --part january
  exacta merge *.state --save year.total")]
pub struct MergeCommand {
    /// Files written by --save
    #[arg(value_name = "STATE", required = true)]
    states: Vec<PathBuf>,
    /// For states of `stats` and `corr`: a variance or a covariance divides by the count less this
    #[arg(long, value_name = "N", default_value_t = 1)]
    ddof: u64,
    #[command(flatten)]
    result: ResultArgs,
}

impl MergeCommand {
    pub fn run(self) -> Result<()> {
        // A running total may be saved over one of the states that it joins.
        let destination = self.result.destination(&[])?;
        let mut totals = Totals::merge_files(&self.states)?;
        let to = self.result.notation(totals.terms())?;
        let draft = destination.map(|destination| totals.draft(&destination)).transpose()?;
        let results =
            totals.results(totals.reduction().operations(self.ddof), to, self.result.round)?;
        Printout { results, verified: false, link: None }.print_and_save(self.result.style, draft)
    }
}
