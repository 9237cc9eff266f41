//! The life of a state, which is one of the engine's partial totals in memory that DuckDB owns.
//!
//! DuckDB passes only states that [`start`] has filled, and no other thread uses a state while a
//! callback changes it. Each callback relies on that.

use std::ffi::CString;
use std::slice;

use exacta_core::certified::vectorized;
use exacta_core::exact::Kernel;
use exacta_engine::totals::Term;
use exacta_engine::totals::partial::PartialTotal;
use libduckdb_sys::{self as ffi, duckdb_aggregate_state as State, duckdb_function_info as Info};

use crate::arguments::{Column, Rows};
use crate::functions::Function;
use crate::{Result, failure_of};

/// This many rows of one state pay for the vector kernels and their memory.
const LONG_RUN: usize = 256;
/// How many rows ahead a total is fetched.
const AHEAD: usize = 12;

/// # Safety
/// The function is valid, and its extra information is a static [`Function`].
pub unsafe fn set<P: PartialTotal>(function: ffi::duckdb_aggregate_function) {
    const { assert!(align_of::<P>() <= 8, "DuckDB aligns its states to 8 bytes") };
    // SAFETY: all the callbacks agree on the type of the state.
    unsafe {
        ffi::duckdb_aggregate_function_set_functions(
            function,
            Some(size::<P>),
            Some(start::<P>),
            Some(update::<P>),
            Some(combine::<P>),
            Some(finalize::<P>),
        );
        // A destructor also keeps DuckDB from streaming a running total, which would pass the first
        // row of a chunk in the place of every row.
        ffi::duckdb_aggregate_function_set_destructor(function, Some(destroy::<P>));
    }
}

extern "C" fn size<P>(_: Info) -> u64 {
    size_of::<P>() as u64
}

unsafe extern "C" fn start<P: PartialTotal>(_: Info, state: State) {
    // SAFETY: DuckDB has made room for one total.
    unsafe { state.cast::<P>().write(P::default()) };
}

unsafe extern "C" fn update<P: PartialTotal>(
    info: Info,
    chunk: ffi::duckdb_data_chunk,
    states: *mut State,
) {
    let operands = P::REDUCTION.operands();
    // SAFETY: the chunk has a flat vector for each operand, and there is a state for each row.
    unsafe {
        report(info, |_| {
            let rows = Rows::new(chunk, operands);
            if rows.len() == 0 {
                return Ok(());
            }
            let (x, y) = (rows.column(0)?, (operands == 2).then(|| rows.column(1)).transpose()?);
            add(&rows, totals::<P>(states, rows.len() as u64), [&x, y.as_ref().unwrap_or(&x)]);
            Ok(())
        });
    }
}

/// # Safety
/// The totals, one for each row, may be changed. One may come many times.
unsafe fn add<P: PartialTotal>(rows: &Rows, totals: &[*mut P], columns: [&Column<'_>; 2]) {
    let kept = || rows.keep(totals.into());
    // SAFETY: only one total is borrowed at a time.
    unsafe {
        match columns {
            [Column::Floats(x), Column::Floats(y)] if x.len() >= LONG_RUN && are_one(totals) => {
                (*totals[0]).add_columns([x, y]);
            }
            [Column::Floats(x), Column::Floats(y)] => scatter(&kept(), x, y),
            [Column::Integers(x), Column::Integers(y)] => scatter(&kept(), x, y),
            _ => {
                let [(x, x_scale), (y, y_scale)] = columns.map(Column::scaled);
                for ((&total, &x), &y) in kept().iter().zip(&*x).zip(&*y) {
                    (*total).add_scaled([x, y], [x_scale, y_scale]);
                }
            }
        }
    }
}

#[rustfmt::skip]
fn are_one<P>(totals: &[*mut P]) -> bool {
    totals.first() == totals.last()
        && vectorized(Kernel::detect(), #[inline(always)] || {
            totals.iter().fold(0, |differs, it| differs | it.addr() ^ totals[0].addr()) == 0
        })
}

/// # Safety
/// As for [`add`].
#[rustfmt::skip]
unsafe fn scatter<P: PartialTotal, T: Term>(totals: &[*mut P], x: &[T], y: &[T]) {
    vectorized(Kernel::detect(), #[inline(always)] || {
        for (row, ((&total, &x), &y)) in totals.iter().zip(x).zip(y).enumerate() {
            // SAFETY: only one total is borrowed at a time.
            unsafe {
                (**totals.get(row + AHEAD).unwrap_or(&total)).prefetch();
                (*total).add([x, y]);
            }
        }
    });
}

/// A source stays whole, since a window's tree of states uses it again, and on other threads.
unsafe extern "C" fn combine<P: PartialTotal>(
    info: Info,
    sources: *mut State,
    targets: *mut State,
    count: u64,
) {
    // SAFETY: both lists have this many states, and no state is its own target.
    unsafe {
        report(info, |_| {
            let mut pairs = totals::<P>(targets, count).iter().zip(totals::<P>(sources, count));
            Ok(pairs.try_for_each(|(&target, &source)| (*target).merge(&*source))?)
        });
    }
}

unsafe extern "C" fn finalize<P: PartialTotal>(
    info: Info,
    states: *mut State,
    results: ffi::duckdb_vector,
    count: u64,
    offset: u64,
) {
    // SAFETY: there are this many states, and the vector has a DOUBLE for each, after the offset.
    unsafe {
        report(info, |function| {
            let cells = ffi::duckdb_vector_get_data(results).cast::<f64>();
            for (row, &total) in (offset..).zip(totals::<P>(states, count)) {
                if (*total).count() >= function.fewest {
                    cells.add(row as usize).write((*total).nearest(function.operation));
                } else {
                    ffi::duckdb_vector_ensure_validity_writable(results);
                    let mask = ffi::duckdb_vector_get_validity(results);
                    ffi::duckdb_validity_set_row_invalid(mask, row);
                }
            }
            Ok(())
        });
    }
}

/// It leaves empty totals, in case DuckDB destroys them again as it abandons a query.
unsafe extern "C" fn destroy<P: PartialTotal>(states: *mut State, count: u64) {
    // SAFETY: there are this many states.
    unsafe { totals::<P>(states, count).iter().for_each(|&total| *total = P::default()) };
}

/// # Safety
/// The list has this many states, and outlives the result.
unsafe fn totals<'a, P>(states: *mut State, count: u64) -> &'a [*mut P] {
    // SAFETY: a state is a pointer to its total. An empty list may have no address.
    if count == 0 { &[] } else { unsafe { slice::from_raw_parts(states.cast(), count as usize) } }
}

/// Does a callback's work, and makes its failure the query's.
///
/// # Safety
/// The information is what DuckDB passed to that callback.
unsafe fn report(info: Info, work: impl FnOnce(&Function) -> Result) {
    // SAFETY: the extra information was registered as a static function.
    let function: &Function =
        unsafe { &*ffi::duckdb_aggregate_function_get_extra_info(info).cast() };
    if let Some(message) = failure_of(|| work(function)) {
        let named = [function.name.to_bytes(), b": ", message.to_bytes()].concat();
        let named = CString::new(named).unwrap_or(message);
        // SAFETY: DuckDB copies the message.
        unsafe { ffi::duckdb_aggregate_function_set_error(info, named.as_ptr()) };
    }
}
