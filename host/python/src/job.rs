//! Python's `Job`, and the names in it.

use exacta_array::Float;
use exacta_engine::record::Records;
use exacta_engine::{Operation, Request};
use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;

use crate::error::{invalid, is_signalled};

/// The formats that NumPy and ml_dtypes have, by their letters.
pub const FORMATS: [(&str, Float); 4] =
    [("d", Float::F64), ("f", Float::F32), ("e", Float::F16), ("E", Float::BF16)];

pub fn format_of(code: &str) -> PyResult<Float> {
    let known = FORMATS.iter().find(|(letter, _)| *letter == code).map(|&(_, format)| format);
    known.ok_or_else(|| PyTypeError::new_err(format!("unsupported element type {code}")))
}

pub fn operation_of(name: &str, ddof: u64) -> PyResult<Operation> {
    Ok(match name {
        "sum" => Operation::Sum,
        "dot" => Operation::Dot,
        "mean" => Operation::Mean,
        "var" => Operation::Variance { ddof },
        "std" => Operation::StdDev { ddof },
        "norm" => Operation::Norm,
        "average" => Operation::WeightedMean,
        "cov" => Operation::Covariance { ddof },
        "corr" => Operation::Correlation,
        other => return Err(invalid(format!("unknown operation {other}"))),
    })
}

/// What is computed, from terms of which format.
pub struct Job {
    pub operation: Operation,
    pub format: Float,
}

impl<'py> FromPyObject<'_, 'py> for Job {
    type Error = PyErr;

    fn extract(job: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let py = job.py();
        let ddof = job.getattr(intern!(py, "ddof"))?.extract()?;
        let operation = operation_of(job.getattr(intern!(py, "op"))?.extract()?, ddof)?;
        Ok(Self { operation, format: format_of(job.getattr(intern!(py, "format"))?.extract()?)? })
    }
}

impl Job {
    pub fn request(&self) -> Request {
        Request::new(self.operation).interrupted_by(is_signalled)
    }

    pub fn records(&self) -> Records {
        Records::new(self.operation, self.format.id())
    }
}
