//! What every kind of file has in common.

use std::path::Path;

use exacta_core::FormatId;
use exacta_engine::{Result, message, refuse};

use super::pipeline::Pipeline;
use super::schema::{Role, Schema};

pub const MAX_COLUMNS: usize = 100_000;

/// A file whose columns are known and whose rows are still to read.
pub trait Table {
    fn schema(&self) -> &Schema;

    /// The format of the terms of the columns that are read, unless `--as` names another.
    fn format(&self, _roles: &[Role]) -> FormatId {
        self.schema().format
    }

    /// Whether those terms are decimals instead, although `--as` does not say so.
    fn is_decimal(&self, _roles: &[Role]) -> bool {
        false
    }

    /// What the user should know when the columns have these roles.
    fn notes(&self, _roles: &[Role]) -> Vec<String> {
        Vec::new()
    }

    /// Starts to read, giving each column a role and each number this format.
    fn start(self: Box<Self>, roles: Vec<Role>, format: FormatId) -> Result<Pipeline>;
}

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn check_stdin_once<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    if paths.into_iter().filter(|path| is_stdin(path)).count() > 1 {
        refuse!("standard input can be read only once");
    }
    Ok(())
}

pub fn display_name(path: &Path) -> String {
    if is_stdin(path) { "standard input".into() } else { message::path(path) }
}
