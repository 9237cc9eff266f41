//! Why there is no result.

use std::{fmt, io};

use exacta_array::{Interrupted, ShapeError};

#[doc(hidden)]
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why there is no result, in words for the user.
#[derive(Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// What sort of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The request or its data cannot be served.
    Input,
    /// A file could not be read or written.
    Io(io::ErrorKind),
    /// The device or its link failed, or this build or machine lacks the place.
    Placement,
    /// The device did not answer in time.
    Timeout,
    /// A check said no.
    Check,
    /// The caller ended the work.
    Interrupted,
}

impl Error {
    /// What sort of error it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    #[doc(hidden)]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    #[doc(hidden)]
    pub fn input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    #[doc(hidden)]
    pub fn check(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Check, message)
    }

    pub(crate) fn placement(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Placement, message)
    }

    /// Says which file the error is about, if it is about one.
    #[doc(hidden)]
    pub fn within(self, file: &str) -> Self {
        match self.kind {
            ErrorKind::Input | ErrorKind::Io(_) => Self::new(self.kind, format!("{file}: {self}")),
            _ => self,
        }
    }

    /// Adds a remedy. Only a front end knows what its options are called.
    #[doc(hidden)]
    pub fn advise(self, remedy: &str) -> Self {
        Self::new(self.kind, format!("{self}; {remedy}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(ErrorKind::Io(error.kind()), error.to_string())
    }
}

impl From<exacta_core::Error> for Error {
    fn from(error: exacta_core::Error) -> Self {
        Self::input(error.to_string())
    }
}

impl From<ShapeError> for Error {
    fn from(error: ShapeError) -> Self {
        Self::input(error.to_string())
    }
}

#[doc(hidden)]
impl From<Interrupted> for Error {
    fn from(_: Interrupted) -> Self {
        Self::new(ErrorKind::Interrupted, "the reduction was interrupted")
    }
}

/// Returns an error of the kind `Input`, with a formatted message.
#[doc(hidden)]
#[macro_export]
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::Error::input(format!($($message)*)))
    };
}
