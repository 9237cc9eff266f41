//! Chooses a file's reader by its first bytes, whatever its name.

use std::path::Path;

use exacta_core::FormatId;
use exacta_engine::{Result, refuse};

#[cfg(not(feature = "columnar"))]
use self::{lacking as open_arrow_file, lacking as open_arrow_stream, lacking as open_parquet};
#[cfg(feature = "columnar")]
use super::columnar::{open_arrow_file, open_arrow_stream, open_parquet};
use super::pipeline::Pipeline;
use super::stream::{ByteCounter, ByteStream, Compression};
use super::table::Table;
use super::{InputOptions, array, npy, text};
use crate::schema::{Role, Schema};

type OpenTable = fn(ByteStream, &InputOptions) -> Result<Box<dyn Table>>;

const TYPED: &[(&[u8], &str, OpenTable)] = &[
    (npy::MAGIC, "a .npy", npy::open),
    // The fifth byte starts Thrift's encoding. It tells the file from text whose first column is
    // named PAR1.
    (b"PAR1\x15", "a Parquet", open_parquet),
    (b"ARROW1\0", "an Arrow", open_arrow_file),
];

/// The start of an Arrow stream. Raw values can start the same way, with a NaN or a posit, so
/// `--raw` overrides it.
const ARROW_STREAM: &[u8] = b"\xff\xff\xff\xff";

/// Before Arrow 0.15, a stream started with the length of its schema, padded so that the schema ends
/// at a multiple of 8. The schema starts with a short offset. No text has so many NUL bytes.
fn is_old_arrow_stream(magic: &[u8]) -> bool {
    matches!(*magic, [len, _, _, 0, offset @ 4..64, 0, 0, 0, ..] if len % 8 == 4 && offset % 4 == 0)
}

/// Files that would only be misread as text.
const REFUSED: &[(&[u8], &str, &str)] = &[
    (b"\xfd7zXZ\0", "xz", "pipe it through `xz -dc`"),
    (b"BZh91AY&SY", "bzip2", "pipe it through `bzip2 -dc`"),
    (b"\x04\x22\x4d\x18", "LZ4", "pipe it through `lz4 -dc`"),
    (b"FEA1\0", "Feather version 1", EXPORT),
    (b"CDF\x01", "NetCDF", EXPORT),
    (b"CDF\x02", "NetCDF", EXPORT),
    (b"CDF\x05", "NetCDF", EXPORT),
    (b"\x89HDF", "NetCDF-4 or HDF5", EXPORT),
    (b"PK\x03\x04", "zip (xlsx, ods or npz)", EXPORT),
    (b"\xd0\xcf\x11\xe0", "xls", EXPORT),
    (exacta_engine::saved::MAGIC.as_bytes(), "saved state", "give it to `exacta merge`"),
];

const EXPORT: &str = "save the data as CSV, Parquet or .npy";

/// Enough for Matrix Market's banner in UTF-16.
const MAGIC_LEN: u64 = 32;

pub fn table(path: &Path, options: &InputOptions) -> Result<Box<dyn Table>> {
    Opened::new(path, options)?.table(options)
}

/// A file's bytes, after any decompression.
pub struct Opened {
    pub stream: ByteStream,
    /// The first of them.
    pub magic: Vec<u8>,
    /// Of the compressed bytes, if there are any.
    counter: Option<ByteCounter>,
}

impl Opened {
    pub fn new(path: &Path, options: &InputOptions) -> Result<Self> {
        let mut stream = ByteStream::open(path)?;
        let magic = stream.peek(MAGIC_LEN)?;
        let Some(outer) = compression(&magic) else {
            return Ok(Self { stream, magic, counter: None });
        };
        let counter = ByteCounter::default();
        let mut stream = stream.counting_bytes(&counter).decompressed(outer)?;
        let magic = stream.peek(MAGIC_LEN)?;
        if compression(&magic).is_some() && !options.raw {
            refuse!("the file is compressed twice; pipe it through its decompressor");
        }
        Ok(Self { stream, magic, counter: Some(counter) })
    }

    pub fn table(self, options: &InputOptions) -> Result<Box<dyn Table>> {
        let table = plain(self.stream, &self.magic, options)?;
        Ok(match self.counter {
            Some(counter) => Box::new(Compressed { table, counter }),
            None => table,
        })
    }
}

fn compression(magic: &[u8]) -> Option<Compression> {
    match magic {
        [0x1f, 0x8b, 8, ..] => Some(Compression::Gzip),
        // pzstd starts with a skippable frame.
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            Some(Compression::Zstd)
        }
        _ => None,
    }
}

fn plain(stream: ByteStream, magic: &[u8], options: &InputOptions) -> Result<Box<dyn Table>> {
    let reader = match TYPED.iter().find(|(start, ..)| magic.starts_with(start)) {
        Some((_, kind, _)) if options.raw => {
            refuse!("this is {kind} file, which has a header; leave out --raw")
        }
        Some(&(.., reader)) => reader,
        None if options.raw => array::raw,
        None if magic.starts_with(ARROW_STREAM) || is_old_arrow_stream(magic) => open_arrow_stream,
        None => match REFUSED.iter().find(|(start, ..)| magic.starts_with(start)) {
            Some((_, kind, remedy)) => refuse!("{kind} files cannot be read here; {remedy}"),
            None => return text::open(stream.reader, options),
        },
    };
    refuse_skipping(options)?;
    reader(stream, options)
}

pub fn refuse_skipping(options: &InputOptions) -> Result<()> {
    if options.text.skip_rows > 0 || options.text.skip_footer.is_some_and(|rows| rows > 0) {
        refuse!("--skip-rows and --skip-footer are for text, and this is a typed file");
    }
    Ok(())
}

/// A table in a compressed file. Its progress is counted in compressed bytes.
struct Compressed {
    table: Box<dyn Table>,
    counter: ByteCounter,
}

impl Table for Compressed {
    fn schema(&self) -> &Schema {
        self.table.schema()
    }

    fn format(&self, roles: &[Role]) -> FormatId {
        self.table.format(roles)
    }

    fn is_decimal(&self, roles: &[Role]) -> bool {
        self.table.is_decimal(roles)
    }

    fn notes(&self, roles: &[Role]) -> Vec<String> {
        self.table.notes(roles)
    }

    fn start(self: Box<Self>, roles: Vec<Role>, format: FormatId) -> Result<Pipeline> {
        Ok(self.table.start(roles, format)?.counting_bytes(self.counter))
    }
}

#[cfg(all(test, feature = "columnar"))]
mod tests {
    use super::super::files::Files;
    use super::*;

    #[test]
    fn progress_ends_at_the_length_of_the_file() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/cli/fixtures/typed");
        for name in ["pandas.csv.gz", "version2.parquet", "zstd.arrow", "pyarrow.arrows"] {
            let path = folder.join(name);
            let len = path.metadata().unwrap().len();
            let mut files = Files::open(&[path], &[], &InputOptions::default()).unwrap();
            while files.advance().unwrap() {}
            assert!((len - 2..=len).contains(&files.bytes_read), "{name}: {}", files.bytes_read);
        }
    }
}

#[cfg(not(feature = "columnar"))]
fn lacking(_: ByteStream, _: &InputOptions) -> Result<Box<dyn Table>> {
    refuse!("this build reads neither Parquet nor Arrow")
}
