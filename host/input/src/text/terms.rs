//! Makes a term of a cell, or says why it is none.

use exacta_core::FormatId;
use exacta_core::format::Value;

use super::amount::{self, Amount, Sign};
use super::cell::{self, Punctuation};
use super::dialect::trim;
use crate::InputOptions;
use crate::binary::push_missing;
use crate::block::Changes;
use crate::column::TermColumn;
use crate::digits::Digits;
use crate::findings::{Feature, Form, may_group};
use crate::number_format::{self, Overflow};

pub struct CellReader {
    pub(super) punctuation: Punctuation,
    pub(super) format: FormatId,
    /// The format's largest value.
    pub(super) largest: f64,
    pub(super) fills: Vec<f64>,
    pub(super) options: InputOptions,
    /// What to say of a cell that is not even like a number.
    pub(super) not_a_number: &'static str,
}

impl CellReader {
    /// A reader of cells with the punctuation that the options give.
    pub fn new(options: &InputOptions, format: FormatId) -> Self {
        Self::with_punctuation(options.text.punctuation(), options, format)
    }

    pub(super) fn with_punctuation(
        punctuation: Punctuation,
        options: &InputOptions,
        format: FormatId,
    ) -> Self {
        let parse =
            |fill: &String| Some(punctuation.parse(fill.as_bytes(), FormatId::F64)?.ok()?.0);
        Self {
            punctuation,
            format,
            largest: number_format::largest(format),
            fills: options.fills().chain(options.missing.iter().filter_map(parse)).collect(),
            options: options.clone(),
            not_a_number: "is not a number; name a fill value with --missing, or choose columns \
                           with -c",
        }
    }

    /// Adds a term or a gap to the column, and says how the cell was written. An error's words
    /// follow the cell in a message.
    pub fn push(
        &self,
        cell: &[u8],
        column: &mut TermColumn,
        changes: &mut Changes,
    ) -> Result<Form, String> {
        let cell = trim(cell);
        if self.push_plain(cell, column, changes)? {
            return Ok(Form::default());
        }
        let bare = self.options.text.without_flags(cell);
        if bare != cell && self.push_plain(bare, column, changes)? {
            return Ok(Form::default());
        }
        match self.read_amount(bare) {
            Some((text, form)) if self.push_plain(&text, column, changes)? => {
                Ok(if self.is_missing(&text) { Form::default() } else { form })
            }
            _ => Err(self.fault(bare).into()),
        }
    }

    fn read_amount(&self, cell: &[u8]) -> Option<(Vec<u8>, Form)> {
        let text = amount::decode(cell);
        let amount = Amount::parse(&text)?;
        let (plain, is_grouped) = amount.to_plain(self.punctuation)?;
        let given = self.options.text.punctuation();
        let digits = amount.digits.as_bytes();
        let infers_mark = !given.decimal_comma
            && given.thousands != Some(',')
            && amount.digits.contains(['.', ',']);
        let form = Form::new(amount.currency)
            .with(Feature::Brackets, amount.sign == Some(Sign::Brackets))
            .with(Feature::TrailingMinus, amount.sign == Some(Sign::TrailingMinus))
            .with(Feature::Grouping, is_grouped)
            .with(Feature::DoubtfulMark, infers_mark && may_group(digits))
            .with(Feature::CertainMark, infers_mark && !may_group(digits));
        Some((plain, form))
    }

