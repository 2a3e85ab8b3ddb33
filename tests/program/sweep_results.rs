//! What a sweep prints and writes.

use crate::site::{SCENARIO, Site, assert_has};

#[test]
fn a_row_holds_what_run_predicts_for_its_point_at_any_number_of_jobs() {
    let site = Site::new();
    let sweep = "sweep host.toml --vary memory.size=32M,64M --vary nic.gro=sw,hw";
    site.run(&format!("{sweep} --jobs 1 --out one"), 0);
    site.run(&format!("{sweep} --jobs 3 --out three"), 0);
    assert_eq!(site.results("one"), site.results("three"));
    let header = "memory.size,nic.gro,bottleneck,throughput_gbps,throughput_gbps_ci95,";
    assert!(site.results("one").starts_with(header));

    let run = site.json("run host.toml --set memory.size=32M --set nic.gro=hw", 0);
    let row = &site.rows("one")[1];
    assert_eq!([&row["memory.size"], &row["nic.gro"], &row["status"]], ["33554432", "hw", "ok"]);
    assert_eq!(run["bottleneck"], row["bottleneck"]);
    for (name, mean) in run["metrics"].as_object().unwrap() {
        assert_eq!(row[name].parse().ok(), mean.as_f64(), "{name}");
        assert_eq!(row[&format!("{name}_ci95")].parse().ok(), run["ci95"][name].as_f64(), "{name}");
    }
}

#[test]
fn a_scenario_without_axes_is_one_point_under_output() {
    let site = Site::new();
    assert_has(&site.run("sweep host.toml", 0).out, "host: 1 point\n");
    assert_eq!(site.rows("output/sweep-host").len(), 1);
}

#[test]
fn invalid_and_stalled_points_are_rows_and_are_said_once() {
    let site = Site::new();
    let printed = site.run(
        "sweep host.toml --vary nic.rx_buf_len=4K,3K,5K --vary app.release_batch=1,1000000 \
         --set memory.size=16M --out out",
        0,
    );
    let rows = site.rows("out");
    let statuses: Vec<&str> = rows.iter().map(|row| row["status"].as_str()).collect();
    assert_eq!(statuses, ["ok", "stalled", "invalid", "invalid", "invalid", "invalid"]);
    assert_eq!([&rows[1]["bottleneck"], &rows[2]["throughput_gbps"]], ["stall", ""]);
    assert_ne!(rows[1]["message"], "");
    assert_has(&rows[2]["message"], "power of two");
    assert_eq!(printed.err.matches("power of two").count(), 1, "{}", printed.err);
    assert_has(&printed.err, "likewise at 3 more");
}

#[test]
fn vary_replaces_an_axis_of_the_file_and_set_pins_one() {
    let site = Site::new();
    let axes =
        "[sweep]\n'nic.rx_ring' = [512, 1024]\n'nic.gro' = 'sw,hw'\n'app.hold' = '0..2us:1us'";
    site.write("host.toml", format!("{SCENARIO}{axes}"));
    site.run("sweep host.toml --vary nic.rx_ring=2048 --set nic.gro=off --out out", 0);
    assert!(site.results("out").starts_with("nic.rx_ring,app.hold,bottleneck,"));
    assert_eq!(site.rows("out").len(), 3);
}

#[test]
fn plots_follow_the_axes_and_leave_none_of_an_earlier_sweep() {
    let site = Site::new();
    let (ring, hold) = ("throughput_gbps-by-nic-rx_ring", "throughput_gbps-by-app-hold");
    let (limits, heat) = ("bottleneck-map", "throughput_gbps-map");
    let cases: [(&str, &[&str]); 4] = [
        (
            "--vary app.hold=0,1us --vary nic.gro=sw,hw",
            &[limits, "throughput_gbps-by-nic-gro", ring, heat],
        ),
        ("--vary app.hold=0..1ms --sample lhs:4", &[limits, hold, ring]),
        ("--vary nic.gro=sw,hw", &[limits, ring, heat]),
        // One bottleneck rules these, so it needs no map.
        ("", &[ring]),
    ];
    for (axes, plots) in cases {
        site.run(&format!("sweep host.toml --vary nic.rx_ring=512..2048:x2 {axes} --out out"), 0);
        let files = site.files("out");
        for ending in [".svg", ".png"] {
            let found: Vec<&str> =
                files.iter().filter_map(|name| name.strip_suffix(ending)).collect();
            assert_eq!(found, plots, "{axes}");
        }
        assert_has(&site.read("out/report.html"), "id=\"points\"");
    }
}

