//! `rxsim calibrate`.

use std::path::PathBuf;

use super::common::{self, Options, Overrides, Status};
use super::import::Reading;
use super::scenario_out::{as_extended, destination, files_of, relative};
use crate::error::Result;
use crate::files::Single;
use crate::report::calibrate as report;
use crate::report::format::plain;
use crate::scenario::{Scenario, Value, builtin, keys};
use crate::study::calibrate::{self};

const EXAMPLES: &str = "\
Examples:
  rxsim calibrate host.toml host.txt iperf3.json --out calibrated.toml
  rxsim calibrate host.toml perf.txt throughput_gbps=94.1 --set host.clock=2.6GHz
  rxsim calibrate host.toml one-core/ app.placement=same two-cores/ app.placement=separate

A run needs a throughput, and should have a profile from `perf report --header`. A folder is one
run. Files join the run before them, until one brings a second profile or another throughput.
After a run's file, KEY=VALUE says how it was set up, METRIC=VALUE what it measured, and
profile.duration=TIME how long perf recorded.

It writes a scenario that extends the given one, by default in output/calibrate-NAME. With --json
it writes that only if --out asks for it.";

/// Fit a scenario's costs to a host's profiles and throughputs
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("out", |out| out.value_name("PATH").help(
    "Write the scenario to this file, as in calibrated.toml, or to scenario.toml in this folder"
)))]
pub struct Args {
    /// The host's scenario, as from `rxsim import`, or the name of a built-in one
    scenario: String,
    /// What `import` reads, or a folder of it for each run; `-` is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    options: Options,
}

pub fn main(args: Args) -> Result<Status> {
    let options = &args.options;
    options.start_threads()?;
    let base = Scenario::load(&args.scenario)?;
    let runs =
        calibrate::read(&base, &args.overrides.changes()?, &args.files, &args.reading.options())?;
    let target = options.wants_files().then(|| target(&args, &base)).transpose()?;

    options.note(format_args!("Fitting the costs of {}", plain(base.name())));
    let mut calibration = options
        .in_steps(calibrate::STEPS, "steps", |step| calibrate::calibrate(&base, runs, step))?;
    let json = options.json.then(|| report::json(&calibration));
    common::show(&report::answer(&calibration), json.as_ref())?;
    if let Some((file, extends)) = target {
        let path = &file.path;
        let driver = calibration.settings.iter_mut().find(|one| one.key == keys::nic::driver);
        if let Some(driver) =
            driver.filter(|one| !builtin::drivers().contains(&&*one.value.to_string()))
        {
            driver.value = Value::Text(relative(&driver.value.to_string(), path)?);
        }
        file.write(&report::scenario_file(&calibration, &extends), None)?;
        options.note(format_args!("\nScenario: {}", path.display()));
    }
    Ok(Status::Done)
}

/// The file to write, and its name for the given scenario. It fails before time is spent.
fn target(args: &Args, base: &Scenario) -> Result<(Single, String)> {
    let name = common::shortened(base.name());
    let inputs = [args.files.clone(), files_of(&args.scenario, base)].concat();
    let path = destination(&args.options.folder(&format!("calibrate-{name}")), &inputs)?;
    let file = Single::open(&path, args.options.replace)?;
    let extends = as_extended(&args.scenario, &path)?;
    Ok((file, extends))
}
