//! The whole program's memory, and the time of its sweeps.

use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

use crate::{Target, report};

struct Usage {
    wall_seconds: f64,
    cpu_seconds: f64,
    peak_mb: f64,
}

fn rxsim(arguments: &str) -> Usage {
    usage(env!("CARGO_BIN_EXE_rxsim"), arguments)
}

/// The fastest of three tries.
fn fastest(run: impl Fn() -> Usage) -> Usage {
    (0..3).map(|_| run()).min_by(|a, b| a.wall_seconds.total_cmp(&b.wall_seconds)).unwrap()
}

/// Runs a program with these arguments in an empty folder.
fn usage(program: &str, arguments: &str) -> Usage {
    let folder = tempfile::tempdir().unwrap();
    let start = Instant::now();
    let used = Command::new(program)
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
    let one = fastest(|| rxsim("sweep capacity --jobs 1")).wall_seconds;
    let two = fastest(|| rxsim("sweep capacity --jobs 2"));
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

    if let Ok(first) = std::env::var("RXSIM_FIRST") {
        let before = fastest(|| usage(&first, "sweep capacity --jobs 1")).wall_seconds;
        let bare = fastest(|| rxsim("sweep capacity --jobs 1 --no-range")).wall_seconds;
        let what = format!("--no-range ({bare:.1} s) against the first release ({before:.1} s)");
        report(&what, bare / before, "x", Target::AtMost(0.33));
        report("with ranges against the same", one / before, "x", Target::AtMost(2.0));
    } else {
        println!("  RXSIM_FIRST names no build of the first release, so none is timed");
    }

    let [small, large, ranged] = [(10, "--no-range"), (100, "--no-range"), (100, "")].map(|(seeds, more)| {
        rxsim(&format!(
            "sweep talk/devmem-2cpu-hwgro --vary app.release_batch=1..1000:1 --vary run.seed=1..{seeds}:1 \
             --set run.replications=1 --set run.warmup=0s --set run.duration=200us {more}"
        ))
    });
    let what = format!("peak memory for 100,000 short points ({:.0} s)", large.wall_seconds);
    report(&what, large.peak_mb, "MB", Target::AtMost(60.0));
    report("the same with ranges", ranged.peak_mb, "MB", Target::AtMost(60.0));
    report(
        "their CPU without ranges, against a tenth of them",
        large.cpu_seconds / small.cpu_seconds,
        "x",
        Target::AtMost(11.0),
    );
}
