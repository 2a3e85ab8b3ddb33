//! A sweep's folder, which one process holds at a time and which keeps to one scenario.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::journal::{Header, Journal};
use super::manifest::{self, Manifest};
use super::source::Appraisal;
use super::{Shard, Sweep};
use crate::error::{Error, Result};
use crate::files;
use crate::study::record::Record;
use crate::warning::{WarningCode, Warnings};

pub const RESULTS: &str = "results.csv";
pub const JOURNAL: &str = "replications.jsonl";
pub(super) const APPRAISALS: &str = "appraisals.jsonl";
pub(super) const MANIFEST: &str = "sweep.json";
/// One name serves, since the lock keeps others out, and so a killed sweep leaves no litter.
pub(super) const DRAFT: &str = ".results.csv.part";
const LOCK: &str = ".lock";

/// A folder that this process may write a sweep to.
pub struct Folder {
    pub path: PathBuf,
    pub warnings: Warnings,
    pub(super) journal: Journal<Record>,
    pub(super) appraisals: Journal<Appraisal>,
    /// The kernel lets go of it when the process ends, however it ends.
    _lock: File,
}

impl Folder {
    /// Takes the folder. Results that `sweep` cannot go on from are refused, unless `replace`.
    pub fn claim(path: &Path, sweep: &Sweep, replace: bool) -> Result<Self> {
        files::create_folder(path)?;
        let mut warnings = Warnings::default();
        let lock = lock(path, &mut warnings)?;
        match Self::admits(path, sweep) {
            Ok(()) => warnings
                .extend(other_axes(path, sweep).map(|text| (WarningCode::AxisReplaced, text))),
            Err(_) if replace => {
                // The journal goes last, since it says whose the other files are.
                [RESULTS, MANIFEST, APPRAISALS, JOURNAL]
                    .iter()
                    .try_for_each(|name| remove(&path.join(name)))?;
            }
            Err(refusal) => return Err(refusal),
        }
        let header = Header::new(&sweep.base);
        // Appraisals are soon made again, so those that are damaged or of another model just go.
        if Header::read(&path.join(APPRAISALS)).map_or(true, |found| found.obsolete().is_some()) {
            remove(&path.join(APPRAISALS))?;
        }
        let journal = Journal::open(&path.join(JOURNAL), &header)?;
        let appraisals = Journal::open(&path.join(APPRAISALS), &header)?;
        warnings.extend(journal.damage().map(|text| (WarningCode::JournalDamaged, text)));
        files::remove_drafts(path, true);
        Ok(Self { path: path.to_owned(), warnings, journal, appraisals, _lock: lock })
    }

    /// Whether the folder holds nothing but results of this scenario and this model.
    pub fn admits(path: &Path, sweep: &Sweep) -> Result<()> {
        let refuse = |cause: String| {
            Error::new(format!(
                "{cause}\n  Give another --out, or add --replace to discard the results there."
            ))
        };
        let holds = |what: &str| refuse(format!("{} holds {what}", path.display()));
        if !path.join(JOURNAL).exists() {
            return match path.join(RESULTS).exists() {
                true => Err(holds(&format!("a {RESULTS} with no {JOURNAL} to go on from"))),
                false => Ok(()),
            };
        }
        let header =
            Header::read(&path.join(JOURNAL)).map_err(|cause| refuse(cause.to_string()))?;
        if let Some(origin) = header.obsolete() {
            return Err(holds(&format!("results of {origin}")));
        }
        if sweep.shard != Shard::WHOLE && path.join(RESULTS).exists() {
            let finished = match Manifest::read(&path.join(MANIFEST)).map(|found| found.shard) {
                Ok(shard) if shard == sweep.shard => None,
                Ok(Shard::WHOLE) | Err(_) => Some("a finished sweep".to_owned()),
                Ok(shard) => Some(format!("the finished shard {shard}")),
            };
            if let Some(what) = finished {
                return Err(holds(&format!("{what}, which shard {} would overwrite", sweep.shard)));
            }
        }
        match manifest::changes(&header.settings, sweep).first() {
            Some([key, then, now]) => Err(holds(&format!(
                "results of another scenario: {key} is {then} there and {now} here"
            ))),
            None => Ok(()),
        }
    }

    /// Deletes a file of an earlier sweep, if it is there.
    pub fn remove(&self, name: &str) -> Result<()> {
        remove(&self.path.join(name))
    }

    /// Clears away the unfinished `results.csv` of a sweep that is about to be stopped.
    pub fn abandon(&self) {
        // If it stays, the next sweep writes over it.
        let _ = self.remove(DRAFT);
    }
}

fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() != ErrorKind::NotFound => Err(Error::io("remove", path, &cause)),
        _ => Ok(()),
    }
}

fn lock(folder: &Path, warnings: &mut Warnings) -> Result<File> {
    let name = folder.display();
    let file = File::options().create(true).append(true).open(folder.join(LOCK));
    let file = file.map_err(|cause| Error::io("write to", folder, &cause))?;
    match file.try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => {
            return Err(Error::new(format!(
                "another sweep is writing to {name} and holds its lock; \
                 wait for it, or give another --out"
            )));
        }
        // Some cluster file systems are mounted without locks.
        Err(TryLockError::Error(cause)) => {
            warnings.add(
                WarningCode::FolderUnlocked,
                format!("cannot lock {name} ({cause}); let no other sweep write to it"),
            );
        }
    }
    Ok(file)
}

/// A warning if `results.csv` is about to lose an axis.
fn other_axes(folder: &Path, sweep: &Sweep) -> Option<String> {
    let earlier = Manifest::read(&folder.join(MANIFEST)).ok()?;
    let mut keys = earlier.axes.iter().flat_map(|axis| axis.keys.split(','));
    let lost = keys.find(|name| sweep.design.keys().all(|key| key.name != *name))?;
    Some(format!(
        "{} held a sweep over {lost}; its replications are kept, so its command brings it back \
         at once",
        folder.join(RESULTS).display()
    ))
}
