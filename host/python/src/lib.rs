//! `exacta._native`: converts Python's arguments for the engine and the propagator.
//!
//! Every function that takes long releases the GIL. The reductions also end early on a signal.

mod array;
mod duckdb;
mod error;
mod gpu;
mod job;
mod matrix;
mod plan;
mod precision;
mod products;
mod propagator;
mod reductions;
mod resident;
mod saved;
mod values;
mod waves;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::duckdb::duckdb_file;
    #[pymodule_export]
    use crate::error::DeviceError;
    #[pymodule_export]
    use crate::gpu::{gpu_product, gpu_reduce, gpu_running, matmul_shape};
    #[pymodule_export]
    use crate::matrix::OpenPlace;
    #[pymodule_export]
    use crate::plan::plan;
    #[pymodule_export]
    use crate::precision::Field;
    #[pymodule_export]
    use crate::products::product;
    #[pymodule_export]
    use crate::propagator::{exp, exp_and_inverse, exp_on_gpu, multiply};
    #[pymodule_export]
    use crate::reductions::{
        accumulate, count, exact_total, finish, is_bfloat16, merge, record_len, reduce, reduce_few,
    };
    #[pymodule_export]
    use crate::saved::{load, save};
    #[pymodule_export]
    use crate::values::{
        finish_states, group_records, group_states, grouped, merge_states, pairwise, running,
        segment_keys,
    };
    #[pymodule_export]
    use crate::waves::{wave_ensemble, wave_frequencies, wave_run};

    #[pymodule_export]
    const OUT_OF_RANGE: &str = exacta_engine::OUT_OF_RANGE;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
