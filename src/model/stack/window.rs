//! The receive window and the autotuning of the receive buffer, as in Linux 6.14.

use crate::linux::{TCP_RMEM_DEFAULT, TCP_RMEM_TO_WIN_SCALE};
use crate::scenario::Settings;
use crate::units::{Bytes, Time};

/// TCP timestamps tick this often, and the receiver's RTT estimate follows them.
const TIMESTAMP_TICK: Time = Time::from_millis(1);

/// Where a measurement started.
#[derive(Clone, Copy, Debug, Default)]
struct Mark {
    time: Time,
    position: u64,
}

#[derive(Clone, Debug)]
pub struct Window {
    rcvbuf: Bytes,
    /// What autotuning may raise it to.
    rcvbuf_max: Bytes,
    mss: Bytes,
    /// Payload over truesize, sampled from the first skb.
    scaling_ratio: Option<u64>,
    rcv_ssthresh: Bytes,
    /// `rcv_nxt` at the last ACK.
    rcv_wup: u64,
    /// The window in that ACK, in segments.
    rcv_wnd: u64,
    rtt_estimate: Time,
    /// What a timestamp echo shows: the RTT, but at least a tick.
    echo_rtt: Time,
    next_echo: Time,
    /// The segment that ends the window being timed.
    window_mark: Mark,
    /// The bytes read when the current autotuning interval began.
    read_mark: Mark,
    /// The most read in one interval.
    read_best: Bytes,
}

impl Window {
    pub fn new(settings: &Settings, mss: Bytes) -> Self {
        let kernel = &settings.kernel;
        let rcvbuf = kernel.rcvbuf.unwrap_or(TCP_RMEM_DEFAULT.min(kernel.tcp_rmem_max));
        let rcv_wnd = (rcvbuf.0 / 2 / mss.0).max(1);
        Self {
            rcvbuf,
            rcvbuf_max: kernel.rcvbuf.unwrap_or(kernel.tcp_rmem_max),
            mss,
            scaling_ratio: None,
            rcv_ssthresh: mss * rcv_wnd,
            rcv_wup: 0,
            rcv_wnd,
            rtt_estimate: Time::NEVER,
            echo_rtt: settings.link.rtt.max(TIMESTAMP_TICK),
            next_echo: Time::ZERO,
            window_mark: Mark::default(),
            read_mark: Mark::default(),
            read_best: mss * rcv_wnd.min(10),
        }
    }

    #[inline]
    pub fn rcvbuf(&self) -> Bytes {
        self.rcvbuf
    }

    pub fn rcv_wnd(&self) -> u64 {
        self.rcv_wnd
    }

    #[inline]
    fn ratio(&self) -> u64 {
        self.scaling_ratio.unwrap_or(1 << (TCP_RMEM_TO_WIN_SCALE - 1))
    }

    /// `tcp_win_from_space`.
    #[inline]
    fn payload_in(&self, space: Bytes) -> Bytes {
        Bytes((space.0 * self.ratio()) >> TCP_RMEM_TO_WIN_SCALE)
    }

    /// `tcp_event_data_recv`, for `segments` in order that took `truesize`.
    #[inline]
    pub fn on_data(
        &mut self,
        segments: u64,
        truesize: Bytes,
        rcv_nxt: u64,
        used: Bytes,
        now: Time,
    ) {
        let length = self.mss * segments;
        self.scaling_ratio.get_or_insert_with(|| {
            ((length.0 << TCP_RMEM_TO_WIN_SCALE) / truesize.0).clamp(1, 255)
        });
        self.measure_rtt(rcv_nxt, now);
        let room =
            self.payload_in(self.rcvbuf.saturating_sub(used)).saturating_sub(self.rcv_ssthresh);
        self.rcv_ssthresh += room.min(length * 2);
    }

    /// The time that a window takes can only lower the estimate. Timestamp echoes are averaged in.
    #[inline]
    fn measure_rtt(&mut self, rcv_nxt: u64, now: Time) {
        if now >= self.next_echo {
            self.next_echo = now + TIMESTAMP_TICK;
            self.rtt_estimate = match self.rtt_estimate {
                Time::NEVER => self.echo_rtt,
                old => Time((old * 7 + self.echo_rtt).0 / 8),
            };
        }
        if rcv_nxt >= self.window_mark.position {
            if self.window_mark.position > 0 {
                self.rtt_estimate = self.rtt_estimate.min(now - self.window_mark.time);
            }
            self.window_mark = Mark { time: now, position: rcv_nxt + self.rcv_wnd };
        }
    }

    /// `tcp_rcv_space_adjust`, with `copied` bytes read in all.
    #[inline]
    pub fn on_read(&mut self, copied: Bytes, now: Time) {
        if now - self.read_mark.time < self.rtt_estimate {
            return;
        }
        let read = copied - Bytes(self.read_mark.position);
        if read > self.read_best {
            let growth = (read - self.read_best).0 as f64 / self.read_best.0 as f64;
            let window = (read * 2 + self.mss * 16).0 as f64 * (1.0 + 2.0 * growth);
            let wanted = Bytes(
                (window * f64::from(1 << TCP_RMEM_TO_WIN_SCALE) / self.ratio() as f64) as u64,
            );
            self.rcvbuf = self.rcvbuf.max(wanted.min(self.rcvbuf_max));
            self.read_best = read;
        }
        self.read_mark = Mark { time: now, position: copied.0 };
    }

    /// `tcp_clamp_window`: grows the buffer to hold `rmem`, and says whether it does.
    pub fn stretch(&mut self, rmem: Bytes) -> bool {
        self.rcvbuf = self.rcvbuf.max(rmem.min(self.rcvbuf_max));
        rmem <= self.rcvbuf
    }

    /// `__tcp_select_window`. An empty socket always has room for a segment.
    #[inline]
    fn select(&self, used: Bytes) -> Bytes {
        match self.payload_in(self.rcvbuf.saturating_sub(used)) {
            free if used == Bytes::ZERO => free.min(self.rcv_ssthresh).max(self.mss),
            free if free * 16 < self.payload_in(self.rcvbuf) => Bytes::ZERO,
            free => free.min(self.rcv_ssthresh),
        }
    }

    #[inline]
    pub fn unacked(&self, rcv_nxt: u64) -> u64 {
        rcv_nxt - self.rcv_wup
    }

    /// Segments that the sender may still send under the last ACK.
    #[inline]
    fn remaining(&self, rcv_nxt: u64) -> u64 {
        self.rcv_wnd.saturating_sub(self.unacked(rcv_nxt))
    }

    /// Whether an ACK now would offer at least as much as the last.
    #[inline]
    pub fn would_hold(&self, used: Bytes) -> bool {
        self.select(used) >= self.mss * self.rcv_wnd
    }

    #[inline]
    pub fn can_double(&self, rcv_nxt: u64, used: Bytes) -> bool {
        self.select(used) >= self.mss * (2 * self.remaining(rcv_nxt)).max(1)
    }

    /// Chooses the window for an ACK, and returns its right edge, which never retreats.
    #[inline]
    pub fn advertise(&mut self, rcv_nxt: u64, used: Bytes) -> u64 {
        self.rcv_wnd = (self.select(used).0 / self.mss.0).max(self.remaining(rcv_nxt));
        self.rcv_wup = rcv_nxt;
        rcv_nxt + self.rcv_wnd
    }
}
