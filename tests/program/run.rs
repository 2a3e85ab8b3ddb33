//! `rxsim run` as a user meets it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::tempdir;

use crate::site::{Site, assert_has};

const DRAGON: &str = "talk/devmem-2cpu-hwgro";

/// A short run of `scenario` in `folder`.
fn command(folder: &Path, scenario: &str, args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rxsim"));
    command.current_dir(folder).args(["run", scenario]);
    for setting in ["run.warmup=2ms", "run.duration=4ms", "run.replications=3"] {
        command.args(["--set", setting]);
    }
    command.args(args.split_whitespace());
    command
}

fn succeed(folder: &Path, scenario: &str, args: &str) -> Output {
    let output = command(folder, scenario, args).output().unwrap();
    assert!(output.status.success(), "{}", text(&output.stderr));
    output
}

/// The message of a run that ends with exit code 2 and no result.
fn refuse(folder: &Path, args: &str) -> String {
    let output = command(folder, DRAGON, args).output().unwrap();
    assert_eq!((output.status.code(), text(&output.stdout)), (Some(2), ""));
    text(&output.stderr).to_owned()
}

/// Whether a terminal would obey `c`, and not show it.
fn control(c: char) -> bool {
    (c.is_control() && c != '\n') || c == '\u{202e}'
}

fn text(bytes: &[u8]) -> &str {
    std::str::from_utf8(bytes).unwrap()
}

fn json(bytes: &[u8]) -> Value {
    serde_json::from_slice(bytes).unwrap()
}

fn files(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    entries
        .map(|one| (one.file_name().into_string().unwrap(), fs::read(one.path()).unwrap()))
        .collect()
}

#[test]
fn it_prints_its_details_and_writes_a_report() {
    let folder = tempdir().unwrap();
    let many = "--set nic.queues=8 --set traffic.flows=32 --set memory.size=1GiB --set memory.segment_size=2MiB --details";
    let output = succeed(folder.path(), DRAGON, many);
    let screen = text(&output.stdout);
    for part in
        ["HW GRO", "±", "Bottleneck", "iowait", "Queues", "Flows", "no measurement", "symbol"]
    {
        assert!(screen.contains(part), "{part} is not in\n{screen}");
    }
    assert!(screen.lines().count() <= 55, "{screen}");
    let fits = |line: &str| line.chars().count() < 100 || line.trim().starts_with("rxsim ");
    assert!(screen.lines().all(fits), "{screen}");

    let written = files(&folder.path().join("output/run-talk-devmem-2cpu-hwgro"));
    for name in ["report.html", "result.json", "profile.folded", "perf-report.txt", "queues.png"] {
        assert!(written.contains_key(name), "{name}");
    }
    assert!(!written.contains_key("trace.json"));
}

#[test]
fn json_alone_writes_no_files_and_its_parts_add_up() {
    let folder = tempdir().unwrap();
    let args = "--json --set nic.queues=2 --set traffic.flows=3 --set run.replications=1";
    let result = json(&succeed(folder.path(), DRAGON, args).stdout);
    assert!(files(folder.path()).is_empty());
    assert_eq!(result["version"], 1);
    assert_eq!(result["scenario"]["memory.size"], 64 << 20);
    let sum = |list: &str, field: &str| -> f64 {
        result[list].as_array().unwrap().iter().map(|item| item[field].as_f64().unwrap()).sum()
    };
    for (list, field, metric) in [
        ("queues", "throughput_gbps", "throughput_gbps"),
        ("flows", "throughput_gbps", "throughput_gbps"),
        ("cores", "busy_pct", "cpu.total_pct"),
        ("profile", "cycles_per_page", "cycles_per_page"),
    ] {
        let whole = result["metrics"][metric].as_f64().unwrap();
        assert!(
            (sum(list, field) / whole - 1.0).abs() < 1e-3,
            "{list}: {} of {whole}",
            sum(list, field)
        );
    }
}

