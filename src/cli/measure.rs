//! `rxsim measure`.

use std::path::{Path, PathBuf};

use super::common::{Options, Status};
use super::scenario_out::destination;
use crate::error::{Error, Result};
use crate::files::{self, Out, Single};
use crate::machine::{self, Recording};
use crate::report::html::PAGE;
use crate::report::measure as report;
use crate::study::measure::{self, LENGTH};
use crate::units::Bytes;

const EXAMPLES: &str = "\
Examples:
  sudo rxsim measure --out measured.toml
  sudo rxsim measure --out measured.toml --json > measure.json
  rxsim measure --from measure.json --out measured.toml

It takes about two minutes, and needs Linux, root and two cores that nothing else is using. Its
traffic stays on a veth pair between two network namespaces of its own, which end with it. It
changes no setting of the host. If sudo cannot find rxsim, give its whole path.

It writes a scenario and report.html, by default in output/measure. The page of NAME.toml goes to
NAME.report/. With --json it writes them only if --out asks for it.";

const RECORDING_MAX: Bytes = Bytes::mib(32);

/// Measure this machine's costs, with no NIC, and write them as a scenario
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("out", |out| out.value_name("PATH").help(
    "Write the scenario to this file, as in host.toml, or to scenario.toml in this folder"
)))]
#[command(mut_arg("replace", |replace| replace.help(
    "Write over a file that rxsim did not write, or that was changed since"
)))]
pub struct Args {
    /// How often each trial is run; a round takes about 22 seconds
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u64).range(2..=40))]
    rounds: u64,
    /// Run nothing, and fit what `rxsim measure --json` printed earlier
    #[arg(long, value_name = "FILE", conflicts_with = "rounds")]
    from: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

pub fn main(Args { rounds, from, options }: Args) -> Result<Status> {
    options.start_threads()?;
    let open = || {
        let file = Single::open(
            &destination(&options.folder("measure"), from.as_slice())?,
            options.replace,
        )?;
        // A file that would be refused is refused before the time is spent.
        file.admit("\n", None).map(|()| file)
    };
    let file = options.wants_files().then(open).transpose()?;
    let recording = match &from {
        Some(path) => read(path)?,
        None => {
            let tasks = measure::tasks(rounds);
            options.in_steps(tasks.len(), "runs", |step| machine::record(&tasks, LENGTH, step))?
        }
    };
    let measurement = measure::measure(recording)?;
    let name = file.as_ref().map(|file| file.path.display().to_string());
    file.iter().try_for_each(|file| file.write(&report::scenario_file(&measurement), None))?;
    let folder = |file: &Single| Out::open(&page_folder(&file.path), options.replace, &[PAGE]);
    let is_kept = |file: &&Single| file.path.extension().is_some_and(|ending| ending == "toml");
    let folder = file.as_ref().filter(is_kept).map(folder).transpose()?;
    let answer = report::answer(&measurement, name.as_deref());
    options.deliver(answer, &report::json(&measurement), None, folder.as_ref())?;
    name.into_iter().for_each(|name| options.note(format_args!("Scenario: {name}")));
    Ok(Status::Done)
}

/// Beside the scenario, since an `output/` that root made would shut out the user's later commands.
fn page_folder(scenario: &Path) -> PathBuf {
    match scenario.ends_with("scenario.toml") {
        true => files::folder_of(scenario).to_owned(),
        false => scenario.with_extension("report"),
    }
}

fn read(path: &Path) -> Result<Recording> {
    #[derive(serde::Deserialize)]
    struct Printed {
        recording: Recording,
    }
    let printed: serde_json::Result<Printed> =
        serde_json::from_str(&files::read_text(path, RECORDING_MAX)?);
    printed.map(|printed| printed.recording).map_err(|cause| {
        Error::new(format!("{} is not what `rxsim measure --json` prints: {cause}", path.display()))
    })
}
