//! The fast path: a plain row is parsed where it lies, in one pass. It declines any other row, and
//! every faulty one, so the general path alone decides what is wrong.

use exacta_core::FormatId;

use super::cell;
use super::dialect::{Dialect, SPACES, skip_spaces, trim};
use super::evidence;
use super::terms::{self, CellReader, EXACT_INTEGERS};
use crate::block::{Changes, RowBlock};
use crate::column::TermColumn;
use crate::digits::{Digits, take_sign};
use crate::findings::{Feature, FileMarks, Findings, Form};
use crate::keys::KeyColumn;
use crate::number_format;
use crate::schema::Role;

pub struct PlainRowParser<'a> {
    pub dialect: &'a Dialect,
    pub roles: &'a [Role],
    pub cells: &'a CellReader,
    /// Whether to record the cells' decimal marks as evidence.
    pub watch_marks: bool,
}

impl PlainRowParser<'_> {
    /// Reads rows up to the first that is not plain, and gives the text from there.
    pub fn rows<'a>(&self, text: &'a [u8], block: &mut RowBlock) -> &'a [u8] {
        let Self { dialect: Dialect { delimiter, comments, flags, .. }, cells, .. } = self;
        let simple = cells.format == FormatId::F64
            && cells.options.missing.is_empty()
            && !cells.punctuation.decimal_comma
            && !self.watch_marks
            && comments.is_empty()
            && flags.is_empty()
            && *delimiter != SPACES;
        match simple && !cells.options.decimal {
            true => self.run::<true>(text, block),
            false => self.run::<false>(text, block),
        }
    }

    /// `SIMPLE` compiles the rarer options away.
    #[inline(never)]
    fn run<'a, const SIMPLE: bool>(&self, mut text: &'a [u8], block: &mut RowBlock) -> &'a [u8] {
        let (columns, keys, mut rows) = (&mut block.columns[..], &mut block.keys[..], block.rows);
        let size = self.cells.options.term_size(self.cells.format);
        if SIMPLE && columns.len() == self.roles.len() {
            while let Some(rest) = self.row_of_numbers(text, columns) {
                (text, rows) = (rest, rows + 1);
            }
            columns.iter_mut().for_each(|column| column.truncate(rows, size));
        }
        while let Some(rest) = self.row::<SIMPLE>(text, columns, keys, &mut block.findings) {
            (text, rows) = (rest, rows + 1);
        }
        columns.iter_mut().for_each(|column| column.truncate(rows, size));
        keys.iter_mut().for_each(|keys| keys.truncate(rows));
        block.rows = rows;
        text
    }

    #[inline(always)]
    fn row<'a, const SIMPLE: bool>(
        &self,
        mut text: &'a [u8],
        columns: &mut [TermColumn],
        keys: &mut [KeyColumn],
        findings: &mut Findings,
    ) -> Option<&'a [u8]> {
        let dialect = self.dialect;
        let spaces = !SIMPLE && dialect.delimiter == SPACES;
        let pass_spaces = |text| if spaces { skip_spaces(text) } else { text };
        if !SIMPLE && dialect.is_comment(text) {
            return None;
        }
        let (mut roles, mut columns, mut keys) =
            (self.roles.iter(), columns.iter_mut().enumerate(), keys.iter_mut());
        while let Some(&role) = roles.next() {
            text = pass_spaces(text);
            // `other_number` records the marks of its own cells.
            let (start, mut slot) = (text, None);
            text = match role {
                Role::Read => {
                    let (index, column) = columns.next()?;
                    match self.ordinary::<SIMPLE>(text, column) {
                        Some(rest) => {
                            slot = Some(index);
                            rest
                        }
                        None => self.other_number(text, index, column, findings)?,
                    }
                }
                Role::Key => {
                    let (cell, rest) = self.text(text)?;
                    keys.next()?.push(cell);
                    rest
                }
                Role::Watch => {
                    let (cell, rest) = self.text(text)?;
                    let cell =
                        if SIMPLE { cell } else { self.cells.options.text.without_flags(cell) };
                    (!cell::is_quantity(cell)).then_some(rest)?
                }
                Role::Skip | Role::Empty => {
                    self.text(text).filter(|(cell, _)| role == Role::Skip || cell.is_empty())?.1
                }
            };
            if !SIMPLE && self.watch_marks {
                let cell = trim(&start[..start.len() - text.len()]);
                match slot {
                    Some(slot) => findings.marks.read[slot].observe(cell),
                    None if role == Role::Read => {}
                    None => self.record_unread_marks(cell, &mut findings.marks),
                }
            }
            if roles.len() > 0 {
                let (&byte, rest) = text.split_first()?;
                text = dialect.is_delimiter(byte).then_some(rest)?;
            }
        }
        self.after_newline(pass_spaces(text))
    }

    /// Takes a cell that was read as evidence on the decimal mark. Grouped digits count in any chunk,
    /// since they can show the mark without holding one.
    pub fn record_marks(&self, cell: &[u8], form: Form, slot: usize, marks: &mut FileMarks) {
        let options = &self.cells.options;
        if (self.watch_marks || form.has(Feature::Grouping))
            && let Some(marks) = marks.read.get_mut(slot)
            && let bare = options.text.without_flags(cell)
            && !options.is_named_missing(cell)
            && !options.is_named_missing(bare)
        {
            evidence::observe_cell(marks, bare);
        }
    }

    #[inline]
    pub fn record_unread_marks(&self, cell: &[u8], marks: &mut FileMarks) {
        let is_number = |mark| Digits::parse_start(cell, mark).is_some_and(|it| it.1.is_empty());
        if self.watch_marks
            && marks.semicolons
            && (is_number(b',') || is_number(b'.'))
            && !self.cells.options.is_named_missing(cell)
        {
            marks.unread.observe(cell);
        }
    }

    /// The commonest row, with no roles to look up.
    #[inline(always)]
    fn row_of_numbers<'a>(
        &self,
        mut text: &'a [u8],
        columns: &mut [TermColumn],
    ) -> Option<&'a [u8]> {
        let (last, others) = columns.split_last_mut()?;
        for column in others {
            text = self.ordinary::<true>(text, column)?.strip_prefix(&[self.dialect.delimiter])?;
        }
        self.after_newline(self.ordinary::<true>(text, last)?)
    }

    #[inline(always)]
    fn after_newline<'a>(&self, text: &'a [u8]) -> Option<&'a [u8]> {
        match text {
            [end, rest @ ..] | [b'\r', end, rest @ ..] if *end == self.dialect.newline => {
                Some(rest)
            }
            _ => None,
        }
    }

    /// A trimmed cell, and what follows it.
    #[inline(never)]
    fn text<'a>(&self, text: &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
        let (cell, rest) = self.dialect.plain_cell(text)?;
        let absent = self.dialect.delimiter == SPACES && cell.trim_ascii().is_empty();
        (!absent).then(|| (trim(cell), rest))
    }

    /// The parser finds the cell's end itself, which saves a pass over the text.
    #[inline(always)]
    fn ordinary<'a, const SIMPLE: bool>(
        &self,
        mut text: &'a [u8],
        column: &mut TermColumn,
    ) -> Option<&'a [u8]> {
        let cells = self.cells;
        while let [b' ', rest @ ..] = text {
            text = rest;
        }
        if !SIMPLE && cells.options.decimal {
            return self.ordinary_decimal(text, column);
        }
        // The parser would branch on the sign, which no processor can predict.
        let (negative, unsigned) = take_sign(text);
        if !matches!(unsigned, [b'.'..=b'9', ..] | [b',', ..]) {
            return None;
        }
        let (magnitude, len) = match !SIMPLE && cells.punctuation.decimal_comma {
            true => self.parse_with_comma(unsigned)?,
            false => fast_float2::parse_partial::<f64, _>(unsigned).ok()?,
        };
        let wide = f64::from_bits(magnitude.to_bits() | u64::from(negative) << 63);
        let (digits, rest) = unsigned.split_at_checked(len)?;
        let format = if SIMPLE { FormatId::F64 } else { cells.format };
        let raw = number_format::narrow(wide, digits, format);
        let is_fill = || cells.fills.iter().any(|&fill| crate::is_fill(wide, fill));
        let is_plain_f64 = SIMPLE || format == FormatId::F64 && cells.fills.is_empty();
        let is_usual = is_plain_f64 && magnitude < EXACT_INTEGERS
            || magnitude <= cells.largest
                && !is_fill()
                && !cells.is_rounded_integer(digits, wide, raw);
        if !is_usual || number_format::underflowed(digits, format, raw) || !self.ends_cell(rest) {
            return None;
        }
        if column.sample.wants(wide) {
            terms::sample(digits, wide, column);
        }
        column.values.push(raw, format.size());
        Some(rest)
    }

    /// Parses a copy in which commas and points have changed places.
    #[inline(always)]
    fn parse_with_comma(&self, text: &[u8]) -> Option<(f64, usize)> {
        let swap = |byte| if matches!(byte, b',' | b'.') { byte ^ (b',' ^ b'.') } else { byte };
        let copy = text.first_chunk::<32>().filter(|_| self.dialect.delimiter != b',')?.map(swap);
        fast_float2::parse_partial(copy).ok()
    }

    #[inline(always)]
    fn ordinary_decimal<'a>(&self, text: &'a [u8], column: &mut TermColumn) -> Option<&'a [u8]> {
        let point = if self.cells.punctuation.decimal_comma { b',' } else { b'.' };
        if point == self.dialect.delimiter || !self.cells.options.missing.is_empty() {
            return None;
        }
        let (digits, rest) = Digits::parse_start(text, point)?;
        (self.ends_cell(rest) && digits.push_to(column).is_ok()).then_some(rest)
    }

    #[inline(always)]
    fn ends_cell(&self, rest: &[u8]) -> bool {
        rest.first()
            .is_some_and(|&next| next == b'\n' || self.dialect.is_delimiter(next) || next == b'\r')
    }

    /// Parses a cell that `ordinary` declined. It declines in turn a value that rounding changed and
    /// the first amount of its form, which the general path must record, and an empty cell, which
    /// may be part of a blank row.
    #[inline(never)]
    fn other_number<'a>(
        &self,
        text: &'a [u8],
        slot: usize,
        column: &mut TermColumn,
        findings: &mut Findings,
    ) -> Option<&'a [u8]> {
        let (cell, rest) = self.text(text).filter(|(cell, _)| !cell.is_empty())?;
        let mut changes = Changes::default();
        let form = self.cells.push(cell, column, &mut changes).ok()?;
        let is_news = form != Form::default() && findings.amounts.is_news(slot, form);
        if is_news || changes != Changes::default() {
            return None;
        }
        self.record_marks(cell, form, slot, &mut findings.marks);
        Some(rest)
    }
}
