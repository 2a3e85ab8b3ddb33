//! The options and the output that commands share.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;

use crate::error::{Error, Result};
use crate::files::Out;
use crate::report::answer::Answer;
use crate::report::format::plain;
use crate::report::html::PAGE;
use crate::scenario::uncertain::Unknown;
use crate::scenario::{self, Key, Scenario, Value};
use crate::study::judge::Judge;
use crate::study::lab::{self, Step, Until};

/// The most bytes in the name of a folder, on any usual file system.
pub const FOLDER_NAME_MAX: usize = 255;

/// The start of a scenario's name, which leaves a folder room for a command and a shard.
pub fn shortened(name: &str) -> String {
    name[..name.floor_char_boundary(FOLDER_NAME_MAX - 25)].chars().take(60).collect()
}

/// How a command ended, when it was not with an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Done,
    /// A check, target or baseline was missed.
    Missed,
    Interrupted,
}

#[derive(Clone, Debug, clap::Args)]
pub struct Overrides {
    /// Change a key of the scenario (repeatable; `rxsim keys` lists them)
    #[arg(long = "set", value_name = "KEY=VALUE")]
    pub set: Vec<String>,
}

impl Overrides {
    /// Loads a file or a built-in scenario, and applies every `--set`.
    pub fn load(&self, name: &str) -> Result<Scenario> {
        let changes = self.changes()?;
        Scenario::load(name)?.with_values(&changes)
    }

    pub fn changes(&self) -> Result<Vec<(&'static Key, Value)>> {
        self.set.iter().map(|text| assignment("--set", text)).collect()
    }
}

/// The options of every command that gives a likely range.
#[derive(Clone, Debug, clap::Args)]
pub struct Ranges {
    /// Say that a key is not known: its bounds (app.hold=1ms..3ms), its likely error
    /// (link.rtt=-10%..+25%), or `none` (repeatable)
    #[arg(long, value_name = "KEY=LOW..HIGH")]
    pub uncertain: Vec<String>,
    /// Give the estimate alone, without the runs that find its likely range
    #[arg(long)]
    pub no_range: bool,
}

impl Ranges {
    pub fn unknowns(&self) -> Result<Vec<Unknown>> {
        let unknown = |text: &String| {
            let (name, span) = text.split_once('=').ok_or("expected KEY=LOW..HIGH".to_owned())?;
            Unknown::parse(name.trim(), span, "--uncertain")
        };
        (self.uncertain.iter())
            .map(|text| {
                unknown(text).map_err(|cause| Error::new(format!("--uncertain {text}: {cause}")))
            })
            .collect()
    }

    pub fn apply(&self, scenario: &Scenario) -> Result<Scenario> {
        Ok(scenario.with_unknowns(&self.unknowns()?))
    }

    /// Refuses bounds for a key whose values the command chooses itself.
    pub fn refuse_bounds<'a>(
        &self,
        mut keys: impl Iterator<Item = &'a Key>,
        how: &str,
    ) -> Result<()> {
        let unknowns = self.unknowns()?;
        match keys.find(|key| unknowns.iter().any(|one| one.bounds(key))) {
            Some(key) => Err(Error::new(format!(
                "--uncertain: {key} is {how}, so its range must be in percent, as in {key}=-10%..+10%"
            ))),
            None => Ok(()),
        }
    }
}

/// The options of every command that says whether something is met.
#[derive(Clone, Debug, clap::Args)]
pub struct Judging {
    /// It must also hold across the likely errors of the costs and the other unknowns
    #[arg(long)]
    pub strict: bool,
    /// Let pass what stays undecided, in place of exiting 1
    #[arg(long)]
    pub allow_inconclusive: bool,
    /// Where replications stop being added to decide something [default: 50]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(3..=1000))]
    pub max_replications: Option<u16>,
}

impl Judging {
    pub fn judge(&self) -> Judge {
        Judge {
            is_strict: self.strict,
            allows_inconclusive: self.allow_inconclusive,
            replications_max: self.max_replications.map_or(Until::MOST, usize::from),
        }
    }
}

/// Reads the `KEY=VALUE` that was given to `option`.
pub fn assignment(option: &str, text: &str) -> Result<(&'static Key, Value)> {
    let fail = |cause: &dyn Display| Error::new(format!("{option} {text}: {cause}"));
    let (key, value) = text.split_once('=').ok_or_else(|| fail(&"expected KEY=VALUE"))?;
    let key = scenario::find_key(key.trim()).map_err(|cause| fail(&cause))?;
    Ok((key, key.parse(value).map_err(|cause| fail(&cause))?))
}

