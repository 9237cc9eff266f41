//! Works out from a file's first rows its delimiter, its header, and what stands above that.

use std::collections::HashSet;

use exacta_engine::message::{counted, quoted};
use exacta_engine::{Result, refuse};

use super::cell::{self, Punctuation};
use super::dialect::{Dialect, SPACES};
use super::header_width::{self, ExtraCell};
use super::splitter::Splitter;
use super::{amount, split_numbers, units};
use crate::table::MAX_COLUMNS;
use crate::{InputOptions, select};

/// How many rows are examined to find the delimiter and the titles.
const SAMPLE_ROWS: usize = 100;

/// A row that is not blank and not a comment.
pub struct Row<'a> {
    /// Where it starts in the text.
    pub start: usize,
    pub text: &'a [u8],
    pub cells: Vec<Vec<u8>>,
}

impl<'a> Row<'a> {
    fn new(start: usize, text: &'a [u8], splitter: &mut Splitter) -> Self {
        let cells = splitter.split(text, MAX_COLUMNS + 1).into_iter().map(Vec::from).collect();
        Self { start, text, cells }
    }

    /// Only numbers lose their flags, since the row may be the header.
    fn without_flags(mut self, flags: &str) -> Self {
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
    fn may_name_columns(&self) -> bool {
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

/// A line that is a comment above the data: `# note` or a rule of them, not `#1042` or `#N/A`.
fn is_remark(line: &[u8]) -> bool {
    match line.trim_ascii() {
        [b'#'] | [b'#', b' ' | b'!', ..] => true,
        [b'#', b'#', rest @ ..] => rest.iter().any(|&byte| byte != b'#') || rest.len() > 20,
        _ => false,
    }
}

fn is_comment(line: &[u8], dialect: &Dialect) -> bool {
    dialect.is_comment(line) || dialect.comments.is_empty() && is_remark(line)
}

/// The length of the blank lines and comments at the start of a file.
pub fn preamble_len(text: &[u8], dialect: &Dialect) -> usize {
    let lines = text.split_inclusive(|&byte| byte == dialect.newline);
    lines
        .take_while(|line| line.trim_ascii().is_empty() || is_comment(line, dialect))
        .map(<[u8]>::len)
        .sum()
}

/// A comment as the row that it would be without its mark. `numpy.savetxt` leaves its header as
/// it is given, so spaces may stand in place of the delimiter.
pub fn uncommented<'a>(comment: &'a [u8], dialect: &Dialect, width: usize) -> Row<'a> {
    let comment = comment.trim_ascii();
    let unmarked = dialect.after_comment_mark(comment).or(comment.strip_prefix(b"#"));
    let text = unmarked.unwrap_or(comment).trim_ascii();
    let split = |delimiter| {
        Row::new(0, text, &mut Splitter::new(&Dialect { delimiter, ..dialect.clone() }))
    };
    Some(split(dialect.delimiter))
        .filter(|row| row.cells.len() == width)
        .unwrap_or_else(|| split(SPACES))
}

/// The length of the comments under a header. A comment that would also be a valid row is read as a
/// row.
pub fn subheading_len(text: &[u8], dialect: &Dialect, width: usize) -> usize {
    let mut splitter = Splitter::new(dialect);
    let mut is_row = |line| {
        let cells = splitter.split(line, width + 1);
        cells.len() == width && cells.into_iter().any(cell::is_quantity)
    };
    let lines = text.split_inclusive(|&byte| byte == dialect.newline);
    lines.take_while(|line| is_comment(line, dialect) && !is_row(line)).map(<[u8]>::len).sum()
}

pub fn sample<'a>(text: &'a [u8], dialect: &Dialect) -> Vec<Row<'a>> {
    let mut splitter = Splitter::new(dialect);
    let rows = dialect.rows(text).map(|row| (row.start, &text[row]));
    rows.filter(|(_, row)| !dialect.is_blank(row) && !dialect.is_comment(row) && !is_remark(row))
        .take(SAMPLE_ROWS)
        .map(|(start, text)| Row::new(start, text, &mut splitter).without_flags(&dialect.flags))
        .collect()
}

