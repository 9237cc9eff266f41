//! The open place behind Python's `ResidentMatrix`.

use std::sync::{Mutex, PoisonError};
use std::{mem, process};

use exacta_engine::ResidentMatrix;
use pyo3::prelude::*;

use crate::error::detached;
use crate::products::{Task, request};

/// Python's lock lets one thread use it at a time.
#[derive(Debug)]
#[pyclass]
pub struct OpenPlace {
    /// The mutex is never locked. It only lets threads share the object.
    resident: Mutex<Option<ResidentMatrix>>,
    process: u32,
}

#[pymethods]
impl OpenPlace {
    #[new]
    fn new() -> Self {
        Self { resident: Mutex::new(None), process: process::id() }
    }

    /// As the function `product`. Every task names the same place and threads.
    fn product<'py>(
        &mut self,
        task: Task,
        allocate: Bound<'py, PyAny>,
    ) -> PyResult<(Bound<'py, PyAny>, usize)> {
        let request = request(&task)?;
        let resident = self.resident().get_or_insert_with(|| request.resident_matrix());
        task.run(allocate, |product, out| Ok(resident.write_product(product, out)?.redone))
    }

    /// Releases the device. The next product opens it again.
    fn close(&mut self, py: Python<'_>) -> PyResult<()> {
        let resident = self.take();
        detached(py, || {
            drop(resident);
            Ok(())
        })
    }
}

impl OpenPlace {
    fn resident(&mut self) -> &mut Option<ResidentMatrix> {
        self.resident.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    /// A forked child shares the link's sockets with its parent, and must send nothing on them.
    fn take(&mut self) -> Option<ResidentMatrix> {
        let resident = self.resident().take();
        if self.process != process::id() {
            mem::forget(resident);
            return None;
        }
        resident
    }
}

impl Drop for OpenPlace {
    fn drop(&mut self) {
        self.take();
    }
}
