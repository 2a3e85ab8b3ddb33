//! `rxsim import` and the script that gathers its input, as a user runs them.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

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
fn a_link_rate_or_ring_that_no_file_gives_has_a_range() {
    let ranges = |paste: &str| {
        let scenario: toml::Table = stdout(import(&["-"]).write_stdin(paste)).parse().unwrap();
        serde_json::to_value(scenario.get("uncertain")).unwrap()
    };
    let expected = json!({"link.rate": "1Gbps..400Gbps", "nic.rx_ring": "1024..8192"});
    assert_eq!(ranges("driver: mlx5_core\n"), expected);
    let run = "[  5] 0.00-10.00 sec 35.0 GBytes 30.1 Gbits/sec receiver\n";
    assert_eq!(ranges(run)["link.rate"], "40Gbps..400Gbps");
    assert_eq!(ranges(&fs::read_to_string(fixture("ethtool")).unwrap()), Value::Null);
}

#[test]
fn a_users_driver_file_says_what_its_counters_mean() {
    let folder = tempfile::tempdir().unwrap();
    let snapshot =
        |count| format!("NIC statistics:\n  rx_frames: {count}00\n  q0_hiccups: {count}\n");
    let paste = format!("driver: mynic\n{}{}", snapshot(10), snapshot(9010));
    let diagnose = |table: &str| {
        fs::write(folder.path().join("my.toml"), format!("extends = 'gve'\n{table}")).unwrap();
        let mut command = Command::new(PROGRAM);
        command.current_dir(&folder).write_stdin(paste.clone());
        command.args(
            "diagnose - --interval 10s --json --no-simulation --set nic.driver=my.toml".split(' '),
        );
        command
    };
    assert!(!stdout(&mut diagnose("")).contains("q0_hiccups"));
    let table = "[import]\ntotals.rx_packets = ['rx_frames']\n\
        signs.ethtool = [{ sign = 'ring', counters = ['q#_hiccups'] }]";
    let text = stdout(&mut diagnose(table));
    assert!(text.contains("q0_hiccups") && !text.contains("no model of the driver"), "{text}");
    assert_eq!(serde_json::from_str::<Value>(&text).unwrap()["causes"][0]["name"], "rx_ring");
    assert!(refusal(&mut diagnose(&table.replace("'ring'", "'rnig'"))).contains("line 4"));
    assert!(
        refusal(&mut diagnose(&table.replace("rx_packets", "frames"))).contains("unknown total")
    );
}

/// The files in `folder` and below it that have this ending and are no tests.
fn sources(folder: &Path, ending: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths =
        paths.filter(|path| !path.file_stem().unwrap().to_str().unwrap().ends_with("tests"));
    let each = |path: PathBuf| match path.is_dir() {
        true => sources(&path, ending),
        false => Vec::from_iter(path.extension().is_some_and(|own| own == ending).then_some(path)),
    };
    paths.flat_map(each).collect()
}

#[test]
fn no_code_knows_a_driver_by_name() {
    // Names of hosts and cases, examples for the reader, and the defaults of two keys.
    let mentions = [
        "spr-idpf",
        "mlx5-zcrx",
        "capacity-mlx5",
        "upstream idpf",
        "mlx5's",
        "--set nic.driver=mlx5",
        "driver: String = \"idpf\"",
        "poll_symbol: String = \"idpf_",
    ];
    let mut files = sources(Path::new("scenarios/drivers"), "toml");
    // A veth pair is a kind of link, which the key `driver.is_veth` asks for.
    files.retain(|path| {
        !path.starts_with("scenarios/drivers/common") && !path.ends_with("veth.toml")
    });
    let names =
        Vec::from_iter(files.iter().map(|path| path.file_stem().unwrap().to_str().unwrap()));
    assert!(names.contains(&"mlx5") && names.contains(&"i40e"));
    let name = format!("(?i)(^|[^a-z])({})e?([^a-z]|$)", names.join("|"));
    let name = regex_lite::Regex::new(&name).unwrap();
    for path in sources(Path::new("src"), "rs") {
        let text = fs::read_to_string(&path).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        // The kernel's errors are published for each driver.
        let groups = |line: &str| path.ends_with("validate/kernel.rs") && line.contains("|it| it.");
        for line in code.lines().filter(|it| !it.trim_start().starts_with("//") && !groups(it)) {
            let rest = mentions.iter().fold(line.to_owned(), |line, one| line.replace(one, ""));
            assert!(!name.is_match(&rest), "{}: {line}", path.display());
        }
    }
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
