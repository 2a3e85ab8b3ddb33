//! `rxsim sweep --slurm`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, path};

use super::Args;
use crate::cli::common::{self, Judging, Status};
use crate::error::{Error, Result};
use crate::report::sweep::json;
use crate::report::sweep::slurm::Jobs;
use crate::study::sweep::{Folder, Sweep};

/// The exit code of a shell that did not find a command.
const NOT_FOUND: i32 = 127;

pub fn main(args: &Args, sweep: &Sweep, folder: &Path, shards: usize) -> Result<Status> {
    if !args.options.replace {
        // Otherwise only the merge would find out, after all the shards had run.
        Folder::admits(folder, sweep)?;
    }
    let jobs = jobs(args, folder, shards.min(sweep.design.len()), !sweep.checks.is_empty())?;
    let script = jobs.script()?;
    let printed = if args.dry_run { String::new() } else { submit(&script)? };
    let numbers = printed.trim().split_once('\n');
    match numbers {
        _ if args.options.json => common::print_json(&json::slurm(&script, numbers))?,
        None if args.dry_run => common::print(script)?,
        _ => {
            let (array, merge) = numbers.unwrap_or_default();
            common::print(format_args!(
                "Submitted job {array}, an array of {} shards, and job {merge}, which merges them \
                 into {}.\nThe logs are in {}.\n",
                jobs.shards,
                jobs.out,
                jobs.parts()
            ))?;
        }
    }
    Ok(Status::Done)
}

fn text(path: io::Result<PathBuf>) -> Result<String> {
    let path =
        path.map_err(|cause| Error::new(format!("cannot find a path for Slurm: {cause}")))?;
    (path.into_os_string().into_string())
        .map_err(|path| Error::new(format!("the path {} is not UTF-8", path.display())))
}

fn jobs(args: &Args, folder: &Path, shards: usize, has_checks: bool) -> Result<Jobs> {
    let Args { gates, options, .. } = args;
    let mut sweep: Vec<String> =
        options.replace.then(|| "--replace".to_owned()).into_iter().collect();
    let mut merge = sweep.clone();
    sweep.extend(args.vary.iter().map(|axis| format!("--vary={axis}")));
    sweep.extend(args.overrides.set.iter().map(|change| format!("--set={change}")));
    sweep.extend(args.ranges.uncertain.iter().map(|range| format!("--uncertain={range}")));
    sweep.extend(args.ranges.no_range.then(|| "--no-range".to_owned()));
    sweep.extend(gates.check.iter().map(|check| format!("--check={check}")));
    sweep.extend(args.sample.map(|sample| format!("--sample={sample}")));
    sweep.extend(options.jobs.map(|jobs| format!("--jobs={jobs}")));
    sweep.extend(args.precision.map(|percent| format!("--precision={percent}%")));
    let Judging { strict, allow_inconclusive, max_replications } = gates.judging;
    let limit = max_replications.map(|count| format!("--max-replications={count}"));
    sweep.extend(limit.clone().filter(|_| args.precision.is_some() || has_checks));
    sweep.extend(["--".to_owned()].into_iter().chain(args.scenarios.iter().cloned()));
    if let Some(baseline) = &gates.baseline {
        merge.push(format!("--baseline={}", text(path::absolute(baseline))?));
    }
    merge.extend(limit);
    merge.extend(strict.then(|| "--strict".to_owned()));
    merge.extend(allow_inconclusive.then(|| "--allow-inconclusive".to_owned()));
    merge.extend(gates.tolerance.iter().map(|one| format!("--tolerance={one}")));
    merge.extend(gates.metric.iter().map(|metric| format!("--metric={}", metric.name())));
    Ok(Jobs {
        program: text(crate::cli::PROGRAM.get().cloned().map_or_else(env::current_exe, Ok))?,
        working_folder: text(env::current_dir())?,
        out: text(path::absolute(folder))?,
        shards,
        threads: options.jobs,
        sweep,
        merge,
    })
}

/// Runs the very script that `--dry-run` prints, and returns its output.
fn submit(script: &str) -> Result<String> {
    let fail = |cause| Error::new(format!("cannot run sh to submit the jobs: {cause}"));
    let mut shell =
        Command::new("sh").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().map_err(fail)?;
    if let Some(mut input) = shell.stdin.take() {
        // A shell that stopped reading has failed, and its exit code says so.
        let _ = input.write_all(script.as_bytes());
    }
    let output = shell.wait_with_output().map_err(fail)?;
    let printed = String::from_utf8_lossy(&output.stdout).into_owned();
    match (output.status.code(), printed.trim()) {
        (Some(0), _) => Ok(printed),
        (Some(NOT_FOUND), _) => Err(Error::new(
            "sbatch is not installed here; add --dry-run to print the script instead",
        )),
        (_, "") => Err(Error::new("the sweep was not submitted, for the reason above")),
        (_, array) => Err(Error::new(format!(
            "the shards were submitted as job {array}, but not the merge, for the reason above"
        ))),
    }
}
