//! A calibration as a scenario, in which each value says what it rests on.

use crate::files::sealed;
use crate::report::format::plain;
use crate::scenario::{FORMAT_VERSION, Value};
use crate::study::calibrate::{Calibration, CostBasis, HostCost, ranges};

/// `extends` is the given scenario, as the new file must name it.
pub fn scenario_file(calibration: &Calibration, extends: &str) -> String {
    let mut lines = vec![comment("Made by `rxsim calibrate`. The errors that it left:")];
    for review in &calibration.runs {
        let errors = review
            .residuals
            .iter()
            .filter(|one| one.fitted)
            .filter_map(|one| Some(format!("{} {:+.1}%", one.metric.name(), one.error_pct()?)));
        let mapped = review.sample.shares.as_ref();
        let mapped = mapped.map(|shares| format!("{:.1}% of cycles mapped", 100.0 * shares.mapped));
        let parts: Vec<String> = errors.chain(mapped).collect();
        lines.push(comment(&format!("  {}: {}", review.sample.run.name, parts.join(", "))));
    }
    lines.extend(calibration.warnings.iter().map(|text| comment(&format!("Warning: {text}"))));
    lines.push(format!("version = {FORMAT_VERSION}"));
    lines.push(format!("extends = {}", string(extends)));

    for settings in calibration.settings.chunk_by(|a, b| a.key.section() == b.key.section()) {
        lines.push(format!("\n[{}]", settings[0].key.section()));
        lines.extend(settings.iter().map(|one| {
            let assignment = format!("{} = {}", one.key.field(), one.value.to_toml());
            format!("{assignment:<30} {}", comment(&one.origin))
        }));
    }
    lines.push("\n[uncertain]".to_owned());
    lines.extend(ranges(calibration).into_iter().map(|(family, span, reason)| {
        let assignment = format!("{} = {}", string(family.name()), string(&span.to_string()));
        format!("{assignment:<35} {}", comment(reason))
    }));
    lines.push("\n[costs]".to_owned());
    for costs in calibration.costs.all.chunk_by(|a, b| a.cost.name == b.cost.name) {
        let cost = costs[0].cost;
        let numbers = costs.iter().map(|one| {
            let field = if one.remote { "remote" } else { "cycles" };
            format!("{field} = {}, ", Value::Number(one.after).to_toml())
        });
        let mut sources: Vec<String> = costs.iter().map(|one| source(calibration, one)).collect();
        sources.dedup();
        lines.push(format!(
            "{} = {{ per = \"{}\", {}source = {} }}",
            cost.name,
            cost.unit,
            numbers.collect::<String>(),
            string(&sources.join("; remote cost "))
        ));
    }
    sealed(&(lines.join("\n") + "\n"))
}

fn source(calibration: &Calibration, one: &HostCost) -> String {
    match one.basis {
        CostBasis::Profile => "fitted to this host's profile".to_owned(),
        CostBasis::Totals => "fitted to this host's throughput and total cycles".to_owned(),
        CostBasis::Given => "given on the command line".to_owned(),
        CostBasis::Shared => "undetermined: only its sum with other costs was fitted".to_owned(),
        CostBasis::Unlisted | CostBasis::Unused => {
            let inherited = calibration.base.cost_source(one.cost).unwrap_or("no source");
            // The start of it, so that calibrating again and again does not pile sources up.
            let kind = inherited.split([':', ';']).next().unwrap_or(inherited);
            format!("undetermined: not measured, so as in {} ({kind})", calibration.base.name())
        }
    }
}

/// A user's text cannot end the line that it is on.
fn comment(text: &str) -> String {
    format!("# {}", plain(text))
}

fn string(text: &str) -> String {
    Value::Text(text.to_owned()).to_toml()
}
