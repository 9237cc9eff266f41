//! Reads the rows of a chunk into columns: the plain ones by the fast path, and the rest here.

use exacta_engine::Result;
use exacta_engine::message::quoted;
use memchr::memmem::Finder;

use super::cell;
use super::dialect::Dialect;
use super::evidence::Certainty;
use super::plain::PlainRowParser;
use super::row_faults::{Fault, RowResult, describe};
use super::splitter::Splitter;
use super::terms::CellReader;
use crate::block::RowBlock;
use crate::findings::Footer;
use crate::pipeline::{Chunk, ChunkDecoder};
use crate::schema::{Role, Schema, count_read};
use crate::table::MAX_COLUMNS;

pub struct RowDecoder {
    pub dialect: Dialect,
    pub schema: Schema,
    pub roles: Vec<Role>,
    pub cells: CellReader,
    pub certainty: Certainty,
    /// The number of the first line of data, and how many blank lines were skipped above it.
    pub first_line: u64,
    pub blank_above: usize,
    /// Finds the text of a header of numbers, which would otherwise pass for data if it came again.
    pub numeric_header: Option<Finder<'static>>,
    pub fast_path: bool,
}

impl ChunkDecoder for RowDecoder {
    fn decode(&self, chunk: &mut Chunk, block: &mut RowBlock) -> Result<()> {
        block.reset(count_read(&self.roles));
        block.reset_keys(&self.roles);
        let (text, is_first) = (chunk.data.bytes(), chunk.start == self.first_line);
        let watch_marks = self.watches_marks(text, is_first);
        if self.certainty != Certainty::Given {
            block.findings.marks.read.resize(block.columns.len(), Default::default());
            block.findings.marks.semicolons = self.dialect.delimiter == b';';
        }
        block.findings.blanks.skip(if is_first { self.blank_above } else { 0 }, 0);
        let plain = PlainRowParser {
            dialect: &self.dialect,
            roles: &self.roles,
            cells: &self.cells,
            watch_marks,
        };
        let mut splitter = Splitter::new(&self.dialect);
        let (mut at, mut plain_end) = (0, 0);
        // Lines are counted only up to a row that takes the general path.
        let (mut line, mut counted) = (chunk.start, 0);
        loop {
            if plain_end <= at {
                plain_end = self.plain_end(text, at);
            }
            if self.fast_path && at < plain_end {
                at = plain_end - plain.rows(&text[at..plain_end], block).len();
            }
            if at == text.len() {
                break;
            }
            line += self.dialect.count_lines(&text[counted..at]);
            counted = at;
            at += self.general_row(&text[at..], line, &plain, &mut splitter, block);
        }
        block.refusals.last_line = chunk.last_line;
        block.findings.blanks.skip(chunk.blank_below, block.rows);
        block.findings.blanks.rows = block.rows as u64;
        let line = |at: usize| chunk.start + self.dialect.count_lines(&text[..at]);
        if chunk.last
            && let Some(row) = self.dialect.rows_back(text).next()
        {
            self.refuse_total(&text[row.clone()], line(row.start), &mut splitter, block);
        }
        if self.may_have_total() && block.refusals.is_empty() {
            block.findings.footer = self.footer(text, block, &mut splitter, line);
        }
        Ok(())
    }
}

impl RowDecoder {
    /// Whether to record a chunk's decimal marks. Unless an option names the mark, those of the
    /// first chunk are always needed, to check other files against.
    fn watches_marks(&self, text: &[u8], is_first: bool) -> bool {
        match self.certainty {
            Certainty::Given => false,
            Certainty::Proven => is_first,
            Certainty::Assumed => self.dialect.delimiter == b';' || text.contains(&b'.'),
        }
    }

    /// How far the fast path may go. It would not see an escape, a header that comes again, or the
    /// zeros that a crash can leave in place of rows.
    fn plain_end(&self, text: &[u8], from: usize) -> usize {
        let special = memchr::memchr2(0, self.dialect.escape.unwrap_or(0), &text[from..]);
        let end = special.map_or(text.len(), |offset| from + offset);
        self.next_header(&text[..end], from).unwrap_or(end)
    }

    /// Where a line next starts with the text of a header of numbers.
    fn next_header(&self, text: &[u8], from: usize) -> Option<usize> {
        let header = self.numeric_header.as_ref()?;
        // A byte-order mark is left inside when files are joined.
        let is_edge =
            |byte: Option<&u8>| byte.is_none_or(|it| it.is_ascii_whitespace() || *it == 0xBF);
        let mut places = header.find_iter(text.get(from..)?).map(|offset| from + offset);
        places
            .find(|&at| is_edge(text[..at].last()) && is_edge(text.get(at + header.needle().len())))
    }

    /// Reads or refuses the first row of `text`, and gives its length.
    fn general_row(
        &self,
        text: &[u8],
        line: u64,
        plain: &PlainRowParser,
        splitter: &mut Splitter,
        block: &mut RowBlock,
    ) -> usize {
        let (row, mut read) = match self.dialect.row_len(text) {
            Ok(len) => (&text[..len], Ok(Vec::new())),
            Err(bad) => {
                let words = describe(bad, &text[..self.dialect.line_len(text)]);
                let row = self.dialect.rows(text).next().unwrap_or_default();
                (&text[row], Err(Fault { kind: "quote", words }))
            }
        };
        if read.is_ok() {
            read = self.read_row(row, line, plain, splitter, block);
        }
        // A row of totals explains its own faults, such as the empty cells beside its label.
        if read.as_ref().is_ok_and(Vec::is_empty) || self.refuse_total(row, line, splitter, block) {
            return row.len();
        }
        match read {
            Err(Fault { kind, words }) => {
                block.refusals.add(line, kind, || format!("line {line}: {words}"))
            }
            Ok(bad_cells) => bad_cells.into_iter().for_each(|(index, why)| {
                block.refusals.add(line, &why, || {
                    let cell = quoted(splitter.split(row, index + 1)[index]);
                    format!("line {line}, column {}: {cell} {why}", self.column_label(index))
                })
            }),
        }
        row.len()
    }

