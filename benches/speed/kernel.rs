//! rxsim against the real kernel in virtual time, on the same points.

use std::process::{Command, Stdio};

use rxsim::predict;

use crate::packets::{cpu_seconds, scenario};
use crate::{Target, report};

pub fn side_by_side() {
    let output = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/kernel-bench/speed"))
        .env("RXSIM", env!("CARGO_BIN_EXE_rxsim"))
        .stderr(Stdio::inherit())
        .output()
        .unwrap();
    assert!(output.status.success(), "the kernel bench failed");
    let point = |line: &str| {
        let [seconds, name, changes] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else {
            panic!("the kernel bench printed {line}")
        };
        let host = scenario(name, changes);
        (seconds.parse::<f64>().unwrap(), cpu_seconds(|| drop(predict(&host))))
    };
    let times: Vec<_> = String::from_utf8(output.stdout).unwrap().lines().map(point).collect();
    let (kernel, own) = times.iter().fold((0.0, 0.0), |sum, one| (sum.0 + one.0, sum.1 + one.1));
    println!("Against the kernel bench");
    let what = format!("{} points, in {own:.1} s against {kernel:.0} s", times.len());
    report(&what, kernel / own, "x", Target::AtLeast(40.0));
}
