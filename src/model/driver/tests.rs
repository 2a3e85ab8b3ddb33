//! The NIC, NAPI and net_dim, each on its own.

use std::collections::VecDeque;

use super::moderation::Moderation;
use super::napi::Napi;
use super::nic::RxRing;
use crate::model::geometry::Geometry;
use crate::model::ids::{FlowId, Id};
use crate::model::tests::scenario;
use crate::model::wire::{Burst, Segments};
use crate::units::{PAGE_SIZE, Time};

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
    Napi::new(scenario(settings).settings())
}

/// One poll that finds `packets`. Returns whether it wants another.
fn poll(napi: &mut Napi, packets: u64, now: Time) -> bool {
    napi.count(packets, packets);
    napi.stop_taking();
    let end = napi.end_poll(false, now);
    napi.complete(end, None, now);
    end.again
}

#[test]
fn a_full_poll_stays_scheduled_and_a_short_one_unmasks_after_the_delay() {
    let napi = &mut napi("nic.rx_usecs=20us");
    assert!(napi.try_raise(true, Time::ZERO));
    napi.schedule();
    assert!(poll(napi, 64, US * 10));
    assert_eq!(napi.budget(), Some(64));
    assert!(!poll(napi, 63, US * 15));
    assert_eq!([US * 16, US * 50].map(|event| napi.next_raise(event)), [US * 35, US * 50]);
    assert!(!napi.try_raise(true, US * 34) && !napi.try_raise(false, US * 35));
    assert!(napi.try_raise(true, US * 35));
    assert_eq!(napi.interrupts(), 2);
}

#[test]
fn deferral_polls_by_timer_until_enough_polls_were_empty() {
    let napi =
        &mut napi("kernel.napi_defer_hard_irqs=2 kernel.gro_flush_timeout=50us nic.rx_usecs=0us");
    let mut now = Time::ZERO;
    let mut waits = Vec::new();
    for packets in [5, 0, 7, 0, 0] {
        assert!(napi.try_raise(true, now));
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
        napi.count(64, 64);
        assert_eq!(napi.end_poll(true, US * 2500).gro_cutoff, cutoff);
    }
}

/// The delay in each of 30 samples, under a load whose packets a microsecond follow the delay.
fn delays(settings: &str, rate_at: impl Fn(f64) -> f64) -> Vec<f64> {
    let mut moderation = Moderation::new(scenario(settings).settings());
    let mut now = US;
    let sample = |_| {
        let interrupt = |_| {
            let delay = moderation.rearm(now) - now;
            moderation.count_packets((rate_at(delay.micros()) * delay.micros()) as u64);
            now += delay;
            delay.micros()
        };
        (0..64).map(interrupt).collect::<Vec<f64>>()[32]
    };
    (0..30).map(sample).collect()
}

#[test]
fn net_dim_climbs_to_the_fewest_interrupts_that_cost_no_packets() {
    let table = "driver.dim_usecs=2,8,16,32,64";
    assert_eq!(delays(table, |_| 10.0)[20..], [64.0; 10]);
    let peaked = delays(table, |delay| if delay > 16.0 { 160.0 / delay } else { 10.0 });
    assert_eq!(peaked[20..], [16.0; 10]);
    assert_eq!(delays("nic.rx_usecs=5us", |delay| delay), [5.0; 30]);
}
