//! The sums and the sums of products of many variables, as balls, on the matrix kernels.
//!
//! A covariance cancels as many leading bits as its variables' values share. So a variable whose
//! first values lie close together is shifted by one of them, which changes no covariance. A shift
//! that is not exact, and a gap, leave a NaN, and the caller then takes the exact path.

use std::ops::Range;

use exacta_core::FormatId;
use exacta_core::certified::{Ball, Entries, STEPS, STRIP, Strip, vectorized};
use exacta_core::exact::Kernel;
use exacta_core::residual::two_sum;

use super::{BLOCK, Block, Reader, Terms, Values, integer_format};
use crate::certified::norm;
use crate::products::tuple;
use crate::{Interrupted, Interrupts, ShapeError, Workers};

/// The variables on each side of a task. Its entries take 512 KB.
const PANEL: usize = 128;

/// Tables with a column for each variable, and a row for each observation.
#[derive(Debug)]
pub struct Variables<'a> {
    /// Each with the number of its first variable.
    tables: Vec<(usize, Values<'a>)>,
    count: usize,
    observations: usize,
}

impl<'a> Variables<'a> {
    /// An array of one axis is one variable.
    pub fn new(tables: &[Values<'a>]) -> Result<Self, ShapeError> {
        let observations = tables.first().and_then(|it| it.shape().first().copied()).unwrap_or(0);
        let mut variables = Self { tables: Vec::new(), count: 0, observations };
        for table in tables {
            let (width, table) = match table.shape()[..] {
                [len] if len == observations => (1, table.reshaped(|it| it.axes.push((1, 0)))),
                [len, width] if len == observations => (width, table.clone()),
                ref shape => {
                    let shape = tuple(shape);
                    return Err(ShapeError(format!(
                        "each table must have {observations} rows and one or two axes, but one \
                         has the shape {shape}"
                    )));
                }
            };
            variables.tables.push((variables.count, table));
            variables.count += width;
        }
        Ok(variables)
    }

    /// How many variables there are.
    pub fn count(&self) -> usize {
        self.count
    }

    /// How many values each has, gaps included.
    pub fn observations(&self) -> usize {
        self.observations
    }

    /// One variable, as a table of one column.
    pub fn column(&self, variable: usize) -> Values<'a> {
        self.parts(variable..variable + 1).next().expect("there is such a variable").1
    }

    /// Each variable, with its values side by side.
    pub fn copies(&self) -> Result<Vec<Column>, ShapeError> {
        (0..self.count).map(|variable| Column::of(&self.column(variable))).collect()
    }

    /// The tables that hold some variables, cut down to those, each with its first variable.
    fn parts(&self, wanted: Range<usize>) -> impl Iterator<Item = (usize, Values<'a>)> {
        let skipped = self.tables.partition_point(|&(first, _)| first <= wanted.start) - 1;
        let tables =
            self.tables[skipped..].iter().take_while(move |(first, _)| *first < wanted.end);
        tables.filter_map(move |&(first, ref table)| {
            let (start, end) = (wanted.start.max(first), wanted.end.min(first + table.shape()[1]));
            (start < end).then(|| (start, table.narrowed(1, start - first..end - first)))
        })
    }

    /// The encoding of what is subtracted from a variable.
    fn shift(&self, variable: usize) -> u64 {
        let len = self.observations.min(STEPS);
        let mut reader = Reader::new(&self.column(variable).narrowed(0, 0..len));
        match reader.read(len).terms {
            Terms::Floats(x) if !x.iter().all(|it| (it - x[0]).abs() <= x[0].abs() / 8.0) => 0,
            terms => terms.words()[0],
        }
    }
}

/// A copy of one variable.
#[derive(Debug)]
pub struct Column {
    format: FormatId,
    words: Vec<u64>,
    present: Option<Vec<u8>>,
}

