//! What iperf3 prints without `-J`.

use super::iperf3_command::{self, TIMESTAMPS};
use super::iperf3_json::{BOTH_WAYS, NOT_TCP, ip_version, outside_model};
use super::{Format, Reader};
use crate::import::clean::excerpt;
use crate::import::cursor::Cursor;
use crate::import::facts::Run;
use crate::import::number::{decimal, integer, is_digits, percent};
use crate::import::sheet::Sheet;

/// Of processes that print at once, and of one's streams.
const TITLES_MAX: usize = 256;
const STREAMS_MAX: usize = 1024;
/// How far the rounded rates of all streams may be from their rounded sum.
const ROUNDING: f64 = 0.01;

#[derive(Default)]
pub struct Iperf3 {
    /// One for each title, since processes that share a terminal mix their lines.
    reports: Vec<Report>,
}

#[derive(Default)]
struct Report {
    run: Run,
    connections: u64,
    /// The receivers' rows so far. `[SUM]` replaces them, and is never added to them.
    streams: Vec<(u64, f64)>,
    summed: bool,
    has_rows: bool,
    has_summary: bool,
    /// Why the run is not one that rxsim models.
    foreign: Option<&'static str>,
}

pub struct Row {
    /// `None` for `[SUM]`.
    stream: Option<u64>,
    pub start: f64,
    pub seconds: f64,
    pub bits_per_second: f64,
    retransmits: Option<u64>,
    /// `None` for one interval of the run.
    pub received: Option<bool>,
    pub foreign: Option<&'static str>,
}

impl Reader for Iperf3 {
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        if let Some(run) = at.attempt(|at| iperf3_command::read(at, sheet)) {
            let report = self.report(run.title.as_deref(), sheet);
            report.close(sheet);
            report.run = run;
            return Some(());
        }
        let mut ahead = *at;
        let title = ahead.take(|word| word.strip_suffix(':'));
        let title = title.filter(|_| at.starts_line() && !ahead.starts_line());
        let is_known = self.reports.iter().any(|one| one.run.title.as_deref() == title);
        let starts_well = ahead.word().starts_with('[') || ahead.word() == "Connecting";
        let title = title.filter(|_| is_known || starts_well);
        if title.is_some() {
            *at = ahead;
        }
        (at.word().starts_with(['[', 'A', 'C', 'S', 'T']) || at.word() == "snd_tcp_congestion")
            .then_some(())?;
        let report = self.report(title, sheet);
        at.attempt(|at| report.heading(at, sheet)).or_else(|| report.row(at, sheet))
    }

    fn finish(&mut self, sheet: &mut Sheet) {
        self.reports.drain(..).for_each(|mut report| report.close(sheet));
    }
}

impl Iperf3 {
    fn report(&mut self, title: Option<&str>, sheet: &mut Sheet) -> &mut Report {
        let title = title.map(excerpt);
        let known = self.reports.iter().position(|one| one.run.title == title);
        let index = known.unwrap_or_else(|| {
            if self.reports.len() == TITLES_MAX {
                self.finish(sheet);
            }
            self.reports.push(Report { run: Run { title, ..Run::default() }, ..Report::default() });
            self.reports.len() - 1
        });
        &mut self.reports[index]
    }
}

impl Report {
    /// The lines around the table, most of which need `-V`.
    fn heading(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        let is_servers = at.has("Accepted connection from");
        if is_servers || at.has("Connecting to host") {
            if self.has_rows {
                self.close(sheet);
            }
            self.run.is_servers = Some(is_servers);
        } else if at.has("[ ID]") || at.has("[ ID][Role]") {
            if self.has_summary {
                self.close(sheet);
            }
        } else if at.has("CPU Utilization:") {
            self.cpu(at)?;
        } else if at.has("TCP MSS:") {
            let mss = at.take(integer)?;
            let mss = if at.has("(default)") { mss } else { mss.saturating_sub(TIMESTAMPS) };
            self.run.mss = Some(mss).filter(|mss| *mss > 0);
        } else if at.has("Target Bitrate:") {
            let rate = at.take(decimal).filter(|rate| *rate > 0.0);
            self.run.paced_bits_per_second =
                iperf3_command::least(self.run.paced_bits_per_second, rate);
        } else if at.has("Starting Test: protocol:") {
            self.foreign = self.foreign.or((at.take_any()? != "TCP,").then_some(NOT_TCP));
            self.run.streams = Some(at.take(integer)?);
            at.phrase("streams,")?;
            self.run.read_size = at.take(integer);
        } else if at.has("snd_tcp_congestion") {
            self.run.congestion = at.take_any().map(excerpt);
        } else {
            label(at)?;
            at.phrase("local")?;
            let address = at.take_any()?;
            at.phrase("port")?;
            self.run.ip = Some(ip_version(address));
            self.connections += 1;
        }
        Some(())
    }

