//! A calibration as a scenario, in which each value says what it rests on.

use crate::report::scenario_file::ScenarioFile;
use crate::study::calibrate::{Calibration, CostBasis, HostCost, ranges};

/// `extends` is the given scenario, as the new file must name it.
pub fn scenario_file(calibration: &Calibration, extends: &str) -> String {
    let mut lines = vec!["Made by `rxsim calibrate`. The errors that it left:".to_owned()];
    for review in &calibration.runs {
        let errors = review
            .residuals
            .iter()
            .filter(|one| one.fitted)
            .filter_map(|one| Some(format!("{} {:+.1}%", one.metric.name(), one.error_pct()?)));
        let mapped = review.sample.shares.as_ref();
        let mapped = mapped.map(|shares| format!("{:.1}% of cycles mapped", 100.0 * shares.mapped));
        let parts: Vec<String> = errors.chain(mapped).collect();
        lines.push(format!("  {}: {}", review.sample.run.name, parts.join(", ")));
    }
    lines.extend(calibration.warnings.iter().map(|text| format!("Warning: {text}")));
    let mut file = ScenarioFile::new(lines, extends);
    file.settings(&calibration.settings);
    file.ranges(&ranges(calibration));
    file.costs(calibration.costs.all.chunk_by(|a, b| a.cost.name == b.cost.name).map(|costs| {
        let part = |remote| {
            let one = costs.iter().find(|one| one.remote == remote)?;
            Some((one.after, Some(source(calibration, one))))
        };
        (costs[0].cost, [false, true].map(part))
    }));
    file.finish()
}

fn source(calibration: &Calibration, one: &HostCost) -> String {
    match one.basis {
        CostBasis::Profile => "fitted to this host's profile".to_owned(),
        CostBasis::Totals => "fitted to this host's throughput and total cycles".to_owned(),
        CostBasis::Given => "set by the user".to_owned(),
        CostBasis::Shared => "undetermined: only its sum with other costs was fitted".to_owned(),
        CostBasis::Unlisted | CostBasis::Unused => {
            let inherited = calibration.base.cost_source(one.cost).unwrap_or("no source");
            // The start of it, so that calibrating again and again does not pile sources up.
            let kind = inherited.split([':', ';']).next().unwrap_or(inherited);
            format!("undetermined: not measured, so as in {} ({kind})", calibration.base.name())
        }
    }
}
