//! The NIC, NAPI and net_dim, each on its own.

use std::collections::VecDeque;

use super::moderation::Moderation;
use super::napi::Napi;
use super::nic::RxRing;
use crate::engine::Stream;
use crate::model::geometry::Geometry;
use crate::model::ids::{FlowId, Id};
use crate::model::tests::scenario;
use crate::model::wire::{Burst, Segments};
use crate::units::{Bytes, PAGE_SIZE, Time};

const US: Time = Time::from_micros(1);

/// What the NIC makes of bursts of `(flow, seq, count, arrival in us)`, with `pages` posted: the
/// segments in each completion, and those dropped.
fn receive(settings: &str, pages: u64, bursts: &[(usize, u64, u64, u64)]) -> (Vec<u64>, Vec<u64>) {
    let scenario = scenario(settings);
    let geometry = Geometry::new(scenario.settings());
    let mut ring = RxRing::new(scenario.settings(), geometry.spacing);
    ring.post(PAGE_SIZE * pages, false);
    let burst = |&(flow, seq, count, micros): &(usize, u64, u64, u64)| Burst {
        flow: FlowId::new(flow),
        segments: Segments { seq, count, sent: seq + count, ..Segments::default() },
        arrival: US * micros,
        push: false,
    };
    let mut arrivals: VecDeque<Burst> = bursts.iter().map(burst).collect();
    let mut dropped = Vec::new();
    ring.advance(US * 1000, &geometry, &mut arrivals, |_, lost| {
        dropped.extend(lost.seq..lost.end())
    });
    (ring.filled().map(|run| run.segments.count).collect(), dropped)
}

#[test]
fn the_nic_drops_what_finds_no_buffer() {
    assert_eq!(receive("", 10, &[(0, 0, 12, 0)]), (vec![10], vec![10, 11]));
    assert_eq!(receive("link.mtu=9000", 10, &[(0, 0, 4, 0)]), (vec![3], vec![3]));
}

#[test]
fn an_aggregate_closes_on_size_timeout_gap_or_eviction() {
    let hw = "nic.gro=hw nic.hw_gro_max_size=32KiB nic.hw_gro_timeout=10us";
    assert_eq!(receive(hw, 99, &[(0, 0, 20, 0)]).0, [8, 8, 4]);
    assert_eq!(receive(hw, 99, &[(0, 0, 2, 0), (0, 2, 2, 5), (0, 4, 2, 11)]).0, [4, 2]);
    assert_eq!(receive(hw, 99, &[(0, 0, 2, 0), (0, 3, 1, 5)]).0, [2, 1]);
    let mixed = [(0, 0, 2, 0), (1, 0, 1, 1), (0, 2, 3, 2)];
    assert_eq!(receive(hw, 99, &mixed).0, [5, 1]);
    assert_eq!(receive(&format!("{hw} nic.hw_gro_max_flows=1"), 99, &mixed).0, [2, 1, 3]);
}

fn napi(settings: &str) -> Napi {
    Napi::new(scenario(settings).settings(), Stream::new(&[1]))
}

/// One poll that finds `packets`. Returns whether it wants another.
fn poll(napi: &mut Napi, packets: u64, now: Time) -> bool {
    napi.count(packets, packets, PAGE_SIZE * packets);
    napi.stop_taking();
    let end = napi.end_poll(false, now);
    napi.complete(end, None, now);
    end.again
}

#[test]
fn a_full_poll_stays_scheduled_and_a_short_one_unmasks_after_the_delay() {
    let napi = &mut napi("nic.rx_usecs=20us");
    assert!(napi.try_raise(true, Time::ZERO).is_some());
    napi.schedule();
    assert!(poll(napi, 64, US * 10));
    assert_eq!(napi.budget(), Some(64));
    assert!(!poll(napi, 63, US * 15));
    assert_eq!([US * 16, US * 50].map(|event| napi.next_raise(event)), [US * 35, US * 50]);
    assert!(napi.try_raise(true, US * 34).or(napi.try_raise(false, US * 35)).is_none());
    assert!(napi.try_raise(true, US * 35).is_some());
    assert_eq!(napi.interrupts(), 2);
}

#[test]
fn deferral_polls_by_timer_until_enough_polls_were_empty() {
    let napi =
        &mut napi("kernel.napi_defer_hard_irqs=2 kernel.gro_flush_timeout=50us nic.rx_usecs=0us");
    let mut now = Time::ZERO;
    let mut waits = Vec::new();
    for packets in [5, 0, 7, 0, 0] {
        assert!(napi.try_raise(true, now).is_some());
        napi.schedule();
        poll(napi, packets, now);
        waits.push((napi.next_raise(now) - now).micros());
        now = napi.next_raise(now);
    }
    assert_eq!(waits, [50.0, 50.0, 50.0, 50.0, 0.0]);
    assert_eq!(napi.interrupts(), 1);
}

#[test]
fn a_full_poll_keeps_this_jiffys_skbs_only_at_1000_hz() {
    for (hz, cutoff) in [(1000, US * 2000), (250, Time::NEVER)] {
        let napi = &mut napi(&format!("kernel.hz={hz}"));
        napi.count(64, 64, PAGE_SIZE * 64);
        assert_eq!(napi.end_poll(true, US * 2500).gro_cutoff, cutoff);
    }
}

/// The delay in each of `count` samples, under a load whose packets a microsecond and their size
/// follow the sample's number and its delay.
fn delays(settings: &str, count: u64, load: impl Fn(u64, f64) -> (f64, u64)) -> Vec<f64> {
    let scenario = scenario(&format!("nic.dim_noise_pct=0 {settings}"));
    let mut moderation = Moderation::new(scenario.settings(), Stream::new(&[1]));
    let mut now = US;
    let interrupt = |number: u64| {
        let delay = moderation.rearm(number, now).delay;
        let (rate, size) = load(number / 64, delay.micros());
        let packets = (rate * delay.micros()) as u64;
        moderation.count(packets, Bytes(size) * packets);
        now += delay;
        delay.micros()
    };
    (0..count * 64).map(interrupt).skip(48).step_by(64).collect()
}

const MLX5: &str = "nic.driver=mlx5";

#[test]
fn net_dim_climbs_to_the_fewest_interrupts_that_cost_no_packets() {
    assert_eq!(delays(MLX5, 7, |_, _| (10.0, 1000)), [2.0, 8.0, 16.0, 32.0, 64.0, 64.0, 64.0]);
    let peaked = delays(MLX5, 30, |_, delay| (10.0_f64.min(160.0 / delay), 1000));
    assert_eq!(peaked[20..], [16.0; 10]);
    assert_eq!(delays("nic.rx_usecs=5us", 30, |_, delay| (delay, 1000)), [5.0; 30]);
    assert_eq!(delays("nic.driver=ice", 3, |_, _| (10.0, 1000)), [8.0, 4.0, 8.0]);
}

#[test]
fn net_dim_leaves_its_parking_for_other_sizes_at_one_packet_rate_and_for_noise() {
    let resized = delays(MLX5, 30, |sample, _| (10.0, if sample < 20 { 1000 } else { 1500 }));
    assert_eq!(resized[10..20], [64.0; 10]);
    assert!(resized[20..].contains(&32.0), "{resized:?}");
    let noisy = delays("nic.driver=mlx5 nic.dim_noise_pct=10", 100, |_, _| (10.0, 1000));
    assert!(noisy[20..].contains(&32.0) && noisy[20..].contains(&64.0), "{noisy:?}");
}
