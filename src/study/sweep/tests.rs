use std::fs;
use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::journal::{Header, Identity, Journal};
use super::*;
use crate::model::{Bottleneck, Metric, Metrics};
use crate::study::lab::Lab;
use crate::study::record::Record;
use crate::units::numerals::Decimal;

fn design(axes: &[&str], sample: Option<Sample>) -> Result<Design> {
    let spec = |text: &&str| {
        let (keys, values) = text.split_once('=').unwrap();
        AxisSpec {
            keys: keys.to_owned(),
            values: vec![values.to_owned()],
            place: "here".to_owned(),
        }
    };
    Design::new(&axes.iter().map(spec).collect::<Vec<_>>(), sample, 1)
}

fn labels(design: &Design) -> Vec<String> {
    (0..design.len()).map(|point| design.label(point)).collect()
}

#[test]
fn the_last_axis_moves_fastest_and_joined_keys_move_together() {
    let design = design(&["nic.gro=sw,hw", "nic.queues,traffic.flows=1,2;4,8"], None).unwrap();
    assert_eq!(
        labels(&design),
        [
            "nic.gro=sw nic.queues=1 traffic.flows=4",
            "nic.gro=sw nic.queues=2 traffic.flows=8",
            "nic.gro=hw nic.queues=1 traffic.flows=4",
            "nic.gro=hw nic.queues=2 traffic.flows=8",
        ]
    );
    assert_eq!(design.moved(1, 0, 1), 3);
}

#[test]
fn faulty_axes_are_refused_with_their_place() {
    let cases: [(&[&str], &str); 5] = [
        (&["nic.queues,traffic.flows=1,2;4"], "as many values each"),
        (&["nic.queues,traffic.flows=1;2;3"], "a list each"),
        (&["memory.size=1MiB,1024KiB"], "1MiB is there twice"),
        (&["nic.queues=1,2", "nic.queues=3"], "varied twice"),
        (&["nic.rx_ring=1..1001", "app.release_batch=1..1000"], "limit of 1000000"),
    ];
    for (axes, cause) in cases {
        let message = design(axes, None).err().unwrap().to_string();
        assert!(message.starts_with("here: ") && message.contains(cause), "{message}");
    }
}

#[test]
fn samples_put_one_point_in_each_stratum_of_each_axis() {
    for sample in [Sample::Sobol(16), Sample::Lhs(16)] {
        let design =
            design(&["nic.rx_ring=1..64", "app.release_batch=1..64"], Some(sample)).unwrap();
        let strata = |axis| (0..16).map(|point| design.step(point, axis) / 4).collect::<Vec<_>>();
        assert_ne!(strata(0), strata(1), "{sample}");
        for mut strata in [strata(0), strata(1)] {
            strata.sort_unstable();
            assert_eq!(strata, (0..16).collect::<Vec<_>>(), "{sample}");
        }
    }
}

#[test]
fn a_larger_sobol_sample_starts_with_the_smaller_and_repeats_no_point() {
    let drawn = |axis, count| labels(&design(&[axis], Some(Sample::Sobol(count))).unwrap());
    assert!(drawn("app.hold=0..2ms", 32).starts_with(&drawn("app.hold=0..2ms", 8)));
    assert_eq!(drawn("nic.gro=sw,hw", 32).len(), 2);
}

#[test]
fn a_replication_is_named_by_what_it_simulates() {
    let base = Scenario::from_toml("").unwrap();
    let id =
        |key, value, replication| Identity::new(&base.with(key, value).unwrap()).of(replication);
    let reference = id("run.replications", "2", 0);
    assert_eq!(id("run.replications", "9", 0), reference);
    assert_ne!(id("run.replications", "2", 1), reference);
    assert_ne!(id("run.seed", "77", 0), reference);
    assert_ne!(id("nic.driver", "mlx5", 0), reference);
}

#[test]
fn a_journal_cut_anywhere_keeps_its_whole_records_and_takes_more() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("journal");
    let base = Scenario::from_toml("").unwrap();
    let id = |replication| Identity::new(&base).of(replication);
    let record = Record {
        bottleneck: Bottleneck::Stall,
        stall: Some("waits\nfor \"pages\"".to_owned()),
        drift: -0.1,
        metrics: Metrics::from_fn(|metric| 1.0 / (3.0 + metric as usize as f64)),
        ..Lab::default()
            .record(base.with_words("run.warmup=0 run.duration=10us").unwrap().settings(), 0)
    };
    let out = crate::files::Out::open(path.parent().unwrap(), false, &[]).unwrap();
    let name = path.file_name().unwrap().to_str().unwrap();
    let open = || Journal::<Record>::open(&out, name, &Header::new(Default::default())).unwrap();
    open().put(id(0), &record).unwrap();
    let first = fs::read(&path).unwrap().len();
    open().put(id(1), &record).unwrap();
    let whole = fs::read(&path).unwrap();
    for cut in (first - 1..whole.len() - 1).step_by(37) {
        fs::write(&path, &whole[..cut]).unwrap();
        open().put(id(2), &record).unwrap();
        let journal = open();
        let found = [0, 1, 2].map(|replication| journal.get(id(replication)).unwrap());
        assert_eq!(found, [Some(record.clone()), None, Some(record.clone())], "cut at {cut}");
    }
}

