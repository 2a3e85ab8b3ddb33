//! What earlier releases stored. The fixtures are shards of `SWEEP`, with each release's model version.

use std::fs;

use crate::site::{Site, assert_has};

const SWEEP: &str = "sweep hosts/icx-mlx5 --set run.warmup=3ms --set run.duration=5ms --set run.replications=3 \
    --vary link.mtu=1500,4148,9000";
const MODELS: [u64; 2] = [1, 7];

fn site(model: u64) -> Site {
    let site = Site::new();
    for part in ["0", "1"] {
        let stored = format!("{}/tests/fixtures/shards-{model}/{part}", env!("CARGO_MANIFEST_DIR"));
        fs::create_dir(site.path(part)).unwrap();
        for entry in fs::read_dir(stored).unwrap().map(Result::unwrap) {
            fs::copy(entry.path(), site.path(part).join(entry.file_name())).unwrap();
        }
    }
    site
}

#[test]
fn shards_are_merged_and_reported_as_they_were_stored() {
    for model in MODELS {
        let site = site(model);
        let merged = site.json("merge 1 0 --out whole --check 'throughput_gbps > 5'", 0);
        assert_eq!((&merged["model_version"], &merged["simulated"]), (&model.into(), &0.into()));
        let [even, odd] = ["0", "1"].map(|part| site.results(part));
        let (even, odd) = (Vec::from_iter(even.lines()), Vec::from_iter(odd.lines()));
        assert_eq!(
            Vec::from_iter(site.results("whole").lines()),
            [even[0], even[1], odd[1], even[2]]
        );
        assert_eq!(site.read("whole/replications.jsonl").lines().count(), 1 + 9);
        assert_has(&site.read("whole/report.html"), &format!("model version {model},"));
        site.run("merge 0 1 --out whole --check 'throughput_gbps > 500'", 1);
        let late = site.run("merge 0 1 --out whole --check 'drops.no_buffer == 0'", 1);
        assert_has(&late.out, "run the sweep with this release");
    }
}

#[test]
fn versions_do_not_mix() {
    let site = site(1);
    site.run(&format!("{SWEEP} --shard 1/2 --out new"), 0);
    site.refuses("merge 0 new --out whole", "differ in the model version");
}

#[test]
fn a_baseline_of_another_model_neither_makes_up_a_loss_nor_hides_one() {
    for model in MODELS {
        let site = site(model);
        site.run("merge 0 1 --out before", 0);
        let same = site.run(&format!("{SWEEP} --baseline before --tolerance 0% --out same"), 0);
        assert!(!same.out.contains("Changed since"), "{}", same.out);
        let slower =
            site.run(&format!("{SWEEP} --set host.clock=3GHz --baseline before --out slower"), 1);
        assert_has(
            &slower.out,
            "Changed since the baseline:\n  host.clock was 3.4GHz and is 3GHz\n\n",
        );
    }
}

#[test]
fn a_setting_that_the_user_took_back_is_a_change_under_any_model() {
    let site = Site::new();
    site.run(&format!("{SWEEP} --set host.clock=4GHz --out before"), 0);
    site.edit("before/sweep.json", "\"model_version\": ", "\"model_version\": 9");
    assert_has(&site.run(&format!("{SWEEP} --baseline before"), 1).out, "host.clock was 4GHz");
}

#[test]
fn the_same_command_works_in_the_folder_and_keeps_the_old_results() {
    for model in MODELS {
        let site = site(model);
        let stored = site.results("0");
        site.run(&format!("{SWEEP} --shard 0/2 --out 0"), 0);
        assert_eq!(site.results(&format!("0/model-{model}")), stored);
        assert_ne!(site.results("0"), stored);
    }
}

#[test]
fn defaults_follow_the_axes_in_a_merge() {
    let site = Site::new();
    let sweep = format!("{SWEEP} --no-range --vary nic.gro=sw,hw --vary kernel.version=6.14,7.3");
    for options in ["--shard 0/2 --out 0", "--shard 1/2 --out 1", "--out whole"] {
        site.run(&format!("{sweep} {options}"), 0);
    }
    site.run("merge 0 1 --out merged", 0);
    assert_eq!(site.results("merged"), site.results("whole"));
}
