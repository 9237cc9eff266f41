//! `exacta._native`: converts Python's arguments for the engine and the propagator.
//!
//! Every function that takes long releases the GIL. The reductions also end early on a signal.

mod array;
mod error;
mod job;
mod matrix;
mod products;
mod propagator;
mod reductions;
mod resident;
mod saved;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::error::DeviceError;
    #[pymodule_export]
    use crate::matrix::OpenPlace;
    #[pymodule_export]
    use crate::products::product;
    #[pymodule_export]
    use crate::propagator::{exp, exp_and_inverse, exp_on_gpu, multiply};
    #[pymodule_export]
    use crate::reductions::{accumulate, count, finish, merge, record_len, reduce, reduce_few};
    #[pymodule_export]
    use crate::saved::{load, save};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
