//! `rxsim sweep`.

pub(super) mod conduct;
mod submit;

use std::path::PathBuf;

use super::common::{self, Options, Overrides, Ranges, Status};
use crate::error::Result;
use crate::report::sweep::{json, text};
use crate::scenario::{AxisSpec, Key};
use crate::study::expr;
use crate::study::sweep::{self, Precision, Sample, Shard, Sweep, axes};
use conduct::Gates;

const EXAMPLES: &str = "\
Examples:
  rxsim sweep capacity
  rxsim sweep talk/devmem-2cpu-hwgro --vary nic.rx_ring=512..4096:x2 --vary nic.gro=sw,hw
  rxsim sweep host.toml --vary memory.size=16MiB..256MiB --vary app.hold=0..2ms --sample sobol:64
  rxsim sweep host.toml --check 'throughput_gbps >= 100 where nic.rx_ring >= 2048'
  rxsim sweep host.toml --baseline output/before --tolerance 3% --out output/after
  rxsim sweep web.toml cache.toml storage.toml --check 'drops.no_buffer == 0 where host != web'
  rxsim sweep capacity --shard 0/4 --out part-0
  rxsim sweep capacity --slurm 8

A sweep that was stopped goes on when its command is run again.";

/// Run many configurations; write results.csv, plots and a report; apply checks
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A scenario file, or the name of a built-in one (`rxsim list`). Several are a fleet, with
    /// `host` as its first axis
    #[arg(value_name = "SCENARIO", required = true)]
    scenarios: Vec<String>,
    /// Make a key an axis: a list (1,16,128), a range (0..1024:128) or a geometric one
    /// (16MiB..256MiB:x2). Keys move together in 'KEY,KEY=VALUES;VALUES' (repeatable)
    #[arg(long, value_name = "KEY=VALUES")]
    vary: Vec<String>,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    ranges: Ranges,
    /// Draw N points from the axes, by sobol:N or lhs:N (Latin hypercube); ranges then need no step
    #[arg(long, value_name = "METHOD:N")]
    sample: Option<Sample>,
    /// Add replications until throughput's 95% interval is within this share of its mean, as in 1%
    #[arg(long, value_name = "PERCENT", value_parser = expr::percentage)]
    precision: Option<f64>,
    #[command(flatten)]
    gates: Gates,
    /// Run only part I of N, counted from 0, for `rxsim merge` to join and check
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Submit the sweep to Slurm as an array of N shards, with a merge that waits for them
    #[arg(long, value_name = "N", conflicts_with = "shard",
        value_parser = clap::value_parser!(u16).range(1..=Shard::COUNT_MAX as i64))]
    slurm: Option<u16>,
    /// Write nothing: count the points and estimate the time, or with --slurm print the script
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    options: Options,
}

pub fn main(args: Args) -> Result<Status> {
    args.options.start_threads()?;
    let sweep = args.sweep()?;
    let folder = conduct::folder(&args.options, &sweep);
    let gates = args.gates.open(&sweep, &folder)?;
    if let Some(shards) = args.slurm {
        return submit::main(&args, &sweep, &folder, shards.into());
    }
    if args.dry_run {
        return dry_run(&args, &sweep, folder);
    }
    conduct::conduct(sweep, gates, None, &folder, &args.options)
}

fn dry_run(args: &Args, sweep: &Sweep, folder: PathBuf) -> Result<Status> {
    if let (Err(refusal), false) = (sweep::Folder::admits(&folder, sweep), args.options.replace) {
        common::warn(&[refusal.to_string()]);
    }
    let estimate = sweep::forecast(sweep, &folder)?;
    if args.options.json {
        common::print_json(&json::dry_run(sweep, &estimate))?;
    } else {
        common::print(text::dry_run(sweep, &estimate))?;
    }
    Ok(Status::Done)
}

impl Args {
    fn sweep(&self) -> Result<Sweep> {
        let load = |name: &String| self.ranges.apply(&self.overrides.load(name)?);
        let hosts = self.scenarios.iter().map(load).collect::<Result<_>>()?;
        let vary: Vec<AxisSpec> = (self.vary.iter())
            .map(|text| axes::parse(text, format!("--vary {text}")))
            .collect::<Result<_>>()?;
        let set: Vec<&Key> = self.overrides.changes()?.iter().map(|(key, _)| *key).collect();
        for key in set.iter().filter(|key| vary.iter().any(|axis| axes::varies(axis, key))) {
            common::warn(&[format!("{key} is varied, so --set has no effect on it")]);
        }
        let mut sweep = Sweep::of(hosts, &vary, self.sample)?;
        sweep.checks.extend(self.gates.checks()?);
        sweep.shard = self.shard.unwrap_or(Shard::WHOLE);
        self.ranges.refuse_bounds(sweep.design.keys(), "varied")?;
        sweep.has_ranges = !self.ranges.no_range;
        let replications_max = self.gates.judging.judge().replications_max as u16;
        sweep.precision = self.precision.map(|percent| Precision { percent, replications_max });
        Ok(sweep)
    }
}
