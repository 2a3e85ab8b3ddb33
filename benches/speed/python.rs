//! The time of a call from Python against the same in Rust. `python3` must have the module.

use std::hint::black_box;
use std::process::Command;
use std::time::Instant;

use rxsim::{Scenario, explain, plan, predict, sweep};

use crate::packets::scenario;
use crate::{Target, report};

/// Each try has its own seed, so that none finds its runs remembered.
const SEEDS: u64 = 7;
const HOST: &str = "hosts/spr-idpf";

fn in_python(call: &str, seed: u64) -> f64 {
    let script = format!(
        "import time, pandas, rxsim\n\
         host = rxsim.Scenario('{HOST}').set({{'run.seed': {seed}}})\n\
         start = time.perf_counter()\n\
         rxsim.{call}\n\
         print(time.perf_counter() - start)"
    );
    let output = Command::new("python3").args(["-c", &script]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().parse().unwrap()
}

fn swept(host: &Scenario, axis: &str) {
    let points = sweep(host, &[axis]).unwrap();
    points.for_each(|point| _ = black_box(point.prediction().unwrap().bottleneck()));
}

pub fn against_rust() {
    println!("The time of a call from Python against the same in Rust");
    type Call = (&'static str, fn(&Scenario));
    let calls: [Call; 5] = [
        ("predict(host)", |host| _ = black_box(predict(host).with_range().bottleneck())),
        ("explain(host)", |host| _ = black_box(explain(host).unwrap())),
        ("plan(host, 'throughput_gbps>=40', 'nic.rx_ring')", |host| {
            black_box(plan(host, &["throughput_gbps>=40"], &["nic.rx_ring"]).unwrap());
        }),
        ("sweep(host, {'nic.rx_ring': '512..4096:x2'}, ranges=False)", |host| {
            swept(host, "nic.rx_ring=512..4096:x2");
        }),
        ("sweep(host, {'nic.rx_ring': '64..2048:64'}, ranges=False)", |host| {
            swept(host, "nic.rx_ring=64..2048:64");
        }),
    ];
    for (call, in_rust) in calls {
        let [mut rust, mut python] = [0.0; 2];
        for seed in 0..SEEDS {
            let (host, start) = (scenario(HOST, &format!("run.seed={seed}")), Instant::now());
            in_rust(&host);
            rust += start.elapsed().as_secs_f64();
            python += in_python(call, seed);
        }
        report(call, python / rust, "x", Target::AtMost(1.05));
    }
}
