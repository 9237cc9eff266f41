//! Run-end encoded arrays, which are read as dictionaries.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int16Type, Int32Type, Int64Type, RunEndIndexType};
use arrow_array::{Array, ArrayRef, DictionaryArray, Int32Array};
use exacta_engine::Result;

use super::guard::LibraryResult;

/// A dictionary with an entry for each run, or the array itself if it has no runs.
pub fn as_dictionary(array: &ArrayRef) -> Result<ArrayRef> {
    let coded = code::<Int16Type>(array)
        .or_else(|| code::<Int32Type>(array))
        .or_else(|| code::<Int64Type>(array));
    let Some((codes, values)) = coded else { return Ok(Arc::clone(array)) };
    Ok(Arc::new(DictionaryArray::try_new(codes, values).or_input_error()?))
}

/// The run of each row, and the value of each run.
fn code<R: RunEndIndexType>(array: &dyn Array) -> Option<(Int32Array, ArrayRef)> {
    let runs = array.as_run_opt::<R>()?;
    let first = runs.get_start_physical_index();
    let codes = (0..runs.len()).map(|row| (runs.get_physical_index(row) - first) as i32);
    Some((codes.collect(), runs.values_slice()))
}
