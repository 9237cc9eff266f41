//! The lines of JSON in a saved file: a heading, and one for each group.

use std::io::{self, BufRead, Write};

use exacta_core::FormatId;
use exacta_core::exact::{CAPACITY, Flags};
use exacta_core::format::FixedId;
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::decimal::{MAX_DIGITS, MAX_EXPONENT};
use crate::message::printable;
use crate::notation::Notation;
use crate::totals::{Base, LongNumber, Tally, Totals, are_related};
use crate::{Error, Reduction, Result};

/// Every digit of any total, be it of 2^63 products, is within this many places of the point.
const MAX_PLACES: usize = 2 * (MAX_EXPONENT as usize + MAX_DIGITS) + 20;

/// What a file says of all its groups.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Heading {
    pub op: Reduction,
    pub format: Notation,
    pub by: Vec<String>,
    pub columns: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub weighted_by: Option<String>,
    pub parts: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Line<Cell> {
    key: Vec<Cell>,
    states: Vec<SavedTally>,
}

/// The count, the flags, and the coefficient and exponent of the sum of the finite terms.
#[derive(Serialize, Deserialize)]
struct SavedTally(u64, u8, String, i32);

pub struct Group {
    pub key: Vec<String>,
    pub tallies: Vec<Tally>,
}

impl SavedTally {
    fn new(base: Base, tally: &Tally) -> Self {
        let (coefficient, exponent) = tally.finite(base).canonical(base);
        Self(tally.count(), tally.flags().0, coefficient, exponent)
    }

    /// `None` if no terms give it.
    fn into_tally(self, terms: Notation) -> Option<Tally> {
        let Self(count, flags, coefficient, exponent) = self;
        if coefficient.len() > 2 * MAX_PLACES || exponent.unsigned_abs() as usize > MAX_PLACES {
            return None;
        }
        let (flags, finite) =
            (Flags(flags), LongNumber { coefficient: coefficient.parse().ok()?, exponent });
        // Decimals are like integers: all are finite, and zero has no sign.
        let format = terms.format().or(FixedId::new(true, 64, 0).map(FormatId::Fixed))?;
        let is_possible = count <= CAPACITY && flags.is_possible(format, count, finite.is_zero());
        is_possible.then(|| Tally::new(Base::of(terms), count, flags, finite))
    }
}

pub fn write(
    totals: &Totals,
    tallies: &mut dyn Iterator<Item = &[Tally]>,
    out: &mut dyn Write,
) -> io::Result<()> {
    fn line(out: &mut dyn Write, object: &impl Serialize) -> io::Result<()> {
        out.write_all(&serde_json::to_vec(object)?)?;
        out.write_all(b"\n")
    }
    let Totals { reduction: op, terms: format, ref labels, ref parts, .. } = *totals;
    let (by, columns) = (labels.by().to_vec(), labels.columns().to_vec());
    line(
        out,
        &Heading {
            op,
            format,
            by,
            columns,
            weighted_by: labels.weights.clone(),
            parts: parts.clone(),
        },
    )?;
    for group in 0..labels.groups() {
        let tallies = tallies.take(labels.columns().len()).flatten();
        let states = tallies.map(|tally| SavedTally::new(Base::of(format), tally)).collect();
        line(out, &Line { key: labels.key(group).collect(), states })?;
    }
    Ok(())
}

/// Whatever passes here can be rounded, so no error can come once printing has begun.
pub fn read(body: &mut dyn BufRead) -> Result<(Heading, impl Iterator<Item = Result<Group>>)> {
    let mut lines = body.split(b'\n');
    let heading: Heading = parse(&lines.next().ok_or_else(disagreement)??)?;
    if heading.parts.is_empty() || heading.columns.is_empty() {
        return Err(disagreement());
    }
    let (op, terms, cells) = (heading.op, heading.format, heading.by.len());
    let kinds = op.kinds().len();
    let slots = heading.columns.len() * kinds;
    let groups = lines.map(move |line| {
        let Line { key, states } = parse(&line?)?;
        let tallies: Option<Vec<_>> = states.into_iter().map(|it| it.into_tally(terms)).collect();
        let sound = |tallies: &Vec<Tally>| {
            (key.len(), tallies.len()) == (cells, slots)
                && tallies.chunks(kinds).all(|total| are_related(Base::of(terms), op, total))
        };
        Ok(Group { tallies: tallies.filter(sound).ok_or_else(disagreement)?, key })
    });
    Ok((heading, groups))
}

/// An unknown key is refused, since it could change what the totals mean.
fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    serde_json::from_slice(json).map_err(|error| {
        let error = printable(&error.to_string());
        Error::input(format!("the saved state needs a newer release: {error}"))
    })
}

pub fn disagreement() -> Error {
    Error::input("the saved state is damaged: its contents do not agree")
}

impl Serialize for Notation {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Notation {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        let known = Self::all().find(|notation| notation.to_string() == name);
        known.ok_or_else(|| D::Error::custom(format_args!("unknown format `{name}`")))
    }
}
