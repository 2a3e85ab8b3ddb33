//! The file to which each replication is added as it finishes.
//!
//! The first line is a header and every other line a record, all in JSON. Each record ends with a
//! checksum. One that was cut short or changed is passed over, and its replication is run again.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::FORMAT_VERSION;
use super::manifest::{self, Settings};
use crate::error::{Error, Result};
use crate::files::Out;
use crate::model::{MODEL_VERSION, Metric};
use crate::scenario::Scenario;
use crate::scenario::keys;
use crate::study::record::Record;

/// Far more than any line takes. It bounds the memory that a damaged file can claim.
const LINE_MAX: u64 = 1 << 20;
const ENDING_LENGTH: usize = r#","sum":"0123456789abcdef"}"#.len();

/// Says whose results the journal holds.
#[derive(Serialize, Deserialize)]
pub struct Header {
    version: u32,
    pub model_version: u32,
    /// The names of the numbers in each record.
    metrics: Vec<String>,
    pub settings: Settings,
}

impl Header {
    pub fn new(settings: Settings) -> Self {
        Self {
            version: FORMAT_VERSION,
            model_version: MODEL_VERSION,
            metrics: Metric::ALL.iter().map(|metric| metric.name().to_owned()).collect(),
            settings,
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let fail = |cause| Error::io("read", path, &cause);
        let mut line = Vec::new();
        next_line(&mut BufReader::new(File::open(path).map_err(fail)?), &mut line).map_err(fail)?;
        manifest::parse_versioned(&String::from_utf8_lossy(&line), path)
    }

    /// Why this release cannot use the records, if it cannot.
    pub fn obsolete(&self) -> Option<String> {
        let version = self.model_version;
        if version != MODEL_VERSION {
            return Some(format!("model version {version}, and this is version {MODEL_VERSION}"));
        }
        let same = self.metrics.iter().eq(Metric::ALL.iter().map(|metric| metric.name()));
        (!same).then(|| "a release of rxsim with other metrics".to_owned())
    }
}

/// A digest of every value that a point's replications depend on.
pub struct Identity(Sha256);

impl Identity {
    pub fn new(scenario: &Scenario) -> Self {
        let mut digest = Sha256::new();
        // A driver acts only through the keys that it sets.
        for (key, value) in scenario.entries() {
            if key != keys::run::replications && key != keys::nic::driver {
                digest.update(format!("{}={value}\n", key.name));
            }
        }
        Self(digest)
    }

    pub fn of(&self, replication: u64) -> Id {
        self.named(&replication.to_string())
    }

