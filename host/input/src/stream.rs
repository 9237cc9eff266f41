//! The bytes of a file or a pipe, decompressed if need be.

use std::fs::File;
use std::io::{self, BufReader, Cursor, ErrorKind, Read, Seek};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use exacta_engine::{Error, Result, refuse};
use flate2::bufread::MultiGzDecoder;

use super::table::is_stdin;

pub struct ByteStream {
    pub reader: Box<dyn Read + Send>,
    /// The file behind `reader`, if it can seek.
    pub file: Option<File>,
}

/// Counts the bytes of a file that have been read, for the progress bar.
pub type ByteCounter = Arc<AtomicU64>;

#[derive(Clone, Copy)]
pub enum Compression {
    Gzip,
    Zstd,
}

impl ByteStream {
    pub fn open(path: &Path) -> Result<Self> {
        if is_stdin(path) {
            return Ok(Self { reader: Box::new(io::stdin()), file: None });
        }
        if path.is_dir() {
            refuse!("this is a folder; name the files in it, as with FOLDER/*.parquet");
        }
        let file = File::open(path)?;
        let seekable = file.metadata()?.is_file().then(|| file.try_clone()).transpose()?;
        Ok(Self { reader: Box::new(file), file: seekable })
    }

    /// The first bytes, which `reader` will give again.
    pub fn peek(&mut self, len: u64) -> io::Result<Vec<u8>> {
        let mut start = Vec::new();
        self.reader.by_ref().take(len).read_to_end(&mut start)?;
        let rest = std::mem::replace(&mut self.reader, Box::new(io::empty()));
        self.reader = Box::new(Cursor::new(start.clone()).chain(rest));
        Ok(start)
    }

    pub fn counting_bytes(self, counter: &ByteCounter) -> Self {
        Self { reader: Box::new(CountingReader(self.reader, Arc::clone(counter))), ..self }
    }

    /// Decompresses every gzip member or zstd frame, one after another.
    pub fn decompressed(self, compression: Compression) -> io::Result<Self> {
        let packed = BufReader::with_capacity(64 << 10, self.reader);
        let reader: Box<dyn Read + Send> = match compression {
            Compression::Gzip => Box::new(Decompressor("gzip", MultiGzDecoder::new(packed))),
            Compression::Zstd => {
                Box::new(Decompressor("zstd", zstd::Decoder::with_buffer(packed)?))
            }
        };
        Ok(Self { reader, file: None })
    }

    /// The file, or else a temporary one with up to `limit` bytes of what is left to read.
    pub fn into_file(self, limit: u64) -> Result<File> {
        if let Some(file) = self.file {
            return Ok(file);
        }
        let spool = || {
            let mut file = tempfile::tempfile()?;
            io::copy(&mut self.reader.take(limit), &mut file)?;
            file.rewind().map(|()| file)
        };
        spool().map_err(|error| match error.kind() {
            ErrorKind::InvalidData => error.into(),
            _ => Error::input(format!("cannot copy it to a temporary file in TMPDIR: {error}")),
        })
    }
}

struct CountingReader<R>(R, ByteCounter);

impl<R: Read> Read for CountingReader<R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let len = self.0.read(bytes)?;
        self.1.fetch_add(len as u64, Ordering::Relaxed);
        Ok(len)
    }
}

/// Names the format in a decompressor's errors. It also changes the kind `UnexpectedEof`, which
/// some readers take for the normal end of the data.
struct Decompressor<R>(&'static str, R);

impl<R: Read> Read for Decompressor<R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let name = self.0;
        self.1.read(bytes).map_err(|error| {
            let message = match error.kind() {
                _ if error.raw_os_error().is_some() => return error,
                ErrorKind::UnexpectedEof => format!("the {name} data is truncated"),
                _ => format!("the {name} data cannot be decompressed: {error}"),
            };
            io::Error::new(ErrorKind::InvalidData, message)
        })
    }
}