    /// Adds a plain number or a gap, and says whether the cell is one.
    fn push_plain(
        &self,
        cell: &[u8],
        column: &mut TermColumn,
        changes: &mut Changes,
    ) -> Result<bool, String> {
        if self.is_missing(cell) {
            return push_missing(column, self.format, &self.options).map(|()| true);
        }
        let Some(text) = self.punctuation.normalize(cell) else { return Ok(false) };
        if self.options.decimal {
            return Ok(push_decimal(&text, column)?);
        }
        let Some(parsed) = number_format::parse(&text, self.format) else { return Ok(false) };
        let (wide, raw) = parsed.map_err(|Overflow| crate::too_large(self.format))?;
        if !self.format.is_ieee() && wide.is_finite() && wide.abs() > self.largest {
            changes.saturated += 1;
        } else if number_format::underflowed(&text, self.format, raw) {
            changes.underflowed += 1;
        } else {
            changes.integers += u64::from(self.is_rounded_integer(&text, wide, raw));
        }
        if column.sample.wants(wide) {
            sample(&text, wide, column);
        }
        column.values.push(raw, self.format.size());
        Ok(true)
    }

    /// Whether the text is written as an integer, and rounding changed its value.
    #[inline]
    pub(super) fn is_rounded_integer(&self, text: &[u8], wide: f64, raw: u64) -> bool {
        let [b'+' | b'-' | b'0'..=b'9', rest @ ..] = text else { return false };
        if !rest.iter().all(u8::is_ascii_digit) {
            return false;
        }
        let value = number_format::to_f64(self.format, raw);
        if wide.abs() < EXACT_INTEGERS {
            return value != wide;
        }
        let digits = text.iter().skip_while(|byte| b"+-0".contains(byte)).copied();
        !digits.eq(format!("{:.0}", value.abs()).bytes())
    }

    fn is_missing(&self, cell: &[u8]) -> bool {
        cell::is_missing(cell)
            || self.options.is_named_missing(cell)
            || !self.fills.is_empty() && self.is_fill(cell)
    }

    fn is_fill(&self, cell: &[u8]) -> bool {
        let exact = |punctuation: Punctuation, text| {
            Some(Digits::parse(&punctuation.normalize(text)?)?.normalized())
        };
        if self.options.decimal
            && let Some(value) = exact(self.punctuation, cell)
        {
            let mut fills = self.options.missing.iter().map(|fill| fill.trim().as_bytes());
            let equals = |punctuation, fill| exact(punctuation, fill).as_ref() == Some(&value);
            return fills
                .any(|fill| equals(Punctuation::POINT, fill) || equals(self.punctuation, fill));
        }
        let Some(Ok((wide, _))) = self.punctuation.parse(cell, FormatId::F64) else { return false };
        self.fills.iter().any(|&fill| crate::is_fill(wide, fill))
    }

    fn fault(&self, cell: &[u8]) -> &'static str {
        match cell::malformed_advice(cell) {
            Some(malformed_advice) => malformed_advice,
            None if cell.starts_with(b"# ") => {
                "is not a number; if the line is a comment, pass --comment '#'"
            }
            None => self.not_a_number,
        }
    }
}

/// Adds the text's exact value, and says whether it is a number.
fn push_decimal(text: &[u8], column: &mut TermColumn) -> Result<bool, &'static str> {
    if let Some(digits) = Digits::parse(text) {
        return digits.push_to(column).map(|()| true);
    }
    if number_format::parse(text, FormatId::F64).is_none() {
        return Ok(false);
    }
    // A hex float's value is exact unless it fills the significand.
    match number_format::parse_hex(text).unwrap_or(Value::NaN) {
        Value::Finite { significand, .. } if significand >> 120 != 0 => {
            Err("has more than 30 hex digits, which is the limit of --as decimal")
        }
        value => column.push_binary_as_decimal(value).map(|()| true),
    }
}

/// Below this, f64 holds every integer.
pub const EXACT_INTEGERS: f64 = (1u64 << 53) as f64;

#[cold]
pub fn sample(text: &[u8], value: f64, column: &mut TermColumn) {
    let digits = Digits::parse_start(text, if text.contains(&b',') { b',' } else { b'.' });
    let is_short_and_rounded =
        digits.is_some_and(|(digits, rest)| rest.is_empty() && digits.is_short_and_rounded());
    column.sample.observe(value, is_short_and_rounded);
}
