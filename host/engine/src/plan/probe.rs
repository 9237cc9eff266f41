//! Times the engine on made-up terms, at the work's own size if that is quick.

use std::hint::black_box;
use std::time::Instant;

use exacta_array::{AlignedBytes, Float, Output, Product, View, with_float};
use exacta_core::format::Floating;
use exacta_core::{Format, Kind};

use super::time::{Basis, Figure};
use super::work::Work;
use crate::notation::Notation;
use crate::{Batch, Contract, Labels, Request, Result};

/// A run of this many seconds is long enough to scale. If it is bound by memory, it has by then
/// outgrown the caches.
const LONG: f64 = 8e-3;
/// The most bytes of operands and results.
const MOST_BYTES: f64 = (257 << 20) as f64;
/// The first probe's longest length.
const FIRST_LEN: usize = 64;
/// The terms are made in blocks of this many. It is prime, so that no two rows are alike.
const BLOCK: usize = 10_007;

/// Random terms of both signs, which the candidates of one plan share.
pub struct Operands {
    pub format: Float,
    values: AlignedBytes,
    random: fastrand::Rng,
}

/// The largest part of some work that was run, and its best time.
pub struct Probe {
    pub part: Work,
    pub seconds: f64,
}

impl Operands {
    pub fn new(format: Float) -> Self {
        Self { format, values: AlignedBytes::default(), random: fastrand::Rng::with_seed(1) }
    }

    /// The bytes of at least this many terms.
    pub fn at_least(&mut self, terms: usize) -> &[u8] {
        let (format, size) = (self.format, self.format.size());
        if self.values.bytes().len() < terms * size {
            let random = &mut self.random;
            let mut term = || {
                let value = ((random.f64() - 0.5) * random.f64()).to_value();
                with_float!(format, F => F::nearest(value).to_raw())
            };
            let mut blocks = [AlignedBytes::default(), AlignedBytes::default()];
            for raw in (0..BLOCK).map(|_| term()) {
                blocks[0].push(raw, size);
                blocks[1].push(format.negated(raw), size);
            }
            // Copying is quicker than drawing, and random signs keep the total from drifting.
            while self.values.bytes().len() < terms * size {
                self.values.extend(blocks[usize::from(self.random.bool())].bytes());
            }
        }
        self.values.bytes()
    }

    /// The seconds of one run.
    fn run(&mut self, request: &Request, work: Work) -> Result<f64> {
        let (format, [rows, inner, columns]) = (self.format, work.lengths());
        let arity = work.kind().arity();
        let lens = [rows * inner, if work.kind() == Kind::Sum { 0 } else { inner * columns }];
        let bytes = self.at_least(lens[0] + lens[1]);
        let (x, y) = bytes[..(lens[0] + lens[1]) * format.size()].split_at(lens[0] * format.size());
        let view = |bytes, shape: &[usize]| with_float!(format, F => View::new::<F>(bytemuck::cast_slice(bytes), shape));
        let (mut results, start) = (AlignedBytes::default(), Instant::now());
        results.resize(rows * columns * format.size());
        let out = Output::of_bytes(format, results.bytes_mut());
        if let Work::Matmul(_) = work {
            let product = Product::matmul(view(x, &[rows, inner])?, view(y, &[inner, columns])?)?;
            request.write_product(&product, out)?;
        } else if request.contract == Contract::Exact {
            let views = [x, y].into_iter().take(arity).map(|bytes| view(bytes, &[inner]));
            let views = views.collect::<Result<Vec<_>, _>>()?;
            request.write_results(&request.operands(&views, &[0])?, out)?;
        } else {
            // Only a stream takes a contract that rounds.
            let mut stream = request.stream(format.id(), arity)?;
            let terms = Notation::Binary(format.id());
            stream.add(&Batch::packed(terms, [x, y][..arity].to_vec()))?;
            black_box(stream.finish(Labels::ungrouped(["x"]))?);
        }
        Ok(start.elapsed().as_secs_f64())
    }

    /// Runs ever larger parts of the work, until one is the whole or is long enough to scale.
    pub fn probe(&mut self, request: &Request, work: Work) -> Result<Probe> {
        let tasks = |work: Work| request.workers_for(work.terms() as usize).tasks();
        let mut longest = FIRST_LEN;
        loop {
            request.interrupts.clone().check()?;
            let [part, next] = [longest, 2 * longest].map(|most| work.map(|len| len.min(most)));
            let is_last = part == work || next.values() * self.format.size() as f64 > MOST_BYTES;
            // A part that keeps fewer threads busy than the whole would seem too slow.
            let is_shared_alike = request.contract != Contract::Exact || tasks(part) == tasks(work);
            if is_last || is_shared_alike && self.run(request, part)? >= LONG {
                let seconds = best_of(|| self.run(request, part))?;
                if is_last || seconds >= LONG {
                    return Ok(Probe { part, seconds });
                }
            }
            longest *= 2;
        }
    }
}

impl Probe {
    /// Scales a time of the part to the whole work, in proportion to some measure of the two.
    pub fn scaled(&self, seconds: f64, work: Work, measure: fn(Work) -> f64) -> Figure {
        let basis = if self.part == work { Basis::Measured } else { Basis::Estimated };
        Figure::new(seconds * measure(work) / measure(self.part), basis)
    }
}

/// The least of some timings, since other programs only ever add to one. Short ones get more tries.
pub fn best_of(mut time: impl FnMut() -> Result<f64>) -> Result<f64> {
    let (mut best, mut spent, mut tries) = (f64::INFINITY, 0.0, 0);
    while tries < 3 || spent < LONG && tries < 200 {
        let seconds = time()?;
        (best, spent, tries) = (best.min(seconds), spent + seconds, tries + 1);
    }
    Ok(best)
}
