//! Makes the extension for DuckDB's shell from the library that cargo built beside this program,
//! and prints its path.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, fs, io};

use exacta_duckdb::{FILE_NAME, footer};

fn main() -> ExitCode {
    match write_extension() {
        Ok(path) => {
            println!("{}", path.display());
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: cannot make {FILE_NAME}: {error}");
            ExitCode::FAILURE
        }
    }
}

fn write_extension() -> io::Result<PathBuf> {
    let path = env::current_exe()?.with_file_name(format!("{DLL_PREFIX}exacta_duckdb{DLL_SUFFIX}"));
    let library = fs::read(&path).map_err(|error| {
        let advice = "`cargo build --release -p exacta-duckdb` builds it";
        io::Error::other(format!("{}: {error}; {advice}", path.display()))
    })?;
    // Writing over the old file would crash a DuckDB that has it loaded.
    let (draft, extension) = (path.with_extension("draft"), path.with_file_name(FILE_NAME));
    fs::write(&draft, [library, footer()].concat())?;
    fs::rename(draft, &extension)?;
    Ok(extension)
}
