//! `rxsim calibrate` as a user runs it: on simulated hosts whose costs are known, and on a real one.

use std::fs;
use std::path::Path;

use assert_cmd::Command;
use serde_json::Value;
use tempfile::TempDir;

use crate::site::number;

/// The talk's host with a fixed receive buffer that its memory covers, so that short runs are steady.
const HOST: &str = r#"
extends = "talk/devmem-2cpu-swgro"
host.clock = "3.73GHz"
kernel.rcvbuf = "4MiB"
sender.send_buffer = "4MiB"
run = { duration = "40ms", warmup = "40ms", replications = 2 }
"#;
/// 100 Gbit/s in pages a second.
const PAGES: f64 = 100e9 / 8.0 / 4096.0;

struct Lab(TempDir);

impl Lab {
    fn new() -> Self {
        let lab = Self(tempfile::tempdir().unwrap());
        lab.write("host.toml", HOST);
        lab
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rxsim"));
        command.current_dir(self.0.path()).args(line.split_whitespace());
        command
    }

    fn text(&self, line: &str) -> String {
        String::from_utf8(self.command(line).assert().success().get_output().stdout.clone())
            .unwrap()
    }

    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{line} --json"))).unwrap()
    }

    fn refusal(&self, line: &str) -> String {
        let done = self.command(line).assert().code(2).stdout("");
        String::from_utf8(done.get_output().stderr.clone()).unwrap()
    }

    /// Writes `changed.toml`: the host with each price multiplied by what `factor` gives for its cost.
    fn change(&self, factor: impl Fn(&str) -> f64) {
        let mut text = "extends = \"host.toml\"\n".to_owned();
        for (key, value) in self.json("run host.toml")["scenario"].as_object().unwrap() {
            if let Some((cost, _)) = key.strip_prefix("costs.").and_then(|key| key.split_once('.'))
            {
                text += &format!("{key} = {}\n", number(value) * factor(cost));
            }
        }
        self.write("changed.toml", &text);
    }

    /// Checks that `fitted.toml` predicts the changed host with `settings` to within 5%.
    fn assert_predicts(&self, settings: &str) {
        let [truth, fitted, default] = ["changed", "fitted", "host"]
            .map(|name| self.json(&format!("run {name}.toml {settings}")));
        for metric in ["throughput_gbps", "cycles_per_page"] {
            let error = |run: &Value| {
                number(&run["metrics"][metric]) / number(&truth["metrics"][metric]) - 1.0
            };
            let (after, before) = (100.0 * error(&fitted), 100.0 * error(&default));
            println!("{settings}: {metric} {after:+.1}%, from {before:+.1}%");
            assert!(
                after.abs() < 5.0 && before.abs() > 10.0,
                "{settings}: {metric} {after} {before}"
            );
        }
    }
}

fn assert_near(value: &Value, expected: f64, tolerance: f64) {
    assert!((number(value) / expected - 1.0).abs() <= tolerance, "{value} is not {expected}");
}

fn item<'a>(list: &'a Value, field: &str, name: &str) -> &'a Value {
    let found = list.as_array().unwrap().iter().find(|item| item[field] == name);
    found.unwrap_or_else(|| panic!("no {name} in {list}"))
}

fn price<'a>(result: &'a Value, key: &str) -> &'a Value {
    item(&result["costs"], "key", &format!("costs.{key}"))
}

/// A factor from 1.1 to 1.7 that depends only on the name.
fn scattered(cost: &str) -> f64 {
    let hash = cost.bytes().fold(7_u32, |hash, byte| (hash * 31 + u32::from(byte)) % 1009);
    1.1 + 0.6 * f64::from(hash) / 1009.0
}

fn iperf3(gbps: f64) -> String {
    format!("[  5]   0.00-10.00  sec  100 GBytes  {gbps:.2} Gbits/sec   receiver\n")
}

/// A perf report of one second, from rows of percent, command and symbol.
fn report(event: &str, count: f64, rows: &[(f64, &str, &str)]) -> String {
    let rows = rows.iter().map(|(percent, command, symbol)| {
        let mode = if symbol.starts_with('[') { "" } else { "[k] " };
        format!("{percent:9.2}%  {command:12} [kernel.kallsyms]  {mode}{symbol}\n")
    });
    format!(
        "# sample duration : 1000.000 ms\n# Samples: 8K of event '{event}'\n\
         # Event count (approx.): {count:.0}\n# Overhead  Command  Shared Object  Symbol\n{}",
        rows.collect::<String>()
    )
}

