//! `iperf3 -J` and `--json-stream`, from the client or the server.

use serde_json::Value;

use super::iperf3_command::{TIMESTAMPS, least, skips_copy};
use super::loose_json::Object;
use crate::import::clean::excerpt;
use crate::import::facts::Run;
use crate::import::sheet::Sheet;

/// In the order that iperf3 writes them, which `jq -S` does not keep.
const KEYS: [&str; 17] = [
    "connected",
    "connecting_to",
    "accepted_connection",
    "tcp_mss_default",
    "tcp_mss",
    "target_bitrate",
    "fq_rate",
    "sock_bufsize",
    "test_start",
    "fqrate",
    "min_rtt",
    "mean_rtt",
    "sum_sent",
    "sum_received",
    "cpu_utilization_percent",
    "sender_tcp_congestion",
    "title",
];
pub const NOT_TCP: &str = "is not TCP but UDP or SCTP";
pub const BOTH_WAYS: &str = "sends both ways (--bidir)";

pub fn outside_model(reason: &str, sheet: &mut Sheet) {
    sheet.warn(format!("an iperf3 run that {reason} is outside the model"));
}

/// The report being read. Its parts may arrive as separate fragments.
#[derive(Default)]
pub struct Iperf3Json {
    run: Run,
    started: bool,
    failed: bool,
    is_client: Option<bool>,
    reverse: Option<bool>,
    /// `sum_sent.sender`, which tells the side when the start is missing.
    says_sender: Option<bool>,
    /// Why the run is not one that rxsim models.
    foreign: Option<&'static str>,
    /// The CPU use of the host that wrote the report, and of the other.
    cpu: [Option<f64>; 2],
    rtts: Vec<f64>,
    /// That of the next report.
    title: Option<String>,
}

impl Iperf3Json {
    /// Looks at one object's own keys. The caller goes on to those inside it.
    pub fn read(&mut self, object: &Object, sheet: &mut Sheet) {
        for (key, value) in KEYS.into_iter().filter_map(|key| Some((key, object.get(key)?))) {
            match key {
                "connected" if value.is_array() => {
                    let title = self.title.take();
                    self.close(sheet);
                    (self.started, self.run.title) = (true, title);
                    self.run.ip = value[0]["remote_host"].as_str().map(ip_version);
                }
                "connecting_to" => self.is_client = Some(true),
                "accepted_connection" => self.is_client = Some(false),
                "tcp_mss_default" => self.run.mss = value.as_u64().filter(|n| *n > 0),
                "tcp_mss" => self.run.mss = value.as_u64().and_then(|n| n.checked_sub(TIMESTAMPS)),
                "target_bitrate" | "fq_rate" | "fqrate" => {
                    self.run.paced_bits_per_second =
                        least(self.run.paced_bits_per_second, positive(value));
                }
                "sock_bufsize" => {
                    // The kernel doubles what is asked for.
                    let asked = value.as_u64().filter(|size| *size > 0);
                    let actual = object.get("rcvbuf_actual").and_then(Value::as_u64);
                    self.run.socket_buffer =
                        asked.map(|size| actual.unwrap_or(size.saturating_mul(2)));
                }
                "min_rtt" => self.run.min_rtt_us = least(self.run.min_rtt_us, positive(value)),
                "sender_tcp_congestion" => self.run.congestion = value.as_str().map(excerpt),
                // It comes before the parts that would end the report before this one.
                "title" if object.contains_key("start") => self.title = value.as_str().map(excerpt),
                "test_start" => self.test_start(value, sheet),
                "mean_rtt" => self.rtts.extend(positive(value).filter(|_| self.rtts.len() < 4096)),
                "sum_sent" => {
                    if self.run.bits_per_second.is_some() {
                        self.close(sheet);
                    }
                    self.says_sender = value["sender"].as_bool();
                    self.run.retransmits = value["retransmits"].as_u64();
                }
                "sum_received" => {
                    if self.run.bits_per_second.is_some() {
                        self.close(sheet);
                    }
                    self.started = true;
                    // The side that only sent reports zero for what it was not told.
                    if let Some(rate) = positive(&value["bits_per_second"]) {
                        self.run.set_rate(rate);
                    }
                    self.run.seconds = positive(&value["seconds"]);
                }
                "cpu_utilization_percent" => {
                    self.cpu = [positive(&value["host_total"]), positive(&value["remote_total"])];
                }
                _ => {}
            }
        }
        let streamed =
            object.get("data").filter(|_| object.get("event").is_some_and(|e| e == "error"));
        if let Some(error) = object.get("error").or(streamed).and_then(Value::as_str) {
            self.failed = true;
            sheet.warn(format!("iperf3 failed: {}", excerpt(error)));
        }
    }

    fn test_start(&mut self, test: &Value, sheet: &mut Sheet) {
        if self.run.bits_per_second.is_some() {
            self.close(sheet);
        }
        self.started = true;
        self.run.streams = test["num_streams"].as_u64();
        self.run.read_size = test["blksize"].as_u64();
        self.reverse = test["reverse"].as_u64().map(|reverse| reverse != 0);
        if test["protocol"].as_str().is_some_and(|protocol| protocol != "TCP") {
            self.foreign = Some(NOT_TCP);
        } else if test["bidir"].as_u64().is_some_and(|both| both != 0) {
            self.foreign = Some(BOTH_WAYS);
        }
        if test["skip_rx_copy"] == true || test["skip_rx_copy"] == 1 {
            skips_copy(sheet);
        }
    }

    pub fn close(&mut self, sheet: &mut Sheet) {
        if !self.started {
            return;
        }
        let report = std::mem::take(self);
        if let Some(reason) = report.foreign {
            return outside_model(reason, sheet);
        }
        let mut run = Run { file: sheet.file.clone(), tool: "iperf3", ..report.run };
        if run.bits_per_second.is_none() {
            // A failure has been reported already, and leaves the list of connections empty.
            if run.streams.is_some() && !report.failed {
                sheet.warn("an iperf3 report has no received rate; use the receiver's, to its end");
            }
            return;
        }
        let sends = report.is_client.zip(report.reverse).map(|(client, reverse)| client != reverse);
        match (sends.or(report.says_sender), report.cpu) {
            (Some(true), [host, remote]) => {
                (run.sender_cpu_pct, run.receiver_cpu_pct) = (host, remote)
            }
            (Some(false), [host, remote]) => {
                (run.receiver_cpu_pct, run.sender_cpu_pct) = (host, remote)
            }
            (None, [None, None]) => {}
            (None, _) => {
                sheet.warn("iperf3 does not say which side received; its CPU use is left out")
            }
        }
        run.is_servers = report.is_client.map(|is_client| !is_client);
        let rtts = report.rtts;
        run.rtt_us = (!rtts.is_empty()).then(|| rtts.iter().sum::<f64>() / rtts.len() as f64);
        sheet.records += 1;
        sheet.facts.runs.push(run);
    }
}

fn positive(value: &Value) -> Option<f64> {
    value.as_f64().filter(|number| *number > 0.0)
}

/// A dual-stack server shows an IPv4 peer as `::ffff:192.0.2.1`.
pub fn ip_version(address: &str) -> &'static str {
    if address.contains(':') && !address.contains('.') { "ipv6" } else { "ipv4" }
}
