//! Several scenarios in one sweep.

use crate::site::{SCENARIO, Site, assert_has, number};

const FLEET: &str = "sweep fast.toml slow.toml --vary nic.rx_ring=2048,4096 --no-range";

fn site() -> Site {
    let site = Site::new();
    site.write("fast.toml", SCENARIO);
    site.write("slow.toml", format!("{SCENARIO}\n[link]\nrate = '25Gbps'"));
    site
}

#[test]
fn each_hosts_rows_are_those_of_its_own_sweep() {
    let site = site();
    site.run(&format!("{FLEET} --out all"), 0);
    let mut all = site.rows("all").into_iter();
    for host in ["fast", "slow"] {
        site.run(
            &format!("sweep {host}.toml --vary nic.rx_ring=2048,4096 --no-range --out {host}"),
            0,
        );
        for own in site.rows(host) {
            let mut row = all.next().unwrap();
            assert_eq!((row.remove("host").unwrap().as_str(), row), (host, own));
        }
    }
    assert!(all.next().is_none() && site.read("all/report.html").contains("slow"));
}

#[test]
fn one_host_fails_the_fleet_and_a_files_check_holds_for_its_own_host() {
    let site = site();
    let check = "--check 'throughput_gbps >= 50";
    assert_has(&site.run(&format!("{FLEET} {check}'"), 1).out, "host=slow");
    site.run(&format!("{FLEET} {check} where host == fast'"), 0);
    site.refuses(&format!("{FLEET} {check} where host == fsat'"), "fsat");
    let checked = format!("{SCENARIO}\n[[check]]\nexpect = 'throughput_gbps >= 50'");
    site.write("fast.toml", checked);
    assert_eq!(site.json(FLEET, 0)["checks"][0]["covered"], 2);
}

#[test]
fn it_resumes_and_a_baseline_finds_the_host_that_got_worse() {
    let site = site();
    site.run(&format!("{FLEET} --out before"), 0);
    assert_eq!(site.json(&format!("{FLEET} --out before"), 0)["simulated"], 0);
    let reordered = FLEET.replace("fast.toml slow.toml", "slow.toml fast.toml");
    site.run(&format!("{reordered} --baseline before --out same"), 0);
    site.edit("slow.toml", "25Gbps", "20Gbps");
    let check = &site.json(&format!("{FLEET} --baseline before --out after"), 1)["checks"][0];
    assert_eq!(number(&check["missed"]), 2.0);
    assert_eq!(check["misses"][0]["settings"]["host"], "slow");
    // A changed file is never answered from what was stored.
    site.refuses(&format!("{FLEET} --out before"), "link.rate");
}

#[cfg(unix)]
#[test]
fn shards_and_slurm_give_the_same_table() {
    let site = site();
    site.run(&format!("{FLEET} --out whole"), 0);
    for shard in 0..3 {
        site.run(&format!("{FLEET} --shard {shard}/3 --out part-{shard}"), 0);
    }
    site.run("merge part-0 part-1 part-2 --out merged", 0);
    site.shell(&format!("{} \"$0\" {FLEET} --slurm 2 --out cluster", site.mock_sbatch()), 0);
    assert!(["merged", "cluster"].iter().all(|it| site.results(it) == site.results("whole")));
}

#[test]
fn hosts_that_cannot_share_a_table_are_refused_by_name() {
    let site = site();
    site.refuses("sweep fast.toml fast.toml", "is there twice");
    site.write("swept.toml", format!("{SCENARIO}\n[sweep]\n'app.hold' = ['0us', '1ms']"));
    site.refuses("sweep fast.toml swept.toml", "fast and swept differ in how they sweep app.hold");
    site.refuses(&format!("sweep {}", "fast.toml ".repeat(257)), "limit of 256");
}
