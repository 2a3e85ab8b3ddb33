//! kperf's client, which reports on the source and then on the target, with a row for each connection.

use std::collections::BTreeMap;

use super::Reader;
use crate::import::cursor::Cursor;
use crate::import::facts::{CpuUse, Run};
use crate::import::number::{decimal, integer, percent, ratio, tidy};
use crate::import::sheet::Sheet;
use crate::warning::WarningCode;

/// kperf's labels, and mpstat's names for the same.
const SHARES: [(&str, &str); 6] = [
    ("usr:", "usr"),
    ("sys:", "sys"),
    ("idle:", "idle"),
    ("iow:", "iowait"),
    ("irq:", "irq"),
    ("sirq:", "soft"),
];

/// Traffic the other way is worth a warning from this share on.
const BOTH_WAYS: f64 = 0.05;

/// One end, summed over the connections.
#[derive(Default)]
struct End {
    /// How many rows gave a rate: received, and sent.
    rows: [u64; 2],
    sent_gbps: Option<f64>,
    received_gbps: Option<f64>,
    seconds: Option<f64>,
    retransmits: Option<u64>,
    has_tcp_rows: bool,
    rtts_us: Vec<f64>,
    cpus: BTreeMap<u32, CpuUse>,
}

impl End {
    fn shown(&self) -> u64 {
        self.rows[0].max(self.rows[1])
    }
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
            if self.ends[end].shown() >= self.connections.max(1) {
                self.finish(sheet);
            }
            self.current = Some(end);
        } else if let Some((sent, gbps, seconds)) = at.attempt(rate) {
            let end = self.end(sheet)?;
            let total = if sent { &mut end.sent_gbps } else { &mut end.received_gbps };
            *total = Some(tidy(total.unwrap_or(0.0) + gbps));
            end.seconds = seconds.or(end.seconds);
            end.rows[usize::from(sent)] += 1;
        } else if at.has("TCP retrans reord rtt rttvar d_ce snd_wnd cwnd") {
            let end = self.end(sheet)?;
            end.has_tcp_rows = true;
            while let Some((retransmits, rtt)) = at.attempt(tcp) {
                end.retransmits = Some(end.retransmits.unwrap_or(0).saturating_add(retransmits));
                end.rtts_us.push(rtt as f64);
            }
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
        let reports = source.shown().max(target.shown());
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
        let received = receiver.received_gbps.filter(|_| receiver.rows[0] == reports);
        let Some(rate) = received.or(sender.sent_gbps.filter(|_| sender.rows[1] == reports)) else {
            if reports > 0 {
                sheet.warn("kperf's rows are cut off, and the run is left out");
            }
            return;
        };
        if forward.min(backward) > BOTH_WAYS * rate {
            let text = format!(
                "kperf also carried {} Gbit/s the other way, which is not used",
                forward.min(backward)
            );
            sheet.warnings.add(WarningCode::InputUnused, text);
        }
        let rtts = &sender.rtts_us;
        let is_whole = rtts.len() as u64 == reports;
        if sender.has_tcp_rows && !is_whole {
            sheet.warn(
                "kperf's TCP rows are damaged or cut off, so its retransmissions are left out",
            );
        }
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
            streams: (connections > 0 || reports > 1).then_some(reports),
            retransmits: sender.retransmits.filter(|_| is_whole),
            rtt_us: ratio(rtts.iter().sum(), rtts.len() as f64),
            min_rtt_us: rtts.iter().copied().reduce(f64::min).filter(|rtt| *rtt > 0.0),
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

/// The retransmissions and the RTT, from a row of seven numbers after the log's prefix.
fn tcp(at: &mut Cursor) -> Option<(u64, u64)> {
    for _ in 0..3 {
        at.take_if(|word| word.ends_with(':') || word.len() == 1 && integer(word).is_none());
    }
    let row: Vec<u64> = (0..7).map(|_| at.take(integer)).collect::<Option<_>>()?;
    Some((row[0], row[2]))
}

/// `net CPU 3: usr: 0.10% sys: 0.20% idle:60.00% ...`.
fn cpu(at: &mut Cursor) -> Option<(u32, CpuUse)> {
    // Without `--pin-off`, one row stands for both.
    at.take_if(|word| matches!(word, "net" | "app"));
    at.word().starts_with("CPU").then(|| at.skip(3))?;
    let cpu = at.take(|word| word.strip_suffix(':')?.parse().ok())?;
    let mut shares = BTreeMap::new();
    for (label, name) in SHARES {
        at.phrase(label)?;
        shares.insert(name, at.take(percent)?);
    }
    Some((cpu, CpuUse::new(Some(cpu), shares)))
}
