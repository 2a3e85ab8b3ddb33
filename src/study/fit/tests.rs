//! The fit recovers values that were planted in simulated measurements.

use super::*;
use crate::scenario::find_key;
use crate::study::prediction::predict;

fn scenario(name: &str, changes: &[(&str, &str)]) -> Scenario {
    let short = [("run.duration", "20ms"), ("run.warmup", "20ms"), ("run.replications", "2")];
    let base = Scenario::load(name).unwrap();
    short
        .iter()
        .chain(changes)
        .fold(base, |scenario, (key, value)| scenario.with(key, value).unwrap())
}

fn observe(name: &str, planted: &[(&str, &str)], known: &[(&str, &str)]) -> Observation {
    let truth = predict(&scenario(name, &[planted, known].concat()));
    let cycles_per_page = truth
        .profile
        .iter()
        .filter(|row| row.symbol == "put_cmsg")
        .map(|row| row.cycles_per_page)
        .sum();
    let line = ProfileLine { symbol: "put_cmsg".into(), cycles_per_page, uncertain: false };
    Observation {
        scenario: scenario(name, known),
        metrics: [Metric::Throughput, Metric::CyclesPerPage]
            .map(|metric| (metric, truth.means[metric]))
            .into(),
        profile: Some(MeasuredProfile { lines: vec![line], floor: f64::INFINITY }),
    }
}

fn unknown(key: &str, method: Method, bounds: (f64, f64), start: f64) -> Unknown {
    Unknown {
        keys: vec![find_key(key).unwrap()],
        method,
        bounds,
        start,
        spread: bounds.1,
        step: None,
    }
}

#[test]
fn reads_and_solves_costs_and_knows_which_it_could_not() {
    let planted = [("costs.put_cmsg", "150"), ("costs.rest_devmem_read", "300")];
    let problem = Problem {
        observations: vec![observe("talk/devmem-2cpu-hwgro", &planted, &[])],
        unknowns: vec![
            unknown("costs.put_cmsg", Method::Read, (0.0, 1000.0), 0.0),
            unknown("costs.rest_devmem_read", Method::Solve, (0.0, 1000.0), 20.0),
            unknown("costs.rest_zcrx", Method::Solve, (0.0, 1000.0), 77.0),
        ],
        seed: 9,
    };
    let fit = fit(&problem).unwrap();
    assert!((fit.values[0] - 150.0).abs() < 2.0 && (fit.values[1] - 300.0).abs() < 20.0, "{fit:?}");
    assert_eq!(fit.values[2], 77.0);
    assert_eq!(fit.determined, [true, true, false]);
}

#[test]
fn searches_for_a_setting_and_repeats_itself() {
    let window = [("sender.send_buffer", "256KiB")];
    let problem = Problem {
        observations: vec![observe("talk/zcrx-2cpu-hwgro", &[("link.rtt", "300us")], &window)],
        unknowns: vec![unknown("link.rtt", Method::Search, (50e-6, 1e-3), 50e-6)],
        seed: 9,
    };
    let found = fit(&problem).unwrap().values;
    assert!((found[0] / 300e-6 - 1.0).abs() < 0.08, "{found:?}");
    assert_eq!(fit(&problem).unwrap().values, found);
}