    fn row(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        let (stream, is_both_ways) = label(at)?;
        let Some(row) = at.attempt(|at| row(at, stream, sheet)) else {
            if at.word().contains('-') && at.word().starts_with(|c: char| c.is_ascii_digit()) {
                sheet.warn("a row of iperf3 is damaged, and is left out");
            }
            return None;
        };
        let is_known = |id| self.summed || self.streams.iter().any(|(known, _)| *known == id);
        let is_another = row.received.is_none()
            || row.stream.is_some_and(is_known)
            || !sheet.is_active(Format::Iperf3)
            || self.streams.len() > STREAMS_MAX;
        if self.has_summary && is_another {
            self.close(sheet);
        }
        self.has_rows = true;
        self.has_summary |= row.received.is_some();
        self.foreign = self.foreign.or(row.foreign).or(is_both_ways.then_some(BOTH_WAYS));
        match row.received {
            Some(true) => {
                self.summed |= row.stream.is_none();
                self.streams.extend(row.stream.map(|id| (id, row.bits_per_second)));
                self.run.set_rate(row.bits_per_second);
                self.run.seconds = Some(row.seconds).filter(|seconds| *seconds > 0.0);
            }
            Some(false) => self.run.retransmits = row.retransmits,
            None => {}
        }
        Some(())
    }

    fn close(&mut self, sheet: &mut Sheet) {
        let next = Self {
            run: Run { title: self.run.title.clone(), ..Run::default() },
            ..Self::default()
        };
        let Self { run, connections, streams, summed, has_rows, foreign, .. } =
            std::mem::replace(self, next);
        let stated = Some(connections).filter(|count| *count > 0).max(run.streams);
        let rate = run.bits_per_second.filter(|rate| *rate > 0.0);
        if let Some(reason) = foreign {
            outside_model(reason, sheet);
        } else if !summed && !streams.is_empty() && (streams.len() > 1 || stated > Some(1)) {
            sheet.warn("iperf3's summary has several streams and no [SUM] row, and is left out");
        } else if let Some(rate) = rate {
            // Rows of single streams are often left out above a sum.
            let listed: f64 = streams.iter().map(|(_, rate)| rate).sum();
            let is_whole = (listed - rate).abs() <= ROUNDING * rate;
            let streams = is_whole.then_some(streams.len() as u64).or(stated);
            if streams.is_none() {
                sheet.warn("iperf3's [SUM] is of more streams than are shown, so it gives no number of flows");
            }
            sheet.records += 1;
            sheet.facts.runs.push(Run { file: sheet.file.clone(), tool: "iperf3", streams, ..run });
        } else if has_rows {
            sheet.warn("an iperf3 run has no `receiver` row with a rate, and is left out; include its summary");
        }
    }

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

/// `[  5]` or `[SUM]`, and whether a role such as `[TX-C]` follows.
pub fn label(at: &mut Cursor) -> Option<(Option<u64>, bool)> {
    at.word().starts_with('[').then(|| at.skip(1))?;
    let (id, role) = at.take(|word| word.split_once(']'))?;
    let stream = if id == "SUM" { None } else { Some(integer(id).filter(|_| is_digits(id))?) };
    (role.is_empty() || role.contains("X-")).then_some((stream, !role.is_empty()))
}

/// `0.00-10.00  sec  27.4 GBytes  23.5 Gbits/sec   12   sender`.
pub fn row(at: &mut Cursor, stream: Option<u64>, sheet: &mut Sheet) -> Option<Row> {
    let text = at.ahead(120);
    let (start, end) = at.take(|word| word.split_once('-'))?;
    // iperf 2 pads the end.
    let end = if end.is_empty() { at.take_any()? } else { end };
    at.phrase("sec")?;
    at.take(decimal)?;
    at.take_if(|word| word.ends_with("Bytes"))?;
    let rate = at.take(decimal)? * at.take(rate_unit)?;
    // UDP's jitter and lost datagrams.
    let is_udp = at.attempt(|at| at.take(decimal).and_then(|_| at.phrase("ms"))).is_some();
    while is_udp && let Some(word) = at.take_if(|it| it.contains('/') || it.ends_with("%)")) {
        if word.split_once('/').and_then(|(lost, _)| integer(lost)) > Some(0) {
            sheet.unread.doubt(text.lines().next().unwrap_or(text));
        }
    }
    let retransmits = at.take(integer);
    let role = at.take_if(|word| matches!(word, "sender" | "receiver"));
    Some(Row {
        stream,
        start: decimal(start)?,
        seconds: decimal(end)? - decimal(start)?,
        bits_per_second: rate.round(),
        retransmits,
        received: role.map(|role| role == "receiver"),
        foreign: is_udp.then_some(NOT_TCP),
    })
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
