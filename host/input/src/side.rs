//! One of several inputs that are read side by side, row by row.

use exacta_engine::Result;

use crate::files::Files;
use crate::findings::{BlankRows, InputMarks};

pub struct Side {
    pub files: Files,
    pub name: String,
    /// Rows of the current block that were passed on, and that are left.
    pub done: usize,
    pub left: usize,
    pub total: u64,
}

impl Side {
    /// Moves on to a block with rows left, if there is one.
    pub fn refill(&mut self) -> Result<()> {
        while self.left == 0 && self.files.advance()? {
            (self.done, self.left) = (0, self.files.block().map_or(0, |block| block.rows));
        }
        Ok(())
    }

    pub fn pass(&mut self, rows: usize) {
        (self.done, self.left) = (self.done + rows, self.left - rows);
        self.total += rows as u64;
    }
}

/// Checks the sides against each other once they have ended, and gives the notes that concern them
/// all.
pub fn conclude(sides: &[Side]) -> Result<Vec<String>> {
    InputMarks::check(&sides.iter().map(|side| &side.files.marks).collect::<Vec<_>>())?;
    let pairs = sides[1..].iter().map(|other| [&sides[0], other]);
    let checks = pairs.map(|pair| BlankRows::check(pair.map(|it| (&*it.name, &it.files.blanks))));
    checks.filter_map(Result::transpose).collect()
}
