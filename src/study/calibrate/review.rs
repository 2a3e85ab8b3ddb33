//! What is left wrong on a run once the costs are fitted, and what its reader should doubt.

use super::sample::{Sample, Scale};

use crate::model::{Bottleneck, Metric, USER_SYMBOL};
use crate::study::prediction::Prediction;
use crate::warning::{WarningCode, Warnings};

/// An error or a stray share of the profile above this gets a warning.
const NOTABLE: f64 = 0.05;
/// A profile with less of the receiver's cycles mapped, or more of them in user space, gets one too.
const MAPPED_MIN: f64 = 0.7;
const USER_MAX: f64 = 0.3;
/// A core this busy may be a limit.
const FULL_PCT: f64 = 95.0;

/// One metric as measured, and as predicted before and after the fit.
pub struct Residual {
    pub metric: Metric,
    pub measured: f64,
    pub before: f64,
    pub after: f64,
    /// Whether the fit tried to match it.
    pub fitted: bool,
}

impl Residual {
    pub fn error_pct(&self) -> Option<f64> {
        (self.measured > 0.0).then(|| 100.0 * (self.after / self.measured - 1.0))
    }
}

pub struct Review {
    pub sample: Sample,
    /// With the fitted costs, and as the run was fitted.
    pub prediction: Prediction,
    pub residuals: Vec<Residual>,
    pub bottleneck: Bottleneck,
}

impl Review {
    /// `unpaced` is the prediction for the run's own scenario, if another stood for it in the fit.
    pub fn new(
        sample: Sample,
        before: &Prediction,
        prediction: Prediction,
        unpaced: Option<Prediction>,
    ) -> Self {
        let free = unpaced.as_ref().unwrap_or(&prediction);
        let mut measured = sample.run.measured.clone();
        measured.retain(|&metric, value| *value > 0.0 || prediction.mean(metric) > 0.0);
        if sample.scale.is_measured() {
            measured.insert(Metric::CyclesPerPage, sample.cycles_per_page);
        }
        let residual = |(metric, measured)| Residual {
            metric,
            measured,
            before: before.mean(metric),
            after: if metric == Metric::Throughput { free } else { &prediction }.mean(metric),
            fitted: sample.totals(true).iter().any(|(own, _)| *own == metric),
        };
        let (residuals, bottleneck) =
            (measured.into_iter().map(residual).collect(), free.bottleneck());
        Self { sample, prediction, residuals, bottleneck }
    }

    /// Without `should_match`, an error that is left is no surprise.
    pub fn warnings(&self, should_match: bool) -> Warnings {
        let (sample, run) = (&self.sample, &self.sample.run);
        let mut found: Warnings =
            run.warnings.entries().chain(self.prediction.warnings.entries()).collect();
        if !run.knows_clock() {
            found.add(
                WarningCode::Assumed,
                format!(
                    "host.clock is the built-in {}; if this host's differs, give it with --set",
                    run.scenario.settings().host.clock
                ),
            );
        }
        if sample.scale == Scale::FullCore {
            found.add(
                WarningCode::Assumed,
                "its busiest core is assumed to have been full; `perf report --header`, or as in \
                 `profile.duration=10s` or `cpu.total_pct=140` after the run's file, would measure it",
            );
        }
        let flows = run.scenario.settings().traffic.flows as f64;
        let sender = run.measured.get(&Metric::SenderCpu).filter(|pct| **pct > FULL_PCT * flows);
        if let Some(percent) = sender.filter(|_| !sample.held_back) {
            found.add(WarningCode::NotReceiverBound, format!(
                "its sender used {percent:.0}% of a core and may have set the throughput; if so, \
                 the costs come out too high"
            ));
        }
        if sample.held_back {
            found.add(
                WarningCode::NotReceiverBound,
                format!(
                    "its receiver used {:.0}% of a core and could have gone faster, so a sender, a \
                 window or other work held it back; only its profile is fitted",
                    100.0 * sample.cores()
                ),
            );
        }
        for one in self.residuals.iter().filter(|one| one.fitted && should_match) {
            if let Some(error) = one.error_pct().filter(|pct| pct.abs() > 100.0 * NOTABLE) {
                found.add(
                    WarningCode::PoorFit,
                    format!(
                        "{} is still off by {error:+.1}%, with `{}` as the limit; check that the \
                     scenario describes this run",
                        one.metric.name(),
                        self.bottleneck.name()
                    ),
                );
            }
        }
        self.doubt_profile(&mut found);
        let named = |text: &str| match text.starts_with(&run.name) {
            true => text.to_owned(),
            false => format!("{}: {text}", run.name),
        };
        found.entries().map(|(code, text)| (code, named(text))).collect()
    }

    fn doubt_profile(&self, found: &mut Warnings) {
        let Some(shares) = &self.sample.shares else { return };
        for (symbol, share) in shares.lines.iter().filter(|(_, share)| **share > NOTABLE / 2.0) {
            let predicted = self.prediction.cycles_in(symbol) / self.sample.cycles_per_page;
            if predicted < share / 4.0 {
                found.add(WarningCode::PoorFit, format!(
                    "{symbol} has {:.1}% of its cycles, and {:.1}% in the model; check that the \
                     scenario describes this run",
                    100.0 * share,
                    100.0 * predicted
                ));
            }
        }
        if shares.mapped < MAPPED_MIN {
            found.add(
                WarningCode::PoorFit,
                format!(
                    "only {:.0}% of its cycles are mapped; the others went to the remainders, and \
                 may not follow a change of settings",
                    100.0 * shares.mapped
                ),
            );
        }
        if shares.sender > NOTABLE * shares.receiver {
            found.add(
                WarningCode::Assumed,
                "a sender ran on the profiled CPUs; its own functions are left out, but those \
                 that it shares with the receiver may not be",
            );
        }
        if shares.user > USER_MAX && !shares.lines.contains_key(USER_SYMBOL) {
            found.add(
                WarningCode::Assumed,
                format!(
                    "{:.0}% of its cycles are in user space, and are charged to each read; if that \
                 work grows with the bytes, set app.work_per_byte above 0 in the scenario",
                    100.0 * shares.user
                ),
            );
        }
    }
}