#[test]
fn one_exported_profile_predicts_other_configurations_of_a_changed_host() {
    let lab = Lab::new();
    lab.change(scattered);
    lab.text("run changed.toml --out run");
    lab.write("perf.txt", &lab.read("run/perf-report.txt"));
    let result = lab.json("calibrate host.toml perf.txt --out fitted.toml");
    assert_near(&result["runs"][0]["profile"]["mapped_pct"], 100.0, 1e-6);
    for settings in [
        "--set nic.gro=hw",
        "--set app.placement=same",
        "--set pool.recycle=bulk",
        "--set app.read_size=256KiB",
        "--set link.mtu=1500",
    ] {
        lab.assert_predicts(settings);
    }
}

#[test]
fn a_few_changed_costs_are_found_and_the_others_stay() {
    let lab = Lab::new();
    lab.change(|cost| if ["put_cmsg", "rest_devmem_read"].contains(&cost) { 4.0 } else { 1.0 });
    lab.text("run changed.toml --out run");
    let result = lab.json("calibrate host.toml run --out fitted.toml");
    for (key, factor, basis) in [
        ("put_cmsg.cycles", 4.0, "profile"),
        ("xas_store.cycles", 1.0, "profile"),
        ("tcp_recvmsg_dmabuf.remote", 1.0, "shared"),
        ("io_zcrx_recv_skb.cycles", 1.0, "unused"),
    ] {
        let price = price(&result, key);
        assert_near(&price["after"], factor * number(&price["before"]), 0.03);
        assert_eq!(price["basis"], basis, "{key}");
        let undetermined = result["undetermined"].to_string().contains(key);
        assert_eq!(undetermined, basis != "profile", "{key}");
    }
    lab.assert_predicts("--set nic.gro=hw");
}

#[test]
fn a_host_whose_bottleneck_is_on_the_other_core_is_found_too() {
    let lab = Lab::new();
    lab.change(|cost| if ["driver_frag", "rest_frag"].contains(&cost) { 5.0 } else { 1.0 });
    assert_eq!(lab.json("run changed.toml --out run")["bottleneck"], "softirq_cpu");
    let result = lab.json("calibrate host.toml run --out fitted.toml");
    assert_near(&result["runs"][0]["profile"]["mapped_pct"], 100.0, 1e-3);
    // The application never sleeps with the given costs.
    assert_eq!(price(&result, "schedule.cycles")["basis"], "profile");
    let growth =
        |key| number(&price(&result, key)["after"]) / number(&price(&result, key)["before"]);
    assert!(growth("driver_frag.cycles") > 2.0);
    assert!((growth("put_cmsg.cycles") - 1.0).abs() < 0.05);
    lab.assert_predicts("--set pool.recycle=bulk");
}

#[test]
fn a_second_run_tells_local_prices_from_remote_ones() {
    let lab = Lab::new();
    let key = "costs.tcp_recvmsg_dmabuf";
    lab.write(
        "changed.toml",
        &format!("extends = 'host.toml'\n{key} = {{ cycles = 400, remote = 150 }}"),
    );
    lab.text("run changed.toml --out two");
    lab.text("run changed.toml --set app.placement=same --out one");
    let folders = lab.json("calibrate host.toml two one --out fitted.toml");
    let files =
        lab.json("calibrate host.toml two/perf-report.txt one/perf-report.txt app.placement=same");
    for result in [folders, files] {
        assert_eq!(result["runs"][1]["settings"]["app.placement"], "same");
        assert_eq!(result["settings"].get("app.placement"), None);
        for (side, planted) in [("cycles", 400.0), ("remote", 150.0)] {
            let price = price(&result, &format!("tcp_recvmsg_dmabuf.{side}"));
            assert_near(&price["after"], planted, 0.05);
            assert_eq!(price["basis"], "profile");
        }
    }
}

#[test]
fn less_evidence_still_gives_the_measured_throughput() {
    let lab = Lab::new();
    lab.change(scattered);
    let metrics = lab.json("run changed.toml --out run")["metrics"].clone();
    let (gbps, cpu) = (number(&metrics["throughput_gbps"]), number(&metrics["cpu.total_pct"]));
    let perf = lab.read("run/perf-report.txt");
    let top: Vec<&str> = perf.lines().filter(|line| !line.contains("[rest")).take(28).collect();
    lab.write("top.txt", &top.join("\n"));
    lab.write("iperf3.txt", &iperf3(gbps));
    for (words, scale) in [
        ("top.txt".to_owned(), "event_count"),
        (format!("run/profile.folded iperf3.txt cpu.total_pct={cpu}"), "cpu_use"),
        (format!("run/profile.folded throughput_gbps={gbps}"), "full_core"),
    ] {
        let run = &lab.json(&format!("calibrate host.toml {words}"))["runs"][0];
        assert_eq!(run["scale"], scale, "{words}");
        assert_eq!(run["held_back"], false, "{words}");
        assert_near(&item(&run["errors"], "metric", "throughput_gbps")["predicted"], gbps, 0.04);
    }
}

