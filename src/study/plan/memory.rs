//! How much zero-copy memory the talk would advise.

use crate::scenario::Settings;
use crate::scenario::choices::Api;

/// Twice the bandwidth-delay product, plus the ring, plus what the application holds. In bytes for each NIC.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RuleOfThumb {
    /// The host's throughput that it is for.
    pub gbps: f64,
    pub window: f64,
    /// A buffer for each entry, as the talk counts, or what the driver posts if that is more.
    pub ring: f64,
    /// What arrives during the hold time, and for each flow a release batch and a step's message.
    pub held: f64,
}

impl RuleOfThumb {
    /// `None` for an application that copies, and so has no such memory.
    pub fn new(settings: &Settings, gbps: f64) -> Option<Self> {
        let Settings { link, nic, app, traffic, .. } = settings;
        let (bytes_per_second, buffer) =
            (gbps * 1e9 / 8.0 / nic.count as f64, nic.rx_buf_len.0 as f64);
        let message = settings.step_period().map_or(0, |_| traffic.message_size.0);
        (app.api != Api::Copy).then(|| Self {
            gbps,
            window: (2.0 * bytes_per_second * link.rtt.secs()).round(),
            ring: ((nic.queues * nic.rx_ring) as f64 * buffer)
                .max(settings.rings_memory().0 as f64),
            held: (bytes_per_second * app.hold.secs()).round()
                + traffic.flows as f64 * (app.release_batch as f64 * buffer + message as f64),
        })
    }

    pub fn at_line_rate(settings: &Settings) -> Option<Self> {
        Self::new(settings, settings.link.rate.gbps() * settings.nic.count as f64)
    }

    pub fn total(&self) -> f64 {
        self.window + self.ring + self.held
    }
}
