//! Work on arrays that are on a GPU, ordered on their library's stream.

use exacta_array::ShapeError;
use exacta_array::gpu::GpuWork;
use exacta_core::FormatId;
use exacta_engine::Request;
use exacta_engine::gpu::{Stream, Target};
use pyo3::prelude::*;

use crate::array::Array;
use crate::error::{detached, invalid};
use crate::resident::Resident;
use crate::values::Call;

/// The stream, whether to wait for it, and the array for the results: on the host, or else the GPU.
#[derive(FromPyObject)]
pub struct Destination(usize, bool, Option<Array<FormatId>>, Option<Resident>);

impl Destination {
    /// The work reads the arrays that are `used`.
    #[expect(unsafe_code)]
    fn write(
        self,
        py: Python<'_>,
        request: Request,
        used: &[&Resident],
        work: Result<GpuWork<'_>, ShapeError>,
    ) -> PyResult<()> {
        let (Self(stream, waits, mut on_host, mut on_gpu), work) = (self, work.map_err(invalid)?);
        let (format, target) = match (&mut on_host, &mut on_gpu) {
            (Some(out), _) => (out.format, Target::Host(out.bytes_mut(&[])?)),
            (_, Some(out)) => (out.format, Target::Gpu { bytes: out.bytes_mut(used)?, waits }),
            _ => return Err(invalid("there is no array for the results")),
        };
        // SAFETY: it is the current stream of the arrays' library, which keeps it alive.
        let stream = unsafe { Stream::from_raw(stream) };
        detached(py, || request.write_on_gpu(&work, format, stream, target))
    }
}

/// Reduces some axes. With keys and their count, those replace the one axis.
#[pyfunction]
pub fn gpu_reduce(
    py: Python<'_>,
    call: Call,
    terms: Vec<Resident>,
    skips_nan: bool,
    axes: Vec<usize>,
    keys: Option<(Resident, usize)>,
    to: Destination,
) -> PyResult<()> {
    let (request, arrays) = (call.request()?, terms.iter().map(Resident::array).collect());
    let work = match &keys {
        Some((keys, count)) => GpuWork::by_keys(arrays, keys.array(), *count, axes[0]),
        None => GpuWork::along(arrays, &axes),
    };
    let work = work.map(|work| request.weights_first(work.skipping_nan(skips_nan)));
    let used: Vec<_> = terms.iter().chain(keys.as_ref().map(|(keys, _)| keys)).collect();
    to.write(py, request, &used, work)
}

#[pyfunction]
pub fn gpu_running(
    py: Python<'_>,
    call: Call,
    x: Resident,
    skips_nan: bool,
    axis: usize,
    to: Destination,
) -> PyResult<()> {
    let work = GpuWork::running(x.array(), axis).map(|work| work.skipping_nan(skips_nan));
    to.write(py, call.request()?, &[&x], work)
}

#[pyfunction]
pub fn matmul_shape(a: Vec<usize>, b: Vec<usize>) -> PyResult<Vec<usize>> {
    exacta_array::products::matmul_shape(&a, &b).map_err(invalid)
}

/// With a pattern, which is a shape, offsets and columns, `a` is the values of a sparse matrix.
/// The array for the results is new.
#[pyfunction]
pub fn gpu_product(
    call: Bound<'_, PyAny>,
    pattern: Option<([usize; 2], Resident, Resident)>,
    a: Resident,
    b: Resident,
    addend: Option<Resident>,
    is_residual: bool,
    to: Destination,
) -> PyResult<()> {
    let (first, mut work) = match &pattern {
        Some((shape, offsets, columns)) => {
            let indices = [offsets, columns].map(Resident::array);
            (shape.to_vec(), GpuWork::sparse(*shape, indices, a.array(), b.array()))
        }
        None => (a.shape(), GpuWork::matmul(a.array(), b.array())),
    };
    if let Some(addend) = &addend {
        let shape = matmul_shape(first, b.shape())?;
        work = work.and_then(|work| work.plus(addend.array(), &shape, is_residual));
    }
    to.write(call.py(), call.extract::<Call>()?.request()?, &[], work)
}
