//! Delimited text: CSV, TSV, aligned columns, or one number a line.
//!
//! The start of the file settles how it is written. Every row is then checked against that, under
//! the rule in [`findings`](super::findings), so a wrong guess ends in a note or an error.

mod amount;
mod cell;
mod chunks;
mod delimiter;
mod dialect;
mod evidence;
#[cfg(test)]
mod fuzz;
mod header_width;
mod layout;
mod plain;
mod row;
mod row_faults;
mod rows;
mod split_numbers;
mod splitter;
mod terms;
mod units;

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;
use exacta_array::AlignedBytes;
use exacta_core::FormatId;
use exacta_engine::{Result, refuse};
use memchr::memmem::Finder;

pub use self::amount::Currency;
use self::cell::Punctuation;
pub use self::cell::count_from_zero;
use self::chunks::{Chunks, MAX_ROW_LEN, Pending};
use self::dialect::Dialect;
pub use self::dialect::NO_QUOTE;
use self::evidence::{Evidence, NumberStyle};
use self::header_width::ExtraCell;
use self::rows::RowDecoder;
use self::splitter::Splitter;
pub use self::terms::CellReader;
use super::InputOptions;
use super::pipeline::{CHUNK_LEN, Pipeline};
use super::table::{MAX_COLUMNS, Table};
use crate::options::TextOptions;
use crate::schema::{Content, Role, Schema};

impl TextOptions {
    fn punctuation(&self) -> Punctuation {
        let decimal_comma = self.decimal_comma || self.thousands == Some('.');
        Punctuation { decimal_comma, thousands: self.thousands }
    }

    #[inline]
    pub(crate) fn without_flags<'a>(&self, cell: &'a [u8]) -> &'a [u8] {
        if self.flags.is_empty() { cell } else { amount::without_flags(cell, &self.flags) }
    }
}

/// Whether ignoring the cell would lose a number.
pub fn is_quantity(cell: &[u8]) -> bool {
    cell::is_quantity(dialect::trim(cell))
}

/// What sets the speed of reading. Tests vary it, to reach the edges of chunks with short texts.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// The bytes that settle the layout.
    pub head_len: usize,
    pub chunk_len: usize,
    pub fast_path: bool,
}

struct Text {
    tuning: Tuning,
    chunks: Chunks,
    schema: Schema,
    evidence: Vec<Evidence>,
    /// The text of the header, if it has a number.
    numeric_header: Option<Vec<u8>>,
    /// The blank lines above the data, if nothing else stands there.
    blank_above: usize,
    extra_cell: Option<ExtraCell>,
    options: InputOptions,
}

pub fn open(reader: Box<dyn Read + Send>, options: &InputOptions) -> Result<Box<dyn Table>> {
    let tuning = Tuning { head_len: CHUNK_LEN, chunk_len: CHUNK_LEN, fast_path: true };
    open_tuned(reader, options, tuning)
}

pub fn open_tuned(
    reader: Box<dyn Read + Send>,
    options: &InputOptions,
    tuning: Tuning,
) -> Result<Box<dyn Table>> {
    // Bytes pass through unless a byte-order mark says UTF-16. Only names can need decoding.
    let reader = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader);
    let mut pending = Pending::new(reader, tuning.head_len);
    let Start { dialect, comment, blank_lines, note } = read_start(&mut pending, options)?;
    let schema = Schema {
        header: None,
        comment_names: None,
        contents: Vec::new(),
        has_rows: false,
        format: FormatId::F64,
        notes: note.into_iter().collect(),
    };
    let chunks = Chunks { pending, dialect, footer: options.text.skip_footer.unwrap_or(0) };
    let mut text = Text {
        tuning,
        chunks,
        schema,
        evidence: Vec::new(),
        numeric_header: None,
        blank_above: blank_lines,
        extra_cell: None,
        options: options.clone(),
    };
    text.read_header(&comment)?;
    text.classify_columns();
    Ok(Box::new(text))
}

/// What a file shows above its first row.
struct Start {
    dialect: Dialect,
    /// The last of the opening comments.
    comment: Vec<u8>,
    blank_lines: usize,
    note: Option<String>,
}

