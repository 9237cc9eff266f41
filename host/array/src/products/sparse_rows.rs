//! A sparse matrix times dense columns, a panel of rows at a time.

use std::ops::Range;

use bytemuck::cast_slice;
use exacta_core::certified::{self, Formula, Index, Panel, Precision, SparseRows, WIDTH};
use exacta_core::exact::Kernel;
use exacta_core::format::Floating;
use exacta_core::{Kind, Rounding};

use super::packed::Packed;
use super::sparse::{Indices, Words};
use super::{Part, Sparse, Visit};
use crate::addend::Addend;
use crate::gpu::{GpuArray, GpuWork};
use crate::view::Memory;
use crate::{
    AlignedBytes, Float, Interrupted, Interrupts, Output, PackedTerms, ShapeError, View, Workers,
    accumulator, with_float,
};

/// A matrix in compressed rows, whose two kinds of index have one width, and the columns that it
/// multiplies.
#[derive(Clone, Copy, Debug)]
pub struct SparseProduct<'a> {
    format: Float,
    offsets: Indices<'a>,
    columns: Indices<'a>,
    values: &'a [u8],
    /// The dense columns, one after another.
    dense: &'a [u8],
    /// The rows of the matrix, its columns, and the dense columns.
    shape: [usize; 3],
    addend: Option<Addend<'a>>,
}

/// A dense column, and the binade of its largest element.
#[derive(Clone, Copy)]
struct Column {
    index: usize,
    binade: f64,
}

pub(super) fn visit<E: From<ShapeError>>(
    matrix: &Sparse<'_>,
    dense: &View<'_>,
    addend: Option<Addend<'_>>,
    visit: Visit<'_, E>,
) -> Result<(), E> {
    let ([m, k], format) = (matrix.shape(), matrix.format());
    let (n, mut columns) = (dense.axes.get(1).map_or(1, |axis| axis.0), dense.clone());
    columns.axes.reverse();
    let copy;
    let dense = match (columns.memory, &columns.axes[..]) {
        (Memory::Host(span), [(_, 1)]) => span.bytes(0, k),
        _ => {
            copy = Packed::copy(&columns)?;
            copy.bytes()
        }
    };
    let sorted;
    let (offsets, columns, values) = match (matrix.compressed, matrix.indices.map(|it| it.words)) {
        (Some(0), [Words::Narrow(_), Words::Narrow(_)] | [Words::Wide(_), Words::Wide(_)]) => {
            (matrix.indices[0], matrix.indices[1], matrix.values)
        }
        _ => {
            sorted = by_rows(matrix);
            (sorted.0[..].into(), sorted.1[..].into(), sorted.2.bytes())
        }
    };
    visit(Part::Sparse(SparseProduct {
        format,
        offsets,
        columns,
        values,
        dense,
        shape: [m, k, n],
        addend,
    }))
}

/// The offsets, columns and values of the same entries in compressed rows, by a counting sort.
fn by_rows(matrix: &Sparse<'_>) -> (Vec<u64>, Vec<u64>, AlignedBytes) {
    let (size, mut offsets) = (matrix.format().size(), vec![0; matrix.shape()[0] + 2]);
    matrix.for_each_entry(|_, row, _| offsets[row + 2] += 1);
    (2..offsets.len()).for_each(|row| offsets[row] += offsets[row - 1]);
    let (mut columns, mut values) = (vec![0; matrix.entries()], AlignedBytes::default());
    values.resize(matrix.values.len());
    // Each row's start moves on to its end, which is where the next row's belongs.
    matrix.for_each_entry(|at, row, column| {
        let to = offsets[row + 1] as usize;
        (columns[to], offsets[row + 1]) = (column as u64, to as u64 + 1);
        values.bytes_mut()[to * size..][..size]
            .copy_from_slice(&matrix.values[at * size..][..size]);
    });
    offsets.pop();
    (offsets, columns, values)
}

