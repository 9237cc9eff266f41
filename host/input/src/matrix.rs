//! A whole file as a matrix or a vector in memory.

use std::path::Path;

use bytemuck::cast_slice;
use exacta_array::products::tuple;
use exacta_array::{AlignedBytes, Float, Sparse, View, with_float};
use exacta_core::{FormatId, Rounding};
use exacta_engine::{Error, Result, refuse};

use crate::number_format::encoding;
use crate::open::Opened;
use crate::refusals::TALLY;
use crate::{InputOptions, display_name, market, matrix_table, npy};

pub struct Matrix {
    pub format: Float,
    /// One axis or two.
    pub shape: Vec<usize>,
    /// Whether the file could not say if its one row or column is a vector.
    pub(crate) is_table: bool,
    pub(crate) entries: Entries,
    pub(crate) values: AlignedBytes,
    pub notes: Vec<String>,
}

pub(crate) enum Entries {
    /// Every value, row after row or column after column.
    Dense { by_rows: bool },
    /// The row and the column of each value.
    Sparse([Vec<usize>; 2]),
}

impl Matrix {
    pub(crate) fn new(
        format: FormatId,
        shape: Vec<usize>,
        values: AlignedBytes,
        notes: Vec<String>,
    ) -> Self {
        let format = Float::from_id(format).expect("terms are floating");
        Self {
            format,
            shape,
            is_table: false,
            entries: Entries::Dense { by_rows: false },
            values,
            notes,
        }
    }

    /// Reads Matrix Market or `.npy`, or the numeric columns of any other file.
    pub fn read(path: &Path, options: &InputOptions) -> Result<Self> {
        let (name, options) =
            (display_name(path), &InputOptions { is_matrix: true, ..options.clone() });
        let opened = Opened::new(path, options).map_err(|error| error.within(&name))?;
        let read = if market::is_one(&opened.magic) {
            market::read(opened.stream.reader, options).map_err(|error| error.within(&name))
        } else if opened.magic.starts_with(npy::MAGIC) {
            matrix_table::read_npy(opened, &name, options)
        } else {
            matrix_table::read_columns(opened, &name, options)
        };
        let mut matrix =
            read.map_err(|error| Error::new(error.kind(), without_options(&error.to_string())))?;
        for note in &mut matrix.notes {
            let own = note.strip_prefix(&format!("{name}: ")).unwrap_or(note);
            *note = format!("{name}: {}", without_options(own));
        }
        Ok(matrix)
    }

    /// Takes a table of one column or one row as a vector, if it has this many values.
    pub fn prefer_vector(&mut self, len: usize) {
        if self.is_table && (self.shape == [len, 1] || self.shape == [1, len]) {
            self.shape = vec![len];
        }
    }

    /// The same values in a format that holds them all.
    pub fn widen(&mut self, format: Float) {
        if format == self.format {
            return;
        }
        let mut values = AlignedBytes::default();
        for cell in self.values.bytes().chunks_exact(self.format.size()) {
            let wide =
                format.id().round(self.format.id().decode(encoding(cell)), Rounding::Nearest);
            values
                .push(wide.expect("every floating format rounds to nearest").value, format.size());
        }
        (self.format, self.values) = (format, values);
    }

    /// With zeros for any entries that are not stored.
    pub fn into_dense(self) -> Result<Self> {
        let Entries::Sparse([rows, columns]) = &self.entries else { return Ok(self) };
        let (size, height) = (self.format.size(), self.shape[0]);
        let len = height.checked_mul(self.shape[1]).and_then(|len| len.checked_mul(size));
        let Some(mut values) = len.and_then(AlignedBytes::try_zeroed) else {
            refuse!(
                "there is no room in memory for a dense matrix of shape {}",
                tuple(&self.shape)
            );
        };
        let mut places: Vec<_> =
            rows.iter().zip(columns).map(|(row, column)| column * height + row).collect();
        for (place, cell) in places.iter().zip(self.values.bytes().chunks_exact(size)) {
            values.bytes_mut()[place * size..][..size].copy_from_slice(cell);
        }
        places.sort_unstable();
        if let Some(&[place, _]) = places.windows(2).find(|pair| pair[0] == pair[1]) {
            let (row, column) = (place % height + 1, place / height + 1);
            refuse!("entry ({row}, {column}) is listed twice, which only the first factor may be");
        }
        Ok(Self { entries: Entries::Dense { by_rows: false }, values, ..self })
    }

    pub fn sparse(&self) -> Option<Sparse<'_>> {
        let Entries::Sparse([rows, columns]) = &self.entries else { return None };
        let (shape, bytes) = ([self.shape[0], self.shape[1]], self.values.bytes());
        let matrix = with_float!(self.format, F => Sparse::coo::<F>(shape, &rows[..], &columns[..], cast_slice(bytes)));
        Some(matrix.expect("the reader checked the indices"))
    }

    /// # Panics
    /// If the matrix is sparse.
    pub fn view(&self) -> View<'_> {
        let Entries::Dense { by_rows } = self.entries else { panic!("the matrix is sparse") };
        let strides = match self.shape[..] {
            [_, columns] if by_rows => [columns as isize, 1],
            _ => [1, self.shape[0] as isize],
        };
        let axes: Vec<_> = self.shape.iter().copied().zip(strides).collect();
        with_float!(self.format, F => View::strided::<F>(cast_slice(self.values.bytes()), 0, &axes))
            .expect("it has a value for each entry")
    }
}

/// A message without its remedy, if that is an option which matrices lack.
fn without_options(message: &str) -> String {
    const LACKING: [&str; 4] = ["--skip-missing", "--missing", "with -c", "--as decimal"];
    let (words, tally) = message.split_at(message.rfind(TALLY).unwrap_or(message.len()));
    match words.rsplit_once("; ") {
        Some((fault, remedy)) if LACKING.iter().any(|option| remedy.contains(option)) => {
            format!("{fault}{tally}")
        }
        _ => message.into(),
    }
}
