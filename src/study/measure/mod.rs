//! Turns an experiment on this machine into a host's costs.
//!
//! The costs are solved from the kernel's own counts, so no error of the model enters them. The model
//! then predicts runs that were kept out of that.

mod check;
mod counted;
mod design;
mod groups;
mod host;
mod points;
mod ranges;
mod solve;

pub use check::{Check, Figure, errors};
pub use design::{LENGTH, tasks};
pub use groups::{Basis, Group};
pub use host::{typical, typical_round_trip};

use super::lab::each;
use super::prediction::simulate;
use crate::error::{Error, Result};
use crate::import::Setting;
use crate::machine::{Layout, Recording, Sample};
use crate::scenario::costs::Op;
use crate::scenario::uncertain::{Span, Subject, Unknown};
use crate::scenario::{Scenario, Value, builtin, keys};
use crate::warning::{WarningCode, Warnings};
use points::Point;
use solve::{Payer, Timed, solve};

/// One deviation in a run's time and in a probe's.
const RUN_ERROR: f64 = 0.05;
const PROBE_ERROR: f64 = 0.03;
/// One thread's time is this much less sure, since an interrupt counts for whichever thread it meets.
const SPLIT: f64 = 3.0;
/// Fewer points than this cannot tell the costs apart, or check them.
const FITTED_MIN: usize = 30;
const CHECKS_MIN: usize = 8;
/// Repeats that differ by these shares get a warning, and a refusal.
const NOISY: f64 = 0.08;
const NOISE_MAX: f64 = 0.25;
/// The same for the check's mean error, in percent.
const POOR: f64 = 15.0;
const ERROR_MAX: f64 = 40.0;

pub struct Measurement {
    pub recording: Recording,
    /// The built-in host, with all that was found.
    pub host: Scenario,
    pub settings: Vec<Setting>,
    pub groups: Vec<Group>,
    pub ranges: Vec<Unknown>,
    pub checks: Vec<Check>,
    /// The median share by which two repeats of a run differ.
    pub noise: f64,
    pub warnings: Warnings,
}

fn too_noisy(evidence: &str) -> Error {
    Error::new(format!(
        "this machine is too noisy to measure: {evidence}; stop other work, and try again"
    ))
}

pub fn measure(recording: Recording) -> Result<Measurement> {
    let mut warnings = Warnings::default();
    let settings = host::settings(&recording, &mut warnings)?;
    let changes = Vec::from_iter(settings.iter().map(|one| (one.key, one.value.clone())));
    let base = Scenario::load(builtin::ROOT)?.with_values(&changes)?;
    let (points, noise) = points::points(&recording)?;
    let (unseen, fitted): (Vec<Point>, Vec<Point>) =
        points.into_iter().partition(|one| one.run.is_check);
    if fitted.len() < FITTED_MIN || unseen.len() < CHECKS_MIN {
        let (usable, all) = (fitted.len() + unseen.len(), recording.runs.len());
        return Err(too_noisy(&format!("its {all} runs gave only {usable} points")));
    }
    if noise > NOISE_MAX {
        return Err(too_noisy(&format!("two repeats of a run differ by {:.0}%", 100.0 * noise)));
    }

    let groups = groups::groups();
    let starts = groups::starts(&groups, &base, typical(&recording, |one| one.system_call))?;
    let values = solve(&groups, &starts, &timed(&recording, &base, &fitted)?);
    let own =
        groups.iter().filter(|group| group.basis != Basis::Driver).flat_map(|group| &group.keys);
    let host =
        base.with_values(&Vec::from_iter(own.map(|&key| (key, Value::Number(values[key.name])))))?;
    let check = |point: Point| {
        let prediction = simulate(&design::scenario(&host, &point.run.trial, point.round_trip)?);
        Ok(Check::new(point, &prediction))
    };
    let checks = each(unseen, check).into_iter().collect::<Result<Vec<_>>>()?;

    let error = errors(&checks, Figure::Time, true).mean.unwrap_or(f64::INFINITY);
    if error.is_nan() || error > ERROR_MAX {
        return Err(too_noisy(&format!("the runs that check the fit are {error:.0}% off")));
    }
    let ranges = ranges::ranges(&recording, &checks, noise);
    if noise > NOISY || error > POOR {
        warnings.add(WarningCode::PoorFit, format!(
            "repeats of a run differ by {:.0}% and the check is {error:.0}% off, so the ranges are wide; \
             other work may have run meanwhile",
            100.0 * noise
        ));
    }
    let has_moved = |one: &Unknown| {
        one.subject == Subject::Key(keys::host::core_round_trip) && one.span != Span::Known
    };
    if ranges.iter().any(has_moved) {
        warnings.add(
            WarningCode::Assumed,
            "the cores were near each other at times and far apart at others, as a hypervisor may place \
             them; host.core_round_trip is the commoner case, and its range holds both",
        );
    }
    Ok(Measurement { recording, host, settings, groups, ranges, checks, noise, warnings })
}

/// The probes, and the times of both ends in each run.
fn timed(recording: &Recording, base: &Scenario, points: &[Point]) -> Result<Vec<Timed>> {
    let round_trip = host::round_trip(typical(recording, |one| one.round_trip));
    let probed = base.with_values(&[(keys::host::core_round_trip, round_trip)])?;
    let mut all = Vec::from(counted::of_probes(recording).map(|(operations, seconds)| {
        let payer =
            if operations[0].op == Op::PeerWakeup { Payer::Sender } else { Payer::Receiver };
        // A pair's threads are woken from colder code than the probe's.
        let error = if operations[0].op.is_veths() { SPLIT * RUN_ERROR } else { PROBE_ERROR };
        Timed::new(probed.settings(), &operations, payer, seconds, error)
    }));
    for Point { run, round_trip, repeats } in points {
        let scenario = design::scenario(base, &run.trial, *round_trip)?;
        let (settings, Sample { receiver, sender, .. }) = (scenario.settings(), run.sample);
        let operations = counted::of_run(run, settings.mss(), recording);
        let error = RUN_ERROR * (1.0 + 1.0 / *repeats as f64);
        let mut add = |payer, seconds: f64, error| {
            let timed = Timed::new(settings, &operations, payer, seconds / run.pages(), error);
            let mends = matches!(payer, Payer::Receiver | Payer::NapiThread);
            all.push(timed.with_holes(if mends {
                sender.packets_dropped / run.pages()
            } else {
                0.0
            }));
        };
        if run.trial.layout == Layout::Separate && !recording.has_third_core {
            // The other threads share a core, as no host's do.
            add(Payer::Reader, receiver.app_time, SPLIT * error);
            continue;
        }
        add(Payer::Receiver, receiver.cpu_time(), error);
        add(Payer::NapiThread, receiver.napi_time, SPLIT * error);
        // A sender that keeps a rate also sets timers, which the model's does not.
        if run.trial.rate == 0 {
            add(Payer::Sender, sender.cpu_time(), error);
        }
        // Either thread may send a stream's packets.
        if run.trial.response_size > 0 {
            add(Payer::SendersNapi, sender.napi_time, SPLIT * error);
        }
    }
    Ok(all)
}
