//! Messages of the kernel, and states that lspci, cpupower and a cgroup's files show.

use super::Reader;
use crate::import::cursor::Cursor;
use crate::import::facts::{Command, Counts};
use crate::import::number::integer;
use crate::import::sheet::Sheet;

/// The words, and the name under which `scenarios/drivers/common/import.toml` has them.
const PHRASES: &[(&str, &str)] = &[
    ("table full, dropping packet", "conntrack table full"),
    ("Possible SYN flooding", "possible SYN flooding"),
    ("possible SYN flooding", "possible SYN flooding"),
    ("page allocation failure", "page allocation failure"),
    ("Unable to allocate memory on node", "page allocation failure"),
    ("out of memory -- consider tuning tcp_mem", "TCP out of memory"),
    ("Memory cgroup out of memory", "cgroup out of memory"),
    ("DMAR: [DMA Write", "IOMMU fault"),
    ("DMAR: [DMA Read", "IOMMU fault"),
    ("DMAR:[DMA Write", "IOMMU fault"),
    ("DMAR:[DMA Read", "IOMMU fault"),
    ("Event logged [IO_PAGE_FAULT", "IOMMU fault"),
    ("Unhandled context fault", "IOMMU fault"),
    ("available PCIe bandwidth, limited by", "a slow PCIe slot"),
    ("(downgraded)", "a slow PCIe slot"),
    ("ASPM L1 Enabled", "ASPM enabled"),
    ("ASPM L0s Enabled", "ASPM enabled"),
    ("ASPM L0s L1 Enabled", "ASPM enabled"),
    ("[powersave]", "ASPM enabled"),
    ("[powersupersave]", "ASPM enabled"),
    ("governor \"powersave", "the governor powersave"),
    ("governor \"ondemand", "the governor ondemand"),
    ("Current active profile: powersave", "the governor powersave"),
];

#[derive(Default)]
pub struct Log {
    counts: Counts,
}

impl Reader for Log {
    fn read(&mut self, at: &mut Cursor, _: &mut Sheet) -> Option<()> {
        let said = PHRASES.iter().find(|(words, _)| at.says(words)).map(|(_, name)| (*name, 1));
        let (name, count) = said.or_else(|| at.attempt(governor)).or_else(|| memory_events(at))?;
        let sum = self.counts.entry(name.to_owned()).or_default();
        *sum = sum.saturating_add(count);
        Some(())
    }

    fn finish(&mut self, sheet: &mut Sheet) {
        if !self.counts.is_empty() {
            sheet.host_snapshot(Command::Log, std::mem::take(&mut self.counts));
        }
    }
}

/// What `cat` or `grep` prints of `scaling_governor`.
fn governor(at: &mut Cursor) -> Option<(&'static str, u64)> {
    let word = at.take_if(|word| word.starts_with('/'))?;
    let value =
        word.split_once("/scaling_governor")?.1.strip_prefix(':').or_else(|| at.take_any())?;
    (value == "powersave").then_some(("the governor powersave", 1))
}

/// The times that a cgroup has reached `memory.high` or `memory.max`, or has held its sockets back.
fn memory_events(at: &mut Cursor) -> Option<(&'static str, u64)> {
    let mut field = |name| at.attempt(|at| at.phrase(name).and_then(|()| at.take(integer)));
    let count = match field("low") {
        Some(_) => field("high")?.saturating_add(field("max")?),
        None => field("sock_throttled")?,
    };
    Some(("memory.events", count))
}
