//! Makes terms of an array's values.

use arrow_array::Array;
use arrow_schema::DataType;
use exacta_core::FormatId;
use exacta_engine::message::quoted;

use super::decimals::Decimals;
use super::{for_each_text, with_cells};
use crate::InputOptions;
use crate::binary::{self, Converter, PushResult, integer};
use crate::block::Changes;
use crate::column::TermColumn;
use crate::findings::Form;
use crate::text::{self, CellReader};

/// The types that can give terms.
#[derive(Clone, Copy)]
pub enum StoredType {
    /// Floats or integers.
    Binary(FormatId),
    /// Decimals with this many places after the point.
    Decimal(i8),
    Text,
    /// The type of a column in which the writer saw no value.
    Null,
}

impl StoredType {
    pub fn of(stored: &DataType) -> Option<Self> {
        use DataType::*;
        Some(match *stored {
            Float64 => Self::Binary(FormatId::F64),
            Float32 => Self::Binary(FormatId::F32),
            Float16 => Self::Binary(FormatId::F16),
            _ if stored.is_integer() => {
                let bits = 8 * stored.primitive_width()? as u8;
                Self::Binary(integer(stored.is_signed_integer(), bits))
            }
            Decimal32(_, scale) | Decimal64(_, scale) => Self::Decimal(scale),
            Decimal128(_, scale) | Decimal256(_, scale) => Self::Decimal(scale),
            Utf8 | LargeUtf8 | Utf8View => Self::Text,
            Null => Self::Null,
            _ => return None,
        })
    }

    /// The binary format that suits the values, if there are any.
    pub fn format(self) -> Option<FormatId> {
        match self {
            Self::Binary(stored) => Some(binary::own_format(stored)),
            Self::Decimal(_) | Self::Text => Some(FormatId::F64),
            Self::Null => None,
        }
    }
}

pub struct TermReader {
    reader: ValueReader,
    format: FormatId,
    options: InputOptions,
}

enum ValueReader {
    Binary(Converter),
    Decimal(Decimals),
    Text(CellReader),
    Null,
}

impl TermReader {
    pub fn new(stored: &DataType, format: FormatId, options: &InputOptions) -> Option<Self> {
        let reader = match StoredType::of(stored)? {
            StoredType::Binary(stored) => {
                ValueReader::Binary(Converter::new(stored, format, options))
            }
            StoredType::Decimal(scale) => {
                ValueReader::Decimal(Decimals::new(scale, format, options))
            }
            StoredType::Text => ValueReader::Text(CellReader::new(options, format)),
            StoredType::Null => ValueReader::Null,
        };
        Some(Self { reader, format, options: options.clone() })
    }

    /// Whether the stored bytes are the terms.
    pub fn is_verbatim(&self) -> bool {
        matches!(&self.reader, ValueReader::Binary(converter) if converter.is_verbatim())
    }

    /// Adds a term or a gap for each value. `record` is given the row, the form and the text of each
    /// string that is more than a plain number.
    pub fn push(
        &self,
        array: &dyn Array,
        column: &mut TermColumn,
        changes: &mut Changes,
        mut record: impl FnMut(usize, Form, &[u8]),
    ) -> PushResult {
        match &self.reader {
            ValueReader::Binary(converter) => self.push_runs(array, column, |cells, _, column| {
                converter.push(cells, column, changes)
            }),
            ValueReader::Decimal(decimals) => {
                self.push_runs(array, column, |cells, width, column| {
                    decimals.push(cells, width, column, changes)
                })
            }
            ValueReader::Text(reader) => for_each_text(array, |row, cell| {
                let Some(cell) = cell else { return self.push_null(row, column) };
                let fault = |why| (row, format!("{} {why}", quoted(cell)));
                let form = reader.push(cell, column, changes).map_err(fault)?;
                if form != Form::default() {
                    record(row, form, cell);
                }
                Ok(())
            }),
            ValueReader::Null => (0..array.len()).try_for_each(|row| self.push_null(row, column)),
        }
    }

    /// Gives `push` each run of packed values between nulls. The bytes of a null are arbitrary, so
    /// they are skipped.
    fn push_runs(
        &self,
        array: &dyn Array,
        column: &mut TermColumn,
        mut push: impl FnMut(&[u8], usize, &mut TermColumn) -> PushResult,
    ) -> PushResult {
        with_cells(array, |cells, width| {
            let Some(nulls) = array.nulls() else { return push(cells, width, column) };
            let mut done = 0;
            for (start, end) in nulls.valid_slices().chain([(array.len(), array.len())]) {
                (done..start).try_for_each(|row| self.push_null(row, column))?;
                push(&cells[start * width..end * width], width, column)
                    .map_err(|(row, fault)| (start + row, fault))?;
                done = end;
            }
            Ok(())
        })
    }

    fn push_null(&self, row: usize, column: &mut TermColumn) -> PushResult {
        binary::push_missing(column, self.format, &self.options)
            .map_err(|why| (row, format!("null {why}")))
    }
}

/// Fails at the first number in an array of text.
pub fn watch(array: &dyn Array, options: &InputOptions) -> PushResult {
    for_each_text(array, |row, cell| match cell {
        Some(cell)
            if text::is_quantity(options.text.without_flags(cell))
                && !options.is_named_missing(cell) =>
        {
            let why =
                "is a number in a column of text; choose columns with -c, which reads text too";
            Err((row, format!("{} {why}", quoted(cell))))
        }
        _ => Ok(()),
    })
}
