//! Cuts a stream of text into chunks of whole rows.

use std::io::Read;
use std::ops::Range;

use exacta_array::AlignedBytes;
use exacta_engine::{Result, refuse};

use super::dialect::Dialect;
use crate::pipeline::{Chunk, ChunkSource};

pub const MAX_ROW_LEN: usize = 16 << 20;

/// Text that has been read but not yet passed on.
pub struct Pending {
    reader: Box<dyn Read + Send>,
    text: AlignedBytes,
    /// The number of the text's first line.
    pub line: u64,
    /// Whether the text reaches the end of the input.
    pub complete: bool,
    /// The fewest bytes to read at a time.
    pub step: usize,
}

impl Pending {
    pub fn new(reader: impl Read + Send + 'static, step: usize) -> Self {
        Self {
            reader: Box::new(reader),
            text: AlignedBytes::default(),
            line: 1,
            complete: false,
            step,
        }
    }

    pub fn text(&self) -> &[u8] {
        self.text.bytes()
    }

    /// Reads more. It at least doubles the text, so scanning a long row again costs little.
    pub fn grow(&mut self) -> Result<()> {
        let len = self.text().len();
        if len > MAX_ROW_LEN {
            refuse!(
                "line {}: no row ends within {} MiB, which is the limit; is a quote left open, or \
                 --skip-footer too large?",
                self.line,
                MAX_ROW_LEN >> 20
            );
        }
        let wanted = len.min(MAX_ROW_LEN + 1 - len).max(self.step);
        self.complete = self.text.read_from(&mut self.reader, wanted)? < wanted;
        Ok(())
    }

    /// Moves the first `len` bytes to `taken`.
    pub fn take(&mut self, len: usize, dialect: &Dialect, taken: &mut AlignedBytes) {
        taken.truncate(0);
        taken.extend(&self.text()[len..]);
        std::mem::swap(&mut self.text, taken);
        taken.truncate(len);
        self.line += dialect.count_lines(taken.bytes());
    }
}

/// Where the last row of data lies, if `text` is the end of the file.
pub fn last_row(text: &[u8], dialect: &Dialect, footer: usize) -> Range<usize> {
    let blank = |row: &Range<usize>| dialect.is_blank(&text[row.clone()]);
    let mut rows = dialect.rows_back(text).skip_while(blank).skip(footer);
    rows.find(|row| !blank(row) && !dialect.is_comment(&text[row.clone()])).unwrap_or(0..0)
}

/// Holds back what may prove to be the last row and the footer, so that only the last chunk has
/// to know of them.
pub struct Chunks {
    pub pending: Pending,
    pub dialect: Dialect,
    pub footer: usize,
}

impl ChunkSource for Chunks {
    fn read(&mut self, chunk: &mut Chunk) -> Result<()> {
        let pending = &mut self.pending;
        let len = loop {
            if !pending.complete {
                pending.grow()?;
            }
            let last = last_row(pending.text(), &self.dialect, self.footer);
            match pending.complete {
                true => break last.end,
                false if last.start > 0 => break last.start,
                false => {}
            }
        };
        (chunk.start, chunk.last) = (pending.line, pending.complete);
        pending.take(len, &self.dialect, &mut chunk.data);
        chunk.last_line =
            pending.line - u64::from(chunk.data.bytes().ends_with(&[self.dialect.newline]));
        if chunk.last && self.footer == 0 {
            let is_blank = |row: &Range<usize>| self.dialect.is_blank(&pending.text()[row.clone()]);
            chunk.blank_below = self.dialect.rows(pending.text()).filter(is_blank).count();
        }
        Ok(())
    }
}
