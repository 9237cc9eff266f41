//! Where rows and cells end.

use std::ops::Range;

use csv_core::{ReadRecordResult, ReaderBuilder, Terminator};
use memchr::{memchr, memchr2, memchr3, memrchr};

/// As the delimiter, this stands for any run of spaces and tabs.
pub const SPACES: u8 = b' ';

/// As the quote, this stands for no quoting. No text matches it, since NUL bytes are refused.
pub const NO_QUOTE: u8 = 0;

#[derive(Clone)]
pub struct Dialect {
    /// A file of one column may have the newline here, so that nothing splits a row.
    pub delimiter: u8,
    /// LF, or CR where that stands alone. The CR of a CRLF is trimmed like a space.
    pub newline: u8,
    pub quote: u8,
    pub comment: Option<Vec<u8>>,
}

#[derive(Clone, Copy)]
pub enum BadQuote {
    Unclosed,
    /// Text follows the closing quote, which is how a stray quote that swallowed rows shows.
    Trailing,
}

/// CR if the first line end outside quotes is one that stands alone, else LF.
pub fn newline(text: &[u8], quote: u8) -> u8 {
    let is_end = |at: &usize| b"\r\n".contains(&text[*at]);
    let mut quoted = false;
    let outside_quotes = (0..text.len()).find(|at| {
        quoted ^= text[*at] == quote;
        !quoted && is_end(at)
    });
    let Some(at) = outside_quotes.or_else(|| (0..text.len()).find(is_end)) else { return b'\n' };
    if text[at..].iter().find(|&&byte| byte != b'\r') == Some(&b'\n') { b'\n' } else { b'\r' }
}

impl Dialect {
    #[inline(always)]
    pub fn is_delimiter(&self, byte: u8) -> bool {
        byte == self.delimiter || byte == b'\t' && self.delimiter == SPACES
    }

    pub fn is_comment(&self, row: &[u8]) -> bool {
        self.comment.as_ref().is_some_and(|mark| row.trim_ascii_start().starts_with(mark))
    }

    /// A lone `""` is not blank: it is how a file of one column writes a missing value.
    pub fn is_blank(&self, row: &[u8]) -> bool {
        let row = row.strip_suffix(&[self.newline]).unwrap_or(row);
        row.split(|&byte| self.is_delimiter(byte)).all(|cell| trim(cell).is_empty())
            && (!row.contains(&self.quote) || row.iter().any(|&byte| self.is_delimiter(byte)))
    }

    /// The length of the first line, with its newline.
    pub fn line_len(&self, text: &[u8]) -> usize {
        memchr(self.newline, text).map_or(text.len(), |end| end + 1)
    }

    pub fn count_lines(&self, text: &[u8]) -> u64 {
        memchr::memchr_iter(self.newline, text).count() as u64
    }

    /// The length of the first row, with its newline. A quoted cell may hold more newlines.
    pub fn row_len(&self, text: &[u8]) -> Result<usize, BadQuote> {
        if self.comment.is_some() && self.is_comment(&text[..self.line_len(text)]) {
            return Ok(self.line_len(text));
        }
        let mut at = 0;
        while let Some(offset) = memchr2(self.newline, self.quote, &text[at..]) {
            at += offset + 1;
            if text[at - 1] == self.newline {
                return Ok(at);
            }
            if at == 1 || self.is_delimiter(text[at - 2]) {
                at += self.quoted_len(&text[at..])?;
            }
        }
        Ok(text.len())
    }

    /// The length of a quoted cell, from after its opening quote to after its closing one.
    fn quoted_len(&self, text: &[u8]) -> Result<usize, BadQuote> {
        let mut at = 0;
        loop {
            at += memchr(self.quote, &text[at..]).ok_or(BadQuote::Unclosed)? + 1;
            if text.get(at) != Some(&self.quote) {
                break;
            }
            at += 1;
        }
        let ends = |byte| self.is_delimiter(byte) || byte == self.newline;
        match text[at..].iter().find(|&&byte| ends(byte) || !byte.is_ascii_whitespace()) {
            Some(&byte) if !ends(byte) => Err(BadQuote::Trailing),
            _ => Ok(at),
        }
    }

