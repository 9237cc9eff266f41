//! Packed binary values: the body of a `.npy` file, or `--raw` input.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::mem;

use bytemuck::Pod;
use exacta_array::AlignedBytes;
use exacta_core::FormatId;
use exacta_engine::{Result, refuse};
use num_traits::PrimInt;

use super::InputOptions;
use super::binary::{self, Converter};
use super::block::RowBlock;
use super::pipeline::{CHUNK_LEN, Chunk, ChunkDecoder, ChunkSource, Pipeline};
use super::stream::ByteStream;
use super::table::Table;
use crate::schema::{Content, Role, Schema, count_read};

/// How the file stores a value. An integer is fixed point with no fraction.
#[derive(Clone, Copy)]
pub struct Element {
    pub format: FormatId,
    pub big_endian: bool,
}

#[derive(Clone, Copy)]
pub struct Shape {
    /// This is `None` for raw input, which has no header.
    pub rows: Option<u64>,
    pub columns: usize,
    /// Fortran's order: one whole column after another.
    pub by_column: bool,
    /// If the one column holds a whole matrix: the length of its runs, and whether those are columns.
    pub folded: Option<(u64, bool)>,
}

impl Shape {
    pub fn flattened(self) -> Self {
        let (rows, columns) = (self.rows.unwrap_or(0), self.columns as u64);
        let folded = Some((if self.by_column { rows } else { columns }, self.by_column));
        Self { rows: Some(rows * columns), columns: 1, by_column: false, folded }
    }

    /// A value's row and column as the user counts them, from those of the table, which count from 0.
    fn place(self, row: u64, column: u64) -> [u64; 2] {
        match self.folded {
            None => [row, column],
            Some((run, false)) => [row / run, row % run],
            Some((run, true)) => [row % run, row / run],
        }
        .map(|index| index + 1)
    }

    fn len(self, size: usize) -> Option<u64> {
        Some(self.rows? * (self.columns * size) as u64)
    }
}

struct ArrayTable {
    stream: ByteStream,
    element: Element,
    shape: Shape,
    schema: Schema,
    options: InputOptions,
}

pub fn raw(stream: ByteStream, options: &InputOptions) -> Result<Box<dyn Table>> {
    let Some(format) = options.format else { refuse!("--raw needs --as") };
    let shape = Shape { rows: None, columns: 1, by_column: false, folded: None };
    table(stream, Element { format, big_endian: false }, shape, options)
}

pub fn table(
    mut stream: ByteStream,
    element: Element,
    shape: Shape,
    options: &InputOptions,
) -> Result<Box<dyn Table>> {
    if let (Some(file), Some(len)) = (&mut stream.file, shape.len(element.format.size())) {
        check_len(file, len)?;
    }
    let schema = Schema {
        header: None,
        comment_names: None,
        contents: vec![Content::Numbers; shape.columns],
        has_rows: shape.columns > 0,
        format: binary::own_format(element.format),
        notes: Vec::new(),
    };
    Ok(Box::new(ArrayTable { stream, element, shape, schema, options: options.clone() }))
}

const TRUNCATED: &str = "the file is truncated: it ends before the rows that its header gives";
const OVERLONG: &str = "the file goes on after the rows that its header gives";

/// Checks that exactly `len` bytes of the file are left.
fn check_len(file: &mut File, len: u64) -> Result<()> {
    match file.metadata()?.len().saturating_sub(file.stream_position()?) {
        found if found < len => refuse!("{TRUNCATED}"),
        found if found > len => refuse!("{OVERLONG}"),
        _ => Ok(()),
    }
}

impl Table for ArrayTable {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn notes(&self, _roles: &[Role]) -> Vec<String> {
        binary::notes([self.element.format], &self.options)
    }

    fn start(self: Box<Self>, roles: Vec<Role>, format: FormatId) -> Result<Pipeline> {
        let Self { stream, element, shape, options, .. } = *self;
        let converter = Converter::new(element.format, format, &options);
        // Where decoding is little more than a copy, handing chunks between cores only costs time.
        let copies = converter.is_verbatim() || format == FormatId::F64 && !options.decimal;
        let is_light = copies && stream.file.is_some() && !roles.contains(&Role::Key);
        let threads = if is_light { 1 } else { options.threads };
        let values = ArrayDecoder { element, shape, roles, converter };
        let cursor = RowCursor { shape, size: element.format.size(), rows_read: 0 };
        Ok(if shape.by_column {
            Pipeline::new(ByColumn::new(stream, cursor)?, values, threads)
        } else {
            Pipeline::new(ByRow { reader: stream.reader, cursor }, values, threads)
        })
    }
}

struct RowCursor {
    shape: Shape,
    size: usize,
    rows_read: u64,
}

impl RowCursor {
    fn row_len(&self) -> usize {
        self.shape.columns * self.size
    }

    /// Starts a chunk, and says how many rows it should hold.
    fn begin(&mut self, chunk: &mut Chunk) -> usize {
        // Each column of a chunk has a cost of its own, so a wide array takes longer chunks.
        let fitting = |len: usize| len / self.row_len();
        let rows = fitting(16 * CHUNK_LEN).clamp(8, 512).max(fitting(CHUNK_LEN)) as u64;
        let rows = rows.min(self.shape.rows.map_or(rows, |all| all - self.rows_read));
        chunk.data.truncate(0);
        chunk.start = self.rows_read + 1;
        self.rows_read += rows;
        chunk.last = Some(self.rows_read) == self.shape.rows;
        rows as usize
    }
}

