//! Known answers: seeded reductions and propagator values, whose bits are the same on any
//! processor.
//!
//! Firmware carries only a digest of each set. The host's tests compute the same sets, hold the
//! digests to them, and compare the answers of the emulated processors one by one.

#![no_std]

mod operands;

use exacta_core::exact::{Accumulator, Moments, Operation, Statistic};
use exacta_core::format::{BPosit32, Posit32, bf16, f16};
use exacta_core::propagator::{Binary32, Binary64, Complex, Form, Narrowed, Propagator};
use exacta_core::rounded::{
    Arithmetic, Compensated, Construction, Fold, Kahan, Neumaier, RoundedProducts, Tree,
};
use exacta_core::{Dot, Error, Format, Rounded, Rounding, State, Sum};
use fixed::types::I16F16;

use crate::operands::{Random, mix, pairs};

/// Every set. After a change to one, the host's test prints its new digest.
pub static SETS: [Set; 12] = [
    Set { name: "exact f64", known: 0xD28A2B0D2FCEDC54, compute: exact::<f64> },
    Set { name: "exact f32", known: 0xEEAA8EFFCDD1F9A5, compute: exact::<f32> },
    Set { name: "exact f16", known: 0x7CFE7227B25C6218, compute: exact::<f16> },
    Set { name: "exact bf16", known: 0xE394BA1BA8E7E132, compute: exact::<bf16> },
    Set { name: "exact posit32", known: 0x2AC088C77705AC4E, compute: exact::<Posit32> },
    Set { name: "exact bposit32", known: 0x5E1651B8B498553C, compute: exact::<BPosit32> },
    Set { name: "exact I16F16", known: 0x50FFB783A2034F72, compute: exact::<I16F16> },
    Set { name: "rounded f64", known: 0x00DE012A3AF41C45, compute: rounded::<f64> },
    Set { name: "rounded f32", known: 0x52E3474ED2E693BF, compute: rounded::<f32> },
    Set { name: "exp narrowed", known: 0xB3E7A19FBD32DE4B, compute: exp::<Narrowed> },
    Set { name: "exp binary32", known: 0x48BC07F81AC98BD3, compute: exp::<Binary32> },
    Set { name: "exp binary64", known: 0x86B9379A73888C32, compute: exp::<Binary64> },
];

/// The answers of one part of the core.
#[derive(Debug)]
pub struct Set {
    /// The construction and format, or the propagator's form.
    pub name: &'static str,
    /// The right [`digest`](Self::digest).
    pub known: u64,
    compute: fn(Sink),
}

impl Set {
    /// Computes the answers, and passes on the bits of each.
    pub fn for_each(&self, mut take: impl FnMut(u64)) {
        // Else the compiler could work an answer out for the processor.
        core::hint::black_box(self.compute)(&mut take);
    }

    /// A hash of the answers, which a change to any one of them changes.
    pub fn digest(&self) -> u64 {
        let mut digest = 0;
        self.for_each(|bits| digest = mix(digest ^ bits));
        digest
    }
}

type Sink<'a> = &'a mut dyn FnMut(u64);

/// Stands for an error, such as a fixed-point total that does not fit.
const ERROR: u64 = u64::MAX;

fn exact<F: Format>(out: Sink) {
    for (x, y) in pairs::<F>() {
        // Half of the terms go in singly, and half as a slice.
        let ((x0, x1), (y0, y1)) = (x.split_at(x.len() / 2), y.split_at(y.len() / 2));
        let mut sum: Sum<F> = x0.iter().collect();
        sum.add_slice(x1);
        total(&sum, out);

        let mut dot: Dot<F> = x0.iter().copied().zip(y0.iter().copied()).collect();
        let mut rest = Dot::new();
        let merged = rest.add_products(x1, y1).and_then(|()| dot.merge(&rest));
        out(merged.map_or(ERROR, |()| dot.count()));
        total(&dot, out);

        let mut moments = Moments::new();
        moments.add_slice(&x);
        for statistic in [Statistic::Mean, Statistic::StdDev { ddof: 1 }] {
            out(raw(moments.round_to::<F>(statistic, Rounding::Nearest)));
        }
    }
}

/// Each rounding of a total, and the checksum of its whole state.
fn total<F: Format, O: Operation>(total: &Accumulator<F, O>, out: Sink) {
    for rounding in [Rounding::Nearest, Rounding::Down, Rounding::Up, Rounding::TowardZero] {
        out(raw(total.round(rounding)));
    }
    out(raw(total.round_to::<f64>(Rounding::Nearest)));
    let mut buffer = [0; State::MAX_ENCODED_LEN];
    let checksum = total.encode(&mut buffer).ok().and_then(<[u8]>::last_chunk);
    out(checksum.map_or(ERROR, |&bytes| u32::from_le_bytes(bytes).into()));
}

fn raw<F: Format>(result: Result<Rounded<F>, Error>) -> u64 {
    result.map_or(ERROR, |rounded| rounded.value.to_raw())
}

fn rounded<F: Arithmetic>(out: Sink) {
    fn run<C: Construction + Default>(x: &[C::Term], y: &[C::Term], out: Sink) {
        let (mut sum, mut dot) = (C::default(), C::default());
        sum.add_slice(x);
        out(sum.finish().to_raw());
        out(dot.add_products(x, y).map_or(ERROR, |()| dot.finish().to_raw()));
    }
    for (x, y) in pairs::<F>() {
        run::<Fold<F>>(&x, &y, out);
        run::<Tree<F>>(&x, &y, out);
        run::<Kahan<F>>(&x, &y, out);
        run::<Neumaier<F>>(&x, &y, out);
        run::<Compensated<F>>(&x, &y, out);
        run::<RoundedProducts<F>>(&x, &y, out);
    }
}

fn exp<F: Form<Part: Format>>(out: Sink) {
    const EDGES: [(f64, f64); 4] =
        [(0.0, -0.0), (f64::NAN, 1.0), (1.0, f64::INFINITY), (f64::NEG_INFINITY, 2.0)];
    let mut random = Random::new();
    // Moduli reach the subnormals of f32 and of f64, and phases each method of reduction.
    let scales = [(0, 2), (6, 10), (7, 30), (10, 60), (-30, 1000)];
    let seeded = scales.into_iter().cycle().take(60);
    let seeded = seeded.map(|(x, theta)| (random.below(x), random.below(theta)));
    for (x, theta) in seeded.chain([(-100.0, 0.5), (-740.0, 0.5)]).chain(EDGES) {
        let (Complex { re, im }, inverse) = Propagator::<F>::new().exp_and_inverse(x, theta);
        [re, im, inverse.re, inverse.im].into_iter().for_each(|part| out(part.to_raw()));
    }
}
