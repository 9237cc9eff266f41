//! Works out a file's delimiter from its first rows.

use exacta_engine::message::{printable, quoted};
use exacta_engine::{Result, refuse};

use super::amount::{self, Amount};
use super::cell::{self, Punctuation};
use super::dialect::{Dialect, SPACES};
use super::layout::{first_numbers, preamble_rows, sample};
use super::row::Row;
use crate::InputOptions;

/// The candidates, in order of preference. The comma is last, since in a file with another of them
/// it may be a decimal comma.
const DELIMITERS: [u8; 4] = *b"\t;|,";

/// The delimiter, or the newline if there is one column. A note says so if another fits as well.
pub fn infer(
    text: &[u8],
    dialect: &Dialect,
    options: &InputOptions,
) -> Result<(u8, Option<String>)> {
    let lines = sample(text, dialect);
    let (words, numbers) =
        lines.split_at(lines.iter().take_while(|line| !line.has_number()).count());
    let is_number = |cell: &[u8]| {
        options.text.punctuation().is_number(cell)
            || cell::is_missing(cell)
            || options.is_named_missing(options.text.without_flags(cell))
    };
    let one_column = !numbers.is_empty()
        && (numbers.iter().all(|line| is_number(&line.cells[0]))
            || is_column_of_amounts(words.last(), numbers, options));
    if !one_column && let Some(found) = splitting_numbers(text, dialect, options)? {
        return Ok(found);
    }
    // A header wider than its rows must show as ragged, and not as one column with a long name.
    let in_header = |byte: &u8| {
        words.first().is_some_and(|line| line.text.contains(byte))
            && !(one_column && holds(numbers, byte))
    };
    Ok((DELIMITERS.into_iter().find(in_header).unwrap_or(dialect.newline), None))
}

fn holds(lines: &[Row], byte: &u8) -> bool {
    lines.iter().any(|line| line.text.trim_ascii().contains(byte))
}

/// Whether each line is one amount, though it may hold commas or spaces, as `1.200,50 €` does.
fn is_column_of_amounts(header: Option<&Row>, lines: &[Row], options: &InputOptions) -> bool {
    let punctuation = options.text.punctuation();
    let is_declared = punctuation != Punctuation::POINT;
    let cells = || lines.iter().map(|line| &line.cells[0][..]);
    let is_cell = |cell: &[u8]| {
        let is_read = |amount: Amount| match is_declared {
            true => amount.to_plain(punctuation).is_some(),
            false => amount.is_readable(),
        };
        Amount::parse(&amount::decode(cell)).is_some_and(is_read)
            || cell::is_missing(cell)
            || options.is_named_missing(cell)
    };
    let has_tab = lines.iter().any(|line| line.text.contains(&b'\t'));
    if has_tab || !cells().all(is_cell) || !options.by.is_empty() {
        return false;
    }
    let has_money = cells().any(amount::is_money);
    let is_separated = holds(lines, &b',') || cells().all(amount::is_spaced_money);
    let Some(header) = header else {
        return has_money && if is_separated { is_declared } else { options.named.is_empty() };
    };
    // The spaces of a name such as `Net pay` part no cells if an option explains the rows.
    let is_explained = is_declared && is_separated && has_money && options.named.is_empty();
    let splits_alike = |byte| holds(std::slice::from_ref(header), &byte) && holds(lines, &byte);
    let is_one_name = !splits_alike(b',') && (is_explained || !splits_alike(b' '));
    (has_money || cells().any(|cell| Punctuation::POINT.is_number(cell)))
        && (is_one_name || header.has_named_column(options))
}

/// The delimiter that splits the first row of numbers, and the most rows into as many cells.
fn splitting_numbers(
    text: &[u8],
    dialect: &Dialect,
    options: &InputOptions,
) -> Result<Option<(u8, Option<String>)>> {
    let split = |delimiter| Split::new(text, &Dialect { delimiter, ..dialect.clone() }, options);
    let mut splits: Vec<_> = DELIMITERS.into_iter().filter_map(split).collect();
    let most = splits.iter().map(|split| split.alike).max();
    splits.retain(|split| Some(split.alike) == most);
    let is_named =
        |split: &Split| split.header.as_ref().is_some_and(|it| it.has_named_column(options));
    splits.sort_by_key(|split| !is_named(split));

    Ok(match &splits[..] {
        [] => split(SPACES).map(|_| (SPACES, None)),
        [commas] if commas.delimiter == b',' && commas.header.is_none() => {
            Some((split(SPACES).filter(Split::has_decimal_commas).map_or(b',', |_| SPACES), None))
        }
        [only] => Some((only.delimiter, None)),
        [best, rivals @ ..] => {
            let name = |split: &Split| printable(&char::from(split.delimiter).to_string());
            // Tabs are not written inside text, and a name that the user gave settles it too.
            let hiding = rivals.iter().find(|rival| best.hides_number_from(rival));
            if let Some(rival) = hiding.filter(|_| best.delimiter != b'\t' && !is_named(best)) {
                refuse!(
                    "the delimiter is ambiguous: {} has other numbers if it is split at '{}' than \
                     at '{}'; name it with --delimiter",
                    quoted(best.first.text.trim_ascii()),
                    name(rival),
                    name(best)
                );
            }
            let (taken, other) = (name(best), name(&rivals[0]));
            let note = format!(
                "took '{taken}' for the delimiter, and not '{other}'; --delimiter says which"
            );
            Some((best.delimiter, Some(note)))
        }
    })
}

/// What a delimiter makes of the first rows.
struct Split<'a> {
    delimiter: u8,
    /// The first row of numbers, and how many rows are as wide.
    first: Row<'a>,
    alike: usize,
    header: Option<Row<'a>>,
}

impl<'a> Split<'a> {
    fn new(text: &'a [u8], dialect: &Dialect, options: &InputOptions) -> Option<Self> {
        let (mut rows, delimiter) = (sample(text, dialect), dialect.delimiter);
        rows.drain(..preamble_rows(&rows, options));
        let index = first_numbers(&rows)?;
        let width = rows[index].cells.len();
        let alike = rows.iter().filter(|row| row.cells.len() == width).count();
        rows.truncate(index + 1);
        let (first, header) = (rows.pop()?, rows.pop().filter(|row| row.cells.len() == width));
        // In `1, 2` the space only pads.
        let pads =
            delimiter.is_ascii_whitespace() && matches!(first.cells[0].last(), Some(b',' | b';'));
        (width > 1 && !pads).then_some(Self { delimiter, first, alike, header })
    }

    /// Whether a cell that would be ignored as text holds a cell of the rival's that is a number.
    fn hides_number_from(&self, rival: &Self) -> bool {
        let texts = self.first.cells.iter().filter(|cell| !cell::is_quantity(cell));
        let mut pieces = texts.flat_map(|text| text.split(|&byte| byte == rival.delimiter));
        pieces.any(|piece| {
            let piece = piece.trim_ascii();
            cell::is_quantity(piece) && rival.first.cells.iter().any(|cell| cell == piece)
        })
    }

    /// Whether the row is like `1,5 2,5`, or like `a 1,5` under a header, and not like `1 234,5`.
    fn has_decimal_commas(&self) -> bool {
        let is_number = |cell: &[u8]| Punctuation::COMMA.is_number(cell) && !cell.ends_with(b",");
        (self.header.is_some() || self.first.cells.iter().all(|cell| is_number(cell)))
            && !cell::is_grouped(self.first.text.trim_ascii(), ' ')
    }
}