#[test]
fn the_saved_result_is_the_printed_one_with_its_replications() {
    let folder = tempdir().unwrap();
    // Long enough that a step which straddles an end of the run does not show in the cycles.
    let args = "--json --out . --set app.work_per_byte=0.1 --set run.duration=200ms";
    let printed = json(&succeed(folder.path(), DRAGON, args).stdout);
    let written = files(folder.path());
    let mut saved = json(&written["result.json"]);
    let replications = saved.as_object_mut().unwrap().shift_remove("replications").unwrap();
    assert_eq!(saved, printed);
    let throughput = |result: &Value| result["metrics"]["throughput_gbps"].as_f64().unwrap();
    let sum: f64 = replications.as_array().unwrap().iter().map(throughput).sum();
    assert!((sum / 3.0 - throughput(&printed)).abs() < 1e-9);

    assert_eq!(text(&written["perf-report.txt"]).matches("[.]").count(), 1, "the app's own work");

    // The perf text alone gives the cycles per page back.
    let figure = |label: &str| -> f64 {
        let (_, rest) = text(&written["perf-report.txt"]).split_once(label).unwrap();
        rest.split_whitespace().next().unwrap().parse().unwrap()
    };
    let pages = figure("throughput :") * 1e9 / 8.0 * figure("sample duration :") / 1e3 / 4096.0;
    // It has totals, so each replication counts by its pages.
    let cycles =
        |one: &Value| throughput(one) * one["metrics"]["cycles_per_page"].as_f64().unwrap();
    let expected = replications.as_array().unwrap().iter().map(cycles).sum::<f64>() / sum;
    assert!((figure("(approx.):") / pages / expected - 1.0).abs() < 0.01);
}

#[test]
fn one_seed_gives_the_same_bytes_on_any_number_of_threads() {
    let [one, four] = ["1", "4"].map(|jobs| {
        let folder = tempdir().unwrap();
        let output = succeed(folder.path(), DRAGON, &format!("--trace --out . --jobs {jobs}"));
        (output.stdout, files(folder.path()))
    });
    assert!(one == four);
}

#[test]
fn a_stall_is_a_result() {
    let folder = tempdir().unwrap();
    let args = "--out . --set app.release_batch=100000 --set run.duration=1s";
    let output = succeed(folder.path(), DRAGON, args);
    assert!(text(&output.stdout).contains("Bottleneck  A stall"));
    let written = files(folder.path());
    assert!(text(&written["path.svg"]).contains("HOLDS THE PAGES"));
    for name in ["report.html", "result.json", "perf-report.txt", "profile.folded"] {
        // JSON writes NaN as null, which only a sentence or a wait may be.
        let is_sentence = |line: &&str| {
            ["\"cliff\"", "\"trap\"", "\"latency", "_wait_us\""]
                .iter()
                .any(|field| line.contains(field))
        };
        for line in text(&written[name]).lines().filter(|line| !is_sentence(line)) {
            assert!(!line.contains("NaN") && !line.contains(": null"), "{line}");
        }
    }
}

#[test]
fn a_name_or_description_stays_text() {
    let folder = tempdir().unwrap();
    let hostile = "'../../</title></text><script>alert(1)</script>\u{202e}'";
    let scenario = format!("name = {hostile}\ndescription = {hostile}\n");
    fs::write(folder.path().join("odd.toml"), scenario).unwrap();
    let output = succeed(folder.path(), "odd.toml", "");
    assert!(text(&output.stdout).contains("<script>"));
    let printed = succeed(folder.path(), "odd.toml", "--json").stdout;
    for stream in [output.stdout, output.stderr, printed] {
        assert!(!text(&stream).contains(control), "{:?}", text(&stream));
    }

    let inside = fs::read_dir(folder.path().join("output")).unwrap().next().unwrap().unwrap();
    let written = files(&inside.path());
    assert!(text(&written["report.html"]).contains("&lt;script&gt;"));
    for (name, content) in written.iter().filter(|(name, _)| !name.ends_with(".png")) {
        assert!(!text(content).contains(control), "{name}");
        let markup = name.ends_with(".html") || name.ends_with(".svg");
        // A page has one script of its own, for the copy button.
        let scripts = usize::from(name.ends_with(".html"));
        assert!(!markup || text(content).matches("<script").count() == scripts, "{name}");
    }
}

