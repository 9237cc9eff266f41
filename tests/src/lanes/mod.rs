//! `docs/reference/programs.md` restated, and requests that try its edges.
//!
//! It shares no code and no method with the software device: programs stay in their raw fields,
//! are judged by unrolling them, and are computed with the oracle.

pub mod code;
pub mod edges;
pub mod hard_cases;
mod interpreter;
pub mod random;
mod request;
mod rules;
mod script;
mod unroll;
pub mod values;

use exacta_core::FormatId;
pub use interpreter::Interpreter;
pub use request::{Request, Space};
pub use script::Script;

/// The words of each lane's memory.
pub const MEMORY: u32 = 4096;
/// The totals of each lane.
pub const TOTALS: u32 = 16;
/// The words that each total takes.
pub const TOTAL_WORDS: u32 = 32;
/// The words of either queue.
pub const QUEUE: u32 = 8192;
/// The most that a pass or a run may cost.
pub const MAX_COST: u32 = 1 << 22;
/// The most words in a request, after its three numbers.
pub const MAX_SENT: usize = 365;
/// The most words in a reply.
pub const MAX_FETCHED: u16 = 367;

/// Each format of the lanes with each of its roundings' codes.
pub const MODES: [(FormatId, u16); 6] = [
    (FormatId::F32, 0),
    (FormatId::Posit32, 0),
    (FormatId::BPosit32, 0),
    (FormatId::F32, 1),
    (FormatId::F32, 2),
    (FormatId::F32, 3),
];

/// The words of a total's integer, and the exponent of its lowest bit.
pub fn total_layout(format: FormatId) -> (usize, i64) {
    match format {
        FormatId::F32 => (20, -298),
        FormatId::Posit32 => (18, -240),
        FormatId::BPosit32 => (28, -424),
        other => panic!("the lanes lack {other}"),
    }
}

/// One of the choices, at random.
pub fn pick<T: Copy>(rng: &mut fastrand::Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}
