//! Arrow IPC, as a file (Feather) or a stream, a record batch at a time.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read};

use arrow_ipc::convert::try_fb_to_schema;
use arrow_ipc::reader::{FileReader, StreamReader};
use exacta_engine::{Result, refuse};

use super::guard::{LibraryResult, guarded};
use super::{Batches, Container, ReadPlan, complete_file, with_progress};
use crate::InputOptions;
use crate::stream::ByteStream;
use crate::table::Table;

/// Far more than the schema of the most columns takes.
const MAX_SCHEMA_LEN: u32 = 64 << 20;

struct IpcFile {
    file: File,
    width: usize,
}

pub fn open_file(stream: ByteStream, options: &InputOptions) -> Result<Box<dyn Table>> {
    let file = complete_file(stream, IpcFile::NAME, b"ARROW1")?;
    let reader = guarded(IpcFile::NAME, || FileReader::try_new(&file, None).or_input_error())?;
    let (fields, has_rows) = (reader.schema().fields().clone(), reader.num_batches() > 0);
    super::table(IpcFile { file, width: fields.len() }, fields, has_rows, options)
}

impl Container for IpcFile {
    const NAME: &str = "Arrow";

    fn read(self, ReadPlan { fields, counter, .. }: ReadPlan) -> Result<Batches> {
        let len = self.file.metadata()?.len();
        let reader =
            FileReader::try_new(self.file, projection(fields, self.width)).or_input_error()?;
        let count = reader.num_batches() as u64;
        Ok(with_progress(reader.map(LibraryResult::or_input_error), (len, count), |_| 1, counter))
    }
}

/// The readers take time quadratic in the width to apply a projection, so none is given when every
/// column is wanted.
fn projection(fields: Vec<usize>, width: usize) -> Option<Vec<usize>> {
    (fields.len() < width).then_some(fields)
}

struct IpcStream {
    stream: ByteStream,
    width: usize,
}

/// Looks ahead at the schema, as the reader must be told the columns before it reads that.
pub fn open_stream(mut stream: ByteStream, options: &InputOptions) -> Result<Box<dyn Table>> {
    // The older framing has no marker before the length.
    let (at, len) = match stream.peek(8)?[..] {
        [0xFF, 0xFF, 0xFF, 0xFF, a, b, c, d] => (8, [a, b, c, d]),
        [a, b, c, d, _, _, _, _] => (4, [a, b, c, d]),
        _ => refuse!("{TRUNCATED}"),
    };
    let len @ ..MAX_SCHEMA_LEN = u32::from_le_bytes(len) else {
        refuse!("this is neither text nor an Arrow stream; pass --raw and --as for binary values");
    };
    let start = stream.peek(at as u64 + u64::from(len))?;
    let Some(message) = start.get(at..at + len as usize) else { refuse!("{TRUNCATED}") };
    let fields = guarded(IpcStream::NAME, || {
        let message = arrow_ipc::root_as_message(message).ok();
        let Some(schema) = message.and_then(|message| message.header_as_schema()) else {
            refuse!("it does not start with a schema; pass --raw and --as for binary values");
        };
        // The Arrow crate's stream reader would not swap the bytes.
        if !schema.endianness().equals_to_target_endianness() {
            refuse!("it is big-endian");
        }
        Ok(try_fb_to_schema(schema).or_input_error()?.fields)
    })?;
    super::table(IpcStream { stream, width: fields.len() }, fields, true, options)
}

impl Container for IpcStream {
    const NAME: &str = "Arrow";

    fn read(self, ReadPlan { fields, counter, .. }: ReadPlan) -> Result<Batches> {
        let bytes = EofIsError(BufReader::new(self.stream.counting_bytes(counter).reader));
        let mut reader =
            StreamReader::try_new(bytes, projection(fields, self.width)).or_input_error()?;
        let mut next = move || {
            let batch = reader.next().transpose().or_input_error()?;
            if batch.is_none() && reader.get_mut().0.read(&mut [0])? > 0 {
                refuse!("the stream goes on after its end; give each stream as a file of its own");
            }
            Ok(batch)
        };
        Ok(Box::new(std::iter::from_fn(move || next().transpose())))
    }
}

const TRUNCATED: &str = "the stream is truncated, or its writer did not close it";

/// Makes the end of the input an error. The format lets a stream stop without its end marker, but
/// then one that was cut between two batches would pass for whole.
struct EofIsError<R>(R);

impl<R: Read> Read for EofIsError<R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        match self.0.read(bytes)? {
            0 if !bytes.is_empty() => Err(io::Error::new(ErrorKind::InvalidData, TRUNCATED)),
            len => Ok(len),
        }
    }
}
