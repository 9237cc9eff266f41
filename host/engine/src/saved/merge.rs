//! Joins saved files, one group at a time.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::BufRead;
use std::mem;
use std::path::Path;

use super::body::{self, Group, Heading, disagreement};
use super::envelope;
use crate::batch::MAX_GROUPS;
use crate::message::{self, list, quoted};
use crate::names::match_names;
use crate::notation::Notation;
use crate::totals::{Base, Contents, Labels, Tally, Totals};
use crate::{Error, Reduction, Result, refuse};

impl Totals {
    /// Reads saved files and joins them, as `exacta merge` does, to the totals of one run over all
    /// their data. Columns are matched by name, and groups by key.
    ///
    /// # Errors
    /// If there is no file, if one is damaged or is of another reduction, or if a part comes twice.
    pub fn merge_files(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        let mut merger = Merger::default();
        paths.into_iter().try_for_each(|path| merger.read(path.as_ref()))?;
        let Some(Joined { reduction, terms, labels, tallies }) = merger.totals else {
            refuse!("there is no file to merge");
        };
        Ok(Self {
            parts: merger.parts,
            ..Self::new(reduction, terms, labels, Contents::Exact(tallies))
        })
    }
}

/// The totals of the files so far.
struct Joined {
    reduction: Reduction,
    terms: Notation,
    labels: Labels,
    tallies: Vec<Tally>,
}

#[derive(Default)]
struct Merger {
    parts: Vec<String>,
    seen: HashSet<String>,
    totals: Option<Joined>,
    /// Whether any file so far had rows. One without could not tell which columns are numeric.
    has_rows: bool,
    groups: HashMap<Box<[String]>, usize>,
    /// The first names that a header gave the columns.
    named: Option<Vec<String>>,
}

impl Merger {
    fn read(&mut self, path: &Path) -> Result<()> {
        let file = File::open(path).map_err(Error::from);
        let joined = file.and_then(|file| envelope::read(file, |body| self.join(body)));
        joined.map_err(|error| error.within(&message::path(path)))
    }

    fn join(&mut self, body: &mut dyn BufRead) -> Result<()> {
        let (mut heading, groups) = body::read(body)?;
        let mut groups = groups.peekable();
        let has_rows = match (&heading.by[..], groups.peek()) {
            ([], None) => return Err(disagreement()),
            ([], Some(Ok(only))) => only.tallies.iter().any(|tally| tally.count() > 0),
            (_, first) => first.is_some(),
        };
        self.admit(&heading)?;
        if self.totals.is_some() && !has_rows {
            return Ok(());
        }
        if !mem::replace(&mut self.has_rows, has_rows) {
            let labels = Labels::new(heading.by.clone(), heading.columns.clone())
                .weighted_by(heading.weighted_by.clone());
            let (reduction, terms) = (heading.op, heading.format);
            self.totals = Some(Joined { reduction, terms, labels, tallies: Vec::new() });
            self.groups.clear();
        }
        let totals = self.totals.as_mut().expect("the first file set them");
        positions(
            "is weighted by",
            totals.labels.weights.as_slice(),
            heading.weighted_by.as_slice(),
        )?;
        let turned = turn_pairs(&mut heading, totals.labels.columns());
        let cells = positions("is grouped by", totals.labels.by(), &heading.by)?;
        let columns = positions("has the columns", totals.labels.columns(), &heading.columns)?;
        if has_rows && !is_unnamed(&heading.columns) {
            // An unnamed column in the first file must not let two different names pass.
            let named = self.named.get_or_insert_with(|| heading.columns.clone());
            positions("has the columns", named, &heading.columns)?;
        }
        let (kinds, base) = (heading.op.kinds().len(), Base::of(heading.format));
        let slot =
            |at: usize, state: usize| at * kinds + if turned[at] { TURNED[state] } else { state };
        let slots = columns.iter().flat_map(|&at| (0..kinds).map(move |state| slot(at, state)));
        let slots: Vec<_> = slots.collect();

        for group in groups {
            let Group { mut key, mut tallies } = group?;
            let key = cells.iter().map(|&cell| mem::take(&mut key[cell])).collect();
            let group = *self.groups.entry(key).or_insert_with_key(|key| {
                if !key.is_empty() {
                    totals.labels.push(key);
                }
                totals.tallies.resize(totals.tallies.len() + slots.len(), Tally::default());
                totals.labels.groups() - 1
            });
            if group == MAX_GROUPS {
                refuse!("together the states have more than {MAX_GROUPS} groups, the limit");
            }
            for (ours, &slot) in totals.tallies[group * slots.len()..].iter_mut().zip(&slots) {
                ours.merge(base, mem::take(&mut tallies[slot]))?;
            }
        }
        Ok(())
    }

    /// Takes a file's parts, if they are new and of the same reduction as those before.
    fn admit(&mut self, heading: &Heading) -> Result<()> {
        let Heading { op, parts, format, by, .. } = heading;
        if let Some(part) = parts.iter().find(|&part| !self.seen.insert(part.clone())) {
            refuse!("part {} is given twice, and would be counted twice", quoted(part));
        }
        self.parts.extend_from_slice(parts);
        let Some(Joined { reduction, terms, labels, .. }) = &self.totals else { return Ok(()) };
        if (op, format, by.len()) != (reduction, terms, labels.by().len()) {
            let grouping = |by: &[String]| match by {
                [] => String::new(),
                _ => format!(" by {}", list(by)),
            };
            refuse!(
                "mismatched states: this one is of {format} {}{}, and the first of {terms} {}{}",
                op.name(),
                grouping(by),
                reduction.name(),
                grouping(labels.by())
            );
        }
        Ok(())
    }
}

/// Where the states of a pair are, if its two columns have changed places.
const TURNED: [usize; 5] = [2, 3, 0, 1, 4];

/// Files whose columns are in another order name a pair `Y*X` that the first names `X*Y`. This gives
/// each such pair the first file's name, and says which those are.
fn turn_pairs(heading: &mut Heading, ours: &[String]) -> Vec<bool> {
    let ours: HashSet<_> = ours.iter().collect();
    let turn = |name: &mut String| {
        let turned = name.split_once('*').map(|(x, y)| format!("{y}*{x}"));
        let is_new = heading.op == Reduction::Pairs
            && !ours.contains(name)
            && name.matches('*').count() == 1;
        turned
            .filter(|turned| is_new && ours.contains(turned))
            .map(|turned| *name = turned)
            .is_some()
    };
    heading.columns.iter_mut().map(turn).collect()
}

/// Whether these are the numbers that stand for a lone column, or a lone pair, with no header.
fn is_unnamed(names: &[String]) -> bool {
    names == ["1"] || names == ["1*2"]
}

/// Where a file has each of the first file's names.
fn positions(relation: &str, ours: &[String], theirs: &[String]) -> Result<Vec<usize>> {
    // As with files, a lone column matches with or without a header.
    let lone = ours.len() == theirs.len() && (is_unnamed(ours) || is_unnamed(theirs));
    match match_names(ours, theirs) {
        _ if ours == theirs || lone => Ok((0..ours.len()).collect()),
        Ok(positions) if positions.len() == theirs.len() => Ok(positions),
        _ => refuse!(
            "mismatched states: this one {relation} {}, and the first {}",
            list(theirs),
            list(ours)
        ),
    }
}
