//! Parquet, a page of each column at a time.

use std::fs::File;
use std::sync::Arc;

use arrow_schema::{DataType, Schema};
use exacta_engine::{Error, Result, refuse};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::file::metadata::ParquetMetaData;

use super::guard::{LibraryResult, guarded};
use super::{Batches, Container, ReadPlan, complete_file, with_progress};
use crate::InputOptions;
use crate::schema::Role;
use crate::stream::ByteStream;
use crate::table::Table;

struct Parquet {
    file: File,
    footer: ArrowReaderMetadata,
    rows: u64,
}

pub fn open(stream: ByteStream, options: &InputOptions) -> Result<Box<dyn Table>> {
    let file = complete_file(stream, Parquet::NAME, b"PAR1")?;
    let parquet = guarded(Parquet::NAME, || {
        let footer =
            ArrowReaderMetadata::load(&file, ArrowReaderOptions::new()).or_input_error()?;
        Ok(Parquet { rows: count_rows(footer.metadata())?, file, footer })
    })?;
    let (fields, has_rows) = (parquet.footer.schema().fields().clone(), parquet.rows > 0);
    super::table(parquet, fields, has_rows, options)
}

/// The footer counts the rows three times: in all, in each row group, and in each of its columns.
fn count_rows(footer: &ParquetMetaData) -> Result<u64> {
    let rows = footer.file_metadata().num_rows();
    let in_groups = footer.row_groups().iter().map(|group| i128::from(group.num_rows()));
    if in_groups.clone().any(i128::is_negative) || in_groups.sum::<i128>() != i128::from(rows) {
        refuse!("its row groups do not add up to its {rows} rows");
    }
    for group in footer.row_groups() {
        // A column of lists has more values than rows.
        let mut flat = group.columns().iter().filter(|it| it.column_descr().max_rep_level() == 0);
        if let Some(column) = flat.find(|column| column.num_values() != group.num_rows()) {
            let (rows, values) = (group.num_rows(), column.num_values());
            refuse!("its footer gives a row group {rows} rows, and a column of it {values}");
        }
    }
    Ok(rows as u64)
}

/// Asks for strings in forms that do not copy a dictionary's value for each row. Key columns stay
/// dictionaries, so that each key is hashed once in a chunk.
fn with_shared_strings(footer: ArrowReaderMetadata, roles: &[Role]) -> Result<ArrowReaderMetadata> {
    let mut fields = footer.schema().fields().to_vec();
    for (field, &role) in fields.iter_mut().zip(roles).filter(|&(_, &role)| role != Role::Skip) {
        let shared = match field.data_type() {
            text if text.is_string() && role == Role::Key => {
                DataType::Dictionary(DataType::Int32.into(), DataType::Utf8.into())
            }
            DataType::Utf8 | DataType::LargeUtf8 => DataType::Utf8View,
            DataType::Binary | DataType::LargeBinary => DataType::BinaryView,
            _ => continue,
        };
        Arc::make_mut(field).set_data_type(shared);
    }
    if fields[..] == footer.schema().fields()[..] {
        return Ok(footer);
    }
    let options = ArrowReaderOptions::new().with_schema(Schema::new(fields).into());
    ArrowReaderMetadata::try_new(Arc::clone(footer.metadata()), options).or_input_error()
}

impl Container for Parquet {
    const NAME: &str = "Parquet";

    fn read(self, plan: ReadPlan) -> Result<Batches> {
        let Self { file, footer, rows } = self;
        let (len, footer) = (file.metadata()?.len(), with_shared_strings(footer, plan.roles)?);
        let mask = ProjectionMask::roots(footer.parquet_schema(), plan.fields);
        // A batch that spanned row groups would have to merge their dictionaries of keys.
        let groups: Vec<_> = (0..footer.metadata().num_row_groups()).collect();
        let together = if plan.roles.contains(&Role::Key) { 1 } else { groups.len().max(1) };
        let mut runs = groups.chunks(together).map(Vec::from).collect::<Vec<_>>().into_iter();
        let open = move |groups| {
            ParquetRecordBatchReaderBuilder::new_with_metadata(file.try_clone()?, footer.clone())
                .with_projection(mask.clone())
                .with_row_groups(groups)
                .with_batch_size(plan.rows)
                .build()
                .or_input_error()
        };
        let mut reader = open(runs.next().unwrap_or_default())?;
        // The reader stops when the pages end, and does not compare the rows with the footer's
        // count.
        let mut left = rows;
        let miscounted = move || Error::input(format!("its pages do not hold its {rows} rows"));
        let mut next = move || {
            let batch = loop {
                match reader.next().transpose().or_input_error()? {
                    Some(batch) => break batch,
                    None => match runs.next() {
                        Some(groups) => reader = open(groups)?,
                        None if left == 0 => return Ok(None),
                        None => return Err(miscounted()),
                    },
                }
            };
            left = left.checked_sub(batch.num_rows() as u64).ok_or_else(miscounted)?;
            Ok(Some(batch))
        };
        let batches = std::iter::from_fn(move || next().transpose());
        Ok(with_progress(batches, (len, rows), |batch| batch.num_rows(), plan.counter))
    }
}
