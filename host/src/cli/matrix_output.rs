//! A matrix or a vector as CSV, `.npy` or JSON.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use exacta_array::Float;
use exacta_array::products::tuple;
use exacta_engine::destination::{Destination, FileKind, start_of};
use exacta_engine::notation::Notation;
use exacta_engine::{Result, refuse};
use exacta_input::{NPY_MAGIC, number_format};
use serde::{Serialize, Serializer};

use super::args::StyleArgs;
use super::output;
use super::printout::JsonLink;

const NPY: FileKind = FileKind {
    noun: "a .npy file",
    recognize: |file| Ok(start_of(file, NPY_MAGIC.len() as u64)? == NPY_MAGIC),
    streams: true,
};

/// Whether a file starts with nothing but numbers, commas and line ends.
fn is_numbers(file: &mut File) -> io::Result<bool> {
    const LEN: u64 = 4096;
    let start = start_of(file, LEN)?;
    let mut cells = start.split(|byte| b",\n".contains(byte)).filter(|cell| !cell.is_empty());
    // The last cell may have been cut short.
    if start.len() as u64 == LEN && cells.next_back().is_none_or(|cell| cell.len() > 64) {
        return Ok(false);
    }
    Ok(cells.all(|cell| cell == b"NaR" || number_format::parse(cell, Float::F64.id()).is_some()))
}

/// Where `--out` writes.
pub struct MatrixFile {
    pub destination: Destination,
    is_npy: bool,
}

/// Whether `--out` names a `.npy` file. Any other is CSV, unless its name promises something else.
pub fn is_npy(path: &Path) -> Result<bool> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if ["mtx", "npz", "parquet", "arrow", "json", "tsv", "xlsx", "gz", "zst"]
        .contains(&&extension[..])
    {
        refuse!("--out writes .npy or CSV, and not .{extension}");
    }
    Ok(extension == "npy")
}

/// Version 1 of the format. Two axes of any length leave it at 128 bytes, so the values are aligned,
/// and it can be written again once they have been counted.
pub fn npy_header(format: Float, shape: &[usize]) -> Vec<u8> {
    const WIDTH: usize = 128 - NPY_MAGIC.len() - 5;
    let (size, shape) = (format.size(), tuple(shape));
    let fields = format!("{{'descr': '<f{size}', 'fortran_order': False, 'shape': {shape}, }}");
    let line = format!("{fields:WIDTH$}\n");
    [NPY_MAGIC, &[1, 0], &(line.len() as u16).to_le_bytes(), line.as_bytes()].concat()
}

impl MatrixFile {
    pub fn check(path: &Path, inputs: &[PathBuf]) -> Result<Self> {
        let is_npy = is_npy(path)?;
        let destination = match is_npy {
            true => Destination::check(NPY, path, Some("--out"), inputs),
            false => Self::check_csv(path, inputs, "a matrix in CSV, with no header"),
        }?;
        Ok(Self { destination, is_npy })
    }

    /// It replaces only a file of numbers. `noun` says what is written.
    pub fn check_csv(path: &Path, inputs: &[PathBuf], noun: &'static str) -> Result<Destination> {
        let kind = FileKind { noun, recognize: is_numbers, streams: true };
        Destination::check(kind, path, Some("--out"), inputs)
    }

    pub fn permit(&self, format: Float) -> Result<()> {
        if self.is_npy && !matches!(format, Float::F64 | Float::F32 | Float::F16) {
            refuse!("a .npy file cannot hold {}; write CSV, or pass --to f64", format.id());
        }
        Ok(())
    }
}

/// Results in C order, with up to two axes.
#[derive(Clone, Copy)]
pub struct Entries<'a> {
    pub format: Float,
    pub shape: &'a [usize],
    pub values: &'a [u8],
    pub style: StyleArgs,
}

#[derive(Serialize)]
struct JsonEntries<'a> {
    shape: &'a [usize],
    format: Notation,
    #[serde(skip_serializing_if = "Option::is_none")]
    values: Option<Entries<'a>>,
    #[serde(flatten)]
    facts: Facts,
}

/// What `--json` says of how the entries were made.
#[derive(Serialize)]
pub struct Facts {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verified: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link: Option<JsonLink>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resident: Option<Resident>,
}

/// The work of a device's lanes. Terms that were streamed count in neither field.
#[derive(Default, Serialize)]
pub struct Resident {
    pub products: u64,
    pub seconds: f64,
}

impl Serialize for Entries<'_> {
    /// A list for each axis, around the text of each value.
    fn serialize<S: Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
        let [len, shape @ ..] = self.shape else {
            return out.serialize_str(&self.text(self.values));
        };
        let each = self.values.len().checked_div(*len).unwrap_or(0);
        out.collect_seq((0..*len).map(|at| Self {
            shape,
            values: &self.values[at * each..][..each],
            ..*self
        }))
    }
}

impl Entries<'_> {
    /// Prints first, so that a run which fails there leaves an old file as it was.
    pub fn deliver(self, file: Option<MatrixFile>, facts: Facts) -> Result<()> {
        let draft = file.as_ref().map(|MatrixFile { destination, is_npy }| {
            destination.draft(|file| {
                let mut out = BufWriter::with_capacity(1 << 16, file);
                if *is_npy { self.npy(&mut out) } else { self.csv(&mut out) }
                    .and_then(|()| out.flush())
            })
        });
        let draft = draft.transpose()?;
        if self.style.json {
            let (format, values) =
                (Notation::Binary(self.format.id()), file.is_none().then_some(self));
            output::print_json(&JsonEntries { shape: self.shape, format, values, facts })?;
        } else if file.is_none() {
            output::write(|out| self.csv(out))?;
        }
        draft.map_or(Ok(()), |(draft, ())| draft.commit())
    }

    fn text(self, cell: &[u8]) -> String {
        self.style.show(self.format.id(), number_format::encoding(cell))
    }

    /// A vector is one column.
    fn csv(self, out: &mut impl Write) -> io::Result<()> {
        let width = self.shape.get(1).copied().unwrap_or(1);
        for (at, cell) in (1..).zip(self.values.chunks_exact(self.format.size())) {
            write!(out, "{}{}", self.text(cell), if at % width == 0 { '\n' } else { ',' })?;
        }
        Ok(())
    }

    fn npy(self, out: &mut impl Write) -> io::Result<()> {
        out.write_all(&npy_header(self.format, self.shape))?;
        out.write_all(self.values)
    }
}