struct ByRow {
    reader: Box<dyn Read + Send>,
    cursor: RowCursor,
}

impl ChunkSource for ByRow {
    fn read(&mut self, chunk: &mut Chunk) -> Result<()> {
        let wanted = self.cursor.begin(chunk) * self.cursor.row_len();
        let (len, size) = (chunk.data.read_from(&mut self.reader, wanted)?, self.cursor.size);
        match self.cursor.shape.rows {
            Some(_) if len < wanted => refuse!("{TRUNCATED}"),
            Some(_) if chunk.last && self.reader.read(&mut [0])? > 0 => refuse!("{OVERLONG}"),
            Some(_) => {}
            None if len % size == 0 => chunk.last = len < wanted,
            None => {
                refuse!("the input is truncated: it ends inside a {size}-byte value; check --as")
            }
        }
        Ok(())
    }
}

/// Gathers the same rows of every column, one column after another.
struct ByColumn {
    file: File,
    origin: u64,
    column_len: u64,
    cursor: RowCursor,
}

impl ByColumn {
    fn new(stream: ByteStream, cursor: RowCursor) -> Result<Self> {
        let column_len = cursor.shape.rows.unwrap_or(0) * cursor.size as u64;
        let len = column_len * cursor.shape.columns as u64;
        let mut file = stream.into_file(len + 1)?;
        check_len(&mut file, len)?;
        Ok(Self { origin: file.stream_position()?, file, column_len, cursor })
    }
}

impl ChunkSource for ByColumn {
    fn read(&mut self, chunk: &mut Chunk) -> Result<()> {
        let start = self.origin + self.cursor.rows_read * self.cursor.size as u64;
        let wanted = self.cursor.begin(chunk) * self.cursor.size;
        for column in 0..self.cursor.shape.columns as u64 {
            self.file.seek(SeekFrom::Start(start + column * self.column_len))?;
            if chunk.data.read_from(&mut self.file, wanted)? < wanted {
                refuse!("{TRUNCATED}");
            }
        }
        Ok(())
    }
}

/// Splits a chunk into columns of terms and of keys.
struct ArrayDecoder {
    element: Element,
    shape: Shape,
    roles: Vec<Role>,
    converter: Converter,
}

impl ChunkDecoder for ArrayDecoder {
    fn decode(&self, chunk: &mut Chunk, block: &mut RowBlock) -> Result<()> {
        let Element { format, big_endian } = self.element;
        block.reset(count_read(&self.roles));
        block.reset_keys(&self.roles);
        block.rows = chunk.data.bytes().len() / format.size() / self.shape.columns;
        if self.shape.columns == 1 && self.converter.is_verbatim() && !big_endian {
            mem::swap(&mut chunk.data, &mut block.columns[0].values);
            return Ok(());
        }
        let (mut columns, mut keys) = (block.columns.iter_mut(), block.keys.iter_mut());
        let mut scratch = AlignedBytes::default();
        for (index, &role) in self.roles.iter().enumerate() {
            if role == Role::Read
                && let Some(column) = columns.next()
            {
                if self.converter.is_verbatim() {
                    self.gather(chunk, index, &mut column.values);
                    continue;
                }
                let cells = self.cells(chunk, index, &mut scratch);
                if let Err((row, fault)) = self.converter.push(cells, column, &mut block.changes) {
                    let [row, column] =
                        self.shape.place(chunk.start - 1 + row as u64, index as u64);
                    refuse!("row {row}, column {column}: {fault}");
                }
            } else if role == Role::Key
                && let Some(keys) = keys.next()
            {
                let cells = self.cells(chunk, index, &mut scratch);
                let to_text = |cell: &[u8]| binary::key_text(format, cell);
                let codes = binary::key_codes((cells, format.size()), |_| false, keys, to_text);
                codes.into_iter().for_each(|code| keys.push_code(code));
            }
        }
        Ok(())
    }
}

impl ArrayDecoder {
    /// One column, packed and little-endian.
    fn cells<'a>(&self, chunk: &'a Chunk, index: usize, scratch: &'a mut AlignedBytes) -> &'a [u8] {
        if self.shape.columns == 1 && !self.element.big_endian {
            return chunk.data.bytes();
        }
        scratch.truncate(0);
        self.gather(chunk, index, scratch);
        scratch.bytes()
    }

    fn gather(&self, chunk: &Chunk, index: usize, column: &mut AlignedBytes) {
        match self.element.format.size() {
            _ if chunk.data.bytes().is_empty() => {}
            1 => self.gather_as::<u8>(chunk, index, column),
            2 => self.gather_as::<u16>(chunk, index, column),
            4 => self.gather_as::<u32>(chunk, index, column),
            _ => self.gather_as::<u64>(chunk, index, column),
        }
    }

    fn gather_as<T: Pod + PrimInt>(&self, chunk: &Chunk, index: usize, column: &mut AlignedBytes) {
        let cells: &[T] = bytemuck::cast_slice(chunk.data.bytes());
        let (width, rows) = (self.shape.columns, cells.len() / self.shape.columns);
        let run = || cells[index * rows..][..rows].iter();
        let across = || cells.chunks_exact(width).map(|row| row[index]);
        match (self.shape.by_column || width == 1, self.element.big_endian) {
            (true, false) => column.extend_from(run().copied()),
            (true, true) => column.extend_from(run().map(|cell| cell.swap_bytes())),
            (false, false) => column.extend_from(across()),
            (false, true) => column.extend_from(across().map(T::swap_bytes)),
        }
    }
}
