//! The lanes' values, computed in big rationals.

use exacta_core::format::{BPosit32, Posit32};
use exacta_core::offload::wire::{Operation, Status};
use exacta_core::{Format, FormatId, Rounding};
use num_bigint::BigInt;
use num_traits::{Signed, Zero};

use super::code::{Instruction, OUTPUT};
use super::rules::Rules;
use super::unroll::{Indices, address, is_queue, walk};
use super::{MEMORY, Request, TOTAL_WORDS, TOTALS, total_layout};
use crate::oracle::Number::{self, Infinite, MinusZero, NaN, Real};
use crate::oracle::{self, dyadic};
use crate::terms::{ROUNDINGS, negate};

/// Answers requests as the manual says that a device must.
#[derive(Debug)]
pub struct Interpreter {
    rules: Rules,
    /// The memories, the totals and every output since the load, by their addresses on the wire.
    spaces: [Vec<u32>; 3],
    input: Vec<u32>,
    /// Each lane's products since its last rounding.
    products: Vec<Vec<Number>>,
    code: Vec<Instruction>,
    format: u8,
    rounding: Rounding,
}

impl Interpreter {
    /// A device with so many lanes, under a new lease.
    pub fn new(lanes: u32) -> Self {
        Self {
            rules: Rules::new(lanes),
            spaces: [MEMORY, TOTALS * TOTAL_WORDS, 0].map(|each| vec![0; (each * lanes) as usize]),
            input: Vec::new(),
            products: vec![Vec::new(); lanes as usize],
            code: Vec::new(),
            format: 0,
            rounding: Rounding::Nearest,
        }
    }

    /// The reply's status, next sequence number and words.
    pub fn answer(&mut self, request: &Request) -> (Status, u32, Vec<u32>) {
        let status = self.rules.apply(request);
        let words = if status == Status::OK { self.obey(request) } else { Vec::new() };
        (status, self.rules.next, words)
    }

    fn obey(&mut self, request: &Request) -> Vec<u32> {
        let Some((numbers, words)) = request.fields() else {
            *self = Self::new(self.rules.lanes);
            return Vec::new();
        };
        let [first, count, at] = numbers.map(|number| number as usize);
        match request.operation {
            Operation::WRITE => self.spaces[first][at..at + count].copy_from_slice(&words),
            Operation::LOAD => {
                (self.code, self.format) = (request.code(), request.format[0]);
                self.rounding = ROUNDINGS[first];
                self.input.clear();
                self.spaces[2].clear();
            }
            Operation::FETCH => return (at..at + count).map(|n| self.spaces[first][n]).collect(),
            _ => {
                self.input.extend(words);
                (0..first).for_each(|_| self.pass());
                return (at..at + count).map(|n| self.spaces[2][n]).collect();
            }
        }
        Vec::new()
    }

    fn pass(&mut self) {
        let step = match self.format {
            2 => Self::step::<f32>,
            5 => Self::step::<Posit32>,
            _ => Self::step::<BPosit32>,
        };
        walk(&self.code.clone(), |instruction, indices| {
            if instruction[0] < 7 {
                (0..self.rules.lanes).for_each(|lane| step(self, lane, instruction, indices));
            }
            true
        });
        self.input.drain(..self.rules.pass.expect("a program is loaded").inputs as usize);
    }

    fn step<F: Format>(&mut self, lane: u32, instruction: Instruction, indices: Indices) {
        let (lanes, rounding) = (self.rules.lanes, self.rounding);
        let [memory, totals, output] = &mut self.spaces;
        let place = |reference, offset| (address(reference, indices) + offset) * lanes + lane;
        let value = |reference, offset| {
            F::from_raw(u64::from(if is_queue(reference) {
                self.input[(address(reference, indices) + offset) as usize]
            } else {
                memory[place(reference, offset) as usize]
            }))
        };
        let products = &mut self.products[lane as usize];
        let result = match instruction {
            [code @ (1 | 2), count, a, b, stride_a, stride_b] => {
                products.extend((0..u32::from(count)).map(|n| {
                    let a = value(a, n * u32::from(stride_a));
                    let b = value(b, n * u32::from(stride_b));
                    oracle::product(if code == 2 { negate(a) } else { a }, b)
                }));
                return;
            }
            [3, ..] => oracle::round(F::ID, &oracle::total(products.drain(..), rounding), rounding),
            [4, _, total, ..] => {
                let words = &mut totals[(place(total, 0) * TOTAL_WORDS) as usize..];
                let sum = add_to_total(F::ID, words, std::mem::take(products), rounding);
                oracle::round(F::ID, &sum, rounding)
            }
            [5, _, a, b, ..] => oracle::quotient(value(a, 0), value(b, 0), rounding),
            [_, _, a, ..] => oracle::root(value(a, 0), rounding),
        };
        let (to, result) = (instruction[1], result.expect("the format has the rounding").value);
        if !is_queue(to) {
            memory[place(to, 0) as usize] = result as u32;
        } else if lane < u32::from(to - OUTPUT) {
            output.push(result as u32);
        }
    }
}

/// Adds terms to the words of a total, and returns the number that those then stand for.
fn add_to_total(format: FormatId, words: &mut [u32], terms: Vec<Number>, to: Rounding) -> Number {
    let (len, quantum) = total_layout(format);
    let zero = Real(Zero::zero());
    let bytes: Vec<u8> = words[..len].iter().flat_map(|word| word.to_le_bytes()).collect();
    let mut integer = BigInt::from_signed_bytes_le(&bytes);
    for term in terms {
        let sorts = [NaN, Infinite(false), Infinite(true)].map(|sort| term == sort);
        let flags = sorts.into_iter().chain([term != zero, term != MinusZero]);
        words[len] |= flags.zip(0..).map(|(flag, bit)| u32::from(flag) << bit).sum::<u32>();
        if let Real(x) = term {
            integer += (x.numer() << -quantum) / x.denom();
        }
    }

    let mut bytes = integer.to_signed_bytes_le();
    bytes.resize(4 * len, if integer.is_negative() { 0xFF } else { 0 });
    for (word, bytes) in words.iter_mut().zip(bytes.as_chunks().0) {
        *word = u32::from_le_bytes(*bytes);
    }
    // Each flag stands for one term of its sort, and the oracle knows what those add up to.
    let sorts = [NaN, Infinite(false), Infinite(true), MinusZero, zero].into_iter().zip(0..);
    let flagged = sorts.filter(|(_, bit)| words[len] >> bit & 1 == 1).map(|(sort, _)| sort);
    let wrapped = BigInt::from_signed_bytes_le(&bytes);
    let finite = (!wrapped.is_zero()).then(|| Real(dyadic(wrapped, quantum)));
    oracle::total(flagged.chain(finite), to)
}
