//! What the user asks of every reader.

use exacta_core::FormatId;

use super::decimal;

#[derive(Clone, Default)]
pub struct InputOptions {
    /// `--as`.
    pub format: Option<FormatId>,
    /// `--as decimal`, in place of a format.
    pub decimal: bool,
    /// Whether the command can take a typed file's decimals as they are, without `--as`.
    pub may_be_decimal: bool,
    /// Whether the command can take a typed file's integers that f64 does not hold.
    pub keeps_integers: bool,
    /// The column of `--weights`, which is selected after all the others.
    pub weights: Option<String>,
    /// The columns of `--by`.
    pub by: Vec<String>,
    /// The columns that the user names, by which a header can be told from a title.
    pub named: Vec<String>,
    /// Whether to ignore `by` and group by a label: the column `name` if there is one, or else the
    /// first column of text.
    pub labelled: bool,
    /// Whether the file is a matrix, which can have no missing value.
    pub is_matrix: bool,
    pub raw: bool,
    pub skip_missing: bool,
    /// The fill values of `--missing`.
    pub missing: Vec<String>,
    pub text: TextOptions,
    pub threads: usize,
}

impl InputOptions {
    /// The bytes that a term takes in a column.
    pub(super) fn term_size(&self, format: FormatId) -> usize {
        if self.decimal { decimal::SIZE } else { format.size() }
    }

    pub(super) fn is_named_missing(&self, cell: &[u8]) -> bool {
        self.missing.iter().any(|fill| fill.as_bytes() == cell)
    }

    /// The fill values that are numbers. They match by value, however a cell writes them.
    pub(super) fn fills(&self) -> impl Iterator<Item = f64> {
        self.missing.iter().filter_map(|fill| fill.trim().parse().ok())
    }
}

pub fn is_fill(value: f64, fill: f64) -> bool {
    value == fill || value.is_nan() && fill.is_nan()
}

pub const MISSING: &str = "is a missing value; pass --skip-missing to leave such values out";

pub fn too_large(format: FormatId) -> String {
    let remedy = if format == FormatId::F64 { "" } else { "; choose a wider format with --as" };
    format!("is too large for {format}{remedy}")
}

/// The options that settle what a text file leaves ambiguous.
#[derive(Clone, Debug, Default)]
pub struct TextOptions {
    pub delimiter: Option<u8>,
    /// Naming it, even as `"`, says that quoted cells may hold whole lines.
    pub quote: Option<u8>,
    pub escape: Option<u8>,
    pub decimal_comma: bool,
    pub thousands: Option<char>,
    /// The characters that may follow a number as flags.
    pub flags: String,
    pub comments: Vec<String>,
    pub header: Option<bool>,
    /// Whether each row starts with its name, for which the header need have no cell.
    pub row_names: bool,
    pub skip_rows: usize,
    /// Even 0 says that the last row is data, whatever its label.
    pub skip_footer: Option<usize>,
}
