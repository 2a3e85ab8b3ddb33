//! Keeps the manual equal to what `rxsim reproduce` gives, and holds the model to the targets it meets.
//!
//! A change that moves a published figure fails here until the page is written again, with
//! `RXSIM_BLESS=1`, so that it shows in review. A case's new miss must be listed here by name.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::table::{Table, or_blank, percent, scoreboard};
use super::{cases, corpus, kernel, live, table};
use crate::report::manual::{check, markdown};
use crate::scenario::{Scenario, Value, keys};
use crate::study::fit::left_out_values;
use crate::study::lab::each;
use crate::study::validate::case::{Case, metric, names};
use crate::study::validate::corpus::{Corpus, LEFT_OUT_FILE, Traffic};
use crate::study::validate::kernel::{Bench, Group, Recorded, Tally};
use crate::study::validate::reproduce::{Reproduction, reproduce, steps};
use crate::study::validate::servers::TARGET_PCT;
use crate::study::validate::{self, Score, Standing};
use crate::units::Time;

/// The targets that are missed, as case and a part of the row.
const KNOWN_MISSES: &[(&str, &str)] = &[
    ("talk", "devmem-1cpu-swgro: throughput_gbps"),
    ("talk", "devmem-1cpu-swgro: cycles_per_page"),
    ("talk", "devmem-2cpu-hwgro: libeth_rx_recycle_slow"),
    ("talk", "devmem-1cpu-swgro: gen_pool_has_addr"),
    ("talk", "devmem-1cpu-swgro: gen_pool_free_owner"),
    ("talk", "devmem-1cpu-swgro: gen_pool_alloc_algo_owner"),
    ("talk", "gen_pool's percentage of cycles on one CPU with software GRO"),
    ("hw-gro-dragon", "HW GRO on two CPUs, as upstream idpf does it"),
    ("hw-gro-dragon", "Cycles in tcp_recvmsg_dmabuf with HW GRO, upstream"),
    ("payload-dragon", "Bulk recycling on one CPU"),
    ("payload-dragon", "Batching 512 tokens in the application: release calls"),
    ("read-size", "Large reads with software GRO"),
    ("read-size", "gen_pool leads the profile of small reads with software GRO"),
    ("mlx5-zcrx", "zcrx, MTU 9000: throughput_gbps"),
    ("producer-lock", "4 returning: cycles for a page"),
    ("ring-cache", "autotuned, ring 8192: throughput_gbps"),
    ("small-ring", "Ring 128 against 1024"),
];

fn misses(result: &Reproduction) -> impl Iterator<Item = (&str, String)> {
    let rows = result.rows.iter().chain(&result.functions);
    let figures = rows.filter(|row| row.matches() == Some(false));
    let findings = result.findings.iter().filter(|finding| finding.holds == Some(false));
    (figures.map(|row| format!("{}: {}", row.point, row.what)))
        .chain(findings.map(|finding| finding.claim.says.clone()))
        .map(|miss| (result.case.name.as_str(), miss))
}

#[test]
fn the_cases_and_the_talk_are_as_published_and_no_target_is_newly_missed() {
    let results = each(names(), |name| {
        let mut case = Case::load(name).unwrap();
        // The manual shows none of these, which take longer than all the rest.
        (case.splits, case.curves, case.study) = (Vec::new(), Vec::new(), None);
        case.map = None;
        reproduce(case, &[], &|| ()).unwrap()
    });
    let error = |one: &Reproduction, of| or_blank(one.error_pct(&[of]), |pct| percent(Some(pct)));
    let all = Table::of(&results)
        .column("Case", |one| format!("`{}`: {}", one.case.name, one.case.title))
        .column(">Targets met", |one| format!("{} of {}", one.targets().0, one.targets().1))
        .column(">Fitted", |one| error(one, Standing::Fitted))
        .column(">Predicted", |one| error(one, Standing::Predicted))
        .column("Source", |one| one.case.citation.clone());
    let talk = &results[0];
    check(&[
        ("cases", markdown(&[all.grid])),
        ("talk", markdown(&[cases::throughput(talk)])),
        ("dragon", markdown(&[table::pairs(results[1].pairs.iter().cloned())])),
        ("talk.left_out", error(talk, Standing::LeftOut)),
    ]);
    let known = Vec::from_iter(KNOWN_MISSES.iter().map(|&(case, miss)| (case, miss.to_owned())));
    assert_eq!(Vec::from_iter(results.iter().flat_map(misses)), known);
}