/// The first row with a number, but for comments and a title such as `Report for 2024`.
pub fn first_numbers(rows: &[Row]) -> Option<usize> {
    let mut numbered = (0..rows.len()).filter(|&index| rows[index].has_number());
    let first = numbered.clone().next()?;
    let is_prose = !cell::is_quantity(&rows[first].cells[0])
        && rows.get(first + 1).is_some_and(|next| !next.has_number());
    let is_title = |index: usize| rows[index].is_tagged() || index == first && is_prose;
    numbered.find(|&index| !is_title(index)).or(Some(first))
}

/// The top of a table.
pub struct Top<'a> {
    titles: Vec<Row<'a>>,
    /// The header, or else the first row of data.
    pub first: Row<'a>,
    pub is_header: bool,
    pub extra_cell: Option<ExtraCell>,
    /// The row of units under the header.
    pub units: Option<Row<'a>>,
    /// Every row is like `1,5`, which is taken as two cells.
    may_be_decimals: bool,
}

impl Top<'_> {
    /// Whether a comment above data with no header may name the columns, as `numpy.savetxt` writes
    /// it. Unless the user asks for one of them, it cannot be told from a remark of as many words.
    pub fn may_be_headed_by(&self, comment: &Row, options: &InputOptions) -> bool {
        !self.is_header
            && comment.cells.len() == self.first.cells.len()
            && comment.may_be_header(options)
    }

    pub fn has_titles(&self) -> bool {
        !self.titles.is_empty()
    }

    /// What the user may want to have read otherwise.
    pub fn notes(&self, comment: &Row, all: &InputOptions) -> Vec<String> {
        let (mut notes, options) = (Vec::new(), &all.text);
        let row = quoted(self.first.text.trim_ascii());
        if options.comments.is_empty()
            && !self.is_header
            && comment.cells.len() == self.first.cells.len()
            && comment.cells.iter().all(|cell| cell::is_quantity(cell))
        {
            notes.push(format!("skipped the numbers {} in a comment", quoted(comment.text)));
        }
        if let Some(title) = self.titles.first() {
            let lines = counted(self.titles.len(), "title line");
            notes.push(format!("skipped {lines}: {}", quoted(title.text.trim_ascii())));
        }
        if self.may_be_decimals {
            notes
                .push(format!("read {row} as two cells; pass --decimal-comma if it is one number"));
        }
        if options.header.is_none()
            && (self.first.is_named_header(all) || !self.is_header && self.first.may_name_columns())
            && !self.may_be_headed_by(comment, all)
        {
            notes.push(match self.is_header {
                true => format!("read {row} as the header, since it has a name that was asked for"),
                false => format!("read {row} as data; pass --header if it names the columns"),
            });
        }
        match self.extra_cell {
            Some(ExtraCell::RowName) if !options.row_names => notes.push(
                "the header is one cell short, so read each row's first cell as its name; \
                 --row-names says so"
                    .into(),
            ),
            Some(ExtraCell::Empty) => notes.push("ignored the delimiter that ends each row".into()),
            Some(ExtraCell::RowName) | None => {}
        }
        if let Some(units) = &self.units {
            notes.push(format!("skipped a row of units: {}", quoted(units.text.trim_ascii())));
        }
        notes
    }
}

