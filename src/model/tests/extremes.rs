//! Keys at their bounds, alone and together.

use super::properties::{check_outcome, run_audited};
use super::{SEED, all_costs, cases, check_each, generator, scenario, try_scenario};
use crate::engine::Stream;
use crate::model::host::Host;
use crate::model::{Probe, run};
use crate::scenario::{KEYS, Key, Kind, Value, cost_keys};

const SHORT: &str = "run.warmup=200us run.duration=800us";
const PATHS: [&str; 5] = [
    "app.api=copy traffic.pattern=poisson",
    "app.api=devmem nic.gro=hw app.hold=10us app.hold_distribution=lognormal",
    "app.api=zcrx nic.driver=mlx5 app.placement=same traffic.pattern=bursts",
    "traffic.pattern=requests traffic.flows=4 app.workers=2 app.busy_poll_usecs=20us nic.driver=gve",
    "traffic.pattern=requests traffic.requests_per_s=50k traffic.request_distribution=lognormal \
     link.pause_frames=false link.loss_pct=1 app.api=devmem",
];

/// The key at its least and at its most, as `KEY=VALUE`.
fn bounds(key: &Key) -> Vec<String> {
    let values = match key.kind {
        // These only say how long a run takes.
        _ if key.section() == "run" => return Vec::new(),
        Kind::Flag | Kind::Choice | Kind::Text | Kind::Histogram(_) => return Vec::new(),
        Kind::Count(min, max) => [min, max].map(Value::Count),
        Kind::Number(min, max) => [min, max].map(Value::Number),
        Kind::Size(min, max) => [min, max].map(Value::Size),
        Kind::Time(min, max) => [min, max].map(Value::Time),
        Kind::Rate(min, max) => [min, max].map(Value::Rate),
        Kind::Clock(min, max) => [min, max].map(Value::Clock),
        Kind::List(max) | Kind::Counts(max) => [vec![0], vec![max]].map(Value::List),
    };
    values
        .iter()
        .map(|value| format!("{}={}", key.name, value.to_string().replace(' ', "")))
        .collect()
}

fn survives(text: &str) {
    let scenario = scenario(text);
    let settings = scenario.settings();
    check_outcome(settings, &run(settings, 0, Probe::default()));
    // An audit takes time for each pair of a flow and a queue.
    if settings.traffic.flows <= 100 {
        run_audited(&mut Host::new(settings, SEED), settings.run.duration, 2);
    }
}

/// Tries those that rxsim does not refuse, which must be most.
fn try_accepted(mut scenarios: Vec<String>) {
    let all = scenarios.len();
    scenarios.retain(|text| try_scenario(text).is_ok());
    assert!(scenarios.len() > all * 3 / 4);
    check_each(scenarios, survives);
}

#[test]
fn each_key_at_its_bounds() {
    let on_each_path = |setting| PATHS.map(|path| format!("{SHORT} {path} {setting}"));
    try_accepted(KEYS.iter().flat_map(bounds).flat_map(on_each_path).collect());
}

#[test]
fn costs_at_their_bounds() {
    let slowest = "host.clock=100MHz run.warmup=0s run.duration=20s link.rate=1Gbps";
    check_each(PATHS.map(|path| format!("{path} {SHORT} {}", all_costs(0.0))), survives);
    check_each(PATHS.map(|path| format!("{path} {slowest} {}", all_costs(1e7))), survives);
}

#[test]
fn several_keys_at_their_bounds() {
    let costs = cost_keys().flat_map(|(_, keys)| keys).step_by(5);
    let settings: Vec<String> = KEYS.iter().chain(costs).flat_map(bounds).collect();
    let draw = |case| {
        let random = &mut Stream::new(&[case, 1]);
        // Many keys go only with certain values of others, so one that is refused is passed over.
        (0..12).fold(format!("{} {SHORT}", generator::settings(case)), |text, _| {
            let more = format!("{text} {}", generator::pick(random, &settings));
            if try_scenario(&more).is_ok() { more } else { text }
        })
    };
    try_accepted(cases(100).map(draw).collect());
}

#[test]
fn the_shortest_and_the_longest_run() {
    survives("run.warmup=0s run.duration=10us");
    survives("run.warmup=300s run.duration=600s link.rate=1Mbps link.rtt=1s");
}

#[test]
fn the_largest_host() {
    for api in ["copy", "devmem", "zcrx"] {
        survives(&format!(
            "app.api={api} nic.queues=256 traffic.flows=4096 link.rate=800Gbps nic.rx_ring=1024 \
             nic.gro=hw memory.size=4GiB run.warmup=1ms run.duration=4ms"
        ));
    }
}