#[test]
fn a_throughput_alone_moves_the_costs_part_of_the_way_and_none_that_the_user_set() {
    let lab = Lab::new();
    let gone = |ranges: &str| {
        lab.write("mine.toml", &format!("extends = 'host.toml'\ncosts.put_cmsg = 77\n{ranges}"));
        let result = lab.json("calibrate mine.toml throughput.txt --out fitted.toml");
        let cost = price(&result, "put_cmsg.cycles");
        assert_eq!((number(&cost["after"]), cost["basis"].as_str()), (77.0, Some("given")));
        let error = item(&result["runs"][0]["errors"], "metric", "throughput_gbps");
        let [before, after] = ["before", "predicted"].map(|field| number(&error[field]));
        (before - after) / (before - 90.0)
    };
    lab.write("throughput.txt", &iperf3(90.0));
    let (sure, unsure) =
        (gone(""), gone("host.costs_from = 'other-hosts'\nuncertain.costs.all = '-50%..+100%'"));
    assert!(0.05 < sure && sure < 0.5 && 0.7 < unsure && unsure < 1.0, "{sure} and {unsure}");
}

#[test]
fn one_throughput_that_is_several_times_too_low_is_not_taken_for_the_hosts_costs() {
    let lab = Lab::new();
    lab.write("slow.txt", &iperf3(28.0));
    for (source, most) in [("measure", 1.05), ("other-hosts", 1.5)] {
        let result =
            lab.json(&format!("calibrate host.toml slow.txt --set host.costs_from={source}"));
        let error = item(&result["runs"][0]["errors"], "metric", "throughput_gbps");
        let [before, after] = ["before", "predicted"].map(|field| number(&error[field]));
        assert!(before > 3.0 * 28.0 && before / after < most, "{source}: {before} and {after}");
    }
}

#[test]
fn symbols_are_mapped_through_renames_and_only_for_the_receiver() {
    let lab = Lab::new();
    let rows = [
        (20.0, "app", "tcp_recvmsg_dmabuf.isra.0"),
        (6.0, "app", "put_cmsg"),
        (4.0, "app", "rep_movs_alternative"),
        (5.0, "swapper", "page_pool_put_defragged_page"),
        (7.0, "swapper", "tcp6_gro_receive.constprop.0"),
        (3.0, "cc1", "tcp_gro_receive"),
        (5.0, "swapper", "vendor_hook"),
        (10.0, "cc1", "rep_movs_alternative"),
        (10.0, "app", "tcp_sendmsg_locked"),
        (30.0, "swapper", "intel_idle"),
    ];
    // The receiver has half of the samples, and 2000 cycles a page at 4 GHz.
    lab.write("perf.txt", &report("cpu-clock", 2.0 * 2000.0 * PAGES / 4.0, &rows));
    let result =
        lab.json("calibrate host.toml perf.txt throughput_gbps=100G --set host.clock=4GHz");
    let profile = &result["runs"][0]["profile"];
    for (pointer, expected) in [
        ("/mapped_pct", 90.0),
        ("/unmapped_pct/vendor_hook", 10.0),
        ("/samples_pct/idle", 30.0),
        ("/samples_pct/sender", 10.0),
        ("/samples_pct/other", 10.0),
        ("/cycles_per_page/tcp_recvmsg_dmabuf", 800.0),
        ("/cycles_per_page/put_cmsg", 400.0),
        ("/cycles_per_page/page_pool_put_unrefed_netmem", 200.0),
        ("/cycles_per_page/tcp_gro_receive", 400.0),
    ] {
        assert_near(profile.pointer(pointer).unwrap(), expected, 1e-6);
    }
    assert_eq!(result["settings"]["host.clock"], "4GHz");

    let wrong = lab.json("calibrate host.toml perf.txt throughput_gbps=100 app.api=copy");
    assert!(wrong["warnings"].to_string().contains("tcp_recvmsg_dmabuf has 40.0%"), "{wrong}");
}

#[test]
fn a_slow_sender_is_not_blamed_on_the_receiver() {
    let lab = Lab::new();
    lab.text("run host.toml --set traffic.pattern=paced --set traffic.offered=20G --out run");
    let result = lab.json("calibrate host.toml run/perf-report.txt --out fitted.toml");
    assert_eq!(result["runs"][0]["held_back"], true);
    let [fitted, truth] = ["fitted", "host"].map(|name| lab.json(&format!("run {name}.toml")));
    let gbps = number(&truth["metrics"]["throughput_gbps"]);
    assert_near(&fitted["metrics"]["throughput_gbps"], gbps, 0.05);
}

