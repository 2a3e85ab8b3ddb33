//! A sweep's folder: stopping, going on, reuse, and what it refuses.

use crate::site::{Site, assert_has, warns};

const SWEEP: &str = "sweep host.toml --vary nic.rx_ring=512..4096:x2";
const UNFINISHED: [&str; 4] = [".lock", ".rxsim.sha256", "appraisals.jsonl", "replications.jsonl"];
const JOURNAL: &str = "out/replications.jsonl";

#[cfg(unix)]
mod signals {
    use std::fs;
    use std::process::{Child, Stdio};
    use std::thread::sleep;
    use std::time::Duration;

    use super::*;
    use crate::site::expect;

    /// Its last point takes far longer than any test, so it is always caught before it ends.
    const ENDLESS: &str = "sweep host.toml --vary run.duration=5ms,6ms,600s --jobs 1 --out out";

    /// Starts a sweep, and waits until it has stored `count` replications.
    fn started(site: &Site, line: &str, count: usize) -> Child {
        let mut command = site.command(line);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let lines =
            || fs::read_to_string(site.path(JOURNAL)).unwrap_or_default().matches('\n').count();
        while lines() <= count {
            assert_eq!(child.try_wait().unwrap(), None, "the sweep ended early");
            sleep(Duration::from_millis(2));
        }
        child
    }

    #[test]
    fn after_kill_9_the_same_command_ends_with_the_same_results() {
        let site = Site::new();
        let sweep = "sweep host.toml --vary run.seed=1..24 --set run.duration=100ms";
        let mut child = started(&site, &format!("{sweep} --jobs 1 --out out"), 3);
        child.kill().unwrap();
        child.wait().unwrap();
        let resumed = site.json(&format!("{sweep} --out out"), 0);
        assert!(resumed["simulated"].as_u64().unwrap() <= 45);
        site.run(&format!("{sweep} --out unbroken"), 0);
        assert_eq!(site.results("out"), site.results("unbroken"));
    }

    #[test]
    fn ctrl_c_exits_130_and_keeps_what_had_finished() {
        let site = Site::new();
        let child = started(&site, ENDLESS, 4);
        site.shell(&format!("kill -INT {}", child.id()), 0);
        assert_has(&expect(child.wait_with_output().unwrap(), 130).err, "the same command goes on");
        assert_eq!(site.files("out"), UNFINISHED);
        let finished = site.json("sweep host.toml --vary run.duration=5ms,6ms --out out", 0);
        assert_eq!(finished["simulated"], 0);
    }

    #[test]
    fn two_sweeps_cannot_write_to_one_folder() {
        let site = Site::new();
        let mut child = started(&site, ENDLESS, 1);
        let second = site.command(&format!("{SWEEP} --out out --replace")).output().unwrap();
        child.kill().unwrap();
        child.wait().unwrap();
        assert_has(&expect(second, 2).err, "another sweep is writing to out");
        site.run(&format!("{SWEEP} --out out"), 0);
    }

    /// A limit on file size fails a write partway through, as a full disk does.
    #[test]
    fn after_a_full_disk_the_same_command_ends_with_the_same_results() {
        let site = Site::new();
        let sweep = "sweep host.toml --vary run.seed=1..40";
        let full =
            site.shell(&format!("trap '' XFSZ; ulimit -f 64; exec \"$0\" {sweep} --out out"), 2);
        assert_has(&full.err, "cannot write out/replications.jsonl");
        assert_eq!(site.files("out"), UNFINISHED);
        let resumed = site.json(&format!("{sweep} --out out"), 0);
        assert!((1..80).contains(&resumed["simulated"].as_u64().unwrap()));
        site.run(&format!("{sweep} --out unbroken"), 0);
        assert_eq!(site.results("out"), site.results("unbroken"));
    }
}

#[test]
fn more_points_or_replications_reuse_what_is_there() {
    let site = Site::new();
    let simulated = |line: &str| site.json(&format!("{line} --out out"), 0)["simulated"].clone();
    assert_eq!(simulated("sweep host.toml --vary nic.rx_ring=1024,512"), 4);
    assert_eq!(simulated(SWEEP), 4);
    let larger = format!("{SWEEP} --set run.replications=3");
    assert_eq!(simulated(&larger), 4);
    site.run(&format!("{larger} --out fresh"), 0);
    assert_eq!(site.results("out"), site.results("fresh"));
    assert_has(&site.run("sweep host.toml --out out", 0).err, "held a sweep over nic.rx_ring");
    assert_eq!(simulated(&larger), 0);
}

#[test]
fn files_that_were_cut_short_are_made_whole() {
    let site = Site::new();
    let sweep = format!("{SWEEP} --out out");
    site.run(&sweep, 0);
    let (results, journal) = (site.results("out"), site.read(JOURNAL));
    site.write("out/results.csv", &results[..results.len() / 2]);
    site.write("out/sweep.json", "{");
    site.write(JOURNAL, &journal[..journal.len() - 100]);
    site.refuses(&sweep, "out/results.csv was not written by rxsim, or has been changed");
    assert_eq!(site.json(&format!("{sweep} --replace"), 0)["simulated"], 1);
    assert_eq!(site.results("out"), results);
}

