//! The whole program's memory, and the time of its answers and sweeps.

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

/// CPU time against the build that `RXSIM_BEFORE` names.
pub fn answers() {
    println!("Answers, as many times less CPU than an earlier build");
    let Ok(before) = std::env::var("RXSIM_BEFORE") else {
        return println!("  RXSIM_BEFORE names no build, so none is timed");
    };
    let (small, calm) = ("hosts/spr-idpf", "talk/devmem-2cpu-swgro");
    let large = "hosts/spr-idpf --set nic.queues=64 --set traffic.flows=256 --set host.cores=512";
    let plan = "--target throughput_gbps>=40 --minimize nic.rx_ring";
    let memory = "--set app.hold=2ms --target throughput_gbps>=110 --minimize memory.size";
    let fixed = "--set run.duration=5s --no-range --json";
    let commands = [
        ("a packet, in runs of a fixed length", format!("run {calm} {fixed}"), 1.0),
        ("explain, small", format!("explain {small}"), 8.0),
        ("explain, 64 queues and 256 flows", format!("explain {large}"), 8.0),
        ("run, small", format!("run {small}"), 3.0),
        ("run, small and with no drops", format!("run {calm}"), 3.0),
        ("run, 64 queues and 256 flows", format!("run {large}"), 3.0),
        ("plan, small", format!("plan {small} {plan}"), 3.0),
        ("plan, 64 queues and 256 flows", format!("plan {large} {plan}"), 3.0),
        ("plan, for memory", format!("plan {calm} {memory}"), 3.0),
        ("sweep capacity", "sweep capacity".to_owned(), 2.0),
        ("sweep capacity-mlx5", "sweep capacity-mlx5".to_owned(), 2.0),
    ];
    for (what, line, target) in commands {
        let (old, new) = (usage(&before, &line).cpu_seconds, rxsim(&line).cpu_seconds);
        let what = format!("{what} ({new:.2} s against {old:.2} s)");
        report(&what, old / new, "x", Target::AtLeast(target));
    }
}

pub fn training() {
    let seconds = rxsim("plan training --jobs 2").wall_seconds;
    report("plan training, on two cores", seconds, "s", Target::AtMost(60.0));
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

/// Every other command, on a small and a large input. The baseline is a run of the small host.
pub fn commands() {
    println!("Other commands, as CPU against one run");
    let root = env!("CARGO_MANIFEST_DIR");
    let large = "--set nic.queues=64 --set traffic.flows=256 --set host.cores=512";
    let fixtures = format!("{root}/tests/fixtures");
    let lines = [
        "list".to_owned(),
        "keys".to_owned(),
        "schema".to_owned(),
        "show hosts/gpu-400g".to_owned(),
        "compare hosts/spr-idpf --with nic.gro=hw".to_owned(),
        format!("compare hosts/spr-idpf --with nic.rx_ring=2048 {large}"),
        "compare servers/kv-cache --with app.workers=8".to_owned(),
        "explain servers/kv-cache".to_owned(),
        "plan hosts/gpu-400g --target throughput_gbps>=350 --minimize memory.size".to_owned(),
        format!("import {fixtures}/import/ethtool.txt"),
        format!("diagnose {fixtures}/faults/iperf3-long-path.json"),
        format!("calibrate hosts/spr-idpf {fixtures}/faults/iperf3-mss1448.json"),
        "reproduce talk".to_owned(),
        "reproduce corpus".to_owned(),
        "reproduce kernel".to_owned(),
    ];
    let run = rxsim("run hosts/spr-idpf").cpu_seconds;
    for line in lines {
        let seconds = rxsim(&line).cpu_seconds;
        println!("  {:>6.1} x {seconds:>6.2} s  {}", seconds / run, line.replace(root, "."));
    }
}
