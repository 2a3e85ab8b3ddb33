//! What `sweep` and `merge` share: the checks, the wait, and the results.

use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::thread;

use crate::cli::common::{self, Judging, Options, Status};
use crate::error::{Error, Result};
use crate::files::Out;
use crate::model::Metric;
use crate::report::html::PAGE;
use crate::report::sweep::{self as report, json, text};
use crate::study::expr;
use crate::study::judge::Allowance;
use crate::study::sweep::{self, Check, Folder, Parts, RESULTS, Shard, Summary, Sweep};

#[derive(clap::Args)]
pub struct Gates {
    /// Exit 1 unless every point meets this, as in 'throughput_gbps >= 100'; 'EXPR where EXPR'
    /// covers only some points (repeatable)
    #[arg(long, value_name = "EXPR")]
    pub check: Vec<String>,
    /// Exit 1 if a point is worse than in this earlier sweep: its folder, or its results.csv
    #[arg(long, value_name = "DIR")]
    pub baseline: Option<PathBuf>,
    /// How much worse than the baseline the rates may be, or a metric; METRIC=none lets it go
    /// (repeatable) [default: 2%, and 25% for p99 and 5% for CPU per Gbit/s or request]
    #[arg(long, value_name = "[METRIC=]PERCENT", requires = "baseline")]
    pub tolerance: Vec<Allowance>,
    #[command(flatten)]
    pub judging: Judging,
    /// Show and plot this metric beside throughput and those that are checked (repeatable)
    #[arg(long, value_name = "METRIC", value_parser = expr::find_metric)]
    pub metric: Vec<Metric>,
}

impl Gates {
    pub fn checks(&self) -> Result<Vec<Check>> {
        self.check.iter().map(|text| Check::parse(text)).collect()
    }

    /// Reads the baseline, and makes sure that it and every check can cover some point.
    pub fn open(&self, sweep: &Sweep, out: &Path) -> Result<sweep::Gates> {
        if self.baseline.is_some() && sweep.shard != Shard::WHOLE {
            return Err(Error::new("a shard is not checked; give --baseline to `rxsim merge`"));
        }
        let decides =
            self.baseline.is_some() || sweep.precision.is_some() || !sweep.checks.is_empty();
        if self.judging.max_replications.is_some() && !decides {
            return Err(Error::new("--max-replications needs a check, --precision or --baseline"));
        }
        let baseline = self.baseline.as_deref().map(|path| (path, &self.tolerance[..]));
        sweep::Gates::open(sweep, baseline, Some(out), self.judging.judge(), self.metric.clone())
    }
}

pub fn folder(options: &Options, sweep: &Sweep) -> PathBuf {
    let named = |name: &str| match sweep.shard {
        Shard::WHOLE => format!("sweep-{name}"),
        Shard { index, count } => format!("sweep-{name}-{index}-of-{count}"),
    };
    // A name that fits stays whole, so that sweeps which differ only in its end keep apart.
    let whole = Some(named(&sweep.name)).filter(|name| name.len() <= common::FOLDER_NAME_MAX);
    options.folder(&whole.unwrap_or_else(|| named(&common::shortened(&sweep.name))))
}

/// Fills the folder at `path`, from the `parts` if there are any, and then reports.
pub fn conduct(
    sweep: Sweep,
    gates: sweep::Gates,
    parts: Option<Parts>,
    path: &Path,
    options: &Options,
) -> Result<Status> {
    let reports = match sweep.shard {
        Shard::WHOLE => report::files(gates.baseline.is_some() || !sweep.checks.is_empty()),
        _ => Vec::new(),
    };
    if let Some(parts) = parts.as_ref().filter(|_| !sweep.can_simulate()) {
        let merged = parts.join(&sweep, &gates, path, options.replace, &reports)?;
        report::clear(&merged.out)?;
        return publish(&sweep, &merged.summary, &merged.out, options);
    }
    let folder = Folder::claim(path, &sweep, options.replace, &reports)?;
    report::clear(&folder.out)?;
    let bar = options.progress(sweep.points().len() as u64).with_message("points");
    let shared = Arc::new((sweep, folder));
    let finished = unless_interrupted({
        let (shared, bar) = (Arc::clone(&shared), bar.clone());
        move || {
            let ((sweep, folder), progress) = (&*shared, || bar.inc(1));
            match parts {
                Some(parts) => parts.merge(sweep, folder, &gates, &progress),
                None => sweep::run(sweep, Some(folder), &gates, &progress, &mut |_| {}),
            }
        }
    });
    bar.finish_and_clear();
    let (sweep, folder) = &*shared;
    const RESUME: &str = "What had finished is kept, and the same command goes on from there.";
    match finished {
        Ok(Some(summary)) => publish(sweep, &summary, &folder.out, options),
        Ok(None) => {
            folder.out.remove_drafts();
            common::note(format_args!("Interrupted. {RESUME}"));
            Ok(Status::Interrupted)
        }
        Err(cause) => Err(Error::new(format!("{cause}\n  {RESUME}"))),
    }
}

/// `None` on Ctrl-C. The work is not waited for, since a sweep may be cut off at any moment.
fn unless_interrupted(
    work: impl FnOnce() -> Result<Summary> + Send + 'static,
) -> Result<Option<Summary>> {
    let (sender, receiver) = mpsc::channel();
    let interrupt = sender.clone();
    // Without a handler, Ctrl-C still ends the process and loses nothing.
    let _ = ctrlc::set_handler(move || drop(interrupt.send(None)));
    thread::Builder::new()
        .spawn(move || drop(sender.send(Some(panic::catch_unwind(AssertUnwindSafe(work))))))
        .map_err(|cause| Error::new(format!("cannot start threads: {cause}")))?;
    let ending = receiver.recv().ok().flatten();
    ending.map(|ending| ending.unwrap_or_else(|bug| panic::resume_unwind(bug))).transpose()
}

fn publish(sweep: &Sweep, summary: &Summary, out: &Out, options: &Options) -> Result<Status> {
    let whole = sweep.shard == Shard::WHOLE;
    if whole {
        report::save(sweep, summary, crate::cli::asked::command(), out)?;
    }
    if options.json {
        let object = json::finished(sweep, summary, &out.path);
        let object = object.map_err(|cause| Error::new(format!("cannot write JSON: {cause}")))?;
        common::print(format_args!("{object}\n"))?;
    } else {
        common::print(report::answer(sweep, summary).screen())?;
    }
    common::warn(&summary.warnings);
    options.note(format_args!(
        "Simulated {} and reused {}. Wrote {}{}.",
        text::counted(summary.simulated, "replication"),
        summary.replications - summary.simulated,
        out.path.join(RESULTS).display(),
        match whole {
            true => format!(" and {}", out.path.join(PAGE).display()),
            false => "; checks and plots wait for `rxsim merge`".to_owned(),
        }
    ));
    summary.refuse_idle_checks()?;
    Ok(if summary.passed() { Status::Done } else { Status::Missed })
}
