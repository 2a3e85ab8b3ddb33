//! `ethtool -S`, and tables that people make of it with a column for each run.

use std::ops::Range;

use super::timestamp::epoch;
use super::{Format, Reader};
use crate::import::clean::excerpt;
use crate::import::cursor::Cursor;
use crate::import::facts::{Command, Counts, Filter, Owner};
use crate::import::limits::NAME_MAX;
use crate::import::names::tells_of_loss;
use crate::import::number::{integer, is_digits};
use crate::import::sheet::Sheet;
use crate::import::signs::is_sign;

const COLUMNS_MAX: usize = 16;

#[derive(Default)]
pub struct EthtoolStats {
    /// The snapshots being filled, one for each column.
    open: Range<usize>,
    /// What goes around the names below a heading such as `Rx Queue#: 2`.
    section: Option<(&'static str, u64)>,
    /// A heading has been read, and no row yet.
    headed: bool,
}

impl Reader for EthtoolStats {
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        if at.has("NIC statistics:") {
            self.headed = true;
            return Some(());
        }
        let continues = sheet.is_active(Format::EthtoolStats);
        let expected = continues
            || sheet.in_diff && at.word().contains('_')
            || sheet.typed.iter().any(|t| t.command == Command::Statistics);
        let (name, has_colon) =
            at.attempt(|at| in_words(at, expected)).or_else(|| name(at, expected))?;
        let Some(first) = at.take(integer) else {
            let is_row = at.word().starts_with(|c: char| c.is_ascii_digit()) || is_sign(&name);
            if has_colon && at.starts_line() && is_row {
                sheet.warn(format!("the counter {name} has no value, and is left out"));
            } else if has_colon && is_row {
                sheet.warn(format!("cannot read `{}` as the counter {name}", excerpt(at.word())));
            }
            return None;
        };
        let mut values = vec![first];
        // A table's row may be wrapped.
        while (!at.starts_line() || !has_colon) && values.len() < COLUMNS_MAX {
            // With line breaks lost, a timestamp may follow the last counter.
            let is_stamp = continues && self.open.len() == 1 && epoch(at.word()).is_some();
            let Some(value) = at.take(|word| integer(word).filter(|_| !is_stamp)) else { break };
            values.push(value);
        }
        let table_follows = !has_colon && values.len() > 1 && self.open.len() == 1;
        if let Some(way) = name.strip_suffix("x Queue#") {
            self.section = Some((if way == "T" { "tx " } else { "" }, first));
            return Some(());
        }
        self.section = self.section.filter(|_| continues && !name.contains('_'));
        let name =
            self.section.map_or(name.clone(), |(way, queue)| format!("{way}{name}[{queue}]"));
        let open = sheet.facts.counters.get(self.open.start).filter(|_| !self.open.is_empty());
        let is_new = open.is_none_or(|open| open.values.contains_key(&name));
        if self.headed || !continues || is_new || table_follows {
            let is_again = continues && !self.headed && self.open.len() == 1;
            let earlier = is_again.then(|| sheet.take_back(self.open.start, &name));
            self.start(values.len(), continues, sheet);
            sheet.facts.counters[self.open.start].values.extend(earlier.unwrap_or_default());
        }
        if values.len() != self.open.len() {
            sheet.warn(format!(
                "{name} has more or fewer numbers than the rows above, and is left out"
            ));
            return Some(());
        }
        for (index, value) in self.open.clone().zip(values) {
            sheet.count(index, name.clone(), value);
        }
        Some(())
    }
}

