//! The library, used as a Rust program uses it.

mod axes;
mod certified;
mod groups;
mod lanes;
mod pairwise;
mod parallel;
mod products;
mod running;
mod series;
mod short_rows;
mod streams;

use exacta::{ErrorKind, Place};

/// The CPU, and the software device through the whole protocol.
fn places() -> [Place; 2] {
    ["cpu", "model"].map(|name| name.parse().unwrap())
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: Result<T, exacta::Error>, words: &str) {
    let error = outcome.unwrap_err();
    assert!(error.kind() == ErrorKind::Input && error.to_string().contains(words), "{error:?}");
}
