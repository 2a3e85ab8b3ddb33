//! What a host may have beyond what its files say: its link and its ring, and whatever gives it its trouble.

use super::causes::Kind;
use super::symptoms::Symptoms;
use crate::import::signs::{self, Sign};
use crate::model::Metric;
use crate::scenario::choices::Pattern;
use crate::scenario::{Key, Settings, find_key, keys};

/// Tried where no traffic was measured, the likeliest first.
const RATES: [&str; 3] = ["10Gbps", "25Gbps", "1Gbps"];
const RINGS: [u64; 3] = [512, 1024, 256];
/// Packets of a larger mean size than this need jumbo frames, or have been merged.
const PLAIN_FRAME_MAX: f64 = 1530.0;
const PLACES: [Sign; 6] =
    [Sign::Wire, Sign::Port, Sign::Nic, Sign::Ring, Sign::NoBuffer, Sign::Socket];

pub type Changes = Vec<(&'static Key, String)>;

/// Packets a second.
pub fn lost(symptoms: &Symptoms) -> Option<f64> {
    let counted = signs::rate(&symptoms.evidence.facts.signs, &PLACES).filter(|rate| *rate > 0.0);
    counted.or(symptoms.measured(Metric::Retransmits))
}

pub fn lost_share(symptoms: &Symptoms) -> Option<f64> {
    PLACES.into_iter().filter_map(|sign| symptoms.risen(sign)?.share()).reduce(f64::max)
}

/// Up to three hosts that differ in what the files leave open of the link and the ring, the likeliest first.
pub fn hardware(kind: Kind, symptoms: &Symptoms) -> Vec<Changes> {
    let settings = symptoms.settings();
    let rates = match symptoms.evidence.has_guessed(keys::link::rate) && symptoms.gbps() > Some(0.0)
    {
        true => {
            [1.0, 2.5].map(|times| format!("{}Gbps", times * settings.link.rate.gbps())).to_vec()
        }
        false => RATES.map(str::to_owned).to_vec(),
    };
    let mtus: &[u64] = match symptoms.packet_size() {
        Some(..=PLAIN_FRAME_MAX) => &[1500],
        Some(_) => &[9000, 1500],
        None => &[1500, 1500, 9000],
    };
    let texts = |all: &[u64]| Vec::from_iter(all.iter().map(u64::to_string));
    // Only a ring that is the trouble need be small. A window arrives in one burst.
    let rings =
        if kind == Kind::RxRing { texts(&RINGS) } else { texts(&[settings.driver.ring_max]) };
    let open =
        [(keys::link::rate, rates), (keys::link::mtu, texts(mtus)), (keys::nic::rx_ring, rings)];
    let open = Vec::from_iter(open.into_iter().filter(|(key, _)| !symptoms.knows(key)));
    let count = open.iter().map(|(_, values)| values.len()).max().unwrap_or(1);
    let host =
        |at: usize| open.iter().map(|(key, all)| (*key, all[at % all.len()].clone())).collect();
    (0..count).map(host).collect()
}

/// Each combination of one change from `first` and one from `second`.
fn cross(first: Vec<Changes>, second: &[Changes]) -> Vec<Changes> {
    first
        .iter()
        .flat_map(|one| second.iter().map(move |other| [&one[..], other].concat()))
        .collect()
}

fn each<T: ToString>(key: &'static Key, values: impl IntoIterator<Item = T>) -> Vec<Changes> {
    values.into_iter().map(|value| vec![(key, value.to_string())]).collect()
}

/// What the host may have, beyond what the files say, that gives it this trouble.
pub fn troubles(kind: Kind, symptoms: &Symptoms, settings: &Settings) -> Vec<Changes> {
    let gbps = symptoms.gbps().filter(|gbps| *gbps > 0.0);
    let clocks = || {
        each(
            keys::host::clock,
            [1.0, 0.7, 0.5, 0.35, 0.25, 0.17, 1.4]
                .map(|part| format!("{:.0}MHz", part * settings.host.clock.0 / 1e6)),
        )
    };
    // With no benchmark, the senders may have had no more to send.
    let mut loads = vec![Vec::new()];
    if let Some(gbps) =
        gbps.filter(|_| symptoms.run().is_none() && settings.traffic.pattern == Pattern::Bulk)
    {
        loads.push(vec![
            (keys::traffic::pattern, "bursts".to_owned()),
            (keys::traffic::offered, format!("{gbps:.3}Gbps")),
        ]);
    }
    // With no rate at all, they may have sent any share of what the link carries.
    if gbps.is_none() && kind == Kind::RxRing && settings.traffic.pattern == Pattern::Bulk {
        let offered = format!("{:.3}Gbps", 0.3 * settings.link.rate.gbps());
        loads.push(vec![
            (keys::traffic::pattern, "bursts".to_owned()),
            (keys::traffic::offered, offered),
        ]);
    }
    let troubles = match kind {
        Kind::RxRing => {
            let late = cross(
                each(keys::host::softirq_delay, ["300us", "1ms", "3ms"]),
                &each(keys::host::softirq_delay_interval, ["4ms", "15ms", "50ms"]),
            );
            let usecs = ["200us", "400us", "800us"]
                .into_iter()
                .filter(|_| !symptoms.knows(keys::nic::rx_usecs));
            cross([vec![Vec::new()], late, each(keys::nic::rx_usecs, usecs)].concat(), &loads)
        }
        Kind::Memory => {
            let size = symptoms.provided_bytes().map(|bytes| format!("{}KiB", bytes / 1024));
            cross(
                each(
                    keys::app::hold,
                    ["0us", "100us", "200us", "400us", "800us", "1600us", "3200us", "6400us"],
                ),
                &each(keys::memory::size, size.or(Some(settings.memory.size.to_string()))),
            )
        }
        Kind::PortBuffer => {
            let rates = [0.95, 0.8, 0.6, 0.4]
                .map(|part| part * settings.link.rate.0 / 1e9)
                .into_iter()
                .chain(gbps.map(|gbps| 1.05 * gbps));
            let pauses = symptoms.sends_pauses() && symptoms.risen(Sign::Port).is_none();
            let slow = cross(
                each(keys::host::pcie_rate, rates.map(|rate| format!("{rate:.1}Gbps"))),
                &each(keys::link::pause_frames, [pauses]),
            );
            cross(slow, &loads)
        }
        Kind::SoftirqCpu => {
            // Firewall rules, tunnels and BPF programs add cycles to each skb.
            let cycles = (0..12).map(|step| (3000.0 * 1.6f64.powi(step)).round());
            let hooks = find_key("costs.tcp_v4_rcv").map_or(Vec::new(), |key| each(key, cycles));
            [clocks(), hooks].concat()
        }
        Kind::SharedCpu => cross(clocks(), &each(keys::app::placement, ["same"])),
        Kind::SlowReader => {
            // The cycles for each byte with which the readers' cores would be full, less some for the read itself.
            let full = gbps.map_or(1.0, |gbps| {
                settings.host.clock.0 * settings.traffic.flows.min(settings.nic.queues) as f64
                    / (gbps * 1e9 / 8.0)
            });
            each(
                keys::app::work_per_byte,
                [0.0, 0.25, 0.5, 0.75, 0.95].map(|part| format!("{:.2}", part * full)),
            )
        }
        Kind::TcpWindow => {
            let sizes =
                symptoms.receivers.iter().filter_map(|one| one.get("skmem_rb")).reduce(f64::max);
            let buffers = each(keys::kernel::rcvbuf, sizes.map(|bytes| format!("{bytes}B")));
            [vec![Vec::new()], buffers].concat()
        }
        _ => {
            let packets = symptoms
                .measured(Metric::WirePackets)
                .or(gbps.map(|gbps| gbps * 1e9 / 8.0 / settings.link.mtu as f64));
            each(
                keys::link::loss_pct,
                lost(symptoms)
                    .zip(packets)
                    .map(|(lost, packets)| lost / packets)
                    .or(lost_share(symptoms))
                    .map(|share| format!("{:.6}", 100.0 * share)),
            )
        }
    };
    let flows = (!symptoms.knows(keys::traffic::flows) && settings.nic.queues > 1)
        .then_some(settings.nic.queues);
    match flows {
        Some(flows) => cross(troubles, &each(keys::traffic::flows, [flows])),
        None => troubles,
    }
}
