//! The engine's errors, and signals, as Python exceptions.

use std::cell::Cell;
use std::fmt::Display;
use std::io;

use exacta_engine::{Error, ErrorKind};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::marker::Ungil;
use pyo3::prelude::*;

pyo3::create_exception!(
    exacta,
    DeviceError,
    PyRuntimeError,
    "The device or its link failed, or this machine or build lacks it."
);

thread_local! {
    /// What a signal handler raised during this thread's call.
    static RAISED: Cell<Option<PyErr>> = const { Cell::new(None) };
}

/// Runs Python's signal handlers, and says whether one of them ended the call.
pub fn is_signalled() -> bool {
    // A daemon thread may outlast the interpreter.
    let raised = RAISED.take().or_else(|| Python::try_attach(|py| py.check_signals().err())?);
    let is_raised = raised.is_some();
    RAISED.set(raised);
    is_raised
}

/// Runs the engine without the GIL. A signal's exception comes first, even after a success, since a
/// device that is closing discards its link's errors.
pub fn detached<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> Result<T, Error> + Ungil + Send,
) -> PyResult<T> {
    let outcome = py.detach(work);
    RAISED.take().map_or_else(|| outcome.map_err(exception), Err)
}

pub fn exception(error: Error) -> PyErr {
    match error.kind() {
        ErrorKind::Input => invalid(error),
        ErrorKind::Io(kind) => io::Error::new(kind, error.to_string()).into(),
        _ => DeviceError::new_err(error.to_string()),
    }
}

pub fn invalid(cause: impl Display) -> PyErr {
    PyValueError::new_err(cause.to_string())
}
