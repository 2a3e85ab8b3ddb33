//! Plots of one replication's course over time.

use crate::model::Sample;
use crate::report::plot::{Areas, Axis, Guide, Layer, Lines, Point, Series};
use crate::units::{Bytes, PAGE_SIZE, Time};

const TIME_AXIS: &str = "Time (ms)";
const IDLE: &str = "idle";
const MIB: f64 = Bytes::mib(1).0 as f64;

/// A name, and how to read that value from a sample.
type Reading = (&'static str, fn(&Sample) -> f64);

fn millis(time: Time) -> f64 {
    time.secs() * 1e3
}

pub(super) struct History<'a> {
    pub samples: &'a [Sample],
    pub warmup: Time,
}

impl History<'_> {
    pub fn pages(&self) -> Areas {
        let places: [Reading; 4] = [
            ("posted in RX rings", |sample| sample.pages.posted),
            ("queued at sockets", |sample| sample.pages.queued),
            ("held by the app", |sample| sample.pages.held),
            (IDLE, |sample| sample.pages.idle),
        ];
        let layer = |(name, read): Reading| Layer {
            spare: name == IDLE,
            name: name.to_owned(),
            values: self.samples.iter().map(|one| read(one) * PAGE_SIZE.0 as f64 / MIB).collect(),
        };
        Areas {
            title: "Where the payload pages are".to_owned(),
            x: Axis::from_zero(TIME_AXIS),
            y: "Memory (MiB)".to_owned(),
            xs: self.samples.iter().map(|sample| millis(sample.time)).collect(),
            layers: places.map(layer).to_vec(),
            marks: self.marks(),
        }
    }

    pub fn throughput(&self) -> Lines {
        self.lines(
            "Throughput",
            Axis::from_zero("Payload (Gbit/s)"),
            &[("", |sample| sample.throughput_gbps)],
        )
    }

    pub fn windows(&self) -> Lines {
        let readings: [Reading; 2] = [
            ("congestion window", |sample| sample.cwnd / MIB),
            ("advertised window", |sample| sample.rwnd / MIB),
        ];
        // A window far below the other would lie flat on a linear axis, but a closed one needs its 0.
        let apart = self.samples.iter().filter(|one| one.rwnd > 10.0 * one.cwnd).count();
        let open = self.samples.iter().all(|one| one.rwnd > 0.0 && one.cwnd > 0.0);
        let axis = if open && 2 * apart > self.samples.len() { Axis::log } else { Axis::from_zero };
        self.lines("TCP windows, summed over flows", axis("Window (MiB)"), &readings)
    }

    pub fn drops(&self) -> Lines {
        self.lines(
            "Drops at the NIC and at sockets",
            Axis::from_zero("Drops (packets/s)"),
            &[("", |one| one.drops)],
        )
    }

    fn lines(&self, title: &str, y: Axis, readings: &[Reading]) -> Lines {
        let series = |(name, read): &Reading| Series {
            name: (*name).to_owned(),
            points: self
                .samples
                .iter()
                .map(|one| Point::new(millis(one.time), read(one)))
                .collect(),
        };
        Lines {
            title: title.to_owned(),
            x: Axis::from_zero(TIME_AXIS),
            y,
            series: readings.iter().map(series).collect(),
            marks: self.marks(),
            short: true,
            ..Lines::default()
        }
    }

    fn marks(&self) -> Vec<Guide> {
        let reached = self.samples.last().is_some_and(|last| last.time >= self.warmup);
        let mark = Guide { value: millis(self.warmup), label: "warm-up ends".to_owned() };
        Vec::from_iter((reached && self.warmup > Time::ZERO).then_some(mark))
    }
}
