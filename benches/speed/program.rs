//! The whole program's memory, and how a sweep uses a second core.

use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

use crate::{Target, report};

struct Usage {
    wall_seconds: f64,
    cpu_seconds: f64,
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
    Usage {
        wall_seconds: start.elapsed().as_secs_f64(),
        cpu_seconds: (used.rusage.utime + used.rusage.stime).as_secs_f64(),
        peak_mb: used.rusage.maxrss as f64 / 1e6,
    }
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
    let fastest = |jobs| {
        let tries = (0..3).map(|_| rxsim(&format!("sweep capacity --jobs {jobs}")));
        tries.min_by(|a, b| a.wall_seconds.total_cmp(&b.wall_seconds)).unwrap()
    };
    let (one, two) = (fastest(1).wall_seconds, fastest(2));
    let what =
        format!("capacity on two cores ({:.1} s) against one ({one:.1} s)", two.wall_seconds);
    report(&what, one / two.wall_seconds, "x", Target::AtLeast(1.8));
    // Two virtual CPUs may share a core. This tells that apart from a thread that waits.
    report(
        "cores kept busy meanwhile",
        two.cpu_seconds / two.wall_seconds,
        "",
        Target::AtLeast(1.8),
    );

    let large = rxsim(
        "sweep talk/devmem-2cpu-hwgro --vary app.release_batch=1..1000:1 --vary run.seed=1..100:1 \
         --set run.replications=1 --set run.warmup=0s --set run.duration=1ms --no-range",
    );
    let what = format!("peak memory for 100,000 points of 1 ms ({:.0} s)", large.wall_seconds);
    report(&what, large.peak_mb, "MB", Target::AtMost(200.0));
}
