//! Requests on both sides of each boundary that the manual sets.

mod dependences;
mod programs;
mod queues;
mod spaces;

pub use dependences::dependences;
pub use programs::{costs, every_bit_of_every_field, longest_program, program_rules};
pub use queues::{input_queue, output_queue};
pub use spaces::{addresses, headers, totals};
