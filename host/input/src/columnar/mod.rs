//! Files that are read as Arrow's record batches: Parquet, and Arrow IPC.
//!
//! One thread reads and decompresses the columns that are needed. The others make terms and keys
//! of them.

mod decimals;
mod guard;
mod ipc;
mod keys;
mod parquet;
mod runs;
mod terms;

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch, make_array, new_null_array};
use arrow_schema::{DataType, Field, Fields};
use exacta_core::FormatId;
use exacta_engine::message::{printable, quoted};
use exacta_engine::{Result, refuse};

use self::guard::{LibraryResult, guarded};
pub use self::ipc::{open_file as open_arrow_file, open_stream as open_arrow_stream};
use self::keys::Keys;
pub use self::parquet::open as open_parquet;
use self::terms::{StoredType, TermReader};
use super::block::RowBlock;
use super::pipeline::{CHUNK_LEN, Chunk, ChunkDecoder, ChunkSource, Pipeline};
use super::stream::{ByteCounter, ByteStream};
use super::table::{MAX_COLUMNS, Table};
use super::{InputOptions, binary};
use crate::schema::{Content, Role, Schema, count_read};

type Batches = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

/// A file whose fields are known.
trait Container {
    /// The name of the file format, for messages.
    const NAME: &str;

    fn read(self, plan: ReadPlan) -> Result<Batches>;
}

struct ReadPlan<'a> {
    /// The fields to read, in order.
    fields: Vec<usize>,
    /// The role of every field, read or not.
    roles: &'a [Role],
    /// The best length of a batch.
    rows: usize,
    /// The reader adds the bytes that it has finished with to this.
    counter: &'a ByteCounter,
}

struct Columnar<C> {
    container: C,
    fields: Fields,
    schema: Schema,
    options: InputOptions,
}

fn table(
    container: impl Container + 'static,
    fields: Fields,
    has_rows: bool,
    options: &InputOptions,
) -> Result<Box<dyn Table>> {
    if fields.len() > MAX_COLUMNS {
        refuse!("the file has {} columns, and the limit is {MAX_COLUMNS}", fields.len());
    }
    let schema = Schema {
        header: Some(fields.iter().map(|field| field.name().trim().into()).collect()),
        comment_names: None,
        contents: fields.iter().map(|field| content(field)).collect(),
        has_rows: has_rows && !fields.is_empty(),
        format: FormatId::F64,
        notes: Vec::new(),
    };
    Ok(Box::new(Columnar { container, fields, schema, options: options.clone() }))
}

fn content(field: &Field) -> Content {
    // pandas saves its row labels as a column, and its periods as an extension of integers.
    let is_label =
        field.name().starts_with("__index_level_") || field.extension_type_name().is_some();
    match StoredType::of(value_type(field)) {
        Some(StoredType::Binary(_) | StoredType::Decimal(_)) if !is_label => Content::Numbers,
        Some(StoredType::Text) if !is_label => Content::Text,
        _ => Content::Other,
    }
}

/// The type of a field's values. For a dictionary or runs, that is the type of the entries.
fn value_type(field: &Field) -> &DataType {
    match field.data_type() {
        DataType::Dictionary(_, values) => values,
        DataType::RunEndEncoded(_, values) => values.data_type(),
        other => other,
    }
}

impl<C> Columnar<C> {
    fn kinds_read(&self, roles: &[Role]) -> impl Iterator<Item = StoredType> {
        let read = self.fields.iter().zip(roles).filter(|&(_, &role)| role == Role::Read);
        read.filter_map(|(field, _)| StoredType::of(value_type(field)))
    }

    /// What to do with a column, unless it can stay unread.
    fn task(&self, index: usize, role: Role, format: FormatId) -> Result<Option<ColumnTask>> {
        let stored = value_type(&self.fields[index]);
        let label = format!("column {} ({})", index + 1, quoted(self.schema.name(index)));
        let action = match role {
            Role::Read => TermReader::new(stored, format, &self.options)
                .map(Box::new)
                .map(ColumnAction::Terms),
            Role::Key => Keys::new(stored).map(ColumnAction::Keys),
            Role::Watch if self.schema.contents[index] == Content::Text => {
                Some(ColumnAction::Watch)
            }
            Role::Watch | Role::Skip | Role::Empty => return Ok(None),
        };
        let Some(action) = action else {
            let wanted = if role == Role::Key { "keys for --by" } else { "numbers" };
            refuse!("{label} holds {}, and not {wanted}", printable(&stored.to_string()));
        };
        Ok(Some(ColumnTask { label, action }))
    }
}

impl<C: Container> Table for Columnar<C> {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The widest of the columns' own formats, which holds the others' values.
    fn format(&self, roles: &[Role]) -> FormatId {
        let formats = self.kinds_read(roles).filter_map(StoredType::format);
        formats.max_by_key(|format| format.size()).unwrap_or(FormatId::F64)
    }

