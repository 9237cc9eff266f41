//! Works out from a file's first rows its header, and what stands above that.

use exacta_engine::message::{counted, quoted};
use exacta_engine::{Result, refuse};

use super::cell::{self};
use super::dialect::{Dialect, SPACES};
use super::header_width::{self, ExtraCell};
use super::row::Row;
use super::splitter::Splitter;
use super::{split_numbers, units};
use crate::InputOptions;

/// How many rows are examined to find the delimiter and the titles.
const SAMPLE_ROWS: usize = 100;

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
