//! A likely range and what widens it, as every command shows them.

use serde_json::{Value, json};

use super::answer::{Answer, Place};
use super::format::{capital, number, size, span};
use super::words;
use crate::model::Metric;
use crate::scenario::uncertain::Subject;
use crate::study::stats::three_digits;
use crate::study::uncertainty::{Influence, Range};

/// As in `96.1 to 130`.
pub fn ends(metric: Metric, (low, high): (f64, f64)) -> String {
    let figure = |value: f64| match value {
        f64::INFINITY => "no limit".to_owned(),
        _ if metric.unit() == "B" => size(value),
        1e-6..1.0 => three_digits(value).to_string(),
        _ => number(value),
    };
    span(figure(low), figure(high))
}

/// The throughput and the CPU.
pub fn headline(range: &Range) -> String {
    let [gbps, cpu] = [Metric::Throughput, Metric::CpuTotal].map(|one| ends(one, range.ends(one)));
    let cliff = if range.cliff.is_some() { ", near a cliff" } else { "" };
    if range.high[Metric::Requests] > 0.0 {
        let p99 = match range.ends(Metric::LatencyP99) {
            (f64::INFINITY, _) => "overloaded throughout".to_owned(),
            (low, f64::INFINITY) => format!("p99 from {} us, or overloaded", number(low)),
            both => format!("p99 {} us", ends(Metric::LatencyP99, both)),
        };
        let rate = ends(Metric::Requests, range.ends(Metric::Requests));
        return format!("{p99}; {cpu}% of a core; {rate} requests/s{cliff}");
    }
    let steps = match range.ends(Metric::StepP99) {
        (f64::INFINITY, _) => String::new(),
        (low, f64::INFINITY) => format!("a step's p99 from {} us, or a stall; ", number(low)),
        both => format!("a step's p99 {} us; ", ends(Metric::StepP99, both)),
    };
    format!("{steps}{gbps} Gbit/s{cliff}; {cpu}% of a core")
}

pub fn sentence(effect: &Influence) -> String {
    let (Influence { unknown, range, .. }, advice) = (effect, effect.how_to_measure());
    let gist = Subject::parse(unknown).map_or("an input".to_owned(), Subject::gist);
    let metric = Metric::from_name(&effect.metric).unwrap_or(Metric::Throughput);
    format!(
        "{}. Over {range}, {unknown} alone gives {}{}{}. To measure it: {advice}.",
        capital(&gist),
        if metric.is_of_steps() { "a step of " } else { "" },
        ends(metric, (effect.low, effect.high)),
        words::unit(metric)
    )
}

/// Says how sure a prediction is, with up to this many of its `unknowns`.
pub fn tell(answer: &mut Answer<'_>, range: Option<&Range>, unknowns: usize) {
    let widest = range.iter().flat_map(|range| &range.widest).take(unknowns);
    answer.say(Place::Top, "Likely", range.map(headline));
    answer.say(Place::Summary, "Unknown", widest.map(sentence)).certainty += &certainty(range);
}

/// For a result that has no range.
pub const NOISE_ONLY: &str = "Any ± is only the simulation's own noise. A real host may differ by \
    far more, and this result has no likely range to say how much.";

/// How such ranges have fared on the corpus.
pub fn record(has_requests: bool) -> &'static str {
    match has_requests {
        true => "For servers, such ranges have missed about one measured rate in three.",
        false => "Such ranges have missed about one measured throughput in ten.",
    }
}

fn certainty(range: Option<&Range>) -> String {
    let Some(range) = range else { return NOISE_ONLY.to_owned() };
    if range.high[Metric::Throughput] == 0.0 {
        return "It stalls even if the uncertain inputs are as good as they can be.".to_owned();
    }
    let record = record(range.high[Metric::Requests] > 0.0);
    format!("A real host is likely to give {}. {record}", headline(range))
}

/// `{METRIC: [low, high]}`. The end of a wait that has none is `null`.
pub fn by_name(each: impl Iterator<Item = (Metric, (f64, f64))>) -> Value {
    each.map(|(metric, (low, high))| (metric.name(), [low, high])).collect()
}

pub fn unknowns(widest: &[Influence]) -> Value {
    let one = |effect: &Influence| {
        json!({
            "name": effect.unknown,
            "span": effect.range,
            "metric": effect.metric,
            "low": effect.low,
            "high": effect.high,
            "how_to_measure": effect.how_to_measure(),
        })
    };
    widest.iter().map(one).collect()
}

/// Gives `object` the fields `range`, `unknowns` and `cliff`, if there is a range.
pub fn add_to(object: &mut Value, range: Option<&Range>) {
    let Some(range) = range else { return };
    object["range"] = by_name(range.low.present().map(|metric| (metric, range.ends(metric))));
    object["unknowns"] = unknowns(&range.widest);
    object["cliff"] = json!(range.cliff);
}
