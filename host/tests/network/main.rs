//! The `exacta` command on real interfaces, in network namespaces that each test makes.
//!
//! They need root, so they are ignored unless asked for: `tests/run network` runs them.
#![cfg(target_os = "linux")]

mod adapters;
mod capture;
mod failures;
mod filter;
mod lab;
mod remedies;
mod results;
#[expect(dead_code, reason = "the command's other tests use the rest")]
#[path = "../cli/support.rs"]
mod support;
