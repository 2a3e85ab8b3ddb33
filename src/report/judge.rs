//! The words for why something is not met.

use super::format::{change, number, size};
use crate::model::Metric;
use crate::study::judge::Objection;
use crate::study::record::Status;

/// A mean with its interval.
pub fn estimate(metric: Metric, (mean, ci95): (f64, f64)) -> String {
    match (metric.unit(), mean.abs()) {
        (_, f64::INFINITY) => "-".to_owned(),
        ("B", _) => format!("{} ± {}", size(mean), size(ci95)),
        (_, 10.0..1e4) => format!("{mean:.1} ± {ci95:.1}"),
        (_, 0.1..10.0) => format!("{mean:.2} ± {ci95:.2}"),
        _ => format!("{} ± {}", number(mean), number(ci95)),
    }
}

pub fn objection(why: &Objection) -> String {
    let case = why.case.as_ref().map(|case| format!("with {case}: ")).unwrap_or_default();
    if why.status != Status::Ok {
        return format!("{case}{}: {}", why.status.name(), why.message);
    }
    let found = why.found.iter().map(|&(metric, now)| {
        let text = format!("{} is {}", metric.name(), estimate(metric, now));
        match why.before {
            Some(before) if before.0 >= 1e-6 => {
                let change = change((now.0 / before.0 - 1.0) * 100.0);
                format!("{text}, and was {} ({change})", estimate(metric, before))
            }
            Some(before) => format!("{text}, and was {}", estimate(metric, before)),
            None => text,
        }
    });
    let paired = why.paired.map(|one| {
        let (scale, unit) = if one.before >= 1e-6 { (100.0 / one.before, "%") } else { (1.0, "") };
        let (rise, ci99) = (one.rise * scale, one.ci99 * scale);
        format!("{} pairs give {rise:+.1}{unit} ± {ci99:.1}{unit}", one.pairs)
    });
    let limit = why.bottleneck.map(|bottleneck| format!("bottleneck {}", bottleneck.name()));
    let remedy = Some(why.message.clone()).filter(|text| !text.is_empty());
    case + &Vec::from_iter(found.chain(paired).chain(limit).chain(remedy)).join("; ")
}
