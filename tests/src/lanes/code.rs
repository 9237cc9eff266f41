//! Instructions as their six raw fields, so that a test can write any mistake.

/// The code, and then five fields.
pub type Instruction = [u16; 6];

/// Adds the first index register to an address.
pub const X: u16 = 1 << 13;
/// Adds the second.
pub const Y: u16 = 2 << 13;
/// Adds the third.
pub const Z: u16 = 3 << 13;
/// Marks a factor as one of the pass's inputs.
pub const INPUT: u16 = 1 << 15;
/// Marks a destination as the output queue.
pub const OUTPUT: u16 = 1 << 15;

/// Ends a repeat.
pub const END: Instruction = [8, 0, 0, 0, 0, 0];

/// Adds products.
pub const fn add(count: u16, a: u16, b: u16, strides: [u16; 2]) -> Instruction {
    [1, count, a, b, strides[0], strides[1]]
}

/// Subtracts products.
pub const fn subtract(count: u16, a: u16, b: u16, strides: [u16; 2]) -> Instruction {
    [2, count, a, b, strides[0], strides[1]]
}

/// Rounds the accumulator.
pub const fn round(to: u16) -> Instruction {
    [3, to, 0, 0, 0, 0]
}

/// Empties the accumulator into a total, and rounds that.
pub const fn round_total(to: u16, total: u16) -> Instruction {
    [4, to, total, 0, 0, 0]
}

/// Divides.
pub const fn divide(to: u16, a: u16, b: u16) -> Instruction {
    [5, to, a, b, 0, 0]
}

/// Takes a square root.
pub const fn root(to: u16, a: u16) -> Instruction {
    [6, to, a, 0, 0, 0]
}

/// Starts a repeat.
pub const fn repeat(count: u16, steps: [u16; 3]) -> Instruction {
    [7, count, steps[0], steps[1], steps[2], 0]
}

/// An empty repeat, which only takes time. It costs 2 + 2·`count`.
pub const fn pause(count: u16) -> [Instruction; 2] {
    [repeat(count, [0; 3]), END]
}
