//! What makes a shared library a file that DuckDB loads.

use std::env::consts::{ARCH, OS};

use crate::INTERFACE;

/// The name that the file must have.
pub const FILE_NAME: &str = "exacta.duckdb_extension";

const FIELD_LEN: usize = 32;
const SIGNATURE_LEN: usize = 256;

/// The bytes to append to the library: eight fields of text, and an empty signature.
pub fn footer() -> Vec<u8> {
    const LAYOUT: &str = "4";
    let fields =
        ["", "", "", "C_STRUCT", env!("CARGO_PKG_VERSION"), INTERFACE, &platform(), LAYOUT];
    let mut footer = fields.map(|field| format!("{field:\0<FIELD_LEN$}")).concat().into_bytes();
    footer.extend([0; SIGNATURE_LEN]);
    footer
}

/// DuckDB's name for the target of this build.
fn platform() -> String {
    let system = if OS == "macos" { "osx" } else { OS };
    let processor = match ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        other => other,
    };
    let variant = if cfg!(target_env = "musl") { "_musl" } else { "" };
    format!("{system}_{processor}{variant}")
}
