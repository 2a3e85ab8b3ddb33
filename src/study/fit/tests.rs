//! The fit recovers values that were planted in simulated measurements.

use super::*;
use crate::model::Metric;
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
    let cycles_per_page = truth.cycles_in("put_cmsg");
    let line = ProfileLine { symbol: "put_cmsg".into(), cycles_per_page, uncertain: false };
    Observation {
        source: name.to_owned(),
        series: String::new(),
        scenario: scenario(name, known),
        metrics: [Metric::Throughput, Metric::CyclesPerPage]
            .map(|metric| (metric, truth.mean(metric)))
            .into(),
        profile: Some(MeasuredProfile { lines: vec![line], floor: f64::INFINITY }),
    }
}

fn parameter(key: &str, method: Method, bounds: (f64, f64), start: f64) -> Parameter {
    Parameter {
        keys: vec![find_key(key).unwrap()],
        method,
        bounds,
        start,
        spread: bounds.1,
        ..Parameter::default()
    }
}

#[test]
fn reads_and_solves_costs_and_knows_which_it_could_not() {
    let planted = [("costs.put_cmsg", "150"), ("costs.rest_devmem_read", "300")];
    let problem = Problem {
        observations: vec![observe("talk/devmem-2cpu-hwgro", &planted, &[])],
        parameters: vec![
            parameter("costs.put_cmsg", Method::Read, (0.0, 1000.0), 0.0),
            parameter("costs.rest_devmem_read", Method::Solve, (0.0, 1000.0), 20.0),
            parameter("costs.rest_zcrx", Method::Solve, (0.0, 1000.0), 77.0),
        ],
        rounds: 4,
        seed: Some(9),
    };
    let fit = problem.fit(&|| ()).unwrap();
    assert!((fit.values[0] - 150.0).abs() < 2.0 && (fit.values[1] - 300.0).abs() < 20.0, "{fit:?}");
    assert_eq!(fit.values[2], 77.0);
    assert_eq!(problem.determined(&fit), [true, true, false]);
}

#[test]
fn searches_for_a_setting_and_repeats_itself() {
    let window = [("sender.send_buffer", "256KiB")];
    let problem = Problem {
        observations: vec![observe("talk/zcrx-2cpu-hwgro", &[("link.rtt", "300us")], &window)],
        parameters: vec![parameter("link.rtt", Method::Search, (50e-6, 1e-3), 50e-6)],
        rounds: 4,
        seed: Some(9),
    };
    let found = problem.fit(&|| ()).unwrap().values;
    assert!((found[0] / 300e-6 - 1.0).abs() < 0.08, "{found:?}");
    assert_eq!(problem.fit(&|| ()).unwrap().values, found);
}

#[test]
fn a_bound_stops_one_cost_and_another_takes_the_rest() {
    let planted = [("costs.rest_devmem_read", "300"), ("costs.rest_devmem_release", "100")];
    let steady = [("kernel.rcvbuf", "4MiB"), ("sender.send_buffer", "4MiB")];
    let problem = Problem {
        observations: vec![observe("talk/devmem-2cpu-swgro", &planted, &steady)],
        parameters: vec![
            Parameter {
                spread: 1000.0,
                ..parameter(planted[0].0, Method::Solve, (0.0, 50.0), 0.0)
            },
            parameter(planted[1].0, Method::Solve, (0.0, 1000.0), 0.0),
        ],
        rounds: 4,
        seed: Some(9),
    };
    let found = problem.fit(&|| ()).unwrap().values;
    // Cycles in the read and in the release are nearly, but not quite, alike in their effect.
    assert!(found[0] == 50.0 && (found[1] / 350.0 - 1.0).abs() < 0.15, "{found:?}");
}

#[test]
fn a_factor_moves_only_its_own_host_and_not_without_that_hosts_source() {
    let key = "costs.copy_to_iter";
    let factor = |host: &str| Parameter {
        unscaled: vec![0.4],
        files: vec![host.to_owned()],
        ..parameter(key, Method::Scale, (-9.0, 9.0), 0.0)
    };
    let steady = [("app.placement", "same"), ("kernel.rcvbuf", "1MiB")];
    let hosts = [("hosts/icx-mlx5", "0.8"), ("hosts/skx-mlx5", "0.3")];
    let observe = |(host, cost)| {
        let mut observation = observe(host, &[(key, cost)], &steady);
        observation.metrics.retain(|(metric, _)| *metric == Metric::Throughput);
        observation
    };
    let problem = Problem {
        observations: hosts.map(observe).into(),
        parameters: hosts.map(|(host, _)| factor(host)).into(),
        rounds: 3,
        seed: None,
    };
    let fit = problem.fit(&|| ()).unwrap();
    let costs = Vec::from_iter(fit.values.iter().map(|value| 0.4 * value.exp()));
    assert!((costs[0] - 0.8).abs() < 0.04 && (costs[1] - 0.3).abs() < 0.02, "{costs:?}");
    for (_, changes) in problem.leave_each_out(&fit, &|| ()).unwrap() {
        assert_eq!(changes, [(find_key(key).unwrap(), Value::Number(0.4))]);
    }
}