#[test]
fn results_of_another_scenario_are_kept_unless_replaced() {
    let site = Site::new();
    site.run(&format!("{SWEEP} --out out"), 0);
    let results = site.results("out");
    let other = format!("{SWEEP} --set nic.gro=hw --out out");
    site.refuses(&other, "nic.gro is sw there and hw here");
    site.refuses(&other, "another --out, or add --replace");
    assert_eq!(site.results("out"), results);
    assert_eq!(site.json(&format!("{other} --replace"), 0)["simulated"], 8);
    assert_ne!(site.results("out"), results);
    assert_eq!(site.json(&format!("{other} --replace"), 0)["simulated"], 0);
}

#[test]
fn results_of_another_model_or_format_or_program_are_refused() {
    let site = Site::new();
    let sweep = "sweep host.toml --out out";
    site.run(sweep, 0);
    let journal = site.read(JOURNAL);
    for (from, to, cause) in [
        ("\"model_version\":", "\"model_version\":9", "model version 9"),
        ("\"version\":1", "\"version\":2", "format version 2"),
        ("\"wire_packets\",", "", "other metrics"),
        ("{", "", "is damaged"),
    ] {
        site.write(JOURNAL, journal.replacen(from, to, 1));
        site.refuses(sweep, cause);
    }
    std::fs::remove_file(site.path(JOURNAL)).unwrap();
    site.refuses(sweep, "a results.csv with no replications.jsonl");
}

#[test]
fn a_record_that_was_changed_is_simulated_again() {
    let site = Site::new();
    let sweep = format!("{SWEEP} --out out");
    site.run(&sweep, 0);
    let results = site.results("out");
    for (from, to) in [
        ("\"settled\":", "\"settled\": "),
        ("\"drift\":", "\"drift\":1"),
        (",\"sum\":\"", ",\"sun\":\""),
    ] {
        let journal = site.read(JOURNAL);
        let (before, after) = journal.rsplit_once(from).unwrap();
        site.write(JOURNAL, format!("{before}{to}{after}"));
        let resumed = site.json(&sweep, 0);
        assert_eq!((&resumed["simulated"], warns(&resumed, "journal_damaged")), (&1.into(), true));
        assert_eq!(site.results("out"), results);
    }
    assert!(!warns(&site.json(&sweep, 0), "journal_damaged"));
}

#[test]
fn a_shard_overwrites_neither_a_finished_sweep_nor_another_shard() {
    let site = Site::new();
    site.run(&format!("{SWEEP} --out out"), 0);
    let (results, files) = (site.results("out"), site.files("out"));
    site.refuses(&format!("{SWEEP} --shard 0/2 --out out"), "a finished sweep");
    assert_eq!((site.results("out"), site.files("out")), (results, files));
    site.run(&format!("{SWEEP} --shard 0/2 --out part"), 0);
    site.refuses(&format!("{SWEEP} --shard 1/2 --out part"), "the finished shard 0/2");
    assert_eq!(site.json(&format!("{SWEEP} --shard 0/2 --out part"), 0)["simulated"], 0);
}

#[test]
fn drafts_of_a_process_that_was_killed_are_cleared_away() {
    let site = Site::new();
    for command in [SWEEP, "run host.toml"] {
        site.run(&format!("{command} --no-range --out out"), 0);
        let files = site.files("out");
        site.write("out/.rxsim-draft-a1B2c3.part", "half a plot");
        site.run(&format!("{command} --no-range --out out"), 0);
        assert_eq!(site.files("out"), files);
    }
}

#[test]
fn odd_input_to_a_sweep_is_named() {
    let site = Site::new();
    site.write("empty.toml", "# nothing is left\n");
    site.write("child.toml", "extends = 'empty.toml'\nrun.warmup = '1ms'\nrun.duration = '1ms'\n");
    assert_has(&site.run("sweep child.toml --no-range", 0).err, "empty.toml is empty");
    for values in ["1,024", "8,192", "1..2,048:x2"] {
        site.refuses(&format!("sweep host.toml --vary app.release_batch={values}"), "ambiguous");
    }
    site.run("sweep host.toml --vary 'app.release_batch=1,128,8, 192' --dry-run", 0);
    site.write("long.toml", format!("name = '{}'\nextends = 'host.toml'\n", "𝄞".repeat(90)));
    site.run("sweep long.toml --no-range --shard 0/1000", 0);

    site.run("sweep host.toml --no-range --out out", 0);
    let header = site.results("out").lines().next().unwrap().to_owned();
    for row in ["1".repeat(2 << 20), format!("\"{}", "1\n".repeat(1 << 20))] {
        site.write("big.csv", format!("{header}\n{row}"));
        site.refuses("sweep host.toml --baseline big.csv", "longer than the limit of 1MiB");
    }
}
