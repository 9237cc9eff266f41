//! A plan, as tuples.

use exacta_array::Float;
use exacta_engine::plan::{Candidate, Figure, Planner};
use exacta_engine::{Place, Result};
use pyo3::prelude::*;

use crate::error::{detached, exception, invalid, is_signalled};

/// The contract, the place and the reason; the total and its three parts; whether those overlap,
/// are simulated, and are the chosen ones.
type Row = (&'static str, String, Option<String>, [(Option<f64>, &'static str); 4], [bool; 3]);

/// The operation, its shape and the name of its format.
type Work = (String, Vec<usize>, String);

#[pyfunction]
pub fn plan(
    py: Python<'_>,
    work: Work,
    require: &str,
    condition: Option<f64>,
    places: Vec<String>,
    threads: usize,
) -> PyResult<Vec<Row>> {
    let (operation, shape, format) = work;
    let Some(format) = Float::ALL.into_iter().find(|it| it.id().to_string() == format) else {
        return Err(invalid(format!("cannot plan for {format}: it is not a floating format")));
    };
    let places = places.iter().map(|name| name.parse()).collect::<Result<Vec<Place>>>();
    let mut planner = Planner::named(&operation, &shape)
        .map_err(exception)?
        .format(format.id())
        .require(require.parse().map_err(exception)?)
        .on(places.map_err(exception)?)
        .threads(threads)
        .interrupted_by(is_signalled);
    if let Some(condition) = condition {
        planner = planner.condition(condition);
    }
    let plan = detached(py, || planner.plan())?;
    let row = |candidate: &Candidate| {
        let Candidate { contract, place, reason, time, .. } = candidate;
        let figures = [time.total(), time.arithmetic, time.transfer, time.waiting];
        let figures = figures.map(|it: Figure| (it.seconds(), it.basis().name()));
        let is_chosen = plan.chosen().is_some_and(|it| std::ptr::eq(it, candidate));
        let flags = [time.overlaps, time.is_simulated, is_chosen];
        (contract.name(), place.to_string(), reason.clone(), figures, flags)
    };
    Ok(plan.candidates.iter().map(row).collect())
}
