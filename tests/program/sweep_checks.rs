//! Checks and baselines, and the files that CI reads.

use quick_xml::events::Event;

use crate::site::{SCENARIO, Site, assert_has};

/// The offered rate sets the throughput, so these tests hold whatever the costs are.
const PACED: &str = "sweep host.toml --set traffic.pattern=paced --vary traffic.offered=5G,20G";

/// The names of the elements of a well-formed document.
fn elements(xml: &str) -> Vec<String> {
    let (mut reader, mut names) = (quick_xml::Reader::from_str(xml), Vec::new());
    loop {
        match reader.read_event().unwrap() {
            Event::Start(tag) | Event::Empty(tag) => names.push(tag.name().into_inner().to_owned()),
            Event::Eof => return names,
            _ => {}
        }
    }
}

#[test]
fn a_missed_check_exits_1_and_names_the_points_everywhere() {
    let site = Site::new();
    let checks = "--check 'throughput_gbps >= 10' --check 'throughput_gbps < 30G'";
    let printed = site.run(&format!("{PACED} {checks} --out out"), 1);
    let junit = site.read("out/junit.xml");
    for text in [&printed.out, &junit, &site.read("out/summary.md"), &site.read("out/report.html")]
    {
        assert_has(text, "MISSED at 1 of 2 points");
        assert_has(text, "traffic.offered=5Gbps: throughput_gbps is ");
    }
    assert_eq!(elements(&junit), ["testsuites", "testsuite", "testcase", "failure", "testcase"]);
    let object = site.json(&format!("{PACED} {checks} --out out"), 1);
    assert_eq!(object["checks"][0]["misses"][0]["settings"]["traffic.offered"], "5Gbps");
    site.run(&format!("{PACED} --out out"), 0);
    assert!(!site.path("out/junit.xml").exists());
}

#[test]
fn where_limits_a_check_and_must_match_some_point() {
    let site = Site::new();
    let check = "[[check]]\nexpect = 'throughput_gbps >= 10'\nwhere = 'traffic.offered >= 20G'";
    site.write("host.toml", format!("{SCENARIO}{check}"));
    site.refuses(
        &format!("{PACED} --check 'power_w > 0 where nic.gro == off'"),
        "matches no point",
    );
    assert!(!site.path("output").exists());
    assert_has(&site.run(PACED, 0).out, "passed at 1 point");
    site.refuses(&format!("{PACED} --check 'power_w > 0 where power_w < 0'"), "matches no point");
    site.refuses("sweep host.toml --set traffic.offered=1G", "host.toml:");
}

#[test]
fn a_point_that_is_invalid_or_stalls_fails_any_check() {
    let site = Site::new();
    let sweep = "sweep host.toml --set memory.size=16M --check 'power_w >= 0' --replace";
    let invalid = site.run(&format!("{sweep} --vary nic.rx_buf_len=3K,4K"), 1);
    assert_has(&invalid.out, "nic.rx_buf_len=3KiB: invalid");
    let stalled = site.run(&format!("{sweep} --vary app.release_batch=1,1000000"), 1);
    assert_has(&stalled.out, "app.release_batch=1000000: stalled");
}

#[test]
fn a_baseline_catches_what_got_worse_and_names_what_changed() {
    let site = Site::new();
    site.run(&format!("{PACED} --out before"), 0);
    site.run(&format!("{PACED} --baseline before --tolerance 0% --out same"), 0);
    let slower = format!("{PACED} --set link.rate=10G --baseline before --out slower");
    let printed = site.run(&slower, 1);
    assert_has(&printed.out, "MISSED at 1 of 2 points\n  traffic.offered=20Gbps");
    assert_has(&printed.out, "link.rate was 200Gbps and is 10Gbps");
    // No tolerance lets a host pass that loses half of its load.
    assert_has(&site.run(&format!("{slower} --tolerance 70%"), 1).out, "overloaded");
    let costly = format!("{PACED} --set host.clock=3GHz --baseline before --out costly");
    assert_has(
        &site.run(&costly, 1).out,
        "cpu.per_gbps_pct at most 5% worse than the baseline: MISSED",
    );
    site.run(&format!("{costly} --tolerance 40%"), 0);
    site.run(&format!("{PACED} --baseline slower/results.csv --out same"), 0);
    let hungry = format!("{PACED} --set host.power_idle_w=900 --baseline before --out hungry");
    site.run(&hungry, 0);
    site.run(&format!("{hungry} --tolerance power_w=10%"), 1);
}

#[test]
fn a_baseline_that_does_not_fit_says_why() {
    let site = Site::new();
    site.run(&format!("{PACED} --out before"), 0);
    let against = |options: &str| format!("sweep host.toml {options} --baseline before");
    site.refuses(&against("--vary nic.gro=sw"), "must vary the same keys");
    site.refuses(&against("--vary traffic.offered=1G"), "none of this sweep's points");
    site.refuses(&format!("{PACED} --baseline before --out before"), "overwrite their baseline");
    site.refuses(&format!("{PACED} --baseline absent"), "cannot read absent");
    site.refuses(&format!("{PACED} --baseline host.toml"), "not a sweep's results.csv");
    assert_has(
        &site.run(&against("--set traffic.pattern=paced --vary traffic.offered=1G,5G"), 1).err,
        "lacks 1 of the 2 points",
    );

    site.run(
        &against("--set traffic.pattern=paced --vary traffic.offered=1G,5G --allow-inconclusive"),
        0,
    );

    let same = format!("{PACED} --baseline before --out same");
    site.edit("before/sweep.json", "\"model_version\": ", "\"model_version\": 9");
    assert_has(&site.run(&same, 0).err, "model version 9");
    let results = site.results("before");
    for cut in [results.len() - 20, results.trim_end().rfind('\n').unwrap()] {
        site.write("before/results.csv", &results[..cut]);
        site.refuses(&same, "cut short");
    }
}

#[test]
fn a_baseline_saved_again_by_a_spreadsheet_gives_the_same_verdict() {
    let site = Site::new();
    let sweep = format!("{PACED} --vary app.work_per_byte=0.001 --vary app.rearm=true");
    site.run(&format!("{sweep} --out before"), 0);
    let slower =
        |baseline| site.run(&format!("{sweep} --set link.rate=10G --baseline {baseline}"), 1).out;
    let clean = site.results("before");
    site.write("clean.csv", &clean);
    let expected = slower("clean.csv");

    let (header, rows) = clean.split_once('\n').unwrap();
    let rows = rows.replace(',', ";").replace('.', ",").replace("true", "TRUE");
    let german = format!("\u{feff}{}\n{rows};;;\n", header.replace(',', ";")).replace('\n', "\r\n");
    let tabbed = format!("\u{feff}{}", clean.replace(',', "\t"));
    let utf16: Vec<u8> = tabbed.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [german.into_bytes(), utf16, format!("sep=,\n{clean}").into_bytes()] {
        site.write("saved.csv", saved);
        assert_eq!(slower("saved.csv"), expected);
    }
}

/// Every release must pass this, so it asks nothing of the model but a throughput of 0 or more.
#[test]
fn a_sweep_of_format_version_1_serves_as_a_baseline() {
    let site = Site::new();
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/sweep-v1");
    let mut command = site.command(
        "sweep host.toml --vary nic.rx_buf_len=4K --vary app.release_batch=1,128 --tolerance 100%",
    );
    let printed = crate::site::expect(command.args(["--baseline", fixture]).output().unwrap(), 0);
    assert_has(&printed.out, "passed at 2 points");
}
