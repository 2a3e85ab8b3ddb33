//! rxsim replaces and deletes only what it wrote and nobody has changed since.

use std::fs;

use crate::site::Site;

const PASTE: &str = "net.ipv4.tcp_rmem = 4096 131072 33554432\n";
const SWEEP: &str = "sweep host.toml --no-range --vary nic.rx_ring=2048,4096 --check 'power_w>0'";
/// Each command with files that it writes.
const COMMANDS: [(&str, &[&str]); 5] = [
    (
        "run host.toml --no-range --trace",
        &["perf-report.txt", "profile.folded", "trace.json", "path.svg", "path.png"],
    ),
    (
        SWEEP,
        &[
            "summary.md",
            "junit.xml",
            "sweep.json",
            "results.csv",
            "throughput_gbps-by-nic-rx_ring.svg",
        ],
    ),
    (
        "plan host.toml --no-range --target 'power_w>0' --minimize app.read_size=1MiB",
        &["plan.json"],
    ),
    ("compare host.toml --no-range --with nic.gro=hw", &["compare.json", "report.html"]),
    ("reproduce producer-lock", &["reproduce.json"]),
];

#[test]
fn a_file_of_the_users_is_refused_by_name_and_replaced_only_if_asked() {
    for (command, names) in COMMANDS {
        let (site, line) = (Site::new(), format!("{command} --out out"));
        let path = format!("out/{}", names[0]);
        fs::create_dir(site.path("out")).unwrap();
        site.write(&path, "mine");
        site.refuses(&line, &path);
        assert_eq!((site.read(&path), site.files("out").len()), ("mine".to_owned(), 1));
        site.run(&format!("{line} --replace"), 0);
        assert_ne!(site.read(&path), "mine");
    }
}

/// Without its ledger, a folder is as release 0.1 left it.
#[test]
fn an_edit_is_kept_and_an_unedited_folder_is_written_again_with_or_without_a_ledger() {
    for (command, names) in COMMANDS {
        let (site, line) = (Site::new(), format!("{command} --out out"));
        site.run(&line, 0);
        // That release wrote no cover letter.
        let forget = || {
            for name in ["out/.rxsim.sha256", "out/cover-letter.txt"] {
                let _ = fs::remove_file(site.path(name));
            }
        };
        for has_ledger in [true, false] {
            for name in &names[..if has_ledger { 1 } else { names.len() }] {
                let path = format!("out/{name}");
                let original = fs::read(site.path(&path)).unwrap();
                let edited = [&original, &b"my note\n"[..]].concat();
                site.write(&path, &edited);
                if !has_ledger {
                    forget();
                }
                site.refuses(&line, &format!("out/{}", name.split('.').next().unwrap()));
                assert_eq!(fs::read(site.path(&path)).unwrap(), edited, "{path}");
                site.write(&path, original);
                // A sweep has cleared its reports by the time that it meets a plot.
                if command == SWEEP && name.ends_with(".svg") {
                    site.run(&format!("{line} --replace"), 0);
                }
            }
            if !has_ledger {
                forget();
            }
            site.run(&line, 0);
        }
    }
}

#[test]
fn a_sweep_deletes_only_its_own_reports() {
    let site = Site::new();
    site.run(&format!("{SWEEP} --out out"), 0);
    let mine = ["out/throughput_gbps-by-day.png", "out/junit.xml", "out/.rxsim-backup"];
    mine.iter().for_each(|path| site.write(path, "mine"));
    site.run("sweep host.toml --no-range --out out --replace", 0);
    assert_eq!(mine.map(|path| site.read(path)), ["mine"; 3]);
    assert!(!site.path("out/bottleneck-map.svg").exists());
}

#[test]
fn an_imported_scenario_is_replaced_until_it_is_edited() {
    let site = Site::new();
    site.write("a.txt", PASTE);
    site.write("b.txt", PASTE.replace("33554432", "16777216"));
    site.refuses("import --out a.txt b.txt", "a.txt was not written by rxsim");
    assert_eq!(site.read("a.txt"), PASTE);
    site.run("import a.txt --out mine.toml", 0);
    site.run("import b.txt --out mine.toml", 0);
    site.edit("mine.toml", "16MiB", "12MiB");
    site.refuses(
        "import b.txt --out mine.toml",
        "mine.toml was not written by rxsim, or has been changed",
    );
    site.run("import b.txt --out mine.toml --replace", 0);

    // Release 0.1 wrote no seal.
    let sealed = site.read("mine.toml");
    site.write("mine.toml", sealed.rsplit_once("\n# rxsim writes").unwrap().0);
    site.run("import b.txt --out mine.toml", 0);
    assert_eq!(site.read("mine.toml"), sealed);
}

#[cfg(unix)]
#[test]
fn a_link_is_not_followed_or_replaced() {
    let site = Site::new();
    site.run("run host.toml --no-range --out out", 0);
    fs::rename(site.path("out/result.json"), site.path("kept.json")).unwrap();
    std::os::unix::fs::symlink("../kept.json", site.path("out/result.json")).unwrap();
    site.refuses("run host.toml --no-range --out out", "out/result.json");
}
