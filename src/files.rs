//! Reading text as people save it, and writing files whole or not at all.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;

use crate::error::{Error, Result};
use crate::units::Bytes;

/// What the name of a file starts with until it is whole.
const DRAFT: &str = ".rxsim-";

/// Reads UTF-8 text, or UTF-16 with a byte-order mark, and refuses a file larger than `limit`.
pub fn read_text(path: &Path, limit: Bytes) -> Result<String> {
    let fail = |cause| Error::io("read", path, &cause);
    let mut bytes = Vec::new();
    let file = File::open(path).map_err(fail)?;
    file.take(limit.0 + 1).read_to_end(&mut bytes).map_err(fail)?;
    let name = path.display();
    if bytes.len() as u64 > limit.0 {
        return Err(Error::new(format!("{name} is larger than the limit of {limit}")));
    }
    let mut text = String::new();
    match DecodeReaderBytes::new(bytes.as_slice()).read_to_string(&mut text) {
        Ok(_) if !text.contains('\0') => Ok(text.trim_start_matches('\u{feff}').to_owned()),
        _ => Err(Error::new(format!("{name} is binary or in another encoding; save it as UTF-8"))),
    }
}

/// Creates `path` and the folders above it.
pub fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).map_err(|cause| Error::io("create the folder", path, &cause))
}

/// Fails now, and not after the simulation, if no file can be made in `folder`.
pub fn check_writable(folder: &Path) -> Result<()> {
    create_folder(folder)?;
    remove_drafts(folder, false);
    tempfile::tempfile_in(folder).map(drop).map_err(|cause| Error::io("write in", folder, &cause))
}

/// Deletes what a process that was killed in `write` left. `is_ours` if no other writes there now.
pub fn remove_drafts(folder: &Path, is_ours: bool) {
    // An empty one may be so new that its writer has not locked it yet.
    let is_left = |path: &Path| {
        path.metadata().is_ok_and(|about| about.is_file() && about.len() > 0)
            && File::open(path).is_ok_and(|file| file.try_lock().is_ok())
    };
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let is_draft = entry.file_name().to_str().is_some_and(|name| {
            let random = name.strip_prefix(DRAFT).and_then(|rest| rest.split('.').next());
            random.is_some_and(|random| random.len() == 6)
        });
        if is_draft && (is_ours || is_left(&entry.path())) {
            // Litter that stays does no harm.
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// Replaces `path` in one step, so that a crash or a full disk leaves the old file as it was.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let fail = |cause| Error::io("write", path, &cause);
    let folder = match path.parent() {
        Some(folder) if !folder.as_os_str().is_empty() => folder,
        _ => Path::new("."),
    };
    create_folder(folder)?;
    // Made by `File`, because a temporary file's own mode would hide the result from other users.
    let mut draft = tempfile::Builder::new()
        .prefix(DRAFT)
        .make_in(folder, |name| File::create_new(name))
        .map_err(fail)?;
    // It tells `remove_drafts` that the writer lives. Where there are no locks, neither takes one.
    let _ = draft.as_file().lock();
    draft.as_file_mut().write_all(content.as_ref()).map_err(fail)?;
    draft.as_file().sync_all().map_err(fail)?;
    draft.persist(path).map_err(|refusal| fail(refusal.error))?;
    Ok(())
}
