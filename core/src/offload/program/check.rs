//! The rules that a program must keep. The builder and the software device share them.

use super::instruction::{ADDRESSES, Encoded, Indices, Instruction, Reference};
use crate::offload::wire::Lanes;

/// The most that one run may cost. A cost is an upper bound on cycles.
pub(crate) const MAX_COST: u64 = 1 << 22;
/// How deep repeats may nest.
pub(crate) const MAX_DEPTH: usize = 3;

/// What any instruction costs to fetch.
const FETCH_COST: u64 = 2;
/// What a rounding, division or root costs, even if the next instruction waits for its result.
const RESULT_COST: u64 = 128;

/// Why a program is refused. Instructions count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ProgramError {
    /// The device's lanes lack the format, or the format lacks the rounding.
    #[error("the lanes cannot round to this format in this direction")]
    Format,
    /// There are no instructions, or more than the device holds.
    #[error("a program has at least one instruction, and no more than the device holds")]
    Length,
    /// This instruction is unknown, or has an impossible field, such as a count of 0.
    #[error("instruction {0} is unknown, or has an impossible field")]
    Instruction(usize),
    /// This instruction can reach past a memory, the totals or the inputs.
    #[error("instruction {0} reaches an address out of range")]
    Address(usize),
    /// Repeats nest too deep, or do not match their ends.
    #[error("repeats must end, and nest at most {MAX_DEPTH} deep")]
    Nesting,
    /// No rounding follows the last products.
    #[error("the last products are never rounded")]
    Unrounded,
    /// The inputs or outputs of one pass do not fit the device's queues.
    #[error("the inputs or outputs of one pass do not fit the device's queues")]
    Queue,
    /// One pass may take too long.
    #[error("one pass may take more than {MAX_COST} cycles")]
    Cost,
}

/// What one pass of an accepted program takes and gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Summary {
    pub inputs: usize,
    pub outputs: usize,
    pub cost: u64,
    /// Whether it changes a memory or a total, so that a pass may depend on those before it.
    pub keeps_state: bool,
}

/// What the repeats around an instruction do to it.
#[derive(Clone, Copy)]
struct Scope {
    /// How often it runs in a pass.
    times: u64,
    /// The largest value of each index register.
    reach: Indices,
}

impl Scope {
    fn enter(self, count: u16, steps: [u16; 3]) -> Option<Self> {
        let reach = |r: usize| self.reach[r] + u32::from(count - 1) * u32::from(steps[r]);
        let inner = Self { times: self.times * u64::from(count), reach: [0, 1, 2].map(reach) };
        inner.reach.iter().all(|&reach| reach < ADDRESSES).then_some(inner)
    }

    /// Whether `reference` and the `more` addresses after it stay below `size`.
    fn fits(self, reference: Reference, more: u32, size: usize) -> bool {
        reference.resolve(self.reach) as u64 + u64::from(more) < size as u64
    }
}

pub(crate) fn check(
    lanes: &Lanes,
    inputs: usize,
    instructions: impl ExactSizeIterator<Item = Encoded>,
) -> Result<Summary, ProgramError> {
    require((1..=lanes.instructions).contains(&instructions.len()), ProgramError::Length)?;
    let (mut outputs, mut cost, mut keeps_state, mut unrounded) = (0, 0, false, false);
    let mut outer = heapless::Vec::<Scope, MAX_DEPTH>::new();
    let mut scope = Scope { times: 1, reach: [0; 3] };

    for (at, words) in instructions.enumerate() {
        let instruction = Instruction::decode(words).filter(|&it| is_possible(it, lanes));
        let instruction = instruction.ok_or(ProgramError::Instruction(at))?;
        require(is_in_range(instruction, scope, lanes, inputs), ProgramError::Address(at))?;
        cost += scope.times * cost_of(instruction);
        // Stopping here keeps the products of counts far from overflow.
        require(cost <= MAX_COST, ProgramError::Cost)?;
        match destination(instruction) {
            Some(to) if to.shared => outputs += scope.times as usize * usize::from(to.address),
            Some(_) => keeps_state = true,
            None => {}
        }
        match instruction {
            Instruction::Products { .. } => unrounded = true,
            Instruction::Round { total, .. } => {
                unrounded = false;
                keeps_state |= total.is_some();
            }
            Instruction::Divide { .. } | Instruction::Root { .. } => {}
            Instruction::Repeat { count, steps } => {
                outer.push(scope).map_err(|_| ProgramError::Nesting)?;
                scope = scope.enter(count, steps).ok_or(ProgramError::Address(at))?;
            }
            Instruction::End => scope = outer.pop().ok_or(ProgramError::Nesting)?,
        }
    }
    require(outer.is_empty(), ProgramError::Nesting)?;
    require(!unrounded, ProgramError::Unrounded)?;
    require(inputs <= lanes.input && outputs <= lanes.output, ProgramError::Queue)?;
    Ok(Summary { inputs, outputs, cost, keeps_state })
}

fn require(condition: bool, otherwise: ProgramError) -> Result<(), ProgramError> {
    if condition { Ok(()) } else { Err(otherwise) }
}

fn destination(instruction: Instruction) -> Option<Reference> {
    use Instruction::{Divide, End, Products, Repeat, Root, Round};
    match instruction {
        Round { to, .. } | Divide { to, .. } | Root { to, .. } => Some(to),
        Products { .. } | Repeat { .. } | End => None,
    }
}

fn is_possible(instruction: Instruction, lanes: &Lanes) -> bool {
    let is_output =
        |to: Reference| to.index == 0 && (1..=lanes.count).contains(&usize::from(to.address));
    destination(instruction).is_none_or(|to| !to.shared || is_output(to))
        && match instruction {
            Instruction::Products { count, a, .. } => count > 0 && !a.shared,
            Instruction::Round { total, .. } => total.is_none_or(|total| !total.shared),
            Instruction::Divide { a, b, .. } => !a.shared && !b.shared,
            Instruction::Root { a, .. } => !a.shared,
            Instruction::Repeat { count, .. } => count > 0,
            Instruction::End => true,
        }
}

fn is_in_range(instruction: Instruction, scope: Scope, lanes: &Lanes, inputs: usize) -> bool {
    let in_memory = |reference| scope.fits(reference, 0, lanes.memory);
    destination(instruction).is_none_or(|to| to.shared || in_memory(to))
        && match instruction {
            Instruction::Products { count, a, b, strides, .. } => {
                let [after_a, after_b] = strides.map(|it| u32::from(count - 1) * u32::from(it));
                scope.fits(a, after_a, lanes.memory)
                    && scope.fits(b, after_b, if b.shared { inputs } else { lanes.memory })
            }
            Instruction::Round { total, .. } => {
                total.is_none_or(|total| scope.fits(total, 0, lanes.totals))
            }
            Instruction::Divide { a, b, .. } => in_memory(a) && in_memory(b),
            Instruction::Root { a, .. } => in_memory(a),
            Instruction::Repeat { .. } | Instruction::End => true,
        }
}

fn cost_of(instruction: Instruction) -> u64 {
    use Instruction::{Divide, End, Products, Repeat, Root, Round};
    match instruction {
        // A lane's memory gives one word a cycle, so two factors from it take two.
        Products { count, b, .. } => FETCH_COST + u64::from(count) * if b.shared { 1 } else { 2 },
        Round { .. } | Divide { .. } | Root { .. } => RESULT_COST,
        Repeat { .. } | End => FETCH_COST,
    }
}
