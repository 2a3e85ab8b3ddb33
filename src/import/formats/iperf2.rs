//! iperf 2, whose summary is a row that starts at 0 and ends last.

use std::collections::BTreeMap;

use super::Reader;
use super::iperf3::{label, row};
use super::iperf3_json::{NOT_TCP, ip_version, outside_model};
use crate::import::cursor::Cursor;
use crate::import::facts::Run;
use crate::import::sheet::Sheet;

#[derive(Default)]
pub struct Iperf2 {
    /// `None` until a line shows that this is iperf 2.
    run: Option<Run>,
    /// For each stream, and for `[SUM]`: the length and the rate of its longest row from 0.
    rows: BTreeMap<Option<u64>, (f64, f64)>,
    end: f64,
    is_udp: bool,
}

impl Reader for Iperf2 {
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        let is_servers = at.has("Server listening on TCP") || at.has("Server listening on UDP");
        if is_servers || at.has("Client connecting to") {
            self.finish(sheet);
            self.run = Some(Run { is_servers: Some(is_servers), ..Run::default() });
            return Some(());
        }
        if at.has("Connecting to host") || at.has("Accepted connection from") {
            self.finish(sheet);
            return None;
        }
        if self.run.is_some() && at.has("[ ID]") {
            return Some(());
        }
        let (stream, _) = label(at)?;
        if let Some(address) = at.attempt(connection) {
            if !self.rows.is_empty() {
                let is_servers = self.run.as_ref().and_then(|run| run.is_servers);
                self.finish(sheet);
                self.run = Some(Run { is_servers, ..Run::default() });
            }
            self.run.get_or_insert_default().ip = Some(ip_version(address));
            return Some(());
        }
        self.run.as_ref()?;
        let row = row(at, stream, sheet).filter(|row| row.received.is_none())?;
        self.is_udp |= row.foreign.is_some();
        self.end = self.end.max(row.start + row.seconds);
        if row.start == 0.0 {
            sheet.records += 1;
            self.rows.insert(stream, (row.seconds, row.bits_per_second));
        }
        Some(())
    }

    fn finish(&mut self, sheet: &mut Sheet) {
        let Self { run: Some(run), rows, end, is_udp } = std::mem::take(self) else { return };
        let streams = Vec::from_iter(rows.iter().filter_map(|(id, row)| id.and(Some(*row))));
        let sum = streams.iter().copied().reduce(|a, b| (a.0.max(b.0), a.1 + b.1));
        match rows.get(&None).copied().or(sum) {
            _ if is_udp => outside_model(NOT_TCP, sheet),
            Some((seconds, rate)) if seconds >= end && seconds * rate > 0.0 => {
                let streams = Some(streams.len() as u64).filter(|count| *count > 0);
                let (file, seconds) = (sheet.file.clone(), Some(seconds));
                let mut run = Run { file, tool: "iperf", streams, seconds, ..run };
                run.set_rate(rate);
                sheet.facts.runs.push(run);
            }
            _ if end > 0.0 => {
                sheet.warn("an iperf run has no row for its whole length, and is left out")
            }
            _ => {}
        }
    }
}

/// `local 192.0.2.1 port 40112 connected with`, where iperf3 says `to`.
fn connection<'a>(at: &mut Cursor<'a>) -> Option<&'a str> {
    at.phrase("local")?;
    let address = at.take_any()?;
    at.phrase("port")?;
    at.take_any()?;
    at.phrase("connected with").map(|()| address)
}
