//! What the rows of a text file show for or against the way in which it is read.
//!
//! A file's layout is inferred from its first rows, under one rule: an inference that can change a
//! number is stated in a note, and evidence against it, anywhere in any file, is an error. Each
//! block has its own findings, and they are joined in the file's order.

mod amounts;
mod blanks;
mod footer;
mod marks;

use exacta_engine::Result;

pub use self::amounts::{Amounts, Currencies, Feature, Form};
pub use self::blanks::BlankRows;
pub use self::footer::Footer;
pub use self::marks::{FileMarks, InputMarks, Marks, may_group};

#[derive(Default)]
pub struct Findings {
    pub marks: FileMarks,
    pub amounts: Amounts,
    pub footer: Footer,
    pub blanks: BlankRows,
    /// The first line at which each doubt arose.
    doubts: Vec<(Doubt, u64)>,
}

/// A row that was read one way, and could be read in another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    RowsInQuotes,
    RepeatsHeader,
}

impl Findings {
    /// Records a doubt, if it is the first of its kind.
    pub fn doubt(&mut self, doubt: Doubt, line: u64) {
        if !self.doubts.iter().any(|&(known, _)| known == doubt) {
            self.doubts.push((doubt, line));
        }
    }

    /// Takes in the findings of the next block.
    pub fn merge(&mut self, later: Self) {
        self.marks.merge(later.marks);
        self.amounts.merge(later.amounts);
        self.footer.merge(later.footer);
        self.blanks.merge(later.blanks);
        later.doubts.into_iter().for_each(|(doubt, line)| self.doubt(doubt, line));
    }

    /// The notes on a file that has been read to its end.
    pub fn conclude(&self) -> Result<Vec<String>> {
        let doubts = self.doubts.iter().map(|(doubt, line)| match doubt {
            Doubt::RowsInQuotes => format!(
                "line {line}: read lines that look like rows as one quoted cell; pass --quote none \
                 if quotes are plain text"
            ),
            Doubt::RepeatsHeader => format!(
                "line {line} has the numbers of the header, and was read as data; if tables were \
                 joined here, give each as a file of its own"
            ),
        });
        let amounts = self.amounts.conclude(self.marks.is_proven())?;
        Ok(doubts.chain(amounts).chain(self.marks.note()).chain(self.footer.conclude()?).collect())
    }
}
