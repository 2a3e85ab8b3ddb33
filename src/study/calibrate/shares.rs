//! Sorts a measured profile's rows into the model's symbols, and sets aside what is not the receiver's.

use std::collections::BTreeMap;

use super::symbols::Table;
use super::usage::Usage;
use crate::import::facts::{Context, EventUnit, Profile, ProfileRow};
use crate::model::{SPIN_SYMBOL, USER_SYMBOL};
use crate::scenario::Settings;
use crate::scenario::choices::Api;
use crate::scenario::costs::Cost;

/// A profile that lists this share of its samples is whole.
const WHOLE_PCT: f64 = 99.0;
/// A thread that reads less than this share of what the busiest reader does is some other program.
const READER_MIN: f64 = 0.05;

/// A profile as shares of the receiver's cycles, which add up to 1 with `unlisted`.
#[derive(Clone, Debug, Default)]
pub struct Shares {
    /// By the model's symbol.
    pub lines: BTreeMap<String, f64>,
    /// Functions that the table knows.
    pub mapped: f64,
    /// The others, the most costly first.
    pub unmapped: Vec<(String, f64)>,
    /// Rows that were cut from the profile.
    pub unlisted: f64,
    /// The most that a symbol without a line can have.
    pub floor: f64,
    /// The application's own code.
    pub user: f64,
    /// How all samples divide. These four add up to 1.
    pub receiver: f64,
    pub idle: f64,
    pub sender: f64,
    pub other: f64,
}

type Thread<'a> = (Option<&'a str>, Option<u64>, Option<u32>);

fn thread(row: &ProfileRow) -> Thread<'_> {
    (row.command.as_deref(), row.thread, row.cpu)
}

/// The share of a row's samples whose stacks were in `context`. Zero without stacks.
fn share_in(row: &ProfileRow, context: Context) -> f64 {
    let samples = row.contexts.iter().find(|(own, _)| *own == context).map_or(0, |pair| pair.1);
    samples as f64 / row.samples.unwrap_or(0).max(1) as f64
}

fn readers<'a>(profile: &'a Profile, table: &Table) -> Vec<Thread<'a>> {
    let mut sums: BTreeMap<Thread, f64> = BTreeMap::new();
    for row in profile.rows.iter().filter(|row| table.reader.has(&row.function)) {
        *sums.entry(thread(row)).or_default() += row.self_pct;
    }
    let most = sums.values().copied().fold(0.0, f64::max);
    sums.into_iter().filter(|(_, sum)| *sum >= READER_MIN * most).map(|(own, _)| own).collect()
}

/// What one row is.
enum Sorted<'a> {
    Idle,
    Sender,
    /// `common` if only the receiver's threads count.
    Line {
        symbol: &'a str,
        common: bool,
    },
    Unmapped,
}

struct Sorter<'a> {
    table: &'a Table,
    settings: &'a Settings,
    usage: &'a Usage,
    in_cycles: bool,
}

impl<'a> Sorter<'a> {
    fn symbol(&self, cost: &Cost) -> &'a str {
        cost.symbol_on(&self.settings.driver.poll_symbol)
    }

    /// The symbols of the read call, and of the remainder for each frag that is read.
    fn read_symbols(&self) -> [&'a str; 2] {
        let reads = &self.table.reads;
        let costs = match self.settings.app.api {
            Api::Copy => &reads.copy,
            Api::Devmem => &reads.devmem,
            Api::Zcrx => &reads.zcrx,
        };
        costs.each_ref().map(|named| self.symbol(named.0))
    }

    fn sort(&self, row: &ProfileRow) -> Sorted<'a> {
        let (table, function) = (self.table, row.function.as_str());
        let settings = self.settings;
        if table.idle.has(function) || !self.in_cycles && table.asleep.has(function) {
            return Sorted::Idle;
        } else if table.sender.has(function) {
            return Sorted::Sender;
        } else if function.ends_with("queued_spin_lock_slowpath") {
            return Sorted::Line { symbol: SPIN_SYMBOL, common: true };
        }
        let entry = table.find(function, &settings.driver.poll_symbol);
        if function == USER_SYMBOL || row.kernel == Some(false) {
            // One profile cannot tell work for each call from work for each byte; the scenario can.
            let call = self.read_symbols()[0];
            let wraps = entry.is_some_and(|one| one.costs.iter().any(|c| self.symbol(c) == call));
            let per_byte = function == USER_SYMBOL || settings.app.work_per_byte > 0.0 && !wraps;
            return Sorted::Line {
                symbol: if per_byte { USER_SYMBOL } else { call },
                common: true,
            };
        }
        let Some(entry) = entry else { return Sorted::Unmapped };
        let paid = entry.costs.iter().find(|cost| self.usage.rates(cost)[0] > 0.0);
        // A function of the receive path that the run should not call is kept, to be warned about.
        match paid.or(entry.costs.first().filter(|_| !entry.common)) {
            Some(cost) => Sorted::Line { symbol: self.symbol(cost), common: entry.common },
            None => Sorted::Unmapped,
        }
    }
}

