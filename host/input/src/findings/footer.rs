//! A file's own row of totals, which would double the result.

use exacta_core::FormatId;
use exacta_engine::message::quoted;
use exacta_engine::{Error, Result};
use num_traits::ToPrimitive;

use crate::column::TermColumn;
use crate::decimal::{self, Decimal};
use crate::number_format;

/// A written total is rounded, and so are the sums here.
const TOLERANCE: f64 = 1e-6;

/// The last row that has a number, and rough sums of the columns to compare it with.
#[derive(Default)]
pub struct Footer {
    rows: u64,
    /// For each column that is read, with the last row included.
    sums: Vec<f64>,
    last: Option<LastRow>,
}

struct LastRow {
    values: Vec<Option<f64>>,
    /// How many rows stand above it.
    above: u64,
    label: Option<TotalLabel>,
}

/// A cell that says its row is one of totals.
struct TotalLabel {
    line: u64,
    column: usize,
    text: Vec<u8>,
}

/// The first cell that can only be a label of totals. Failing that, the first `All`, which may be
/// one.
fn find_label(cells: &[&[u8]]) -> Option<usize> {
    let margin = || cells.iter().position(|cell| cell.eq_ignore_ascii_case(b"all"));
    cells.iter().position(|cell| is_total_label(cell)).or_else(margin)
}

fn is_total_label(cell: &[u8]) -> bool {
    let label = String::from_utf8_lossy(cell).to_lowercase();
    let label = label.trim_matches(|c: char| !c.is_alphanumeric());
    let mut words = label.split(|c: char| !c.is_alphanumeric());
    let is_total = |word: &&str| matches!(*word, "total" | "totals" | "subtotal");
    // After any other word, as in `Population, total`, it describes a row of data.
    let is_lead = |word: &&str| matches!(*word, "" | "grand" | "sub" | "overall" | "sum");
    let alone = ["sum", "average", "summe", "gesamt", "totale", "totaal", "somme", "suma"];
    alone.contains(&label) || words.find(|word| !is_lead(word)).as_ref().is_some_and(is_total)
}

impl TotalLabel {
    fn find(cells: &[&[u8]], line: impl FnOnce() -> u64) -> Option<Self> {
        find_label(cells).map(|column| Self { line: line(), column, text: cells[column].into() })
    }

    fn check(&self) -> Result<()> {
        if !is_total_label(&self.text) {
            return Ok(());
        }
        Err(Error::input(format!(
            "line {}, column {}: {} labels a row of totals; leave out the last N rows with \
             --skip-footer N, or pass --skip-footer 0 if it is data",
            self.line,
            self.column + 1,
            quoted(&self.text)
        )))
    }
}

impl Footer {
    /// The footer of a block whose terms are in `format`, or are decimals if that is `None`.
    pub fn new(columns: &[TermColumn], rows: usize, format: Option<FormatId>) -> Self {
        let ends: Vec<_> = columns.iter().map(|column| column.last_present(rows)).collect();
        let last = ends.iter().copied().max().flatten().map(|row| {
            let value = |(column, &end)| {
                (end == Some(row)).then(|| rough_sum(column, row..row + 1, format))
            };
            LastRow {
                values: columns.iter().zip(&ends).map(value).collect(),
                above: row as u64,
                label: None,
            }
        });
        let sums = columns.iter().map(|column| rough_sum(column, 0..rows, format)).collect();
        Self { rows: rows as u64, sums, last }
    }

    /// How many rows without a number follow the last that has one, such as a line of sources.
    pub fn rows_below(&self) -> Option<usize> {
        self.last.as_ref().map(|last| (self.rows - 1 - last.above) as usize)
    }

    /// Looks for a label in the cells of the last row that has a number.
    pub fn label(&mut self, cells: &[&[u8]], line: impl FnOnce() -> u64) {
        if let Some(last) = &mut self.last {
            last.label = TotalLabel::find(cells, line);
        }
    }

    /// Refuses a row that is labelled as one of totals.
    pub fn refuse_labelled(cells: &[&[u8]], line: impl FnOnce() -> u64) -> Result<()> {
        TotalLabel::find(cells, line).map_or(Ok(()), |label| label.check())
    }

    pub(super) fn merge(&mut self, later: Self) {
        self.sums.resize(self.sums.len().max(later.sums.len()), 0.0);
        self.sums.iter_mut().zip(later.sums).for_each(|(sum, later)| *sum += later);
        if let Some(last) = later.last {
            self.last = Some(LastRow { above: self.rows + last.above, ..last });
        }
        self.rows += later.rows;
    }

    pub(super) fn conclude(&self) -> Result<Option<String>> {
        let Some(LastRow { values, above, label }) = &self.last else { return Ok(None) };
        label.as_ref().map(TotalLabel::check).transpose()?;
        // Other columns may hold an id or an average, so half of the row's numbers are enough.
        let numbers = values.iter().zip(&self.sums).filter_map(|(last, sum)| Some(((*last)?, sum)));
        let numbers = numbers.filter(|&(last, &sum)| last != 0.0 || sum != 0.0);
        let is_sum = |&(last, sum): &(f64, &f64)| (sum - 2.0 * last).abs() < TOLERANCE * last.abs();
        let sums = numbers.clone().filter(is_sum).count();
        let sign = match label {
            _ if *above >= 2 && sums > 0 && 2 * sums >= numbers.count() => {
                "equals the sum of those above it".into()
            }
            Some(label) => format!("is labelled {}", quoted(&label.text)),
            None => return Ok(None),
        };
        Ok(Some(format!(
            "the last row of numbers {sign}, and was read as data; if it is a total, leave it out \
             with --skip-footer N, or else pass --skip-footer 0"
        )))
    }
}

/// A missing value counts as zero.
fn rough_sum(column: &TermColumn, rows: std::ops::Range<usize>, format: Option<FormatId>) -> f64 {
    let size = format.map_or(decimal::SIZE, FormatId::size);
    let bytes = &column.values.bytes()[rows.start * size..rows.end * size];
    match format {
        Some(FormatId::F64) => {
            let (groups, rest) = bytemuck::cast_slice::<_, f64>(bytes).as_chunks::<8>();
            let add =
                |sums: [f64; 8], group: &[f64; 8]| std::array::from_fn(|i| sums[i] + group[i]);
            groups.iter().fold([0.0; 8], add).iter().chain(rest).sum()
        }
        Some(format) => number_format::widen(format, bytes).sum(),
        None => {
            // A power is slow, and nearly all decimals have few places.
            let scales: [f64; 20] = std::array::from_fn(|places| 10f64.powi(-(places as i32)));
            let value = |term| {
                let (coefficient, exponent) = match term {
                    Decimal::Short { coefficient, exponent } => (coefficient as f64, exponent),
                    Decimal::Long { coefficient, exponent } => {
                        (coefficient.to_f64().unwrap_or(f64::NAN), exponent)
                    }
                };
                let scale = scales.get(-exponent as usize).copied();
                coefficient * scale.unwrap_or_else(|| 10f64.powi(exponent))
            };
            decimal::unpack(bytes, &column.long).map(value).sum()
        }
    }
}
