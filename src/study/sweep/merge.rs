//! Joining the folders that the shards of one sweep left.

use std::path::{Path, PathBuf};

use super::folder::{APPRAISALS, JOURNAL, MANIFEST};
use super::journal::Header;
use super::manifest::Manifest;
use super::run::{self, Gates};
use super::{Folder, Summary, Sweep};
use crate::error::{Error, Result};

/// How many missing shards a message lists.
const LISTED_MAX: usize = 20;

/// Folders that hold each shard of one sweep exactly once, in the order of the shards.
pub struct Parts(pub(super) Vec<PathBuf>);

impl Parts {
    /// Also gives the whole sweep. Refuses gaps, duplicates and parts of different sweeps.
    pub fn open(folders: &[PathBuf]) -> Result<(Self, Sweep)> {
        let first = folders.first().ok_or_else(|| Error::new("there are no parts to merge"))?;
        let reference = read_part(first)?;
        let count = reference.shard.count;
        let mut holders: Vec<Option<&Path>> = vec![None; count];
        for folder in folders {
            let part = read_part(folder)?;
            let pair = |other: &Path| format!("{} and {}", other.display(), folder.display());
            if let Some(what) = reference.difference(&part) {
                return Err(Error::new(format!(
                    "{} are parts of different sweeps: they differ in {what}",
                    pair(first)
                )));
            }
            if let Some(other) = holders[part.shard.index].replace(folder) {
                let (pair, shard) = (pair(other), part.shard);
                return Err(Error::new(format!("{pair} are duplicates: both hold shard {shard}")));
            }
        }
        let missing = (0..count).filter(|&index| holders[index].is_none());
        let listed: Vec<String> =
            missing.clone().take(LISTED_MAX).map(|index| format!("{index}/{count}")).collect();
        if !listed.is_empty() {
            return Err(Error::new(format!(
                "the parts have a gap, with {} of {count} missing; run --shard {}",
                missing.count(),
                listed.join(", ")
            )));
        }
        let ordered = holders.into_iter().flatten().map(Path::to_owned);
        Ok((Self(ordered.collect()), reference.sweep(&first.join(MANIFEST))?))
    }

    /// Whether `folder` is one of the parts, under any name.
    pub fn include(&self, folder: &Path) -> bool {
        let real = folder.canonicalize().ok();
        real.is_some() && self.0.iter().any(|part| part.canonicalize().ok() == real)
    }

    /// Gathers the replications, and then does what the whole sweep would.
    pub fn merge(
        &self,
        sweep: &Sweep,
        folder: &Folder,
        gates: &Gates,
        progress: &(dyn Fn() + Sync),
    ) -> Result<Summary> {
        self.0.iter().try_for_each(|part| folder.journal.import(&part.join(JOURNAL)))?;
        let appraisals = self.0.iter().map(|part| part.join(APPRAISALS)).filter(|one| one.exists());
        appraisals.into_iter().try_for_each(|path| folder.appraisals.import(&path))?;
        run::pass(sweep, Some(folder), gates, true, progress, &mut |_| {})
    }
}

fn read_part(folder: &Path) -> Result<Manifest> {
    let name = folder.display();
    folder.read_dir().map_err(|cause| Error::io("read", folder, &cause))?;
    if !folder.join(JOURNAL).exists() {
        return Err(Error::new(format!("{name} is no part of a sweep: it has no {JOURNAL}")));
    }
    if !folder.join(MANIFEST).exists() {
        return Err(Error::new(format!("the shard in {name} has not finished; run it again")));
    }
    let manifest = Manifest::read(&folder.join(MANIFEST))?;
    let version = Header::read(&folder.join(JOURNAL))?.model_version;
    if version != manifest.model_version {
        return Err(Error::new(format!(
            "{name} mixes results of model version {version} and of version {}; run its shard again",
            manifest.model_version
        )));
    }
    Ok(manifest)
}
