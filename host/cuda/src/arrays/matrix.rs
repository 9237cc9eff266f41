//! Large matrix products, by residues on the integer tensor cores.
#![expect(unsafe_code)]

use exacta_array::Interrupts;
use exacta_array::gpu::{Axis, Form, GpuParts, Nest, Offsets, Plan};

use super::axes::Reduction;
use super::groups::EXPONENT_BIAS;
use super::job::{Format, Goal, Results, Statistic, Terms, Tiling};
use super::queue::Room;
use super::residues::{Basis, Cofactor, MODULI, MOST_MODULI, Modulus};
use super::{Call, Error};
use crate::kernel::MATRIX;
use crate::{Gpu, THREADS};

/// A block multiplies one strip of rows by two strips of columns, a step of terms at a time.
const STRIP: usize = 128;
const STEP: usize = 64;
const STAGE_BYTES: u32 = (4 * 3 * STRIP * STEP) as u32;
/// The tensor cores' sums of this many products of bytes stay below 2^31.
const MOST_TERMS: usize = 1 << 14;
/// The most bits in the size of an integer that is packed from two words, and from four.
const SHORT_BITS: u32 = 62;
const LONG_BITS: u32 = 126;
/// The first pass keeps this many bits of each vector beyond the precision of its format. Normally
/// distributed data then leave some entries in a hundred thousand in doubt.
const SPARE_BITS: u32 = 16;
/// A pass with every bit costs about as much as redoing one entry in this many.
const ENTRIES_A_DOUBT: usize = 256;

/// The words of `Vector` in `matrix.cu`.
type Vector = [i32; 6];

/// As in `matrix.cu`.
#[repr(C)]
struct Survey {
    terms: Terms,
    tiling: Tiling,
    vectors: u64,
}

/// As in `matrix.cu`.
#[repr(C)]
struct Packing {
    array: u64,
    format: Format,
    start: isize,
    vector_stride: isize,
    term_stride: isize,
    count: usize,
    len: usize,
    is_negated: i64,
    is_columns: i64,
    bits: i64,
    vectors: u64,
    packed: u64,
    strips: usize,
    steps: usize,
    moduli_count: usize,
    moduli: [Modulus; MOST_MODULI],
}

/// As in `matrix.cu`.
#[repr(C)]
struct Multiplication {
    packed: [u64; 2],
    residues: u64,
    strips: [usize; 2],
    steps: usize,
    continues: i64,
    moduli: [u32; MOST_MODULI],
}

/// As in `matrix.cu`.
#[repr(C)]
struct Reconstruction {
    terms: Terms,
    results: Results,
    vectors: [u64; 2],
    counts: [usize; 2],
    result_strides: [isize; 2],
    bits: [i64; 2],
    residues: u64,
    row_len: usize,
    plane: usize,
    moduli_count: usize,
    whole: [f64; 6],
    cofactors: [Cofactor; MOST_MODULI],
}

/// Whether the work is products of matrices that are large enough to pay for the residues.
pub fn suits(gpu: &Gpu, work: &GpuParts<'_>, goal: Goal) -> bool {
    let is_dot = goal.statistic == Statistic::Sum && goal.fewest == 0 && work.y.is_some();
    let is_large = |(_, rows, columns): (Nest, Axis, Axis)| {
        let (entries, terms) = (rows.len * columns.len, work.plan.terms.len());
        let padded = rows.len.next_multiple_of(STRIP) * columns.len.next_multiple_of(2 * STRIP);
        let is_worth_waits = entries.saturating_mul(terms) >> 19 >= gpu.multiprocessors as usize;
        is_worth_waits && terms >= STEP && padded <= 16 * entries
    };
    let is_dense = matches!(work.form, Form::Axes) && !work.skips_nan;
    is_dot && is_dense && gpu.arrays.has_tensor_cores && work.plan.matrices().is_some_and(is_large)
}

