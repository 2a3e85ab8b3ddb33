//! BBR against what it is designed to do.

use super::{assert_near, outcome};
use crate::model::Metric::*;

const PATH: &str = "link.rate=10Gbps link.rtt=500us run.warmup=50ms run.duration=100ms";

#[test]
fn it_fills_a_link_alone_and_with_others() {
    let full = outcome(PATH).metrics[Throughput];
    for flows in [1, 4] {
        let bbr = outcome(&format!("{PATH} sender.congestion=bbr traffic.flows={flows}"));
        assert_near(bbr.metrics[Throughput], full, 0.05);
    }
}

#[test]
fn random_loss_slows_it_far_less_than_cubic() {
    let [bbr, cubic] = ["bbr", "cubic"].map(|name| {
        outcome(&format!("{PATH} link.loss_pct=0.5 sender.congestion={name}")).metrics[Throughput]
    });
    assert!(bbr > 7.0 && cubic < 3.0, "{bbr} and {cubic}");
}
