//! What the readers of one file share: their findings, and what came just before.

use std::collections::VecDeque;

use serde_json::{Map, Value};

use super::facts::{Command, Counts, Facts, Filter, Owner, Parameters, Slept, Snapshot, When};
use super::formats::Format;
use super::unread::Unread;
use super::warnings::Warnings;
use crate::warning::WarningCode;

/// A command that was typed at a prompt, and whose output has not been seen yet.
#[derive(Clone, Debug)]
pub struct Typed {
    pub command: Command,
    pub interface: Option<String>,
    pub slept: Option<Slept>,
    /// Its output went to a file, and may be shown after later commands.
    pub is_redirected: bool,
    /// nstat without `-a` counts from its last call.
    pub is_increment: bool,
    pub filter: Filter,
    /// It is in a loop, which sleeps so many seconds in each round.
    pub repeats: Option<f64>,
}

#[derive(Debug, Default)]
pub struct Sheet {
    pub file: String,
    pub facts: Facts,
    pub warnings: Warnings,
    pub unread: Unread,
    /// Whose output this is, and the time that its line starts with.
    pub host: Option<String>,
    pub line_time: Option<f64>,
    /// Rows kept so far, to be held against the limit.
    pub records: usize,
    /// The format that last took any text.
    pub active: Option<Format>,
    /// Lines passed, and places where the author left some out.
    pub lines: u64,
    pub elisions: u64,
    pub typed: VecDeque<Typed>,
    /// Whether the text is one side of a diff.
    pub in_diff: bool,
    /// The command that was last claimed, for the snapshot that it printed.
    claimed: Option<Typed>,
    /// The counters that were added since a line of other text, if one has interrupted them.
    pub interrupted: Option<Vec<String>>,
    /// Whether the last of `facts.parameters` may still grow.
    block_open: bool,
    /// The last timestamp, and the first snapshot that came after it.
    stamp: Option<f64>,
    stamp_index: usize,
}

impl Sheet {
    pub fn new(file: &str) -> Self {
        Self { file: file.to_owned(), ..Self::default() }
    }

    pub fn warn(&mut self, text: impl Into<String>) {
        self.warnings.add(WarningCode::InputUnread, text);
    }

    pub fn is_active(&self, format: Format) -> bool {
        self.active == Some(format)
    }

    /// Takes the first typed command of this kind, which output that has no heading belongs to.
    pub fn claim(&mut self, command: Command) -> Option<Typed> {
        let index = self.typed.iter().position(|typed| typed.command == command)?;
        self.claimed = self.typed.remove(index);
        if let Some(typed @ Typed { repeats: Some(seconds), .. }) = &self.claimed {
            let slept = (*seconds > 0.0).then_some(Slept { seconds: *seconds, is_loose: false });
            self.typed.push_back(Typed { slept, ..typed.clone() });
        }
        self.claimed.clone()
    }

    /// Starts the output of a command.
    pub fn open(&mut self, command: Command, interface: Option<String>) {
        let typed = self.claim(command).and_then(|typed| typed.interface);
        let (file, interface) = (self.file.clone(), interface.or(typed));
        let (host, values) = (self.host.clone(), Map::new());
        self.facts.parameters.push(Parameters { file, host, command, interface, values });
        self.records += 1;
        self.block_open = true;
    }

    pub fn close(&mut self) {
        self.block_open = false;
    }

    pub fn block(&mut self) -> Option<&mut Parameters> {
        self.facts.parameters.last_mut().filter(|_| self.block_open)
    }

    /// Records a parameter. One that the open output already has starts another.
    pub fn put(&mut self, command: Command, name: &str, value: impl Into<Value>) {
        let fits =
            |block: &mut Parameters| block.command == command && !block.values.contains_key(name);
        if !self.block().is_some_and(fits) {
            self.open(command, None);
        }
        self.records += 1;
        if let Some(block) = self.block() {
            block.values.insert(name.to_owned(), value.into());
        }
    }

    /// Starts a snapshot and gives its index.
    pub fn snapshot(&mut self, owner: Owner, values: Counts) -> usize {
        self.records += 1 + values.len();
        self.interrupted = None;
        let typed = self.claimed.take().filter(|typed| typed.command == owner.command);
        let slept = typed.as_ref().and_then(|typed| typed.slept);
        self.facts.counters.push(Snapshot {
            file: self.file.clone(),
            tool: owner.command.name(),
            filter: typed.as_ref().map_or(Filter::Unknown, |typed| typed.filter),
            owner: Owner { host: self.host.clone(), ..owner },
            incomplete: false,
            values,
            totals: Default::default(),
            queues: Default::default(),
            recycled_pct: None,
            when: When { before: self.line_time.or(self.stamp), after: None, slept },
            is_from_diff: self.in_diff,
            is_increment: typed.map(|typed| typed.is_increment),
        });
        self.facts.counters.len() - 1
    }

    /// Starts a snapshot of counters that are the host's and no interface's.
    pub fn host_snapshot(&mut self, command: Command, values: Counts) -> usize {
        self.claim(command);
        self.close();
        self.snapshot(Owner::new(command, None), values)
    }

    /// Adds to the snapshot with this index. Of two values for one name, the first stays.
    pub fn count(&mut self, index: usize, name: String, value: u64) {
        self.records += 1;
        self.interrupted.iter_mut().for_each(|names| names.push(name.clone()));
        self.facts.counters[index].values.entry(name).or_insert(value);
    }

    /// A counter has come again, so another listing began at the last interruption. Takes its rows back.
    pub fn take_back(&mut self, index: usize, again: &str) -> Counts {
        let names = self.interrupted.take().filter(|names| names.iter().all(|one| one != again));
        let values = &mut self.facts.counters[index].values;
        let names = names.filter(|_| values.contains_key(again)).unwrap_or_default();
        names.iter().filter_map(|name| values.remove_entry(name)).collect()
    }

    /// Adds a cumulative counter to the `open` snapshot, or starts one if that has it or is another's.
    pub fn tally(
        &mut self,
        open: &mut Option<usize>,
        (mut owner, tool): (Owner, &'static str),
        name: String,
        value: u64,
    ) {
        owner.host = owner.host.or(self.host.clone());
        let fits = |index: &usize| {
            let known = &self.facts.counters[*index];
            let interface = owner.interface.clone().or(known.owner.interface.clone());
            known.owner == Owner { interface, ..owner.clone() } && !known.values.contains_key(&name)
        };
        let index = open.filter(fits).unwrap_or_else(|| {
            // The command that was typed gives the time, and the interface if the rows do not.
            let typed = self.claim(owner.command).and_then(|typed| typed.interface);
            let index = self.snapshot(owner.clone(), Counts::new());
            let snapshot = &mut self.facts.counters[index];
            snapshot.owner = Owner { interface: owner.interface.or(typed), ..owner };
            (snapshot.tool, snapshot.is_increment) = (tool, Some(false));
            index
        });
        self.count(index, name, value);
        *open = Some(index);
    }

    /// Notes a time that the text gave, for the snapshots on both sides of it.
    pub fn stamp(&mut self, seconds: f64) {
        for snapshot in &mut self.facts.counters[self.stamp_index..] {
            snapshot.when.after = Some(seconds);
        }
        self.stamp = Some(seconds);
        self.stamp_index = self.facts.counters.len();
    }
}
