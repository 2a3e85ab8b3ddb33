//! The summary that iperf3 prints without `-J`.

use super::{Format, Reader};
use crate::import::cursor::Cursor;
use crate::import::facts::Run;
use crate::import::number::{decimal, integer, is_digits, percent};
use crate::import::sheet::Sheet;

#[derive(Default)]
pub struct Iperf3 {
    run: Run,
    /// The receivers' rows so far. `[SUM]` replaces them, and is never added to them.
    streams: Vec<u64>,
    summed: bool,
}

struct Row {
    /// `None` for `[SUM]`.
    stream: Option<u64>,
    seconds: f64,
    bits_per_second: f64,
    retransmits: Option<u64>,
    received: bool,
}

impl Reader for Iperf3 {
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        if at.has("[ ID]") {
            self.finish(sheet);
            return Some(());
        }
        if at.has("CPU Utilization:") {
            return self.cpu(at);
        }
        let row = row(at)?;
        let repeats = row.stream.is_some_and(|id| self.summed || self.streams.contains(&id));
        if repeats || !sheet.is_active(Format::Iperf3) || self.streams.len() > 1024 {
            self.finish(sheet);
        }
        if row.received {
            self.summed |= row.stream.is_none();
            self.streams.extend(row.stream);
            self.run.set_rate(row.bits_per_second);
            self.run.seconds = Some(row.seconds).filter(|seconds| *seconds > 0.0);
        } else {
            self.run.retransmits = row.retransmits;
        }
        Some(())
    }

    fn finish(&mut self, sheet: &mut Sheet) {
        let Self { run, streams, summed } = std::mem::take(self);
        if streams.len() > 1 && !summed {
            sheet.warn("iperf3's summary has several streams and no [SUM] row, and is left out");
        } else if run.bits_per_second.is_some_and(|rate| rate > 0.0) {
            // Rows of single streams are often left out above a sum.
            let streams = (!summed).then_some(1);
            sheet.records += 1;
            sheet.facts.runs.push(Run { file: sheet.file.clone(), tool: "iperf3", streams, ..run });
        }
    }
}

impl Iperf3 {
    /// `local/sender 75.4% (0.7%u/74.7%s), remote/receiver 64.3% (0.7%u/63.5%s)`.
    fn cpu(&mut self, at: &mut Cursor) -> Option<()> {
        while let Some(side) = at.take_if(|w| w.starts_with("local/") || w.starts_with("remote/")) {
            let used = Some(at.take(percent)?).filter(|used| *used > 0.0);
            at.take_if(|word| word.starts_with('('));
            if side.ends_with("/receiver") {
                self.run.receiver_cpu_pct = used;
            } else {
                self.run.sender_cpu_pct = used;
            }
        }
        Some(())
    }
}

/// `[  5]   0.00-10.00  sec  27.4 GBytes  23.5 Gbits/sec   12   sender`.
fn row(at: &mut Cursor) -> Option<Row> {
    at.word().starts_with('[').then_some(())?;
    let stream = if at.has("[SUM]") {
        None
    } else {
        at.skip(1);
        Some(at.take(|word| integer(word.strip_suffix(']').filter(|id| is_digits(id))?))?)
    };
    let (start, end) = at.take(|word| word.split_once('-'))?;
    at.phrase("sec")?;
    at.take(decimal)?;
    at.take_if(|word| word.ends_with("Bytes"))?;
    let rate = at.take(decimal)? * at.take(rate_unit)?;
    let retransmits = at.take(integer);
    let received = at.take_if(|word| matches!(word, "sender" | "receiver"))? == "receiver";
    let seconds = decimal(end)? - decimal(start)?;
    Some(Row { stream, seconds, bits_per_second: rate.round(), retransmits, received })
}

/// iperf3's bits are decimal and its bytes binary.
fn rate_unit(word: &str) -> Option<f64> {
    let (prefix, bits, step) = match word.strip_suffix("bits/sec") {
        Some(prefix) => (prefix, 1.0, 1000f64),
        None => (word.strip_suffix("Bytes/sec")?, 8.0, 1024.0),
    };
    let power = ["", "K", "M", "G", "T"].iter().position(|letter| *letter == prefix)?;
    Some(bits * step.powi(power as i32))
}
