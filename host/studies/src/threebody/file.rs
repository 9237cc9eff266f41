//! Three bodies from a table in a file.

use std::path::Path;

use exacta_core::FormatId;
use exacta_engine::message::{counted, list, printable, quoted};
use exacta_engine::{Error, Result, refuse};
use exacta_input::{Input, InputOptions, TextOptions};

use super::scenario::Body;

const COLUMNS: [&str; 5] = ["mass", "x", "y", "vx", "vy"];
/// What opens the unit after a column's name.
const UNIT: [char; 2] = ['(', '['];
const LAYOUT: &str = "a scenario has the header mass,x,y,vx,vy and a row for each of three bodies";
const LONGEST_NAME: usize = 40;

/// The bodies, and notes on what was passed over. Messages call the file `name`.
pub fn read(path: &Path, name: &str, text: TextOptions) -> Result<([Body; 3], Vec<String>)> {
    let (format, named) = (Some(FormatId::F64), vec!["vx".into()]);
    let options =
        InputOptions { format, named, labelled: true, text, threads: 1, ..InputOptions::default() };
    let mut input = Input::columns(&[path.into()], &[], &options).map_err(own_advice)?;
    let (mut columns, mut labels) = (vec![Vec::<f64>::new(); input.names().len()], Vec::new());
    while let Some(batch) = input.next_batch().map_err(own_advice)? {
        labels.extend(batch.groups.first().copied().unwrap_or_default().iter().copied());
        for (column, values) in columns.iter_mut().zip(batch.columns) {
            column.extend_from_slice(bytemuck::cast_slice(values));
        }
        if columns[0].len() > 3 {
            refuse!("{name}: there are more than 3 rows; {LAYOUT}");
        }
    }
    let mut bodies = Body::numbered(rows(input.names(), &columns).map_err(|it| it.within(name))?);
    for (body, label) in bodies.iter_mut().zip(labels) {
        let label = input.key(label).concat();
        match label.char_indices().nth(LONGEST_NAME) {
            Some((end, _)) => body.name = printable(&label[..end]) + "…",
            None if label.is_empty() => {}
            None => body.name = printable(&label),
        }
    }
    let mut notes = input.notes();
    if input.names().iter().any(|name| name.contains(UNIT)) {
        notes.push("the header's units are not converted; they must agree with --gravity".into());
    }
    Ok((bodies, notes))
}

/// Replaces the reader's advice where it names an option that a study lacks.
fn own_advice(error: Error) -> Error {
    let message = error.to_string();
    match message.rsplit_once("; ") {
        Some((problem, advice)) if advice.contains("--skip-missing") => {
            Error::input(format!("{problem}; write 0 where it is zero"))
        }
        Some((problem, advice)) if advice.contains(" -c") || advice.contains("--raw") => {
            Error::input(format!("{problem}; {LAYOUT}"))
        }
        _ => error,
    }
}

fn rows(names: &[String], columns: &[Vec<f64>]) -> Result<[[f64; 5]; 3]> {
    if columns[0].len() < 3 {
        refuse!("found {} of numbers; {LAYOUT}", counted(columns[0].len(), "row"));
    }
    if (1..).zip(names).all(|(number, name)| name.parse() == Ok(number)) {
        refuse!("there is no header; {LAYOUT}");
    }
    let keys: Vec<_> = names.iter().map(|name| key(name)).collect();
    let mut bodies = [[0.0; 5]; 3];
    for (index, wanted) in COLUMNS.into_iter().enumerate() {
        let mut matches = keys.iter().zip(columns).filter(|(key, _)| *key == wanted);
        match (matches.next(), matches.next()) {
            (Some((_, values)), None) => (0..3).for_each(|row| bodies[row][index] = values[row]),
            (Some(_), Some(_)) => refuse!("two columns give {wanted}: there are {}", list(names)),
            (None, _) => {
                refuse!(
                    "the columns of plain numbers are {}, with no {wanted}; {LAYOUT}",
                    list(names)
                )
            }
        }
    }
    // Passing over a column such as z or G would quietly solve another problem.
    for ((name, key), values) in names.iter().zip(&keys).zip(columns) {
        match key.as_str() {
            key if COLUMNS.contains(&key) => {}
            "" | "#" | "body" | "id" | "index" | "unnamed:0" => {}
            "z" | "vz" if values.iter().all(|&value| value == 0.0) => {}
            "z" | "vz" => {
                refuse!("column {} is not all zeros, and the study is planar", quoted(name))
            }
            _ => refuse!(
                "column {} is not one of mass, x, y, vx and vy; remove it, and give G with \
                 --gravity and ε with --softening",
                quoted(name)
            ),
        }
    }
    Ok(bodies)
}

/// A column's name without its case, its spacing, or a unit in brackets. A column with no name,
/// such as an index, goes by its number.
fn key(name: &str) -> String {
    let stem = name.split(UNIT).next().unwrap_or_default();
    match stem.replace([' ', '_'], "").to_lowercase() {
        key if key == "m" => "mass".into(),
        key if key == "1" => String::new(),
        key => key,
    }
}
