//! Reads one end's counters where a trial's measured part begins and ends.

use std::fs;
use std::time::Instant;

use nix::sched::sched_getcpu;

use super::pair::End;
use super::threads::{Doing, cpu_time};
use crate::error::{Error, Result};
use crate::machine::{Counts, Length};

/// It belongs to the application's thread, which must have entered the end's namespace.
pub struct Meter<'a> {
    end: &'a End,
    begins: Instant,
    ends: Instant,
    first: Option<Counts>,
    /// The application adds its own calls and bytes here.
    pub own: Counts,
}

fn read(path: &str) -> Result<String> {
    fs::read_to_string(path).doing(&format!("read {path}"))
}

fn numbers(line: &str) -> Vec<f64> {
    line.split_whitespace().filter_map(|word| word.parse().ok()).collect()
}

/// A task's CPU seconds, and how often it got the CPU.
fn schedstat(task: &str) -> Result<(f64, f64)> {
    match numbers(&read(&format!("/proc/{task}/schedstat"))?)[..] {
        [nanos, _, switches] => Ok((nanos / 1e9, switches)),
        _ => Err(Error::new("the kernel does not count its threads' time (CONFIG_SCHED_INFO)")),
    }
}

/// A line of names in `/proc/net/snmp` is followed by one of their values.
fn snmp(text: &str, protocol: &str, name: &str) -> Option<f64> {
    let mut lines =
        text.lines().filter(|line| line.starts_with(protocol)).map(|line| line.split(' '));
    lines.next()?.zip(lines.next()?).find(|(own, _)| *own == name)?.1.parse().ok()
}

/// `/proc/softirqs` has a column for each core.
fn softirqs(text: &str, name: &str) -> Option<f64> {
    let core = format!("CPU{}", sched_getcpu().ok()?);
    let column = text.lines().next()?.split_whitespace().position(|own| own == core)?;
    numbers(text.split_once(name)?.1.lines().next()?).get(column).copied()
}

impl<'a> Meter<'a> {
    pub fn new(end: &'a End, start: Instant, length: Length) -> Self {
        let begins = start + length.warmup;
        Self { end, begins, ends: begins + length.measured, first: None, own: Counts::default() }
    }

    pub fn is_measuring(&self) -> bool {
        self.first.is_some()
    }

    /// What happened in the measured part, once that is over.
    pub fn poll(&mut self, now: Instant) -> Result<Option<Counts>> {
        match self.first {
            None if now >= self.begins => self.first = Some(self.reading()?),
            Some(first) if now >= self.ends => {
                return Ok(Some(self.reading()?.zip(first, |last, first| last - first)));
            }
            _ => {}
        }
        Ok(None)
    }

    fn reading(&self) -> Result<Counts> {
        let (seconds, app_time) = (self.begins.elapsed().as_secs_f64(), cpu_time());
        let (napi_time, napi_switches) = schedstat(&self.end.napi.to_string())?;
        let (devices, protocols) =
            (read("/proc/thread-self/net/dev")?, read("/proc/thread-self/net/snmp")?);
        let device = devices.split_once(&format!("{}:", self.end.device));
        let device = device.map_or(Vec::new(), |(_, rest)| numbers(rest));
        let kernels = || {
            Some(Counts {
                packets_in: *device.get(1)?,
                packets_out: *device.get(9)?,
                packets_dropped: *device.get(11)?,
                skbs: snmp(&protocols, "Ip:", "InReceives")?,
                retransmits: snmp(&protocols, "Tcp:", "RetransSegs")?,
                ..self.own
            })
        };
        let counts = kernels().ok_or_else(|| Error::new("/proc/net lacks the pair's counters"))?;
        let app_switches = schedstat("thread-self")?.1;
        let timers = softirqs(&read("/proc/softirqs")?, "HRTIMER:").unwrap_or(0.0);
        Ok(Counts { timers, seconds, app_time, app_switches, napi_time, napi_switches, ..counts })
    }
}
