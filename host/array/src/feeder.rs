//! Turns the terms of strided arrays into the packed pieces that accumulators and devices take.

use std::marker::PhantomData;
use std::mem;

use crate::operands::{HostArrays, Location};
use crate::{AlignedBytes, Interrupted, Interrupts, Neighbours, PackedTerms};

/// Scattered terms are copied this many at a time, which is enough to pay for a kernel's start.
const STAGE: usize = 2048;
/// A run at least this long is worth a piece of its own.
const LONG_RUN: usize = 256;
/// The most terms in a piece, so that a second pass over them finds them in cache.
const PIECE: usize = 1 << 16;

/// Some of the terms of one result.
#[derive(Clone, Copy, Debug)]
pub enum Piece<'a> {
    /// In the host's memory.
    Host(PackedTerms<'a>),
    /// In a GPU's memory.
    Gpu(ResidentTerms<'a>),
}

/// As [`PackedTerms`], on a GPU. Only a feeder makes one, so they are elements of borrowed views.
#[derive(Clone, Copy, Debug)]
pub struct ResidentTerms<'a> {
    addresses: [u64; 2],
    count: usize,
    views: PhantomData<&'a [u8]>,
}

impl ResidentTerms<'_> {
    /// Where each operand starts.
    pub fn addresses(self) -> [u64; 2] {
        self.addresses
    }

    /// The number of terms.
    pub fn count(self) -> usize {
        self.count
    }
}

/// Takes the place of a result among those being fed, and a piece of its terms.
type Consumer<'a, E> = &'a mut dyn FnMut(usize, Piece<'_>) -> Result<(), E>;

/// Hands out the terms of a few results at a time. Contiguous terms are not copied.
#[derive(Debug)]
pub struct Feeder {
    stages: [AlignedBytes; 2],
    interrupts: Interrupts,
}

impl Feeder {
    /// A feeder whose work can be interrupted.
    pub fn new(interrupts: Interrupts) -> Self {
        Self { stages: Default::default(), interrupts }
    }

    /// Feeds all the terms of some results, in turns.
    pub fn feed<E: From<Interrupted>>(
        &mut self,
        results: Neighbours<'_>,
        to: Consumer<'_, E>,
    ) -> Result<(), E> {
        self.interrupts.after(results.across.len * Interrupts::RESULT)?;
        let terms = &results.operands.plan.terms;
        let run = terms.inner;
        let is_long = (run.step.x, run.step.y) == (1, 1) && run.len >= LONG_RUN.min(terms.len());
        match results.operands.location {
            Location::Host(arrays) if is_long => self.feed_in_place(arrays, results, to),
            Location::Host(arrays) => self.feed_copies(arrays, results, to),
            Location::Gpu { x, y, .. } => self.feed_resident([x, y], results, to),
        }?;
        let Some(addend) = results.operands.addend else { return Ok(()) };
        let mut indices = results.indices().enumerate();
        indices.try_for_each(|(index, result)| to(index, Piece::Host(addend.term(result))))
    }

    fn feed_in_place<E: From<Interrupted>>(
        &mut self,
        HostArrays { x, y }: HostArrays<'_>,
        results: Neighbours<'_>,
        to: Consumer<'_, E>,
    ) -> Result<(), E> {
        for (index, first) in results.positions().enumerate() {
            for (at, len) in results.operands.plan.terms.pieces(first, PIECE) {
                let (x, y) = (x.bytes(at.x, len), y.unwrap_or(x).bytes(at.y, len));
                to(index, Piece::Host(PackedTerms { x, y }))?;
                self.interrupts.after(len)?;
            }
        }
        Ok(())
    }

    fn feed_copies<E: From<Interrupted>>(
        &mut self,
        HostArrays { x, y }: HostArrays<'_>,
        Neighbours { operands, first, across }: Neighbours<'_>,
        to: Consumer<'_, E>,
    ) -> Result<(), E> {
        let (terms, size, width) = (&operands.plan.terms, operands.format.size(), across.len);
        let (run, room) = (terms.inner, STAGE.min(terms.len()));
        let [xs, ys] = &mut self.stages;
        xs.resize(width * room * size);
        ys.resize(if y.is_some() { width * room * size } else { 0 });
        let (xs, ys) = (xs.bytes_mut(), ys.bytes_mut());
        // The bytes that hold `len` terms of one result, from its `start`th on.
        let slots =
            |index, start, len| (index * room + start) * size..(index * room + start + len) * size;
        let mut flush = |xs: &[u8], ys: &[u8], len: usize| {
            let ys = if y.is_some() { ys } else { xs };
            (0..width).try_for_each(|index| {
                let (x, y) = (&xs[slots(index, 0, len)], &ys[slots(index, 0, len)]);
                to(index, Piece::Host(PackedTerms { x, y }))
            })
        };

        let mut filled = 0;
        for mut next in terms.runs(first) {
            let mut left = run.len;
            while left > 0 {
                // The first result brings these lines into the nearest cache, for the others.
                let len = left.min(room - filled).min(STAGE.div_ceil(width));
                for index in 0..width {
                    let (at, slots) = (next + across.step * index, slots(index, filled, len));
                    x.gather_bytes(at.x, run.step.x, &mut xs[slots.clone()]);
                    if let Some(y) = y {
                        y.gather_bytes(at.y, run.step.y, &mut ys[slots]);
                    }
                }
                (next, left, filled) = (next + run.step * len, left - len, filled + len);
                if filled == room {
                    flush(xs, ys, mem::take(&mut filled))?;
                    self.interrupts.after(width * room)?;
                }
            }
        }
        if filled > 0 { flush(xs, ys, filled) } else { Ok(()) }
    }

    /// The operands were checked to have no gaps in their runs.
    fn feed_resident<E: From<Interrupted>>(
        &mut self,
        [x, y]: [u64; 2],
        results: Neighbours<'_>,
        to: Consumer<'_, E>,
    ) -> Result<(), E> {
        let (terms, size) = (&results.operands.plan.terms, results.operands.format.size() as i64);
        for (index, first) in results.positions().enumerate() {
            for at in terms.runs(first) {
                let addresses = [(x, at.x), (y, at.y)]
                    .map(|(origin, offset)| origin.wrapping_add_signed(offset as i64 * size));
                let count = terms.inner.len;
                to(index, Piece::Gpu(ResidentTerms { addresses, count, views: PhantomData }))?;
                self.interrupts.check()?;
            }
        }
        Ok(())
    }
}