#[test]
fn every_part_of_every_case_runs_in_the_steps_that_it_announces() {
    let moment = Value::Time(Time::from_millis(2));
    let brief = [
        (keys::run::warmup, moment.clone()),
        (keys::run::duration, moment),
        (keys::run::replications, Value::Count(1)),
    ];
    let results = each(names(), |name| {
        let case = Case::load(name).unwrap();
        case.columns.iter().for_each(|column| _ = metric(column).unwrap());
        let (announced, taken) = (steps(&case), AtomicUsize::new(0));
        let result = reproduce(case, &brief, &|| _ = taken.fetch_add(1, Relaxed)).unwrap();
        assert_eq!(taken.into_inner(), announced, "{name}");
        result
    });
    let screen = cases::answer(&results).screen();
    assert!(names().iter().all(|name| screen.contains(&format!("({name})"))), "{screen}");
}

#[test]
fn every_corpus_point_has_its_credit_and_a_study_keeps_to_one_host_and_sets_no_cost() {
    let corpus = Corpus::load().unwrap();
    for point in corpus.points.iter().map(|point| &point.published).chain(&corpus.unexpressed) {
        assert!(corpus.studies.iter().any(|study| study.name == point.study), "{point:?}");
        assert!(!point.settings.contains("costs."), "{point:?}");
    }
    let host = |one: &Scenario| (one.name().to_owned(), one.value(keys::nic::driver).clone());
    let studies =
        Vec::from_iter(corpus.points.chunk_by(|a, b| a.published.study == b.published.study));
    for (at, study) in studies.iter().enumerate() {
        let name = &study[0].published.study;
        assert!(
            studies[..at].iter().all(|other| other[0].published.study != *name),
            "{name} is split"
        );
        assert!(study.iter().all(|one| host(&one.scenario) == host(&study[0].scenario)), "{name}");
        assert!(!left_out_values(LEFT_OUT_FILE, name).unwrap().is_empty(), "{name}");
    }
}

#[test]
fn the_corpus_scores_are_as_published() {
    let mut corpus = Corpus::load().unwrap();
    corpus.predict_left_out(&[], &|| ()).unwrap();
    let columns = corpus::left_out(&corpus);
    let [(_, left_out), (_, streams)] = &columns;
    let requests = Score::of(corpus.left_out(|point| point.traffic == Traffic::RequestRate));
    let figures = [
        ("corpus.as_is", left_out.all.as_is.mean),
        ("corpus.direction", left_out.all.direction),
        ("corpus.held", left_out.rate.held),
        ("corpus.half_width", left_out.rate.half_width),
        ("corpus.anchored", left_out.rate.anchored),
        ("corpus.unchanged", left_out.rate.nothing_changes),
        ("cpu.anchored", left_out.cpu.anchored),
        ("cpu.unchanged", left_out.cpu.nothing_changes),
        ("streams.anchored", streams.rate.anchored),
        ("streams.unchanged", streams.rate.nothing_changes),
        ("requests.anchored", requests.anchored),
        ("requests.unchanged", requests.nothing_changes),
    ];
    check(&figures.map(|(name, value)| (name, percent(value))));
    let grids = [
        scoreboard(&corpus::LINES, &columns),
        corpus::by_traffic(&corpus),
        corpus::by_study(&corpus),
    ];
    check(&[("corpus", markdown(&grids)), ("corpus.points", corpus.points.len().to_string())]);

    let corpus::Scores { all, rate, .. } = streams;
    assert!(rate.anchored.unwrap() <= 18.0 && all.direction.unwrap() >= 88.0, "{rate:?} {all:?}");
    let rate = &left_out.rate;
    assert!(rate.held.unwrap() >= 80.0 && rate.half_width.unwrap() < 38.0, "{rate:?}");
}

