//! Writing a program.

use core::marker::PhantomData;

use super::check::check;
use super::instruction::{Instruction, Reference};
use super::operands::Place;
use super::{Code, Destination, Factor, LaneFormat, Memory, Program, ProgramError, Totals};
use crate::Rounding;
use crate::offload::wire::{Lanes, Target};

/// Collects the instructions of a [`Program`]. Any mistake is reported by [`finish`](Self::finish).
///
/// Every lane runs every instruction, on its own memory, totals and exact accumulator.
#[derive(Clone, Debug)]
pub struct Builder<F> {
    lanes: Lanes,
    inputs: usize,
    code: Code,
    mistake: Option<ProgramError>,
    format: PhantomData<F>,
}

impl<F: LaneFormat> Builder<F> {
    /// Starts a program for these lanes, each pass of which takes `inputs` values.
    pub const fn new(lanes: &Lanes, inputs: usize) -> Self {
        Self { lanes: *lanes, inputs, code: Code::new(), mistake: None, format: PhantomData }
    }

    /// Adds `count` exact products to the accumulator.
    pub fn add(&mut self, count: usize, a: Memory, b: impl Into<Factor>) -> &mut Self {
        self.products(false, count, a.0, b.into().0)
    }

    /// Subtracts `count` exact products from the accumulator.
    pub fn subtract(&mut self, count: usize, a: Memory, b: impl Into<Factor>) -> &mut Self {
        self.products(true, count, a.0, b.into().0)
    }

    /// Rounds the accumulator, and empties it.
    pub fn round(&mut self, to: impl Into<Destination>) -> &mut Self {
        let to = self.reference(to.into().0);
        self.push(Instruction::Round { to, total: None })
    }

    /// Empties the accumulator into a total, which stays exact, and rounds that total.
    pub fn round_total(&mut self, to: impl Into<Destination>, total: Totals) -> &mut Self {
        let [to, total] = [to.into().0, total.0].map(|place| self.reference(place));
        self.push(Instruction::Round { to, total: Some(total) })
    }

    /// `a / b`, correctly rounded.
    pub fn divide(&mut self, to: impl Into<Destination>, a: Memory, b: Memory) -> &mut Self {
        let [to, a, b] = [to.into().0, a.0, b.0].map(|place| self.reference(place));
        self.push(Instruction::Divide { to, a, b })
    }

    /// `√a`, correctly rounded.
    pub fn root(&mut self, to: impl Into<Destination>, a: Memory) -> &mut Self {
        let [to, a] = [to.into().0, a.0].map(|place| self.reference(place));
        self.push(Instruction::Root { to, a })
    }

    /// Runs the instructions that `body` adds `count` times. Between one time and the next, X, Y
    /// and Z grow by their `steps`; after the last they are as before.
    pub fn repeat(
        &mut self,
        count: usize,
        steps: [usize; 3],
        body: impl FnOnce(&mut Self),
    ) -> &mut Self {
        let (count, steps) = (self.field(count), steps.map(|step| self.field(step)));
        body(self.push(Instruction::Repeat { count, steps }));
        self.push(Instruction::End)
    }

    /// Checks the program as a device does. Every result is rounded in this direction.
    ///
    /// # Errors
    /// See [`ProgramError`].
    pub fn finish(&self, rounding: Rounding) -> Result<Program<F>, ProgramError> {
        let Self { lanes, inputs, ref code, mistake, format } = *self;
        if !lanes.formats.contains(F::ID) || (Target { format: F::ID, rounding }).check().is_err() {
            return Err(ProgramError::Format);
        }
        let summary = mistake.map_or_else(|| check(&lanes, inputs, code.iter().copied()), Err)?;
        Ok(Program { lanes, rounding, summary, code: code.clone(), format })
    }

    fn products(&mut self, subtract: bool, count: usize, a: Place, b: Place) -> &mut Self {
        let (count, strides) = (self.field(count), [a, b].map(|place| self.field(place.stride)));
        let [a, b] = [a, b].map(|place| self.reference(place));
        self.push(Instruction::Products { subtract, count, a, b, strides })
    }

    fn reference(&mut self, place: Place) -> Reference {
        place.reference().unwrap_or_else(|| {
            self.mistake.get_or_insert(ProgramError::Address(self.code.len()));
            Reference { address: 0, index: 0, shared: false }
        })
    }

    fn field(&mut self, number: usize) -> u16 {
        u16::try_from(number).unwrap_or_else(|_| {
            self.mistake.get_or_insert(ProgramError::Instruction(self.code.len()));
            0
        })
    }

    fn push(&mut self, instruction: Instruction) -> &mut Self {
        if self.code.push(instruction.encode()).is_err() {
            self.mistake.get_or_insert(ProgramError::Length);
        }
        self
    }
}
