//! Takes one row apart.

use csv_core::{ReadRecordResult, ReaderBuilder, Terminator};
use memchr::memchr2;

use super::dialect::{Dialect, SPACES, skip_spaces, trim};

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
        if self.dialect.has_escape(row) {
            self.unescape(row, limit);
            return self.cells(self.ends.len());
        }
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
        self.cells(count)
    }

    fn cells(&self, count: usize) -> Vec<&[u8]> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        starts.zip(&self.ends[..count]).map(|(start, &end)| trim(&self.text[start..end])).collect()
    }

    /// Splits a row with escapes. The CSV reader knows them only inside quotes, and would make `N`
    /// of the missing value `\N`.
    fn unescape(&mut self, mut row: &[u8], limit: usize) {
        let Self { dialect, text, ends, .. } = self;
        text.clear();
        ends.clear();
        while ends.len() < limit {
            let mut is_quoted = row.first() == Some(&dialect.quote);
            row = &row[usize::from(is_quoted)..];
            while let [byte, rest @ ..] = row
                && (is_quoted || !dialect.is_delimiter(*byte))
            {
                let is_quote = is_quoted && *byte == dialect.quote;
                let is_pair = dialect.starts_escaped(row) || is_quote && rest.first() == Some(byte);
                match is_pair {
                    true => text.push(rest[0]),
                    false if is_quote => is_quoted = false,
                    false => text.push(visible(byte)),
                }
                row = &rest[usize::from(is_pair)..];
            }
            ends.push(text.len());
            let [_, rest @ ..] = row else { break };
            row = if dialect.delimiter == SPACES { skip_spaces(rest) } else { rest };
        }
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