impl EthtoolStats {
    fn start(&mut self, columns: usize, continues: bool, sheet: &mut Sheet) {
        let last = sheet.facts.counters.get(self.open.start).filter(|_| continues || sheet.in_diff);
        let last = last.filter(|_| !self.open.is_empty()).and_then(|s| s.owner.interface.clone());
        let interface = sheet.claim(Command::Statistics).map_or(last, |typed| typed.interface);
        let start = sheet.facts.counters.len();
        for column in 1..=columns {
            let column = (columns > 1).then_some(column);
            let owner = Owner { column, ..Owner::new(Command::Statistics, interface.clone()) };
            let index = sheet.snapshot(owner, Counts::new());
            // Most patterns leave the heading out too.
            let filter = &mut sheet.facts.counters[index].filter;
            *filter =
                if self.headed && *filter == Filter::Unknown { Filter::Nothing } else { *filter };
        }
        if columns > 1 {
            sheet.warn(format!(
                "a table of counters has {columns} columns; each is kept as a run of its own"
            ));
        }
        *self = Self { open: start..start + columns, section: self.section, headed: false };
    }
}

/// Coalescing has labels of the same shape as counters.
fn is_coalescing(name: &str) -> bool {
    (name.contains("-usecs") || name.contains("-frame")) && !tells_of_loss(name)
}

/// A whole line whose name has several words, as in `pkts rx out of buf: 5` and `rxq0: rx_drops: 5`.
fn in_words(at: &mut Cursor, expected: bool) -> Option<(String, bool)> {
    // A comment, such as perf's `# Total Lost Samples: 0`, is no counter.
    (at.starts_line() && at.word() != "#").then_some(())?;
    let (line, _) = at.ahead(120).split_once('\n')?;
    let (name, value) = line.rsplit_once(':')?;
    integer(value.trim())?;
    // Any other word before a colon is a label, or a counter of its own.
    let is_queue = |word: &str| {
        let kind = word.trim_end_matches(|c: char| c.is_ascii_digit()).to_lowercase();
        let kinds = ["", "rx", "tx", "rxq", "txq", "q", "queue", "ring", "rxqueue", "txqueue"];
        kind.len() < word.len() && kinds.contains(&kind.replace(['_', '-', ' '], "").as_str())
    };
    let (queue, own) = name.rsplit_once(':').map_or((None, name), |(it, own)| (Some(it), own));
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-.+#/<>=()[] ".contains(c);
    let is_odd = !own.trim().chars().all(|c| c.is_ascii_alphanumeric() || "_-.[]".contains(c));
    let is_counter = own.chars().all(is_plain)
        && own.split_whitespace().count() <= 8
        && queue.map_or(is_odd || !own.contains('_'), is_queue)
        && !is_coalescing(own)
        && (expected || tells_of_loss(own));
    is_counter.then(|| at.skip(name.len() + 1))?;
    Some((excerpt(name), true))
}

/// A counter's name, and whether a colon ends it. bnxt's `[3]: name:` becomes `name[3]`.
fn name(at: &mut Cursor, expected: bool) -> Option<(String, bool)> {
    let queue = at.take(|word| word.strip_prefix('[')?.strip_suffix("]:").filter(|q| is_digits(q)));
    let word = at.word();
    let directed = ["rx_", "tx_", "rx-", "tx-", "rx0", "rx1"].iter().any(|s| word.starts_with(s));
    let (name, has_colon) = match word.split_once(':') {
        Some((name, _)) => (name, true),
        None if directed && word.contains('_') => (word, false),
        None => return None,
    };
    let valid = |c: char| c.is_ascii_alphanumeric() || "_-.[]".contains(c);
    let starts_well =
        name.starts_with(|c: char| c.is_ascii_alphabetic()) || has_colon && name.contains('_');
    (starts_well && name.len() <= NAME_MAX && name.chars().all(valid)).then_some(())?;
    // With nothing to announce them, only names that no other tool prints will do.
    let underscored = name.contains('_');
    let typical = queue.is_some()
        || (underscored && (is_sign(name) || has_colon && tells_of_loss(name)))
        || (underscored && (name.contains("rx") || name.contains("tx") || name.contains("tpa_")));
    let plausible = underscored || name.starts_with(|c: char| c.is_ascii_lowercase());
    ((typical || (expected && plausible)) && !is_coalescing(name)).then_some(())?;
    at.skip(name.len() + usize::from(has_colon));
    let has_colon = has_colon || at.has(":");
    Some((queue.map_or_else(|| name.to_owned(), |q| excerpt(&format!("{name}[{q}]"))), has_colon))
}
