//! `rxsim diagnose`.

use std::ffi::OsStr;
use std::path::PathBuf;

use super::common::{Options, Overrides, Status};
use super::import::Reading;
use crate::error::Result;
use crate::import;
use crate::report::diagnose as report;
use crate::study::diagnose::diagnose;

const EXAMPLES: &str = "\
It takes whatever `rxsim import` takes. Two snapshots of the counters say most, and
scripts/gather.sh collects all that helps. It writes report.html and diagnose.json in
output/diagnose-NAME. With --json it writes files only if --out asks for them.

Examples:
  rxsim diagnose host.txt
  rxsim diagnose before.txt after.txt --interval 10s
  diff before.txt after.txt | rxsim diagnose - --interval 10s
  rxsim diagnose host.txt --set memory.size=64MiB --json | jq -r '.causes[0].name'";

/// Say where a host loses packets, why, and what to try first
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Files of text, with earlier snapshots first; `-` is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    overrides: Overrides,
    /// Work from the counters alone, and predict no effect
    #[arg(long)]
    no_simulation: bool,
    #[command(flatten)]
    options: Options,
}

pub fn main(args: Args) -> Result<Status> {
    let (given, options) = (args.overrides.changes()?, &args.options);
    let evidence = import::read_files(&args.files, &args.reading.options())?;
    let stem = args.files[0].file_stem().filter(|stem| *stem != "-");
    let folder =
        options.report_folder("diagnose", &stem.map_or("input".into(), OsStr::to_string_lossy));
    options.start_threads()?;
    let progress = options.spinner("hosts tried");
    let tick: &(dyn Fn() + Sync) = &|| progress.inc(1);
    let diagnosis = diagnose(&evidence, &given, (!args.no_simulation).then_some(tick));
    progress.finish_and_clear();
    let diagnosis = diagnosis?;
    let (answer, json) = (report::answer(&diagnosis), report::json(&diagnosis));
    match folder {
        // It is often run on the host in trouble, in a folder that cannot be written.
        Err(cause) if options.out.is_none() => {
            options.deliver(answer, &json, None, None)?;
            options.note(format_args!("\nNo report: {cause}"));
        }
        folder => options.deliver(answer, &json, Some("diagnose"), folder?.as_ref())?,
    }
    if !options.json && diagnosis.causes.first().is_some_and(|one| one.kind.is_in_model()) {
        options
            .note("`rxsim import` makes a scenario of the same files, for `explain` and `plan`.");
    }
    Ok(Status::Done)
}
