//! What can be wrong with a row as a whole, and how to say it.

use exacta_engine::message::{counted, quoted};

use super::cell::Punctuation;
use super::dialect::{BadQuote, Dialect, NO_QUOTE, SPACES};
use super::layout;
use super::rows::RowDecoder;
use super::splitter::Splitter;
use crate::findings::Doubt;
use crate::schema::Role;
use crate::select;
use crate::table::MAX_COLUMNS;

pub type RowResult<T> = Result<T, Fault>;

pub struct Fault {
    /// What rows with the same fault share.
    pub kind: &'static str,
    /// The words that follow the number of the line.
    pub words: String,
}

impl RowDecoder {
    /// Refuses a comment that names the columns in another order than the one above the data did.
    pub fn check_comment(&self, row: &[u8]) -> RowResult<()> {
        let Some(above) = self.schema.header.as_ref().or(self.schema.comment_names.as_ref()) else {
            return Ok(());
        };
        let names = layout::uncommented(row, &self.dialect, above.len()).names();
        let is_used = |&index: &usize| matches!(self.roles[index], Role::Read | Role::Key);
        let mut sorted = [above.clone(), names.clone()];
        sorted.iter_mut().for_each(|names| names.sort_unstable());
        if sorted[0] == sorted[1] && select::moved(above, &names, (0..above.len()).filter(is_used))
        {
            let words = format!(
                "the comment {} names the columns in another order; give each table as a file \
                 of its own, and name the columns with -c",
                quoted(row.trim_ascii())
            );
            return Err(Fault { kind: "comment", words });
        }
        Ok(())
    }

    /// Looks for two stray quotes that join the rows between them into one. The sign of that is
    /// that each line would be a valid row alone.
    pub fn check_quotes(&self, row: &[u8]) -> RowResult<Option<Doubt>> {
        if self.dialect.line_len(row) == row.len() || self.cells.options.text.quote.is_some() {
            return Ok(None);
        }
        let unquoted = Dialect { quote: NO_QUOTE, ..self.dialect.clone() };
        let mut splitter = Splitter::new(&unquoted);
        let (mut lines, mut rows) = (0, 0);
        for line in unquoted.rows(row).map(|it| &row[it]).filter(|it| !unquoted.is_blank(it)) {
            let cells = splitter.split(line, self.roles.len() + 1);
            let fits = |(cell, &role): (&&[u8], &Role)| {
                role != Role::Read || self.is_quantity(cell) || self.is_missing(cell)
            };
            lines += 1;
            rows += usize::from(
                cells.len() == self.roles.len() && cells.iter().zip(&self.roles).all(fits),
            );
        }
        if rows >= 2 && rows == lines {
            let words = format!(
                "quotes join {rows} lines that are each a whole row; pass --quote none if quotes \
                 are plain text, or --quote '\"' if this is one row"
            );
            return Err(Fault { kind: "joined", words });
        }
        Ok((rows >= 2).then_some(Doubt::RowsInQuotes))
    }

    /// Refuses a row that repeats the header. If the header is all numbers the row may be data by
    /// chance, so that is only a doubt.
    pub fn check_repeated_header(&self, cells: &[&[u8]]) -> RowResult<Option<Doubt>> {
        let Some(names) = &self.schema.header else { return Ok(None) };
        if !cells.iter().zip(names).all(|(cell, name)| String::from_utf8_lossy(cell) == *name) {
            return Ok(None);
        }
        if cells.iter().all(|cell| Punctuation::POINT.is_number(cell)) {
            return Ok(Some(Doubt::RepeatsHeader));
        }
        let words =
            "the row repeats the header; give each table as a file of its own, or remove the row";
        Err(Fault { kind: "header", words: words.into() })
    }

    pub fn ragged(&self, row: &[u8], line: u64, cells: usize) -> String {
        let remedy = if row.trim_ascii_start().starts_with(b"#") {
            "if it is a comment, pass --comment '#'"
        } else if self.schema.is_headed_by_plot_command() {
            "if lines that start with @ are comments, pass --comment @ --comment '#'"
        } else if self.dialect.escape.is_none() && row.contains(&b'\\') {
            "if its backslashes are escapes, pass --escape '\\'; else check --delimiter and --skip-rows"
        } else if cells > self.roles.len() && self.dialect.delimiter == b',' {
            "if its commas are in numbers, pass --decimal-comma or --thousands ,; else check \
             --delimiter and --skip-rows"
        } else if cells > self.roles.len() && self.dialect.delimiter == SPACES {
            "if its spaces are in numbers, pass --thousands space or --flags; else check --delimiter \
             and --skip-rows"
        } else {
            "the file is ragged or truncated, or needs --delimiter, --skip-rows or --skip-footer"
        };
        if cells > MAX_COLUMNS {
            return format!("the row has more than {MAX_COLUMNS} cells, which is the limit");
        }
        let width = self.roles.len();
        let is_under_header = self.schema.header.is_some() && line == self.first_line;
        let row_names = match is_under_header && cells == width + 1 {
            true => ", or pass --row-names if every row starts with its name",
            false => "",
        };
        let (row, cells) = (quoted(row.trim_ascii()), counted(cells, "cell"));
        format!("{row} has {cells} and the first row has {width}; {remedy}{row_names}")
    }
}

pub fn describe(fault: BadQuote, row: &[u8]) -> String {
    let problem = match fault {
        _ if row.windows(2).any(|pair| pair == b"\\\"") => {
            "has quotes that do not pair up; it needs --escape '\\' only if a backslash makes a quote \
             plain text, and else --quote none"
        }
        BadQuote::Unclosed => {
            "opens a quote that never closes; is the file truncated, or does it need --quote none?"
        }
        BadQuote::Trailing => {
            "has a stray quote, or text after a closing one; check --delimiter, or pass --quote none"
        }
    };
    format!("{} {problem}", quoted(row.trim_ascii()))
}
