//! `rxsim plan`.

use super::common::{Judging, Options, Overrides, Ranges, Status};
use crate::error::Result;
use crate::report::plan as report;
use crate::study::expr;
use crate::study::plan::Question;

const EXAMPLES: &str = "\
Examples:
  rxsim plan training
  rxsim plan talk/devmem-2cpu-swgro --set app.hold=2ms \\
      --target 'throughput_gbps>=110' --minimize memory.size
  rxsim plan host.toml --target 'throughput_gbps>=80' --target 'latency.p99_us<500' \\
      --minimize memory.size=16MiB..256MiB:16MiB --minimize nic.rx_ring
  rxsim plan host.toml --target 'throughput_gbps>=80' --minimize memory.size \\
      --uncertain app.hold=1ms..3ms --headroom 20%

Without --target or --minimize, the scenario's [plan] gives them.
Targets are judged as a sweep's checks are. A ring must outlast host.softirq_delay. Candidates are
tried from the smallest up. If none is all that was asked for, it shows the nearest and exits with 1.

It writes report.html, its plots and plan.json in output/plan-NAME. With --json it writes files
only if --out asks for them.";

/// Find the smallest setting that meets the targets
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A scenario file, or the name of a built-in one (`rxsim list`)
    scenario: String,
    /// What must hold, as in 'throughput_gbps>=110' (repeatable)
    #[arg(long, value_name = "EXPR")]
    target: Vec<String>,
    /// A key to keep small, with a list or range of candidates or else round values around its own
    /// (repeatable; the first matters most, and later ones settle ties)
    #[arg(long, value_name = "KEY[=VALUES]")]
    minimize: Vec<String>,
    /// Ask for this much more than the least that would do, as in 20%: of memory.size, or else of
    /// the first key
    #[arg(long, value_name = "PERCENT", value_parser = expr::percentage)]
    headroom: Option<f64>,
    #[command(flatten)]
    judging: Judging,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    ranges: Ranges,
    #[command(flatten)]
    options: Options,
}

pub fn main(args: Args) -> Result<Status> {
    let options = &args.options;
    let [targets, wishes] =
        [&args.target, &args.minimize].map(|all| Vec::from_iter(all.iter().map(String::as_str)));
    let base = args.ranges.apply(&args.overrides.load(&args.scenario)?)?;
    let question = Question {
        has_ranges: !args.ranges.no_range || args.judging.strict,
        judge: args.judging.judge(),
        headroom_pct: args.headroom.unwrap_or(0.0),
        ..Question::new(base, &targets, &wishes)?
    };
    args.ranges.refuse_bounds(question.axes.iter().map(|axis| axis.key), "minimized")?;
    let folder = options.report_folder("plan", question.base.name())?;
    options.start_threads()?;

    let plan = options
        .in_steps(question.candidates(), "candidates at most", |step| question.answer(step))?;
    options.deliver(report::answer(&plan), &report::json(&plan), Some("plan"), folder.as_ref())?;
    Ok(if plan.met { Status::Done } else { Status::Missed })
}
