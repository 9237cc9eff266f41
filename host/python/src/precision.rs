//! The criteria that judge a run in lower precision, on packed float64 arrays.

use exacta_engine::precision::{self, RunRole, Verdict, Wrap};
use pyo3::prelude::*;

use crate::array::Array;
use crate::error::{detached, invalid};

/// One field in three runs. It takes them in pieces, so that Python can handle signals.
#[pyclass]
#[derive(Debug)]
pub struct Field(precision::Field);

#[pymethods]
impl Field {
    #[new]
    fn new(phase: bool) -> Self {
        Self(precision::Field::new(if phase { Wrap::Phase } else { Wrap::Never }))
    }

    fn add(
        &mut self,
        py: Python<'_>,
        origin: Array,
        yardstick: Array,
        candidate: Array,
    ) -> PyResult<()> {
        let runs = [origin.packed()?, yardstick.packed()?, candidate.packed()?];
        let start = self.0.count();
        detached(py, || self.0.add(runs, |index| start + index as u64))
    }

    fn snr(&self) -> (&'static str, Option<String>, f64, f64, f64, f64, bool) {
        let snr = self.0.snr();
        (
            snr.verdict.name(),
            reason(snr.verdict, "the baseline", "the refined run"),
            snr.floor_db,
            snr.candidate_db,
            snr.mean_difference,
            snr.floor_rms,
            snr.offset_exceeds_floor,
        )
    }

    fn budget(&self, factor: f64) -> PyResult<(&'static str, Option<String>, f64, f64, f64)> {
        if !(factor > 0.0 && factor.is_finite()) {
            return Err(invalid(format!("factor must be finite and above 0, not {factor}")));
        }
        let budget = self.0.budget(factor);
        let reason = reason(budget.verdict, "the truth", "the reference");
        Ok((
            budget.verdict.name(),
            reason,
            budget.ratio,
            budget.candidate_rms,
            budget.reference_rms,
        ))
    }
}

fn reason(verdict: Verdict, origin: &str, yardstick: &str) -> Option<String> {
    verdict.reason(|run| match run {
        RunRole::Origin => origin.into(),
        RunRole::Yardstick => yardstick.into(),
        RunRole::Candidate => "the candidate".into(),
    })
}
