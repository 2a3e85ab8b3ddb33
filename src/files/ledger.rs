//! A folder's list of what rxsim wrote there, in the format of `sha256sum`.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::{foreign, is_plain_file, is_taken};
use crate::error::{Error, Result};

const NAME: &str = ".rxsim.sha256";
const SUM_LENGTH: usize = 64;
/// Room for tens of thousands of files.
const SIZE_MAX: u64 = 1 << 22;

/// It is locked while it is open, so that commands which share a folder take turns.
pub(super) struct Ledger {
    path: PathBuf,
    file: File,
    /// Names with their sums. A name has two while its file is being replaced.
    entries: Vec<(String, String)>,
}

pub(super) fn sum(mut content: impl Read) -> io::Result<String> {
    let (mut digest, mut buffer) = (Sha256::new(), [0; 1 << 14]);
    while let length @ 1.. = content.read(&mut buffer)? {
        digest.update(&buffer[..length]);
    }
    Ok(digest.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}

impl Ledger {
    pub fn is_in(folder: &Path) -> bool {
        is_taken(&folder.join(NAME))
    }

    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(NAME);
        if is_taken(&path) && !is_plain_file(&path) {
            return Err(foreign(&path));
        }
        let fail = |cause| Error::io("write", &path, &cause);
        let file = File::options().read(true).write(true).create(true).truncate(false).open(&path);
        let (file, mut bytes) = (file.map_err(fail)?, Vec::new());
        // Some cluster file systems are mounted without locks.
        let _ = file.lock();
        (&file).take(SIZE_MAX).read_to_end(&mut bytes).map_err(fail)?;
        let entry = |line: &str| {
            let (sum, name) = line.split_once("  ").filter(|(sum, _)| sum.len() == SUM_LENGTH)?;
            Some((name.to_owned(), sum.to_owned()))
        };
        let entries = String::from_utf8_lossy(&bytes).lines().filter_map(entry).collect();
        Ok(Self { path, file, entries })
    }

    /// Whether the file of this name is as rxsim left it.
    pub fn vouches_for(&self, name: &str) -> bool {
        let path = self.path.with_file_name(name);
        let sums = || self.entries.iter().filter(|entry| entry.0 == name).map(|entry| &entry.1);
        sums().next().is_some()
            && is_plain_file(&path)
            && File::open(path).and_then(sum).is_ok_and(|found| sums().any(|one| *one == found))
    }

    /// Vouches for what `content` holds under this name too.
    pub fn add(&mut self, name: &str, content: &Path) -> Result<()> {
        let sum = File::open(content).and_then(sum);
        self.entries.push((name.to_owned(), sum.map_err(|it| Error::io("read", content, &it))?));
        Ok(())
    }

    /// Forgets all but the last sum of each of these names, and the names of files that are gone.
    pub fn settle(&mut self, names: &[&str]) {
        self.entries.reverse();
        self.entries.sort_by(|a, b| a.0.cmp(&b.0));
        self.entries.dedup_by(|a, b| a == b || a.0 == b.0 && names.contains(&a.0.as_str()));
        self.entries.retain(|(name, _)| is_taken(&self.path.with_file_name(name)));
    }

    pub fn save(&mut self) -> Result<()> {
        let text: String =
            self.entries.iter().map(|(name, sum)| format!("{sum}  {name}\n")).collect();
        (self.file.rewind().and_then(|()| self.file.write_all(text.as_bytes())))
            .and_then(|()| self.file.set_len(text.len() as u64))
            .map_err(|cause| Error::io("write", &self.path, &cause))
    }
}
