//! Reading text as people save it, and writing files whole, over nothing but rxsim's own.

mod draft;
mod ledger;
mod out;
mod released;
mod seal;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;

pub use draft::Draft;
pub use out::Out;
pub use seal::{Single, is_sealed, sealed};

use crate::error::{Error, Result};
use crate::units::Bytes;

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

/// The folder that `file` is in.
pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Whether anything has this name, a link that leads nowhere included.
fn is_taken(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn is_plain_file(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|about| about.is_file())
}

/// The refusal of a file that is someone else's.
pub fn foreign(path: &Path) -> Error {
    Error::new(format!(
        "{} was not written by rxsim, or has been changed since\n  \
         Give another --out, or add --replace to write over it.",
        path.display()
    ))
}
