//! kperf's client, which reports on the source and then on the target of each connection.

use std::collections::BTreeMap;

use super::Reader;
use crate::import::cursor::Cursor;
use crate::import::facts::{CpuUse, Run};
use crate::import::number::{decimal, integer, percent, tidy};
use crate::import::sheet::Sheet;

/// kperf's labels, and mpstat's names for the same.
const SHARES: [(&str, &str); 6] = [
    ("usr:", "usr"),
    ("sys:", "sys"),
    ("idle:", "idle"),
    ("iow:", "iowait"),
    ("irq:", "irq"),
    ("sirq:", "soft"),
];

/// One end, summed over the connections.
#[derive(Default)]
struct End {
    headings: u64,
    sent_gbps: Option<f64>,
    received_gbps: Option<f64>,
    seconds: Option<f64>,
    retransmits: Option<u64>,
    rtt_us: Option<f64>,
    cpus: BTreeMap<u32, CpuUse>,
}

#[derive(Default)]
pub struct Kperf {
    /// The source and the target.
    ends: [End; 2],
    current: Option<usize>,
    /// `Connected` lines, which say how many reports belong to one run.
    connections: u64,
}

impl Reader for Kperf {
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        if at.has("Connected") {
            at.take_if(|word| word.ends_with(":cpu"))?;
            if self.current.is_some() {
                self.finish(sheet);
            }
            self.connections += 1;
        } else if let Some(end) = ["== Source", "== Target"].iter().position(|one| at.has(one)) {
            if self.ends[end].headings >= self.connections.max(1) {
                self.finish(sheet);
            }
            self.ends[end].headings += 1;
            self.current = Some(end);
        } else if let Some((sent, gbps, seconds)) = at.attempt(rate) {
            let end = self.end(sheet)?;
            let total = if sent { &mut end.sent_gbps } else { &mut end.received_gbps };
            *total = Some(tidy(total.unwrap_or(0.0) + gbps));
            end.seconds = seconds.or(end.seconds);
        } else if let Some((retransmits, rtt)) = at.attempt(tcp) {
            let end = self.end(sheet)?;
            end.retransmits = Some(end.retransmits.unwrap_or(0).saturating_add(retransmits));
            end.rtt_us = Some(rtt as f64);
        } else {
            let (cpu, row) = cpu(at)?;
            // Both rows show the same CPU when the application shares the interrupt's.
            self.end(sheet)?.cpus.insert(cpu, row);
            sheet.records += 1;
        }
        Some(())
    }

    fn finish(&mut self, sheet: &mut Sheet) {
        let Self { ends: [source, target], connections, .. } = std::mem::take(self);
        let reports = source.headings.max(target.headings);
        if reports < connections && reports > 0 {
            return sheet.warn(format!(
                "kperf made {connections} connections and {reports} are shown; the run is left out"
            ));
        }
        let gbps = |rate: Option<f64>| rate.unwrap_or(0.0);
        let forward = gbps(source.sent_gbps).max(gbps(target.received_gbps));
        let backward = gbps(source.received_gbps).max(gbps(target.sent_gbps));
        let (sender, receiver) =
            if backward > forward { (target, source) } else { (source, target) };
        let whole = |end: &End, rate: Option<f64>| rate.filter(|_| end.headings == reports);
        let received = whole(&receiver, receiver.received_gbps);
        let Some(rate) = received.or(whole(&sender, sender.sent_gbps)) else { return };
        if receiver.cpus.is_empty() && !sender.cpus.is_empty() {
            sheet.warn("kperf's CPU rows are the sender's; the receiver's half is missing");
        }
        sheet.records += 1;
        sheet.facts.runs.push(Run {
            file: sheet.file.clone(),
            tool: "kperf",
            throughput_gbps: Some(rate),
            bits_per_second: Some((rate * 1e9).round()),
            seconds: if received.is_some() { receiver.seconds } else { sender.seconds },
            streams: (connections > 0).then_some(connections),
            retransmits: sender.retransmits,
            rtt_us: sender.rtt_us,
            receiver_cpus: receiver.cpus.into_values().collect(),
            sender_cpus: sender.cpus.into_values().collect(),
            ..Run::default()
        });
    }
}

impl Kperf {
    fn end(&mut self, sheet: &mut Sheet) -> Option<&mut End> {
        if self.current.is_none() {
            sheet.warn("kperf's rows need the `== Source` or `== Target` line above them");
        }
        Some(&mut self.ends[self.current?])
    }
}

/// `Tx 41.250 Gbps (51562500000 bytes in 10000000 usec)`. kperf leaves no space before 100 or more.
fn rate(at: &mut Cursor) -> Option<(bool, f64, Option<f64>)> {
    let sent = at.word().starts_with("Tx");
    (sent || at.word().starts_with("Rx")).then(|| at.skip(2))?;
    let gbps = at.take(decimal)?;
    at.phrase("Gbps")?;
    at.take_if(|word| word.starts_with('('))?;
    at.phrase("bytes in")?;
    let micros = at.take(integer)?;
    at.phrase("usec)")?;
    Some((sent, gbps, (micros > 0).then_some(micros as f64 / 1e6)))
}

/// The retransmissions and the RTT, from the row under their names.
fn tcp(at: &mut Cursor) -> Option<(u64, u64)> {
    at.phrase("TCP retrans reord rtt")?;
    for _ in 0..8 {
        at.take_if(|word| integer(word).is_none());
    }
    let retransmits = at.take(integer)?;
    at.take(integer)?;
    Some((retransmits, at.take(integer)?))
}

/// `net CPU 3: usr: 0.10% sys: 0.20% idle:60.00% ...`.
fn cpu(at: &mut Cursor) -> Option<(u32, CpuUse)> {
    at.take_if(|word| matches!(word, "net" | "app"))?;
    at.word().starts_with("CPU").then(|| at.skip(3))?;
    let cpu = at.take(|word| word.strip_suffix(':')?.parse().ok())?;
    let mut shares = BTreeMap::new();
    for (label, name) in SHARES {
        at.phrase(label)?;
        shares.insert(name, at.take(percent)?);
    }
    Some((cpu, CpuUse::new(Some(cpu), shares)))
}
