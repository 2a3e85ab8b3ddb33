//! `rxsim reproduce`.

use std::path::{Path, PathBuf};

use super::common::{self, Options, Overrides, Status};
use crate::error::{Error, Result};
use crate::files::{Out, Single};
use crate::report::reproduce as report;
use crate::scenario::builtin;
use crate::study::corpus::{self, Corpus, Costs};
use crate::study::kernel;
use crate::study::reproduce::case::{self, Case};
use crate::study::reproduce::refit::{Refit, refit};
use crate::study::reproduce::reproduce;

fn examples() -> String {
    format!(
        "\
Cases: {}

`corpus` compares with other people's measurements, and `kernel` with points that real kernels have
run. Those two only run when they are named.

Examples:
  rxsim reproduce corpus
  rxsim reproduce kernel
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

pub fn main(args: Args) -> Result<Status> {
    let options = &args.options;
    match args.case.as_deref() {
        Some(kernel::NAME) => return compare_with_kernel(&args),
        Some(corpus::NAME) => return compare_with_corpus(&args),
        _ => {}
    }
    let names = args.case.as_deref().map_or(case::names(), |name| vec![name]);
    let cases = names.into_iter().map(Case::load).collect::<Result<Vec<_>>>()?;
    options.start_threads()?;
    if let Some(folder) = &args.refit {
        return store(refit(&cases[0], folder, |what| note_fit(what, options))?, folder, options);
    }

    let overrides = args.overrides.changes()?;
    let folder = folder(&args)?;
    let progress = options.progress(cases.len() as u64);
    let mut results = Vec::new();
    for case in cases {
        progress.set_message(case.name.clone());
        let result = reproduce(case, &overrides)?;
        if !options.json {
            let gap = if results.is_empty() { "" } else { "\n\n" };
            progress.suspend(|| common::print(format_args!("{gap}{}", report::screen(&result))))?;
        }
        results.push(result);
        progress.inc(1);
    }
    progress.finish_and_clear();

    if options.json {
        common::print_json(&report::json(&results))?;
    }
    let warnings = warn_of_changes(&args);
    if let Some(folder) = folder {
        options.note(format_args!(
            "\nReport: {}",
            report::save(&results, &warnings, &folder)?.display()
        ));
    }
    Ok(Status::Done)
}

/// Where to write the page, if anywhere.
fn folder(Args { case, options, .. }: &Args) -> Result<Option<Out>> {
    let name = case.as_ref().map_or("reproduce".to_owned(), |case| format!("reproduce-{case}"));
    options.wants_files().then(|| options.open(&name, &["reproduce.json"])).transpose()
}

fn warn_of_changes(args: &Args) -> Vec<String> {
    let changed = "--set has changed the scenarios, so they are no longer those that were measured";
    let warnings: Vec<String> = args.overrides.set.iter().take(1).map(|_| changed.into()).collect();
    common::warn(&warnings);
    warnings
}

fn compare_with_kernel(args: &Args) -> Result<Status> {
    if args.refit.is_some() {
        return Err(Error::new("nothing is fitted to the kernel's points, so --refit has no use"));
    }
    let (options, overrides) = (&args.options, args.overrides.changes()?);
    options.start_threads()?;
    let (folder, recorded) = (folder(args)?, kernel::load()?);
    let served = kernel::servers::Served::load()?;
    let progress = options.progress((recorded.len() + served.len()) as u64);
    let points = kernel::compare(recorded, &overrides, || progress.inc(1))?;
    let servers = kernel::servers::compare(served, &overrides, || progress.inc(1))?;
    progress.finish_and_clear();

    use crate::report::kernel::{json, save, screen};
    let page = |warnings: &[String], folder: &Out| save(&points, &servers, warnings, folder);
    present(args, folder, (&json(&points, &servers), &screen(&points, &servers)), page)
}

fn compare_with_corpus(args: &Args) -> Result<Status> {
    let (options, overrides) = (&args.options, args.overrides.changes()?);
    options.start_threads()?;
    let corpus = Corpus::load()?;
    if let Some(folder) = &args.refit {
        return store(
            corpus::refit(&corpus, folder, |what| note_fit(what, options))?,
            folder,
            options,
        );
    }
    let (folder, progress) = (folder(args)?, options.progress(2));
    let compare = |costs| corpus::compare(&corpus, costs, &overrides).inspect(|_| progress.inc(1));
    let (left_out, fitted) = (compare(Costs::LeftOut)?, compare(Costs::Fitted)?);
    progress.finish_and_clear();

    use crate::report::corpus::{Comparison, json, save, screen};
    let result = Comparison { corpus, left_out, fitted };
    let page = |warnings: &[String], folder: &Out| save(&result, warnings, folder);
    present(args, folder, (&json(&result), &screen(&result)), page)
}

/// Prints a result, and saves its page if there is a folder for it.
fn present(
    args: &Args,
    folder: Option<Out>,
    (json, screen): (&serde_json::Value, &str),
    save: impl Fn(&[String], &Out) -> Result<PathBuf>,
) -> Result<Status> {
    if args.options.json {
        common::print_json(json)?;
    } else {
        common::print(format_args!("{screen}"))?;
    }
    let warnings = warn_of_changes(args);
    if let Some(folder) = folder {
        args.options.note(format_args!("\nReport: {}", save(&warnings, &folder)?.display()));
    }
    Ok(Status::Done)
}

fn note_fit(what: &str, options: &Options) {
    options.note(format_args!("fitting {what}"));
}

fn store(result: Refit, folder: &Path, options: &Options) -> Result<Status> {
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