/// Reads past skipped lines and opening comments, and on until there are rows to judge by.
fn read_start(pending: &mut Pending, all: &InputOptions) -> Result<Start> {
    let options = &all.text;
    let is_newline = |byte: &u8| b"\r\n".contains(byte);
    while !pending.complete && !pending.text().trim_ascii_end().iter().any(is_newline) {
        pending.grow()?;
        if pending.text().contains(&0) {
            refuse!(
                "this is damaged or not text, as it holds NUL bytes; pass --raw and --as for \
                 binary values, and save UTF-16 with a byte-order mark"
            );
        }
    }
    let banner = pending.text().trim_ascii_start().strip_prefix(b"%").unwrap_or_default();
    let banner = banner.strip_prefix(b"%").unwrap_or(banner).get(..12).unwrap_or_default();
    if banner.eq_ignore_ascii_case(b"MatrixMarket")
        && options.skip_rows == 0
        && options.header != Some(true)
    {
        refuse!(
            "Matrix Market files cannot be read as matrices here; to sum the stored entries, pass \
             over the lines down to the sizes with --skip-rows"
        );
    }
    let quote = options.quote.unwrap_or(b'"');
    let newline = dialect::newline(pending.text(), quote);
    let TextOptions { escape, comments, flags, .. } = options.clone();
    let dialect = Dialect { delimiter: newline, newline, quote, escape, comments, flags };

    let (mut to_skip, mut last_comment) = (options.skip_rows, Vec::new());
    loop {
        let text = whole_lines(pending, &dialect);
        let skipped = text.split_inclusive(|&byte| byte == newline).take(to_skip);
        let (lines, len) = skipped.fold((0, 0), |(lines, len), line| (lines + 1, len + line.len()));
        let preamble = &text[len..][..layout::preamble_len(&text[len..], &dialect)];
        if let Some(line @ [_, ..]) = preamble.trim_ascii().rsplit(|&byte| byte == newline).next() {
            last_comment = line.to_vec();
        }
        let len = len + preamble.len();
        to_skip -= lines;
        pending.take(len, &dialect, &mut AlignedBytes::default());
        let enough =
            dialect.count_lines(pending.text()) >= 4 + options.skip_footer.unwrap_or(0) as u64;
        if pending.complete || to_skip == 0 && (enough || pending.text().len() > MAX_ROW_LEN) {
            break;
        }
        pending.grow()?;
    }

    let blank_lines = (pending.line as usize - 1).saturating_sub(options.skip_rows);

    // Excel's way to name the delimiter.
    let first_line = &pending.text()[..dialect.line_len(pending.text())];
    let declared = match dialect::trim(first_line) {
        [b's', b'e', b'p', b'=', delimiter @ (b',' | b';' | b'|')] => Some(*delimiter),
        _ => None,
    };
    if declared.is_some() {
        pending.take(first_line.len(), &dialect, &mut AlignedBytes::default());
    }
    let (delimiter, note) = match options.delimiter.or(declared) {
        Some(delimiter) => (delimiter, None),
        None => delimiter::infer(head(pending, &dialect, options), &dialect, all)?,
    };
    Ok(Start {
        dialect: Dialect { delimiter, ..dialect },
        comment: last_comment,
        blank_lines,
        note,
    })
}

fn whole_lines<'a>(pending: &'a Pending, dialect: &Dialect) -> &'a [u8] {
    let text = pending.text();
    let whole = || memchr::memrchr(dialect.newline, text).map_or(0, |end| end + 1);
    if pending.complete { text } else { &text[..whole()] }
}

/// The rows read so far, without any that may be the footer.
fn head<'a>(pending: &'a Pending, dialect: &Dialect, options: &TextOptions) -> &'a [u8] {
    let text = whole_lines(pending, dialect);
    &text[..chunks::last_row(text, dialect, options.skip_footer.unwrap_or(0)).end]
}

