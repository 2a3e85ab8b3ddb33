//! Which trials are run, in what order, and the scenario that stands for each.

use std::time::Duration;

use crate::engine::Stream;
use crate::error::Result;
use crate::machine::{Layout, Length, Task, Trial};
use crate::scenario::Scenario;

/// The machine's speed drifts, so many short runs in turn give steadier ratios than a few long ones.
pub const LENGTH: Length =
    Length { warmup: Duration::from_millis(60), measured: Duration::from_millis(160) };
const PROBES_IN_ROUND: usize = 3;
const CUBIC_SHARE: f64 = 1.0 / 3.0;
const MTUS: [u32; 6] = [1500, 1500, 2500, 4148, 6000, 9000];
/// What iperf3 writes at a time, and what redis reads.
const STREAM_WRITE: u32 = 128 << 10;
const SERVER_READ: u32 = 16 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Stream,
    /// A stream whose reader has a core to itself.
    TwoCores,
    /// Messages at a rate that leaves the core mostly idle.
    LightStream,
    /// Each connection asks again once it has its response.
    Requests,
    LightRequests,
    /// Many small reads for each event, which tells the two costs apart.
    Drained,
}

/// How many trials of each kind are fitted, and how many check the fit.
const COUNTS: [(Kind, u32, u32); 6] = [
    (Kind::Stream, 34, 16),
    (Kind::Drained, 6, 0),
    (Kind::TwoCores, 4, 0),
    (Kind::LightStream, 4, 0),
    (Kind::Requests, 12, 6),
    (Kind::LightRequests, 4, 2),
];

impl Kind {
    pub fn of(trial: &Trial) -> Self {
        match (trial.layout, trial.response_size, trial.rate) {
            (Layout::Separate, ..) => Self::TwoCores,
            _ if trial.drains => Self::Drained,
            (_, 0, 0) => Self::Stream,
            (_, 0, _) => Self::LightStream,
            (_, _, 0) => Self::Requests,
            _ => Self::LightRequests,
        }
    }

    /// A point of a Sobol sequence, which spreads few trials evenly over all their settings.
    fn draw(self, index: u32) -> Trial {
        let share = |dimension| f64::from(sobol_burley::sample(index, dimension, self as u32));
        let between = |dimension, low: f64, high: f64| {
            (low * libm::pow(high / low, share(dimension))).round() as u32
        };
        let stream = Trial {
            layout: Layout::Same,
            read_size: 1024 * between(0, 2.0, 256.0),
            flows: between(1, 1.0, 128.0),
            mtu: MTUS[(share(2) * MTUS.len() as f64) as usize],
            gro_max_size: if share(3) < 0.5 { 16 << 10 } else { 64 << 10 },
            write_size: STREAM_WRITE,
            response_size: 0,
            rate: 0,
            drains: false,
            // A host whose own control paces would otherwise never send packets back to back.
            is_cubic: share(6) < CUBIC_SHARE,
        };
        let requests = Trial {
            read_size: SERVER_READ,
            flows: between(1, 1.0, 256.0),
            mtu: 1500,
            gro_max_size: 64 << 10,
            write_size: between(2, 32.0, 8192.0),
            response_size: between(0, 32.0, 16384.0),
            is_cubic: false,
            ..stream
        };
        match self {
            Self::Stream => stream,
            Self::Drained => {
                Trial { drains: true, read_size: 1024 * between(0, 1.0, 8.0), ..stream }
            }
            Self::TwoCores => {
                Trial { layout: Layout::Separate, flows: between(1, 1.0, 8.0), ..stream }
            }
            Self::LightStream => Trial {
                write_size: between(4, 4096.0, 65536.0),
                rate: between(5, 1e3, 8e3),
                ..stream
            },
            Self::Requests => requests,
            Self::LightRequests => {
                Trial { flows: between(1, 16.0, 256.0), rate: between(5, 2e3, 2e4), ..requests }
            }
        }
    }
}

/// Every trial once in each round, in an order of that round's own.
pub fn tasks(rounds: u64) -> Vec<Task> {
    let trials = COUNTS.iter().flat_map(|&(kind, fitted, checks)| {
        let task =
            move |index| if index < fitted { Task::Fit } else { Task::Check }(kind.draw(index));
        (0..fitted + checks).map(task)
    });
    let round = |number| {
        let mut random = Stream::new(&[number]);
        let mut tasks = Vec::from_iter(trials.clone().chain([Task::Probes; PROBES_IN_ROUND]));
        tasks.sort_by_cached_key(|_| random.below(u64::MAX));
        tasks
    };
    (0..rounds).flat_map(round).collect()
}

/// `host` on a veth pair, with the trial's traffic and the round trip that it met.
pub fn scenario(host: &Scenario, trial: &Trial, round_trip: f64) -> Result<Scenario> {
    let Trial { mtu, gro_max_size, flows, read_size, write_size, response_size, rate, .. } = *trial;
    let requests = format!(
        "traffic.pattern=requests traffic.request_size={write_size}B traffic.response_size={response_size}B"
    );
    let traffic = match Kind::of(trial) {
        Kind::Stream | Kind::TwoCores | Kind::Drained => format!("sender.write_size={write_size}B"),
        Kind::LightStream => format!(
            "traffic.pattern=poisson traffic.message_size={write_size}B traffic.offered={}Mbps",
            8e-6 * f64::from(write_size) * f64::from(rate)
        ),
        Kind::Requests => requests,
        Kind::LightRequests => format!("{requests} traffic.requests_per_s={rate}"),
    };
    let congestion = if trial.is_cubic { "sender.congestion=cubic" } else { "" };
    let placement = if trial.layout == Layout::Same { "same" } else { "separate" };
    host.with_words(&format!(
        "nic.driver=veth link.mtu={mtu} nic.gro_max_size={gro_max_size}B traffic.flows={flows} \
         app.read_size={read_size}B app.workers=1 app.placement={placement} {traffic} {congestion} \
         host.core_round_trip={} run.warmup={}ms run.duration={}ms run.replications=3",
        super::host::round_trip(round_trip),
        LENGTH.warmup.as_millis(),
        LENGTH.measured.as_millis(),
    ))
}
