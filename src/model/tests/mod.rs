//! The whole model against invariants, closed forms and its own limits.

mod bbr;
mod bottlenecks;
mod closed_forms;
mod cores;
mod digests;
mod extremes;
mod generator;
mod loss;
mod machine;
mod nics;
mod properties;
mod recycling;
mod refill;
mod reuse;
mod rig;
mod servers;
mod small_packets;
mod steps;
mod stress;
mod two_cores;
mod veth;

pub use rig::Rig;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use super::{Outcome, Probe, Seed, run};
use crate::error::Result;
use crate::scenario::{Scenario, cost_keys, find_key};

pub const SEED: Seed = Seed { seed: 1, replication: 0 };

/// What the tests rely on. Their costs are round numbers, so that fitting a host cannot move them.
const BASE: &str = "host.clock=3GHz link.rate=200Gbps link.mtu=4148 link.rtt=50us \
    sender.send_buffer=4MiB nic.rx_ring=4096 memory.size=64MiB kernel.tcp_rmem_max=6MiB \
    run.warmup=10ms run.duration=20ms";
const COSTS: &str = "costs.common_interrupt=1000 costs.intel_idle=1000 costs.schedule=1000 \
    costs.net_rx_action=300 costs.napi_poll=200 costs.driver_frag=100 costs.driver_packet=200 \
    costs.producer_lock=30 costs.producer_lock.remote=200 costs.page_pool_recycle_in_ring=10 \
    costs.gen_pool_alloc_algo_owner=8 costs.gen_pool_free_owner=16 costs.tcp_v4_rcv=1000 \
    costs.tcp_v4_do_rcv=500 costs.tcp_send_ack=1000 costs.recvmsg=1000 costs.copy_to_iter=0.15 \
    costs.tcp_recvmsg_dmabuf=400 costs.napi_pp_put_page_token=100 costs.io_uring_enter=1500 \
    costs.sock_devmem_dontneed=1000 costs.io_zcrx_recv_skb=300 costs.sender_packet=2000";

/// Applies `KEY=VALUE` words.
fn apply(scenario: &Scenario, settings: &str) -> Result<Scenario> {
    let change = |word: &str| {
        let (name, text) = word.split_once('=').unwrap();
        let key = find_key(name).unwrap();
        (key, key.parse(text).unwrap())
    };
    scenario.with_values(&settings.split_whitespace().map(change).collect::<Vec<_>>())
}

/// Settings that give every cost this value.
fn all_costs(cycles: f64) -> String {
    cost_keys().flat_map(|(_, keys)| keys).map(|key| format!("{}={cycles} ", key.name)).collect()
}

fn try_scenario(settings: &str) -> Result<Scenario> {
    static START: LazyLock<Scenario> = LazyLock::new(|| {
        let settings = format!("{} {COSTS} {BASE}", all_costs(0.0));
        apply(&Scenario::from_toml("version = 1").unwrap(), &settings).unwrap()
    });
    apply(&START, settings)
}

pub fn scenario(settings: &str) -> Scenario {
    try_scenario(settings).unwrap()
}

pub fn outcome(settings: &str) -> Outcome {
    run(scenario(settings).settings(), 0, Probe::default())
}

#[track_caller]
fn assert_near(found: f64, expected: f64, share: f64) {
    assert!((found - expected).abs() <= share * expected, "{found} is not near {expected}");
}

/// Runs `check` on the settings of each scenario, and names the first few for which it panics.
fn check_each(scenarios: impl IntoIterator<Item = String>, check: impl Fn(&str)) {
    let fails = |settings: &String| {
        let failed = catch_unwind(AssertUnwindSafe(|| check(settings))).is_err();
        if failed {
            eprintln!("the scenario: {settings}");
        }
        failed
    };
    assert_eq!(scenarios.into_iter().filter(fails).take(5).count(), 0, "scenarios failed");
}

/// The numbers of the random scenarios to try. `RXSIM_CASES=10000` asks for more than `usual`.
fn cases(usual: u64) -> Range<u64> {
    0..std::env::var("RXSIM_CASES").map_or(usual, |text| text.parse().unwrap())
}
