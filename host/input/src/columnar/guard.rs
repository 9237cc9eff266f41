//! Turns whatever goes wrong in the Arrow and Parquet crates into a message.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use arrow_schema::ArrowError;
use exacta_engine::message::printable;
use exacta_engine::{Error, Result};
use parquet::errors::ParquetError;

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Runs code that reads a file. The crates panic on some damage, and that is bad input too.
pub fn guarded<T>(kind: &str, read: impl FnOnce() -> Result<T>) -> Result<T> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_GUARDED.get() {
                report(panic);
            }
        }));
    });
    IS_GUARDED.set(true);
    // A reader that failed is never used again.
    let outcome = panic::catch_unwind(AssertUnwindSafe(read));
    IS_GUARDED.set(false);
    let outcome = outcome.unwrap_or_else(|_| Err(Error::input("it is damaged")));
    outcome.map_err(|error| error.within(&format!("the {kind} data cannot be read")))
}

/// A result of the Arrow or the Parquet crate.
pub trait LibraryResult<T> {
    /// Converts the crate's error to an input error.
    fn or_input_error(self) -> Result<T>;
}

impl<T> LibraryResult<T> for Result<T, ArrowError> {
    fn or_input_error(self) -> Result<T> {
        self.map_err(|error| match error {
            ArrowError::IoError(_, error) => error.into(),
            ArrowError::ParquetError(message) => library_error(&message),
            other => library_error(&other.to_string()),
        })
    }
}

impl<T> LibraryResult<T> for Result<T, ParquetError> {
    fn or_input_error(self) -> Result<T> {
        self.map_err(|error| library_error(&error.to_string()))
    }
}

/// Shortens and escapes a message, since those of the crates can quote the file at any length.
fn library_error(message: &str) -> Error {
    let message = message.trim_start_matches("Parquet error: ");
    Error::input(printable(&message[..message.floor_char_boundary(200)]))
}
