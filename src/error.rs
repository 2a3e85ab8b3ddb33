//! The one error type.

use std::fmt;
use std::io;
use std::path::Path;

/// Bad input, or a file that cannot be read or written. Its text names the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    message: String,
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into() }
    }

    /// `action` completes "cannot ...", as in "read" or "write".
    pub(crate) fn io(action: &str, path: &Path, cause: &io::Error) -> Self {
        Self::new(format!("cannot {action} {}: {cause}", path.display()))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
