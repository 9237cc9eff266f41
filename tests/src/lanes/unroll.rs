//! Judges a program by going through every instruction that a pass would run.

use super::code::{Instruction, OUTPUT};
use super::{MAX_COST, MEMORY, QUEUE, TOTALS};

/// X, Y and Z.
pub type Indices = [u32; 3];

/// What one pass of an accepted program takes and gives.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pass {
    /// The words of input.
    pub inputs: u32,
    /// The words of output.
    pub outputs: u32,
    /// The cost.
    pub cost: u32,
}

/// Whether bit 15 of a reference is set.
pub fn is_queue(reference: u16) -> bool {
    reference >= OUTPUT
}

/// The address that a reference forms.
pub fn address(reference: u16, [x, y, z]: Indices) -> u32 {
    u32::from(reference % 8192) + [0, x, y, z][usize::from(reference / 8192 % 4)]
}

/// Visits the instructions of one pass in order, until `visit` says no. Repeats must be matched.
pub fn walk(code: &[Instruction], mut visit: impl FnMut(Instruction, Indices) -> bool) -> bool {
    let (mut at, mut indices) = (0, [0; 3]);
    // Each open repeat has its place, the times that it has run, and the registers before it.
    let mut open: Vec<(usize, u16, Indices)> = Vec::new();
    while let Some(&instruction) = code.get(at) {
        if !visit(instruction, indices) {
            return false;
        }
        if instruction[0] == 7 {
            open.push((at, 1, indices));
        } else if instruction[0] == 8 {
            let (start, times, before) = open.pop().expect("a repeat is open");
            if times == code[start][1] {
                indices = before;
            } else {
                indices = [0, 1, 2].map(|n| indices[n] + u32::from(code[start][2 + n]));
                open.push((start, times + 1, before));
                at = start;
            }
        }
        at += 1;
    }
    true
}

/// The rules that need no unrolling.
fn is_well_formed(code: &[Instruction]) -> bool {
    let (mut depth, mut is_rounded) = (0, true);
    for &instruction in code {
        match instruction {
            [1 | 2, 1..=u16::MAX, ..OUTPUT, ..] => is_rounded = false,
            [3, _, 0, 0, 0, 0] | [4, _, ..OUTPUT, 0, 0, 0] => is_rounded = true,
            [5, _, ..OUTPUT, ..OUTPUT, 0, 0] | [6, _, ..OUTPUT, 0, 0, 0] => {}
            [7, 1..=u16::MAX, _, _, _, 0] if depth < 3 => depth += 1,
            [8, 0, 0, 0, 0, 0] if depth > 0 => depth -= 1,
            _ => return false,
        }
    }
    (1..=121).contains(&code.len()) && depth == 0 && is_rounded
}

/// `None` if a device with so many lanes must refuse the program.
pub fn judge(lanes: u32, inputs: u32, code: &[Instruction]) -> Option<Pass> {
    let mut pass = Pass { inputs, ..Pass::default() };
    let visit = |instruction: Instruction, indices: Indices| {
        let within = |reference, size| address(reference, indices) < size;
        let mut store = |to: u16| {
            if !is_queue(to) {
                return within(to, MEMORY);
            }
            pass.outputs += u32::from(to - OUTPUT);
            (1..=lanes).contains(&u32::from(to - OUTPUT))
        };
        let (cost, is_sound) = match instruction {
            [1 | 2, count, a, b, stride_a, stride_b] => {
                let all_within = |reference, stride: u16, size| {
                    let first = address(reference, indices);
                    (0..u32::from(count)).all(|n| first + n * u32::from(stride) < size)
                };
                let (each, size) = if is_queue(b) { (1, inputs) } else { (2, MEMORY) };
                let is_sound = all_within(a, stride_a, MEMORY) && all_within(b, stride_b, size);
                (2 + each * u32::from(count), is_sound)
            }
            [3, to, ..] => (128, store(to)),
            [4, to, total, ..] => (128, store(to) && within(total, TOTALS)),
            [5, to, a, b, ..] => (128, store(to) && within(a, MEMORY) && within(b, MEMORY)),
            [6, to, a, ..] => (128, store(to) && within(a, MEMORY)),
            _ => (2, true),
        };
        pass.cost += cost;
        let fits = pass.cost <= MAX_COST && pass.outputs <= QUEUE;
        is_sound && fits && indices.iter().all(|&index| index < 8192)
    };
    (inputs <= QUEUE && is_well_formed(code) && walk(code, visit)).then_some(pass)
}
