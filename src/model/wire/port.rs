//! From the senders' end of the link to the NIC's DMA: random loss, the port's buffer and pause frames.
//!
//! The buffer fills while PCIe, the IOMMU or memory are slower than the link. With pause frames the
//! packets wait at their senders instead.

use std::collections::VecDeque;

use super::Burst;
use crate::engine::Stream;
use crate::model::counters::counters;
use crate::model::geometry::Geometry;
use crate::model::memory::DmaTime;
use crate::scenario::Settings;
use crate::units::{Bytes, Time};

counters! {
    #[derive(Copy, Default)]
    PortStats {
        lost: u64,
        discarded: u64,
        /// The link's time that those two took.
        wasted: Time,
        paused: Time,
    }
}

/// What one segment takes.
#[derive(Clone, Copy, Debug)]
struct Times {
    line: Time,
    /// The slower of the link and PCIe.
    spacing: Time,
    /// The slowest of those, the IOMMU and memory.
    drain: Time,
    /// How long a buffer that is full of such segments takes to drain.
    room: Time,
}

#[derive(Clone, Debug)]
pub struct Port {
    full: Times,
    dma: DmaTime,
    /// When the buffer is empty. With pause frames, when it would be.
    drained_at: Time,
    /// Segments that pass before the next is lost.
    until_loss: u64,
    /// Segments that are lost straight after that one.
    lost_next: u64,
    /// What is left of the last burst, and what was dropped from it.
    pieces: VecDeque<(Burst, bool)>,
    stats: PortStats,
    random: Stream,
    loss: f64,
    pauses: bool,
    buffer: Bytes,
    mss: Bytes,
    frame: Bytes,
    pcie_time: Time,
    rtt: Time,
}

impl Port {
    pub fn new(settings: &Settings, geometry: &Geometry, random: Stream) -> Self {
        let Geometry { line_time: line, spacing, .. } = *geometry;
        let mut port = Self {
            full: Times { line, spacing, drain: spacing, room: Time::ZERO },
            dma: DmaTime::default(),
            drained_at: Time::ZERO,
            until_loss: 0,
            lost_next: 0,
            pieces: VecDeque::new(),
            stats: PortStats::default(),
            random,
            loss: settings.link.loss_pct / 100.0,
            pauses: settings.link.pause_frames,
            buffer: settings.nic.port_buffer,
            mss: geometry.mss,
            frame: settings.frame(),
            pcie_time: geometry.pcie_time,
            rtt: settings.link.rtt,
        };
        port.set_dma_time(DmaTime::default());
        port.until_loss = port.draw_gap();
        port
    }

    pub fn set_dma_time(&mut self, dma: DmaTime) {
        self.dma = dma;
        self.full.drain = self.full.spacing.max(dma.iommu).max(dma.channels);
        self.full.room = self.full.drain * (self.buffer.0 / self.frame.0);
    }

    /// The most that full segments take.
    pub fn time_of(&self, segments: u64) -> Time {
        self.full.drain * segments
    }

    fn short_times(&self, short: Bytes) -> Times {
        let part =
            |time: Time, whole: Bytes| time.0 as f64 * (whole - short).0 as f64 / whole.0 as f64;
        let time = |picos: f64| Time(picos as u64 + 1);
        let line = time(part(self.full.line, self.frame));
        let spacing = line.max(time(part(self.pcie_time, self.mss)));
        let drain = spacing.max(self.dma.iommu).max(time(part(self.dma.channels, self.mss)));
        Times { line, spacing, drain, room: drain * (self.buffer.0 / (self.frame - short).0) }
    }

    pub fn lose(&mut self, segments: u64) {
        (self.until_loss, self.lost_next) = (0, segments - 1);
    }

    fn draw_gap(&mut self) -> u64 {
        if self.lost_next > 0 {
            self.lost_next -= 1;
            return 0;
        }
        match self.loss {
            0.0 => u64::MAX,
            loss => (libm::log1p(-self.random.share()) / libm::log1p(-loss)) as u64,
        }
    }

    /// Carries a burst whose `arrival` is the time at which it starts. Returns when the link is free,
    /// and the burst unless it was cut into pieces.
    #[inline(always)]
    pub fn carry(&mut self, burst: Burst) -> (Time, Option<Burst>) {
        let (start, count) = (burst.arrival, burst.segments.count);
        let times = match burst.segments.short {
            Bytes::ZERO => self.full,
            short => self.short_times(short),
        };
        let free_at = start + (if self.pauses { times.drain } else { times.line }) * count;
        if self.pauses && times.drain > times.line {
            self.count_pause(start, count, times);
        }
        let queues = !self.pauses && (times.drain > times.line || self.drained_at > start);
        if queues || self.until_loss < count {
            self.cut(burst, times);
            return (free_at, None);
        }
        self.until_loss -= count;
        if !self.pauses {
            self.drained_at = free_at;
        }
        (free_at, Some(Burst { arrival: start + self.rtt + times.spacing, ..burst }))
    }

    /// A burst that fits the buffer needs no pause.
    #[inline]
    fn count_pause(&mut self, start: Time, count: u64, times: Times) {
        let more = (times.drain - times.line) * count;
        let backlog = self.drained_at.saturating_sub(start) + more;
        self.stats.paused += backlog.saturating_sub(times.room).min(more);
        self.drained_at = start + times.drain * count + backlog.min(times.room);
    }

    /// Follows the segments one by one.
    fn cut(&mut self, mut rest: Burst, times: Times) {
        let (start, step) = (rest.arrival, if self.pauses { times.spacing } else { times.line });
        for at in (1..=rest.segments.count).map(|index| start + step * index) {
            let segments = rest.segments.split_front(1);
            let is_lost = self.until_loss == 0;
            self.until_loss = if is_lost { self.draw_gap() } else { self.until_loss - 1 };
            let done = if self.pauses { at } else { at.max(self.drained_at + times.drain) };
            let is_dropped = is_lost || done - at > times.room;
            if is_dropped {
                self.stats.lost += u64::from(is_lost);
                self.stats.discarded += u64::from(!is_lost);
                self.stats.wasted += times.line;
            } else if !self.pauses {
                self.drained_at = done;
            }
            let push = rest.push && rest.segments.count == 0;
            match self.pieces.back_mut() {
                Some((last, was_dropped)) if *was_dropped == is_dropped => {
                    last.segments.append(segments);
                    last.push = push;
                }
                _ => {
                    let piece = Burst { flow: rest.flow, segments, arrival: done + self.rtt, push };
                    self.pieces.push_back((piece, is_dropped));
                }
            }
        }
    }

    /// The next piece of a burst that was cut, and whether it was dropped.
    #[inline]
    pub fn next_piece(&mut self) -> Option<(Burst, bool)> {
        self.pieces.pop_front()
    }

    pub fn stats(&self) -> PortStats {
        self.stats
    }
}
