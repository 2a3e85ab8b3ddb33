//! A sweep's folder, which one process holds at a time and which keeps to one scenario.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::sync::Arc;

use super::journal::{Header, Journal};
use super::manifest::{self, Manifest};
use super::source::Appraisal;
use super::{Shard, Sweep};
use crate::error::{Error, Result};
use crate::files::{self, Out};
use crate::model::MODEL_VERSION;
use crate::study::record::Record;
use crate::warning::{WarningCode, Warnings};

pub const RESULTS: &str = "results.csv";
pub const JOURNAL: &str = "replications.jsonl";
pub(super) const APPRAISALS: &str = "appraisals.jsonl";
pub(super) const MANIFEST: &str = "sweep.json";
/// The journal is last, since it says whose the other files are.
const STORED: [&str; 4] = [RESULTS, MANIFEST, APPRAISALS, JOURNAL];
const LOCK: &str = ".lock";

/// A folder that this process may write a sweep to.
pub struct Folder {
    pub out: Out,
    pub warnings: Warnings,
    pub(super) journal: Arc<Journal<Record>>,
    pub(super) appraisals: Journal<Appraisal>,
    /// The kernel lets go of it when the process ends, however it ends.
    _lock: File,
}

impl Folder {
    /// Takes the folder, for a sweep that is to write these `reports` too.
    ///
    /// Results that it cannot go on from are refused, unless `replace`.
    pub fn claim(path: &Path, sweep: &Sweep, replace: bool, reports: &[&str]) -> Result<Self> {
        let (out, lock, mut warnings) = take(path, sweep, replace, reports)?;
        let header = Header::new(manifest::settings(sweep));
        // Appraisals are soon made again, so those of another model just go.
        if Header::read(&path.join(APPRAISALS)).map_or(true, |found| found.obsolete().is_some()) {
            out.discard(APPRAISALS)?;
        }
        let journal = Arc::new(Journal::open(&out, JOURNAL, &header)?);
        let appraisals = Journal::open(&out, APPRAISALS, &header)?;
        warnings.extend(journal.damage().map(|text| (WarningCode::JournalDamaged, text)));
        Ok(Self { out, warnings, journal, appraisals, _lock: lock })
    }

    /// Whether the folder holds nothing but results of this scenario, or of an earlier model.
    pub fn admits(path: &Path, sweep: &Sweep) -> Result<()> {
        let refuse = |cause: String| {
            Error::new(format!(
                "{cause}\n  Give another --out, or add --replace to discard the results there."
            ))
        };
        let holds = |what: &str| refuse(format!("{} holds {what}", path.display()));
        let appraisals = path.join(APPRAISALS);
        if appraisals.exists() && Header::read(&appraisals).is_err() {
            return Err(files::foreign(&appraisals));
        }
        if !path.join(JOURNAL).exists() {
            return match path.join(RESULTS).exists() {
                true => Err(holds(&format!("a {RESULTS} with no {JOURNAL} to go on from"))),
                false => Ok(()),
            };
        }
        let header =
            Header::read(&path.join(JOURNAL)).map_err(|cause| refuse(cause.to_string()))?;
        let is_same_model = header.model_version == sweep.model_version;
        if header.model_version < MODEL_VERSION && !is_same_model {
            return Ok(());
        }
        if let Some(origin) = header.obsolete().filter(|_| sweep.can_simulate() || !is_same_model) {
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
}

/// Locks the folder, and clears it of results that `sweep` cannot go on from.
pub(super) fn take(
    path: &Path,
    sweep: &Sweep,
    replace: bool,
    reports: &[&str],
) -> Result<(Out, File, Warnings)> {
    if !replace {
        Folder::admits(path, sweep)?;
    }
    let out = Out::open(path, replace, &[&[RESULTS, MANIFEST], reports].concat())?;
    let mut warnings = Warnings::default();
    let lock = lock(path, &mut warnings)?;
    let stored = Header::read(&path.join(JOURNAL)).map(|header| header.model_version);
    match (Folder::admits(path, sweep), stored) {
        (_, Ok(version)) if version < MODEL_VERSION && version != sweep.model_version => {
            let kept = out.set_aside(&format!("model-{version}"), &STORED)?;
            let text =
                format!("the results of model version {version} were moved to {}", kept.display());
            warnings.add(WarningCode::OtherModel, text);
        }
        (Ok(()), _) => {
            warnings.extend(other_axes(path, sweep).map(|text| (WarningCode::AxisReplaced, text)));
        }
        (Err(_), _) if replace => STORED.iter().try_for_each(|name| out.discard(name))?,
        (Err(refusal), _) => return Err(refusal),
    }
    out.remove_drafts();
    Ok((out, lock, warnings))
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
