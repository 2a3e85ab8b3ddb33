//! From the command line's files and assignments to measured runs, each with its scenario.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::files;
use crate::import::facts::{EventUnit, Profile};
use crate::import::{self, Recording, Setting};
use crate::model::Metric;
use crate::scenario::keys;
use crate::scenario::{KEYS, Key, Kind, Origin, Scenario, Value, find_key};
use crate::units::{Bytes, Rate, Time};
use crate::warning::{WarningCode, Warnings};

/// The word for a profile's length, where the file does not give it.
const DURATION: &str = "profile.duration";
const BY_SET: &str = "--set";
/// The throughputs, in Gbit/s, that the model can be asked for.
const THROUGHPUTS: std::ops::RangeInclusive<f64> = 0.001..=3200.0;

/// One measured run.
pub struct Run {
    pub name: String,
    pub scenario: Scenario,
    /// Where its scenario differs from the given one.
    pub settings: Vec<Setting>,
    /// Always has the throughput.
    pub measured: BTreeMap<Metric, f64>,
    pub profile: Option<Profile>,
    pub warnings: Warnings,
}

/// Reads the runs that `words` name: paths, each of which `NAME=VALUE` words may follow.
///
/// A run's files win over `base`, `overrides` over the files, and its own words over all.
pub fn read(
    base: &Scenario,
    overrides: &[(&'static Key, Value)],
    words: &[PathBuf],
    options: &import::Options,
) -> Result<Vec<Run>> {
    let (mut paths, mut assignments) = (Vec::new(), Vec::new());
    for word in words {
        match word.to_str().and_then(|text| text.split_once('=')) {
            Some((name, value)) if !name.contains('/') && !word.exists() => {
                let position = paths.len().checked_sub(1).ok_or_else(|| {
                    Error::new(format!("{name}={value} must follow the file or folder of its run"))
                })?;
                assignments.push((position, name.trim(), value.trim()));
            }
            _ => paths.push(word.clone()),
        }
    }
    let run = |recording: Recording| {
        let own = assignments.iter().filter(|(position, ..)| recording.members.contains(position));
        let own: Vec<(&str, &str)> = own.map(|&(_, name, value)| (name, value)).collect();
        let name = recording.name.clone();
        Run::new(base, overrides, recording, &own)
            .map_err(|cause| Error::new(format!("{name}: {cause}")))
    };
    import::read_runs(&paths, options)?.into_iter().map(run).collect()
}

impl Run {
    fn new(
        base: &Scenario,
        overrides: &[(&'static Key, Value)],
        recording: Recording,
        assignments: &[(&str, &str)],
    ) -> Result<Self> {
        let Recording { name, evidence, result, .. } = recording;
        let recorded = evidence.settings_over(base);
        let (mut settings, mut warnings) = (recorded.clone(), evidence.warnings);
        if !evidence.facts.ftrace.is_empty() {
            warnings.add(
                WarningCode::InputUnused,
                "function graphs are not fitted, since tracing slows what it times",
            );
        }
        let mut profile = choose(evidence.facts.profiles, &mut warnings)?;
        let mut measured: BTreeMap<Metric, f64> =
            evidence.measured.iter().map(|(metric, one)| (*metric, one.value)).collect();
        if let Some(path) = result {
            settings.extend(simulated_settings(base, &path)?);
        }
        let setting = |key, value, origin: &str| Setting { key, value, origin: origin.to_owned() };
        settings.extend(overrides.iter().map(|(key, value)| setting(key, value.clone(), BY_SET)));
        for &(name, text) in assignments {
            let fail =
                |cause: &dyn std::fmt::Display| Error::new(format!("{name}={text}: {cause}"));
            if let Some(metric) = Metric::from_name(name) {
                measured.insert(metric, figure(metric, text).map_err(|cause| fail(&cause))?);
            } else if name == DURATION {
                let time: Time = text.parse().map_err(|cause: String| fail(&cause))?;
                let profile = profile.as_mut().ok_or_else(|| fail(&"the run has no profile"))?;
                (time > Time::ZERO).then_some(()).ok_or_else(|| fail(&"it must be above zero"))?;
                profile.seconds = Some(time.secs());
            } else {
                let key = find_key(name).map_err(|cause| {
                    fail(&format_args!(
                        "{cause}\nA run also takes throughput_gbps, cpu.total_pct and {DURATION}"
                    ))
                })?;
                let value = key.parse(text).map_err(|cause| fail(&cause))?;
                settings.push(setting(key, value, "the command line"));
            }
        }
        let last: BTreeMap<&str, Setting> =
            settings.into_iter().map(|one| (one.key.name, one)).collect();
        let settings: Vec<Setting> = last.into_values().collect();
        for one in recorded.iter().filter(|one| settings.contains(one)) {
            warn_if_different(base, one, &mut warnings);
        }
        let scenario = base.with_values(&changes(&settings))?;
        let run = Self { name, scenario, settings, measured, profile, warnings };
        run.check()?;
        Ok(run)
    }

    /// Names all that is missing at once.
    fn check(&self) -> Result<()> {
        let mut missing = Vec::new();
        let in_time = self.profile.as_ref().filter(|one| one.unit == Some(EventUnit::Nanoseconds));
        if in_time.is_some() && !self.knows_clock() {
            missing.push(
                "its profile is in time, not cycles, so it needs the CPU's clock under load; give \
                 it as in `--set host.clock=2.6GHz`"
                    .to_owned(),
            );
        }
        match self.measured.get(&Metric::Throughput) {
            Some(gbps) if THROUGHPUTS.contains(gbps) => {}
            Some(gbps) => missing.push(format!(
                "its throughput of {gbps} Gbit/s is outside the model's 1 Mbit/s to 3.2 Tbit/s"
            )),
            None => {
                // What could not be read is the likeliest reason.
                let codes = [WarningCode::InputUnread, WarningCode::InputConflict];
                let reasons = self.warnings.entries().filter(|(code, _)| codes.contains(code));
                let reasons: String = reasons.map(|(_, text)| format!("\n  {text}")).collect();
                missing.push(format!(
                    "it has no throughput; add one report of iperf3 or kperf, or write as in \
                     `throughput_gbps=94.1` after its file{reasons}"
                ));
            }
        }
        if missing.is_empty() { Ok(()) } else { Err(Error::new(missing.join("\nalso, "))) }
    }

    /// Whether the user or their files gave the clock, and not a built-in host.
    pub fn knows_clock(&self) -> bool {
        self.scenario.is_given(keys::host::clock)
    }

    /// Whether `--set` gave this setting, which then is the user's latest word on the host.
    pub fn is_told(&self, setting: &Setting) -> bool {
        setting.origin == BY_SET
    }

    pub fn throughput(&self) -> f64 {
        self.measured[&Metric::Throughput]
    }

    /// The receiver's CPU in percent of a core, if both its parts were measured.
    pub fn cpu_pct(&self) -> Option<f64> {
        let of = |metric| self.measured.get(&metric).copied();
        let sum = || Some(of(Metric::CpuApp)? + of(Metric::CpuSoftirq)?);
        of(Metric::CpuTotal).or_else(sum).filter(|pct| *pct > 0.0)
    }
}

/// A run is fitted as it was recorded, and the result keeps the user's own value.
fn warn_if_different(base: &Scenario, recorded: &Setting, warnings: &mut Warnings) {
    let Setting { key, value, origin } = recorded;
    let own = base.value(key);
    if base.is_users_own(key) && own != value {
        warnings.add(
            WarningCode::InputConflict,
            format!(
                "the run is fitted with {key}={value}, as recorded ({origin}), and the result keeps the \
                 scenario's {own}; `--set {key}={own}` fits it with that"
            ),
        );
    }
}

pub fn changes(settings: &[Setting]) -> Vec<(&'static Key, Value)> {
    settings.iter().map(|one| (one.key, one.value.clone())).collect()
}

/// The scenario file that set a value.
pub fn file_of(origin: Origin<'_>) -> Option<String> {
    let Origin::File(place) = origin else { return None };
    place.to_string().rsplit_once(':').map(|(file, _line)| file.to_owned())
}

fn figure(metric: Metric, text: &str) -> Result<f64, String> {
    let number = match text.parse::<f64>() {
        Err(_) if metric == Metric::Throughput => text.parse::<Rate>()?.0 / 1e9,
        Err(_) => text.trim_end_matches('%').trim().parse().map_err(|_| "it must be a number")?,
        Ok(number) => number,
    };
    let fits = (0.0..1e12).contains(&number);
    fits.then_some(number).ok_or_else(|| "it must be a number from 0 to 1e12".to_owned())
}

/// The one profile that tells costs best: cycles before time, and time before bare samples.
fn choose(mut profiles: Vec<Profile>, warnings: &mut Warnings) -> Result<Option<Profile>> {
    let event = |profile: &Profile| profile.event.clone().unwrap_or("stacks".to_owned());
    let units =
        [Some(EventUnit::Cycles), Some(EventUnit::Nanoseconds), None, Some(EventUnit::Other)];
    profiles.sort_by_key(|one| {
        (units.iter().position(|unit| *unit == one.unit), std::cmp::Reverse(one.event_count))
    });
    let mut profiles = profiles.into_iter();
    let Some(best) = profiles.next() else { return Ok(None) };
    if best.unit == Some(EventUnit::Other) {
        return Err(Error::new(format!(
            "its profile counts {}, which says nothing of cost; record cycles or cpu-clock",
            event(&best)
        )));
    }
    for other in profiles {
        if other.event == best.event {
            return Err(Error::new(
                "it holds several profiles of one event; give a run one report of all its CPUs, \
                 and each run a file or folder of its own",
            ));
        }
        warnings.add(
            WarningCode::InputUnused,
            format!("the profile of {} is used, not that of {}", event(&best), event(&other)),
        );
    }
    Ok(Some(sharpened(best)))
}

/// perf rounds shares to 0.01%, which loses most of a long tail. `-n` counts its samples.
fn sharpened(mut profile: Profile) -> Profile {
    const COARSE_PCT: f64 = 0.05;
    let fine = profile.rows.iter().filter(|row| row.self_pct >= COARSE_PCT);
    let fine = fine.filter_map(|row| Some((row.self_pct, row.samples? as f64)));
    let (percent, samples) = fine.fold((0.0, 0.0), |sum, row| (sum.0 + row.0, sum.1 + row.1));
    for row in profile.rows.iter_mut().filter(|row| row.self_pct < COARSE_PCT && samples > 0.0) {
        if let Some(own) = row.samples {
            row.self_pct = (own as f64 * percent / samples).min(COARSE_PCT);
        }
    }
    profile.listed_pct = profile.rows.iter().map(|row| row.self_pct).sum();
    profile
}

/// How a simulated run was set up. Its costs are what is to be found, so they are not read.
fn simulated_settings(base: &Scenario, path: &Path) -> Result<Vec<Setting>> {
    let fail = |cause: &dyn std::fmt::Display| Error::new(format!("{}: {cause}", path.display()));
    let result: serde_json::Value = serde_json::from_str(&files::read_text(path, Bytes::mib(64))?)
        .map_err(|cause| fail(&cause))?;
    let mut settings = Vec::new();
    for key in KEYS.iter().filter(|key| key.section() != "run") {
        let text = match &result["scenario"][key.name] {
            serde_json::Value::Null => continue,
            serde_json::Value::String(text) => text.clone(),
            bytes if matches!(key.kind, Kind::Size(..)) => format!("{bytes}B"),
            other => other.to_string().replace(['[', ']'], ""),
        };
        let value = key.parse(&text).map_err(|cause| fail(&cause))?;
        // Another driver brings its own defaults, which the run may have changed back.
        let driver_differs = settings.iter().any(|one: &Setting| one.key == keys::nic::driver);
        if value != *base.value(key) || driver_differs && ["nic", "driver"].contains(&key.section())
        {
            settings.push(Setting { key, value, origin: path.display().to_string() });
        }
    }
    Ok(settings)
}
