//! The wave solver. A complex array comes as its parts, and a result goes back as its bytes.

use std::ops::ControlFlow;
use std::sync::OnceLock;

use bytemuck::{Pod, cast_slice, try_cast_slice};
use exacta_engine::Error;
use exacta_waves::{EdgeWarning, Noise, Propagation, frequencies};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use crate::array::Array;
use crate::error::{detached, exception, invalid, is_signalled};

type Bytes<'py> = Bound<'py, PyByteArray>;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Problem {
    field: Array,
    window: f64,
    length: f64,
    betas: Array,
    dispersion: Array,
    loss: Array,
    gamma: f64,
    raman: Option<(f64, f64, f64)>,
    shock: f64,
    precision: String,
    rtol: Option<f64>,
    /// The model, the carrier, the photon's energy and the seed.
    noise: Option<(String, f64, f64, u64)>,
    progress: Option<Py<PyAny>>,
}

impl Problem {
    /// Does the work without the GIL. An exception from the progress function ends it.
    fn solve<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(Propagation<'_>) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        // Another Python thread may change the array while the work goes on.
        let field = try_cast_slice(self.field.packed::<f64>()?).map_err(invalid)?.to_vec();
        let (raised, function) = (OnceLock::new(), &self.progress);
        let progress = |done: f64| {
            let call = |it: &Py<PyAny>| Python::try_attach(|py| it.call1(py, (done,)).err())?;
            function.as_ref().and_then(call).map_or(ControlFlow::Continue(()), |error| {
                raised.get_or_init(|| error);
                ControlFlow::Break(())
            })
        };
        let mut run = Propagation::new(&field, self.window, self.length)
            .betas(self.betas.packed()?)
            .dispersion(self.dispersion.packed()?)
            .loss(self.loss.packed()?)
            .gamma(self.gamma)
            .shock(self.shock)
            .precision(self.precision.parse().map_err(exception)?)
            .progress(&progress)
            .interrupted_by(is_signalled);
        if let Some((fraction, tau1, tau2)) = self.raman {
            run = run.raman(fraction, tau1, tau2);
        }
        if let Some(rtol) = self.rtol {
            run = run.rtol(rtol);
        }
        if let Some((model, carrier, energy, seed)) = &self.noise {
            run =
                run.noise(Noise::new(model.parse().map_err(exception)?, *carrier, *energy, *seed));
        }
        let outcome = detached(py, || work(run));
        raised.into_inner().map_or(outcome, Err)
    }
}

/// The rows, one after another.
fn bytes<'py, 'a, T: Pod>(
    py: Python<'py>,
    rows: impl IntoIterator<Item = &'a Vec<T>> + Clone,
) -> PyResult<Bytes<'py>> {
    let len = rows.clone().into_iter().map(|row| size_of_val(&row[..])).sum();
    PyByteArray::new_with(py, len, |mut rest| {
        for row in rows {
            let to = rest.split_off_mut(..size_of_val(&row[..])).expect("the rows were measured");
            to.copy_from_slice(cast_slice(row));
        }
        Ok(())
    })
}

fn messages(warnings: &[EdgeWarning]) -> Vec<String> {
    warnings.iter().map(ToString::to_string).collect()
}

#[pyfunction]
pub fn wave_frequencies(py: Python<'_>, points: usize, window: f64) -> PyResult<Bytes<'_>> {
    bytes(py, [&frequencies(points, window)])
}

/// The fields and the spectra at the planes and then at the end, the steps, and the warnings.
#[pyfunction]
pub fn wave_run(
    py: Python<'_>,
    problem: Problem,
    planes: Vec<f64>,
) -> PyResult<(Bytes<'_>, Bytes<'_>, usize, Vec<String>)> {
    let solution = problem.solve(py, |run| run.planes(&planes).run())?;
    let planes = solution.planes.iter().chain([&solution.end]);
    let fields = bytes(py, planes.clone().map(|it| &it.field))?;
    let spectra = bytes(py, planes.map(|it| &it.spectrum))?;
    Ok((fields, spectra, solution.steps.len(), messages(&solution.warnings)))
}

/// The spectra, the mean power, the coherence and the warnings.
#[pyfunction]
pub fn wave_ensemble(
    py: Python<'_>,
    problem: Problem,
    shots: usize,
    threads: usize,
) -> PyResult<(Bytes<'_>, Bytes<'_>, Bytes<'_>, Vec<String>)> {
    let it = problem.solve(py, |run| run.threads(threads).ensemble(shots))?;
    let (power, coherence) = (bytes(py, [&it.power])?, bytes(py, [&it.coherence])?);
    Ok((bytes(py, &it.spectra)?, power, coherence, messages(&it.warnings)))
}
