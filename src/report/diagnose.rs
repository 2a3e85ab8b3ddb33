//! A diagnosis for the terminal, and as JSON. Scripts depend on the JSON's names.

use serde_json::{Value, json};

use super::answer::{Answer, Place::Summary};
use super::format::number;
use crate::import::signs::Reading;
use crate::model::MODEL_VERSION;
use crate::scenario::Key;
use crate::study::diagnose::{Cause, Diagnosis, Effect, Remedy, Shift};

/// The screen shows this many causes, and JSON all.
const CAUSES_MAX: usize = 3;

fn share_pct(loss: &Reading) -> Option<f64> {
    let packets = loss.packets.filter(|packets| *packets > 0)? as f64;
    Some(100.0 * (loss.count as f64 / packets).min(1.0))
}

fn loss(loss: &Reading) -> String {
    let share = share_pct(loss).map_or(String::new(), |pct| match pct {
        ..0.001 => ", under 0.001% of packets".to_owned(),
        _ => format!(", {}% of packets", number(pct)),
    });
    let since = if loss.is_rise { "" } else { " since it was last reset" };
    format!("{}: {}{since}{share} ({})", loss.sign.place().0, loss.quote(), loss.command.name())
}

fn losses(diagnosis: &Diagnosis) -> Vec<String> {
    let mut clear: Vec<&str> = diagnosis.clear.iter().map(|one| one.counter.as_str()).collect();
    clear.dedup();
    match (diagnosis.losses.is_empty(), clear.is_empty()) {
        (true, true) => vec!["The files have no counter of lost packets.".to_owned()],
        (true, false) => vec![format!("Nothing, by {}.", clear.join(", "))],
        (false, _) => diagnosis.losses.iter().map(loss).collect(),
    }
}

fn assignments(changes: &[(&Key, String)]) -> Vec<String> {
    changes.iter().map(|(key, value)| format!("{key}={value}")).collect()
}

fn effect(effect: &Effect) -> String {
    let shift = |Shift { before, after, range }: &Shift, unit: &str| {
        format!(
            "{} -> {} {unit} (likely {} to {})",
            number(*before),
            number(*after),
            number(range.0),
            number(range.1)
        )
    };
    let assumed = match assignments(&effect.assumed).join(" ") {
        none if none.is_empty() => "as the files describe it".to_owned(),
        some => format!("that matches the counters if {some}"),
    };
    format!(
        "{}; {}. Simulated on a host {assumed}, whose costs were not measured.",
        shift(&effect.throughput_gbps, "Gbit/s"),
        shift(&effect.drops, "drops/s")
    )
}

pub fn answer(diagnosis: &Diagnosis) -> Answer<'_> {
    let Diagnosis { causes, question, .. } = diagnosis;
    let mut answer = Answer { warnings: diagnosis.warnings.to_vec(), ..Answer::default() };
    let prompted = |command: &String| format!("$ {command}");
    answer.say(Summary, "Lost", losses(diagnosis)).pause();
    answer.say(
        Summary,
        "Cause",
        causes.is_empty().then(|| "Nothing in the files points to one.".into()),
    );
    for (place, Cause { kind, in_favour, against, .. }) in (1..=CAUSES_MAX).zip(causes) {
        let outside = if kind.is_in_model() { "" } else { " This lies outside the model." };
        answer
            .say(
                Summary,
                &format!("Cause {place}"),
                [format!("{}: {}.{outside}", kind.name(), kind.title())],
            )
            .say(Summary, "  for", in_favour.clone())
            .say(Summary, "  against", against.clone());
    }
    let others = Vec::from_iter(causes.iter().skip(CAUSES_MAX).map(|one| one.kind.name()));
    answer.say(Summary, "Less likely", (!others.is_empty()).then(|| others.join(", "))).pause();
    if let Some((remedy, predicted)) = &diagnosis.remedy {
        answer.say(Summary, "Try first", [format!("{}.", remedy.text)]);
        answer.with_commands(remedy.commands.iter().map(prompted).collect());
        let effect = predicted.as_ref().map_or_else(|why| format!("Not predicted: {why}."), effect);
        answer.say(Summary, "Effect", [effect]).pause();
    }
    answer.say(Summary, "Cannot tell", [format!("{}. This would settle it:", question.text)]);
    answer.with_commands(vec![prompted(&question.command)]);
    answer
}

fn loss_json(loss: &Reading) -> Value {
    json!({
        "place": loss.sign,
        "counter": loss.counter,
        "command": loss.command,
        "count": loss.count,
        "since_reset": !loss.is_rise,
        "per_second": loss.per_second,
        "share_pct": share_pct(loss),
    })
}

fn remedy_json((remedy, effect): &(Remedy, Result<Effect, String>)) -> Value {
    let by_key = |changes: &[(&Key, String)]| {
        Value::from_iter(changes.iter().map(|(key, text)| (key.name, text.as_str())))
    };
    let shift = |one: &Shift| json!({ "before": one.before, "after": one.after, "range": [one.range.0, one.range.1] });
    let simulated = |effect: &Effect| {
        json!({
            "throughput_gbps": shift(&effect.throughput_gbps),
            "drops_per_second": shift(&effect.drops),
            "assumed": by_key(&effect.assumed),
            "hosts": effect.hosts,
        })
    };
    json!({
        "text": remedy.text,
        "commands": remedy.commands,
        "settings": by_key(&remedy.settings),
        "effect": effect.as_ref().ok().map(simulated),
        "not_predicted": effect.as_ref().err(),
    })
}

pub fn json(diagnosis: &Diagnosis) -> Value {
    let cause = |cause: &Cause| {
        json!({
            "name": cause.kind.name(),
            "text": cause.kind.title(),
            "in_model": cause.kind.is_in_model(),
            "for": cause.in_favour,
            "against": cause.against,
        })
    };
    json!({
        "version": 1,
        "model_version": MODEL_VERSION,
        "losses": Value::from_iter(diagnosis.losses.iter().map(loss_json)),
        "causes": Value::from_iter(diagnosis.causes.iter().map(cause)),
        "change": diagnosis.remedy.as_ref().map(remedy_json),
        "cannot_tell": { "text": diagnosis.question.text, "command": diagnosis.question.command },
        "warnings": *diagnosis.warnings,
        "warning_codes": diagnosis.warnings.code_names(),
    })
}
