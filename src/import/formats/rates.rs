//! Counters that come as rates: `sar -n`, and `ethtool_stats.pl`.

use std::collections::BTreeMap;

use super::mpstat::label;
use super::prompt::interface_name;
use super::{Format, Reader};
use crate::import::clean::excerpt;
use crate::import::cursor::Cursor;
use crate::import::facts::{Command, Counts, Owner};
use crate::import::number::{decimal, fraction};
use crate::import::sheet::Sheet;

/// sar's columns: whose counter each is, its name there, and what one of the column's units is in it.
type Column = (&'static str, Command, &'static str, f64);
const COLUMNS: &[Column] = &[
    ("rxpck/s", Command::NetDev, "rx_packets", 1.0),
    ("rxkB/s", Command::NetDev, "rx_bytes", 1024.0),
    ("rxerr/s", Command::NetDev, "rx_errors", 1.0),
    ("rxdrop/s", Command::NetDev, "rx_dropped", 1.0),
    ("rxfram/s", Command::NetDev, "rx_frame", 1.0),
    ("rxfifo/s", Command::NetDev, "rx_fifo", 1.0),
    ("txerr/s", Command::NetDev, "tx_errors", 1.0),
    ("txdrop/s", Command::NetDev, "tx_dropped", 1.0),
    ("total/s", Command::Softnet, "processed", 1.0),
    ("dropd/s", Command::Softnet, "dropped", 1.0),
    ("squeezd/s", Command::Softnet, "time_squeeze", 1.0),
    ("idgm/s", Command::Nstat, "UdpInDatagrams", 1.0),
    ("idgmerr/s", Command::Nstat, "UdpInErrors", 1.0),
    ("iseg/s", Command::Nstat, "TcpInSegs", 1.0),
    ("retrans/s", Command::Nstat, "TcpRetransSegs", 1.0),
    ("retrseg/s", Command::Nstat, "TcpRetransSegs", 1.0),
    ("isegerr/s", Command::Nstat, "TcpInErrs", 1.0),
    ("idisc/s", Command::Nstat, "IpInDiscards", 1.0),
    ("asmf/s", Command::Nstat, "IpReasmFails", 1.0),
];
const COLUMNS_MAX: usize = 32;

/// For each counter, the sum of its rates and their number.
type Sums = BTreeMap<String, (f64, u32)>;

#[derive(Default)]
pub struct Rates {
    columns: Vec<Option<&'static Column>>,
    /// Whether a row starts with an interface or a CPU.
    has_subject: bool,
    sums: BTreeMap<(Owner, &'static str), Sums>,
}

impl Reader for Rates {
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        if at.word().starts_with("Ethtool(") {
            return self.ethtool_stats(at, sheet);
        }
        label(at);
        at.attempt(|at| self.heading(at)).or_else(|| self.row(at, sheet))
    }

    fn finish(&mut self, sheet: &mut Sheet) {
        for ((owner, tool), sums) in std::mem::take(&mut self.sums) {
            // The row of all CPUs stands for them only where they are not listed.
            let has_cpus = sums.keys().any(|name| name.ends_with(']') && !name.ends_with("[all]"));
            let own = sums.into_iter().filter(|(name, _)| !(has_cpus && name.ends_with("[all]")));
            let means =
                own.map(|(name, (sum, count))| (name, (sum / f64::from(count)).ceil() as u64));
            let index = sheet.snapshot(Owner { is_rate: true, ..owner }, Counts::from_iter(means));
            sheet.facts.counters[index].tool = tool;
        }
    }
}

impl Rates {
    fn add(&mut self, owner: (Owner, &'static str), name: String, rate: f64, sheet: &mut Sheet) {
        let (sum, count) = self.sums.entry(owner).or_default().entry(name).or_default();
        sheet.records += usize::from(*count == 0);
        (*sum, *count) = (*sum + rate, count.saturating_add(1));
    }

    /// `Ethtool(eth0    ) stat: 640000 ( 640,000) <= rx_out_of_buffer /sec`.
    fn ethtool_stats(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        let interface = interface_name(&at.take_any()?["Ethtool(".len()..])?;
        at.has(")");
        at.phrase("stat:")?;
        let rate = at.take(decimal)?;
        (0..3).find_map(|_| at.take_any().filter(|word| *word == "<="))?;
        let words = std::iter::from_fn(|| at.take_if(|word| word != "/sec")).take(8);
        let name = excerpt(&Vec::from_iter(words).join(" "));
        at.phrase("/sec")?;
        let owner = Owner::new(Command::Statistics, Some(interface));
        self.add((owner, "ethtool_stats.pl"), name, rate, sheet);
        Some(())
    }

    fn heading(&mut self, at: &mut Cursor) -> Option<()> {
        let has_subject = at.has("IFACE") || at.has("CPU");
        let is_column = |word: &str| word.ends_with("/s") || ["%ifutil", "blg_len"].contains(&word);
        let names = std::iter::from_fn(|| at.take_if(is_column)).take(COLUMNS_MAX);
        let columns = Vec::from_iter(names.map(|name| COLUMNS.iter().find(|one| one.0 == name)));
        (columns.len() > 1 && columns.iter().any(Option::is_some)).then_some(())?;
        (self.columns, self.has_subject) = (columns, has_subject);
        Some(())
    }

    fn row(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        (sheet.is_active(Format::Rates) && !self.columns.is_empty()).then_some(())?;
        let subject = if self.has_subject { Some(at.take(interface_name)?) } else { None };
        let value = |column: &Option<_>| at.take(if column.is_some() { fraction } else { decimal });
        let values = self.columns.iter().map(value).collect::<Option<Vec<f64>>>()?;
        for (column, value) in self.columns.clone().into_iter().zip(values) {
            let Some(&(_, command, name, unit)) = column else { continue };
            let (interface, name) = match (command, &subject) {
                (Command::Softnet, Some(cpu)) => (None, format!("{name}[{cpu}]")),
                _ => (subject.clone(), name.to_owned()),
            };
            self.add((Owner::new(command, interface), "sar"), name, value * unit, sheet);
        }
        Some(())
    }
}
