//! What `sum`, `dot`, `stats` and `corr` have in common.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use exacta_core::Rounding;
use exacta_engine::notation::Notation;
use exacta_engine::stream::Cost;
use exacta_engine::{
    Contract, Error, ErrorKind, Need, Place, Reduction, Request, Result, Route, Totals,
};
use exacta_input::{Input, InputOptions};

use super::args::{ResultArgs, one_of, part_names};
use super::explain::Explanation;
use super::input_args::InputArgs;
use super::output;
use super::place_args::{PlaceArgs, advise};
use super::printout::Printout;
use super::progress::{self, Progress};

#[derive(Args)]
pub struct ReduceArgs {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    result: ResultArgs,
    /// The id of this part in the saved state [default: a random one]
    #[arg(long, value_name = "NAME", requires = "save", value_parser = part_names())]
    part: Option<String>,
    /// Where rounding happens
    #[arg(long, default_value = "exact", value_parser = one_of(Contract::ALL.map(|it| (it.name(), it))))]
    contract: Contract,
    /// On standard error: the contract, capacity, kernel, use of the exact path, placement and measured cost
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    place: PlaceArgs,
    /// Also reduce on the CPU, and compare the exact states
    #[arg(long)]
    verify: bool,
}

/// Which columns make a total, and what is kept of them.
pub enum Columns {
    Sums,
    Stats,
    /// With `concat`, the files are one table, as they always are for the others.
    Dot {
        concat: bool,
    },
    /// Each column has its mean, weighted by this one.
    Weighted(String),
    Pairs,
}

impl Columns {
    fn reduction(&self) -> Reduction {
        match self {
            Self::Sums => Reduction::Sum,
            Self::Stats => Reduction::Stats,
            Self::Dot { .. } => Reduction::Dot,
            Self::Weighted(_) => Reduction::Weighted,
            Self::Pairs => Reduction::Pairs,
        }
    }

    fn open(self, files: &[PathBuf], wanted: &[String], options: &InputOptions) -> Result<Input> {
        match self {
            Self::Sums | Self::Stats => Input::columns(files, wanted, options),
            Self::Dot { concat } => Input::pairs(files, wanted, concat, options),
            Self::Weighted(weights) => Input::weighted(
                files,
                wanted,
                &InputOptions { weights: Some(weights), ..options.clone() },
            ),
            Self::Pairs => Input::all_pairs(files, wanted, options),
        }
    }
}

impl ReduceArgs {
    pub fn run(self, columns: Columns, files: &[PathBuf], ddof: u64) -> Result<()> {
        let reduction = columns.reduction();
        let (start, stdin) = (Instant::now(), [PathBuf::from("-")]);
        let files = if files.is_empty() { &stdin } else { files };
        let (mut options, place) = (self.input.options()?, self.place.place(files)?);
        // The length of a stream is not known in time to plan it.
        let place = if place.is_cpu() { Place::Cpu } else { place };
        options.may_be_decimal = self.contract == Contract::Exact;
        options.keeps_integers = options.may_be_decimal && place.is_cpu();
        self.check_contract(reduction, &options, &place)?;
        let destination = self.result.destination(files)?;
        let mut input = columns.open(files, &self.input.columns, &options)?;
        let terms = input.terms();
        place.permit(terms).map_err(|error| error.advise("leave out --on, or pass --as f64"))?;
        let to = self.result.notation(terms)?;
        self.permit(to != terms, Need::OtherFormat, "--to")?;

        let bar = Progress::follow(&mut input, files);
        let (mut totals, cost) = self
            .reduce(reduction, &mut input, &place, to)
            .map_err(|error| self.explain_failure(&place, error))?;
        if let Some(part) = &self.part {
            totals.name_part(part)?;
        }
        let draft = destination.map(|destination| totals.draft(&destination)).transpose()?;
        let results = totals.results(reduction.operations(ddof), to, self.result.round)?;
        drop(bar);

        self.tell_notes(&input, &place, cost);
        if self.explain {
            let (rounding, threads, whole) = (self.result.round, options.threads, start.elapsed());
            let results = totals.labels().totals() * results.operations.len();
            Explanation {
                totals: &totals,
                results,
                to,
                rounding,
                place: &place,
                threads,
                cost,
                whole,
            }
            .print();
        }
        Printout { results, verified: self.verify, link: cost.traffic }
            .print_and_save(self.result.style, draft)
    }

    fn reduce(
        &self,
        reduction: Reduction,
        input: &mut Input,
        place: &Place,
        to: Notation,
    ) -> Result<(Totals, Cost)> {
        let request = Request::new(reduction.operation()).under(self.contract).on(place.clone());
        let mut stream = request.stream_of(input.terms(), input.names().len())?;
        if self.verify {
            stream = stream.verified()?;
        } else if self.result.save.is_none() && !self.input.by.is_empty() {
            stream = stream.only_rounded(to, self.result.round);
        }
        while let Some(batch) = input.next_batch()? {
            stream.add(&batch)?;
        }
        stream.finish_with_cost(input.labels(reduction))
    }

    fn explain_failure(&self, place: &Place, error: Error) -> Error {
        if error.kind() == ErrorKind::Check && self.result.style.json {
            // The verdict matters more than a failure to print it.
            let _ = output::print_json(&serde_json::json!({ "verified": false }));
        }
        advise(place, error)
    }

    fn tell_notes(&self, input: &Input, place: &Place, cost: Cost) {
        let takes_decimals = self.contract == Contract::Exact && place.is_cpu();
        let hint = input.decimal_hint().filter(|_| takes_decimals);
        input.notes().iter().chain(&hint).for_each(|note| output::tell("note", note));
        if let Some(traffic) = cost.traffic.filter(|_| place.route().is_some_and(Route::is_wire)) {
            output::tell("link", progress::closing_line(traffic, cost.time));
        }
        if self.verify {
            let verdict = "a second reduction on the CPU hold the same exact state";
            output::tell("verified", format_args!("{place} and {verdict}"));
        }
    }

    /// The engine would refuse these too, but only after the input was opened or read.
    fn check_contract(
        &self,
        reduction: Reduction,
        options: &InputOptions,
        place: &Place,
    ) -> Result<()> {
        let command = if reduction == Reduction::Pairs { "corr" } else { "stats" };
        let only_exact = |_| {
            Error::input(format!(
                "{command} permits only --contract exact: each statistic is rounded once"
            ))
        };
        self.contract.permit_operation(reduction.operation()).map_err(only_exact)?;
        self.permit(!place.is_cpu(), Need::Device, "--on")?;
        self.permit(self.input.threads.is_some_and(|it| it > 1), Need::Threads, "--threads")?;
        self.permit(self.result.round != Rounding::Nearest, Need::DirectedRounding, "--round")?;
        self.permit(options.decimal, Need::Decimals, "--as decimal")?;
        self.permit(self.result.save.is_some(), Need::States, "--save")?;
        self.permit(self.verify, Need::Verifying, "--verify")
    }

    fn permit(&self, is_needed: bool, need: Need, option: &str) -> Result<()> {
        let remedy = || format!("leave out {option}, or use --contract exact");
        self.contract.permit_if(is_needed, need).map_err(|error| error.advise(&remedy()))
    }
}
