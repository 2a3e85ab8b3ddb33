//! What is still not known of a host's costs after a calibration.

use super::Calibration;
use super::costs::{CostBasis, HostCost};
use super::trust::RUN_ERROR;
use crate::scenario::keys;
use crate::scenario::uncertain::{Allowance, Family, Span, Subject, Unknown};

/// The error of a run that was left out of the fit, on the one host whose profiles are published.
const ALL_PCT: f64 = 8.0;
/// That of a family of costs which profiles gave.
const FAMILY_PCT: f64 = 10.0;

/// The range of each family of costs, with what it rests on.
pub fn ranges(calibration: &Calibration) -> Vec<Unknown> {
    let inherited =
        |family| calibration.base.likely_error(Subject::Costs(family)).unwrap_or_default();
    let residuals = calibration.runs.iter().flat_map(|run| &run.residuals).filter(|one| one.fitted);
    let has_profile = calibration.runs.iter().any(|run| run.sample.shares.is_some());
    let least = if has_profile {
        ALL_PCT
    } else {
        ALL_PCT.hypot(100.0 * RUN_ERROR / (calibration.runs.len() as f64).sqrt())
    };
    let all = residuals
        .filter_map(|one| one.error_pct())
        .map(f64::abs)
        .fold(least, f64::max)
        .min(90.0)
        .ceil();
    let paid = |family: Family, is_counted: fn(&HostCost) -> bool| -> f64 {
        let costs = calibration
            .costs
            .all
            .iter()
            .filter(|one| family.has(one.cost, one.remote) && is_counted(one));
        costs.map(HostCost::cycles).sum()
    };
    let part = |family| {
        let (low, high) = inherited(family);
        let (total, read) =
            (paid(family, |_| true), paid(family, |one| one.basis == CostBasis::Profile));
        let ([low, high], reason) = if total == 0.0 {
            let (fall, rise) = inherited(Family::All);
            (
                [-low.hypot(fall).min(90.0), high.hypot(rise)],
                "no run paid these, so they are as uncertain as before",
            )
        } else if read >= total / 2.0 {
            ([low.max(-FAMILY_PCT), high.min(FAMILY_PCT)], "read from profiles")
        } else {
            // What one family has too much, the others lack, since their sum was measured.
            let others = 1.0 - total / paid(Family::All, |_| true);
            ([low * others, high * others], "only the sum with other costs was measured")
        };
        (family, Span::Percent(low.round(), high.round()), reason)
    };
    let whole = (Family::All, Span::Percent(-all, all), "measured on this host");
    let unknown = |(family, span, reason): (Family, Span, &str)| Unknown {
        subject: Subject::Costs(family),
        span,
        origin: reason.to_owned(),
    };
    let mut ranges =
        Vec::from_iter([whole].into_iter().chain(Family::PARTS.map(part)).map(unknown));
    if has_profile {
        let settled = [
            Subject::Key(keys::kernel::overhead),
            Subject::Model(Allowance::Throughput),
            Subject::Model(Allowance::Cpu),
        ];
        ranges.extend(settled.map(|subject| Unknown {
            subject,
            span: Span::Known,
            origin: "part of costs.all".to_owned(),
        }));
    }
    ranges
}
