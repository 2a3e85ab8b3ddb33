//! `rxsim import`.

use std::path::{Path, PathBuf};

use super::common::{self, Status};
use super::scenario_out::{as_extended, destination, files_of};
use crate::error::Result;
use crate::files::Single;
use crate::import::{self, Options};
use crate::scenario::{Scenario, builtin};
use crate::units::Time;

const EXAMPLES: &str = "\
It reads ethtool (-g -k -c -l -i -a -S), sysctl, ip link, ynl's page pool dumps, nstat, ss -tmi,
/proc/net/softnet_stat, /proc/interrupts, lscpu, iperf3, kperf, mpstat, perf (report, top, stat,
trace -s, lock contention), folded stacks and ftrace's function_graph. A file may hold several
commands or a diff of two snapshots, with prompts and mail quoting.

Examples:
  rxsim import host/*.txt --out host.toml
  rxsim import host/*.txt --extends measured.toml --out host.toml
  ethtool -g eth0 | rxsim import -
  rxsim import before.txt after.txt --interval 10s --json";

/// Make a scenario from the output of ethtool, sysctl, perf and the like
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Files of text, with earlier snapshots first; `-` is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Print one JSON object, with all that was read, in place of the scenario
    #[arg(long)]
    json: bool,
    /// Write the scenario to this file, as in host.toml, or to scenario.toml in this folder
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
    /// Put the settings on top of this scenario, such as one from `rxsim measure`
    #[arg(long, value_name = "SCENARIO", default_value = builtin::ROOT)]
    extends: String,
    /// Write over a file that rxsim did not write, or that was changed since
    #[arg(long, requires = "out")]
    replace: bool,
    #[command(flatten)]
    reading: Reading,
    /// Print no notes; warnings and results remain
    #[arg(long, short)]
    quiet: bool,
}

/// The options of every command that reads the output of tools.
#[derive(clap::Args)]
pub struct Reading {
    /// The interface to take, when the files describe several
    #[arg(long, value_name = "NAME")]
    interface: Option<String>,
    /// The time between the first snapshot of counters and the last, as in 10s
    #[arg(long, value_name = "TIME", value_parser = import::interval)]
    interval: Option<Time>,
}

impl Reading {
    pub fn options(&self) -> Options {
        Options { interface: self.interface.clone(), interval: self.interval }
    }
}

pub fn main(args: Args) -> Result<Status> {
    let base = Scenario::load(&args.extends)?;
    let evidence = import::read_files(&args.files, &args.reading.options())?;
    common::warn(&evidence.warnings);
    if let Some(out) = &args.out {
        let path = destination(out, &[args.files, files_of(&args.extends, &base)].concat())?;
        let file = Single::open(&path, args.replace)?;
        file.write(&evidence.to_toml_over(&as_extended(&args.extends, &path)?), None)?;
        if !args.quiet {
            common::note(format_args!(
                "wrote {}; its comments list what is still unknown",
                path.display()
            ));
        }
    }
    if args.json {
        common::print(evidence.to_json()?)?;
    } else if args.out.is_none() {
        common::print(evidence.to_toml_over(&as_extended(&args.extends, Path::new("host.toml"))?))?;
    }
    Ok(Status::Done)
}
