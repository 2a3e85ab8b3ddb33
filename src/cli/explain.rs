//! `rxsim explain`.

use super::common::{Options, Overrides, Status};
use crate::error::Result;
use crate::report::explain as report;
use crate::study::explain::Survey;

const EXAMPLES: &str = "\
Examples:
  rxsim explain talk/devmem-2cpu-hwgro
  rxsim explain host.toml --set run.duration=200ms --all
  rxsim explain host.toml --json | jq '.changes[0].settings'

It simulates each plausible change of setting, and each costly function at half its cost, and ranks
them by throughput. If the link or the offered load is the limit, it ranks by the CPU saved. For
a scenario that stalls, it lists the changes that end the stall.

It writes report.html, its plots and explain.json in output/explain-NAME. With --json it writes
files only if --out asks for them.";

/// Rank what to change next, by simulating each change
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A scenario file, or the name of a built-in one (`rxsim list`)
    scenario: String,
    /// Halve the cheap functions too, and list the changes that gain nothing or do harm
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    options: Options,
}

pub fn main(args: Args) -> Result<Status> {
    let options = &args.options;
    let scenario = args.overrides.load(&args.scenario)?;
    let folder = options.report_folder("explain", scenario.name())?;
    options.start_threads()?;

    let spinner = options.spinner("simulating the host as it is");
    let survey = Survey::new(&scenario, args.all)?;
    spinner.finish_and_clear();
    let explanation = options.in_steps(survey.changes.len(), "changes", |step| survey.rank(step));
    let answer = report::answer(&explanation, args.all);
    options.deliver(answer, &report::json(&explanation), Some("explain"), folder.as_ref())?;
    Ok(Status::Done)
}
