//! What holds in every scenario.

use super::{SEED, cases, check_each, generator, scenario};
use crate::engine::Stream;
use crate::model::geometry::Geometry;
use crate::model::host::Host;
use crate::model::observe::{Totals, audit, stall};
use crate::model::{Metric, Outcome, Probe, Trace, diagnose, run};
use crate::scenario::Settings;
use crate::scenario::choices::{Api, LockMode, Pattern};
use crate::units::Time;

/// Longer than a retransmission timeout.
const RTO: Time = Time::from_millis(250);

fn for_each_case(usual: u64, check: impl Fn(&Settings)) {
    check_each(cases(usual).map(generator::settings), |text| check(scenario(text).settings()));
}

fn now(host: &Host<'_>) -> Time {
    host.view().sched.now()
}

/// Runs to `end`, and audits the host at random instants on the way.
pub fn run_audited(host: &mut Host<'_>, end: Time, audits: u64) {
    let mut random = Stream::new(&[now(host).0]);
    let interval = (end - now(host)).0 / audits;
    while now(host) < end {
        host.run_until(end.min(now(host) + Time(1 + random.below(2 * interval))), None);
        audit(host.view());
    }
}

#[test]
fn nothing_is_lost_and_only_a_stall_stops_the_data() {
    for_each_case(300, |settings| {
        let mut host = Host::new(settings, SEED);
        audit(host.view());
        run_audited(&mut host, settings.run.duration, 30);

        let before = host.view().apps.copied();
        while host.view().apps.copied() == before && stall::total(host.view()).is_none() {
            assert!(now(&host) < RTO * 100, "no progress, and no stall");
            host.run_until(Time(now(&host).0 + now(&host).0 / 16), None);
        }
        audit(host.view());
        if stall::total(host.view()).is_some() {
            let (before, end) = (host.view().apps.copied(), now(&host) + RTO);
            run_audited(&mut host, end, 3);
            assert_eq!(host.view().apps.copied(), before, "the stall was not real");
        }
    });
}

/// Checks that an outcome is finite and within what the hardware can do.
pub fn check_outcome(settings: &Settings, outcome: &Outcome) {
    let metrics = &outcome.metrics;
    for &metric in Metric::ALL {
        let value = metrics[metric];
        assert!(value.is_finite() && value >= 0.0, "{} is {value}", metric.name());
    }
    let (_, reason) = diagnose(settings, outcome);
    let text = format!("{reason} {:?} {:?} {:?}", outcome.profile, outcome.cores, outcome.tenths);
    assert!(!text.contains("NaN") && !text.contains("inf"), "{text}");
    assert!(outcome.cores.iter().all(|core| core.total_pct() < 100.001));

    let geometry = Geometry::new(settings);
    let spacing = geometry.spacing.secs();
    let (warmup, duration) = (settings.run.warmup.secs(), settings.run.duration.secs());
    let least = (settings.frame() - geometry.mss).0 as f64 * 8.0 / settings.link.rate.0;
    // A veth pair's sender sends a small write as a short segment.
    let is_plain = settings.traffic.pattern == Pattern::Bulk
        && settings.link.pause_frames
        && !settings.driver.is_veth;
    // The port counts its drops up to a round trip early, and may deliver what it held.
    let held = if settings.driver.waits_for_buffers { warmup } else { 0.0 };
    let slack = if is_plain { held } else { warmup + settings.link.rtt.secs() };
    let each = if is_plain { spacing } else { least };
    let nics = settings.nic.count as f64;
    assert!(metrics[Metric::WirePackets] / nics * duration < (duration + slack) / each + 1.001);
    // What is read may have arrived in the warm-up.
    let read = metrics[Metric::Throughput] * 1e9 / 8.0 * duration / geometry.mss.0 as f64;
    assert!(read / nics <= (warmup + duration) / spacing);

    if settings.app.api != Api::Copy {
        assert!(metrics[Metric::MemoryPeak] <= settings.memory.size.0 as f64);
        assert_eq!(metrics[Metric::PayloadAllocSlow], 0.0);
    }
    let to_ring = metrics[Metric::HeaderRecycleRing] + metrics[Metric::HeaderRecycleRingFull];
    assert!((metrics[Metric::HeaderLockAcquisitions] - to_ring).abs() <= 1e-9 * to_ring);
}

