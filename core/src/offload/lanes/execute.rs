//! What the instructions of an accepted program do.

use crate::format::{Value, quotient, root};
use crate::offload::program::check::MAX_DEPTH;
use crate::offload::program::instruction::{Encoded, Indices, Instruction, Reference};
use crate::offload::program::{LaneFormat, TOTAL_WORDS, Total, round};
use crate::{Dot, Rounding};

/// The instructions of one pass in the order in which they run, each with the index registers.
pub(super) fn walk(code: &[Encoded]) -> impl Iterator<Item = (Instruction, Indices)> {
    struct Loop {
        body: usize,
        left: u16,
        steps: [u16; 3],
        outside: Indices,
    }
    let (mut next, mut indices) = (0, [0; 3]);
    let mut loops = heapless::Vec::<Loop, MAX_DEPTH>::new();
    core::iter::from_fn(move || {
        let instruction = Instruction::decode(*code.get(next)?)?;
        next += 1;
        match instruction {
            Instruction::Repeat { count, steps } => {
                loops.push(Loop { body: next, left: count - 1, steps, outside: indices }).ok()?;
            }
            Instruction::End => match loops.last_mut()? {
                Loop { left: 0, .. } => indices = loops.pop()?.outside,
                Loop { body, left, steps, .. } => {
                    (next, *left) = (*body, *left - 1);
                    indices = [0, 1, 2].map(|r| indices[r] + u32::from(steps[r]));
                }
            },
            _ => {}
        }
        Some((instruction, indices))
    })
}

/// One lane, for one pass. No lane sees another, so they can run one after the other.
pub(super) struct Lane<'a> {
    pub number: usize,
    pub memory: &'a mut [u32],
    pub totals: &'a mut [[u32; TOTAL_WORDS]],
    pub input: &'a [u32; super::INPUT_WORDS],
    pub output: &'a mut [u32; super::OUTPUT_WORDS],
    /// Where the pass's inputs and outputs begin in those rings.
    pub positions: [usize; 2],
}

impl Lane<'_> {
    pub fn run<F: LaneFormat>(&mut self, code: &[Encoded], rounding: Rounding) {
        let mut accumulator = Dot::<F>::new();
        for (instruction, indices) in walk(code) {
            let at = |reference, more| self.read::<F>(reference, indices, more);
            let (to, result) = match instruction {
                Instruction::Products { subtract, count, a, b, strides: [r, s] } => {
                    for k in 0..usize::from(count) {
                        let (a, b) = (at(a, k * usize::from(r)), at(b, k * usize::from(s)));
                        accumulator.add_product(if subtract { -a } else { a }, b);
                    }
                    continue;
                }
                Instruction::Round { to, total } => {
                    let kept = total.map(|total| &mut self.totals[total.resolve(indices)]);
                    let mut sum = kept.as_deref().copied().map_or(Total::EMPTY, Total::from_words);
                    sum.add(&core::mem::take(&mut accumulator));
                    if let Some(kept) = kept {
                        *kept = sum.words;
                    }
                    (to, sum.round(rounding))
                }
                Instruction::Divide { to, a, b } => {
                    (to, round(divide(at(a, 0).to_value(), at(b, 0).to_value()), rounding))
                }
                Instruction::Root { to, a } => {
                    (to, round(square_root(at(a, 0).to_value()), rounding))
                }
                Instruction::Repeat { .. } | Instruction::End => continue,
            };
            self.store(to, indices, result.to_raw() as u32);
        }
    }

    fn read<F: LaneFormat>(&self, reference: Reference, indices: Indices, more: usize) -> F {
        let address = reference.resolve(indices) + more;
        F::from_raw(u64::from(if reference.shared {
            self.input[(self.positions[0] + address) % self.input.len()]
        } else {
            self.memory[address]
        }))
    }

    fn store(&mut self, to: Reference, indices: Indices, word: u32) {
        if !to.shared {
            self.memory[to.resolve(indices)] = word;
            return;
        }
        let lanes = usize::from(to.address);
        if self.number < lanes {
            self.output[(self.positions[1] + self.number) % super::OUTPUT_WORDS] = word;
        }
        self.positions[1] += lanes;
    }
}

/// IEEE's special cases serve the posits too, which round an infinity to NaR and −0 to 0.
fn divide(a: Value, b: Value) -> Value {
    use Value::{Finite, Infinite, NaN};
    match (a, b) {
        (NaN, _) | (_, NaN) | (Infinite { .. }, Infinite { .. }) => NaN,
        (Finite { significand: 0, .. }, Finite { significand: 0, .. }) => NaN,
        (Infinite { negative: a }, Finite { negative: b, .. })
        | (Finite { negative: a, .. }, Finite { negative: b, significand: 0, .. }) => {
            Infinite { negative: a != b }
        }
        (Finite { negative: a, .. }, Infinite { negative: b }) => Value::zero(a != b),
        (Finite { .. }, Finite { .. }) => quotient(a, b),
    }
}

fn square_root(x: Value) -> Value {
    match x {
        Value::Finite { significand: 0, .. } | Value::Infinite { negative: false } => x,
        _ => root(x),
    }
}
