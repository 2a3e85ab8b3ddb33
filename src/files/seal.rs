//! A scenario that rxsim writes among the user's own files. Its last line shows whether it was changed.

use std::path::{Path, PathBuf};

use super::draft::{self, Draft};
use super::{folder_of, foreign, is_plain_file, is_taken, ledger, read_text};
use crate::error::Result;
use crate::units::Bytes;

const SEAL: &str = "# rxsim writes over this file only while it is unchanged: ";
const SIZE_MAX: Bytes = Bytes::mib(16);

/// `text` with its seal.
pub fn sealed(text: &str) -> String {
    let sum = ledger::sum(text.as_bytes()).unwrap_or_default();
    format!("{text}\n{SEAL}{sum:.16}\n")
}

/// Whether rxsim wrote this text, and nobody has changed it.
pub fn is_sealed(text: &str) -> bool {
    text == sealed(unsealed(text))
}

fn unsealed(text: &str) -> &str {
    text.rsplit_once(&format!("\n{SEAL}")).map_or(text, |(body, _)| body)
}

/// A place for one file.
pub struct Single {
    pub path: PathBuf,
    may_replace: bool,
}

impl Single {
    pub fn open(path: &Path, may_replace: bool) -> Result<Self> {
        draft::prepare(folder_of(path))?;
        Ok(Self { path: path.to_owned(), may_replace })
    }

    /// Refuses a file that has no seal, unless nothing would be lost: it holds `text` or `original`.
    pub fn admit(&self, text: &str, original: Option<&str>) -> Result<()> {
        let is_own = |old: String| {
            is_sealed(&old) || old == unsealed(text) || Some(old.as_str()) == original
        };
        let path = &self.path;
        let is_own = || is_plain_file(path) && read_text(path, SIZE_MAX).is_ok_and(is_own);
        if self.may_replace || !is_taken(path) || is_own() { Ok(()) } else { Err(foreign(path)) }
    }

    pub fn write(&self, text: &str, original: Option<&str>) -> Result<()> {
        self.admit(text, original)?;
        Draft::holding(&self.path, text.as_bytes())?.finish()
    }
}
