//! Turns an array's values into keys for `--by`, with the text that a CSV file of the same table
//! would have.

use std::convert::Infallible;

use arrow_array::cast::AsArray;
use arrow_array::temporal_conversions::{as_date, as_datetime, as_time};
use arrow_array::types::*;
use arrow_array::{AnyDictionaryArray, Array, ArrayRef};
use arrow_schema::{DataType, TimeUnit};
use exacta_engine::Result;

use super::terms::StoredType;
use super::{decimals, expand_dictionary, for_each_text, signed, with_cells};
use crate::binary;
use crate::keys::KeyColumn;

pub enum Keys {
    Text,
    Boolean,
    Null,
    /// Values of one width, and the function that gives the text of one.
    Cells(Box<ToText>),
}

type ToText = dyn Fn(&[u8]) -> String + Send + Sync;

impl Keys {
    pub fn new(stored: &DataType) -> Option<Self> {
        use DataType::*;
        use TimeUnit::*;
        Some(match (StoredType::of(stored), stored) {
            (Some(StoredType::Binary(format)), _) => {
                cells(move |cell| binary::key_text(format, cell))
            }
            (Some(StoredType::Decimal(scale)), _) => {
                cells(move |cell| decimals::to_text(cell, scale))
            }
            (Some(StoredType::Text), _) | (_, Binary | LargeBinary | BinaryView) => Self::Text,
            (Some(StoredType::Null), _) => Self::Null,
            (_, Boolean) => Self::Boolean,
            (_, FixedSizeBinary(1..)) => cells(|cell| hex::encode(cell)),
            (_, Date32) => ticks(as_date::<Date32Type>, ""),
            (_, Date64) => ticks(as_date::<Date64Type>, ""),
            (_, Time32(Second)) => ticks(as_time::<Time32SecondType>, ""),
            (_, Time32(Millisecond)) => ticks(as_time::<Time32MillisecondType>, ""),
            (_, Time64(Microsecond)) => ticks(as_time::<Time64MicrosecondType>, ""),
            (_, Time64(Nanosecond)) => ticks(as_time::<Time64NanosecondType>, ""),
            (_, Timestamp(unit, zone)) => {
                let convert = match unit {
                    Second => as_datetime::<TimestampSecondType>,
                    Millisecond => as_datetime::<TimestampMillisecondType>,
                    Microsecond => as_datetime::<TimestampMicrosecondType>,
                    Nanosecond => as_datetime::<TimestampNanosecondType>,
                };
                ticks(convert, if zone.is_some() { "+00:00" } else { "" })
            }
            _ => return None,
        })
    }

    /// Adds a key for each value. A null is the empty key.
    pub fn push(&self, array: &ArrayRef, keys: &mut KeyColumn) -> Result<()> {
        // A dictionary that is longer than the rows is cheaper to expand, unless it is of bits.
        let longest = if matches!(self, Self::Boolean) { usize::MAX } else { array.len() };
        let short = |coded: &&dyn AnyDictionaryArray| (1..=longest).contains(&coded.values().len());
        let Some(coded) = array.as_any_dictionary_opt().filter(short) else {
            let codes = self.codes(&expand_dictionary(array)?, keys);
            keys.extend(codes.into_iter());
            return Ok(());
        };
        let (codes, empty) = (self.codes(coded.values(), keys), keys.code(b""));
        match (
            coded.keys().as_primitive_opt::<Int32Type>(),
            array.nulls().filter(|nulls| nulls.null_count() > 0),
        ) {
            // Parquet's reader gives this form, which needs no copy of its indices.
            (Some(indices), None) => {
                keys.extend(indices.values().iter().map(|&index| codes[index as usize]));
            }
            (_, nulls) => {
                let is_null = |row| nulls.is_some_and(|nulls| nulls.is_null(row));
                let rows = coded.normalized_keys().into_iter().enumerate();
                keys.extend(
                    rows.map(|(row, index)| if is_null(row) { empty } else { codes[index] }),
                );
            }
        }
        Ok(())
    }

    fn codes(&self, array: &dyn Array, keys: &mut KeyColumn) -> Vec<u32> {
        match self {
            Self::Text => {
                let mut codes = Vec::with_capacity(array.len());
                let Ok(()) = for_each_text::<Infallible>(array, |_, cell| {
                    codes.push(keys.code(cell.unwrap_or_default()));
                    Ok(())
                });
                codes
            }
            Self::Boolean => {
                let [no, yes, empty] = ["false", "true", ""].map(|key| keys.code(key.as_bytes()));
                let code =
                    |value: Option<bool>| value.map_or(empty, |it| if it { yes } else { no });
                array.as_boolean().iter().map(code).collect()
            }
            Self::Null => vec![keys.code(b""); array.len()],
            Self::Cells(to_text) => with_cells(array, |cells, width| {
                let nulls = array.nulls();
                let is_null = |row| nulls.is_some_and(|nulls| nulls.is_null(row));
                binary::key_codes((cells, width), is_null, keys, to_text)
            }),
        }
    }
}

fn cells(to_text: impl Fn(&[u8]) -> String + Send + Sync + 'static) -> Keys {
    Keys::Cells(Box::new(to_text))
}

/// Keys for dates and times, which are stored as counts of some unit. A count beyond the calendar's
/// range stays a number.
fn ticks<T: ToString + 'static>(convert: fn(i64) -> Option<T>, suffix: &'static str) -> Keys {
    cells(move |cell| {
        let count = signed(cell);
        convert(count).map_or_else(|| count.to_string(), |time| time.to_string() + suffix)
    })
}
