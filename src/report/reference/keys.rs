//! Every key, cost and metric, or those that mention a word.

use std::fmt;

use serde_json::json;

use super::JSON_VERSION;
use crate::error::{Error, Result};
use crate::model::Metric;
use crate::report::format::Grid;
use crate::scenario::costs::{COSTS, Cost, Op};
use crate::scenario::suggest::nearest;
use crate::scenario::{KEYS, Key, Kind};

pub struct Glossary {
    keys: Vec<&'static Key>,
    costs: Vec<&'static Cost>,
    operations: Vec<Op>,
    metrics: Vec<Metric>,
}

impl Glossary {
    /// The entries that have `word` in their name or their text. An empty word is in all of them.
    pub fn search(word: &str) -> Result<Self> {
        let word = word.trim().to_lowercase();
        let found = |texts: &[&str]| texts.iter().any(|text| text.to_lowercase().contains(&word));
        let is_cost = |cost: &&Cost| {
            let [cycles, remote] = ["cycles", "remote"].map(|end| format!("{}.{end}", name(cost)));
            found(&[&cycles, &remote, cost.symbol, &paid_for(cost)])
        };
        let is_metric =
            |metric: &Metric| word == "metrics" || found(&[metric.name(), metric.meaning()]);
        let glossary = Self {
            keys: KEYS
                .iter()
                .filter(|key| found(&[key.name, key.meaning]) || found(key.words))
                .collect(),
            costs: COSTS.iter().filter(is_cost).collect(),
            operations: Op::ALL
                .iter()
                .copied()
                .filter(|op| found(&[&extra(*op), op.meaning()]))
                .collect(),
            metrics: Metric::ALL.iter().copied().filter(is_metric).collect(),
        };
        let Self { keys, costs, operations, metrics } = &glossary;
        if keys.len() + costs.len() + operations.len() + metrics.len() == 0 {
            let keys = KEYS.iter().flat_map(|key| [key.name, key.field()]);
            let names = keys
                .chain(COSTS.iter().map(|cost| cost.name))
                .chain(Metric::ALL.iter().map(|metric| metric.name()));
            let advice = nearest(&word, names).map(|near| format!("; did you mean `{near}`?"));
            let advice = advice.unwrap_or_default();
            return Err(Error::new(format!("no key, cost or metric mentions `{word}`{advice}")));
        }
        Ok(glossary)
    }

    pub fn json(&self) -> serde_json::Value {
        let keys = self.keys.iter().map(|key| {
            let bounds = key.kind.bounds().map(|(min, max)| (min.to_json(), max.to_json()));
            let (min, max) = bounds.unzip();
            json!({
                "name": key.name,
                "kind": kind_name(key.kind),
                "words": key.words,
                "min": min,
                "max": max,
                "accepts": key.accepts(),
                "default": key.parse(key.default).ok().map(|value| value.to_json()),
                "meaning": key.meaning,
            })
        });
        let costs = self.costs.iter().map(|cost| {
            json!({"name": name(cost), "per": cost.unit, "symbol": cost.symbol, "meaning": paid_for(cost)})
        });
        let metrics = self
            .metrics
            .iter()
            .map(|one| json!({"name": one.name(), "unit": one.unit(), "meaning": one.meaning()}));
        json!({
            "version": JSON_VERSION,
            "keys": keys.collect::<Vec<_>>(),
            "costs": costs.collect::<Vec<_>>(),
            "operations": Vec::from_iter(self.operations.iter().map(|&op| json!({"name": extra(op), "meaning": op.meaning()}))),
            "metrics": metrics.collect::<Vec<_>>(),
        })
    }
}

impl fmt::Display for Glossary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = Vec::new();
        if !self.keys.is_empty() {
            // Two lines for each, because a table of four columns fits no terminal.
            let entries = self.keys.iter().map(|key| {
                let setting = format!("{} = {}", key.name, key.default);
                format!("  {setting:<38}  {}\n      {}\n", key.accepts(), key.meaning)
            });
            parts.push(format!(
                "Keys, with their defaults and what they accept\n{}",
                entries.collect::<String>()
            ));
        }
        if !self.costs.is_empty() {
            let mut grid = Grid::new(["cost", "cycles per", "paid for"]);
            self.costs.iter().for_each(|cost| grid.row([&name(cost), cost.unit, &paid_for(cost)]));
            parts.push(format!(
                "Costs, each with the keys .cycles and .remote (`rxsim show` gives a host's)\n{grid}"
            ));
        }
        if !self.operations.is_empty() {
            let mut grid = Grid::new(["key", "paid for"]);
            self.operations.iter().for_each(|&op| grid.row([&extra(op), op.meaning()]));
            parts.push(format!(
                "Costs of your own, each with the keys .cycles, .remote and .name\n{grid}"
            ));
        }
        if !self.metrics.is_empty() {
            let mut grid = Grid::new(["metric", "unit", "meaning"]);
            self.metrics.iter().for_each(|one| grid.row([one.name(), one.unit(), one.meaning()]));
            parts.push(format!("Metrics, for checks, targets, JSON and CSV\n{grid}"));
        }
        f.write_str(&parts.join("\n"))
    }
}

fn name(cost: &Cost) -> String {
    format!("costs.{}", cost.name)
}

fn extra(op: Op) -> String {
    format!("extra.{}", op.name())
}

/// The operations that pay a cost, as a phrase.
pub(super) fn paid_for(cost: &Cost) -> String {
    let phrases = cost.ops.chunk_by(PartialEq::eq).map(|same| match same.len() {
        1 => same[0].meaning().to_owned(),
        times => format!("{} ({times} times)", same[0].meaning()),
    });
    phrases.collect::<Vec<_>>().join(", and ")
}

fn kind_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Flag => "flag",
        Kind::Count(..) | Kind::Counts(_) => "count",
        Kind::Number(..) => "number",
        Kind::Size(..) => "size",
        Kind::Time(..) => "time",
        Kind::Rate(..) => "rate",
        Kind::Clock(..) => "frequency",
        Kind::Choice => "choice",
        Kind::Text => "text",
        Kind::List(_) => "list",
        Kind::Histogram(_) => "histogram",
    }
}
