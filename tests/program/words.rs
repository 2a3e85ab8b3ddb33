//! What the top of a screen and of a page says.

use crate::site::{Site, assert_has};

const SHORT: &str = "--set run.warmup=20ms --set run.duration=30ms --set run.replications=3";

fn flowing(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

#[test]
fn a_plan_that_a_slower_cpu_would_miss_says_so() {
    let site = Site::new();
    let line = format!(
        "plan talk/devmem-2cpu-swgro {SHORT} --target 'throughput_gbps>=110' --minimize nic.rx_ring=4096"
    );
    let sentence = "Probably met. It misses if your CPU is 11% slower.";
    assert_has(&flowing(&site.run(&format!("{line} --out plan"), 0).out), sentence);
    assert_has(&site.read("plan/report.html"), sentence);
}

#[test]
fn a_page_starts_with_its_overrides_and_its_command() {
    let site = Site::new();
    site.run(
        &format!("run talk/zcrx-2cpu-hwgro --set app.hold=1ms {SHORT} --no-range --out=a -j 1"),
        0,
    );
    let page = site.read("a/report.html");
    let (_, top) = page.split_once("class=\"answer\"").unwrap().0.split_once("<h1>").unwrap();
    assert_has(top, "app.hold=1ms (how long, on average, zero-copy data is kept");
    assert_has(
        top,
        &format!("rxsim run talk/zcrx-2cpu-hwgro --set app.hold=1ms {SHORT} --no-range<"),
    );
}

#[test]
fn a_comparison_gives_a_cover_letter_and_owns_up_to_a_known_miss() {
    let site = Site::new();
    let screen = site
        .run(&format!("compare talk/devmem-2cpu-swgro --with nic.gro=hw {SHORT} --out c"), 0)
        .out;
    let letter = site.read("c/cover-letter.txt");
    assert!(letter.is_ascii() && letter.lines().all(|line| line.len() <= 72), "{letter}");
    assert_has(&screen, &letter);
    for text in [flowing(&letter), site.read("c/summary.svg")] {
        for part in
            ["talk/devmem-2cpu-swgro", "nic.gro=sw", "nic.gro=hw", "simulated", "CPU", "Known miss"]
        {
            assert_has(&text, part);
        }
    }
    let other =
        site.json(&format!("compare talk/zcrx-2cpu-swgro --with nic.gro=hw {SHORT} --no-range"), 0);
    assert_eq!(other["known_misses"], serde_json::json!([]));
}

#[test]
fn a_servers_sweep_is_led_by_its_tail_and_draws_nothing_that_is_level() {
    let site = Site::new();
    let line = format!(
        "sweep servers/kv-cache {SHORT} --no-range --vary app.workers=4,8 --vary nic.rx_usecs=50,0 --out s"
    );
    assert_has(&site.run(&line, 0).out, "Best: a p99 of ");
    let tail = |point: &serde_json::Value| point["metrics"]["latency.p99_us"].as_f64().unwrap();
    let result = site.json(&line, 0);
    assert!(
        result["points"].as_array().unwrap().iter().all(|one| tail(one) >= tail(&result["best"]))
    );
    let maps = site.files("s").into_iter().filter(|name| name.ends_with("-map.svg"));
    assert_eq!(Vec::from_iter(maps), ["cpu-per_request_us-map.svg", "latency-p99_us-map.svg"]);
}

#[test]
fn the_marked_box_is_where_the_trouble_is() {
    let site = Site::new();
    let marks = |scenario: &str| {
        site.run(&format!("run {scenario} --no-range --set run.replications=1 --out r"), 0);
        let picture = site.read("r/path.svg");
        let words = ["BOTTLENECK", "SETS THE PACE", "DROPS", "RAN EMPTY", "STALLED"];
        Vec::from_iter(words.into_iter().filter(|word| picture.contains(word)))
    };
    assert_eq!(marks("servers/kv-cache --set run.duration=20ms"), ["SETS THE PACE"]);
    assert_eq!(marks("servers/gpu-incast"), ["SETS THE PACE", "DROPS"]);
    let stall =
        "talk/devmem-2cpu-swgro --set app.hold=1ms --set memory.size=16MiB --set nic.rx_ring=2048";
    assert!(marks(stall).ends_with(&["RAN EMPTY"]));
}

#[test]
fn diagnose_answers_where_its_page_cannot_be_written() {
    let site = Site::new();
    site.write("paste.txt", include_str!("../fixtures/diagnose/ring.txt"));
    site.run("diagnose paste.txt --no-simulation --out d", 0);
    assert_has(&site.read("d/report.html"), "Packets are lost");
    site.write("output", "a file, where the folder would go");
    assert_has(&site.run("diagnose paste.txt --no-simulation", 0).out, "rx_out_of_buffer");
    site.refuses("diagnose paste.txt --no-simulation --out output/d", "output");
}
