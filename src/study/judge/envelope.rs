//! The judge's conditions, run ahead for a page on which any target may be typed.

use serde::{Deserialize, Serialize};

use super::conditions::{self, Condition};
use super::{Figures, trouble};
use crate::model::{Metric, Metrics, Window};
use crate::study::bottleneck::Limit;
use crate::study::lab::Estimate;
use crate::units::Time;

/// With more corners than three bounds make, a sweep that nobody judges would take too long.
const CORNERS_MAX: usize = 14;
/// Long enough for two delays.
const LATE_RUN: Window = Window { warmup: Time::from_millis(10), duration: Time::from_millis(21) };

/// What a point gives under all that it must withstand. A target is met if both ends meet it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Envelope {
    /// The metrics whose ends lie beyond their intervals, by their place in `Metric::ALL`.
    Ends(Vec<(usize, f64, Option<f64>)>),
    /// Why it meets no target.
    Barred(String),
}

impl Envelope {
    pub fn of(estimate: &Estimate) -> Self {
        Self::spanning(estimate).unwrap_or_else(Self::Barred)
    }

    fn spanning(estimate: &Estimate) -> Result<Self, String> {
        let noise = |one: &Estimate, side: f64| {
            Metrics::from_fn(|metric| one.means[metric] + side * one.ci95[metric])
        };
        let [own_low, own_high] = [-1.0, 1.0].map(|side| noise(estimate, side));
        let (mut low, mut high) = (own_low.clone(), own_high.clone());
        let mut add = |one: &Estimate| {
            trouble(one)
                .map_or(Ok(()), |(status, cause)| Err(format!("{}: {cause}", status.name())))?;
            let late = late_losses(one);
            let figures = Figures::of(one, &Limit::untested(one.evidence()));
            let (least, most, has_gap) =
                (noise(one, -1.0), noise(one, 1.0), figures.latency_gap().is_some());
            for &metric in Metric::ALL {
                let also = match &late {
                    _ if metric.is_latency() && has_gap => f64::INFINITY,
                    Some(late) if metric.is_loss() => late[metric],
                    _ => one.means[metric],
                };
                low[metric] = low[metric].min(least[metric]).min(also);
                high[metric] = high[metric].max(most[metric]).max(also);
            }
            Ok::<(), String>(())
        };
        add(estimate)?;
        let corners =
            conditions::corners(&estimate.scenario).filter(|all| all.len() <= CORNERS_MAX);
        for corner in corners.ok_or("only --check combines more than three bounds")? {
            let Condition { name, scenario } = corner.of(&estimate.scenario);
            let there =
                scenario.map_err(|(_, cause)| cause).map(|one| estimate.lab.in_passing(&one));
            there.and_then(|one| add(&one)).map_err(|cause| format!("with {name}: {cause}"))?;
        }
        let wider =
            Metric::ALL.iter().filter(|&&one| low[one] < own_low[one] || high[one] > own_high[one]);
        let ends = wider
            .map(|&one| (one as usize, low[one], Some(high[one]).filter(|end| end.is_finite())));
        Ok(Self::Ends(ends.collect()))
    }

    /// What it says of these metrics, if anything.
    pub fn about(&self, metrics: &[Metric]) -> Option<Self> {
        let Self::Ends(all) = self else { return Some(self.clone()) };
        let kept = all.iter().filter(|one| metrics.iter().any(|metric| *metric as usize == one.0));
        Some(Vec::from_iter(kept.copied())).filter(|kept| !kept.is_empty()).map(Self::Ends)
    }

    /// `None` if the metric's own interval says it all.
    pub fn ends(&self, metric: Metric) -> Option<(f64, f64)> {
        let Self::Ends(all) = self else { return None };
        let &(_, low, high) = all.iter().find(|one| one.0 == metric as usize)?;
        Some((low, high.unwrap_or(f64::INFINITY)))
    }
}

/// One short run with a late softirq. A ring that drops anyway needs none.
fn late_losses(base: &Estimate) -> Option<Metrics> {
    let (_, late) = conditions::late(&base.scenario)?;
    let own = Window::first(base.scenario.settings());
    if base.means[Metric::DropsNoBuffer] > 0.0 {
        return None;
    }
    // A run that is too short to hold a delay is not made many times as long for a page.
    if own.end() < Time::from_millis(2) {
        let overflows = base.means[Metric::RingCover] < late.settings().host.softirq_delay.micros();
        let mut guess = base.means.clone();
        guess[Metric::DropsNoBuffer] = if overflows { f64::INFINITY } else { 0.0 };
        return Some(guess);
    }
    let interval = late.settings().host.softirq_delay_interval?;
    let duration = LATE_RUN.duration.max(interval * 2);
    let window =
        Window { duration, warmup: LATE_RUN.warmup.min(own.warmup) }.stretched(late.settings());
    Some(base.lab.record(&window.imposed_on(late.settings()), 0).metrics)
}
