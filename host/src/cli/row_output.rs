//! Running totals as CSV, `.npy` or JSON, written as they come.

use std::io::{self, BufWriter, Read, Seek, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use exacta_array::{AlignedBytes, Float};
use exacta_engine::destination::{Destination, FileKind};
use exacta_engine::notation::Notation;
use exacta_engine::{Result, RunningColumn, refuse};
use exacta_input::Input;

use super::args::StyleArgs;
use super::matrix_output::{MatrixFile, is_npy, npy_header};
use super::{escape, output};

/// An old table is told by its header, which only a [`Heading`] knows.
const TABLE: FileKind = FileKind { noun: "a table", recognize: |_| Ok(true), streams: true };

/// What is known before any row.
pub struct Heading {
    by: Vec<String>,
    columns: Vec<String>,
    has_header: bool,
    format: Notation,
    style: StyleArgs,
}

/// The totals of one batch.
pub struct Rows<'a> {
    pub totals: &'a [RunningColumn],
    pub groups: Option<&'a [u32]>,
    /// It has the key of each group.
    pub input: &'a Input,
}

/// Gives every batch to a writer, until that says to stop.
type Source<'a> = &'a mut dyn FnMut(&mut dyn FnMut(Rows<'_>) -> ControlFlow<()>) -> Result<()>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Layout {
    Csv,
    Npy(Float),
    Json,
}

/// Where `--out` writes.
pub struct RowFile {
    destination: Destination,
    layout: Layout,
}

impl RowFile {
    pub fn check(path: &Path, inputs: &[PathBuf], heading: &Heading) -> Result<Self> {
        if is_npy(path)? {
            let Some(format) = heading.format.format().and_then(Float::from_id) else {
                refuse!("a .npy file cannot hold decimals; write CSV, or pass --to f64");
            };
            let file = MatrixFile::check(path, inputs)?;
            file.permit(format)?;
            if file.destination.is_stream() {
                refuse!("--out: a .npy file starts with its length, so it must be a plain file");
            }
            return Ok(Self { destination: file.destination, layout: Layout::Npy(format) });
        }
        let (table, header) =
            (Destination::check(TABLE, path, Some("--out"), inputs)?, heading.header());
        let mut start = Vec::new();
        if let Some(old) = table.old_file()? {
            old.take(header.len() as u64).read_to_end(&mut start)?;
        }
        let is_ours = heading.has_header && start == header.as_bytes();
        let destination = if is_ours {
            table
        } else {
            MatrixFile::check_csv(path, inputs, "a table of these columns")?
        };
        Ok(Self { destination, layout: Layout::Csv })
    }
}

impl Heading {
    pub fn of(input: &Input, format: Notation, style: StyleArgs) -> Self {
        let (by, columns) = (input.key_names().to_vec(), input.names().to_vec());
        Self { by, columns, has_header: input.has_header(), format, style }
    }

    /// A file appears in one step, at the end. Standard output has had the rows before any failure.
    pub fn deliver(&self, file: Option<RowFile>, source: Source<'_>) -> Result<()> {
        let mut outcome = Ok(());
        let Some(RowFile { destination, layout }) = file else {
            let layout = if self.style.json { Layout::Json } else { Layout::Csv };
            output::write(|out| self.write(layout, source, &mut outcome, out).map(drop))?;
            return outcome;
        };
        let (draft, rows) = destination.draft(|file| {
            let mut out = BufWriter::with_capacity(1 << 16, file);
            let rows = self.write(layout, source, &mut outcome, &mut out)?;
            if let Layout::Npy(format) = layout {
                out.rewind()?;
                out.write_all(&self.npy_header(format, rows))?;
            }
            out.flush().map(|()| rows)
        })?;
        outcome?;
        if self.style.json {
            output::write(|out| {
                self.start_json(out).and_then(|()| writeln!(out, "\"count\":{rows}}}"))
            })?;
        }
        draft.commit()
    }

    /// Writes every row, and counts them. A fault of the input goes to `outcome`.
    fn write(
        &self,
        layout: Layout,
        source: Source<'_>,
        outcome: &mut Result<()>,
        out: &mut impl Write,
    ) -> io::Result<usize> {
        let (mut count, mut written, mut has_started) = (0, Ok(()), false);
        // The start waits for the first batch, so that a fault in that one leaves no output.
        let mut start = |out: &mut _| match std::mem::replace(&mut has_started, true) {
            true => Ok(()),
            false => self.start(layout, out),
        };
        *outcome = source(&mut |rows| {
            written = start(out).and_then(|()| self.write_rows(layout, &rows, &mut count, out));
            if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        written?;
        if outcome.is_ok() {
            start(out)?;
            if layout == Layout::Json {
                writeln!(out, "],\"count\":{count}}}")?;
            }
        }
        Ok(count)
    }

    fn start(&self, layout: Layout, out: &mut impl Write) -> io::Result<()> {
        match layout {
            Layout::Csv if self.has_header => out.write_all(self.header().as_bytes()),
            Layout::Csv => Ok(()),
            Layout::Npy(format) => out.write_all(&self.npy_header(format, 0)),
            Layout::Json => self.start_json(out).and_then(|()| out.write_all(b"\"rows\":[")),
        }
    }

    fn header(&self) -> String {
        let names = self.by.iter().chain(&self.columns).map(|name| escape::csv_field(name));
        names.collect::<Vec<_>>().join(",") + "\n"
    }

    /// One column is a vector.
    fn npy_header(&self, format: Float, rows: usize) -> Vec<u8> {
        let width = self.columns.len();
        npy_header(format, &[rows, width][..width.min(2)])
    }

    fn start_json(&self, out: &mut impl Write) -> io::Result<()> {
        for (start, names) in [("{\"by\":", &self.by), (",\"columns\":", &self.columns)] {
            out.write_all(start.as_bytes())?;
            output::write_json(out, names)?;
        }
        write!(out, ",\"format\":\"{}\",", self.format)
    }

    fn write_rows(
        &self,
        layout: Layout,
        rows: &Rows<'_>,
        count: &mut usize,
        out: &mut impl Write,
    ) -> io::Result<()> {
        let len = rows.totals.first().map_or(0, RunningColumn::rows);
        if let Layout::Npy(format) = layout {
            *count += len;
            return out.write_all(packed(rows.totals, len, format).bytes());
        }
        for row in 0..len {
            let key = || rows.groups.map(|groups| rows.input.key(groups[row])).unwrap_or_default();
            let totals = rows.totals.iter().map(|column| self.text(column, row));
            if layout == Layout::Json {
                out.write_all(if *count > 0 { b"," } else { b"" })?;
                output::write_json(
                    out,
                    &key().into_iter().map(String::from).chain(totals).collect::<Vec<_>>(),
                )?;
            } else {
                let cells = key().into_iter().map(escape::csv_field).chain(totals);
                for (cell, left) in cells.zip((0..self.by.len() + self.columns.len()).rev()) {
                    out.write_all(cell.as_bytes())?;
                    out.write_all(if left == 0 { b"\n" } else { b"," })?;
                }
            }
            *count += 1;
        }
        out.flush()
    }

    fn text(&self, column: &RunningColumn, row: usize) -> String {
        match (column, self.format) {
            (RunningColumn::Encoded(totals), Notation::Binary(format)) => {
                self.style.show(format, totals[row])
            }
            (RunningColumn::Decimal(totals), _) => totals[row].clone(),
            (RunningColumn::Encoded(_), Notation::Decimal) => unreachable!("decimals have digits"),
        }
    }
}

/// The encodings of some rows, in C order.
fn packed(columns: &[RunningColumn], rows: usize, format: Float) -> AlignedBytes {
    let (mut bytes, size) = (AlignedBytes::default(), format.size());
    for row in 0..rows {
        for column in columns {
            let RunningColumn::Encoded(totals) = column else {
                unreachable!("the format is binary")
            };
            bytes.push(totals[row], size);
        }
    }
    bytes
}
