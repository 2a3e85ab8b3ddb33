//! HyStart, which ends CUBIC's slow start once ACKs come in a long train or the delay has risen.

use crate::linux::{
    HYSTART_ACK_DELTA, HYSTART_DELAY_MAX, HYSTART_DELAY_MIN, HYSTART_LOW_WINDOW,
    HYSTART_MIN_SAMPLES,
};
use crate::units::Time;

/// One round trip of slow start.
#[derive(Clone, Copy, Debug)]
pub struct Round {
    start: Time,
    /// The round is over once more than this is acknowledged.
    end_seq: u64,
    /// The last ACK of the train that began with the round.
    last_ack: Time,
    least_delay: Time,
    samples: u32,
}

impl Round {
    pub fn new(snd_nxt: u64, now: Time) -> Self {
        Self { start: now, end_seq: snd_nxt, last_ack: now, least_delay: Time::NEVER, samples: 0 }
    }

    pub fn is_over(&self, snd_una: u64) -> bool {
        snd_una > self.end_seq
    }

    /// Whether slow start ends at this ACK. `ack_delay` allows for TSO and GRO holding ACKs back.
    pub fn ends_slow_start(
        &mut self,
        cwnd: u64,
        delay: Time,
        delay_min: Time,
        ack_delay: Time,
        now: Time,
    ) -> bool {
        if cwnd < HYSTART_LOW_WINDOW {
            return false;
        }
        let in_train = now - self.last_ack <= HYSTART_ACK_DELTA;
        if in_train {
            self.last_ack = now;
        }
        self.least_delay = self.least_delay.min(delay);
        self.samples += 1;
        let margin = Time(delay_min.0 / 8).clamp(HYSTART_DELAY_MIN, HYSTART_DELAY_MAX);
        in_train && (now - self.start) * 2 > delay_min + ack_delay
            || self.samples > HYSTART_MIN_SAMPLES && self.least_delay > delay_min + margin
    }
}
