//! Sets a claim against the simulation.

use super::case::{Case, Claim};
use crate::error::{Error, Result};
use crate::model::{Bottleneck, Metric, SPIN_SYMBOL};
use crate::scenario::costs::COSTS;
use crate::study::prediction::Prediction;

#[derive(Clone, Debug)]
pub struct Finding {
    pub claim: Claim,
    pub predicted: Found,
    /// `None` if the claim sets no target.
    pub holds: Option<bool>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Found {
    Change(f64),
    Share(f64),
    Value(f64),
    Text(String),
}

fn sum(prediction: &Prediction, terms: &[String]) -> Result<f64> {
    let poll_symbol = &prediction.scenario().settings().driver.poll_symbol;
    let term = |name: &String| match Metric::from_name(name) {
        Some(metric) => Ok(prediction.mean(metric)),
        None if name == SPIN_SYMBOL
            || COSTS.iter().any(|cost| cost.symbol_on(poll_symbol) == name) =>
        {
            Ok(prediction.cycles_in(name))
        }
        None => Err(Error::new(format!("`{name}` is neither a metric nor a symbol"))),
    };
    if terms.is_empty() { Ok(prediction.throughput_gbps()) } else { terms.iter().map(term).sum() }
}

pub fn judge(case: &Case, claim: &Claim, predictions: &[Prediction]) -> Result<Finding> {
    let of = &predictions[case.index_of(&claim.of)?];
    let (predicted, holds) = if let Some(words) = &claim.stalls_with {
        (
            Found::Text(of.reason().to_owned()),
            Some(of.bottleneck() == Bottleneck::Stall && of.reason().contains(words)),
        )
    } else if claim.leads.is_empty() {
        let against = claim.against.as_ref().map(|name| case.index_of(name)).transpose()?;
        figure(claim, of, against.map(|index| &predictions[index]))?
    } else {
        let own = sum(of, &claim.leads)?;
        let rivals = of.profile.iter().filter(|row| !claim.leads.contains(&row.symbol));
        let (rival, most) = rivals
            .map(|row| (row.symbol.as_str(), of.cycles_in(&row.symbol)))
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .unwrap_or_default();
        (
            Found::Text(format!("{own:.0} cycles a page, against {most:.0} in {rival}.")),
            Some(own > most),
        )
    };
    Ok(Finding { claim: claim.clone(), predicted, holds })
}

fn figure(
    claim: &Claim,
    of: &Prediction,
    against: Option<&Prediction>,
) -> Result<(Found, Option<bool>)> {
    let own = sum(of, &claim.sum)?;
    let (value, found): (f64, fn(f64) -> Found) = match against {
        Some(other) => (100.0 * (own / sum(other, &claim.sum)? - 1.0), Found::Change),
        None if claim.share_of.is_empty() => (own, Found::Value),
        None => (100.0 * own / sum(of, &claim.share_of)?, Found::Share),
    };
    let has_target = claim.min.or(claim.max).is_some();
    if !value.is_finite() {
        return Ok((
            Found::Text("There is nothing to compare with.".to_owned()),
            has_target.then_some(false),
        ));
    }
    let within =
        claim.min.is_none_or(|min| value >= min) && claim.max.is_none_or(|max| value <= max);
    Ok((found(value), has_target.then_some(within)))
}
