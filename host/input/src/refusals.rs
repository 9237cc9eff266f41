//! Rows that cannot be read. The first is the error, which goes on to list the others of its kind.

use exacta_engine::Error;

/// What parts a message from its count.
pub const TALLY: &str = ". Rows like this: ";

const LINES_SHOWN: usize = 5;

/// The count ends after this many rows, or this many lines past the first fault, so that an endless
/// pipe still gets its error.
const MOST_ROWS: usize = 1_000_000;
const LINES_SEARCHED: u64 = 10_000_000;

/// The rows that a block refused.
#[derive(Default)]
pub struct Refusals {
    /// The message for the first of them.
    message: Option<String>,
    /// The kinds of fault, each as the words that its messages share.
    kinds: Vec<String>,
    /// The line of each fault, and the index of its kind.
    faults: Vec<(u64, usize)>,
    /// The last line of the block.
    pub last_line: u64,
}

impl Refusals {
    pub fn is_empty(&self) -> bool {
        self.faults.is_empty()
    }

    /// Records a fault. `message` is called only for the first.
    pub fn add(&mut self, line: u64, kind: &str, message: impl FnOnce() -> String) {
        self.message.get_or_insert_with(message);
        let index = self.kinds.iter().position(|known| known == kind).unwrap_or_else(|| {
            self.kinds.push(kind.into());
            self.kinds.len() - 1
        });
        let mut in_row = self.faults.iter().rev().take_while(|fault| fault.0 == line);
        if !in_row.any(|fault| fault.1 == index) {
            self.faults.push((line, index));
        }
    }

    /// The error for the first fault, which must exist. `next` gives the refusals of the file's next
    /// block, and `None` at its end.
    pub fn into_error(mut self, mut next: impl FnMut() -> Result<Option<Self>, Error>) -> Error {
        let message = self.message.take().expect("a row was refused");
        let (kind, end) = (self.kinds[0].clone(), self.faults[0].0 + LINES_SEARCHED);
        let (mut lines, mut is_cut) = (Vec::new(), false);
        let mut block = Some(self);
        while let Some(Self { kinds, faults, last_line, .. }) = block {
            let alike = faults.iter().filter(|&&(line, index)| line < end && kinds[index] == kind);
            lines.extend(alike.map(|&(line, _)| line));
            is_cut = last_line >= end;
            if lines.len() > MOST_ROWS || is_cut {
                break;
            }
            // A file that cannot be read to its end has no count.
            let Ok(later) = next() else { return Error::input(message) };
            block = later;
        }
        let count = match lines.len() {
            1 => return Error::input(message),
            count if count > MOST_ROWS => format!("more than {MOST_ROWS}"),
            count if is_cut => format!("at least {count}"),
            count => count.to_string(),
        };
        let shown: Vec<_> = lines.iter().take(LINES_SHOWN).map(u64::to_string).collect();
        let more = if lines.len() > LINES_SHOWN { ", …" } else { "" };
        let shown = shown.join(", ");
        Error::input(format!("{message}{TALLY}{count}, on lines {shown}{more}"))
    }
}
