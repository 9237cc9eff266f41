//! The pages of the manual that have Rust examples, which run as doctests.

#[doc = include_str!("../../docs/guides/rust.md")]
mod guide {}

#[doc = include_str!("../../docs/reference/constructions.md")]
mod constructions {}

#[doc = include_str!("../../docs/reference/formats.md")]
mod formats {}

#[doc = include_str!("../../docs/reference/propagator.md")]
mod propagator {}

#[doc = include_str!("../../docs/reference/programs.md")]
mod programs {}
