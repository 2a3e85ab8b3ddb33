//! `rxsim run`.

use super::common::{self, Options, Overrides, Ranges, Status};
use crate::error::{Error, Result};
use crate::model::{Trace, Window};
use crate::report::run as report;
use crate::study::prediction::predict;
use crate::units::Time;

/// A millisecond holds thousands of events for each busy core.
const TRACE_LENGTH_MAX: Time = Time::from_millis(20);

const EXAMPLES: &str = "\
Examples:
  rxsim run talk/devmem-2cpu-hwgro
  rxsim run talk/devmem-2cpu-hwgro --set nic.gro=sw --set memory.size=128MiB --details
  rxsim run host.toml --uncertain link.rtt=30us..120us
  rxsim run host.toml --json | jq .metrics.throughput_gbps
  rxsim run talk/devmem-2cpu-hwgro --trace --trace-start 500ms --trace-length 200us

It writes report.html, its plots, result.json, profile.folded and perf-report.txt in
output/run-NAME. With --json it writes files only if --out or --trace asks for them.";

/// Predict one configuration and name its bottleneck
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A scenario file, or the name of a built-in one (`rxsim list`)
    scenario: String,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    ranges: Ranges,
    #[command(flatten)]
    options: Options,
    /// Print the CPUs, pages, drops, latency, pool counters, locks and profile too
    #[arg(long)]
    details: bool,
    /// Write trace.json for Perfetto, and add a timeline to the report
    #[arg(long)]
    trace: bool,
    /// When the trace starts, counted from the start of the warm-up [default: its end]
    #[arg(long, value_name = "TIME", requires = "trace")]
    trace_start: Option<Time>,
    /// How long the trace is, up to 20ms
    #[arg(long, value_name = "TIME", requires = "trace", default_value = "1ms")]
    trace_length: Time,
}

impl Args {
    /// The window to trace, cut off where the run ends.
    fn trace_window(&self, run: Window) -> Result<(Time, Time)> {
        let (start, length) = (self.trace_start.unwrap_or(run.warmup), self.trace_length);
        let end = run.end();
        if length == Time::ZERO || length > TRACE_LENGTH_MAX {
            Err(Error::new(format!(
                "--trace-length {length}: expected a time above 0 and up to {TRACE_LENGTH_MAX}"
            )))
        } else if start >= end {
            Err(Error::new(format!(
                "--trace-start {start}: the run ends at {end} (run.warmup plus run.duration)"
            )))
        } else {
            Ok((start, end.min(start + length)))
        }
    }
}

pub fn main(args: Args) -> Result<Status> {
    let options = &args.options;
    let scenario = args.ranges.apply(&args.overrides.load(&args.scenario)?)?;
    let traced = |run: Window| args.trace.then(|| args.trace_window(run)).transpose();
    let first = Window::first(scenario.settings());
    traced(first)?;
    let files =
        Vec::from_iter(report::FILES.into_iter().chain(args.trace.then_some(report::TRACE)));
    let open = || options.open(&format!("run-{}", common::shortened(scenario.name())), &files);
    let folder = (args.trace || options.wants_files()).then(open).transpose()?;
    options.start_threads()?;

    let spinner = options.spinner("simulating");
    let prediction = predict(&scenario).tested();
    let prediction = if args.ranges.no_range { prediction } else { prediction.with_range() };
    let window = traced(std::cmp::max_by_key(first, prediction.window(), |one| one.end()))?;
    spinner.set_message("drawing the report");
    let recording = folder.as_ref().map(|_| report::record(&prediction, window));
    spinner.finish_and_clear();

    let mut answer = report::answer(&prediction, recording.as_ref(), args.trace, args.details);
    answer.warnings.extend(window.and(recording.as_ref()).and_then(|it| trace_warning(&it.trace)));
    options.deliver(answer, &report::json::summary(&prediction), None, folder.as_ref())?;
    if !args.details && !options.json {
        options.note("--details adds the CPUs, pages, drops, latency, locks and profile.");
    }
    if let Some(folder) = folder.filter(|_| args.trace) {
        options.note(format_args!("Trace:  {}", folder.path.join(report::TRACE).display()));
    }
    Ok(Status::Done)
}

fn trace_warning(trace: &Trace) -> Option<String> {
    let text = if trace.truncated {
        "the trace has more events than are kept, so its end is missing; lower --trace-length"
    } else if trace.steps.is_empty() {
        "no CPU ran in the traced window; change --trace-start or --trace-length"
    } else {
        return None;
    };
    Some(text.to_owned())
}
