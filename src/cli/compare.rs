//! `rxsim compare`.

use std::path::Path;

use super::common::{self, Options, Overrides, Ranges, Status};
use super::import::Reading;
use crate::error::{Error, Result};
use crate::report::compare as report;
use crate::scenario::{Key, Value};
use crate::study::compare::{Comparison, Side, Source};
use crate::study::prediction::predict;

/// More would fit no screen.
const SIDES_MAX: usize = 16;

const EXAMPLES: &str = "\
Examples:
  rxsim compare talk/devmem-2cpu-swgro talk/devmem-2cpu-hwgro
  rxsim compare host.toml --with nic.gro=hw --with nic.gro=hw,pool.recycle=bulk
  rxsim compare output/run-host host.toml
  rxsim compare <(git show HEAD~:host.toml) host.toml
  rxsim compare old-sweep new-sweep
  rxsim compare perf-report.txt host.toml

The first side is the base. A side is a scenario (built in, or a file), a saved run (its
folder or result.json), a saved sweep (its folder or results.csv), or a file or folder of text
that `rxsim import` reads. --set and --uncertain change every side that is a scenario.

It writes report.html, its plots, compare.json and, for scenarios, cover-letter.txt in
output/compare-NAME. With --json it writes files only if --out asks for them.";

/// Set scenarios, saved results or measurements side by side
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// What to compare, the base first
    #[arg(value_name = "SIDE", required = true)]
    sides: Vec<String>,
    /// Add a side: the first scenario with these keys changed (repeatable)
    #[arg(long, value_name = "KEY=VALUE[,KEY=VALUE...]")]
    with: Vec<String>,
    /// Show every metric and function, also those within the noise
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    ranges: Ranges,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    reading: Reading,
}

impl Args {
    /// Reads and checks every side, before anything is simulated.
    fn read(&self) -> Result<Vec<Source>> {
        if !(2..=SIDES_MAX).contains(&(self.sides.len() + self.with.len())) {
            return Err(Error::new(format!(
                "compare takes 2 to {SIDES_MAX} sides; name each, or add one by --with KEY=VALUE"
            )));
        }
        let import = self.reading.options();
        let read = |name: &String| Source::read(name, self.all, &import);
        let mut sides = self.sides.iter().map(read).collect::<Result<Vec<_>>>()?;
        let set = self.overrides.changes()?;
        let (mut with, mut is_first) = (Vec::new(), true);
        for side in &mut sides {
            let Source::Scenario(name, scenario) = side else { continue };
            for text in self.with.iter().filter(|_| is_first) {
                let changed = scenario.with_values(&[set.clone(), changes(text)?].concat())?;
                with.push(Source::Scenario(format!("{name} with {text}"), changed));
            }
            *scenario = scenario.with_values(&set)?;
            is_first = false;
        }
        if is_first && !(self.with.is_empty() && set.is_empty()) {
            return Err(Error::new("--set and --with need a side that is a scenario"));
        }
        if is_first && !self.ranges.uncertain.is_empty() {
            return Err(Error::new("--uncertain needs a side that is a scenario"));
        }
        for text in &self.with {
            self.ranges.refuse_bounds(changes(text)?.iter().map(|(key, _)| *key), "in --with")?;
        }
        sides.extend(with);
        for side in &mut sides {
            if let Source::Scenario(_, scenario) = side {
                *scenario = self.ranges.apply(scenario)?;
            }
        }
        Ok(sides)
    }
}

fn changes(with: &str) -> Result<Vec<(&'static Key, Value)>> {
    assignments(with).iter().map(|text| common::assignment("--with", text)).collect()
}

/// Splits at each comma before a key. Other commas belong to a value, as in a list of cores.
fn assignments(text: &str) -> Vec<String> {
    let mut found: Vec<String> = Vec::new();
    for piece in text.split(',') {
        match found.last_mut() {
            Some(last) if !piece.contains('=') => *last += &format!(",{piece}"),
            _ => found.push(piece.to_owned()),
        }
    }
    found
}

pub fn main(args: Args) -> Result<Status> {
    let options = &args.options;
    let pending = args.read()?;
    let name = match pending.first() {
        Some(Source::Scenario(_, scenario)) => scenario.name(),
        Some(Source::Ready(side)) => {
            Path::new(&side.name).file_stem().and_then(|stem| stem.to_str()).unwrap_or("results")
        }
        None => "results",
    };
    let folder = options.report_folder("compare", name)?;
    options.start_threads()?;

    let progress = options.progress(pending.len() as u64).with_message("sides");
    let sides = progress.wrap_iter(pending.into_iter()).map(|side| match side {
        Source::Scenario(name, scenario) => Side::predicted(&name, predict(&scenario).tested()),
        Source::Ready(side) => side,
    });
    let mut sides: Vec<Side> = sides.collect();
    if !args.ranges.no_range {
        Side::add_ranges(&mut sides);
    }
    progress.finish_and_clear();
    let comparison = Comparison::new(sides)?;

    let answer = report::answer(&comparison, args.all);
    options.deliver(answer, &report::json(&comparison), Some("compare"), folder.as_ref())?;
    Ok(Status::Done)
}
