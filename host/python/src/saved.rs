//! The files of `--save`, to and from records.

use std::path::PathBuf;

use exacta_engine::{Labels, Reduction, Totals, record};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::error::{detached, invalid};
use crate::job::{FORMATS, Job};

/// The names of the parts of a key, the columns, each group's key, and the ids of the parts.
type Names = (Vec<String>, Vec<String>, Vec<Vec<String>>, Vec<String>);

/// Writes a record for each column of each group, as one more part. It may return a note.
#[pyfunction]
pub fn save(
    py: Python<'_>,
    path: PathBuf,
    job: Job,
    names: Names,
    records: Vec<PyBackedBytes>,
    part: Option<&str>,
) -> PyResult<Option<String>> {
    let (by, columns, keys, parts) = names;
    if keys.iter().any(|key| key.len() != by.len() || by.is_empty()) {
        return Err(invalid("a key must have one part for each name in by"));
    }
    detached(py, || {
        let mut labels = Labels::new(by, columns);
        keys.iter().for_each(|key| labels.push(key));
        let layout = job.records();
        let states = records.iter().map(|record| layout.decode(record));
        let mut totals =
            Totals::from_states(job.operation.reduction(), job.format.id(), labels, states)?;
        parts.iter().try_for_each(|part| totals.name_part(part))?;
        totals.add_part(part)?;
        totals.save(path)
    })
}

/// Merges files. It gives the letter of their format, the name of their reduction, their names, and
/// a record for each column of each group.
#[pyfunction]
pub fn load(
    py: Python<'_>,
    paths: Vec<PathBuf>,
) -> PyResult<(&'static str, &'static str, Names, Vec<Vec<u8>>)> {
    let totals = detached(py, || Totals::merge_files(paths))?;
    let Some(&(letter, _)) = FORMATS.iter().find(|(_, it)| Some(it.id()) == totals.format()) else {
        return Err(invalid(format!(
            "NumPy has no type for {} terms; use `exacta merge`",
            totals.terms()
        )));
    };
    if matches!(totals.reduction(), Reduction::Weighted | Reduction::Pairs) {
        return Err(invalid("no accumulator keeps weighted means or pairs; use `exacta merge`"));
    }
    let records =
        detached(py, || totals.states()?.map(|states| record::to_bytes(&states?)).collect())?;
    let labels = totals.labels();
    let keys = (0..labels.groups()).map(|group| labels.key(group).map(String::from).collect());
    let names =
        (labels.by().into(), labels.columns().into(), keys.collect(), totals.parts().into());
    Ok((letter, totals.reduction().name(), names, records))
}
