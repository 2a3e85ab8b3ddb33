//! Receive buffer autotuning: the receiver's estimate of the round trip, and what is read in one.

use std::collections::VecDeque;

use super::window::Window;
use crate::linux::{Autotuning, TCP_INIT_CWND, TCP_RCVBUF_LOW_RTT};
use crate::model::jiffies::Jiffies;
use crate::scenario::Settings;
use crate::units::{Bytes, Time};

const MILLI: Time = Time::from_millis(1);

/// Where a measurement started.
#[derive(Clone, Copy, Debug, Default)]
struct Mark {
    time: Time,
    position: Bytes,
}

#[derive(Clone, Debug)]
pub struct Autotune {
    judge: Autotuning,
    /// `rcv_rtt_est`.
    rtt: Time,
    /// The byte that ends the window being timed.
    window_mark: Option<Mark>,
    /// For each timestamp that has yet to come back: the first ACK with it, and what the sender
    /// had sent before that ACK.
    echoes: VecDeque<(Time, u64)>,
    next_timestamp: Time,
    /// `rcvq_space`: the bytes read when the current interval began, and the most read in one.
    read_mark: Mark,
    read_best: Bytes,
    mss: Bytes,
    jiffies: Jiffies,
}

impl Autotune {
    pub fn new(settings: &Settings, window: &Window, jiffies: Jiffies) -> Self {
        let mss = settings.mss();
        Self {
            judge: settings.linux().autotuning,
            rtt: Time::NEVER,
            window_mark: None,
            echoes: VecDeque::new(),
            next_timestamp: Time::ZERO,
            read_mark: Mark::default(),
            read_best: window.rcv_ssthresh().min(window.rcv_wnd()).min(mss * TCP_INIT_CWND),
            mss,
            jiffies,
        }
    }

    #[inline]
    pub fn rtt(&self) -> Time {
        self.rtt
    }

    #[inline]
    pub fn on_ack(&mut self, sent_before: u64, now: Time) {
        if now >= self.next_timestamp {
            self.next_timestamp = self.jiffies.next_timestamp(now);
            self.echoes.push_back((now, sent_before));
        }
    }

    /// `tcp_rcv_rtt_measure_ts`, for the packet that was the sender's `sent`th.
    #[inline]
    pub fn measure_echo(&mut self, sent: u64, has_unread: bool, now: Time) {
        let echoed = std::iter::from_fn(|| self.echoes.pop_front_if(|(_, before)| *before < sent));
        let Some((then, _)) = echoed.last() else { return };
        let sample = self.jiffies.by_timestamps(then, now);
        let average = |old: Time, new: Time| Time((old * 7 + new).0 / 8);
        self.rtt = match (self.judge, self.rtt) {
            (Autotuning::Eager, Time::NEVER) => sample.max(MILLI),
            (Autotuning::Eager, old) => average(old, sample.max(MILLI)),
            (_, old) if sample == Time::ZERO => old,
            (_, old) if sample < old => sample,
            (Autotuning::Gentle, old) if has_unread => old,
            (_, old) => average(old, sample),
        };
    }

    /// `tcp_rcv_rtt_measure`: the time that a window takes can only lower the estimate.
    #[inline]
    pub fn measure_window(&mut self, received: Bytes, rcv_wnd: Bytes, now: Time) {
        match self.window_mark {
            Some(mark) if received < mark.position => return,
            Some(mark) => self.rtt = self.rtt.min((now - mark.time).max(Time::from_micros(1))),
            None => {}
        }
        self.window_mark = Some(Mark { time: now, position: received + rcv_wnd });
    }

    /// `tcp_rcv_space_adjust`. Returns the window that the buffer should now have room for.
    #[inline]
    pub fn on_read(&mut self, copied: Bytes, unread: Bytes, now: Time) -> Option<Bytes> {
        if now - self.read_mark.time < self.rtt {
            return None;
        }
        let before = std::mem::replace(&mut self.read_mark, Mark { time: now, position: copied });
        let mut read = copied - before.position;
        if self.judge != Autotuning::Eager {
            read = read.saturating_sub(unread);
        }
        (read > self.read_best).then(|| {
            let best = std::mem::replace(&mut self.read_best, read);
            self.window_for((read - best).0 as f64 / best.0 as f64)
        })
    }

    /// The same when data arrives out of order, up to `span` beyond what is in order.
    pub fn on_hole(&self, span: Bytes) -> Option<Bytes> {
        (self.judge == Autotuning::Gentle).then(|| self.window_for(0.0) + span)
    }

    /// Twice what is read in a round trip, and more for a sender that has sped up by `growth`.
    fn window_for(&self, growth: f64) -> Bytes {
        let twice = self.read_best * 2;
        let (base, more) = match self.judge {
            Autotuning::Gentle if self.rtt < TCP_RCVBUF_LOW_RTT => {
                (twice, self.rtt.0 as f64 / TCP_RCVBUF_LOW_RTT.0 as f64)
            }
            Autotuning::Gentle => (twice, 2.0 * growth),
            _ => (twice + self.mss * 16, 2.0 * growth),
        };
        Bytes((base.0 as f64 * (1.0 + more)).min(u32::MAX.into()) as u64)
    }
}
