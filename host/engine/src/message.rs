//! Puts text from a user's file into a message, where it must stay text.

use std::path::Path;

/// For a message: spells out whatever could drive a terminal or hide on it.
pub fn printable(text: &str) -> String {
    let escaped = text.split_inclusive(['"', '\'', '\\']).map(|piece| {
        let body = piece.trim_end_matches(['"', '\'', '\\']);
        format!("{}{}", body.escape_debug(), &piece[body.len()..])
    });
    escaped.collect()
}

/// A file's name for a message.
pub fn path(path: &Path) -> String {
    printable(&path.to_string_lossy())
}

/// A cell or a name for a message: in quotes, and cut short if it is long.
pub fn quoted(text: impl AsRef<[u8]>) -> String {
    const LONGEST: usize = 60;
    let text = String::from_utf8_lossy(text.as_ref());
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("\"{}…\"", printable(&text[..end])),
        None => format!("\"{}\"", printable(&text)),
    }
}

/// The first few of some names, for a message.
pub fn list(names: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    const MOST: usize = 12;
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(MOST).map(quoted).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// A count and its noun, such as `1 cell` or `2 cells`.
pub fn counted(count: impl ToString, noun: &str) -> String {
    let count = count.to_string();
    let plural = if count == "1" { "" } else { "s" };
    format!("{count} {noun}{plural}")
}
