//! All that a set of files says about a host.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Map;

use super::counters::Names;
use super::drivers::Driver;
use super::facts::{Command, Facts};
use super::interfaces::Selection;
use super::irqs::Irqs;
use super::settings::{Bounds, Derived};
use super::sheet::Sheet;
use super::unread::Unread;
use super::warnings::Warnings;
use super::{counters, deltas, hosts, measured, series, settings, signs};
use crate::error::{Error, Result};
use crate::model::Metric;
use crate::scenario::{DriverFile, Key, Scenario, Value, keys};
use crate::units::Time;
use crate::warning::{self, WarningCode};

const READS: &str = "import reads the output of ethtool, sysctl, ip link, ifconfig, ynl, nstat, netstat, ss, \
    lscpu, /proc/net, /proc/interrupts, top, mpstat, sar, dmesg, dropwatch, node_exporter, iperf, iperf3, kperf, \
    perf (report, top, stat, trace -s, lock contention), folded stacks and function_graph";

/// What the files may not say themselves.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// Which interface to take, when the files describe several.
    pub interface: Option<String>,
    /// The time from the first snapshot of counters to the last.
    pub interval: Option<Time>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    pub key: &'static Key,
    pub value: Value,
    /// The command, the field and the file.
    pub origin: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Measurement {
    /// With the metric's meaning and unit.
    pub value: f64,
    pub origin: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Evidence {
    /// In the order of `KEYS`. A scenario accepts every one.
    pub settings: Vec<Setting>,
    pub measured: BTreeMap<Metric, Measurement>,
    /// The keys of those settings that are only estimates.
    estimates: Vec<&'static Key>,
    pub(super) ranges: Vec<Bounds>,
    pub facts: Facts,
    /// The chosen interface, its driver's family, and its interrupts.
    pub interface: Option<String>,
    pub driver: Option<&'static str>,
    pub irqs: Option<Irqs>,
    /// The command that shows when this driver's ring drops packets.
    pub ring_counters: Command,
    pub warnings: warning::Warnings,
    pub unread: Unread,
    start: Start,
}

/// What reading the files gave, to interpret it again.
#[derive(Clone, Debug, PartialEq)]
struct Start {
    options: Options,
    warnings: Warnings,
    unread: Unread,
    /// Only what the choice of a host changes.
    facts: Facts,
}

impl Evidence {
    pub(super) fn new(sheets: Vec<Sheet>, options: &Options) -> Result<Self> {
        let (mut facts, mut warnings) = (Facts::default(), Warnings::default());
        let (mut refusals, mut unread) = (Vec::new(), Unread::default());
        let several = sheets.len() > 1;
        for sheet in sheets {
            let (file, mut texts) = (sheet.file, sheet.warnings.finish());
            if sheet.facts.is_empty() {
                let cause = match (texts.is_empty(), sheet.lines) {
                    (true, 0) => "it is empty".to_owned(),
                    (true, _) if sheet.unread.with_figures.count > 0 => format!(
                        "it has no value in a known format, though `{}` may tell of a loss; {READS}",
                        sheet.unread.with_figures.example
                    ),
                    (true, _) => format!("it has no value in a known format; {READS}"),
                    (false, _) => std::mem::take(&mut texts).join("; "),
                };
                refusals.push(format!("nothing could be read from {file}: {cause}"));
            }
            for (code, text) in texts.entries() {
                warnings.add(code, if several { format!("{file}: {text}") } else { text.into() });
            }
            facts.append(sheet.facts);
            unread.append(&sheet.unread);
        }
        if facts.is_empty() {
            return Err(Error::new(refusals.join("\n")));
        }
        refusals.into_iter().for_each(|refusal| warnings.add(WarningCode::InputUnread, refusal));
        let Facts { parameters, counters, cpu_use, tasks, .. } = &facts;
        let (parameters, counters) = (parameters.clone(), counters.clone());
        let (cpu_use, tasks) = (cpu_use.clone(), tasks.clone());
        let own = Facts { parameters, counters, cpu_use, tasks, ..Facts::default() };
        let start = Start { options: options.clone(), warnings, unread, facts: own };
        Self::interpret(facts, start, None, false)
    }

    /// The same facts, of the host and the interface that lose by far the most.
    ///
    /// If `given` names a driver of the user's own, its `[import]` table counts too.
    pub fn of_the_loss(&self, given: &[(&'static Key, Value)]) -> Result<Self> {
        let Facts { parameters, counters, cpu_use, tasks, .. } = self.start.facts.clone();
        let facts = Facts { parameters, counters, cpu_use, tasks, ..self.facts.clone() };
        Self::interpret(facts, self.start.clone(), own_driver(given)?.as_ref(), true)
    }

    fn interpret(
        mut facts: Facts,
        start: Start,
        own: Option<&Driver>,
        follows_loss: bool,
    ) -> Result<Self> {
        let (options, mut warnings, names) =
            (&start.options, start.warnings.clone(), Names::new(own));
        let lines = &start.unread.with_figures;
        // A diagnosis gives its own account of the lines.
        if lines.count > 0 && !follows_loss {
            let text =
                format!("lines that may tell of a loss were not read, such as `{}`", lines.example);
            warnings.add(WarningCode::InputUnread, text);
        }
        hosts::choose(&mut facts, follows_loss, &mut warnings);
        facts.counters.iter_mut().for_each(|snapshot| counters::add_totals(snapshot, &names));
        let series = series::find(&facts.counters, &names);
        facts.deltas = deltas::find(&facts, &series, &names, options.interval, &mut warnings);
        let wanted = options.interface.as_deref();
        let selection = Selection::new(&facts, wanted, follows_loss, &mut warnings)?;
        let module = selection.module(&mut warnings);
        let named = own.or_else(|| Driver::of_module(module?));
        // Counters may give the driver away, which is enough to read them and too little for a setting.
        let driver = named.or_else(|| module.is_none().then(|| signs::driver(&selection))?);
        let irqs = Irqs::find(&selection, &mut warnings);
        let [readings, elsewhere] = signs::find(&selection, &series, driver);
        let Derived { settings, estimates, ranges } =
            settings::derive(&selection, named, irqs.as_ref(), &mut warnings)?;
        let measured =
            measured::derive(&selection, named, &settings, &readings, irqs.as_ref(), &mut warnings);
        signs::warn(&readings, &mut warnings);
        counters::warn_outside_model(&selection, &names, &mut warnings);
        let hides = driver.is_some_and(|driver| driver.hides_ring_drops);
        let interface = selection.interface().map(str::to_owned);
        (facts.signs, facts.signs_elsewhere) = (readings, elsewhere);
        Ok(Self {
            settings,
            measured,
            estimates,
            ranges,
            facts,
            interface,
            driver: driver.map(|driver| driver.name),
            irqs,
            ring_counters: if hides { Command::IpLink } else { Command::Statistics },
            warnings: warnings.finish(),
            unread: start.unread.clone(),
            start,
        })
    }

    /// The settings, less the estimates of what `base` has from its user.
    pub fn settings_over(&self, base: &Scenario) -> Vec<Setting> {
        let gives_way = |key| self.estimates.contains(&key) && base.is_given(key);
        self.settings.iter().filter(|one| !gives_way(one.key)).cloned().collect()
    }

    /// Whether its value in the scenario is only a guess within a range.
    pub fn has_guessed(&self, key: &Key) -> bool {
        self.ranges.iter().any(|one| one.key == key)
    }

    /// The last value of a parameter of the chosen interface or of the host.
    pub fn parameter(&self, command: Command, name: &str) -> Option<u64> {
        let blocks = self.facts.parameters.iter().rev().filter(|block| block.command == command);
        let mut own =
            blocks.filter(|block| block.interface.is_none() || block.interface == self.interface);
        own.find_map(|block| block.values.get(name)?.as_u64())
    }

    /// The text of `import --json`. A large profile never becomes a tree of values on the way.
    pub fn to_json(&self) -> Result<String> {
        #[derive(Serialize)]
        struct Output<'a> {
            version: u32,
            settings: Map<String, serde_json::Value>,
            measured: Map<String, serde_json::Value>,
            warnings: &'a [String],
            warning_codes: Vec<&'static str>,
            #[serde(flatten)]
            facts: &'a Facts,
        }
        let settings = self.settings.iter().map(|one| (one.key.name.into(), one.value.to_json()));
        let measured = self.measured.iter().map(|(key, one)| (key.name().into(), one.value.into()));
        let output = Output {
            version: 1,
            settings: settings.collect(),
            measured: measured.collect(),
            warnings: &self.warnings,
            warning_codes: self.warnings.code_names(),
            facts: &self.facts,
        };
        let text = serde_json::to_string_pretty(&output);
        Ok(text.map_err(|cause| Error::new(format!("cannot write JSON: {cause}")))? + "\n")
    }
}

fn own_driver(given: &[(&'static Key, Value)]) -> Result<Option<Driver>> {
    let name = given.iter().rfind(|(key, _)| *key == keys::nic::driver);
    // The scenario says why a file does not load.
    let file = name.and_then(|(_, name)| DriverFile::load(&name.to_string()).ok());
    file.and_then(|file| file.for_import)
        .map(|(label, text)| Driver::read(&label, &text))
        .transpose()
}
