//! Groups, running totals and pairs, of arrays that may hold integers and have gaps.

use exacta_array::values::{Grouping, keys_of_segments};
use exacta_core::FormatId;
use exacta_engine::{Error, Groups, PartStates, Reach, Request, Values};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;

use crate::array::Array;
use crate::error::{detached, exception, invalid, is_signalled};
use crate::job::operation_of;

type AnyArray = Array<FormatId>;

/// Python's `Call`.
#[derive(FromPyObject)]
pub struct Call {
    op: String,
    ddof: u64,
    on: Option<String>,
    threads: Option<usize>,
    fewest: u64,
    fill: f64,
}

impl Call {
    pub fn request(&self) -> PyResult<Request> {
        let place = self.on.as_deref().unwrap_or("cpu").parse().map_err(exception)?;
        let request = Request::new(operation_of(&self.op, self.ddof)?).on(place);
        let request = request.threads(self.threads.unwrap_or(0)).filling(self.fewest, self.fill);
        Ok(request.interrupted_by(is_signalled))
    }
}

/// The elements, the flags of those that are present, and whether a NaN is a gap.
#[derive(FromPyObject)]
pub struct Gapped(AnyArray, Option<AnyArray>, bool);

impl Gapped {
    fn values(&self) -> Result<Values<'_>, Error> {
        let Self(elements, present, skips_nan) = self;
        let values = if *skips_nan { elements.values().skipping_nan() } else { elements.values() };
        match present {
            Some(present) => Ok(values.masked_by(&present.values())?),
            None => Ok(values),
        }
    }
}

/// Every array that a call reads.
fn arrays<'a>(operands: impl IntoIterator<Item = &'a Gapped>) -> Vec<&'a AnyArray> {
    let both = |Gapped(elements, present, _): &'a Gapped| [elements].into_iter().chain(present);
    operands.into_iter().flat_map(both).collect()
}

/// One array or two, and the axes to reduce. With keys and their count, those replace the one axis.
#[derive(FromPyObject)]
pub struct Work(Vec<Gapped>, Vec<usize>, Option<(Gapped, usize)>);

impl Work {
    fn grouping(&self, request: &Request) -> Result<Grouping<'_>, Error> {
        let Self(operands, axes, keys) = self;
        let operands = operands.iter().map(Gapped::values).collect::<Result<Vec<_>, _>>()?;
        let groups = match (keys, &axes[..]) {
            (&Some((ref keys, count)), &[axis]) => {
                Groups::Keys { keys: keys.values()?, count, axis }
            }
            (Some(_), _) => return Err(Error::input("keys go along one axis")),
            (None, axes) => Groups::Axes(axes),
        };
        request.grouping(&operands, &groups)
    }
}

/// Writes each result to `out`.
#[pyfunction]
pub fn grouped(py: Python<'_>, call: Call, work: Work, mut out: AnyArray) -> PyResult<()> {
    let read = arrays(work.0.iter().chain(work.2.as_ref().map(|(keys, _)| keys)));
    let (request, out) = (call.request()?, out.sink(&read)?);
    detached(py, || request.write_groups(work.grouping(&request)?, out))
}

/// The compact states of all results.
#[pyfunction]
pub fn group_states(py: Python<'_>, call: Call, work: Work) -> PyResult<Vec<u8>> {
    let request = call.request()?;
    detached(py, || request.group_states(work.grouping(&request)?))
}

/// The record of each result, for terms of float64.
#[pyfunction]
pub fn group_records(py: Python<'_>, call: Call, work: Work) -> PyResult<Vec<u8>> {
    let request = call.request()?;
    detached(py, || request.group_records(work.grouping(&request)?))
}

/// Some compact states, and the place of each of their results if those are numbered anew.
type Part = (PyBackedBytes, Option<Vec<u32>>);

fn borrowed(parts: &[Part]) -> Vec<PartStates<'_>> {
    parts.iter().map(|(states, places)| PartStates { states, places: places.as_deref() }).collect()
}

#[pyfunction]
pub fn merge_states(
    py: Python<'_>,
    call: Call,
    parts: Vec<Part>,
    results: usize,
) -> PyResult<Vec<u8>> {
    let request = call.request()?;
    detached(py, || request.merge_states(&borrowed(&parts), results))
}

/// Merges compact states, and writes each result to `out`.
#[pyfunction]
pub fn finish_states(
    py: Python<'_>,
    call: Call,
    parts: Vec<Part>,
    mut out: AnyArray,
) -> PyResult<()> {
    let (request, results, out) = (call.request()?, out.len(), out.sink(&[])?);
    detached(py, || request.write_states(&borrowed(&parts), results, out))
}

/// The key of each index, as packed integers of 32 bits.
#[pyfunction]
pub fn segment_keys(
    py: Python<'_>,
    offsets: Vec<usize>,
    len: usize,
) -> PyResult<Bound<'_, PyBytes>> {
    let keys = keys_of_segments(&offsets, len).map_err(invalid)?;
    Ok(PyBytes::new(py, bytemuck::cast_slice(&keys)))
}

/// Writes a result for each element: of all before it, of a window, or of those with its key.
/// `before` has the states of each line's terms in earlier chunks.
#[pyfunction]
pub fn running(
    py: Python<'_>,
    call: Call,
    work: Work,
    window: Option<usize>,
    before: Option<&[u8]>,
    mut out: AnyArray,
) -> PyResult<()> {
    let Work(operands, axes, keys) = &work;
    let ([values], &[axis]) = (&operands[..], &axes[..]) else {
        return Err(invalid("a running total takes one array and one axis"));
    };
    let read = arrays([values].into_iter().chain(keys.as_ref().map(|(keys, _)| keys)));
    let (request, out) = (call.request()?, out.sink(&read)?);
    detached(py, || {
        let reach = match keys {
            Some((keys, count)) => Reach::Keyed { keys: keys.values()?, count: *count },
            None => window.map(Reach::Window).or(before.map(Reach::After)).unwrap_or(Reach::All),
        };
        request.write_running(&values.values()?, axis, &reach, out)
    })
}

/// Writes the matrix of the tables' columns, and returns how many pairs needed the exact path.
#[pyfunction]
pub fn pairwise(
    py: Python<'_>,
    call: Call,
    tables: Vec<Gapped>,
    mut out: AnyArray,
) -> PyResult<usize> {
    let (request, out) = (call.request()?, out.sink(&arrays(&tables))?);
    detached(py, || {
        request
            .write_pairwise(&tables.iter().map(Gapped::values).collect::<Result<Vec<_>, _>>()?, out)
    })
}