    /// The rows in order. A bad quote ends its row at the line's end, for the reader to report.
    pub fn rows<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
        let mut at = 0;
        std::iter::from_fn(move || {
            let rest = Some(&text[at..]).filter(|rest| !rest.is_empty())?;
            let start = at;
            at += match self.row_len(rest) {
                Ok(len) => len,
                Err(BadQuote::Unclosed) => rest.len(),
                Err(BadQuote::Trailing) => self.line_len(rest),
            };
            Some(start..at)
        })
    }

    /// The rows from last to first. Only text with quotes has to be scanned from its start.
    pub fn rows_back<'a>(&'a self, text: &'a [u8]) -> Box<dyn Iterator<Item = Range<usize>> + 'a> {
        match memchr(self.quote, text) {
            Some(_) => Box::new(self.rows(text).collect::<Vec<_>>().into_iter().rev()),
            None => Box::new(self.lines_back(text)),
        }
    }

    /// The rows from the last backwards, until one has a quoted cell that spans lines. Unlike
    /// [`rows_back`](Self::rows_back), this never scans the text from its start.
    pub fn last_rows<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
        let quotes =
            |line: &Range<usize>| memchr::memchr_iter(self.quote, &text[line.clone()]).count();
        self.lines_back(text).take_while(move |line| quotes(line) % 2 == 0)
    }

    fn lines_back<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
        let mut start = text.len();
        std::iter::from_fn(move || {
            let end = start;
            start = memrchr(self.newline, &text[..end.checked_sub(1)?]).map_or(0, |at| at + 1);
            Some(start..end)
        })
    }

    /// Takes a cell that needs no unescaping and stays on its line from the start of `text`, and
    /// gives what follows it.
    #[inline]
    pub fn plain_cell<'a>(&self, text: &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
        if let Some(inside) = text.strip_prefix(&[self.quote]) {
            let (cell, rest) = inside.split_at(memchr2(self.quote, self.newline, inside)?);
            return Some((cell, rest.strip_prefix(&[self.quote])?));
        }
        let other = if self.delimiter == SPACES { b'\t' } else { self.delimiter };
        Some(text.split_at(memchr3(self.delimiter, other, self.newline, text)?))
    }
}

/// Splits rows into unquoted, trimmed cells.
pub struct Splitter {
    /// Slow to build, and needed only for a row with quotes.
    reader: Option<csv_core::Reader>,
    dialect: Dialect,
    row: Vec<u8>,
    text: Vec<u8>,
    ends: Vec<usize>,
}

impl Splitter {
    pub fn new(dialect: &Dialect) -> Self {
        let (reader, row, text, ends) = Default::default();
        Self { reader, dialect: dialect.clone(), row, text, ends }
    }

    /// The cells of one row: at least one, and at most `limit`.
    pub fn split(&mut self, row: &[u8], limit: usize) -> Vec<&[u8]> {
        let Dialect { delimiter, quote, .. } = self.dialect;
        let spaces = delimiter == SPACES;
        let row = row.strip_suffix(&[self.dialect.newline]).unwrap_or(row);
        let row = if spaces { row.trim_ascii() } else { row };
        // The leading NUL is an empty row. The CSV reader skips it, and then no longer looks for a
        // byte-order mark.
        self.row.clear();
        self.row.push(0);
        if spaces {
            self.copy_with_single_spaces(row);
        } else {
            self.row.extend(row.iter().map(visible));
        }
        self.row.push(0);
        let row = &self.row[1..self.row.len() - 1];
        if !row.contains(&quote) {
            return row.split(|&byte| byte == delimiter).take(limit).map(trim).collect();
        }
        // Rows come one at a time without their newline, so NUL, which text lacks, can end them.
        let reader = self.reader.get_or_insert_with(|| {
            ReaderBuilder::new()
                .delimiter(delimiter)
                .quote(quote)
                .terminator(Terminator::Any(0))
                .build()
        });
        self.text.resize(self.row.len(), 0);
        self.ends.resize(limit.min(self.row.len()), 0);
        let (result, _, _, count) = reader.read_record(&self.row, &mut self.text, &mut self.ends);
        if result != ReadRecordResult::Record {
            reader.reset();
        }
        if count == 0 {
            return vec![trim(row)];
        }
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        starts.zip(&self.ends[..count]).map(|(start, &end)| trim(&self.text[start..end])).collect()
    }

    /// Makes each run of spaces and tabs between cells one delimiter.
    fn copy_with_single_spaces(&mut self, mut row: &[u8]) {
        while !row.is_empty() {
            let quoted = row
                .strip_prefix(&[self.dialect.quote])
                .and_then(|it| self.dialect.quoted_len(it).ok());
            let mut len = quoted.map_or(0, |len| len + 1);
            len += memchr2(b' ', b'\t', &row[len..]).unwrap_or(row.len() - len);
            self.row.extend(row[..len].iter().map(visible));
            row = skip_spaces(&row[len..]);
            self.row.extend((!row.is_empty()).then_some(SPACES));
        }
    }
}

fn visible(byte: &u8) -> u8 {
    if *byte == 0 { b'?' } else { *byte }
}

#[inline(always)]
pub fn skip_spaces(mut text: &[u8]) -> &[u8] {
    while let [b' ' | b'\t', rest @ ..] = text {
        text = rest;
    }
    text
}

/// Drops white space of any width, the byte-order mark that joining files leaves inside, and the
/// quotes of a cell typed as `a, "b"`.
#[inline]
pub fn trim(cell: &[u8]) -> &[u8] {
    match cell {
        [b'#'..=b'~', .., b'#'..=b'~'] => cell,
        _ => trim_slowly(cell),
    }
}

fn trim_slowly(mut cell: &[u8]) -> &[u8] {
    loop {
        cell = match cell.trim_ascii() {
            [b'"', rest @ .., b'"'] | [0xEF, 0xBB, 0xBF, rest @ ..] => rest,
            // U+00A0, and then U+2000 to U+200F and U+202F.
            [0xC2, 0xA0, rest @ ..] | [rest @ .., 0xC2, 0xA0] => rest,
            [0xE2, 0x80, 0x80..=0x8F | 0xAF, rest @ ..]
            | [rest @ .., 0xE2, 0x80, 0x80..=0x8F | 0xAF] => rest,
            trimmed => return trimmed,
        };
    }
}