    /// Integers may stand beside the decimals, as a quantity does beside a price.
    fn is_decimal(&self, roles: &[Role]) -> bool {
        let suits = |kind| match kind {
            StoredType::Binary(stored) => binary::is_integer(stored),
            StoredType::Decimal(_) | StoredType::Text | StoredType::Null => true,
        };
        self.options.may_be_decimal
            && self.options.format.is_none()
            && self.kinds_read(roles).any(|kind| matches!(kind, StoredType::Decimal(_)))
            && self.kinds_read(roles).all(suits)
    }

    fn notes(&self, roles: &[Role]) -> Vec<String> {
        let stored = self.kinds_read(roles).filter_map(|kind| match kind {
            StoredType::Binary(stored) => Some(stored),
            _ => None,
        });
        binary::notes(stored, &self.options)
    }

    fn start(mut self: Box<Self>, roles: Vec<Role>, format: FormatId) -> Result<Pipeline> {
        self.options.decimal |= self.is_decimal(&roles);
        let (mut fields, mut tasks) = (Vec::new(), Vec::new());
        for (index, &role) in roles.iter().enumerate() {
            if let Some(task) = self.task(index, role, format)? {
                fields.push(index);
                tasks.push(task);
            }
        }
        let Self { container, options, .. } = *self;
        // Each distinct key is hashed once in a chunk, so keys are cheaper in longer ones.
        let len = if roles.contains(&Role::Key) { 4 * CHUNK_LEN } else { CHUNK_LEN };
        let (rows, counter) = ((len / 8 / fields.len()).max(256), ByteCounter::default());
        let plan = ReadPlan { fields, roles: &roles, rows, counter: &counter };
        let batches = guarded(C::NAME, || container.read(plan))?;
        let slices = Slices { name: C::NAME, batches, rest: None, rows, rows_read: 0 };
        // If decoding only copies, more threads would only pass the chunks between cores.
        let only_copies = tasks.iter().all(|task| match &task.action {
            ColumnAction::Terms(terms) => terms.is_verbatim(),
            ColumnAction::Keys(_) | ColumnAction::Watch => false,
        });
        let threads = if only_copies { 1 } else { options.threads };
        Ok(Pipeline::new(slices, BatchDecoder { roles, tasks, options }, threads)
            .counting_bytes(counter))
    }
}

/// Gives a file that can seek, for a format whose index is at the end. Fails unless it ends in
/// `mark`, which a truncated file lacks.
fn complete_file(stream: ByteStream, name: &str, mark: &[u8]) -> Result<File> {
    let (mut file, mut end) = (stream.into_file(u64::MAX)?, Vec::new());
    file.seek(SeekFrom::End(-(mark.len() as i64)))?;
    file.read_to_end(&mut end)?;
    if end != mark {
        refuse!("the {name} file is truncated, or goes on after its end");
    }
    Ok(file)
}

/// Estimates progress: each batch counts for `weight / total` of the file's `len` bytes.
fn with_progress(
    batches: impl Iterator<Item = Result<RecordBatch>> + Send + 'static,
    (len, total): (u64, u64),
    weight: fn(&RecordBatch) -> usize,
    counter: &ByteCounter,
) -> Batches {
    let counter = Arc::clone(counter);
    Box::new(batches.inspect(move |batch| {
        let share = batch.as_ref().map_or(0, weight) as f64 / total.max(1) as f64;
        counter.fetch_add((share * len as f64) as u64, Ordering::Relaxed);
    }))
}

/// Cuts batches, whose length the file's writer may have chosen, into chunks.
struct Slices {
    name: &'static str,
    batches: Batches,
    rest: Option<RecordBatch>,
    rows: usize,
    rows_read: u64,
}

impl ChunkSource for Slices {
    fn read(&mut self, chunk: &mut Chunk) -> Result<()> {
        chunk.parts = None;
        let batch = match self.rest.take() {
            None => guarded(self.name, || self.batches.next().transpose())?,
            rest => rest,
        };
        (chunk.start, chunk.last) = (self.rows_read + 1, batch.is_none());
        if let Some(batch) = batch {
            let (all, rows) = (batch.num_rows(), batch.num_rows().min(self.rows));
            self.rest = (rows < all).then(|| batch.slice(rows, all - rows));
            self.rows_read += rows as u64;
            chunk.parts = Some(Box::new(batch.slice(0, rows)));
        }
        Ok(())
    }
}

struct ColumnTask {
    label: String,
    action: ColumnAction,
}

enum ColumnAction {
    Terms(Box<TermReader>),
    Keys(Keys),
    /// Makes sure that text which is ignored holds no numbers.
    Watch,
}

struct BatchDecoder {
    roles: Vec<Role>,
    /// One for each column of a batch.
    tasks: Vec<ColumnTask>,
    options: InputOptions,
}

