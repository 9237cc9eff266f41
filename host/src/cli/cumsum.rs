use std::num::NonZero;
use std::path::PathBuf;

use exacta_core::Rounding;
use exacta_engine::notation::Notation;
use exacta_engine::{Operation, Place, ROUNDINGS, Request, Result};
use exacta_input::Input;

use super::args::{StyleArgs, notations, one_of, result_notation};
use super::input_args::InputArgs;
use super::output;
use super::progress::Progress;
use super::row_output::{Heading, RowFile, Rows};

/// Give each numeric column's running total, with each one exact and rounded once
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  exacta cumsum ledger.csv -c amount --as decimal
  exacta cumsum ledger.csv -c amount --by account
  exacta cumsum rain.csv -c mm --window 7 --skip-missing
  exacta cumsum steps.npy --out walk.npy")]
pub struct CumsumCommand {
    /// The data, as for `exacta sum` [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Total only the latest N rows of each group, or as many as there are
    #[arg(long, value_name = "N")]
    window: Option<NonZero<usize>>,
    /// Where to add; running totals take only cpu
    #[arg(long, value_name = "PLACE", default_value = "cpu")]
    on: Place,
    #[command(flatten)]
    input: InputArgs,
    /// Write to a file, as .npy or CSV by its name [default: CSV on standard output]
    #[arg(long, value_name = "FILE", help_heading = "Result")]
    out: Option<PathBuf>,
    /// The format of the totals; decimal prints every digit [default: that of the terms]
    #[arg(long, value_name = "FORMAT", value_parser = notations(), help_heading = "Result")]
    to: Option<Notation>,
    /// The one rounding
    #[arg(long, value_name = "MODE", default_value = "nearest", value_parser = one_of(ROUNDINGS))]
    #[arg(help_heading = "Result")]
    round: Rounding,
    #[command(flatten)]
    style: StyleArgs,
}

impl CumsumCommand {
    pub fn run(self) -> Result<()> {
        let stdin = [PathBuf::from("-")];
        let files = if self.files.is_empty() { &stdin } else { &self.files[..] };
        let mut options = self.input.options()?;
        (options.may_be_decimal, options.keeps_integers) = (true, true);
        let mut input = Input::in_rows(files, &self.input.columns, &options)?;
        let to = result_notation(self.to, self.round, input.terms())?;
        let request = Request::new(Operation::Sum).on(self.on).rounding(self.round);
        let mut stream = request.running_stream(to, self.window.map(NonZero::get))?;

        let heading = Heading::of(&input, to, self.style);
        let file = self.out.map(|path| RowFile::check(&path, files, &heading)).transpose()?;
        // A bar would break up rows that go to the terminal.
        let bar = file.is_some().then(|| Progress::follow(&mut input, files));
        heading.deliver(file, &mut |write| {
            while let Some(batch) = input.next_batch()? {
                let totals = stream.add(&batch)?;
                let groups = batch.groups.first().map(|groups| groups.to_vec());
                if write(Rows { totals: &totals, groups: groups.as_deref(), input: &input })
                    .is_break()
                {
                    break;
                }
            }
            Ok(())
        })?;
        drop(bar);
        input.notes().iter().chain(&input.decimal_hint()).for_each(|it| output::tell("note", it));
        Ok(())
    }
}