impl Shares {
    /// `None` if the receive path is not in the profile.
    pub fn new(
        profile: &Profile,
        settings: &Settings,
        usage: &Usage,
        table: &Table,
    ) -> Option<Self> {
        let sorter =
            Sorter { table, settings, usage, in_cycles: profile.unit == Some(EventUnit::Cycles) };
        let readers = readers(profile, table);
        let (mut shares, mut unmapped) = (Self::default(), BTreeMap::<&str, f64>::new());
        let mut on_path = false;
        for row in profile.rows.iter().filter(|row| row.self_pct > 0.0) {
            let reads = row.command.is_some() && readers.contains(&thread(row));
            let name = row.command.as_deref();
            let ours = reads
                || readers.is_empty()
                || name.is_none_or(|name| table.kernel_threads.has(name));
            let (sorted, sent) = (sorter.sort(row), row.self_pct * share_in(row, Context::Send));
            let own = match sorted {
                Sorted::Idle => {
                    shares.idle += row.self_pct;
                    continue;
                }
                Sorted::Sender => {
                    shares.sender += row.self_pct;
                    continue;
                }
                Sorted::Line { common: false, .. } => row.self_pct - sent,
                _ if ours => row.self_pct - sent,
                _ => row.self_pct * share_in(row, Context::Softirq),
            };
            shares.sender += sent;
            shares.other += row.self_pct - sent - own;
            shares.receiver += own;
            shares.user += if row.kernel == Some(false) { own } else { 0.0 };
            let symbol = if let Sorted::Line { symbol, common } = sorted {
                on_path |= !common || table.reader.has(&row.function);
                shares.mapped += own;
                Some(symbol)
            } else {
                *unmapped.entry(&row.function).or_default() += own;
                // The thread says which core paid, and a fit to the total could not.
                reads.then(|| sorter.read_symbols()[1])
            };
            if let Some(symbol) = symbol.filter(|_| own > 0.0) {
                *shares.lines.entry(symbol.to_owned()).or_default() += own;
            }
        }
        let unmapped = unmapped.into_iter().filter(|(_, share)| *share > 0.0);
        shares.unmapped = unmapped.map(|(name, share)| (name.to_owned(), share)).collect();
        shares.unmapped.sort_by(|a, b| b.1.total_cmp(&a.1));
        (on_path && shares.receiver > 0.0).then(|| shares.normalised(profile))
    }

    /// From percent of the samples to shares.
    fn normalised(mut self, profile: &Profile) -> Self {
        let percents = profile.rows.iter().map(|row| row.self_pct).filter(|pct| *pct > 0.0);
        self.floor = percents.fold(f64::INFINITY, f64::min);
        if profile.listed_pct < WHOLE_PCT {
            // Rows that were cut divide as the listed work does, and a symbol may have had two.
            let work = self.receiver + self.sender + self.other;
            let growth = (100.0 - profile.listed_pct) / work;
            self.unlisted = self.receiver * growth;
            for part in [&mut self.receiver, &mut self.sender, &mut self.other] {
                *part *= 1.0 + growth;
            }
            self.floor *= 2.0;
        }
        let (receiver, all) = (self.receiver, self.receiver + self.idle + self.sender + self.other);
        let sums = [&mut self.mapped, &mut self.unlisted, &mut self.floor, &mut self.user];
        let unmapped = self.unmapped.iter_mut().map(|(_, share)| share);
        self.lines.values_mut().chain(unmapped).chain(sums).for_each(|share| *share /= receiver);
        for part in [&mut self.receiver, &mut self.idle, &mut self.sender, &mut self.other] {
            *part /= all;
        }
        self
    }
}
