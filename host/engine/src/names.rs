//! Matches the names of columns, between files and between saved states.

use std::collections::HashMap;

use crate::message::{list, quoted};
use crate::{Result, refuse};

/// Finds a name as it is written, else as a person would retype it.
#[derive(Debug)]
pub struct Index<'a> {
    exact: HashMap<&'a str, Vec<usize>>,
    folded: HashMap<String, Vec<usize>>,
    masked: HashMap<String, Vec<usize>>,
    names: &'a [String],
}

/// In lower case, with single spaces, and without the `#` of a header that is written as a comment.
fn fold(name: &str) -> String {
    let name = name.strip_prefix('#').filter(|rest| !rest.is_empty()).unwrap_or(name);
    name.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

/// The folded name as it would read if its letters outside ASCII were not UTF-8.
fn mask(name: &str) -> String {
    fold(name).replace(|letter: char| !letter.is_ascii(), "\u{fffd}")
}

impl<'a> Index<'a> {
    pub fn new(names: &'a [String]) -> Self {
        let (exact, folded, masked) = Default::default();
        let mut index = Self { exact, folded, masked, names };
        for (position, name) in names.iter().enumerate() {
            index.exact.entry(name).or_default().push(position);
            index.folded.entry(fold(name)).or_default().push(position);
            if !name.is_ascii() {
                index.masked.entry(mask(name)).or_default().push(position);
            }
        }
        index
    }

    pub fn positions(&self, name: &str) -> Option<&Vec<usize>> {
        let is_garbled = |name: &str| name.contains(char::REPLACEMENT_CHARACTER);
        let by_other_letters = || {
            let found = self.masked.get(&mask(name))?;
            let garbled = is_garbled(name) || found.iter().any(|&at| is_garbled(&self.names[at]));
            (garbled && name.contains(|c: char| c.is_ascii_alphabetic())).then_some(found)
        };
        self.exact.get(name).or_else(|| self.folded.get(&fold(name))).or_else(by_other_letters)
    }

    pub fn find(&self, name: &str) -> Result<Option<usize>> {
        let name = name.trim();
        match self.positions(name).map(Vec::as_slice) {
            Some([a, b, ..]) => refuse!(
                "{} names both column {} and column {}; choose by number",
                quoted(name),
                a + 1,
                b + 1
            ),
            found => Ok(found.map(|positions| positions[0])),
        }
    }
}

/// The position of each wanted name among those of another file.
pub fn match_names(wanted: &[String], names: &[String]) -> Result<Vec<usize>> {
    let index = Index::new(names);
    let mut taken_by = HashMap::new();
    let mut positions = Vec::new();
    let own = Index::new(wanted);
    for name in wanted {
        own.find(name)?;
        let found = index.find(name)?.filter(|&at| *taken_by.entry(at).or_insert(name) == name);
        let Some(position) = found else {
            refuse!(
                "no column {}, which the first file has; there are {}",
                quoted(name),
                list(names)
            );
        };
        positions.push(position);
    }
    Ok(positions)
}
