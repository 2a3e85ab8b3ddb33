//! A folder for a command's files.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::draft::{self, Draft};
use super::ledger::Ledger;
use super::{foreign, is_taken, released};
use crate::error::{Error, Result};

/// It replaces and deletes only what rxsim wrote and nobody has changed since, unless told to.
#[derive(Clone, Debug)]
pub struct Out {
    pub path: PathBuf,
    may_replace: bool,
}

impl Out {
    /// Makes the folder, and refuses it before time is spent if one of `names` cannot be written.
    pub fn open(path: &Path, may_replace: bool, names: &[&str]) -> Result<Self> {
        draft::prepare(path)?;
        let out = Self { path: path.to_owned(), may_replace };
        if names.iter().any(|name| is_taken(&path.join(name))) {
            out.admit(names)?;
        }
        Ok(out)
    }

    fn ledger(&self) -> Result<Ledger> {
        let earlier =
            if Ledger::is_in(&self.path) { Vec::new() } else { released::own(&self.path) };
        let mut ledger = Ledger::open(&self.path)?;
        earlier.iter().try_for_each(|name| ledger.add(name, &self.path.join(name)))?;
        ledger.save().map(|()| ledger)
    }

    /// Refuses the first of `names` that is someone else's. A refusal leaves the folder as it was.
    fn admit(&self, names: &[&str]) -> Result<()> {
        let ledger = Ledger::is_in(&self.path).then(|| Ledger::open(&self.path)).transpose()?;
        let earlier = if ledger.is_some() { Vec::new() } else { released::own(&self.path) };
        let is_own = |name: &str| {
            earlier.iter().any(|own| own == name) || ledger.iter().any(|it| it.vouches_for(name))
        };
        let is_free = |name: &&&str| !is_taken(&self.path.join(name)) || is_own(name);
        match names.iter().find(|name| !self.may_replace && !is_free(name)) {
            Some(name) => Err(foreign(&self.path.join(name))),
            None => Ok(()),
        }
    }

    /// Writes all of the files, or none if one is refused.
    pub fn write(&self, files: &[(String, Vec<u8>)]) -> Result<()> {
        let draft =
            |(name, content): &(String, Vec<u8>)| Draft::holding(&self.path.join(name), content);
        self.finish(files.iter().map(draft).collect::<Result<_>>()?)
    }

    /// For a file that may be larger than the memory.
    pub fn draft(&self, name: &str) -> Result<Draft> {
        Draft::new(&self.path.join(name))
    }

    /// Puts the drafts in their places, in order.
    pub fn finish(&self, drafts: Vec<Draft>) -> Result<()> {
        let name = |draft: &Draft| draft.path.file_name().unwrap_or_default().display().to_string();
        let names = Vec::from_iter(drafts.iter().map(name));
        let names = Vec::from_iter(names.iter().map(String::as_str));
        self.admit(&names)?;
        let mut ledger = self.ledger()?;
        // Old and new are both listed first, so that a crash leaves no file unaccounted for.
        names.iter().zip(&drafts).try_for_each(|(name, one)| ledger.add(name, one.interim()))?;
        ledger.save()?;
        drafts.into_iter().try_for_each(Draft::finish)?;
        ledger.settle(&names);
        ledger.save()
    }

    /// Starts a file that grows in place. Its content must show whose it is.
    pub fn start(&self, name: &str, content: &[u8]) -> Result<()> {
        Draft::holding(&self.path.join(name), content)?.finish()
    }

    /// Deletes those of rxsim's own files that `is_stale` names.
    pub fn clear(&self, is_stale: impl Fn(&str) -> bool) -> Result<()> {
        let entries =
            self.path.read_dir().map_err(|cause| Error::io("read", &self.path, &cause))?;
        let names = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
        let stale = Vec::from_iter(names.filter(|name| is_stale(name)));
        let ledger = self.ledger()?;
        stale.iter().filter(|name| ledger.vouches_for(name)).try_for_each(|name| self.discard(name))
    }

    /// Deletes a file that the user has given up, or that the caller knows by its content.
    pub fn discard(&self, name: &str) -> Result<()> {
        let path = self.path.join(name);
        match fs::remove_file(&path) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => {
                Err(Error::io("remove", &path, &cause))
            }
            _ => Ok(()),
        }
    }

    /// Moves files into a new folder within, whose name starts with `stem`, and returns that.
    pub fn set_aside(&self, stem: &str, names: &[&str]) -> Result<PathBuf> {
        // What a release without a ledger wrote is known only while its files are together.
        drop(self.ledger()?);
        let numbered = (2..).map(|count| format!("{stem}-{count}"));
        let mut folders =
            [stem.to_owned()].into_iter().chain(numbered).map(|it| self.path.join(it));
        let folder = folders.find(|folder| !is_taken(folder)).unwrap_or_default();
        draft::prepare(&folder)?;
        for name in names.iter().filter(|name| is_taken(&self.path.join(name))) {
            let from = self.path.join(name);
            fs::rename(&from, folder.join(name))
                .map_err(|cause| Error::io("move", &from, &cause))?;
        }
        Ok(folder)
    }

    /// Deletes every draft. No other process may be writing here.
    pub fn remove_drafts(&self) {
        draft::remove_left(&self.path, true);
    }
}
