//! A header with one cell fewer or more than its rows.

use std::collections::HashSet;

use super::dialect::{Dialect, SPACES};
use super::layout::first_numbers;
use super::row::Row;
use super::{split_numbers, units};
use crate::InputOptions;

/// Why a header is narrower than its rows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ExtraCell {
    /// Each row starts with its name, as R writes it.
    RowName,
    /// Each row ends in a delimiter.
    Empty,
}

/// Gives the header as many cells as the rows have, if they show why it differs. The result is where
/// that header starts, and what the rows have beyond it.
pub fn fit(
    rows: &mut [Row],
    dialect: &Dialect,
    options: &InputOptions,
) -> Option<(usize, ExtraCell)> {
    let data = first_numbers(rows)?;
    let width = rows[data].cells.len();
    // Names that are numbers stand in the first row of numbers.
    let has_numeric_names = rows[data].is_named_header(options)
        || options.text.header == Some(true) && (data == 0 || rows[data].has_only_years());
    let (index, width) = match rows.get(data + 1) {
        Some(next) if has_numeric_names => (data, next.cells.len()),
        _ => (rows[..data].iter().rposition(|row| row.cells.len() != width)?, width),
    };
    let (header, below) = rows[index..].split_first_mut()?;
    let is_other_header = |row: &Row| {
        let are_units = header.cells.len() > 1 && units::are_units(&row.cells);
        row.may_be_header(options) && !are_units
    };
    let between = &below[..data.saturating_sub(index + 1)];
    if header.is_tagged() || !header.may_be_header(options) || between.iter().any(is_other_header) {
        return None;
    }
    if header.cells.len() == width + 1 && header.cells[width].is_empty() && header.filled() > 1 {
        header.cells.pop();
    }
    if header.cells.len() + 1 != width {
        return None;
    }
    // Rows of another width are refused later, with their lines.
    let below: Vec<_> = below.iter().filter(|row| row.cells.len() == width).collect();
    let extra = if options.text.row_names {
        ExtraCell::RowName
    } else if below.iter().all(|row| row.cells[width - 1].is_empty()) {
        ExtraCell::Empty
    } else {
        has_row_names(header, &below, dialect).then_some(ExtraCell::RowName)?
    };
    header.cells.insert(if extra == ExtraCell::RowName { 0 } else { width - 1 }, Vec::new());
    Some((header.start, extra))
}

/// R quotes the names of rows and not the numbers. If it was given none, it counts the rows from 1.
fn has_row_names(header: &Row, rows: &[&Row], dialect: &Dialect) -> bool {
    let starts_quoted = |row: &Row| row.text.trim_ascii_start().starts_with(&[dialect.quote]);
    let has_bare_cell = |row: &Row| {
        row.text.iter().filter(|&&byte| byte == dialect.quote).count() < 2 * row.cells.len()
    };
    let names = || rows.iter().map(|row| &row.cells[0]);
    let are_quoted = starts_quoted(header)
        && rows.iter().all(|row| starts_quoted(row) && has_bare_cell(row))
        && names().collect::<HashSet<_>>().len() == rows.len();
    let are_counted =
        rows.len() > 1 && names().zip(1..).all(|(name, row)| name == format!("{row}").as_bytes());

    // R's own default is quotes and spaces, and then no number holds a space.
    let may_split = !are_quoted || dialect.delimiter != SPACES;
    let has_split_number = |row: &&Row| {
        let mut pairs = row.cells[usize::from(are_quoted)..].windows(2);
        may_split && pairs.any(|pair| split_numbers::may_be_halves(pair, dialect.delimiter))
    };
    (are_quoted || are_counted) && !rows.iter().all(has_split_number)
}