/// Takes a panel of entries at a time, so that the working room is bounded. It waits for each, to
/// choose the moduli and to count the doubts.
pub fn multiply(call: &Call<'_>, terms: Terms, mut interrupts: Interrupts) -> Result<(), Error> {
    let plan = &call.work.plan;
    let (batches, rows, columns) = plan.matrices().expect("the work suits");
    // A third of the room is for the entries' residues, and the rest for the factors'.
    let entries = call.queue.gpu.arrays.room / MOST_MODULI / 3;
    let width = columns.len.min(entries.isqrt()).next_multiple_of(2 * STRIP);
    let height = rows.len.min(entries / width).next_multiple_of(STRIP);
    let depth = (2 * entries / (width + height) / STEP * STEP).clamp(STEP, MOST_TERMS);
    for first in batches.into_positions(plan.start) {
        for (first, len) in rows.pieces(first, height) {
            let rows = Axis { len, ..rows };
            for (start, len) in columns.pieces(first, width) {
                interrupts.check()?;
                let axes = [rows, Axis { len, ..columns }];
                let plan =
                    Plan { start, results: Nest::new(axes.into()), terms: plan.terms.clone() };
                Panel { call, terms: terms.over(&plan)?, plan, axes, depth }.write()?;
            }
        }
    }
    Ok(())
}

/// Some rows times some columns.
struct Panel<'a> {
    call: &'a Call<'a>,
    terms: Terms,
    plan: Plan,
    /// The rows and the columns.
    axes: [Axis; 2],
    /// The most terms that are packed at once.
    depth: usize,
}

/// The rows or the columns of a panel, as the first operand of a plan whose results are its vectors.
struct Factor<'a> {
    terms: Terms,
    plan: Plan,
    is_columns: bool,
    vectors: Room<'a>,
}

impl<'a> Panel<'a> {
    fn write(&self) -> Result<(), Error> {
        let mut factors = self.survey()?;
        let needed = [factors[0].bits()?, factors[1].bits()?];
        let sum_bits = self.plan.terms.len().next_power_of_two().ilog2();
        let precision = self.terms.format.precision().max(self.call.goal.format.precision());
        let exact = Basis::holding(needed[0] + needed[1] + sum_bits);
        let usual = Basis::holding(2 * (precision + SPARE_BITS) + sum_bits);
        // One more modulus is a small price for having no doubts.
        let mut basis = if exact.0 <= usual.0 + 1 { exact } else { usual };
        loop {
            let results = self.pass(&factors, basis, share(basis.bits() - sum_bits, needed))?;
            let reduction = Reduction::new(self.call, self.terms, results);
            let doubts = reduction.doubts(self.call)?;
            if basis == exact || doubts.count <= self.terms.results.len / ENTRIES_A_DOUBT {
                return reduction.redo(self.call, &self.plan, doubts);
            }
            // The counts of cut elements start again.
            (factors, basis) = (self.survey()?, exact);
        }
    }

    fn survey(&self) -> Result<[Factor<'a>; 2], Error> {
        let (queue, whole) = (self.call.queue, self.terms);
        let kernel = queue.gpu.kernel(MATRIX, "survey")?;
        let factor = |is_columns: bool| {
            let plan = Plan {
                results: Nest::single(self.axes[usize::from(is_columns)]),
                ..self.plan.clone()
            };
            let own = |plan: &Plan| {
                let alone =
                    |axis: Axis| Nest::single(Axis { step: Offsets { y: 0, ..axis.step }, ..axis });
                Plan {
                    start: plan.start,
                    results: alone(plan.results.inner),
                    terms: alone(plan.terms.inner),
                }
            };
            let (plan, terms) = match is_columns {
                true => (own(&plan.swapped()), Terms { x: whole.y, is_negated: 0, ..whole }),
                false => (own(&plan), whole),
            };
            let vectors = queue.zeros(plan.results.len() * size_of::<Vector>())?;
            let (terms, tiling) = (terms.over(&plan)?, Tiling::new(&plan, kernel));
            let job = Survey { terms, tiling, vectors: vectors.address };
            // SAFETY: the loops are part of a checked plan, and there is room for each vector.
            unsafe { queue.launch(kernel, tiling.blocks(), &job) }?;
            Result::<_, Error>::Ok(Factor { terms, plan, is_columns, vectors })
        };
        Ok([factor(false)?, factor(true)?])
    }

