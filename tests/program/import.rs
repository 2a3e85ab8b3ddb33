//! `rxsim import` and the script that gathers its input, as a user runs them.

use std::fs::{self, File};

use assert_cmd::Command;
use serde_json::{Value, json};

const PROGRAM: &str = env!("CARGO_BIN_EXE_rxsim");

fn fixture(name: &str) -> String {
    format!("tests/fixtures/import/{name}.txt")
}

fn import(args: &[&str]) -> Command {
    let mut command = Command::new(PROGRAM);
    command.arg("import").args(args);
    command
}

fn stdout(command: &mut Command) -> String {
    String::from_utf8(command.assert().success().get_output().stdout.clone()).unwrap()
}

fn stdout_json(command: &mut Command) -> Value {
    serde_json::from_str(&stdout(command)).unwrap()
}

fn refusal(command: &mut Command) -> String {
    String::from_utf8(command.assert().code(2).stdout("").get_output().stderr.clone()).unwrap()
}

#[test]
fn the_scenario_names_its_sources_and_runs() {
    let folder = tempfile::tempdir().unwrap();
    let files = ["ethtool", "ip-link", "sysctl", "iperf3-json", "perf-report"].map(fixture);
    let printed = stdout(import(&[]).args(&files));
    let ring = printed.lines().find(|line| line.starts_with("rx_ring = 1536")).unwrap();
    assert!(ring.ends_with("# ethtool -g ens2f1: rx, in tests/fixtures/import/ethtool.txt"));
    let unknown = printed.split_once("Not learnt").unwrap().1;
    assert!(unknown.contains("host.clock") && !unknown.contains("nic.rx_ring"), "{unknown}");

    let path = folder.path().join("host.toml");
    import(&["--out"]).arg(&path).args(&files).assert().success().stdout("");
    assert_eq!(fs::read_to_string(&path).unwrap(), printed);
    let mut run = Command::new(PROGRAM);
    run.arg("run").arg(&path).arg("--json").arg("--out").arg(folder.path());
    run.args([
        "--set",
        "run.duration=2ms",
        "--set",
        "run.warmup=1ms",
        "--set",
        "run.replications=1",
    ]);
    assert_eq!(stdout_json(&mut run)["scenario"]["link.mtu"], 9000);
}

#[test]
fn out_takes_a_folder_and_spares_the_input() {
    let folder = tempfile::tempdir().unwrap();
    import(&[&fixture("sysctl"), "--out"]).arg(folder.path().join("new")).assert().success();
    assert!(folder.path().join("new/scenario.toml").is_file());
    let input = folder.path().join("host.txt");
    fs::copy(fixture("sysctl"), &input).unwrap();
    assert!(refusal(import(&["--out"]).arg(&input).arg(&input)).contains("is an input"));
}

#[test]
fn snapshots_may_come_from_a_file_and_standard_input() {
    let folder = tempfile::tempdir().unwrap();
    let before = folder.path().join("before");
    fs::write(&before, "rx_out_of_buffer: 10\n").unwrap();
    let mut command = import(&["--json", "--interval", "500ms"]);
    let result = stdout_json(command.arg(&before).arg("-").write_stdin("rx_out_of_buffer: 30\n"));
    assert_eq!(result["measured"], json!({"drops.no_buffer": 40.0}));
    assert!(refusal(&mut import(&["-", "--interval", "5"])).contains("as in 5s"));
}

#[test]
fn conflicts_and_useless_files_are_warned_about() {
    let mut command = import(&["--json", &fixture("sysctl"), "-", "LICENSE"]);
    let result = stdout_json(command.write_stdin("net.core.netdev_budget = 600\n"));
    assert_eq!(result["settings"]["kernel.netdev_budget"], 600);
    let warnings = result["warnings"].to_string();
    assert!(
        warnings.contains("as 450 in tests/fixtures/import/sysctl.txt and as 600"),
        "{warnings}"
    );
    assert!(warnings.contains("nothing could be read from LICENSE"), "{warnings}");
}

#[test]
fn what_cannot_be_read_exits_with_2() {
    assert!(refusal(&mut import(&["--json", "LICENSE"])).contains("nothing could be read"));
    assert!(refusal(&mut import(&["no-such-file"])).contains("cannot read no-such-file"));
    assert!(refusal(&mut import(&["tests"])).contains("is a folder"));
    let folder = tempfile::tempdir().unwrap();
    let huge = folder.path().join("huge");
    File::create(&huge).unwrap().set_len((1 << 30) + 1).unwrap();
    assert!(refusal(import(&[]).arg(&huge)).contains("limit of 1GiB"));
}

#[cfg(unix)]
#[test]
fn a_files_name_cannot_leave_its_comment() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a\n[run]\rseed = 9\x7f\n#");
    fs::write(&path, "CONFIG_HZ=100\nCONFIG_HZ=300\n").unwrap();
    let scenario: toml::Table = stdout(import(&[]).arg(&path)).parse().unwrap();
    assert_eq!(scenario["kernel"]["hz"].as_integer(), Some(300));
    assert_eq!(scenario.get("run"), None);
}

#[cfg(target_os = "linux")]
#[test]
fn a_profile_of_100_mb_fits_in_32_mib() {
    let text = fs::read_to_string(fixture("folded")).unwrap();
    let copies = 100_000_000 / text.len() + 1;
    let mut command = Command::new("sh");
    command.args(["-c", "ulimit -d 32768 && exec \"$0\" import --json -", PROGRAM]);
    let result = stdout_json(command.write_stdin(text.repeat(copies)));
    assert_eq!(result["profiles"][0]["samples"], 100 * copies);
}

#[cfg(target_os = "linux")]
#[test]
fn the_scripts_output_imports() {
    use std::os::unix::fs::PermissionsExt;

    // The tools are stand-ins, so that the test needs no NIC and no privileges.
    let folder = tempfile::tempdir().unwrap();
    let ethtool = "case $1 in\n\
        -i) echo 'driver: gve' ;;\n\
        -S) echo 'NIC statistics:'; echo \"  rx_packets: $(date +%s)\" ;;\n\
        *) echo 'netlink error: Operation not supported' >&2 ;;\n\
        esac";
    let mpstat = format!("cat {}", fixture("mpstat"));
    let silent = ["perf", "ynl", "ip", "sysctl"].map(|tool| (tool, "true"));
    for (tool, body) in [("ethtool", ethtool), ("mpstat", &mpstat)].into_iter().chain(silent) {
        let path = folder.path().join(tool);
        fs::write(&path, format!("#!/bin/sh\n{body}\n")).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    }
    let path = format!("{}:{}", folder.path().display(), std::env::var("PATH").unwrap());
    let text =
        stdout(Command::new("sh").args(["scripts/gather.sh", "-t", "1", "lo"]).env("PATH", path));
    let result = stdout_json(import(&["--json", "-"]).write_stdin(text));
    assert_eq!(result["settings"]["nic.driver"], "gve");
    assert_eq!(result["measured"]["cpu.softirq_pct"], 70.0);
    assert_eq!(result["deltas"][0]["seconds_from"], "timestamps");
    assert!(refusal(Command::new("sh").arg("scripts/gather.sh")).contains("usage"));
}
