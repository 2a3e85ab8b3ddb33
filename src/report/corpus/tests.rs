//! Holds the model to its left-out scores on the corpus, and the manual to those scores.

use super::tables;
use crate::report::manual::{check, markdown};
use crate::scenario::keys;
use crate::study::corpus::{Corpus, Costs, Score, compare, values_without};

#[test]
fn every_point_has_its_credit_and_a_study_keeps_to_one_host_and_sets_no_cost() {
    let corpus = Corpus::load().unwrap();
    for point in &corpus.points {
        assert!(corpus.studies.iter().any(|study| study.name == point.study), "{point:?}");
    }
    let host = |point: &crate::study::corpus::Published| {
        let scenario = point.scenario().unwrap();
        (scenario.name().to_owned(), scenario.value(keys::nic::driver).clone())
    };
    for point in corpus.expressed() {
        let first = corpus.expressed().find(|other| other.study == point.study).unwrap();
        assert_eq!(host(point), host(first), "{point:?}");
        assert!(!point.settings.contains("costs."), "{point:?}");
        assert!(!values_without(&point.study).unwrap().is_empty(), "{point:?}");
    }
}

#[test]
fn the_left_out_scores_are_those_published_and_grow_no_worse() {
    let corpus = Corpus::load().unwrap();
    let points = compare(&corpus, Costs::LeftOut, &[]).unwrap();
    let grids = [
        tables::scores(&[("left out", &points)]),
        tables::kinds(&points),
        tables::studies(&corpus, &points),
    ];
    let all = Score::of(&points);
    let score = Score::of(points.iter().filter(|point| point.published.is_plain()));
    let rates = Score::of(points.iter().filter(|point| tables::kind(point) == 2)).all;
    let figures = [
        ("corpus.as_is", all.all.as_is),
        ("corpus.direction", all.direction_pct),
        ("corpus.held", all.throughput.ranges.held),
        ("corpus.half_width", all.throughput.ranges.half_width),
        ("corpus.anchored", all.throughput.anchored),
        ("corpus.unchanged", all.throughput.nothing_changes),
        ("cpu.anchored", all.cpu.anchored),
        ("cpu.unchanged", all.cpu.nothing_changes),
        ("streams.anchored", score.throughput.anchored),
        ("streams.unchanged", score.throughput.nothing_changes),
        ("requests.anchored", rates.anchored),
        ("requests.unchanged", rates.nothing_changes),
    ];
    check(&figures.map(|(name, value)| (name, tables::percent(value))));
    check(&[("corpus", markdown(&grids)), ("corpus.points", all.all.points.to_string())]);

    // The pages say that ranges miss one throughput in five, and over half of servers' rates.
    assert!(all.throughput.ranges.held.unwrap() <= 83.0 && rates.ranges.held.unwrap() < 50.0);

    // With requests and loss, these miss their targets of 18%, 18%, 88% and 80%, as the page says.
    assert!(all.all.as_is.unwrap() <= 22.0 && all.throughput.anchored.unwrap() <= 22.5, "{all:?}");
    assert!(all.direction_pct.unwrap() >= 87.5, "{all:?}");
    assert!(all.throughput.ranges.held.unwrap() >= 78.0, "{all:?}");

    assert!(score.throughput.anchored.unwrap() <= 18.0, "{score:?}");
    assert!(score.direction_pct.unwrap() >= 88.0, "{score:?}");
    assert!(score.throughput.ranges.held.unwrap() >= 80.0, "{score:?}");
    assert!(score.throughput.ranges.half_width.unwrap() < 30.0, "{score:?}");
    // These two miss their target of 18%, as the page says.
    assert!(score.all.as_is.unwrap() <= 21.0, "{score:?}");
    assert!(score.cpu.anchored.unwrap() <= 30.0, "{score:?}");
}
