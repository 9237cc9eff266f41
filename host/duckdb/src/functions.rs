//! The functions that SQL gets, and their registration.

use std::ffi::CStr;
use std::ptr;

use exacta_engine::Operation::{self, Correlation, Covariance, Dot, Mean, StdDev, Sum, Variance};
use exacta_engine::Reduction;
use exacta_engine::totals::partial::{PartialDot, PartialMoments, PartialPairs, PartialSum};
use libduckdb_sys as ffi;

use crate::{Result, callbacks};

pub struct Function {
    pub name: &'static CStr,
    pub operation: Operation,
    /// Fewer rows than this give NULL, as they do in DuckDB's function of the same name.
    pub fewest: u64,
}

pub static ALL: [Function; 9] = [
    Function { name: c"exact_sum", operation: Sum, fewest: 1 },
    Function { name: c"exact_avg", operation: Mean, fewest: 1 },
    Function { name: c"exact_var_samp", operation: Variance { ddof: 1 }, fewest: 2 },
    Function { name: c"exact_var_pop", operation: Variance { ddof: 0 }, fewest: 1 },
    Function { name: c"exact_stddev_samp", operation: StdDev { ddof: 1 }, fewest: 2 },
    Function { name: c"exact_stddev_pop", operation: StdDev { ddof: 0 }, fewest: 1 },
    Function { name: c"exact_dot", operation: Dot, fewest: 1 },
    Function { name: c"exact_covar_samp", operation: Covariance { ddof: 1 }, fewest: 2 },
    Function { name: c"exact_corr", operation: Correlation, fewest: 1 },
];

impl Function {
    /// # Safety
    /// The connection is open.
    pub unsafe fn register(&'static self, connection: ffi::duckdb_connection) -> Result {
        let reduction = self.operation.reduction();
        let set_callbacks = match reduction {
            Reduction::Sum => callbacks::set::<PartialSum>,
            Reduction::Stats => callbacks::set::<PartialMoments>,
            Reduction::Dot => callbacks::set::<PartialDot>,
            Reduction::Pairs => callbacks::set::<PartialPairs>,
            Reduction::Weighted => unreachable!("SQL has no weighted mean"),
        };
        // SAFETY: each handle is made here, and destroyed once DuckDB has copied what it needs. The
        // extra information is static, and is only read.
        let outcome = unsafe {
            let mut function = ffi::duckdb_create_aggregate_function();
            // With any other type, DuckDB would round some arguments to it before we saw them.
            let mut any = ffi::duckdb_create_logical_type(ffi::DUCKDB_TYPE_DUCKDB_TYPE_ANY);
            let mut double = ffi::duckdb_create_logical_type(ffi::DUCKDB_TYPE_DUCKDB_TYPE_DOUBLE);
            ffi::duckdb_aggregate_function_set_name(function, self.name.as_ptr());
            for _ in 0..reduction.operands() {
                ffi::duckdb_aggregate_function_add_parameter(function, any);
            }
            ffi::duckdb_aggregate_function_set_return_type(function, double);
            let extra = ptr::from_ref(self).cast_mut().cast();
            ffi::duckdb_aggregate_function_set_extra_info(function, extra, None);
            set_callbacks(function);
            let outcome = ffi::duckdb_register_aggregate_function(connection, function);
            ffi::duckdb_destroy_logical_type(&mut any);
            ffi::duckdb_destroy_logical_type(&mut double);
            ffi::duckdb_destroy_aggregate_function(&mut function);
            outcome
        };
        if outcome != ffi::DuckDBSuccess {
            return Err(format!("DuckDB refused the function {}", self.name.to_str()?).into());
        }
        Ok(())
    }
}
