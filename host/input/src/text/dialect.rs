//! Where rows and cells end.

use std::ops::Range;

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
    pub escape: Option<u8>,
    /// The marks that start a comment.
    pub comments: Vec<String>,
    /// The characters that may follow a number as flags.
    pub flags: String,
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

    #[inline(always)]
    pub fn is_comment(&self, row: &[u8]) -> bool {
        !self.comments.is_empty() && self.after_comment_mark(row).is_some()
    }

    #[inline(never)]
    pub fn after_comment_mark<'a>(&self, row: &'a [u8]) -> Option<&'a [u8]> {
        self.comments.iter().find_map(|mark| row.trim_ascii_start().strip_prefix(mark.as_bytes()))
    }

    pub fn has_escape(&self, text: &[u8]) -> bool {
        self.escape.is_some_and(|escape| memchr(escape, text).is_some())
    }

    /// Whether the text starts with the escape and a byte that needs one. Before any other byte the
    /// escape is plain text.
    pub fn starts_escaped(&self, text: &[u8]) -> bool {
        let &[first, next, ..] = text else { return false };
        Some(first) == self.escape
            && ([first, self.quote, self.newline].contains(&next) || self.is_delimiter(next))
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
        if !self.comments.is_empty() && self.is_comment(&text[..self.line_len(text)]) {
            return Ok(self.line_len(text));
        }
        let mut at = 0;
        while let Some(offset) = memchr2(self.newline, self.quote, &text[at..]) {
            at += offset + 1;
            if self.is_escaped(text, at - 1) {
                continue;
            }
            if text[at - 1] == self.newline {
                return Ok(at);
            }
            if at == 1 || self.is_delimiter(text[at - 2]) && !self.is_escaped(text, at - 2) {
                at += self.quoted_len(&text[at..])?;
            }
        }
        Ok(text.len())
    }

    /// Whether an odd number of escapes stands before this place.
    #[inline(always)]
    fn is_escaped(&self, text: &[u8], at: usize) -> bool {
        let is_odd =
            |escape| text[..at].iter().rev().take_while(|&&it| it == escape).count() % 2 == 1;
        self.escape.is_some_and(is_odd)
    }

    /// The length of a quoted cell, from after its opening quote to after its closing one.
    pub fn quoted_len(&self, text: &[u8]) -> Result<usize, BadQuote> {
        let mut at = 0;
        loop {
            at += memchr(self.quote, &text[at..]).ok_or(BadQuote::Unclosed)? + 1;
            if self.is_escaped(text, at - 1) {
                continue;
            }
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

    /// The rows from last to first. Only text with quotes or escapes is scanned from its start.
    pub fn rows_back<'a>(&'a self, text: &'a [u8]) -> Box<dyn Iterator<Item = Range<usize>> + 'a> {
        match memchr(self.quote, text).is_some() || self.has_escape(text) {
            true => Box::new(self.rows(text).collect::<Vec<_>>().into_iter().rev()),
            false => Box::new(self.lines_back(text)),
        }
    }

    /// The rows from the last backwards, until one has a quoted cell that spans lines. Unlike
    /// [`rows_back`](Self::rows_back), this scans the text from its start only for escapes.
    pub fn last_rows<'a>(&'a self, text: &'a [u8]) -> Box<dyn Iterator<Item = Range<usize>> + 'a> {
        if self.has_escape(text) {
            return self.rows_back(text);
        }
        let quotes =
            move |line: &Range<usize>| memchr::memchr_iter(self.quote, &text[line.clone()]).count();
        Box::new(self.lines_back(text).take_while(move |line| quotes(line) % 2 == 0))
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
