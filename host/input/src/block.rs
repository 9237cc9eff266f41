//! A run of rows, held as one packed column for each selected column.

use std::ops::AddAssign;

use exacta_core::FormatId;
use exacta_engine::message::counted;

use crate::column::TermColumn;
use crate::findings::Findings;
use crate::keys::KeyColumn;
use crate::number_format;
use crate::refusals::Refusals;
use crate::schema::Role;

/// What reading did to the data, for the user to be told.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Changes {
    /// Typed values that the chosen format does not hold exactly.
    pub rounded: u64,
    /// Integers in text that the format does not hold exactly.
    pub integers: u64,
    /// Typed decimals that the format does not hold exactly.
    pub decimals: u64,
    /// Text beyond the largest posit.
    pub saturated: u64,
    /// Numbers so small that they became zero.
    pub underflowed: u64,
}

impl Changes {
    /// Counts a typed value whose term is not exact, if that term is zero.
    pub fn note_underflow(&mut self, term: u64, format: FormatId) {
        self.underflowed += u64::from(number_format::to_f64(format, term) == 0.0);
    }

    pub fn notes(self, format: FormatId) -> Vec<String> {
        let mut notes = Vec::new();
        if self.rounded > 0 {
            let values = counted(self.rounded, "value");
            notes.push(format!("{values} changed in rounding to {format}"));
        }
        for (count, noun) in [(self.integers, "integer"), (self.decimals, "decimal")] {
            if count > 0 {
                let some = counted(count, noun);
                notes
                    .push(format!("{some} changed in rounding to {format}; --as decimal is exact"));
            }
        }
        if self.saturated > 0 {
            let values = counted(self.saturated, "value");
            notes.push(format!("{values} beyond the range of {format} became its largest"));
        }
        if self.underflowed > 0 {
            let values = counted(self.underflowed, "value");
            notes.push(format!(
                "{values} too small for {format} became zero; --as decimal is exact"
            ));
        }
        notes
    }
}

impl AddAssign for Changes {
    fn add_assign(&mut self, other: Self) {
        self.rounded += other.rounded;
        self.integers += other.integers;
        self.decimals += other.decimals;
        self.saturated += other.saturated;
        self.underflowed += other.underflowed;
    }
}

#[derive(Default)]
pub struct RowBlock {
    /// How many bytes of the file these rows were.
    pub source_len: usize,
    pub columns: Vec<TermColumn>,
    /// The columns of `--by`, in the file's order.
    pub keys: Vec<KeyColumn>,
    pub rows: usize,
    pub changes: Changes,
    pub findings: Findings,
    /// If there are any, the columns are not to be used.
    pub refusals: Refusals,
}

impl RowBlock {
    pub fn reset(&mut self, columns: usize) {
        self.columns.resize_with(columns, TermColumn::default);
        self.columns.iter_mut().for_each(TermColumn::clear);
        (self.rows, self.changes, self.findings, self.refusals) = Default::default();
    }

    pub fn reset_keys(&mut self, roles: &[Role]) {
        let keys = roles.iter().filter(|&&role| role == Role::Key).count();
        self.keys.resize_with(keys, KeyColumn::default);
        self.keys.iter_mut().for_each(KeyColumn::clear);
    }
}
