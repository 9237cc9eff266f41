//! The header of a NumPy `.npy` file.

use std::io::{ErrorKind, Read};

use exacta_core::FormatId;
use exacta_core::format::FixedId;
use exacta_engine::message::quoted;
use exacta_engine::{Error, Result, refuse};
use serde::Deserialize;

use super::InputOptions;
use super::array::{self, Element, Shape};
use super::stream::ByteStream;
use super::table::{MAX_COLUMNS, Table};

pub const MAGIC: &[u8] = b"\x93NUMPY";

/// NumPy's own limit.
const MAX_HEADER_LEN: usize = 10_000;

pub fn open(mut stream: ByteStream, options: &InputOptions) -> Result<Box<dyn Table>> {
    let (element, shape, _) = read_layout(&mut stream.reader)?;
    if shape.columns > MAX_COLUMNS {
        refuse!(
            "the array has {} columns, and the limit is {MAX_COLUMNS}; transpose or flatten it",
            shape.columns
        );
    }
    array::table(stream, element, shape, options)
}

/// The values as one column in the file's order, the array's shape, and whether that order is by rows.
pub fn open_flat(
    mut stream: ByteStream,
    options: &InputOptions,
) -> Result<(Box<dyn Table>, Vec<usize>, bool)> {
    let (element, shape, axes) = read_layout(&mut stream.reader)?;
    let lens = [shape.rows.unwrap_or(0) as usize, shape.columns];
    let table = array::table(stream, element, shape.flattened(), options)?;
    Ok((table, lens[..axes.max(1)].into(), !shape.by_column))
}

/// What the header says, with the number of axes last.
fn read_layout(reader: &mut dyn Read) -> Result<(Element, Shape, usize)> {
    let text = read_header(reader)?;
    // The unit of a date or a duration is in brackets too, as in `<M8[ns]`.
    for (code, kind) in [("M8", "dates"), ("m8", "durations")] {
        let is_type = |descr: &str| descr.get(1..3) == Some(code);
        if parse_header(&text).is_some_and(|header| is_type(&header.descr)) {
            refuse!(
                "the array holds {kind}, and not numbers; save it as counts with astype('int64')"
            );
        }
    }
    if text.contains('[') {
        refuse!("structured arrays cannot be read; save the fields as columns of a 2-D array");
    }
    let Some(NpyHeader { descr, fortran_order, shape: dimensions }) = parse_header(&text) else {
        refuse!("the .npy header is damaged: {}", quoted(text.trim()));
    };
    let Some(element) = parse_type(&descr) else {
        refuse!("the array's type is {}; only floats and integers can be read", quoted(descr));
    };
    let (rows, columns) = match dimensions[..] {
        [] => (1, 1),
        [rows] => (rows, 1),
        [rows, columns] => (rows, columns),
        _ => refuse!("the array has {} dimensions; reshape it to 1 or 2", dimensions.len()),
    };
    let len = rows.max(1).checked_mul(columns.max(1)).and_then(|len| len.checked_mul(8));
    if len.is_none_or(|len| len > isize::MAX as u64) {
        refuse!("the .npy header claims {rows} rows of {columns}, more than a file can hold");
    }
    let by_column = fortran_order && columns > 1;
    let shape = Shape { rows: Some(rows), columns: columns as usize, by_column, folded: None };
    Ok((element, shape, dimensions.len()))
}

fn read_header(reader: &mut dyn Read) -> Result<String> {
    let mut read = |bytes: &mut [u8]| {
        reader.read_exact(bytes).map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => Error::input("the .npy header is truncated"),
            _ => error.into(),
        })
    };
    let (mut start, mut len) = ([0; 8], [0; 4]);
    read(&mut start)?;
    match start[MAGIC.len()] {
        1 => read(&mut len[..2])?,
        2 | 3 => read(&mut len)?,
        version => refuse!(".npy version {version} is not one of 1, 2 and 3"),
    }
    let len = u32::from_le_bytes(len) as usize;
    if len > MAX_HEADER_LEN {
        refuse!("the .npy header claims {len} bytes, and the limit is {MAX_HEADER_LEN}");
    }
    let mut text = vec![0; len];
    read(&mut text)?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}

#[derive(Deserialize)]
struct NpyHeader {
    descr: String,
    fortran_order: bool,
    shape: Vec<u64>,
}

/// A plain array's header is a Python literal that is JSON but for its punctuation. The crates
/// that parse Python would bring a C compiler into the build.
fn parse_header(text: &str) -> Option<NpyHeader> {
    const REPLACEMENTS: [(&str, &str); 8] = [
        ("'", "\""),
        ("True", "true"),
        ("False", "false"),
        ("L", ""), // Python 2's long integers
        ("(", "["),
        (")", "]"),
        (",]", "]"),
        (",}", "}"),
    ];
    let text: String = text.split_ascii_whitespace().collect();
    serde_json::from_str(&REPLACEMENTS.iter().fold(text, |text, (from, to)| text.replace(from, to)))
        .ok()
}

fn parse_type(descr: &str) -> Option<Element> {
    let &[order @ (b'<' | b'>' | b'|' | b'='), kind, size @ b'1'..=b'8'] = descr.as_bytes() else {
        return None;
    };
    let format = match (kind, size - b'0') {
        (b'f', 8) => FormatId::F64,
        (b'f', 4) => FormatId::F32,
        (b'f', 2) => FormatId::F16,
        (b'i' | b'u', size) => FormatId::Fixed(FixedId::new(kind == b'i', 8 * size, 0)?),
        _ => return None,
    };
    Some(Element { format, big_endian: order == b'>' })
}
