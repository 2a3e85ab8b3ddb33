//! Which CPU takes the interrupts of each of the NIC's queues.

use std::collections::BTreeMap;

use super::drivers::tables;
use super::facts::Command;
use super::interfaces::Selection;
use super::warnings::Warnings;
use crate::warning::WarningCode;

/// The device and the queue that an interrupt's name stands for.
pub fn queue_of(name: &str) -> Option<(String, u64)> {
    let (own, slot) = name.split_once('@').unwrap_or((name, ""));
    let stem = own.trim_end_matches(|c: char| c.is_ascii_digit());
    let lower = stem.to_ascii_lowercase();
    let is_queue = tables(None).flat_map(|one| &one.interrupts).any(|mark| lower.ends_with(mark));
    // Many drivers only put a number after the interface's name.
    let is_numbered =
        |name: &str| name.starts_with("eth") || name.starts_with("en") && name.len() > 3;
    (is_queue
        || lower.strip_suffix('-').is_some_and(|name| is_numbered(name) && !name.contains('-')))
    .then_some((format!("{stem}*{slot}"), own[stem.len()..].parse().ok()?))
}

/// One queue's interrupts, between the snapshots or else since boot.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Irq {
    pub count: u64,
    /// The CPU that took most of them, and how many.
    pub cpu: u64,
    most: u64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Irqs {
    pub file: String,
    pub queues: BTreeMap<u64, Irq>,
    pub seconds: Option<f64>,
}

fn total(queues: &BTreeMap<u64, Irq>) -> f64 {
    queues.values().map(|irq| irq.count as f64).sum()
}

impl Irqs {
    pub(super) fn find(selection: &Selection, warnings: &mut Warnings) -> Option<Self> {
        let facts = selection.facts;
        let last = facts
            .counters
            .iter()
            .rfind(|one| one.owner.command == Command::Interrupts && selection.owns(&one.owner))?;
        let delta = facts.deltas.iter().find(|one| one.owner == last.owner);
        let mut devices: BTreeMap<String, BTreeMap<u64, Irq>> = BTreeMap::new();
        for (name, &count) in delta.map_or(&last.values, |delta| &delta.values) {
            let Some((name, cpu)) = name.trim_end_matches(']').rsplit_once('[') else { continue };
            let Some(((device, queue), cpu)) = queue_of(name).zip(cpu.parse().ok()) else {
                continue;
            };
            let irq = devices.entry(device).or_default().entry(queue).or_default();
            irq.count = irq.count.saturating_add(count);
            if count >= irq.most {
                (irq.cpu, irq.most) = (cpu, count);
            }
        }
        let slot = selection.get(Command::Driver, "bus_info", warnings);
        let slot = slot.and_then(|found| found.value.as_str());
        let is_named = |device: &str| {
            selection
                .interface()
                .is_some_and(|name| format!("-{device}").contains(&format!("-{name}-")))
                || slot.is_some_and(|slot| device.contains(slot))
        };
        let rank = |(name, queues): &(&String, &BTreeMap<u64, Irq>)| {
            (is_named(name), total(queues) as u64)
        };
        // Some drivers name their interrupts after themselves, as `mlx5_comp0` and `virtio1-input.0`.
        let family = selection.module(warnings).and_then(|module| module.split('_').next());
        let fits = |name: &str| is_named(name) || family.is_none_or(|one| name.starts_with(one));
        let fitting: Vec<_> = devices.iter().filter(|(name, _)| fits(name)).collect();
        let Some((device, queues)) = fitting.iter().copied().max_by_key(rank) else {
            let text = "/proc/interrupts is not used, since it lists no queue of this interface";
            warnings.add(WarningCode::InputUnused, text);
            return None;
        };
        if fitting.len() > 1 && !is_named(device) {
            let text = format!("/proc/interrupts lists several NICs; using the busiest, {device}");
            warnings.add(WarningCode::Assumed, text);
        }
        let seconds = delta.and_then(|delta| delta.seconds);
        Some(Self { file: last.file.clone(), queues: queues.clone(), seconds })
    }

    pub fn per_second(&self) -> Option<f64> {
        Some(total(&self.queues) / self.seconds?)
    }

    /// The CPU with the most busy queues, and their number.
    pub fn most_shared(&self) -> Option<(u64, usize)> {
        let least = total(&self.queues) / self.queues.len() as f64 / 10.0;
        let mut cpus: BTreeMap<u64, usize> = BTreeMap::new();
        for irq in self.queues.values().filter(|irq| irq.count as f64 > least) {
            *cpus.entry(irq.cpu).or_default() += 1;
        }
        cpus.into_iter().max_by_key(|(_, queues)| *queues)
    }
}