#[test]
fn control_codes_never_reach_the_terminal() {
    let folder = tempdir().unwrap();
    for (file, content) in [
        ("name.toml", r#"name = "a\u001b[2J""#),
        ("description.toml", r#"description = "a\u009b2J\u0007""#),
        ("named\x1b[2J.toml", ""),
    ] {
        fs::write(folder.path().join(file), content).unwrap();
        let output = command(folder.path(), file, "").output().unwrap();
        assert!(matches!(output.status.code(), Some(0 | 2)));
        let shown = [output.stdout, output.stderr].concat();
        assert!(!shown.is_empty() && !text(&shown).contains(control), "{:?}", text(&shown));
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = tempdir().unwrap();
    for args in ["--quiet", "--json"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = command(folder.path(), DRAGON, args).stdout(writer).output().unwrap();
        assert_eq!(output.status.code(), Some(0));
        assert!(text(&output.stderr).lines().all(|line| line.starts_with("warning: ")));
    }
}

#[test]
fn a_folder_that_cannot_be_written_is_refused_before_the_result() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("taken"), "").unwrap();
    assert!(refuse(folder.path(), "--out taken/inside").contains("taken/inside"));
}

#[test]
fn a_trace_covers_its_window() {
    let folder = tempdir().unwrap();
    // A fixed buffer keeps the flow out of gen_pool, where one step could fill the picture.
    let trace = "--trace --trace-start 3ms --trace-length 500us";
    succeed(folder.path(), DRAGON, &format!("--out . --set kernel.rcvbuf=4MiB {trace}"));
    let written = files(folder.path());
    assert!(text(&written["timeline.svg"]).contains("CPU 0"));
    let trace = json(&written["trace.json"]);
    let events = trace["traceEvents"].as_array().unwrap();
    for category in ["softirq", "app", "hold"] {
        assert!(events.iter().any(|event| event["cat"] == category), "{category}");
    }
    assert!(events.iter().any(|event| event["ph"] == "C"));
    // Work that straddles an end of the window is kept whole.
    let mut starts = events.iter().filter_map(|event| event["ts"].as_f64());
    assert!(starts.all(|micros| (2900.0..3600.0).contains(&micros)));
}

#[test]
fn a_trace_window_is_bounded() {
    let folder = tempdir().unwrap();
    assert!(refuse(folder.path(), "--trace --trace-length 1s").contains("up to 20ms"));
    assert!(refuse(folder.path(), "--trace --trace-length 0").contains("above 0"));
    assert!(refuse(folder.path(), "--trace --trace-start 6ms").contains("ends at 6ms"));
    assert!(refuse(folder.path(), "--trace-start 1ms").contains("--trace"));
    assert!(files(folder.path()).is_empty());
}

#[test]
fn the_screen_fits_a_terminal_and_details_give_the_rest() {
    let site = Site::new();
    let short = "--set app.hold=1ms --set run.duration=50ms --set run.replications=2";
    for more in ["", "--set nic.rx_ring=512", "--set memory.size=16MiB"] {
        let line = format!("run talk/devmem-2cpu-swgro {short} {more}");
        let printed = site.run(&line, 0);
        let text = printed.out + &printed.err;
        let rows: usize = text.lines().map(|line| line.chars().count().div_ceil(80).max(1)).sum();
        assert!(rows <= 24, "{text}");
        ["Throughput", "Likely", "Bottleneck", "Next"]
            .iter()
            .for_each(|part| assert_has(&text, part));
        assert!(!text.contains("alloc_fast"));
        assert_has(&site.run(&format!("{line} --details"), 0).out, "alloc_fast");
    }
}

#[test]
fn the_reason_quotes_the_mean_of_the_drops() {
    let line = "run talk/devmem-2cpu-swgro --set app.hold=1ms --set nic.rx_ring=1024 --no-range";
    let result = Site::new().json(&format!("{line} --set run.duration=200ms"), 0);
    let drops = result["metrics"]["drops.no_buffer"].as_f64().unwrap();
    assert_has(result["reason"].as_str().unwrap(), &format!("drops {drops:.0} packets"));
}
