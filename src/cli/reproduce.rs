//! `rxsim reproduce`.

use std::path::{Path, PathBuf};

use super::common::{self, Options, Overrides, Status};
use crate::error::{Error, Result};
use crate::files::Single;
use crate::report::answer::Answer;
use crate::report::validate as report;
use crate::scenario::builtin;
use crate::study::validate::case::{self, Case};
use crate::study::validate::corpus::{self, Corpus};
use crate::study::validate::kernel::{self, Bench};
use crate::study::validate::{Refit, Refitted, live, reproduce};

fn examples() -> String {
    format!(
        "\
Cases: {}

`corpus` compares with other people's measurements, `kernel` with real kernels in virtual time, and
`live` with a real kernel on real cores. Those three only run when they are named.

Examples:
  rxsim reproduce corpus
  rxsim reproduce kernel
  rxsim reproduce live
  rxsim reproduce talk
  rxsim reproduce hw-gro-dragon
  rxsim reproduce hw-gro-dragon --set costs.producer_lock.remote=500
  rxsim reproduce talk --refit scenarios

It writes report.html, its plots and reproduce.json in output/reproduce-CASE. With --json it writes
files only if --out asks for them. A missed target is a published result, so the exit code is 0.",
        case::names().join(", ")
    )
}

/// Set published measurements, or runs of the real kernel, beside the predictions
#[derive(clap::Args)]
#[command(after_help = examples())]
pub struct Args {
    /// The case to reproduce [default: all the published ones]
    case: Option<String>,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    options: Options,
    /// Fit the case's values again, and rewrite them in this copy of the scenarios folder
    #[arg(long, value_name = "DIR", requires = "case", conflicts_with_all = ["set", "json", "out"])]
    refit: Option<PathBuf>,
}

/// What the command was asked to compare with.
enum Subject {
    Cases(Vec<Case>),
    Corpus(Corpus),
    Kernel(Bench),
    Live(live::Bench),
}

pub fn main(args: Args) -> Result<Status> {
    let (options, overrides) = (&args.options, args.overrides.changes()?);
    let subject = match args.case.as_deref() {
        Some(corpus::NAME) => Subject::Corpus(Corpus::load()?),
        Some(kernel::NAME) => Subject::Kernel(Bench::load()?),
        Some(live::NAME) => Subject::Live(live::Bench::load()?),
        Some(name) => Subject::Cases(vec![Case::load(name)?]),
        None => Subject::Cases(case::names().into_iter().map(Case::load).collect::<Result<_>>()?),
    };
    options.start_threads()?;
    if let Some(folder) = &args.refit {
        return refit(subject, folder, options);
    }
    let name = args.case.as_ref().map_or("reproduce".into(), |case| format!("reproduce-{case}"));
    let folder =
        options.wants_files().then(|| options.open(&name, &["reproduce.json"])).transpose()?;
    let present = |mut answer: Answer, json: serde_json::Value| {
        let changed =
            "--set has changed the scenarios, so they are no longer those that were measured";
        answer.warnings.extend(args.overrides.set.first().map(|_| changed.to_owned()));
        options.deliver(answer, &json, Some("reproduce"), folder.as_ref()).map(|()| Status::Done)
    };
    match subject {
        Subject::Cases(cases) => {
            let results: Vec<_> =
                options.in_steps(cases.iter().map(reproduce::steps).sum(), "steps", |step| {
                    cases
                        .into_iter()
                        .map(|case| reproduce::reproduce(case, &overrides, step))
                        .collect::<Result<Vec<_>>>()
                })?;
            present(report::of_cases(&results), report::json::cases(&results))
        }
        Subject::Corpus(mut corpus) => {
            options.in_steps(corpus.steps(), "steps", |step| {
                corpus.predict_left_out(&overrides, step)?;
                corpus.predict_fitted(&overrides, step)
            })?;
            present(report::of_corpus(&corpus), report::json::corpus(&corpus))
        }
        Subject::Kernel(bench) => {
            let result =
                options.in_steps(bench.steps(), "steps", |step| bench.compare(&overrides, step))?;
            present(report::of_kernel(&result), report::json::kernel(&result))
        }
        Subject::Live(bench) => {
            let points = options.in_steps(bench.steps(), "steps", |step| {
                bench.compare(|_| true, &overrides, step)
            })?;
            present(report::of_live(&points), report::json::live(&points))
        }
    }
}

fn refit(subject: Subject, folder: &Path, options: &Options) -> Result<Status> {
    let refit = match subject {
        Subject::Cases(cases) => Refit::of_case(&cases[0])?,
        Subject::Corpus(corpus) => Refit::of_corpus(corpus)?,
        Subject::Live(bench) => Refit::of_live(&bench)?,
        Subject::Kernel(_) => {
            return Err(Error::new(
                "nothing is fitted to the kernel's points, so --refit has no use",
            ));
        }
    };
    store(
        options.in_steps(refit.steps(), "steps", |step| refit.run(folder, step))?,
        folder,
        options,
    )
}

fn store(result: Refitted, folder: &Path, options: &Options) -> Result<Status> {
    for (key, value) in &result.values {
        common::print(format_args!("{} = {value}\n", key.name))?;
    }
    let mut files = Vec::new();
    for (path, text) in &result.files {
        // What is built in can be had again, so a copy of it may go.
        let original =
            path.strip_prefix(folder).ok().and_then(|name| builtin::text(name.to_str()?));
        let file = Single::open(path, options.replace)?;
        file.admit(text, original)?;
        files.push((file, text, original));
    }
    for (file, text, original) in files {
        file.write(text, original)?;
        let path = &file.path;
        options.note(format_args!("wrote {}", path.display()));
    }
    options.note("Build rxsim again to compile the new values in.");
    Ok(Status::Done)
}
