//! Shards, `merge`, and the script for Slurm. `scripts/slurm-test.sh` tries a real one.

use std::fs;

use crate::site::{Site, assert_has};

const SWEEP: &str = "sweep host.toml --vary nic.rx_buf_len=3K,4K --vary nic.rx_ring=512..4096:x2";

fn shards(site: &Site, sweep: &str, count: usize) {
    for index in 0..count {
        site.run(&format!("{sweep} --shard {index}/{count} --out part-{index}"), 0);
    }
}

#[test]
fn merged_parts_equal_the_sweep_on_one_machine_and_need_no_other_file() {
    let drivers =
        "sweep host.toml --vary nic.driver=mlx5,mine.toml,absent.toml --vary nic.gro=sw,hw";
    let sampled = "sweep host.toml --vary app.hold=0..1ms --sample lhs:5 --precision 0.5%";
    for sweep in [SWEEP, drivers, sampled, "sweep host.toml"] {
        let site = Site::new();
        site.write("mine.toml", "version = 1\n[driver]\nrefill_unit = 64");
        let whole = site.run(&format!("{sweep} --out whole"), 0);
        shards(&site, sweep, 3);
        fs::remove_file(site.path("host.toml")).unwrap();
        fs::remove_file(site.path("mine.toml")).unwrap();
        let merged = site.run("merge part-2 part-0 part-1 --out merged", 0);
        assert_eq!(site.results("merged"), site.results("whole"), "{sweep}");
        assert_eq!(merged.out, whole.out);
        assert_eq!(site.files("merged"), site.files("whole"));
    }
}

#[test]
fn checks_wait_for_the_merge_whose_folder_the_sweep_can_go_on_from() {
    let site = Site::new();
    let sweep = format!("{SWEEP} --check 'power_w > 0'");
    shards(&site, &sweep, 2);
    assert_has(&site.run("merge part-0 part-1 --out out", 1).out, "MISSED at 4 of 8 points");
    assert_eq!(site.json(&format!("{sweep} --out out"), 1)["simulated"], 0);
    site.refuses(
        &format!("{sweep} --shard 0/2 --baseline out"),
        "give --baseline to `rxsim merge`",
    );
}

#[test]
fn merge_refuses_gaps_duplicates_and_parts_of_different_sweeps() {
    let site = Site::new();
    shards(&site, SWEEP, 3);
    let refuses = |parts: &str, cause| site.refuses(&format!("merge {parts} --out out"), cause);
    refuses("part-0 part-2", "run --shard 1/3");
    refuses("part-0 part-1 part-2 ./part-1", "both hold shard 1/3");
    refuses("part-0 part-1 absent", "cannot read absent");
    refuses("part-0 part-1 .", "no part of a sweep");
    for (options, cause) in [
        ("--shard 2/3 --set run.seed=2", "they differ in run.seed"),
        ("--shard 2/3 --vary nic.gro=sw", "they differ in the axes"),
        ("--shard 2/4", "they differ in the number of shards"),
    ] {
        site.run(&format!("{SWEEP} {options} --out other --replace"), 0);
        refuses("part-0 part-1 other", cause);
    }
    site.edit("other/replications.jsonl", "\"model_version\":", "\"model_version\":9");
    refuses("part-0 part-1 other", "model version 9");
    site.refuses("merge part-0 part-1 part-2 --out part-1", "one of the parts");
    assert!(!site.path("out").exists());

    let journal = site.read("part-2/replications.jsonl");
    site.write("part-2/replications.jsonl", &journal[..journal.len() - 100]);
    refuses("part-0 part-1 part-2", "lack a replication of nic.rx_buf_len=4KiB nic.rx_ring=1024");
    assert!(!site.path("out/results.csv").exists());
    fs::remove_file(site.path("part-2/sweep.json")).unwrap();
    refuses("part-0 part-1 part-2", "has not finished");
}

#[cfg(unix)]
#[test]
fn the_slurm_script_runs_the_sweep_and_none_of_a_users_text() {
    let site = Site::new();
    let name = "-a b'\"$(touch planted)`touch planted`;*.toml";
    fs::copy(site.path("host.toml"), site.path(name)).unwrap();
    let name = shlex::try_quote(name).unwrap();
    let sweep =
        "sweep --vary 'nic.queues,traffic.flows=1,2;1,2' --check 'power_w>0' --precision 9%";
    let folder = "$(touch planted) out";
    let submit = format!("{sweep} --slurm 2 --out '{folder}'");

    assert_has(&site.run(&format!("{submit} --dry-run -- {name}"), 0).out, "--array=0-1");
    assert!(!site.path(folder).exists());
    let printed = site.shell(&format!("{} \"$0\" {submit} -- {name}", site.mock_sbatch()), 0);
    assert_has(&printed.out, "Submitted job 41,");
    assert_has(&site.read(&format!("{folder}/slurm-2/calls")), "--dependency=afterany:41 ");
    site.run(&format!("{sweep} --out whole -- {name}"), 0);
    assert_eq!(site.results(folder), site.results("whole"));
    assert!(site.path(folder).join("junit.xml").exists());
    assert_eq!(site.shell("find . -name planted", 0).out, "");
}
