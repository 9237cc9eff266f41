//! One of a file's first rows, and what it could be: a title, a header or data.

use std::collections::HashSet;

use super::amount;
use super::cell::{self, Punctuation};
use super::splitter::Splitter;
use crate::table::MAX_COLUMNS;
use crate::{InputOptions, select};

/// A row that is not blank and not a comment.
pub struct Row<'a> {
    /// Where it starts in the text.
    pub start: usize,
    pub text: &'a [u8],
    pub cells: Vec<Vec<u8>>,
}

impl<'a> Row<'a> {
    pub fn new(start: usize, text: &'a [u8], splitter: &mut Splitter) -> Self {
        let cells = splitter.split(text, MAX_COLUMNS + 1).into_iter().map(Vec::from).collect();
        Self { start, text, cells }
    }

    /// Only numbers lose their flags, since the row may be the header.
    pub fn without_flags(mut self, flags: &str) -> Self {
        for cell in self.cells.iter_mut().filter(|_| !flags.is_empty()) {
            let bare = amount::without_flags(cell, flags);
            if cell::is_quantity(bare) {
                *cell = bare.into();
            }
        }
        self
    }

    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn names(&self) -> Vec<String> {
        self.cells.iter().map(|name| String::from_utf8_lossy(name).into_owned()).collect()
    }

    pub fn has_named_column(&self, options: &InputOptions) -> bool {
        select::has_any(&self.names(), &options.named)
    }

    /// Whether the row starts as a comment does, though a header or a label may too.
    pub fn is_tagged(&self) -> bool {
        match self.text.trim_ascii() {
            [b'#', next, ..] => next.is_ascii_alphabetic() && !is_spreadsheet_error(&self.cells[0]),
            [b'%' | b'!', rest @ ..] | [b'/', b'/', rest @ ..] => !cell::starts_like_number(rest),
            _ => false,
        }
    }

    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    pub fn has_number(&self) -> bool {
        self.cells.iter().any(|cell| cell::is_quantity(cell) || Punctuation::POINT.is_number(cell))
    }

    /// Whether the row's numbers could name columns: no two are equal, and they are all counts or
    /// stand beside a label. A lone number must be a year, or the 0 that pandas gives a series.
    pub fn may_name_columns(&self) -> bool {
        let numbers: Vec<_> = self.cells.iter().filter(|cell| cell::is_quantity(cell)).collect();
        let count = |cell: &[u8]| str::from_utf8(cell).ok()?.parse::<u64>().ok();
        match numbers[..] {
            [] => false,
            [lone] => matches!(count(lone), Some(0 | 1800..2200)),
            _ => {
                let are_counts = numbers.iter().all(|cell| count(cell).is_some());
                numbers.iter().collect::<HashSet<_>>().len() == numbers.len()
                    && (are_counts || !cell::is_quantity(&self.cells[0]))
            }
        }
    }

    pub fn has_only_years(&self) -> bool {
        let is_year = |cell: &Vec<u8>| matches!(cell[..], [b'1' | b'2', _, _, b'0'..=b'9']);
        self.may_name_columns() && self.cells.iter().filter(|it| cell::is_quantity(it)).all(is_year)
    }

    /// Whether the row has numbers that could name columns, and the user asks for one of its cells
    /// by a name that cannot be a column's number.
    pub fn is_named_header(&self, options: &InputOptions) -> bool {
        let is_position = |name: &String| {
            name.parse::<usize>().is_ok_and(|it| (1..=self.cells.len()).contains(&it))
        };
        let names: Vec<_> = options.named.iter().filter(|it| !is_position(it)).cloned().collect();
        options.text.header.is_none()
            && !names.is_empty()
            && self.may_name_columns()
            && select::has_any(&self.names(), &names)
    }

    /// An empty cell may head a column of row labels, as pandas and R write them.
    pub fn may_be_header(&self, options: &InputOptions) -> bool {
        let is_data = |cell: &Vec<u8>| {
            !cell.is_empty() && cell::is_missing(cell)
                || cell::starts_like_number(cell)
                || is_spreadsheet_error(cell)
                || matches!(&cell[..], b"None" | b"Null" | b"<NA>")
                || options.is_named_missing(cell)
        };
        let is_name = |cell: &Vec<u8>| cell.iter().any(|byte| !b"-.?*#".contains(byte));
        let by_content = || {
            self.cells.iter().any(is_name) && !self.has_number() && !self.cells.iter().any(is_data)
        };
        // This is how pandas saves an array.
        let is_numbered = || match &self.cells[..] {
            [corner, names @ ..] => corner.is_empty() && cell::count_from_zero(names),
            [] => false,
        };
        options.text.header.unwrap_or_else(|| {
            by_content() || options.is_matrix && is_numbered() || self.is_named_header(options)
        })
    }
}

/// Such as `#N/A`, `#DIV/0!` and `#NAME?`, in any language.
fn is_spreadsheet_error(cell: &[u8]) -> bool {
    match cell {
        [b'#', word @ .., b'!' | b'?'] => !word.iter().any(u8::is_ascii_lowercase),
        _ => cell.starts_with(b"#N/") || cell == b"#NV",
    }
}