#[test]
fn a_number_shows_its_decimal_mark_unless_it_reads_both_ways() {
    for (cell, mark, value) in [
        ("1,5", Decimal::Comma, 1.5),
        ("0.125", Decimal::Point, 0.125),
        ("1.234.567", Decimal::Comma, 1_234_567.0),
        ("1,234.5", Decimal::Point, 1234.5),
        ("1 234,5", Decimal::Comma, 1234.5),
        ("1,5E+03", Decimal::Comma, 1500.0),
    ] {
        assert_eq!((Decimal::shown_by(cell), mark.read(cell)), (Some(mark), Some(value)), "{cell}");
    }
    assert_eq!(["1,234", "12", "NaN", "1.2.3"].map(Decimal::shown_by), [None; 4]);
}

fn read_text(text: &str) -> Result<saved::Saved> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(RESULTS), text).unwrap();
    saved::read(folder.path(), Metric::ALL)
}

#[test]
fn a_doubtful_or_damaged_row_is_refused_with_its_line() {
    let header =
        "memory.size;bottleneck;throughput_gbps;throughput_gbps_ci95;replications;status\n";
    for (row, cause) in [
        ("4096;link;1,234;0;3;ok", "line 2: throughput_gbps is `1,234`, which may mean"),
        ("4096;link;1,5;0.25;3;ok", "not a number written like the others"),
        ("4096;link;1,5;0,", "cut short"),
        ("#N/A;link;1,5;0;3;ok", "line 2: memory.size: "),
        ("", "no rows"),
    ] {
        let message = read_text(&format!("{header}{row}")).unwrap_err().to_string();
        assert!(message.contains(cause), "{row}: {message}");
    }
}

#[test]
fn columns_that_this_release_does_not_know_do_no_harm() {
    let saved = read_text(
        "gone.key,bottleneck,gone.metric,gone.metric_ci95,power_w,power_w_ci95,replications,status\n\
         7,gone,1,2,3,4,5,ok\n",
    );
    let saved = saved.unwrap();
    assert_eq!((saved.keys, saved.metrics), (vec!["gone.key".to_owned()], vec![Metric::Power]));
    assert_eq!(saved.points[0].estimates, [(3.0, 4.0)]);
}

/// Every release must read this folder. Its figures are stored ones, which no model changes.
#[test]
fn a_sweep_of_format_version_1_opens() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/sweep-v1");
    let saved = saved::read(&folder, &[Metric::Throughput]).unwrap();
    assert_eq!(saved.model_version, Some(1));
    assert_eq!(saved.settings["run.duration"], "5ms");
    assert_eq!(saved.keys, ["nic.rx_buf_len", "app.release_batch"]);
    let statuses: Vec<Status> = saved.points.iter().map(|point| point.status).collect();
    assert_eq!(
        statuses,
        [
            Status::Ok,
            Status::Ok,
            Status::Stalled,
            Status::Invalid,
            Status::Invalid,
            Status::Invalid
        ]
    );
    assert_eq!(saved.points[1].values, ["4KiB", "128"]);
    assert_eq!(saved.points[1].estimates, [(123.12576, 0.6245353881600828)]);
    assert_eq!(Header::read(&folder.join(folder::JOURNAL)).unwrap().model_version, 1);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn text_in_a_cell_is_never_a_formula_and_reads_back(text in "[-=+@;\" a1]{0,8}") {
        let cell = results::inert(&text);
        let runs = |part: &str| part.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']);
        prop_assert!(!cell.split(';').any(runs), "{}", cell);
        prop_assert_eq!(results::original(&cell), text);
    }
}

#[test]
fn every_point_of_a_built_in_sweep_can_exist() {
    for name in crate::scenario::builtin::scenarios() {
        let base = Scenario::load(name).unwrap();
        let sweep = Sweep::new(base.clone(), &base.sweep().axes, None, &[]).unwrap();
        for point in sweep.points() {
            let obstacles = sweep.scenario(point).unwrap().obstacles();
            assert_eq!(*obstacles, [""; 0], "{name} at {}", sweep.design.label(point));
        }
    }
}