    /// Writes every entry or a doubt, from integers of this many bits.
    fn pass(
        &self,
        factors: &[Factor<'_>; 2],
        basis: Basis,
        bits: [u32; 2],
    ) -> Result<Results, Error> {
        let (queue, len) = (self.call.queue, self.plan.terms.len());
        let strips = factors.each_ref().map(Factor::strips);
        let plane = strips[0] * strips[1] * STRIP * STRIP;
        let residues = queue.room(plane * basis.0)?;
        let kernel = queue.gpu.kernel_with_memory(MATRIX, "multiply_residues", STAGE_BYTES)?;
        for first in (0..len).step_by(self.depth) {
            let len = self.depth.min(len - first);
            let packed = [0, 1].map(|at| factors[at].pack(self.call, first, len, basis, bits[at]));
            let [rows, columns] = packed;
            let (rows, columns) = (rows?, columns?);
            let job = Multiplication {
                packed: [rows.address, columns.address],
                residues: residues.address,
                strips,
                steps: len.div_ceil(STEP),
                continues: (first > 0).into(),
                moduli: MODULI,
            };
            // SAFETY: each block has its strips of the factors, and its part of a plane.
            unsafe { queue.launch(kernel, strips[0] * strips[1] / 2 * basis.0, &job) }?;
        }

        let kernel = queue.gpu.kernel(MATRIX, &format!("reconstruct_{}", basis.digits()))?;
        let job = Reconstruction {
            terms: self.terms,
            results: self.call.first_results(),
            vectors: factors.each_ref().map(|it| it.vectors.address),
            counts: self.axes.map(|axis| axis.len),
            result_strides: self.axes.map(|axis| axis.step.result),
            bits: bits.map(i64::from),
            residues: residues.address,
            row_len: strips[1] * STRIP,
            plane,
            moduli_count: basis.0,
            whole: basis.whole(),
            cofactors: basis.cofactors(),
        };
        let blocks = job.counts[0] * job.counts[1].div_ceil(THREADS as usize);
        // SAFETY: each entry of the panel has its residues, its vectors and its place among the results.
        unsafe { queue.launch(kernel, blocks.min(4 * kernel.wave), &job) }?;
        Ok(job.results)
    }
}

impl Factor<'_> {
    /// The bits that would leave every vector uncut.
    fn bits(&self) -> Result<u32, Error> {
        let mut vectors = vec![Vector::default(); self.plan.results.len()];
        self.vectors.read(&mut vectors)?;
        let widths =
            vectors.iter().map(|&[top, depth, ..]| i64::from(top + depth) - 2 * EXPONENT_BIAS);
        Ok(widths.fold(1, i64::max).min(LONG_BITS.into()) as u32)
    }

    fn strips(&self) -> usize {
        self.plan.results.len().div_ceil(STRIP).next_multiple_of(1 + usize::from(self.is_columns))
    }

    /// The residues of `len` terms of each vector, from the `first`.
    fn pack<'a>(
        &self,
        call: &Call<'a>,
        first: usize,
        len: usize,
        basis: Basis,
        bits: u32,
    ) -> Result<Room<'a>, Error> {
        let (name, words) = if bits <= SHORT_BITS { ("pack_short", 2) } else { ("pack_long", 4) };
        let (strips, steps, term_stride) =
            (self.strips(), len.div_ceil(STEP), self.plan.terms.inner.step.x);
        let packed = call.queue.room(strips * STRIP * steps * STEP * basis.0)?;
        let job = Packing {
            array: self.terms.x,
            format: self.terms.format,
            start: self.plan.start.x + first as isize * term_stride,
            vector_stride: self.plan.results.inner.step.x,
            term_stride,
            count: self.plan.results.len(),
            len,
            is_negated: self.terms.is_negated,
            is_columns: self.is_columns.into(),
            bits: bits.into(),
            vectors: self.vectors.address,
            packed: packed.address,
            strips,
            steps,
            moduli_count: basis.0,
            moduli: basis.for_packing(words, !self.is_columns),
        };
        // SAFETY: it reads elements of the factor's vectors, and there is room for whole strips and steps.
        unsafe {
            call.queue.launch(call.queue.gpu.kernel(MATRIX, name)?, strips * 2 * steps, &job)
        }?;
        Ok(packed)
    }
}

/// Shares some bits evenly between two factors, but gives neither more than it needs.
fn share(bits: u32, [rows, columns]: [u32; 2]) -> [u32; 2] {
    let first = rows.min((bits / 2).max(bits.saturating_sub(columns)));
    [first, columns.min(bits - first)]
}