/// `None` if there are no rows.
pub fn top<'a>(
    text: &'a [u8],
    dialect: &Dialect,
    options: &InputOptions,
) -> Result<Option<Top<'a>>> {
    let mut rows = sample(text, dialect);
    if rows.is_empty() {
        return Ok(None);
    }
    let preamble = preamble_rows(&rows, options);
    let fitted = header_width::fit(&mut rows[preamble..], dialect, options);
    let titles = preamble + count_titles(&rows[preamble..], options);
    let extra_cell = fitted.filter(|it| it.0 == rows[titles].start).map(|(_, extra)| extra);
    let is_header = rows[titles].may_be_header(options);
    if let Some(years) = first_years(&rows[titles..])
        && years.cells.len() > rows[titles].cells.len() + 1
    {
        refuse!(
            "the row is narrower than {} below it; pass --header if that names the columns, or \
             else --skip-rows",
            quoted(years.text.trim_ascii())
        );
    }
    let may_be_decimals = !is_header
        && options.text.delimiter.is_none()
        && split_numbers::check(&rows[titles..], dialect, options)?;
    let has_units = is_header && units::follow_header(&rows[titles..], options);
    let mut table = rows.split_off(titles).into_iter();
    let (first, units) = (table.next(), table.next().filter(|_| has_units));
    Ok(first.map(|first| Top {
        titles: rows,
        first,
        is_header,
        extra_cell,
        units,
        may_be_decimals,
    }))
}

/// The first row with numbers, if they are all years.
fn first_years<'a>(rows: &'a [Row<'a>]) -> Option<&'a Row<'a>> {
    rows.iter().find(|row| row.has_number()).filter(|row| row.has_only_years())
}

/// How many rows, with numbers among them, stand above a header that has a name the user asks for.
/// A statement starts so, with lines such as `Balance;120,50`. Each must be narrower than the header.
pub fn preamble_rows(rows: &[Row], options: &InputOptions) -> usize {
    let is_header = |row: &Row| row.has_named_column(options) && row.may_be_header(options);
    let found = rows.iter().position(is_header).filter(|&index| {
        let (above, header) = (&rows[..index], &rows[index]);
        let has_gap = above.last().is_some_and(|row| row.end() < header.start);
        let is_narrower = |row: &Row| {
            row.cells.len() < header.cells.len() || has_gap && row.filled() < header.filled()
        };
        (!header.has_number() || header.has_only_years())
            && above.iter().any(Row::has_number)
            && above.iter().all(is_narrower)
    });
    found.unwrap_or(0)
}

/// How many rows stand above the table.
fn count_titles(rows: &[Row], options: &InputOptions) -> usize {
    let numbers = first_numbers(rows);
    let data = numbers.unwrap_or(rows.len() - 1);
    let width = rows[data].cells.len();
    let fits_header = |row: &Row| row.cells.len() == width && row.may_be_header(options);
    let has_gap_after = |index: usize| {
        let [row, next, ..] = &rows[index..] else { return false };
        next.start > row.end() || row.filled() == 0 || next.filled() == 0
    };

    // Rows that start like comments are comments, unless their first column may hold labels such as
    // `#a`.
    let tagged = rows[..data].iter().take_while(|row| row.is_tagged()).count();
    let under = &rows[tagged];
    let no_labels =
        cell::is_quantity(&under.cells[0]) || under.filled() == width && fits_header(under);
    let is_title = |&index: &usize| {
        let (row, next) = (&rows[index], &rows[index + 1]);
        let heads_numbers = index + 1 == data && fits_header(row);
        let is_comment = index < tagged && no_labels && !heads_numbers;
        // A row that is as wide as the table needs empty cells or a gap to tell it from a header.
        let apart = match row.filled() {
            0 | 1 => width > 1 || has_gap_after(index),
            _ => has_gap_after(index) && !has_gap_after(index + 1),
        };
        is_comment || row.cells.len() != width || apart && !row.has_number() && !next.has_number()
    };
    let most = (0..data).take_while(is_title).count();

    // Other rows are titles only if a header follows them. Else they may be data, or a bad header.
    let comments = most.min(tagged);
    let by_shape =
        (comments..=most).rev().find(|&index| numbers.is_some() && fits_header(&rows[index]));
    let is_named = |&index: &usize| {
        let row = &rows[index];
        fits_header(row) && !row.has_number() && row.has_named_column(options)
    };
    let by_name = by_shape.into_iter().chain(0..data).find(is_named);
    by_name.or(by_shape).unwrap_or(comments)
}