impl SparseProduct<'_> {
    /// How many results there are.
    pub fn results(&self) -> usize {
        self.shape[0] * self.shape[2]
    }

    /// The format of the terms.
    pub fn format(&self) -> Float {
        self.format
    }

    /// The same product, for a GPU to copy.
    pub fn for_gpu(&self) -> Result<GpuWork<'_>, ShapeError> {
        let ([m, k, n], format) = (self.shape, self.format.id());
        let indices = [self.offsets.for_gpu(), self.columns.for_gpu()];
        let dense = GpuArray::of_bytes(format, self.dense).transposed([n, k]);
        let work =
            GpuWork::sparse([m, k], indices, GpuArray::of_bytes(format, self.values), dense)?;
        Ok(work.with_addend(self.addend))
    }

    /// Gives all the terms of one result, in a few pieces.
    pub fn for_each_piece<E>(
        &self,
        result: usize,
        add: impl FnMut(PackedTerms<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (row, column) = (result / self.shape[2], result % self.shape[2]);
        let (size, dense) = (self.format.size(), self.column(column));
        let (entries, mut gathered) = (self.entries(row..row + 1), AlignedBytes::default());
        entries
            .clone()
            .for_each(|at| gathered.extend(&dense[self.columns.get(at) * size..][..size]));
        let terms = PackedTerms {
            x: &self.values[entries.start * size..entries.end * size],
            y: gathered.bytes(),
        };
        [terms].into_iter().chain(self.addend.map(|it| it.term(result))).try_for_each(add)
    }

    /// Writes every result on up to `threads` threads, and returns how many needed the exact path.
    pub fn write<E: From<Interrupted> + From<exacta_core::Error> + Send>(
        &self,
        rounding: Rounding,
        threads: usize,
        interrupts: Interrupts,
        out: Output<'_>,
    ) -> Result<usize, E> {
        let (kernel, [m, _, n]) = (Kernel::detect(), self.shape);
        let measure = |index| {
            let values = self.column(index);
            let binade = with_float!(self.format, F => certified::largest_binade::<F>(kernel, cast_slice(values)));
            Column { index, binade }
        };
        let columns: Vec<_> = (0..n).map(measure).collect();
        // A stored entry takes several times as long as a term of a dense array.
        let work = (self.values.len() / self.format.size()).saturating_mul(4 * n);
        Workers::new(threads, work, interrupts).share_rows(m, out, |rows, mut out, interrupts| {
            let mut panel = Box::new(Panel::new(kernel, Formula::Dot, self.format.id()));
            let mut redone = 0;
            for first in rows.clone().step_by(WIDTH) {
                let rows = first..rows.end.min(first + WIDTH);
                let mut out = out.split_off(rows.len() * n);
                for &column in &columns {
                    redone += self.write_panel::<E>(
                        &mut panel,
                        rows.clone(),
                        column,
                        rounding,
                        &mut out,
                    )?;
                    interrupts.after(rows.len() + self.entries(rows.clone()).len())?;
                }
            }
            Ok(redone)
        })
    }

    /// Writes one column of some rows, which `out` holds.
    fn write_panel<E: From<exacta_core::Error>>(
        &self,
        panel: &mut Panel,
        rows: Range<usize>,
        column: Column,
        rounding: Rounding,
        out: &mut Output<'_>,
    ) -> Result<usize, E> {
        let (terms, width) = (self.entries(rows.clone()).len() + 1, self.shape[2]);
        let mut attempt = |lanes: Range<usize>, precision, doubts: &mut Vec<_>| {
            self.estimate(
                panel,
                rows.start + lanes.start..rows.start + lanes.end,
                column,
                precision,
            );
            with_float!(out.format, G => {
                let out = &mut out.typed()[lanes.start * width + column.index..];
                panel.round_into::<G>(rounding, out, width, |own| doubts.push(lanes.start + own));
            });
        };
        let (mut first_doubts, mut doubts) = (Vec::new(), Vec::new());
        if certified::is_sound(Formula::Dot, self.format.id(), terms as u64)
            && certified::is_fast(Kernel::detect(), Formula::Dot)
        {
            attempt(0..rows.len(), Precision::Fast, &mut first_doubts);
            for run in first_doubts.chunk_by(|lane, next| next - lane <= 2) {
                attempt(run[0]..run[run.len() - 1] + 1, Precision::WithCare, &mut doubts);
            }
        } else {
            doubts.extend(0..rows.len());
        }
        for &lane in &doubts {
            let result = self.exact(rows.start + lane, column.index, out.format, rounding)?;
            out.put(lane * width + column.index, result);
        }
        Ok(doubts.len())
    }

    fn estimate(
        &self,
        panel: &mut Panel,
        rows: Range<usize>,
        column: Column,
        precision: Precision,
    ) {
        let ends = rows.start..=rows.end;
        with_float!(self.format, F => match (self.offsets.words, self.columns.words) {
            (Words::Narrow(offsets), Words::Narrow(columns)) => {
                panel.start_sparse(self.typed::<F, _>(&offsets[ends], columns, column), precision);
            }
            (Words::Wide(offsets), Words::Wide(columns)) => {
                panel.start_sparse(self.typed::<F, _>(&offsets[ends], columns, column), precision);
            }
            _ => unreachable!("the indices have one width"),
        });
        if let Some(addend) = self.addend {
            for (lane, row) in rows.enumerate() {
                let value = addend.value(row * self.shape[2] + column.index);
                panel.add_product(lane, value, addend.factor());
            }
        }
        panel.finish(1);
    }

    fn typed<'a, F: Floating, I: Index>(
        &'a self,
        offsets: &'a [I],
        columns: &'a [I],
        column: Column,
    ) -> SparseRows<'a, F, I> {
        let (values, x) = (cast_slice(self.values), cast_slice(self.column(column.index)));
        let (x_binade, is_whole) = (column.binade, self.addend.is_none());
        SparseRows { offsets, columns, values, x, x_binade, is_whole }
    }

    fn entries(&self, rows: Range<usize>) -> Range<usize> {
        self.offsets.get(rows.start)..self.offsets.get(rows.end)
    }

    fn exact(
        &self,
        row: usize,
        column: usize,
        to: Float,
        rounding: Rounding,
    ) -> Result<u64, exacta_core::Error> {
        let mut total = accumulator(self.format, Kind::Dot);
        self.for_each_piece(row * self.shape[2] + column, |terms| {
            total.add(Kernel::detect(), terms);
            Ok::<_, exacta_core::Error>(())
        })?;
        total.take_rounded(to.id(), rounding)
    }

    fn column(&self, column: usize) -> &[u8] {
        let len = self.shape[1] * self.format.size();
        &self.dense[column * len..][..len]
    }
}
