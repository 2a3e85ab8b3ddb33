//! Fits a scenario's costs to one host's profiles and throughputs.
//!
//! ```text
//! files -> run -> shares (by symbols.toml) -> sample -> costs (by study::fit) -> review
//! ```

mod costs;
mod ranges;
mod review;
mod run;
mod sample;
mod shares;
mod symbols;
mod trust;
mod usage;

pub use costs::{CostBasis, HostCost};
pub use ranges::ranges;
pub use review::Review;
pub use run::{file_of, read};
pub use sample::Scale;

use super::lab::Step;
use super::prediction::{Prediction, simulate};
use crate::error::Result;
use crate::import::Setting;
use crate::model::Metric;
use crate::scenario::{Scenario, Value, all_keys, keys};
use crate::warning::{WarningCode, Warnings};
use costs::HostCosts;
use run::Run;
use sample::Sample;

/// Fits, each of which may correct how the one before it saw the runs.
const PASSES: usize = 4;
const STEPS_IN_PASS: usize = 2;
/// The runs as given, the passes, and the throughput.
pub const STEPS: usize = 1 + STEPS_IN_PASS * PASSES + 1;
/// A total that is this near, or within its own noise, is left alone.
const TOLERANCE: f64 = 0.015;

pub struct Calibration {
    pub base: Scenario,
    /// What all runs have in common and `base` lacks, costs aside.
    pub settings: Vec<Setting>,
    pub costs: HostCosts,
    pub runs: Vec<Review>,
    pub warnings: Warnings,
}

/// Fits the costs of `base` to `runs`, of which there must be at least one.
pub fn calibrate(base: &Scenario, runs: Vec<Run>, step: Step<'_>) -> Result<Calibration> {
    let before: Vec<Prediction> = runs.iter().map(|run| simulate(&run.scenario)).collect();
    let samples = runs.into_iter().zip(&before).map(|(run, before)| Sample::new(run, before));
    let mut samples: Vec<Sample> = samples.collect::<Result<_>>()?;
    step();

    let (mut costs, mut after) = fit(&samples, &before, step)?;
    for pass in 1..PASSES {
        let mut revised = false;
        for (sample, prediction) in samples.iter_mut().zip(&after) {
            revised |= sample.learn(prediction)? | sample.revise(prediction)?;
        }
        if !revised {
            (0..STEPS_IN_PASS * (PASSES - pass)).for_each(|_| step());
            break;
        }
        let mut unfitted = Vec::new();
        for (sample, before) in samples.iter_mut().zip(&before) {
            let prediction = sample.paced.as_ref().map_or_else(|| before.clone(), simulate);
            sample.learn(&prediction)?;
            unfitted.push(prediction);
        }
        (costs, after) = fit(&samples, &unfitted, step)?;
    }
    // Throughput comes last, when it is known for which runs the receiver set it.
    if is_off(&samples, &after, true) {
        costs.solve(&samples, true)?;
        after = costs.predict(&samples)?;
    }
    let has_profile = samples.iter().any(|one| one.shares.is_some());
    let share = (!has_profile).then(|| trust::hold_back(&mut costs, base, &samples, &before));
    if share.is_some() {
        after = costs.predict(&samples)?;
    }
    step();

    let mut settings = common_settings(&samples, base);
    let origin = "fitted: the application's own cycles in the profile".to_owned();
    settings.extend(costs.work.map(|(key, work)| Setting {
        key,
        value: Value::Number(work),
        origin,
    }));
    if has_profile && !base.is_measured() && !base.is_users_own(keys::host::costs_from) {
        let (value, origin) = (Value::Word("calibrate"), "so that answers say it".to_owned());
        settings.push(Setting { key: keys::host::costs_from, value, origin });
    }
    settings.sort_by_key(|one| all_keys().position(|key| key.name == one.key.name));
    base.with_values(&run::changes(&settings))?;

    let mut runs = Vec::new();
    for ((sample, before), prediction) in samples.into_iter().zip(&before).zip(after) {
        let own = sample.run.scenario.with_values(&costs.changes())?;
        let unpaced = sample.paced.is_some().then(|| simulate(&own));
        runs.push(Review::new(sample, before, prediction, unpaced));
    }
    let mut warnings = Warnings::default();
    if let Some(share) = share {
        warnings.add(WarningCode::Assumed, format!(
            "without a profile the model's own error cannot be told from the host's speed, so the costs \
             go {:.0}% of the way to matching; `rxsim measure`, a profile or more runs tell more",
            100.0 * share
        ));
    }
    runs.iter().for_each(|run| warnings.extend(run.warnings(has_profile).entries()));
    Ok(Calibration { base: base.clone(), settings, costs, runs, warnings })
}

/// The costs that match the profiles and the total cycles, and what they predict.
fn fit(
    samples: &[Sample],
    unfitted: &[Prediction],
    step: Step<'_>,
) -> Result<(HostCosts, Vec<Prediction>)> {
    let mut costs = HostCosts::scaled(samples, unfitted)?;
    costs.read(samples)?;
    let mut predictions = costs.predict(samples)?;
    step();
    if is_off(samples, &predictions, false) {
        costs.solve(samples, false)?;
        predictions = costs.predict(samples)?;
    }
    step();
    Ok((costs, predictions))
}

fn is_off(samples: &[Sample], predictions: &[Prediction], with_throughput: bool) -> bool {
    samples.iter().zip(predictions).any(|(sample, prediction)| {
        let is_off = |&(metric, measured): &(Metric, f64)| {
            let allowed =
                (TOLERANCE * measured).max(prediction.estimate.ci95[metric].min(0.05 * measured));
            (prediction.mean(metric) - measured).abs() > allowed
        };
        sample.totals(with_throughput).iter().any(is_off)
    })
}

fn common_settings(samples: &[Sample], base: &Scenario) -> Vec<Setting> {
    let is_common = |setting: &&Setting| {
        let shared =
            samples.iter().all(|one| *one.run.scenario.value(setting.key) == setting.value);
        // A value equal to the default still pins it, against another driver or as a known clock.
        let stated = file_of(base.origin(setting.key)).is_some()
            && *base.value(setting.key) == setting.value;
        let replaces = base.is_users_own(setting.key) && !samples[0].run.is_told(setting);
        shared && !stated && !replaces && setting.key.section() != "costs"
    };
    samples[0].run.settings.iter().filter(is_common).cloned().collect()
}
