//! Measures rxsim's speed and memory. Run it with `cargo bench`, on a quiet machine.
//!
//! Every speed is a ratio of two measurements from this one run, so that it carries over to other
//! machines. `cargo bench -- packets` runs only the part of that name.

mod kernel;
mod library;
mod packets;
mod program;
mod python;

/// A figure's target.
#[derive(Clone, Copy)]
enum Target {
    AtLeast(f64),
    AtMost(f64),
}

fn report(what: &str, figure: f64, unit: &str, target: Target) {
    let (met, bound, limit) = match target {
        Target::AtLeast(limit) => (figure >= limit, "at least", limit),
        Target::AtMost(limit) => (figure <= limit, "at most", limit),
    };
    let verdict = if met { "met" } else { "MISSED" };
    println!("  {what:<58} {figure:>6.2} {unit:<3} {bound} {limit}: {verdict}");
}

fn nics() {
    packets::nics();
    program::training();
}

fn main() {
    let parts: [(&str, fn()); 9] = [
        ("memory", program::memory),
        ("packets", packets::against_baseline),
        ("scaling", packets::scaling),
        ("requests", packets::requests),
        ("nics", nics),
        ("answers", program::answers),
        ("commands", program::commands),
        ("library", library::functions),
        ("sweeps", program::sweeps),
    ];
    let chosen: Vec<String> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    for (name, part) in parts {
        if chosen.is_empty() || chosen.iter().any(|chosen| chosen == name) {
            part();
        }
    }
    // These need two kernels and the module, so they run only when they are named.
    if chosen.iter().any(|chosen| chosen == "kernel") {
        kernel::side_by_side();
    }
    if chosen.iter().any(|chosen| chosen == "python") {
        python::against_rust();
    }
}