#[test]
fn a_price_that_nothing_measured_stays_as_given() {
    let lab = Lab::new();
    lab.change(scattered);
    let gbps = number(&lab.json("run changed.toml --out run")["metrics"]["throughput_gbps"]);
    lab.write("iperf3.txt", &iperf3(gbps));
    for (evidence, softirq_moves) in [("run", true), ("iperf3.txt", false)] {
        let result = lab.json(&format!("calibrate host.toml {evidence}"));
        let moved = |price: &Value| price["after"] != price["before"];
        for price in result["costs"].as_array().unwrap().iter().filter(|price| moved(price)) {
            assert!(price["basis"] != "unused" && price["basis"] != "unlisted", "{price}");
        }
        assert!(moved(price(&result, "put_cmsg.cycles")), "{evidence}");
        assert!(!moved(price(&result, "rest_zcrx.cycles")), "{evidence}");
        // The reader's core is the limit, so a throughput says nothing of the other.
        assert_eq!(moved(price(&result, "tcp_gro_receive.cycles")), softirq_moves, "{evidence}");
    }
}

#[test]
fn a_run_in_which_the_receiver_was_not_the_limit_is_refused() {
    let lab = Lab::new();
    for (gbps, words, evidence) in [
        (60.0, "cpu.app_pct=3", "its reader was 3% busy"),
        (60.0, "cpu.total_pct=50", "it used 50% of one core"),
        (60.0, "cpu.total_pct=95", "it could have taken"),
        (24.5, "link.rate=25Gbps", "`link` allows no more"),
        (0.6, "", "times higher"),
    ] {
        lab.write("iperf3.txt", &iperf3(gbps));
        let message =
            lab.refusal(&format!("calibrate host.toml iperf3.txt {words} --out new.toml"));
        assert!(message.contains("was not the limit") && message.contains(evidence), "{message}");
        assert!(!lab.0.path().join("new.toml").exists());
    }
}

#[test]
fn the_file_extends_the_given_one_and_gives_each_source() {
    let lab = Lab::new();
    lab.text("run host.toml --set app.work_per_byte=0.1 --out run");
    let line = "calibrate host run/perf-report.txt --set costs.put_cmsg=77 --set link.rtt=40us";
    let screen = lab.text(line);
    for part in ["100.0% of the receiver's cycles", "throughput_gbps", "Undetermined:", "rest_zcrx"]
    {
        assert!(screen.contains(part), "{part}\n{screen}");
    }
    let path = "output/calibrate-host/scenario.toml";
    let text = lab.read(path);
    let file: toml::Table = text.parse().unwrap();
    assert_eq!(Path::new(file["extends"].as_str().unwrap()), Path::new("../../host.toml"));
    let source = |cost: &str| file["costs"][cost]["source"].as_str().unwrap();
    assert!(file["costs"].as_table().unwrap().keys().all(|cost| !source(cost).is_empty()));
    assert_eq!(source("put_cmsg"), "set by the user");
    assert_eq!(source("xas_store"), "fitted to this host's profile");
    assert!(source("rest_zcrx").starts_with("undetermined: not measured"));
    let scenario = &lab.json(&format!("run {path}"))["scenario"];
    assert_eq!(
        (&scenario["costs.put_cmsg.cycles"], &scenario["link.rtt"]),
        (&77.0.into(), &"40us".into())
    );
    assert_near(&scenario["app.work_per_byte"], 0.1, 0.02);

    lab.text(&format!("{line} --jobs 1"));
    assert_eq!(lab.read(path), text);
}

