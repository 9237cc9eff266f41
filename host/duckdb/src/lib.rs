//! Exacta's aggregates for DuckDB, on its stable C interface.
//!
//! The crate converts DuckDB's vectors for the engine's partial totals, which lie in DuckDB's own
//! tables. Any shared library that links it is the extension, once it has the [`footer`].
#![expect(unsafe_code, reason = "DuckDB's interface is in C")]

mod arguments;
mod callbacks;
mod file;
mod functions;

use std::ffi::{CStr, CString};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;

use libduckdb_sys as ffi;

pub use self::file::{FILE_NAME, footer};

/// The version of the C interface whose table of functions the bindings copy.
const INTERFACE: &str = "v1.5.6";

/// Earlier versions pass one state where they promise one for each row, under `OVER ()` and with
/// `ORDER BY` in an aggregate. An extension cannot tell, and would read past it.
const OLDEST_DUCKDB: u32 = 2;

/// A failure is a message for DuckDB's user.
type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The entry point, whose name DuckDB takes from [`FILE_NAME`].
///
/// # Safety
/// The arguments are those that DuckDB passes as it loads an extension.
#[unsafe(no_mangle)]
unsafe extern "C" fn exacta_init_c_api(
    info: ffi::duckdb_extension_info,
    access: &ffi::duckdb_extension_access,
) -> bool {
    // SAFETY: the arguments are DuckDB's.
    let Some(message) = failure_of(|| unsafe { load(info, access) }) else { return true };
    if let Some(set_error) = access.set_error {
        // SAFETY: DuckDB copies the message.
        unsafe { set_error(info, message.as_ptr()) };
    }
    false
}

/// # Safety
/// As for the entry point.
unsafe fn load(info: ffi::duckdb_extension_info, access: &ffi::duckdb_extension_access) -> Result {
    // SAFETY: the table that DuckDB gives for this version is the one that the bindings declare.
    if !unsafe { ffi::duckdb_rs_extension_api_init(info, access, INTERFACE) }? {
        return Err(too_old().into());
    }
    // SAFETY: the version is a static C string.
    let version = unsafe { CStr::from_ptr(ffi::duckdb_library_version()) }.to_string_lossy();
    let major = version.trim_start_matches('v').split('.').next().and_then(|it| it.parse().ok());
    if major < Some(OLDEST_DUCKDB) {
        return Err(too_old().into());
    }

    let (get_database, mut connection) = (access.get_database.ok_or_else(too_old)?, null_mut());
    // SAFETY: DuckDB lends the database until the entry point returns, and the connection to it is
    // closed before then.
    unsafe {
        let database = get_database(info);
        if database.is_null()
            || ffi::duckdb_connect(*database, &mut connection) != ffi::DuckDBSuccess
        {
            return Err("Exacta cannot connect to the database".into());
        }
        let registered = functions::ALL.iter().try_for_each(|it| it.register(connection));
        ffi::duckdb_disconnect(&mut connection);
        registered
    }
}

fn too_old() -> String {
    format!("Exacta's aggregates need DuckDB {OLDEST_DUCKDB}.0 or later")
}

/// Does the work, and returns its error or its panic as a message. Unwinding into DuckDB would end
/// the process.
fn failure_of(work: impl FnOnce() -> Result) -> Option<CString> {
    // After a failure DuckDB only destroys the states, and any state can be dropped.
    let message = match catch_unwind(AssertUnwindSafe(work)) {
        Ok(result) => result.err()?.to_string(),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or_else(|| panic.downcast_ref().copied()).unwrap_or("no message");
            format!("internal error in Exacta: {text}")
        }
    };
    Some(CString::new(message).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_message() {
        assert_eq!(failure_of(|| Ok(())), None);
        assert_eq!(failure_of(|| panic!("a")).unwrap(), c"internal error in Exacta: a");
        assert_eq!(
            failure_of(|| panic!("{INTERFACE:.1}")).unwrap(),
            c"internal error in Exacta: v"
        );
    }
}