/// The options of every command that simulates.
#[derive(Clone, Debug, clap::Args)]
pub struct Options {
    /// Print one JSON object in place of the tables
    #[arg(long)]
    pub json: bool,
    /// The folder for results, plots and report.html [default: under output/]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Write over files that rxsim did not write, or that were changed since; a sweep also
    /// discards the folder's results if they are of another scenario
    #[arg(long)]
    pub replace: bool,
    /// Threads to simulate on; results do not depend on it [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub jobs: Option<u16>,
    /// Print no progress and no notes; warnings and results remain
    #[arg(long, short)]
    pub quiet: bool,
}

impl Options {
    /// Starts the threads that `--jobs` asks for. Call it once, before anything is simulated.
    pub fn start_threads(&self) -> Result<()> {
        lab::start_threads(self.jobs.map(usize::from))
    }

    /// `--out`, or the folder under `output/` that `name` makes.
    pub fn folder(&self, name: &str) -> PathBuf {
        let safe = name.replace(|c: char| !(c.is_alphanumeric() || c == '_'), "-");
        self.out.clone().unwrap_or_else(|| Path::new("output").join(safe))
    }

    /// Whether the command writes files. `--json` alone writes none.
    pub fn wants_files(&self) -> bool {
        !self.json || self.out.is_some()
    }

    /// Makes the folder for a command's page and its JSON before time is spent.
    pub fn report_folder(&self, command: &str, name: &str) -> Result<Option<Out>> {
        let (stem, json) = (format!("{command}-{}", shortened(name)), format!("{command}.json"));
        self.wants_files().then(|| self.open(&stem, &[&json])).transpose()
    }

    /// The folder for a page and these other files.
    pub fn open(&self, stem: &str, files: &[&str]) -> Result<Out> {
        Out::open(&self.folder(stem), self.replace, &[files, &[PAGE]].concat())
    }

    /// Prints an answer, and then writes its page and `command`'s JSON, if there is a folder.
    pub fn deliver(
        &self,
        answer: Answer<'_>,
        json: &serde_json::Value,
        command: Option<&str>,
        folder: Option<&Out>,
    ) -> Result<()> {
        show(&answer, self.json.then_some(json))?;
        let Some(folder) = folder else { return Ok(()) };
        let mut page = answer.page();
        page.made_by(super::asked::command());
        if let Some(command) = command {
            page.attach_json(&format!("{command}.json"), json);
        }
        self.note(format_args!("\nReport: {}", page.save(folder)?.display()));
        Ok(())
    }

    /// A bar for `total` steps.
    pub fn progress(&self, total: u64) -> ProgressBar {
        super::progress::bar(Some(total), self.quiet)
    }

    /// Does `work`, and shows how many of its steps are done.
    pub fn in_steps<T>(
        &self,
        steps: usize,
        what: &'static str,
        work: impl FnOnce(Step<'_>) -> T,
    ) -> T {
        let progress = self.progress(steps as u64).with_message(what);
        // A plan may try a candidate twice.
        let result = work(&|| progress.inc(u64::from(progress.position() < steps as u64)));
        progress.finish_and_clear();
        result
    }

    /// For work whose steps are not known ahead.
    pub fn spinner(&self, message: &'static str) -> ProgressBar {
        super::progress::bar(None, self.quiet).with_message(message)
    }

    /// Tells the user something on standard error, unless `--quiet`.
    pub fn note(&self, text: impl Display) {
        if !self.quiet {
            note(text);
        }
    }
}

/// Writes results to standard output. A reader that has gone, as `head` does, is no error.
pub fn print(text: impl Display) -> Result<()> {
    let mut out = io::stdout().lock();
    match write!(out, "{text}").and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::new(format!("cannot write to standard output: {cause}")))
        }
        _ => Ok(()),
    }
}

/// Prints an answer or its JSON, and its warnings.
pub fn show(answer: &Answer<'_>, json: Option<&serde_json::Value>) -> Result<()> {
    json.map_or_else(|| print(answer.screen()), print_json)?;
    warn(&answer.warnings);
    Ok(())
}

pub fn print_json(value: &serde_json::Value) -> Result<()> {
    print(format_args!("{value:#}\n"))
}

pub fn warn(warnings: &[String]) {
    for warning in warnings {
        note(format_args!("warning: {}", plain(warning)));
    }
}

/// Writes to standard error. If that fails, there is nowhere left to say so.
pub(super) fn note(text: impl Display) {
    // Messages quote arguments and file names, which must not steer the terminal.
    let lines: Vec<String> = text.to_string().split('\n').map(plain).collect();
    let _ = writeln!(io::stderr(), "{}", lines.join("\n"));
}
