//! Many short random scenarios, against the audit and the laws. `scripts/stress.sh` runs it.

use std::panic::catch_unwind;

use rayon::prelude::*;

use super::properties::{check_outcome, run_audited};
use super::{SEED, generator, scenario};
use crate::model::host::Host;
use crate::model::{Metric, Outcome, Probe, run};
use crate::scenario::Settings;
use crate::scenario::choices::Pattern;

/// Failures after which the rest is not worth the wait.
const FAILURES_MAX: usize = 10;

fn settings(seed: u64) -> String {
    let (warmup, duration) = (200 * (seed % 2), [200, 400, 400, 1200][(seed / 2 % 4) as usize]);
    format!("{} run.warmup={warmup}us run.duration={duration}us", generator::settings(seed))
}

/// What no host can do, beyond the hardware's rates.
fn check_laws(settings: &Settings, Outcome { metrics, .. }: &Outcome) {
    let at_most = |less: Metric, more: f64| {
        assert!(
            metrics[less] <= more * (1.0 + 1e-9),
            "{} is {}, over {more}",
            less.name(),
            metrics[less]
        );
    };
    at_most(Metric::DropsNoMemory, metrics[Metric::DropsNoBuffer]);
    at_most(Metric::LatencyP50, metrics[Metric::LatencyP99]);
    at_most(Metric::LatencyP99, metrics[Metric::LatencyP999]);
    at_most(Metric::CpuBusyLoop, metrics[Metric::CpuApp]);
    at_most(Metric::SlowestFlow, metrics[Metric::Throughput]);
    // A batch's acquisitions are counted as it begins, which may be in the warm-up.
    if settings.run.warmup.0 == 0 {
        at_most(Metric::PayloadLockContended, metrics[Metric::PayloadLockAcquisitions]);
    }
    let never = [
        (Metric::DropsWire, settings.link.loss_pct == 0.0),
        (Metric::DropsPort, settings.link.pause_frames),
        (Metric::LinkPaused, !settings.link.pause_frames),
        (Metric::Requests, settings.traffic.pattern != Pattern::Requests),
        (Metric::DropsNoMemory, !settings.app.api.is_zero_copy()),
    ];
    never.into_iter().filter(|(_, applies)| *applies).for_each(|(metric, _)| at_most(metric, 0.0));
}

fn check(seed: u64) {
    let scenario = scenario(&settings(seed));
    let settings = scenario.settings();
    run_audited(&mut Host::new(settings, SEED), settings.run.warmup + settings.run.duration, 2);
    let outcome = run(settings, 0, Probe::default());
    check_outcome(settings, &outcome);
    check_laws(settings, &outcome);
}

/// A copied packet's larger head was lost from the socket's account when its skb was coalesced.
/// A block that could not be filled at the start left its turn at the lock in the first step.
#[test]
fn seeds_that_have_failed_pass() {
    [54_667, 557_543, 741_625, 2_006_417].into_iter().for_each(check);
}

#[test]
fn random_scenarios_pass_the_audit_and_keep_the_laws() {
    let number = |name, usual| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    let (first, count): (u64, u64) = (number("RXSIM_FIRST", 1000), number("RXSIM_CASES", 300));
    let fails = |&seed: &u64| {
        let failed = catch_unwind(|| check(seed)).is_err();
        if failed {
            eprintln!("seed {seed} fails: {}\nreplay: scripts/stress.sh 1 {seed}", settings(seed));
        }
        failed
    };
    let seeds = (first..first + count).into_par_iter();
    let failed: Vec<u64> = seeds.filter(fails).take_any(FAILURES_MAX).collect();
    assert!(failed.is_empty(), "these seeds fail: {failed:?}");
}
