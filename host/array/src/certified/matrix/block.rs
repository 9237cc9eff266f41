//! Some terms of some rows or columns, copied as f64.

use std::array::from_fn;

use bytemuck::cast_slice;
use exacta_core::certified::{STRIP, prefetch, vectorized};
use exacta_core::exact::Kernel;
use exacta_core::format::widen;

use crate::span::Span;
use crate::{AlignedBytes, Float, with_float};

/// A length, and a stride in elements.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lines(pub usize, pub isize);

/// A line is a row of the first operand, or a column of the second.
#[derive(Debug)]
pub struct Block {
    kernel: Kernel,
    format: Float,
    /// The copy keeps the operand's order, so one of the two strides is 1.
    pub values: Vec<f64>,
    pub lines: Lines,
    pub steps: Lines,
    /// The sum of the squares of each line, and zeros up to a whole strip.
    pub squares: Vec<f64>,
    gathered: AlignedBytes,
}

impl Block {
    pub fn new(kernel: Kernel, format: Float) -> Self {
        let (values, lines, steps, squares, gathered) = Default::default();
        Self { kernel, format, values, lines, steps, squares, gathered }
    }

    pub fn load(&mut self, span: Span<'_>, first: isize, lines: Lines, steps: Lines) {
        let is_by_line = steps.1.unsigned_abs() <= lines.1.unsigned_abs();
        let (Lines(runs, pitch), Lines(len, stride)) =
            if is_by_line { (lines, steps) } else { (steps, lines) };
        // Runs that start a multiple of a page apart would compete for one set of the cache.
        let room = len + STRIP;
        let strides = if is_by_line { (room as isize, 1) } else { (1, room as isize) };
        (self.lines, self.steps) = (Lines(lines.0, strides.0), Lines(steps.0, strides.1));
        self.values.resize(self.values.len().max(runs * room), 0.0);
        self.squares.clear();
        self.squares.resize(lines.0.next_multiple_of(STRIP), 0.0);
        self.gathered.resize(len * self.format.size());
        for (run, copy) in self.values.chunks_exact_mut(room).take(runs).enumerate() {
            let start = first + pitch * run as isize;
            let bytes = match stride {
                1 => span.bytes(start, len),
                _ => {
                    span.gather_bytes(start, stride, self.gathered.bytes_mut());
                    self.gathered.bytes()
                }
            };
            // The processor would not see where the next runs start.
            let later = bytes.as_ptr().wrapping_offset(2 * pitch * self.format.size() as isize);
            (0..bytes.len()).step_by(64).take(16).for_each(|at| prefetch(later.wrapping_add(at)));
            let copy = with_float!(self.format, F => widen::slice::<F>(self.kernel, cast_slice(bytes), copy));
            match is_by_line {
                true => self.squares[run] = sum_of_squares(self.kernel, copy),
                false => add_squares(self.kernel, copy, &mut self.squares),
            }
        }
    }

    /// The terms of one line.
    #[inline]
    pub fn line(&self, line: usize) -> impl Iterator<Item = f64> {
        let start = line * self.lines.1 as usize;
        self.values[start..].iter().step_by(self.steps.1 as usize).take(self.steps.0).copied()
    }

    /// Copies the block into strips, one after another. Zeros fill up the last.
    pub fn pack(&self, strips: &mut Vec<[f64; STRIP]>) {
        let (Lines(lines, pitch), Lines(steps, stride)) = (self.lines, self.steps);
        strips.resize(lines.div_ceil(STRIP) * steps, [0.0; _]);
        for (first, strip) in (0..lines).step_by(STRIP).zip(strips.chunks_exact_mut(steps)) {
            if first + STRIP > lines {
                strip.fill([0.0; _]);
                for (lane, line) in (first..lines).enumerate() {
                    strip.iter_mut().zip(self.line(line)).for_each(|(to, x)| to[lane] = x);
                }
            } else if stride == 1 {
                let from: [_; STRIP] =
                    from_fn(|lane| &self.values[(first + lane) * pitch as usize..][..steps]);
                (0..steps).for_each(|step| strip[step] = from.map(|line| line[step]));
            } else {
                let groups = self.values[first..].chunks(stride as usize);
                strip
                    .iter_mut()
                    .zip(groups)
                    .for_each(|(to, from)| to.copy_from_slice(&from[..STRIP]));
            }
        }
    }
}

#[rustfmt::skip]
fn sum_of_squares(kernel: Kernel, values: &[f64]) -> f64 {
    vectorized(kernel, #[inline(always)] || {
        let ((groups, rest), mut lanes) = (values.as_chunks::<16>(), [0.0; 16]);
        for group in groups {
            lanes.iter_mut().zip(group).for_each(|(lane, x)| *lane += x * x);
        }
        lanes.iter().sum::<f64>() + rest.iter().map(|x| x * x).sum::<f64>()
    })
}

#[rustfmt::skip]
fn add_squares(kernel: Kernel, values: &[f64], totals: &mut [f64]) {
    vectorized(kernel, #[inline(always)] || {
        totals.iter_mut().zip(values).for_each(|(total, x)| *total += x * x);
    });
}

/// At least the 2-norm of up to 2^48 terms, given their squares added in blocks. The first constant
/// covers those roundings, and the second any squares that underflowed.
pub fn norm(squares: f64) -> f64 {
    squares.sqrt() * (1.0 + 1.0 / 1024.0) + f64::from_bits((1023 - 450) << 52)
}
