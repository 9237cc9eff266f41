//! The firmware and its examples, under QEMU.
//!
//! Those that need QEMU are ignored unless asked for: `tests/run firmware` builds the programs and
//! runs them. The tests in `network` also need root.
#![cfg(target_os = "linux")]

mod answers;
mod emulator;
mod filters;
#[expect(dead_code, reason = "the network's tests use the rest")]
#[path = "../network/lab.rs"]
mod lab;
mod lan9118;
mod meter;
mod network;
#[expect(dead_code, reason = "the command's other tests use the rest")]
#[path = "../cli/support.rs"]
mod support;
mod threebody;
