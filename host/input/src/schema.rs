//! The columns of a file, and what is done with each.

use exacta_core::FormatId;

pub struct Schema {
    pub header: Option<Vec<String>>,
    /// With no header, the names that a comment above the data seems to give the columns.
    pub comment_names: Option<Vec<String>>,
    /// What each column holds. An empty file has no columns.
    pub contents: Vec<Content>,
    pub has_rows: bool,
    /// The format of the terms unless `--as` names another.
    pub format: FormatId,
    pub notes: Vec<String>,
}

impl Schema {
    /// The column's header, else its number.
    pub fn name(&self, column: usize) -> String {
        let name = self.header.as_ref().map(|header| &header[column]);
        name.filter(|name| !name.is_empty()).cloned().unwrap_or_else(|| (column + 1).to_string())
    }

    /// Whether the header starts as the commands in an `.xvg` file do.
    pub fn is_headed_by_plot_command(&self) -> bool {
        self.header.as_ref().is_some_and(|names| names[0] == "@" || names[0].starts_with("@ "))
    }

    pub fn names(&self) -> Vec<String> {
        (0..self.contents.len()).map(|column| self.name(column)).collect()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Numbers,
    Text,
    /// Typed values that are no terms, such as dates or lists.
    Other,
    /// No name and no cells, as a delimiter at the end of each line leaves.
    Nothing,
    /// The names of the rows, which may look like numbers.
    RowNames,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Read into the next column of the block.
    Read,
    /// Read as text into the block's next key column, for `--by`.
    Key,
    /// Left out because it seems to hold no numbers, so a number in it is an error.
    Watch,
    /// Left out by the user's choice.
    Skip,
    /// What follows a delimiter that ends each row and not the header. It must be empty.
    Empty,
}

pub fn count_read(roles: &[Role]) -> usize {
    roles.iter().filter(|&&role| role == Role::Read).count()
}
