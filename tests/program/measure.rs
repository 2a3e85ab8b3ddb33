//! `rxsim measure`, on a stored recording and on the running kernel.

use serde_json::{Value, json};

use crate::site::{Site, assert_has, number, warns};

const FIT: &str = "measure --from recording.json";
const SHORT: &str = "--set run.warmup=10ms --set run.duration=20ms";

fn site_with(change: impl FnOnce(&mut Value)) -> Site {
    let mut printed: Value =
        serde_json::from_str(include_str!("../fixtures/measure.json")).unwrap();
    change(&mut printed["recording"]);
    let site = Site::new();
    site.write("recording.json", printed.to_string());
    site
}

fn runs(recording: &mut Value) -> &mut Vec<Value> {
    recording["runs"].as_array_mut().unwrap()
}

fn scale_times(run: &mut Value, factor: f64) {
    for time in ["app_time", "napi_time"] {
        let time = &mut run["sample"]["receiver"][time];
        *time = json!(factor * number(time));
    }
}

#[test]
fn a_real_recording_predicts_the_runs_that_it_kept_out() {
    let result = site_with(|_| ()).json(FIT, 0);
    let [streams, requests] = ["streams", "requests"].map(|kind| &result["error_pct"][kind]);
    assert!(number(&streams["cpu_time"]) < 12.0 && number(&streams["skbs"]) < 15.0, "{streams}");
    assert!(number(&requests["rate"]) < 20.0, "{requests}");
    for (key, basis) in
        [("recvmsg", "measured"), ("io_zcrx_recv_skb", "derived"), ("driver_frag", "driver")]
    {
        assert_eq!(result["costs"][format!("costs.{key}.cycles")]["basis"], basis);
    }
}

#[test]
fn the_runs_that_check_the_fit_do_not_steer_it() {
    let plain = site_with(|_| ()).json(FIT, 0);
    let slower = site_with(|recording| {
        runs(recording)
            .iter_mut()
            .filter(|run| run["is_check"] == true)
            .for_each(|run| scale_times(run, 1.4));
    })
    .json(FIT, 0);
    assert_eq!(slower["costs"], plain["costs"]);
    assert!(
        number(&slower["error_pct"]["streams"]["cpu_time"]) > 20.0 && warns(&slower, "poor_fit")
    );
    assert_ne!(slower["uncertain"]["costs.all"], plain["uncertain"]["costs.all"]);
}

#[test]
fn a_kernel_with_costlier_reads_gets_that_cost_raised() {
    let read = |result: &Value| number(&result["costs"]["costs.recvmsg.cycles"]["cycles"]);
    let plain = site_with(|_| ()).json(FIT, 0);
    let slower = site_with(|recording| {
        let cycle = number(&recording["probes"][0]["cycle"]);
        for own in runs(recording).iter_mut().map(|run| &mut run["sample"]["receiver"]) {
            own["app_time"] =
                json!(number(&own["app_time"]) + 2000.0 * cycle * number(&own["reads"]));
        }
    })
    .json(FIT, 0);
    assert!((read(&slower) - read(&plain) - 2000.0).abs() < 500.0, "{}", read(&slower));
}

#[test]
fn a_noisy_or_broken_recording_is_refused_and_nothing_is_written() {
    let noisy = |recording: &mut Value| {
        let all = runs(recording);
        let half = all.len() / 2;
        all[..half].iter_mut().for_each(|run| scale_times(run, 2.0));
    };
    type Change = fn(&mut Value);
    let cases: [(Change, &str); 5] = [
        (noisy, "too noisy to measure: two repeats"),
        (|recording| runs(recording).truncate(20), "its 20 runs gave only"),
        (|recording| recording["probes"] = json!([]), "were not timed"),
        (|recording| recording["probes"][0]["cycle"] = json!(0), "were not timed"),
        (|recording| recording["runs"] = json!(1), "is not what `rxsim measure --json` prints"),
    ];
    for (change, cause) in cases {
        let site = site_with(change);
        site.refuses(&format!("{FIT} --out new.toml"), cause);
        assert!(!site.path("new.toml").exists());
    }
    site_with(|_| ()).refuses(&format!("{FIT} --out host.toml"), "--replace");
}

#[test]
fn the_result_takes_any_driver_and_an_imports_settings_and_answers_say_it() {
    let site = site_with(|_| ());
    site.run(&format!("{FIT} --out measured.toml"), 0);
    site.write("ring.txt", include_str!("../fixtures/diagnose/ring.txt"));
    site.run("import ring.txt --extends measured.toml --out over.toml", 0);
    site.run("import ring.txt --out imported.toml", 0);
    site.write("both.toml", "extends = ['measured.toml', 'imported.toml']");
    let [measured, over, both, imported] = ["measured", "over", "both", "imported"]
        .map(|name| site.json(&format!("run {name}.toml {SHORT} --no-range"), 0));
    assert_eq!(over["scenario"], both["scenario"]);
    for (key, like) in [
        ("costs.recvmsg.cycles", &measured),
        ("costs.driver_frag.cycles", &imported),
        ("nic.rx_ring", &imported),
    ] {
        assert_eq!(both["scenario"][key], like["scenario"][key], "{key}");
        assert_ne!(measured["scenario"][key], imported["scenario"][key], "{key}");
    }
    assert_eq!([&both["host_measured"], &imported["host_measured"]], [true, false]);

    let screen = |name| site.run(&format!("run {name} {SHORT} --set link.rate=400Gbps"), 0).out;
    let (known, unknown) = (screen("measured.toml"), screen("hosts/icx-mlx5"));
    assert_has(&known, "Measured by `rxsim measure`");
    assert!(!known.contains("sudo rxsim measure"), "{known}");
    assert_has(&unknown, "Not measured");
    assert_has(&unknown, "sudo rxsim measure --out measured.toml");
}

#[cfg(target_os = "linux")]
#[test]
fn one_core_is_too_few() {
    let script = "taskset -c $(taskset -cp $$ | sed 's/.*[ ,-]//') \"$0\" measure";
    assert_has(&Site::new().shell(script, 2).err, "needs two cores");
}

/// Where namespaces may be made, traffic must flow. Elsewhere the refusal must say what is lacking.
#[cfg(target_os = "linux")]
#[test]
fn a_killed_measurement_leaves_no_thread_or_file() {
    use std::io::{BufRead, BufReader};

    let site = Site::new();
    let mut child = site
        .command("measure --out new.toml")
        .stderr(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    let name = format!("napi/xr{:x}-", child.id());
    let has_thread = || {
        let names = std::fs::read_dir("/proc").unwrap().flatten();
        names
            .filter_map(|one| std::fs::read_to_string(one.path().join("comm")).ok())
            .any(|own| own.starts_with(&name))
    };
    let first = BufReader::new(child.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    let was_there = has_thread();
    child.kill().unwrap();
    child.wait().unwrap();
    if first.starts_with("error") {
        let lacks =
            ["as root", "two cores", "CONFIG_", "container", "5.12", "sysfs", "free memory"];
        assert!(lacks.iter().any(|lack| first.contains(lack)), "{first}");
    } else {
        assert!(first.contains(" runs") && was_there, "{first}");
    }
    // The kernel removes a namespace in the background.
    let is_gone = (0..600).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(100));
        !has_thread()
    });
    assert!(is_gone);
    assert_eq!(site.files("."), ["host.toml"]);
}
