//! Totals by key in two separate jobs, whose saved files merge to the bits of one run.
//!
//! `cargo run --release --example groups`

use std::collections::HashMap;

use exacta::{Batch, Labels, Operation, Request, Totals};
use exacta_core::{FormatId, Rounding};

fn totals_by_account(rows: &[(&str, f64)]) -> Result<Totals, exacta::Error> {
    let (mut labels, mut numbers) = (Labels::new(["account"], ["amount"]), HashMap::new());
    let mut number = |account| {
        *numbers.entry(account).or_insert_with(|| {
            labels.push([account]);
            labels.groups() as u32 - 1
        })
    };
    let (groups, amounts): (Vec<_>, Vec<_>) =
        rows.iter().map(|&(account, amount)| (number(account), amount)).unzip();

    let mut stream = Request::new(Operation::Sum).stream(FormatId::F64, 1)?;
    stream.add(&Batch::new(&[&amounts]).in_groups(&groups))?;
    stream.finish(labels)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let files = ["january.state", "february.state"].map(|name| folder.path().join(name));
    totals_by_account(&[("loans", 1e20), ("fees", 0.1), ("loans", 2.5)])?.save(&files[0])?;
    totals_by_account(&[("fees", 0.2), ("loans", -1e20)])?.save(&files[1])?;

    // `exacta merge january.state february.state` does the same.
    let year = Totals::merge_files(&files)?;
    for (group, sum) in year.round::<f64>(Operation::Sum, Rounding::Nearest)?.iter().enumerate() {
        println!("{}: {sum}", year.labels().key(group).collect::<String>());
    }
    Ok(())
}
