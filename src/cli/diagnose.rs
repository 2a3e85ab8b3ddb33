//! `rxsim diagnose`.

use std::path::PathBuf;

use super::common::{self, Overrides, Status};
use super::import::Reading;
use super::progress;
use crate::error::Result;
use crate::import;
use crate::report::diagnose as report;
use crate::study::diagnose::diagnose;

const EXAMPLES: &str = "\
It takes whatever `rxsim import` takes. Two snapshots of the counters say most, and
scripts/gather.sh collects all that helps.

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
    /// Print one JSON object in place of the text
    #[arg(long)]
    json: bool,
    /// Print no notes; warnings and results remain
    #[arg(long, short)]
    quiet: bool,
}

pub fn main(args: Args) -> Result<Status> {
    let given = args.overrides.changes()?;
    let evidence = import::read_files(&args.files, &args.reading.options())?;
    let progress = progress::bar(None, args.quiet).with_message("hosts tried");
    let tick: &(dyn Fn() + Sync) = &|| progress.inc(1);
    let diagnosis = diagnose(&evidence, &given, (!args.no_simulation).then_some(tick));
    progress.finish_and_clear();
    let diagnosis = diagnosis?;
    common::show(
        &report::answer(&diagnosis),
        args.json.then(|| report::json(&diagnosis)).as_ref(),
    )?;
    if !args.quiet
        && !args.json
        && diagnosis.causes.first().is_some_and(|one| one.kind.is_in_model())
    {
        common::note(
            "\n`rxsim import` makes a scenario of the same files, for `explain` and `plan`.",
        );
    }
    Ok(Status::Done)
}
