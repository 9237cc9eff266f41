//! A matrix from the columns of a table, or from a `.npy` file.

use exacta_array::{AlignedBytes, Float};
use exacta_core::FormatId;
use exacta_engine::message::list;
use exacta_engine::{Result, refuse};

use crate::files::Files;
use crate::findings::InputMarks;
use crate::matrix::{Entries, Matrix};
use crate::number_format::{self, encoding};
use crate::open::{self, Opened};
use crate::schema::{Content, Schema};
use crate::table::Table;
use crate::text::count_from_zero;
use crate::{InputOptions, npy};

/// With fewer rows, a column that counts them is likely to be chance.
const FEWEST_COUNTED_ROWS: usize = 3;

struct Columns {
    format: FormatId,
    values: Vec<AlignedBytes>,
    rows: usize,
    notes: Vec<String>,
}

impl Columns {
    fn read(table: Box<dyn Table>, name: &str, options: &InputOptions) -> Result<Self> {
        let mut files = Files::of_table(name.into(), table, options)?;
        let (mut values, mut rows) = (vec![AlignedBytes::default(); files.names.len()], 0);
        while files.advance()? {
            let slots = files.slots.clone();
            let block = files.block().expect("it has advanced");
            for (column, slot) in values.iter_mut().zip(slots) {
                column.extend(block.columns[slot].values.bytes());
            }
            rows += block.rows;
        }
        InputMarks::check(&[&files.marks])?;
        files.notes.extend(files.changes.notes(files.format));
        Ok(Self { format: files.format, values, rows, notes: files.notes })
    }

    fn first_counts_the_rows(&self) -> bool {
        let cells = self.values[0].bytes().chunks_exact(self.format.size());
        let format = Float::from_id(self.format).expect("terms are floating");
        let is_own = |(row, cell)| format.widened(encoding(cell)) == row as f64;
        self.rows >= FEWEST_COUNTED_ROWS && cells.enumerate().all(is_own)
    }
}

pub fn read_npy(opened: Opened, name: &str, options: &InputOptions) -> Result<Matrix> {
    let flat = open::refuse_skipping(options).and_then(|()| npy::open_flat(opened.stream, options));
    let (table, shape, by_rows) = flat.map_err(|error| error.within(name))?;
    let Columns { format, mut values, notes, .. } = Columns::read(table, name, options)?;
    let matrix = Matrix::new(format, shape, values.remove(0), notes);
    Ok(Matrix { entries: Entries::Dense { by_rows }, ..matrix })
}

pub fn read_columns(opened: Opened, name: &str, options: &InputOptions) -> Result<Matrix> {
    let table = opened.table(options).map_err(|error| error.within(name))?;
    let Schema { header, contents, .. } = table.schema();
    let (header, starts_with_numbers) =
        (header.clone(), contents.first() == Some(&Content::Numbers));
    let mut columns = Columns::read(table, name, options)?;
    if columns.rows == 0 {
        refuse!("{name} has no rows of numbers");
    }
    let may_have_labels = starts_with_numbers && columns.values.len() > 1;
    let is_number = |name: &String| number_format::parse(name.as_bytes(), FormatId::F64).is_some();
    match header {
        // This is how pandas and R save their row labels.
        Some(names) if may_have_labels && names[0].is_empty() && !names[1].is_empty() => {
            columns.values.remove(0);
            columns.notes.push("ignored the first column, which has no name, as row labels".into());
        }
        Some(names)
            if options.text.header == Some(true)
                && names.iter().all(is_number)
                && !count_from_zero(&names) =>
        {
            let note =
                format!("read {} as names, since --header applies to every file", list(&names));
            columns.notes.push(note);
        }
        _ if may_have_labels && columns.first_counts_the_rows() => {
            columns.notes.push("read the first column as data, though it counts the rows".into());
        }
        _ => {}
    }
    let (shape, mut values) = (vec![columns.rows, columns.values.len()], AlignedBytes::default());
    columns.values.into_iter().for_each(|column| values.extend(column.bytes()));
    Ok(Matrix { is_table: true, ..Matrix::new(columns.format, shape, values, columns.notes) })
}