impl Column {
    fn of(values: &Values<'_>) -> Result<Self, ShapeError> {
        let (mut reader, len) = (Reader::new(values), values.shape()[0]);
        let mut copy = Self { format: FormatId::F64, words: Vec::new(), present: None };
        let no_room = |_| ShapeError("there is no room in memory for a copy of the table".into());
        copy.words.try_reserve_exact(len).map_err(no_room)?;
        for rows in pieces(0..len, BLOCK) {
            let Block { terms, present } = reader.read(rows.len());
            copy.format = terms.format();
            copy.words.extend(terms.words());
            if let Some(present) = present {
                copy.present.get_or_insert_with(|| vec![1; len])[rows].copy_from_slice(present);
            }
        }
        Ok(copy)
    }

    /// The variable, as a table of one column.
    pub fn values(&self) -> Values<'_> {
        let table = |format, bytes| {
            Values::packed(format, bytes, &[self.words.len(), 1]).expect("it has that shape")
        };
        let mask =
            self.present.as_ref().map(|present| table(integer_format(false, 1), present).elements);
        Values { mask, ..table(self.format, bytemuck::cast_slice(&self.words)) }
    }
}

/// The sum of products of each two shifted variables. One more variable, the last, is all ones.
#[derive(Debug)]
pub struct Gram {
    /// The lower triangle, row by row.
    balls: Vec<Ball>,
    ones: usize,
}

/// Some entries, over some observations.
struct Task {
    sides: [Range<usize>; 2],
    observations: Range<usize>,
}

impl Gram {
    /// There must be at least one variable and one observation.
    pub fn of(variables: &Variables<'_>, workers: &Workers) -> Result<Self, Interrupted> {
        let (kernel, ones, len) = (Kernel::detect(), variables.count, variables.observations);
        let shifts: Vec<_> = (0..ones).map(|variable| variables.shift(variable)).collect();
        let panels: Vec<_> = pieces(0..ones + 1, PANEL).collect();
        let pairs = panels.len() * (panels.len() + 1) / 2;
        let each = len.div_ceil(workers.tasks().div_ceil(pairs)).next_multiple_of(STEPS);
        let mut tasks = Vec::new();
        for (index, rows) in panels.iter().enumerate() {
            for columns in &panels[..=index] {
                let task =
                    |observations| Task { sides: [rows, columns].map(Range::clone), observations };
                tasks.extend(pieces(0..len, each).map(task));
            }
        }
        let gram = Self { balls: vec![Ball::exactly(0.0); place(ones + 1, 0)], ones };
        let gram = std::sync::Mutex::new(gram);
        workers.share_tasks(tasks, |task, interrupts| {
            let entries = task.run(kernel, variables, &shifts, interrupts)?;
            gram.lock().expect("no thread panics with it").absorb(&task, &entries);
            Ok::<_, Interrupted>(0)
        })?;
        Ok(gram.into_inner().expect("no thread panics with it"))
    }

    /// The sum of a variable.
    #[inline]
    pub fn sum(&self, variable: usize) -> Ball {
        self.products(self.ones, variable)
    }

    /// The sum of products of two variables, of which the first is the later.
    #[inline]
    pub fn products(&self, row: usize, column: usize) -> Ball {
        self.balls[place(row, column)]
    }

    fn absorb(&mut self, Task { sides: [rows, columns], .. }: &Task, entries: &[Entries]) {
        let width = columns.len().div_ceil(STRIP);
        for (i, row) in rows.clone().enumerate() {
            for (j, column) in (columns.start..columns.end.min(row + 1)).enumerate() {
                let ball = &mut self.balls[place(row, column)];
                *ball =
                    ball.joined(entries[i / STRIP * width + j / STRIP].ball(i % STRIP, j % STRIP));
            }
        }
    }
}

fn place(row: usize, column: usize) -> usize {
    row * (row + 1) / 2 + column
}

fn pieces(Range { start, end }: Range<usize>, most: usize) -> impl Iterator<Item = Range<usize>> {
    (start..end).step_by(most).map(move |first| first..end.min(first + most))
}

