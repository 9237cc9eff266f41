//! What `sum`, `dot`, `stats`, `corr` and `merge` print: a bare number, a table or JSON.

use std::iter;

use exacta_engine::notation::Notation;
use exacta_engine::saved::StateDraft;
use exacta_engine::totals::{Figure, Figures, Number, Results};
use exacta_engine::{Contract, Reduction, Result, Traffic};
use serde::{Serialize, Serializer};

use super::args::StyleArgs;
use super::output::{self, ValueText};

pub struct Printout<'a> {
    pub results: Results<'a>,
    pub verified: bool,
    pub link: Option<Traffic>,
}

#[derive(Serialize)]
struct JsonPrintout<'a> {
    results: JsonResults<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    verified: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    link: Option<JsonLink>,
}

#[derive(Serialize)]
pub struct JsonLink {
    backend: &'static str,
    frames: u64,
    retransmits: u64,
    duplicates: u64,
    recoveries: u64,
}

impl From<Traffic> for JsonLink {
    fn from(Traffic { backend, frames, retransmits, duplicates, recoveries, .. }: Traffic) -> Self {
        Self { backend, frames, retransmits, duplicates, recoveries }
    }
}

/// Rounds each result as it is written.
struct JsonResults<'a>(&'a Printout<'a>, StyleArgs);

#[derive(Serialize)]
struct JsonResult<'a> {
    op: &'a str,
    column: &'a str,
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "one_or_list")]
    group: Vec<&'a str>,
    format: Notation,
    count: u64,
    value: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    bits: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    exact: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    contract: Option<&'a str>,
}

fn one_or_list<S: Serializer>(key: &[&str], out: S) -> std::result::Result<S::Ok, S::Error> {
    match key {
        [cell] => out.serialize_str(cell),
        cells => out.collect_seq(cells),
    }
}

impl Serialize for JsonResults<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
        let Self(printout, style) = *self;
        let totals = 0..printout.results.totals.labels().totals();
        out.collect_seq(totals.flat_map(|total| printout.json(total, style)))
    }
}

impl Printout<'_> {
    /// Prints first, so that a run which fails there leaves the old state as it was.
    pub fn print_and_save(&self, style: StyleArgs, draft: Option<StateDraft>) -> Result<()> {
        self.print(style)?;
        if let Some(note) = draft.map(StateDraft::commit).transpose()?.flatten() {
            output::tell("note", note);
        }
        Ok(())
    }

    fn print(&self, style: StyleArgs) -> Result<()> {
        if style.json {
            return output::print_json(&JsonPrintout {
                results: JsonResults(self, style),
                verified: self.verified.then_some(true),
                link: self.link.map(JsonLink::from),
            });
        }
        let (results, labels) = (&self.results, self.results.totals.labels());
        let text = |figure: Figure| match figure.number {
            Number::Encoded(format, raw) => style.show(format, raw),
            Number::Decimal(digits) => digits,
        };
        // Statistics are read with their count; a plain total stands alone.
        let counts = !matches!(results.totals.reduction(), Reduction::Sum | Reduction::Dot);
        if labels.by().is_empty() && labels.columns().len() == 1 && !counts {
            return output::print(text(results.of(0).figures.remove(0)));
        }
        let header = labels.by().iter().map(String::as_str).chain(["column"]);
        let names = results.operations.iter().map(|operation| operation.name());
        let header = header.chain(counts.then_some("count")).chain(names);
        let rows = (0..labels.totals()).map(|total| {
            let ((key, column), Figures { count, figures }) = (labels.of(total), results.of(total));
            let names = key.chain([column]).map(String::from);
            names
                .chain(counts.then(|| count.to_string()))
                .chain(figures.into_iter().map(text))
                .collect()
        });
        let header = iter::once(header.map(String::from).collect());
        output::print_rows(labels.by().len() + 1, header.chain(rows))
    }

    fn json(&self, total: usize, style: StyleArgs) -> impl Iterator<Item = JsonResult<'_>> {
        let (Figures { count, figures }, totals) = (self.results.of(total), self.results.totals);
        self.results.operations.iter().zip(figures).map(
            move |(operation, Figure { number, exact })| {
                let (format, value, bits) = match number {
                    Number::Encoded(format, raw) => {
                        let ValueText { value, bits } = ValueText::new(format, raw, style);
                        (Notation::Binary(format), value, Some(bits))
                    }
                    Number::Decimal(digits) => (Notation::Decimal, digits, None),
                };
                let (key, column) = totals.labels().of(total);
                let contract =
                    (totals.contract() != Contract::Exact).then(|| totals.contract().name());
                let (op, group) = (operation.name(), key.collect());
                JsonResult { op, column, group, format, count, value, bits, exact, contract }
            },
        )
    }
}