    /// Gives the index of each cell that cannot be read, and why.
    fn read_row(
        &self,
        row: &[u8],
        line: u64,
        plain: &PlainRowParser,
        splitter: &mut Splitter,
        block: &mut RowBlock,
    ) -> RowResult<Vec<(usize, String)>> {
        let (width, mut bad_cells) = (self.roles.len(), Vec::new());
        if row.contains(&0) {
            let words = "the row holds NUL bytes; the file is damaged, or is not text".into();
            return Err(Fault { kind: "NUL", words });
        }
        if self.dialect.is_comment(row) {
            return self.check_comment(row).map(|()| bad_cells);
        }
        let cells = splitter.split(row, MAX_COLUMNS + 1);
        if width > 1 && cells.iter().all(|cell| cell.is_empty()) {
            block.findings.blanks.skip(1, block.rows);
            return Ok(bad_cells);
        }
        if cells.len() != width {
            return Err(Fault { kind: "ragged", words: self.ragged(row, line, cells.len()) });
        }
        if let Some(doubt) = self.check_quotes(row)?.or(self.check_repeated_header(&cells)?) {
            block.findings.doubt(doubt, line);
        }
        let RowBlock { columns, keys, findings, changes, .. } = block;
        let (mut columns, mut keys) = (columns.iter_mut().enumerate(), keys.iter_mut());
        for (index, (cell, &role)) in cells.into_iter().zip(&self.roles).enumerate() {
            if role != Role::Read {
                plain.record_unread_marks(cell, &mut findings.marks);
            }
            match role {
                Role::Read => {
                    let (slot, column) = columns.next().expect("the roles count it");
                    match self.cells.push(cell, column, changes) {
                        Ok(form) => {
                            plain.record_marks(cell, form, slot, &mut findings.marks);
                            findings.amounts.record(slot, form, cell, || format!("line {line}"));
                        }
                        Err(why) => bad_cells.push((index, why)),
                    }
                }
                Role::Key => keys.next().expect("the roles count it").push(cell),
                Role::Watch if self.is_quantity(cell) && !self.is_missing(cell) => {
                    let why = "is a number in a column that had none; choose columns with -c";
                    bad_cells.push((index, why.into()));
                }
                Role::Empty if !cell.is_empty() => {
                    let why = "stands past the header's last name, where the first rows had \
                               nothing; check --delimiter, or give the column a name";
                    bad_cells.push((index, why.into()));
                }
                Role::Watch | Role::Skip | Role::Empty => {}
            }
        }
        block.rows += usize::from(bad_cells.is_empty());
        Ok(bad_cells)
    }

    pub fn is_quantity(&self, cell: &[u8]) -> bool {
        cell::is_quantity(self.cells.options.text.without_flags(cell))
    }

    pub fn is_missing(&self, cell: &[u8]) -> bool {
        cell::is_missing(cell) || self.cells.options.is_named_missing(cell)
    }

    fn column_label(&self, index: usize) -> String {
        match self.schema.header.as_ref().and_then(|names| names.get(index)) {
            Some(name) => format!("{} ({})", index + 1, quoted(name)),
            None => (index + 1).to_string(),
        }
    }

    /// `--skip-footer 0` says that the last row is data.
    fn may_have_total(&self) -> bool {
        self.cells.options.text.skip_footer != Some(0)
    }

    /// Refuses a row that is labelled as one of totals, and says whether it is.
    fn refuse_total(
        &self,
        row: &[u8],
        line: u64,
        splitter: &mut Splitter,
        block: &mut RowBlock,
    ) -> bool {
        let checked = Footer::refuse_labelled(&splitter.split(row, MAX_COLUMNS), || line);
        let Some(error) = checked.err().filter(|_| self.may_have_total()) else { return false };
        block.refusals.add(line, "total", || error.to_string());
        true
    }

    /// Finds the chunk's last row of numbers. Every chunk does this, since any may turn out to hold
    /// the file's last one.
    fn footer(
        &self,
        text: &[u8],
        block: &RowBlock,
        splitter: &mut Splitter,
        line: impl Fn(usize) -> u64,
    ) -> Footer {
        let format = (!self.cells.options.decimal).then_some(self.cells.format);
        let mut footer = Footer::new(&block.columns, block.rows, format);
        let is_row = |row: &[u8]| !self.dialect.is_blank(row) && !self.dialect.is_comment(row);
        let mut rows = self.dialect.last_rows(text).filter(|row| is_row(&text[row.clone()]));
        if self.roles.len() > block.columns.len()
            && let Some(row) = footer.rows_below().and_then(|below| rows.nth(below))
        {
            footer.label(&splitter.split(&text[row.clone()], MAX_COLUMNS), || line(row.start));
        }
        footer
    }
}