#[test]
fn what_cannot_be_fitted_is_refused_with_its_cause() {
    let lab = Lab::new();
    let rows = [(100.0, "app", "tcp_recvmsg_dmabuf")];
    lab.write("cycles.txt", &report("cycles", 4e9, &rows));
    lab.write("time.txt", &report("cpu-clock", 1e9, &rows));
    lab.write("misses.txt", &report("cache-misses", 1e9, &rows));
    lab.write("user.txt", &report("cycles:u", 1e9, &[(100.0, "app", "[.] main")]));
    lab.write("twice.txt", &(report("cycles", 4e9, &rows) + &report("cycles", 5e9, &rows)));
    lab.write("sysctl.txt", "net.core.netdev_budget = 600\n");
    lab.write("empty/.keep", "");
    let gbps = "throughput_gbps=50";
    for (words, cause) in [
        (format!("talk/base time.txt {gbps}"), "--set host.clock="),
        ("host.toml cycles.txt".to_owned(), "it has no throughput"),
        ("host.toml cycles.txt throughput_gbps=0".to_owned(), "outside the model's"),
        ("host.toml cycles.txt throughput_gbps=NaN".to_owned(), "must be a number"),
        (format!("host.toml {gbps} cycles.txt"), "must follow the file"),
        (format!("host.toml cycles.txt {gbps} nic.gr=hw"), "nic.gro"),
        (format!("host.toml cycles.txt {gbps} profile.duration=0s"), "above zero"),
        (format!("host.toml misses.txt {gbps}"), "cache-misses"),
        (format!("host.toml user.txt {gbps}"), "no function of the receive path"),
        (format!("host.toml twice.txt {gbps}"), "several profiles"),
        ("host.toml cycles.txt sysctl.txt time.txt".to_owned(), "could belong to any"),
        ("host.toml empty".to_owned(), "no file that can be read"),
        ("host.toml absent.txt".to_owned(), "cannot read absent.txt"),
        (format!("host.toml cycles.txt {gbps} --out host.toml"), "is an input"),
    ] {
        let message = lab.refusal(&format!("calibrate {words} --quiet"));
        assert!(message.contains(cause), "{words}: {message}");
    }
    assert_eq!(lab.read("host.toml"), HOST);
}

#[test]
fn figures_that_make_no_sense_end_in_warnings() {
    let lab = Lab::new();
    for (count, gbps) in [(1.0, "3200"), (1.8e19, "0.001"), (1.8e19, "3200"), (1.0, "0.001")] {
        lab.write("perf.txt", &report("cycles", count, &[(100.0, "app", "put_cmsg")]));
        let line = format!("calibrate host.toml perf.txt throughput_gbps={gbps} --out fitted.toml");
        let result = lab.json(&format!("{line} --set run.duration=2ms --set run.warmup=2ms"));
        assert!(result["warnings"].to_string().contains("is still off by"), "{count} {gbps}");
        lab.json("run fitted.toml");
    }
}

#[test]
fn a_real_kernels_profile_predicts_its_cost_at_another_read_size() {
    let lab = Lab::new();
    for file in ["veth.toml", "32k/host.txt", "32k/iperf3.json", "8k/host.txt", "8k/iperf3.json"] {
        lab.write(file, &fs::read_to_string(format!("tests/fixtures/calibrate/{file}")).unwrap());
    }
    let result = lab.json("calibrate veth.toml 32k --out fitted.toml");
    assert!(number(&result["runs"][0]["profile"]["mapped_pct"]) > 75.0);
    let other = lab.json("calibrate fitted.toml 8k");
    let cycles = item(&other["runs"][0]["errors"], "metric", "cycles_per_page");
    assert_near(&cycles["before"], number(&cycles["measured"]), 0.25);
}

#[test]
fn a_nominal_speed_does_not_replace_the_users_link_rate() {
    let lab = Lab::new();
    let fixture = |file| fs::read_to_string(format!("tests/fixtures/calibrate/{file}")).unwrap();
    lab.write("veth.toml", &fixture("veth.toml"));
    lab.write("run/iperf3.json", &fixture("32k/iperf3.json"));
    let calibrate = |host: &str| {
        lab.write("run/host.txt", host);
        let short = "--set run.duration=5ms --set run.warmup=5ms";
        let result = lab.json(&format!("calibrate veth.toml run --out fitted.toml {short}"));
        let rate = lab.json("run fitted.toml --no-range")["scenario"]["link.rate"].clone();
        (rate, result["warnings"].to_string())
    };
    let speed = "$ ethtool veth0\nSettings for veth0:\n\tSpeed: 10000Mb/s\n";
    let veth = format!("{speed}{}", fixture("32k/host.txt"));
    let (rate, warnings) = calibrate(&veth);
    assert_eq!(rate, "200Gbps");
    assert!(warnings.contains("veth is a virtual device"), "{warnings}");

    // Without its driver, nothing shows that the speed is a wire's.
    let fast = veth.replace("10000Mb/s", "25000Mb/s");
    let unknown = fast.replace("veth0", "eth0").replace("driver: veth", "");
    assert_eq!(calibrate(&unknown).0, "200Gbps");

    let (rate, warnings) = calibrate(&fast.replace("driver: veth", "driver: ixgbe"));
    assert_eq!(rate, "200Gbps");
    assert!(warnings.contains("fitted with link.rate=25Gbps"), "{warnings}");
}
