//! The metrics of requests, and of latency.

use super::gbps;
use super::measure::{Gauge, ratio};
use super::profile::Profile;
use crate::model::metric::Metric;
use crate::scenario::choices::Pattern;
use crate::scenario::costs::Op;

impl Gauge<'_> {
    pub fn latency(&mut self) {
        let (host, to_read) = (self.host, self.host.apps.latency());
        let of_requests = (host.settings.traffic.pattern == Pattern::Requests)
            .then(|| host.wire.request_latency(host.sched.now()));
        let latency = of_requests.as_ref().unwrap_or(to_read);
        self.metrics[Metric::LatencyP50] = latency.quantile(0.5).micros();
        self.metrics[Metric::LatencyP99] = latency.quantile(0.99).micros();
        self.metrics[Metric::LatencyP999] = latency.quantile(0.999).micros();
        self.metrics[Metric::LatencyMax] = latency.max().micros();
        self.metrics[Metric::LatencyReadP99] = to_read.quantile(0.99).micros();
    }

    pub fn requests(&mut self, profile: &Profile<'_>) {
        let replies = || self.totals.links.iter().map(|link| link.replies);
        let (answered, bytes) =
            (replies().map(|it| it.answered).sum(), replies().map(|it| it.bytes).sum());
        let waited: f64 = replies().map(|it| it.client_wait).sum();
        self.set_rate(Metric::Requests, answered);
        self.set_rate(Metric::TxCompletions, profile.count(Op::TxComplete));
        self.metrics[Metric::ResponseThroughput] = gbps(bytes, self.duration);
        self.metrics[Metric::ClientWait] = ratio(waited / 1e6, answered as f64);
        self.metrics[Metric::RequestPackets] =
            ratio(self.metrics[Metric::WirePackets], self.metrics[Metric::Requests]);
    }
}
