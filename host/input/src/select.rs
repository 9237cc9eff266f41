//! Which columns to read: by `-c` and `--by`, by content, or to match an earlier file.

use std::collections::HashSet;

use exacta_engine::message::{counted, list, quoted};
use exacta_engine::names::{Index, match_names};
use exacta_engine::{Result, refuse};

use crate::InputOptions;
use crate::schema::{Content, Role, Schema};

/// The columns that the first file gave, which every later file must give too.
#[derive(Clone)]
pub struct Selection {
    /// The columns of terms, and then those of keys.
    names: Vec<String>,
    terms: usize,
    picks: Vec<usize>,
    /// The first file's names, and whether a header gave them.
    columns: Vec<String>,
    has_header: bool,
    by_user: bool,
}

impl Selection {
    pub fn new(schema: &Schema, wanted: &[String], options: &InputOptions) -> Result<Self> {
        let columns = schema.names();
        let find = |names: &[String], option| -> Result<Vec<usize>> {
            names.iter().map(|name| by_name_or_number(schema, name, option)).collect()
        };
        let (mut picks, keys) = (find(wanted, "-c")?, find(&options.by, "--by")?);
        let weights = find(options.weights.as_slice(), "--weights")?;
        for (option, named) in [("-c", &picks), ("--weights", &weights)] {
            if let Some(&both) = named.iter().find(|pick| keys.contains(pick)) {
                refuse!("column {} is named by both {option} and --by", quoted(&columns[both]));
            }
        }
        if wanted.is_empty() {
            let numeric = |&index: &usize| schema.contents[index] == Content::Numbers;
            let is_free = |index: &usize| !keys.contains(index) && !weights.contains(index);
            picks.extend((0..columns.len()).filter(numeric).filter(is_free));
        }
        picks.extend(weights);
        let terms = picks.len();
        picks.extend(keys);
        Ok(Self {
            terms,
            names: picks.iter().map(|&index| columns[index].clone()).collect(),
            picks,
            columns,
            has_header: schema.header.is_some(),
            by_user: !wanted.is_empty(),
        })
    }

    /// The names of the columns of terms, and of those of keys.
    pub fn names(&self) -> (&[String], &[String]) {
        self.names.split_at(self.terms)
    }

    pub fn has_header(&self) -> bool {
        self.has_header
    }

    /// Where a file keeps each selected column, keys last.
    pub fn find_in(&self, schema: &Schema) -> Result<Vec<usize>> {
        let (columns, has_header) = (schema.names(), schema.header.is_some());
        let lone = columns.len() == 1 && self.columns.len() == 1;
        match (self.has_header, has_header) {
            _ if columns == self.columns => Ok(self.picks.clone()),
            (true, true) => match_names(&self.names, &columns),
            (true, false) | (false, true) if lone => Ok(self.picks.clone()),
            (false, false) => refuse!(
                "it has {} and the first file has {}",
                counted(columns.len(), "column"),
                self.columns.len()
            ),
            _ => refuse!("files are matched by header name, and only some of these have a header"),
        }
    }

    /// Whether the first file has every one of these columns, by name or by number.
    pub fn could_give(&self, wanted: &[String]) -> bool {
        let index = Index::new(&self.columns);
        wanted.iter().all(|name| {
            let by_number =
                name.parse::<usize>().is_ok_and(|it| (1..=self.columns.len()).contains(&it));
            by_number || index.positions(name.trim()).is_some()
        })
    }

    pub fn roles(&self, picks: &[usize], contents: &[Content]) -> Vec<Role> {
        let unasked = |&content| match self.by_user || content == Content::RowNames {
            true => Role::Skip,
            false => Role::Watch,
        };
        let mut roles: Vec<_> = contents.iter().map(unasked).collect();
        let (terms, keys) = picks.split_at(self.terms);
        terms.iter().for_each(|&index| roles[index] = Role::Read);
        keys.iter().for_each(|&index| roles[index] = Role::Key);
        roles
    }
}

/// Whether any of these columns has a name that is at another position in the other list.
pub fn moved(ours: &[String], theirs: &[String], mut columns: impl Iterator<Item = usize>) -> bool {
    let [our_set, their_set] = [ours, theirs].map(|names| names.iter().collect::<HashSet<_>>());
    columns.any(|at| {
        ours[at] != theirs[at] && (their_set.contains(&ours[at]) || our_set.contains(&theirs[at]))
    })
}

/// Whether any wanted name is among these.
pub fn has_any(names: &[String], wanted: &[String]) -> bool {
    let index = Index::new(names);
    wanted.iter().any(|name| index.positions(name.trim()).is_some())
}

fn by_name_or_number(schema: &Schema, name: &str, option: &str) -> Result<usize> {
    let width = schema.contents.len();
    let by_name = Index::new(schema.header.as_deref().unwrap_or_default()).find(name)?;
    let by_number = name.parse::<usize>().ok().filter(|number| (1..=width).contains(number));
    match (by_name.or(by_number.map(|number| number - 1)), &schema.header) {
        (Some(index), _) => Ok(index),
        (None, Some(header)) => refuse!("no column {}; there are {}", quoted(name), list(header)),
        (None, None) => refuse!(
            "no column {}; there is no header, so give {option} a number from 1 to {width}, or \
             pass --header or --skip-rows",
            quoted(name)
        ),
    }
}