    /// For anything else that depends on those values and on `more`.
    pub fn named(&self, more: &str) -> Id {
        let digest = self.0.clone().chain_update(more).finalize();
        Id(std::array::from_fn(|index| digest[index]))
    }
}

/// The name of one replication of one point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Id([u8; 16]);

impl Id {
    fn half(self) -> u64 {
        u64::from_be_bytes(std::array::from_fn(|at| self.0[at]))
    }
}

#[derive(Serialize, Deserialize)]
struct Line<T> {
    id: String,
    #[serde(flatten)]
    entry: T,
}

fn encode(id: Id, entry: &impl Serialize) -> serde_json::Result<Vec<u8>> {
    let id = format!("{:032x}", u128::from_be_bytes(id.0));
    let mut line = serde_json::to_vec(&Line { id, entry })?;
    line.pop();
    line.extend(ending(&line).bytes().chain([b'\n']));
    Ok(line)
}

/// The last field of a record and its closing brace, given all that comes before.
fn ending(body: &[u8]) -> String {
    let digest = Sha256::digest(body);
    format!(",\"sum\":\"{:016x}\"}}", u64::from_be_bytes(std::array::from_fn(|at| digest[at])))
}

fn decode<T: DeserializeOwned>(line: &[u8]) -> Option<(Id, T)> {
    let line = line.trim_ascii();
    let (body, found) = line.split_at(line.len().checked_sub(ENDING_LENGTH)?);
    (found == ending(body).as_bytes()).then_some(())?;
    let Line { id, entry } = serde_json::from_slice(line).ok()?;
    Some((Id(u128::from_str_radix(&id, 16).ok()?.to_be_bytes()), entry))
}

/// Whose record a damaged line was, if it is whole enough to have been one.
fn claimed_id(line: &[u8]) -> Option<Id> {
    let digits = line.strip_prefix(br#"{"id":""#)?.get(..32)?;
    let id = u128::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?;
    line.trim_ascii().ends_with(b"}").then_some(Id(id.to_be_bytes()))
}

fn next_line(reader: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<usize> {
    line.clear();
    reader.take(LINE_MAX).read_until(b'\n', line)
}

/// Calls `each` with every line after the header and its offset.
fn scan(path: &Path, mut each: impl FnMut(u64, &[u8]) -> Result<()>) -> Result<()> {
    let fail = |cause| Error::io("read", path, &cause);
    let mut reader = BufReader::new(File::open(path).map_err(fail)?);
    let mut line = Vec::new();
    let mut offset = next_line(&mut reader, &mut line).map_err(fail)? as u64;
    while next_line(&mut reader, &mut line).map_err(fail)? > 0 {
        each(offset, &line)?;
        offset += line.len() as u64;
    }
    Ok(())
}

/// Calls `each` with every record of a journal, without touching it.
pub fn records(path: &Path, mut each: impl FnMut(Id, Record)) -> Result<()> {
    scan(path, |_, line| {
        if let Some((id, record)) = decode(line) {
            each(id, record);
        }
        Ok(())
    })
}

/// The names of the replications in a journal.
pub fn ids(path: &Path) -> Result<HashSet<Id>> {
    let mut ids = HashSet::new();
    records(path, |id, _| ids.extend([id]))?;
    Ok(ids)
}

/// An open journal. Only the records' places are in memory, so that it may be of any size.
pub struct Journal<T> {
    path: PathBuf,
    state: Mutex<State>,
    /// Damaged lines that no later record makes up for.
    damaged: usize,
    entries: PhantomData<T>,
}

/// A record's offset and its length, in one word.
#[derive(Clone, Copy)]
struct Place(u64);

impl Place {
    fn of(offset: u64, line: &[u8]) -> Self {
        Self(offset * (LINE_MAX + 1) + line.len() as u64)
    }

    fn parts(self) -> (u64, u64) {
        (self.0 / (LINE_MAX + 1), self.0 % (LINE_MAX + 1))
    }
}

struct State {
    file: File,
    /// By the first half of its name, which is plenty to tell it apart.
    places: HashMap<u64, Place>,
    /// Where the last whole line ends.
    end: u64,
}

impl<T: Serialize + DeserializeOwned> Journal<T> {
    /// Starts the file with `header`, unless it is there.
    pub fn open(out: &Out, name: &str, header: &Header) -> Result<Self> {
        let path = &out.path.join(name);
        if !path.exists() {
            let line = serde_json::to_string(header);
            let line = line.map_err(|cause| Error::io("write", path, &cause.into()))? + "\n";
            out.start(name, line.as_bytes())?;
        }
        let fail = |cause| Error::io("write", path, &cause);
        let mut file = File::options().read(true).write(true).open(path).map_err(fail)?;
        let mut end = file.seek(SeekFrom::End(-1)).map_err(fail)? + 1;
        let mut last = [0];
        file.read_exact(&mut last).map_err(fail)?;
        if last != *b"\n" {
            file.write_all(b"\n").map_err(fail)?;
            end += 1;
        }
        let (mut places, mut damaged) = (HashMap::new(), Vec::new());
        scan(path, |offset, line| {
            match decode::<T>(line) {
                Some((id, _)) => drop(places.insert(id.half(), Place::of(offset, line))),
                None => damaged.extend(claimed_id(line)),
            }
            Ok(())
        })?;
        let damaged = damaged.iter().filter(|id| !places.contains_key(&id.half())).count();
        let state = Mutex::new(State { file, places, end });
        Ok(Self { path: path.to_owned(), state, damaged, entries: PhantomData })
    }

    pub fn damage(&self) -> Option<String> {
        let (count, path) = (self.damaged, self.path.display());
        (count > 0).then(|| format!("{path} had damaged records ({count}), which were not used"))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get(&self, id: Id) -> Result<Option<T>> {
        let mut state = self.state();
        let Some((offset, length)) = state.places.get(&id.half()).map(|place| place.parts()) else {
            return Ok(None);
        };
        let mut line = vec![0; length as usize];
        (state.file.seek(SeekFrom::Start(offset)).and_then(|_| state.file.read_exact(&mut line)))
            .map_err(|cause| Error::io("read", &self.path, &cause))?;
        drop(state);
        Ok(decode(&line).filter(|(found, _)| *found == id).map(|(_, record)| record))
    }

    pub fn put(&self, id: Id, record: &T) -> Result<()> {
        let fail = |cause| Error::io("write", &self.path, &cause);
        let line = encode(id, record).map_err(|cause| fail(cause.into()))?;
        let mut state = self.state();
        let offset = state.end;
        if state.places.contains_key(&id.half()) {
            return Ok(());
        }
        // Written at `end` and not appended, so that it covers whatever a failed write left.
        state.file.seek(SeekFrom::Start(offset)).map_err(fail)?;
        state.file.write_all(&line).map_err(fail)?;
        state.end += line.len() as u64;
        state.places.insert(id.half(), Place::of(offset, &line));
        Ok(())
    }

    pub fn has(&self, id: Id) -> bool {
        self.state().places.contains_key(&id.half())
    }

    pub fn get_or_add(&self, id: Id, make: impl FnOnce() -> T) -> Result<T> {
        if let Some(record) = self.get(id)? {
            return Ok(record);
        }
        let record = make();
        self.put(id, &record).map(|()| record)
    }

    /// Adds the records of another journal.
    pub fn import(&self, path: &Path) -> Result<()> {
        scan(path, |_, line| decode(line).map_or(Ok(()), |(id, record)| self.put(id, &record)))
    }

    pub fn sync(&self) -> Result<()> {
        self.state().file.sync_all().map_err(|cause| Error::io("write", &self.path, &cause))
    }
}
