//! The file that `--save` writes and `merge` reads. `docs/reference/saved-states.md` is the
//! specification.

mod body;
mod envelope;
mod merge;

use std::collections::HashSet;
use std::fs::File;
use std::path::Path;

pub use self::envelope::MAGIC;
use crate::destination::{Destination, Draft, FileKind, start_of};
use crate::message::{self, counted};
use crate::{Error, Result, Totals, refuse};

pub const FILE: FileKind = FileKind {
    noun: "a saved state",
    recognize: |file| Ok(start_of(file, MAGIC.len() as u64)? == MAGIC.as_bytes()),
    streams: false,
};

impl Totals {
    /// Names the run that gave these totals, so that no merge can count it twice. Without a name it
    /// gets a random id when it is first saved, which a second run on the same data would not
    /// share.
    ///
    /// # Errors
    /// If the name is empty, or is that of a part which the totals hold already.
    pub fn name_part(&mut self, name: &str) -> Result<()> {
        if name.is_empty() || self.parts.iter().any(|part| part == name) {
            refuse!("the part {} needs a name of its own", message::quoted(name));
        }
        self.parts.push(name.into());
        Ok(())
    }

    /// Adds a part with this name, or else with a random id.
    #[doc(hidden)]
    pub fn add_part(&mut self, name: Option<&str>) -> Result<()> {
        let mut random = [0; 16];
        getrandom::fill(&mut random)
            .map_err(|error| Error::input(format!("no random part id: {error}")))?;
        self.name_part(name.unwrap_or(&hex::encode(random)))
    }

    /// Writes the file that `--save` does, in one step.
    ///
    /// It replaces only an older state. If that one has parts which these totals lack, it is kept
    /// beside the new one, and the note that is returned says where.
    ///
    /// # Errors
    /// If the file cannot be written or is of another kind, or if the contract keeps no state.
    pub fn save(&mut self, path: impl AsRef<Path>) -> Result<Option<String>> {
        let destination = Destination::check(FILE, path.as_ref(), None, &[])?;
        self.draft(&destination)?.commit()
    }

    #[doc(hidden)]
    pub fn draft(&mut self, destination: &Destination) -> Result<StateDraft> {
        if self.parts.is_empty() {
            self.add_part(None)?;
        }
        let mut tallies = self.tallies()?;
        let (draft, ()) = destination
            .draft(|file| envelope::write(file, |out| body::write(self, &mut tallies, out)))?;
        Ok(StateDraft { draft, parts: self.parts.iter().cloned().collect() })
    }
}

/// A state that is written, and has not replaced the old one yet.
#[derive(Debug)]
#[must_use]
pub struct StateDraft {
    draft: Draft,
    parts: HashSet<String>,
}

impl StateDraft {
    /// Replaces the old state. One with parts that the new state lacks is kept beside it, and then
    /// there is a note for the user.
    pub fn commit(self) -> Result<Option<String>> {
        let destination = self.draft.destination();
        let old = destination.old_file()?;
        let note = match old.and_then(|old| self.reason_to_keep(old)) {
            Some(reason) => {
                let kept = message::path(&destination.keep_old_file()?);
                Some(format!("the state that was replaced {reason}, so it is kept as {kept}"))
            }
            None => None,
        };
        self.draft.commit().map(|()| note)
    }

    fn reason_to_keep(&self, old: File) -> Option<String> {
        let mut dropped = 0;
        let read = envelope::read(old, |body| {
            let (heading, _) = body::read(body)?;
            dropped = heading.parts.iter().filter(|&part| !self.parts.contains(part)).count();
            Ok(())
        });
        match read {
            Ok(()) if dropped == 0 => None,
            Ok(()) => Some(format!("has {} that the new one lacks", counted(dropped, "part"))),
            Err(_) => Some("cannot be read by this release".into()),
        }
    }
}
