//! The FPGA design, at its MII pins, against the software device: the same frames go to both, and
//! their replies must agree byte for byte. Each test has a seed of its own, which also picks the
//! design's state before reset and the phases of its clocks.

mod accumulation;
mod interruptions;
mod jobs;
mod lanes;
mod long_runs;
mod operands;
mod protocol;
mod rounding;
mod twins;