impl Task {
    fn run(
        &self,
        kernel: Kernel,
        variables: &Variables<'_>,
        shifts: &[u64],
        interrupts: &mut Interrupts,
    ) -> Result<Vec<Entries>, Interrupted> {
        let is_diagonal = self.sides[0] == self.sides[1];
        let [height, width] = self.sides.each_ref().map(|side| side.len().div_ceil(STRIP));
        let mut entries = vec![Entries::ZERO; height * width];
        let mut packed = [Strips::default(), Strips::default()];
        for observations in pieces(self.observations.clone(), STEPS) {
            for (strips, side) in packed.iter_mut().zip(&self.sides).skip(is_diagonal.into()) {
                strips.pack(kernel, variables, shifts, side.clone(), observations.clone());
            }
            let (rows, columns) = (&packed[usize::from(is_diagonal)], &packed[1]);
            for (row, entries) in entries.chunks_mut(width).enumerate() {
                let wanted = if is_diagonal { row + 1 } else { width };
                for (column, entries) in entries[..wanted].iter_mut().enumerate() {
                    entries.add(kernel, rows.strip(row), columns.strip(column), false);
                }
            }
            interrupts.after(entries.len() * STRIP * observations.len())?;
        }
        Ok(entries)
    }
}

/// Some observations of some variables, as the kernel takes them.
#[derive(Default)]
struct Strips {
    factors: Vec<[f64; STRIP]>,
    norms: Vec<[f64; STRIP]>,
    steps: usize,
}

impl Strips {
    fn strip(&self, index: usize) -> Strip<'_> {
        Strip {
            factors: &self.factors[index * self.steps..][..self.steps],
            norms: &self.norms[index],
        }
    }

    #[rustfmt::skip]
    fn pack(
        &mut self,
        kernel: Kernel,
        variables: &Variables<'_>,
        shifts: &[u64],
        side: Range<usize>,
        observations: Range<usize>,
    ) {
        let (steps, strips) = (observations.len(), side.len().div_ceil(STRIP));
        // What no variable fills is the variable of ones, or is never read.
        self.factors.clear();
        self.factors.resize(strips * steps, [1.0; STRIP]);
        self.steps = steps;
        for (first, table) in variables.parts(side.start.min(variables.count)..side.end) {
            let table = table.narrowed(0, observations.clone());
            let (width, is_by_row) = (table.shape()[1], table.pace(1) <= table.pace(0));
            let mut reader = Reader::new(&if is_by_row { table } else { table.permuted(&[1, 0]) });
            let block = reader.read(width * steps);
            let (pitch, stride) = if is_by_row { (1, width) } else { (steps, 1) };
            for (index, &shift) in shifts[first..first + width].iter().enumerate() {
                let lane = first - side.start + index;
                let factors = self.factors[lane / STRIP * steps..][..steps].iter_mut();
                let places = factors.map(|factors| &mut factors[lane % STRIP]).zip((index * pitch..).step_by(stride));
                let is_gap = |at: usize| block.present.is_some_and(|present| present[at] == 0);
                for (factor, at) in places {
                    *factor = if is_gap(at) { f64::NAN } else { shifted(block.terms, at, shift) };
                }
            }
        }
        self.norms.resize(strips, [0.0; STRIP]);
        vectorized(kernel, #[inline(always)] || {
            for (norms, strip) in self.norms.iter_mut().zip(self.factors.chunks(steps)) {
                let mut squares = [0.0; STRIP];
                for factors in strip {
                    squares.iter_mut().zip(factors).for_each(|(total, x)| *total += x * x);
                }
                *norms = squares.map(norm);
            }
        });
    }
}

/// A term less its shift, or a NaN if that is no f64.
#[inline(always)]
fn shifted(terms: Terms<'_>, at: usize, shift: u64) -> f64 {
    let difference = match terms {
        Terms::Floats(terms) if shift == 0 => return terms[at],
        Terms::Floats(terms) => {
            let (difference, lost) = two_sum(terms[at], -f64::from_bits(shift));
            return if lost == 0.0 { difference } else { f64::NAN };
        }
        Terms::Signed(terms) => terms[at].checked_sub(shift.cast_signed()),
        Terms::Unsigned(terms) => terms[at].checked_signed_diff(shift),
    };
    let is_exact = |difference: &i64| difference.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS;
    difference.filter(is_exact).map_or(f64::NAN, |difference| difference as f64)
}