impl Text {
    /// Finds the columns, and leaves only rows of data pending.
    fn read_header(&mut self, comment: &[u8]) -> Result<()> {
        let Self { chunks: Chunks { pending, dialect, .. }, schema, options, .. } = self;
        let text = head(pending, dialect, &options.text);
        let line = |at: usize| pending.line + dialect.count_lines(&text[..at]);
        let top = layout::top(text, dialect, options);
        let Some(top) = top.map_err(|error| error.within(&format!("line {}", line(0))))? else {
            if !pending.complete {
                refuse!("line {}: found no row in a long run of text; pass --skip-rows", line(0));
            }
            return Ok(());
        };
        self.extra_cell = top.extra_cell;
        let (first, row_width) = (&top.first, top.first.cells.len());
        let width = row_width - usize::from(top.extra_cell == Some(ExtraCell::Empty));
        if width > MAX_COLUMNS {
            refuse!(
                "line {}: the row has more than {MAX_COLUMNS} cells, which is the limit",
                line(first.start)
            );
        }
        if let Err(fault) = dialect.row_len(&text[first.start..]) {
            refuse!("line {}: {}", line(first.start), row_faults::describe(fault, first.text));
        }
        if top.is_header || top.has_titles() || !comment.is_empty() {
            self.blank_above = 0;
        } else {
            self.blank_above += dialect.count_lines(&text[..first.start]) as usize;
        }
        let comment = layout::uncommented(comment, dialect, width);
        schema.notes.extend(top.notes(&comment, options));
        let mut len = first.start;
        if top.is_header {
            schema.header = Some(first.names()[..width].into());
            self.numeric_header = first.has_number().then(|| first.text.trim_ascii().into());
            let end = top.units.as_ref().unwrap_or(first).end();
            len = end + layout::subheading_len(&text[end..], dialect, row_width);
        } else if top.may_be_headed_by(&comment, options) {
            match comment.has_named_column(options) {
                true => schema.header = Some(comment.names()),
                false => schema.comment_names = Some(comment.names()),
            }
        }
        schema.has_rows = len < text.len() || !pending.complete;
        self.evidence = vec![Evidence::default(); width];
        pending.take(len, dialect, &mut AlignedBytes::default());
        Ok(())
    }

    /// Judges each column by the rows read so far.
    fn classify_columns(&mut self) {
        let Self { chunks: Chunks { pending, dialect, .. }, schema, evidence, options, .. } = self;
        let text = head(pending, dialect, &options.text);
        let mut splitter = Splitter::new(dialect);
        for row in dialect.rows(text).map(|row| &text[row]).filter(|row| !dialect.is_comment(row)) {
            let width = evidence.len();
            evidence
                .iter_mut()
                .zip(splitter.split(row, width))
                .for_each(|(seen, cell)| seen.observe(cell, options));
        }
        let named = |index: usize| {
            evidence.len() == 1
                || schema.header.as_ref().is_some_and(|names| !names[index].is_empty())
        };
        schema.contents =
            evidence.iter().enumerate().map(|(i, seen)| seen.content(named(i))).collect();
        if self.extra_cell == Some(ExtraCell::RowName)
            || options.text.row_names && !evidence.is_empty()
        {
            schema.contents[0] = Content::RowNames;
        }
    }

    fn number_style(&self, roles: &[Role]) -> NumberStyle {
        let delimiter = self.chunks.dialect.delimiter;
        evidence::number_style(&self.evidence, roles, delimiter, &self.options.text)
    }
}

impl Table for Text {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn notes(&self, roles: &[Role]) -> Vec<String> {
        self.number_style(roles).note.into_iter().collect()
    }

    fn start(self: Box<Self>, mut roles: Vec<Role>, format: FormatId) -> Result<Pipeline> {
        let NumberStyle { punctuation, certainty, .. } = self.number_style(&roles);
        roles.extend((self.extra_cell == Some(ExtraCell::Empty)).then_some(Role::Empty));
        let Self { tuning, mut chunks, schema, options, numeric_header, blank_above, .. } = *self;
        chunks.pending.step = tuning.chunk_len;
        let not_a_number = if schema.is_headed_by_plot_command() {
            "is not a number; if lines that start with @ are comments, pass --comment @ --comment '#'"
        } else if schema.header.is_some() {
            "is not a number; name a fill value with --missing, choose columns with -c, or pass \
             over lines with --skip-rows or --skip-footer"
        } else {
            "is not a number; pass --header if the first row is one, name a fill value with \
             --missing, choose columns with -c, or pass over lines with --skip-rows or --skip-footer"
        };
        let rows = RowDecoder {
            dialect: chunks.dialect.clone(),
            schema,
            roles,
            cells: CellReader {
                not_a_number,
                ..CellReader::with_punctuation(punctuation, &options, format)
            },
            certainty,
            first_line: chunks.pending.line,
            blank_above,
            numeric_header: numeric_header.map(|text| Finder::new(&text).into_owned()),
            fast_path: tuning.fast_path,
        };
        Ok(Pipeline::new(chunks, rows, options.threads))
    }
}
