//! From arrays to results, in one step or by way of records.

use exacta_array::{Operands, PackedTerms, View};
use exacta_core::{FormatId, Kind, State};
use exacta_engine::{ROUNDINGS, Request};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::array::Array;
use crate::error::{detached, exception, invalid};
use crate::job::{Job, operation_of};
use crate::resident::Resident;

/// The most terms that are added without releasing the GIL, which takes some microseconds.
const FEW: usize = 1 << 13;

/// One array or two, the axes to reduce, the place, and the most threads, where 0 is every core.
#[derive(FromPyObject)]
pub struct Work(Arrays, Vec<usize>, String, usize);

#[derive(FromPyObject)]
enum Arrays {
    Host(Vec<Array>),
    Gpu(Vec<Resident>),
}

impl Work {
    #[expect(unsafe_code)]
    fn prepare(&self, job: &Job) -> PyResult<(Request, Operands<'_>)> {
        let Self(arrays, axes, place, threads) = self;
        let views: Vec<View<'_>> = match arrays {
            Arrays::Host(arrays) => {
                arrays.iter().map(|array| array.view(job.format)).collect::<PyResult<_>>()?
            }
            // SAFETY: `_gpu.require` has refused an array whose type is not the job's.
            Arrays::Gpu(arrays) => arrays.iter().map(|it| unsafe { it.view(job.format) }).collect(),
        };
        let request = job.request().on(place.parse().map_err(exception)?).threads(*threads);
        let operands = request.operands(&views, axes).map_err(exception)?;
        Ok((request, operands))
    }

    fn host_arrays(&self) -> Vec<&Array> {
        match &self.0 {
            Arrays::Host(arrays) => arrays.iter().collect(),
            Arrays::Gpu(_) => Vec::new(),
        }
    }
}

#[pyfunction]
pub fn record_len(job: Job) -> usize {
    job.records().size()
}

/// The number of terms behind a record.
#[pyfunction]
pub fn count(job: Job, record: &[u8]) -> PyResult<u64> {
    Ok(job.records().decode(record).map_err(exception)?[0].count())
}

/// Whether the bytes start with a state of bfloat16 terms.
#[pyfunction]
pub fn is_bfloat16(record: &[u8]) -> bool {
    [Kind::Sum, Kind::Dot].into_iter().any(|kind| {
        let first = record.get(..State::new(FormatId::BF16, kind).encoded_len());
        first.and_then(|it| State::decode(it).ok()).is_some_and(|it| it.format() == FormatId::BF16)
    })
}

/// The bytes and the exponent of a record's first total, if its terms are finite.
#[pyfunction]
pub fn exact_total(job: Job, record: &[u8]) -> PyResult<Option<(Vec<u8>, i32)>> {
    job.records().exact_total(record).map_err(exception)
}

/// The one result of a small array, or of two vectors. It is `None` wherever [`reduce`] is needed,
/// and that reports any error.
#[pyfunction]
pub fn reduce_few(
    op: &str,
    ddof: u64,
    x: Bound<'_, PyAny>,
    y: Option<Bound<'_, PyAny>>,
) -> Option<f64> {
    let x: Array = x.extract().ok()?;
    let y: Option<Array> = y.map(|y| y.extract()).transpose().ok()?;
    let second = y.as_ref().unwrap_or(&x);
    let terms = PackedTerms { x: x.bytes().ok()?, y: second.bytes().ok()? };
    if x.format != second.format || terms.x.len() > FEW * x.format.size() {
        return None;
    }
    operation_of(op, ddof).ok()?.of_few(x.format, terms)
}

/// Writes each result to `out`, rounded to nearest, and returns how many needed the exact path.
#[pyfunction]
pub fn reduce(py: Python<'_>, job: Job, work: Work, mut out: Array) -> PyResult<usize> {
    let ((request, operands), out) = (work.prepare(&job)?, out.output(&work.host_arrays())?);
    detached(py, || request.write_results(&operands, out))
}

/// The record of each result, in C order.
#[pyfunction]
pub fn accumulate(py: Python<'_>, job: Job, work: Work) -> PyResult<Bound<'_, PyBytes>> {
    let (request, operands) = work.prepare(&job)?;
    let records = job.records();
    PyBytes::new_with(py, operands.results().saturating_mul(records.size()), |out| {
        detached(py, || records.accumulate(&request, &operands, out))
    })
}

/// Merges each run of `group` records into one.
#[pyfunction]
pub fn merge<'py>(
    py: Python<'py>,
    job: Job,
    bytes: &[u8],
    group: usize,
) -> PyResult<Bound<'py, PyBytes>> {
    let (request, records) = (job.request(), job.records());
    let len = records.count(bytes, group).map_err(exception)? * records.size();
    PyBytes::new_with(py, len, |out| detached(py, || records.merge(&request, bytes, group, out)))
}

/// Writes the result of each record to `out`, rounded once to its format. The records are
/// those of the job `kept`.
#[pyfunction]
pub fn finish(
    py: Python<'_>,
    job: Job,
    kept: Job,
    bytes: &[u8],
    rounding: &str,
    mut out: Array,
) -> PyResult<()> {
    let Some(&(_, rounding)) = ROUNDINGS.iter().find(|(name, _)| *name == rounding) else {
        return Err(invalid("the roundings are 'nearest', 'down', 'up' and 'zero'"));
    };
    let (request, out) = (job.request().rounding(rounding), out.output(&[])?);
    detached(py, || kept.records().round(&request, bytes, out))
}
