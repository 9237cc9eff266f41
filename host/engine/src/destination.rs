//! The one way to write a file: never over an input or a file of another kind, and in one step.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use same_file::Handle;

use crate::{Error, Result, message, refuse};

/// A kind of file that is written.
#[derive(Clone, Copy, Debug)]
pub struct FileKind {
    /// What the file is, such as `a saved state`.
    pub noun: &'static str,
    /// Whether a file that is not empty is of this kind.
    pub recognize: fn(&mut File) -> io::Result<bool>,
    /// Whether a pipe or a device can take it, as in `--out /dev/stdout`.
    pub streams: bool,
}

/// The first `len` bytes of a file, or as many as it has.
pub fn start_of(file: &mut File, len: u64) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    file.take(len).read_to_end(&mut start).map(|_| start)
}

/// A path that may be written. It is checked before the work, which may be long.
#[derive(Clone, Debug)]
pub struct Destination {
    kind: FileKind,
    /// As the user gave it, for messages.
    name: String,
    /// With links followed, so that a link stays a link.
    path: PathBuf,
}

impl Destination {
    /// Refuses to replace one of the `inputs`, of which `-` is standard input. Messages name the
    /// option that gave the path, if one did.
    pub fn check(
        kind: FileKind,
        path: &Path,
        option: Option<&str>,
        inputs: &[PathBuf],
    ) -> Result<Self> {
        let name =
            option.map_or(String::new(), |option| format!("{option} ")) + &message::path(path);
        let mut destination = Self { kind, name, path: path.into() };
        destination.resolve(inputs).map_err(|error| destination.blame(error))?;
        Ok(destination)
    }

    fn resolve(&mut self, inputs: &[PathBuf]) -> Result<()> {
        if self.is_stream() {
            if !self.kind.streams || self.path.is_dir() {
                refuse!("it is not a plain file");
            }
            return Ok(());
        }
        if let Ok(path) = fs::canonicalize(&self.path) {
            let own = Handle::from_path(&path)?;
            // Opening a named pipe to compare it would disturb its writer.
            let handle = |input: &PathBuf| match input == Path::new("-") {
                true => Handle::stdin().ok(),
                false => input.is_file().then(|| Handle::from_path(input).ok())?,
            };
            if inputs.iter().filter_map(handle).any(|input| input == own) {
                refuse!("that would replace the input; choose another name");
            }
            self.path = path;
        }
        self.check_kind()?;
        Ok(AtomicWriteFile::open(&self.path)?.discard()?)
    }

    /// Whether it is a pipe or a device.
    pub fn is_stream(&self) -> bool {
        fs::metadata(&self.path).is_ok_and(|metadata| !metadata.is_file())
    }

    /// An option whose value was forgotten takes the next argument, which is the user's data.
    fn check_kind(&self) -> Result<()> {
        if let Some(mut old) = self.old_file()?
            && !(self.kind.recognize)(&mut old)?
        {
            refuse!(
                "this file is not {}, and would be lost; name another, or remove it first",
                self.kind.noun
            );
        }
        Ok(())
    }

    /// The file that is there now, unless it is empty.
    pub fn old_file(&self) -> io::Result<Option<File>> {
        let has_data = fs::metadata(&self.path).is_ok_and(|it| it.is_file() && it.len() > 0);
        has_data.then(|| File::open(&self.path)).transpose()
    }

    fn blame(&self, error: Error) -> Error {
        error.within(&self.name)
    }

    /// Writes the new file in full. The old one stays until the draft is committed.
    pub fn draft<T>(&self, write: impl FnOnce(&mut File) -> io::Result<T>) -> Result<(Draft, T)> {
        let attempt = || {
            if self.is_stream() {
                return Ok((None, write(&mut File::create(&self.path)?)?));
            }
            let mut file = AtomicWriteFile::open(&self.path)?;
            let written = write(file.as_file_mut())?;
            file.sync_all().map(|()| (Some(file), written))
        };
        let (file, written) = attempt().map_err(|error: io::Error| self.blame(error.into()))?;
        Ok((Draft { destination: self.clone(), file }, written))
    }

    /// Gives the old file a second name that no other has. The name is hidden, since a later
    /// `merge FOLDER/*` must not count it.
    pub fn keep_old_file(&self) -> Result<PathBuf> {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        let mut number = 0u64;
        loop {
            number += 1;
            let kept = self.path.with_file_name(format!(".{name}.~{number}~"));
            match fs::hard_link(&self.path, &kept) {
                Ok(()) => return Ok(kept),
                Err(error) if error.kind() == ErrorKind::AlreadyExists || kept.exists() => {}
                // Some file systems have no hard links.
                Err(_) => {
                    fs::copy(&self.path, &kept).map_err(|error| self.blame(error.into()))?;
                    return Ok(kept);
                }
            }
        }
    }
}

/// A new file that has not taken its place yet. Dropping it leaves no trace. On Linux it has no
/// name, so neither does a process that is killed.
#[derive(Debug)]
#[must_use]
pub struct Draft {
    destination: Destination,
    /// A stream has been written already.
    file: Option<AtomicWriteFile>,
}

impl Draft {
    pub fn destination(&self) -> &Destination {
        &self.destination
    }

    pub fn commit(self) -> Result<()> {
        let Self { destination, file } = self;
        // Another file may have come during the work, such as this run's own capture.
        let committed = destination.check_kind().and_then(|()| match file {
            Some(file) => Ok(file.commit()?),
            None => Ok(()),
        });
        committed.map_err(|error| destination.blame(error))
    }
}
