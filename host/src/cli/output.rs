//! Lines, tables and JSON on standard output, and remarks on standard error.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, StdoutLock, Write};

use exacta_core::FormatId;
use exacta_engine::{Error, Result};
use exacta_input::number_format;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use super::args::StyleArgs;
use super::escape;

/// A line on standard error, if anyone is listening.
pub fn tell(label: &str, message: impl Display) {
    let _ = writeln!(io::stderr(), "{label}: {message}");
}

/// A reader that has gone is no error.
pub fn write(text: impl FnOnce(&mut BufWriter<StdoutLock>) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match text(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::from(error).within("standard output"))
        }
        _ => Ok(()),
    }
}

pub fn print(lines: impl Display) -> Result<()> {
    write(|out| writeln!(out, "{lines}"))
}

pub fn print_json(object: &impl Serialize) -> Result<()> {
    write(|out| write_json(out, object).and_then(|()| writeln!(out)))
}

pub fn write_json(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    Ok(value.serialize(&mut serde_json::Serializer::with_formatter(out, escape::Json))?)
}

/// A short table whose rows each start with a name.
pub fn print_table(rows: Vec<Vec<String>>) -> Result<()> {
    print_rows(1, rows.into_iter())
}

/// Aligned on a terminal, CSV otherwise. Each row starts with `names` cells that may come from a
/// file. No row is kept, so aligning goes through them twice.
pub fn print_rows(names: usize, rows: impl Iterator<Item = Vec<String>> + Clone) -> Result<()> {
    match io::stdout().is_terminal() {
        true => write(|out| aligned(out, names, rows)),
        false => write(|out| csv(out, names, rows)),
    }
}

/// A line under the table. In CSV it is a comment.
pub fn remark(label: &str, text: String) -> Result<()> {
    let mark = if io::stdout().is_terminal() { "" } else { "# " };
    print(format_args!("{mark}{label}: {text}"))
}

fn csv(
    out: &mut impl Write,
    names: usize,
    rows: impl Iterator<Item = Vec<String>>,
) -> io::Result<()> {
    for mut row in rows {
        row[..names].iter_mut().for_each(|name| *name = escape::csv_field(name));
        writeln!(out, "{}", row.join(","))?;
    }
    Ok(())
}

fn aligned(
    out: &mut impl Write,
    names: usize,
    rows: impl Iterator<Item = Vec<String>> + Clone,
) -> io::Result<()> {
    let rows = rows.map(|mut row| {
        row[..names].iter_mut().for_each(|name| *name = escape::name(name));
        row
    });
    let mut widths = Vec::new();
    for row in rows.clone() {
        widths.resize(row.len(), 0);
        widths.iter_mut().zip(row).for_each(|(width, cell)| *width = cell.width().max(*width));
    }
    for mut row in rows {
        for (index, (cell, width)) in row.iter_mut().zip(&widths).enumerate() {
            let padding = " ".repeat(width - cell.width());
            cell.insert_str(if index < names { cell.len() } else { 0 }, &padding);
        }
        writeln!(out, "{}", row.join("  "))?;
    }
    Ok(())
}

/// A figure in JSON, which has no literal for one that is not finite.
pub fn json_number(figure: f64) -> serde_json::Value {
    if figure.is_finite() {
        figure.into()
    } else {
        number_format::shortest(FormatId::F64, figure.to_bits()).into()
    }
}

/// A value as the options show it, and its encoding.
pub struct ValueText {
    pub value: String,
    pub bits: String,
}

impl ValueText {
    pub fn new(format: FormatId, raw: u64, style: StyleArgs) -> Self {
        let bits = format!("0x{raw:0digits$x}", digits = 2 * format.size());
        Self { value: style.show(format, raw), bits }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_terminal_gets_aligned_columns_and_no_control_codes() {
        let rows = [["k\r", "column", "sum"], ["a", "重量", "-12.5"], ["\x1b[2J", "\u{9b}", "1.0"]];
        let mut shown = Vec::new();
        super::aligned(&mut shown, 2, rows.iter().map(|row| row.map(String::from).into())).unwrap();
        let expected =
            [r"k\r        column    sum", r"a          重量    -12.5", r"\u{1b}[2J  \u{9b}    1.0"];
        assert_eq!(String::from_utf8(shown).unwrap().lines().collect::<Vec<_>>(), expected);
    }
}