#[test]
fn a_large_sweep_prints_a_short_table_and_all_its_points_as_json() {
    let site = Site::new();
    let sweep =
        "sweep host.toml --set run.warmup=0 --set run.duration=300us --vary run.seed=1..200";
    assert!(site.run(sweep, 0).out.lines().count() < 33);
    let object = site.json(sweep, 0);
    assert_eq!(object["points"].as_array().unwrap().len(), 200);
    assert_eq!(object["points"][199]["settings"]["run.seed"], 200);
}

#[test]
fn precision_adds_replications_until_it_is_met_or_the_limit_is() {
    let site = Site::new();
    let sweep = "sweep host.toml --set traffic.pattern=poisson --set traffic.offered=20G --out out";
    let cell = |name: &str| site.rows("out")[0][name].parse::<f64>().unwrap();
    site.run(&format!("{sweep} --precision 2.5%"), 0);
    assert!(cell("replications") > 3.0);
    assert!(cell("throughput_gbps_ci95") <= 0.025 * cell("throughput_gbps"));
    let printed = site.run(&format!("{sweep} --precision 0.001% --max-replications 7"), 0);
    assert_eq!(cell("replications"), 7.0);
    assert_has(&printed.err, "did not reach a precision of 0.001%");
}

#[test]
fn a_run_that_has_not_settled_gets_a_warning() {
    let slow_start = "sweep host.toml --set run.warmup=0 --set link.rtt=1ms --set run.duration=8ms";
    assert_has(&Site::new().run(slow_start, 0).err, "has not settled");
}

#[test]
fn a_dry_run_counts_and_writes_nothing() {
    let site = Site::new();
    let printed = site.run("sweep capacity --dry-run", 0);
    assert_has(&printed.out, "points\n");
    assert_has(&printed.out, "Estimated time");
    assert_eq!(site.files(""), ["host.toml"]);
    site.run("sweep host.toml --vary nic.gro=sw", 0);
    let estimate = site.json("sweep host.toml --vary nic.gro=sw,hw --dry-run", 0);
    assert_eq!(
        [&estimate["point_count"], &estimate["replications"], &estimate["stored"]],
        [2, 4, 2]
    );
}

#[test]
fn bad_input_is_refused_before_anything_is_written() {
    let site = Site::new();
    for (options, cause) in [
        ("--vary nic.rx_rnig=512", "nic.rx_ring"),
        ("--vary nic.rx_ring", "KEY=VALUES"),
        ("--vary nic.rx_ring=512..1024:0", "more than zero"),
        ("--vary nic.rx_ring=1024..512:x2", "backward"),
        ("--vary nic.rx_ring=1..2000 --vary run.seed=1..2000", "limit of 1000000"),
        ("--sample sobol:8", "needs axes"),
        ("--vary nic.queues=1..4 --sample sobol:0", "from 1 to 65536"),
        ("--shard 2/2", "I from 0"),
        ("--precision 0.01", "percentage"),
        ("--metric thruput_gbps", "throughput_gbps"),
        ("--out host.toml/below", "host.toml/below"),
    ] {
        site.refuses(&format!("sweep host.toml {options}"), cause);
    }
    assert_eq!(site.files(""), ["host.toml"]);
}

#[test]
fn a_users_text_stays_text_in_every_file() {
    let site = Site::new();
    let planted = "</script><img src=x>[link](x)]]>";
    site.write("host.toml", format!("name = '{planted}'\ndescription = '{planted}'\n{SCENARIO}"));
    site.run(
        "sweep host.toml --vary 'nic.driver=idpf,=1+1,<img src=x>' --check 'power_w < 0' --out out",
        1,
    );
    assert_eq!(site.rows("out")[1]["nic.driver"], "'=1+1");
    for name in ["report.html", "junit.xml", "summary.md", "bottleneck-map.svg"] {
        assert!(!site.read(&format!("out/{name}")).contains("<img"), "{name}");
    }
    assert!(!site.read("out/summary.md").contains("[link]("));
}

#[test]
fn the_summary_says_what_no_measurement_backs() {
    let site = Site::new();
    site.write("host.toml", format!("description = 'An unchecked guess'\n{SCENARIO}"));
    site.run("sweep host.toml --vary app.api=devmem,zcrx --metric power_w --out out", 0);
    let summary = site.read("out/summary.md");
    assert!(
        summary.contains("An unchecked guess") && summary.contains("backs power_w"),
        "{summary}"
    );
}
