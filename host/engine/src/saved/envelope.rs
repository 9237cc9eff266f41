//! The first line of a saved file, which vouches for the rest. Neither is ever whole in memory.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};

use crate::{Result, refuse};

pub const MAGIC: &str = "exacta-state ";
const VERSION: u64 = 1;
const MAX_FIRST_LINE: u64 = 80;

/// Measures the bytes that pass.
struct Measured<T> {
    inner: T,
    len: u64,
    crc: crc32fast::Hasher,
}

impl<T> Measured<T> {
    fn new(inner: T) -> Self {
        Self { inner, len: 0, crc: crc32fast::Hasher::new() }
    }

    fn measure(&mut self, bytes: &[u8]) -> usize {
        self.len += bytes.len() as u64;
        self.crc.update(bytes);
        bytes.len()
    }

    /// Its width is fixed, so that it can be written last.
    fn first_line(&self) -> String {
        format!("{MAGIC}{VERSION} {:016} {:08x}\n", self.len, self.crc.clone().finalize())
    }
}

impl<R: Read> Read for Measured<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner.read(buffer).map(|len| self.measure(&buffer[..len]))
    }
}

impl<W: Write> Write for Measured<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.inner.write(bytes).map(|len| self.measure(&bytes[..len]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}

pub fn write(
    mut file: impl Write + Seek,
    body: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    file.write_all(Measured::new(()).first_line().as_bytes())?;
    let mut out = BufWriter::with_capacity(1 << 16, Measured::new(&mut file));
    body(&mut out)?;
    let line = out.into_inner()?.first_line();
    file.rewind()?;
    file.write_all(line.as_bytes())
}

/// Gives `body` all that follows the first line. What it made of that counts only if this succeeds.
/// Damage is reported ahead of its failure, which the damage may have caused.
pub fn read(file: impl Read, body: impl FnOnce(&mut dyn BufRead) -> Result<()>) -> Result<()> {
    let mut reader = BufReader::new(file);
    let mut line = Vec::new();
    reader.by_ref().take(MAX_FIRST_LINE).read_until(b'\n', &mut line)?;
    if line.iter().zip(MAGIC.bytes()).any(|(&byte, magic)| byte != magic) {
        refuse!("this is not a saved state; `--save` writes those");
    }
    let text = String::from_utf8_lossy(&line);
    let mut numbers = text.split_ascii_whitespace().skip(1).map(|word| word.parse::<u64>().ok());
    let len = match (numbers.next().flatten(), numbers.next().flatten()) {
        (Some(version), _) if version > VERSION => {
            refuse!("the saved state has version {version}, newer than this release's {VERSION}")
        }
        (_, len) if line.ends_with(b"\n") => len.unwrap_or(0),
        _ if reader.fill_buf()?.is_empty() => refuse!("the saved state is truncated"),
        _ => 0,
    };
    let mut rest = BufReader::new(Measured::new(reader.take(len.saturating_add(1))));
    let outcome = body(&mut rest);
    io::copy(&mut rest, &mut io::sink())?;
    if rest.get_ref().len < len {
        refuse!("the saved state is truncated");
    }
    if line != rest.get_ref().first_line().as_bytes() {
        refuse!("the saved state is damaged: its length or checksum is wrong");
    }
    outcome
}
