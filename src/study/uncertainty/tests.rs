use super::*;
use crate::scenario::Scenario;
use crate::study::prediction::simulate;

/// One devmem flow without CPU costs, of which nothing but `unknowns` is uncertain.
fn range(words: &str, unknowns: &[(&str, &str)]) -> (f64, Range) {
    let base = Scenario::load("bench/unlimited").unwrap();
    let mut scenario =
        base.with_words(&format!("run.warmup=50ms run.duration=20ms {words}")).unwrap();
    for (key, span) in unknowns {
        scenario = scenario.with_uncertain(key, span).unwrap();
    }
    let prediction = simulate(&scenario);
    (prediction.throughput_gbps(), Range::of(&prediction.estimate))
}

#[track_caller]
fn assert_near(found: (f64, f64), expected: (f64, f64)) {
    let errors = [found.0 / expected.0, found.1 / expected.1];
    assert!(errors.iter().all(|error| (error - 1.0).abs() < 0.025), "{found:?} {expected:?}");
}

const WINDOW: &str = "sender.send_buffer=1MiB link.rtt=500us nic.rx_usecs=0us";

#[test]
fn a_window_follows_the_round_trip_and_that_is_no_cliff() {
    let (gbps, range) = range(WINDOW, &[("link.rtt", "250us..1ms"), ("app.hold", "0us..10us")]);
    assert_near(range.ends(Metric::Throughput), (gbps / 2.0, gbps * 2.0));
    assert_eq!(Vec::from_iter(range.widest.iter().map(|one| &*one.unknown)), ["link.rtt"]);
    assert_eq!(range.cliff, None);
}

#[test]
fn bounds_go_together_and_likely_errors_add_as_squares() {
    let both = [("link.rtt", "500us..1ms"), ("sender.send_buffer", "512KiB..1MiB")];
    let (gbps, bounded) = range(WINDOW, &both);
    let (least, _) = range(&format!("{WINDOW} link.rtt=1ms sender.send_buffer=512KiB"), &[]);
    assert_near(bounded.ends(Metric::Throughput), (least, gbps));

    let words = format!("{WINDOW} sender.send_buffer=4MiB link.rtt=1ms sender.gso_max_size=16KiB");
    let (gbps, likely) =
        range(&words, &[("link.rtt", "-0%..+25%"), ("sender.send_buffer", "-20%..+0%")]);
    let [first, second] = [0, 1].map(|at| (gbps / likely.widest[at].low).ln());
    assert!(second > 0.1, "{likely:?}");
    assert_near(likely.ends(Metric::Throughput), (gbps / first.hypot(second).exp(), gbps));
}

#[test]
fn memory_that_only_just_suffices_is_a_cliff_and_plenty_is_not() {
    let hold = "app.hold=2ms link.rate=50Gbps nic.driver=mlx5";
    let (gbps, tight) = range(&format!("{hold} memory.size=13MiB"), &[]);
    assert!(gbps > 45.0 && tight.low[Metric::Throughput] < 0.8 * gbps, "{gbps} {tight:?}");
    assert!(tight.cliff.unwrap().contains("memory.size is 11% less"));
    let (gbps, ample) = range(hold, &[]);
    assert_near(ample.ends(Metric::Throughput), (gbps, gbps));
    assert_eq!(ample.cliff, None);
}

#[test]
fn the_round_trip_is_skipped_only_where_the_counts_show_that_it_cannot_matter() {
    let is_turned = |words: &str, bound: &str| {
        let host = Scenario::load("talk/devmem-2cpu-swgro").unwrap();
        let host = host.with_words(&format!("run.warmup=20ms run.duration=10ms {words}")).unwrap();
        let base = simulate(&host.with_uncertain("app.hold", bound).unwrap());
        Dial::all(&base.estimate).iter().any(|dial| dial.subject.name() == "link.rtt")
    };
    let paced = "traffic.pattern=paced traffic.offered=10Gbps";
    assert!(!is_turned("", "none") && !is_turned(paced, "none"));
    assert!(is_turned(WINDOW, "none") && is_turned("link.loss_pct=0.01", "none"));
    assert!(is_turned("", "0us..3ms"));
}
