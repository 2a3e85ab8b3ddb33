//! A run that stands for other settings gives exactly what simulating those does.

use std::cell::Cell;

use super::{cases, check_each, generator, scenario};
use crate::model::{Metric, Metrics, Probe, Warm, kin, run};
use crate::scenario::Settings;
use crate::scenario::uncertain::Family;
use crate::units::{Bytes, PAGE_SIZE, Time};

/// Runs `settings` and its `variants`, and holds each outcome against every other's settings.
/// Returns how many of those pairs were one run, and how many were not.
fn check(settings: &Settings, variants: &[(Bytes, Option<u64>)]) -> [u64; 2] {
    let variant = |&(memory, extensions): &(Bytes, Option<u64>)| {
        let mut other = settings.clone();
        (other.memory.size, other.run.extensions) = (memory, extensions);
        (kin(&other) == kin(settings)).then(|| (run(&other, 0, Probe::default()), other))
    };
    let all = Vec::from_iter(variants.iter().filter_map(variant));
    let mut counts = [0; 2];
    for (outcome, own) in &all {
        for (direct, other) in all.iter().filter(|(_, other)| other != own) {
            // One that was jolted knows better how little memory would do.
            let reused = outcome.under(other).map(|mut one| {
                one.course.memory_needed = direct.course.memory_needed;
                one
            });
            assert!(reused.as_ref().is_none_or(|one| one == direct), "{:?}", direct.course);
            counts[usize::from(reused.is_none())] += 1;
        }
    }
    counts
}

#[test]
fn in_random_scenarios_down_to_the_last_page() {
    let counts = Cell::new([0; 2]);
    check_each(cases(120).map(generator::settings), |text| {
        let host = scenario(text);
        let (settings, size) = (host.settings(), host.settings().memory.size);
        let needed = run(settings, 0, Probe::default()).course.memory_needed.unwrap_or(size);
        let pages = |more: i64| Bytes(needed.0.saturating_add_signed(more * 4096)).max(PAGE_SIZE);
        let sizes = [size, size * 2, pages(0), pages(1), pages(-1), pages(-70)];
        let more = check(settings, &sizes.map(|size| (size, None)));
        counts.set([0, 1].map(|at| counts.get()[at] + more[at]));
    });
    assert!(counts.get().iter().all(|count| *count > 100), "{counts:?}");
}

#[test]
fn whether_or_not_it_stops_halfway_or_goes_on() {
    let mut counts = [0; 2];
    for text in
        ["app.api=copy", "app.api=devmem", "app.api=zcrx", "run.warmup=3ms link.loss_pct=0.01"]
    {
        let host = scenario(text);
        let extensions = [None, Some(0), Some(1), Some(2)];
        let variants = [32, 256].map(|size| extensions.map(|count| (Bytes::mib(size), count)));
        let more = check(host.settings(), &variants.concat());
        counts = [0, 1].map(|at| counts[at] + more[at]);
    }
    assert!(counts.iter().all(|count| *count > 40), "{counts:?}");
}

#[test]
fn a_warm_host_goes_on_as_if_it_had_never_paused_and_takes_on_new_costs() {
    let host = scenario("link.rate=400Gbps run.warmup=10ms run.duration=5ms run.jolt=off");
    let warm = Warm::new(host.settings(), 0, Time::from_millis(6));
    let cold = |settings: &Settings| run(settings, 0, Probe::default()).metrics;
    let gbps = |metrics: Metrics| metrics[Metric::Throughput];
    assert_eq!(warm.run(host.settings()).unwrap().metrics, cold(host.settings()));

    for (family, factor) in [(Family::All, 1.5), (Family::Sender, 20.0)] {
        let mut slower = host.settings().clone();
        family.scale(&mut slower.costs, factor);
        let (found, truth) = (gbps(warm.run(&slower).unwrap().metrics), gbps(cold(&slower)));
        assert!(truth < 0.8 * gbps(cold(host.settings())), "{family:?} {truth}");
        assert!((found / truth - 1.0).abs() < 0.03, "{family:?} {found} {truth}");
    }
    assert!(warm.run(host.with("nic.rx_ring", "1024").unwrap().settings()).is_none());
}
