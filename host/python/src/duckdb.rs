//! This library is also the extension for DuckDB, so the wheel needs no second one.

use pyo3::prelude::*;

/// The name that a copy of this library needs for DuckDB, and the bytes to append to it.
#[pyfunction]
pub fn duckdb_file() -> (&'static str, Vec<u8>) {
    (exacta_duckdb::FILE_NAME, exacta_duckdb::footer())
}
