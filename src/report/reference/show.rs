//! One resolved scenario, with the origin of each value.

use serde_json::{Map, json};

use super::JSON_VERSION;
use crate::report::format::Grid;
use crate::scenario::{Origin, Scenario, SweepSpec, cost_keys};

pub fn text(scenario: &Scenario) -> String {
    let title = match scenario.description() {
        "" => format!("{}\n", scenario.name()),
        description => format!("{}: {description}\n", scenario.name()),
    };
    let SweepSpec { axes, checks, plan } = scenario.sweep();
    let mut sweep = Grid::new(["sweep", "values", "origin"]);
    for axis in axes {
        sweep.row([&axis.keys, &axis.values.join(", "), &axis.place]);
    }
    let mut expected = Grid::new(["check", "where", "origin"]);
    for check in checks {
        expected.row([&check.expect, check.filter.as_deref().unwrap_or(""), &check.place]);
    }
    let mut question = Grid::new(["plan", "", "origin"]);
    for (name, texts) in [("target", &plan.targets), ("minimize", &plan.minimize)] {
        texts.iter().for_each(|(text, place)| question.row([name, text, place]));
    }
    let mut unknowns = Grid::new(["uncertain", "range", "origin"]);
    for one in scenario.unknowns() {
        unknowns.row([one.subject.name(), &one.span.to_string(), &one.origin]);
    }
    [values(scenario), costs(scenario), unknowns, sweep, expected, question]
        .iter()
        .filter(|grid| !grid.rows.is_empty())
        .fold(title, |text, grid| format!("{text}\n{grid}"))
}

fn values(scenario: &Scenario) -> Grid {
    let mut grid = Grid::new(["key", "value", "origin"]);
    for (key, value) in scenario.entries_shown().filter(|(key, _)| key.section() != "costs") {
        grid.row([key.name, &value.to_string(), &scenario.origin(key).to_string()]);
    }
    grid
}

fn costs(scenario: &Scenario) -> Grid {
    let mut grid = Grid::new(["cost", "per", ">cycles", ">remote", "origin", "source"]);
    for (cost, [cycles, remote]) in cost_keys() {
        let mut origin = scenario.origin(cycles).to_string();
        let other = scenario.origin(remote);
        if !matches!(other, Origin::Default) && other.to_string() != origin {
            origin += &format!(", remote {other}");
        }
        grid.row([
            &format!("costs.{}", cost.name),
            cost.unit,
            &scenario.value(cycles).to_toml(),
            &scenario.value(remote).to_toml(),
            &origin,
            scenario.cost_source(cost).unwrap_or(""),
        ]);
    }
    grid
}

pub fn json(scenario: &Scenario) -> serde_json::Value {
    let (mut values, mut origins) = (Map::new(), Map::new());
    for (key, value) in scenario.entries() {
        values.insert(key.name.to_owned(), value.to_json());
        origins.insert(key.name.to_owned(), scenario.origin(key).to_string().into());
    }
    let sources: Map<_, _> = cost_keys()
        .filter_map(|(cost, _)| Some((cost.name.to_owned(), scenario.cost_source(cost)?.into())))
        .collect();
    let SweepSpec { axes, checks, plan } = scenario.sweep();
    let axes = axes
        .iter()
        .map(|axis| json!({"keys": axis.keys, "values": axis.values, "origin": axis.place}));
    let checks = checks
        .iter()
        .map(|check| json!({"expect": check.expect, "where": check.filter, "origin": check.place}));
    let unknowns = (scenario.unknowns().into_iter()).map(|one| {
        (one.subject.name(), json!({"range": one.span.to_string(), "origin": one.origin}))
    });
    json!({
        "version": JSON_VERSION,
        "name": scenario.name(),
        "description": scenario.description(),
        "scenario": values,
        "origins": origins,
        "cost_sources": sources,
        "uncertain": serde_json::Value::from_iter(unknowns),
        "sweep": axes.collect::<Vec<_>>(),
        "checks": checks.collect::<Vec<_>>(),
        "plan": {
            "target": Vec::from_iter(plan.targets.iter().map(|(text, _)| text)),
            "minimize": Vec::from_iter(plan.minimize.iter().map(|(text, _)| text)),
        },
        "warnings": *scenario.warnings(),
        "warning_codes": scenario.warnings().code_names(),
    })
}
