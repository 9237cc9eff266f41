//! Several files side by side, row by row, each in its own format.

use std::path::Path;

use exacta_engine::message::counted;
use exacta_engine::{Result, refuse};

use super::files::Files;
use super::side::{Side, conclude};
use super::{InputOptions, table};
use crate::number_format::widen;

/// The same rows of one column in each file. An f64 holds every format's values exactly.
pub struct ZippedRows<const N: usize> {
    pub values: [Vec<f64>; N],
    /// The number of each row, from 1. A row that is missing in any file is left out of all.
    pub numbers: Vec<u64>,
}

pub struct Zip<const N: usize> {
    sides: Vec<Side>,
    skipped: u64,
    /// The notes that concern all the files together.
    notes: Vec<String>,
}

impl<const N: usize> Zip<N> {
    /// The first file settles the columns, and the others are matched to it by header name.
    pub fn open(paths: [&Path; N], wanted: &[String], options: &InputOptions) -> Result<Self> {
        table::check_stdin_once(paths)?;
        let mut sides: Vec<Side> = Vec::new();
        for path in paths {
            let mut files = match sides.first() {
                None => Files::open(&[path.into()], wanted, options)?,
                Some(first) => first.files.open_beside(path)?,
            };
            let name = table::display_name(path);
            if files.block().is_none() {
                refuse!("{name} has no rows");
            }
            sides.push(Side { files, name, done: 0, left: 0, total: 0 });
        }
        Ok(Self { sides, skipped: 0, notes: Vec::new() })
    }

    pub fn names(&self) -> &[String] {
        &self.sides[0].files.names
    }

    /// Reads to the end, giving `take` a column's index and its next rows.
    pub fn read(
        &mut self,
        mut take: impl FnMut(usize, &ZippedRows<N>) -> Result<()>,
    ) -> Result<()> {
        let mut rows =
            ZippedRows { values: std::array::from_fn(|_| Vec::new()), numbers: Vec::new() };
        while let count @ 1.. = self.rows_in_common()? {
            for column in 0..self.names().len() {
                self.gather(column, count, &mut rows);
                take(column, &rows)?;
            }
            self.sides.iter_mut().for_each(|side| side.pass(count));
        }
        self.notes = conclude(&self.sides)?;
        Ok(())
    }

    /// What was ignored, skipped or changed.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = self.notes.clone();
        for Side { files, name, .. } in &self.sides {
            let fresh: Vec<_> = files.notes.iter().filter(|note| !notes.contains(*note)).collect();
            notes.extend(fresh.into_iter().cloned());
            let changes = files.changes.notes(files.format);
            notes.extend(changes.iter().map(|change| format!("{name}: {change}")));
        }
        if self.skipped > 0 {
            notes.push(format!("skipped {} with a missing value", counted(self.skipped, "point")));
        }
        notes
    }

    fn rows_in_common(&mut self) -> Result<usize> {
        self.sides.iter_mut().try_for_each(Side::refill)?;
        let ended = self.sides.iter().find(|side| side.left == 0);
        if let (Some(short), Some(long)) = (ended, self.sides.iter().find(|side| side.left > 0)) {
            refuse!(
                "the lengths differ: {} has {}, and {} has more; sample every run on the same points",
                short.name,
                counted(short.total, "row"),
                long.name
            );
        }
        Ok(self.sides.iter().map(|side| side.left).min().unwrap_or(0))
    }

    fn gather(&mut self, column: usize, count: usize, rows: &mut ZippedRows<N>) {
        let mut present = vec![true; count];
        for (side, values) in self.sides.iter_mut().zip(&mut rows.values) {
            let (format, slot) = (side.files.format, side.files.slots[column]);
            let source = &side.files.block().expect("it has rows left").columns[slot];
            let bytes = &source.values.bytes()[side.done * format.size()..];
            values.clear();
            values.extend(widen(format, &bytes[..count * format.size()]));
            for gap in source.gaps_in(side.done..side.done + count) {
                present[gap] = false;
            }
        }
        rows.numbers.clear();
        rows.numbers.extend((self.sides[0].total + 1..).take(count));
        if present.contains(&false) {
            rows.values.iter_mut().for_each(|values| keep(values, &present));
            keep(&mut rows.numbers, &present);
            self.skipped += (count - rows.numbers.len()) as u64;
        }
    }
}

fn keep<T>(items: &mut Vec<T>, present: &[bool]) {
    let mut present = present.iter();
    items.retain(|_| present.next() == Some(&true));
}
