//! Blank rows. Skipping one changes no sum, but it shifts the rows of files that are paired.

use exacta_engine::{Result, refuse};

/// Only this many places are kept, so that a blank line after every row does not fill the memory.
const MOST_PLACES: usize = 1024;

#[derive(Default)]
pub struct BlankRows {
    count: u64,
    /// For the first few, how many rows of data stand above each.
    places: Vec<u64>,
    /// The rows of data in all.
    pub rows: u64,
}

impl BlankRows {
    pub fn skip(&mut self, count: usize, rows_above: usize) {
        self.count += count as u64;
        let room = MOST_PLACES - self.places.len();
        self.places.extend(std::iter::repeat_n(rows_above as u64, count.min(room)));
    }

    pub(super) fn merge(&mut self, later: Self) {
        let room = MOST_PLACES - self.places.len();
        self.places.extend(later.places.iter().take(room).map(|place| self.rows + place));
        self.count += later.count;
        self.rows += later.rows;
    }

    /// The places of the blank rows that have data below them.
    fn shifting(&self) -> impl Iterator<Item = &u64> {
        self.places.iter().filter(|&&place| place < self.rows)
    }

    /// Checks two files that are paired row by row, and gives a note if their blank rows differ.
    pub fn check([(x_name, x), (y_name, y)]: [(&str, &Self); 2]) -> Result<Option<String>> {
        if x.shifting().eq(y.shifting()) {
            return Ok(None);
        }
        let (problem, remedy) = (
            format!("{x_name} and {y_name} have blank rows in different places"),
            "if they stand for missing values, write NA in them",
        );
        if x.count == y.count {
            refuse!(
                "{problem}, and line up both with and without them; {remedy}, or else remove them"
            );
        }
        Ok(Some(format!("{problem}, which were skipped before pairing; {remedy}")))
    }
}