fn check_trace(settings: &Settings, trace: &Trace) {
    let mut steps = trace.steps.clone();
    steps.sort_by_key(|step| (step.core, step.start));
    assert!(steps.is_sorted_by(|one, next| one.core < next.core || one.end <= next.start));
    if settings.pool.lock == LockMode::Spin {
        let mut locks = trace.locks.clone();
        locks.sort_by_key(|lock| (lock.queue, lock.pool, lock.requested, lock.core));
        assert!(locks.is_sorted_by(|one, next| {
            (one.queue, one.pool) < (next.queue, next.pool) || one.released <= next.granted
        }));
    }
}

/// A trace makes every lock serve its acquisitions one at a time, so this compares the two ways too.
#[test]
fn outcomes_are_sound_and_the_same_with_any_probe() {
    for_each_case(150, |settings| {
        let plain = run(settings, 0, Probe::default());
        check_outcome(settings, &plain);
        let end = settings.run.warmup + settings.run.duration;
        let start = Time(end.0 / 3 * (settings.run.seed % 3));
        let probe =
            Probe { series: true, trace: Some((start, end.min(start * 2 + Time(end.0 / 2)))) };
        let probed = run(settings, 0, probe);
        check_trace(settings, &probed.trace);
        assert!(!probed.series.is_empty());
        assert_eq!(Outcome { series: Vec::new(), trace: Trace::default(), ..probed }, plain);
    });
}

/// The two runs take their samples at different times, and end their warm-up at different times.
#[test]
fn a_longer_run_begins_with_the_shorter_one() {
    check_each(cases(100).map(generator::settings), |text| {
        let bytes = |warmup: u64, duration: u64| {
            let scenario =
                scenario(&format!("{text} run.warmup={warmup}ms run.duration={duration}ms"));
            let outcome = run(scenario.settings(), 0, Probe::default());
            outcome.tenths.map(|gbps| (gbps * 12_500.0 * duration as f64).round())
        };
        let (short, long) = (bytes(0, 3), bytes(0, 30));
        assert_eq!(short.iter().sum::<f64>(), long[0]);
        assert_eq!(bytes(3, 3).iter().sum::<f64>(), long[1]);
    });
}

#[test]
fn the_audit_changes_nothing() {
    for_each_case(50, |settings| {
        let [mut plain, mut audited] = [(); 2].map(|()| Host::new(settings, SEED));
        plain.run_until(settings.run.duration, None);
        run_audited(&mut audited, settings.run.duration, 30);
        assert_eq!(Totals::of(audited.view()), Totals::of(plain.view()));
    });
}

#[test]
fn a_contended_run_is_the_same_one_acquisition_at_a_time() {
    for lock in ["spin", "no-wait", "free"] {
        let scenario = scenario(&format!(
            "app.api=devmem nic.gro=hw nic.header_buffers=page nic.dummy_recycle=locked \
             kernel.skb_defer_max=0 traffic.flows=3 app.placement=1,2,3 pool.lock={lock} \
             run.warmup=1ms run.duration=5ms"
        ));
        let run = |trace| run(scenario.settings(), 0, Probe { series: false, trace });
        let (fast, plain) = (run(None), run(Some((Time::ZERO, Time::from_millis(6)))));
        assert_eq!(fast.metrics, plain.metrics);
        assert_eq!(fast.metrics[Metric::HeaderLockContended] > 0.0, lock == "spin");
        assert!(fast.metrics[Metric::PayloadLockHandoffs] > 0.0);
    }
}

#[test]
fn seeds_and_replications_differ() {
    let run = |seed: u64, replication| {
        let scenario = scenario(&format!("run.seed={seed} run.duration=2ms"));
        run(scenario.settings(), replication, Probe::default())
    };
    assert_ne!(run(1, 0), run(2, 0));
    assert_ne!(run(1, 0), run(1, 1));
    assert_ne!(run(1, 2), run(2, 1));
}
