//! A file that takes its name only when it is whole, so that a crash or a full disk loses nothing.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::folder_of;
use crate::error::{Error, Result};

/// What stands around the random part of a draft's name.
const PREFIX: &str = ".rxsim-draft-";
const SUFFIX: &str = ".part";

pub struct Draft {
    file: NamedTempFile,
    pub(super) path: PathBuf,
}

impl Draft {
    pub(super) fn new(path: &Path) -> Result<Self> {
        // Made by `File`, because a temporary file's own mode would hide the result from other users.
        let file = tempfile::Builder::new()
            .prefix(PREFIX)
            .suffix(SUFFIX)
            .make_in(folder_of(path), |name| File::create_new(name))
            .map_err(|cause| Error::io("write", path, &cause))?;
        // It tells `remove_left` that the writer lives. Where there are no locks, neither takes one.
        let _ = file.as_file().lock();
        Ok(Self { file, path: path.to_owned() })
    }

    pub(super) fn holding(path: &Path, content: &[u8]) -> Result<Self> {
        let mut draft = Self::new(path)?;
        draft.write_all(content).map_err(|cause| draft.failure(&cause))?;
        Ok(draft)
    }

    pub fn failure(&self, cause: &io::Error) -> Error {
        Error::io("write", &self.path, cause)
    }

    /// Where its content is until it is finished.
    pub(super) fn interim(&self) -> &Path {
        self.file.path()
    }

    pub(super) fn finish(self) -> Result<()> {
        self.file.as_file().sync_all().map_err(|cause| self.failure(&cause))?;
        let Self { file, path } = self;
        file.persist(&path).map(drop).map_err(|refusal| Error::io("write", &path, &refusal.error))
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.as_file_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.as_file_mut().flush()
    }
}

/// Makes `folder`, and fails now and not after the simulation if no file can be made in it.
pub(super) fn prepare(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).map_err(|cause| Error::io("create the folder", folder, &cause))?;
    remove_left(folder, false);
    tempfile::tempfile_in(folder).map(drop).map_err(|cause| Error::io("write in", folder, &cause))
}

/// Deletes the drafts of processes that were killed, or all of them if `is_alone`.
pub(super) fn remove_left(folder: &Path, is_alone: bool) {
    // An empty one may be so new that its writer has not locked it yet.
    let is_left = |path: &Path| {
        path.metadata().is_ok_and(|about| about.is_file() && about.len() > 0)
            && File::open(path).is_ok_and(|file| file.try_lock().is_ok())
    };
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let is_draft =
            name.to_str().is_some_and(|it| it.starts_with(PREFIX) && it.ends_with(SUFFIX));
        if is_draft && (is_alone || is_left(&entry.path())) {
            // Litter that stays does no harm.
            let _ = fs::remove_file(entry.path());
        }
    }
}
