//! The whole program's memory, and how a sweep uses a second core.

use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

use crate::{Target, report};

struct Usage {
    wall_seconds: f64,
    peak_mb: f64,
}

/// Runs `rxsim` with these arguments in an empty folder.
fn rxsim(arguments: &str) -> Usage {
    let folder = tempfile::tempdir().unwrap();
    let start = Instant::now();
    let used = Command::new(env!("CARGO_BIN_EXE_rxsim"))
        .args(arguments.split_whitespace())
        .arg("--quiet")
        .current_dir(&folder)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .and_then(|child| child.wait4())
        .unwrap();
    assert!(used.status.success(), "rxsim {arguments} failed");
    Usage { wall_seconds: start.elapsed().as_secs_f64(), peak_mb: used.rusage.maxrss as f64 / 1e6 }
}

pub fn memory() {
    println!("Peak resident memory");
    let run = |seconds| rxsim(&format!("run talk/devmem-2cpu-hwgro --set run.duration={seconds}s"));
    let (short, long) = (run(1), run(10));
    report("a run of one second, with its report", short.peak_mb, "MB", Target::AtMost(30.0));
    report("the same for ten seconds", long.peak_mb, "MB", Target::AtMost(30.0));
}

pub fn sweeps() {
    println!("Sweeps");
    let seconds = |jobs| rxsim(&format!("sweep capacity --jobs {jobs}")).wall_seconds;
    let tries = [(); 2].map(|()| (seconds(1), seconds(2)));
    let (one, two) = (tries[0].0.min(tries[1].0), tries[0].1.min(tries[1].1));
    let what = format!("capacity on two cores ({two:.1} s) against one ({one:.1} s)");
    report(&what, one / two, "x", Target::AtLeast(1.8));

    let large = rxsim(
        "sweep talk/devmem-2cpu-hwgro --vary app.release_batch=1..1000:1 --vary run.seed=1..100:1 \
         --set run.replications=1 --set run.warmup=0s --set run.duration=1ms",
    );
    let what = format!("peak memory for 100,000 points of 1 ms ({:.0} s)", large.wall_seconds);
    report(&what, large.peak_mb, "MB", Target::AtMost(200.0));
}
