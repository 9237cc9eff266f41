//! `--explain`.

use std::time::Duration;

use exacta_core::exact::Kernel;
use exacta_core::{Rounding, State};
use exacta_engine::message::counted;
use exacta_engine::notation::Notation;
use exacta_engine::stream::Cost;
use exacta_engine::{Contract, Place, ROUNDINGS, Totals};

use super::output::tell;

pub struct Explanation<'a> {
    pub totals: &'a Totals,
    pub results: usize,
    pub to: Notation,
    pub rounding: Rounding,
    pub place: &'a Place,
    pub threads: usize,
    pub cost: Cost,
    /// The time in the whole command.
    pub whole: Duration,
}

impl Explanation<'_> {
    pub fn print(&self) {
        let (contract, terms, to) = (self.totals.contract(), self.totals.terms(), self.to);
        let rounding = ROUNDINGS.iter().find(|(_, rounding)| *rounding == self.rounding);
        let rounding = rounding.map_or("", |(name, _)| name);
        tell("contract", format_args!("{}: {}", contract.name(), contract.guarantee()));
        tell("format", format_args!("{terms} terms, {to} result, rounding {rounding}"));
        tell("capacity", self.capacity());
        tell("kernel", self.kernel());
        if contract == Contract::Exact {
            // Certified rounding must be able to go back to the terms of a result in doubt.
            let results = counted(self.results, "result");
            tell(
                "exact path",
                format_args!("{} of {results}, as the input is read once", self.results),
            );
        }
        tell("placement", self.placement());
        tell("cost", self.cost());
    }

    fn is_grouped(&self) -> bool {
        !self.totals.labels().by().is_empty()
    }

    fn capacity(&self) -> String {
        let terms = self.totals.terms();
        match (self.totals.contract(), terms) {
            (Contract::Exact, Notation::Binary(format)) if !self.is_grouped() => {
                let kinds = self.totals.reduction().kinds().iter();
                let bytes: usize = kinds.map(|&kind| State::new(format, kind).encoded_len()).sum();
                format!("2^63 terms of any size; a total's state takes {bytes} bytes")
            }
            (Contract::Exact, _) => "2^63 terms; a total takes the room that its terms span".into(),
            (Contract::RoundedProducts, _) => {
                format!("2^63 terms, but a product can overflow {terms}")
            }
            _ => format!("any number of terms, but a partial sum can overflow {terms}"),
        }
    }

    fn kernel(&self) -> &'static str {
        match self.totals.contract() {
            _ if !self.place.is_cpu() => "the device's own",
            _ if self.totals.terms() == Notation::Decimal => "decimal integers, a term at a time",
            Contract::Exact if self.is_grouped() => "integers, a term at a time",
            Contract::Exact | Contract::RoundedProducts => Kernel::detect().name(),
            _ => "floating-point additions, in the contract's order",
        }
    }

    fn placement(&self) -> String {
        let traffic = self.cost.traffic.map_or(String::new(), |link| {
            format!("; {} frames, {} sent again", link.frames, link.retransmits)
        });
        format!("{}, reading on up to {}{traffic}", self.place, counted(self.threads, "thread"))
    }

    fn cost(&self) -> String {
        let terms = self.totals.counts().fold(0, u64::saturating_add);
        let (time, whole) = (self.cost.time, self.whole);
        let each = time.as_secs_f64() * 1e9 / terms.max(1) as f64;
        let terms = counted(terms, "term");
        format!("{terms} reduced in {time:.2?} ({each:.2} ns a term); {whole:.2?} with reading")
    }
}