impl ChunkDecoder for BatchDecoder {
    fn decode(&self, chunk: &mut Chunk, block: &mut RowBlock) -> Result<()> {
        block.reset(count_read(&self.roles));
        block.reset_keys(&self.roles);
        let Some(parts) = chunk.parts.take() else { return Ok(()) };
        let batch = parts.downcast::<RecordBatch>().expect("`Slices` made it");
        block.rows = batch.num_rows();
        let (mut columns, mut keys) = (block.columns.iter_mut().enumerate(), block.keys.iter_mut());
        for (ColumnTask { label, action }, array) in self.tasks.iter().zip(batch.columns()) {
            let array = &runs::as_dictionary(array)?;
            let pushed = match action {
                ColumnAction::Terms(terms) => {
                    let (slot, column) = columns.next().expect("the roles count it");
                    let record = |row: usize, form, cell: &[u8]| {
                        let place = || format!("row {}", chunk.start + row as u64);
                        block.findings.amounts.record(slot, form, cell, place);
                    };
                    terms.push(&expand_dictionary(array)?, column, &mut block.changes, record)
                }
                ColumnAction::Keys(reader) => {
                    reader.push(array, keys.next().expect("the roles count it"))?;
                    Ok(())
                }
                ColumnAction::Watch => terms::watch(&expand_dictionary(array)?, &self.options),
            };
            if let Err((row, fault)) = pushed {
                refuse!("row {}, {label}: {fault}", chunk.start + row as u64);
            }
        }
        Ok(())
    }
}

/// The array with a dictionary's values in place of its codes. Text stays coded, since a few long
/// strings can stand for gigabytes.
///
/// Arrow's `take` would do this, but it is megabytes of code for types that never come here.
fn expand_dictionary(array: &ArrayRef) -> Result<ArrayRef> {
    let coded = array.as_any_dictionary_opt().filter(|it| text_reader(it.values()).is_none());
    let Some(coded) = coded else { return Ok(Arc::clone(array)) };
    let values = coded.values();
    if values.logical_null_count() == values.len() {
        return Ok(new_null_array(values.data_type(), array.len()));
    }
    let codes = coded.normalized_keys().into_iter();
    let bytes: Vec<u8> = with_cells(values, |cells, width| match width {
        8 => codes.map(|code| cells.as_chunks::<8>().0[code]).collect::<Vec<_>>().into_flattened(),
        _ => codes.flat_map(|code| &cells[code * width..][..width]).copied().collect(),
    });
    let data =
        values.to_data().into_builder().offset(0).len(array.len()).nulls(array.logical_nulls());
    Ok(make_array(data.buffers(vec![bytes.into()]).align_buffers(true).build().or_input_error()?))
}

/// Gives `visit` the packed values of an array whose type has one width, and that width.
fn with_cells<T>(array: &dyn Array, visit: impl FnOnce(&[u8], usize) -> T) -> T {
    let width = match *array.data_type() {
        DataType::FixedSizeBinary(width) => width as usize,
        ref other => other.primitive_width().expect("the type was checked"),
    };
    let data = array.to_data();
    visit(&data.buffers()[0][data.offset() * width..][..data.len() * width], width)
}

type TextReader<'a> = Box<dyn Fn(usize) -> Option<&'a [u8]> + 'a>;

/// Gives the bytes at each place of an array of text or of bytes, and `None` for any other array.
fn text_reader(array: &dyn Array) -> Option<TextReader<'_>> {
    macro_rules! reader {
        ($typed:expr) => {{
            let typed = $typed;
            Box::new(move |row| typed.is_valid(row).then(|| typed.value(row).as_ref()))
        }};
    }
    Some(match array.data_type() {
        DataType::Utf8 => reader!(array.as_string::<i32>()),
        DataType::LargeUtf8 => reader!(array.as_string::<i64>()),
        DataType::Utf8View => reader!(array.as_string_view()),
        DataType::Binary => reader!(array.as_binary::<i32>()),
        DataType::LargeBinary => reader!(array.as_binary::<i64>()),
        DataType::BinaryView => reader!(array.as_binary_view()),
        DataType::Dictionary(..) => {
            let coded = array.as_any_dictionary();
            let values = text_reader(coded.values())?;
            // With no values, every row is null and no code is valid.
            let codes =
                if coded.values().is_empty() { Vec::new() } else { coded.normalized_keys() };
            Box::new(move |row| values(*codes.get(row).filter(|_| coded.is_valid(row))?))
        }
        _ => return None,
    })
}

/// Gives `visit` the place and the bytes of each value of an array of text or of bytes.
fn for_each_text<E>(
    array: &dyn Array,
    mut visit: impl FnMut(usize, Option<&[u8]>) -> std::result::Result<(), E>,
) -> std::result::Result<(), E> {
    let text = text_reader(array).expect("the type was checked");
    (0..array.len()).try_for_each(|row| visit(row, text(row)))
}

/// A little-endian integer of 1 to 8 bytes.
#[inline(always)]
fn signed(cell: &[u8]) -> i64 {
    let (&top, rest) = cell.split_last().expect("it has a byte");
    rest.iter().rfold((top as i8).into(), |high, &byte| high << 8 | i64::from(byte))
}