#[test]
fn the_kernels_record_is_large_and_mostly_short_of_full_rate() {
    let recorded = Bench::load().unwrap().recorded;
    let count = |test: fn(&Recorded) -> bool| recorded.iter().filter(|&one| test(one)).count();
    assert!(count(|one| one.group == Group::Random) >= 300);
    assert!(2 * count(|one| !one.is_full_rate(one.gbps)) >= recorded.len());
    assert!(10 * count(|one| one.split == Standing::HeldOut) >= 3 * recorded.len());
    for one in &recorded {
        Scenario::load(&one.scenario).unwrap().with_words(&one.settings).unwrap();
    }
}

#[test]
fn the_kernels_held_out_errors_are_as_published_for_streams_and_servers() {
    let (mut bench, split) = (Bench::load().unwrap(), Standing::HeldOut);
    bench.recorded.retain(|one| one.split == split);
    bench.served.retain(|one| one.split == split);
    let result = bench.compare(&[], &|| ()).unwrap();
    let tally = Tally::of(&result.points, split);
    let targets = result.servers.iter().filter(|(figure, _)| figure.has_target);
    let servers = Vec::from_iter(targets.map(|(_, rows)| Score::of(rows).as_is));
    let worst = servers.iter().filter_map(|errors| errors.mean).reduce(f64::max);
    let errors_of = |name: &str| {
        let (_, rows) = result.servers.iter().find(|(figure, _)| figure.name == name).unwrap();
        Score::of(rows).as_is
    };
    let step = errors_of("A collective's median step");
    let tail = errors_of("Its 99th percentile, with random loss");
    check(&[
        ("steps.p50", percent(step.mean)),
        ("steps.p99", percent(tail.mean)),
        ("steps.p99_median", percent(tail.median)),
        ("kernel", markdown(&[scoreboard(&kernel::LINES, &[(split.name(), tally.clone())])])),
        ("kernel.points", tally.points.to_string()),
        ("kernel.full", percent(tally.full.mean)),
        ("kernel.short", percent(tally.short.mean)),
        ("kernel.short_median", percent(tally.short.median)),
        ("kernel.seeds", percent(tally.spread.mean)),
        ("kernel.memory", percent(tally.knee.mean)),
        ("kernel.stalls", percent(tally.missed_pct())),
        ("kernel.trap", percent(tally.trap.mean)),
        ("kernel.moderation", percent(tally.moderation.mean)),
        ("kinds", markdown(&[kernel::kinds(&result.points, split)])),
        ("servers", markdown(&[kernel::servers(&result, split)])),
        ("servers.worst", percent(worst)),
    ]);

    // The mean misses its target of 30%, for two points that the manual names.
    assert!(tally.short.mean.unwrap() <= 60.0 && tally.short.median.unwrap() <= 15.0, "{tally:?}");
    assert!(tally.knee.mean.unwrap() <= 3.0 && tally.trap.mean.unwrap() <= 20.0, "{tally:?}");
    assert_eq!(tally.knees_lost, 0);
    // The mean misses its target of 10%, for one point that the manual names.
    assert!(tail.mean.unwrap() <= 15.0 && tail.median.unwrap() <= 5.0, "{tail:?}");
    assert!(
        worst.unwrap() <= TARGET_PCT && servers.iter().all(|one| one.count >= 5),
        "{servers:?}"
    );
}

#[test]
fn the_live_benchs_held_out_errors_are_as_published() {
    let (bench, split) = (validate::live::Bench::load().unwrap(), Standing::HeldOut);
    let points = bench.compare(|one| one.split == split, &[], &|| ()).unwrap();
    let tally = validate::live::Tally::of(&points, split);
    check(&[
        ("live", markdown(&[scoreboard(&live::LINES, &[(split.name(), tally.clone())])])),
        ("live.zero_copy", percent(tally.zero_copy.mean)),
        ("live.copy", percent(tally.copy.mean)),
    ]);
    assert!(tally.zero_copy.mean.unwrap() <= 9.0 && tally.dragons_found > 0, "{tally:?}");
}
