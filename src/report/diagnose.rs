//! A diagnosis as an answer, and as JSON. Scripts depend on the JSON's names.

use serde_json::{Value, json};

use super::answer::{Answer, Place::*};
use super::format::{number, span};
use super::html::Next;
use crate::import::signs::Reading;
use crate::import::unread::Lines;
use crate::model::MODEL_VERSION;
use crate::scenario::Key;
use crate::study::diagnose::{Account, Cause, Diagnosis, Effect, Remedy, Shift, Verdict};

/// The screen shows this many causes, and JSON all.
const CAUSES_MAX: usize = 3;

const CERTAINTY: &str = "The counts are the host's own. The causes are ranked from them by rules, \
    which have been tried on planted faults and not on real NICs.";

const LOSSES_MAX: usize = 12;
const NAMES_MAX: usize = 6;

fn share_pct(loss: &Reading) -> Option<f64> {
    Some(100.0 * loss.share()?)
}

/// The first few, and how many more there are.
fn some_of(names: &[&str]) -> String {
    match names.split_at_checked(NAMES_MAX).filter(|(_, rest)| !rest.is_empty()) {
        Some((first, rest)) => format!("{} and {} more", first.join(", "), rest.len()),
        None => names.join(", "),
    }
}

fn loss(loss: &Reading) -> String {
    let share = share_pct(loss).map_or(String::new(), |pct| match pct {
        ..0.001 => ", under 0.001% of packets".to_owned(),
        _ => format!(", {}% of packets", number(pct)),
    });
    let since = if loss.quote().contains("has reached") { " since it was last reset" } else { "" };
    let total = loss.total.map_or(String::new(), |total| format!(", and is at {total}"));
    let place = loss.elsewhere.as_ref().map_or(String::new(), |name| format!(", on {name}"));
    let also = Vec::from_iter(loss.also.iter().map(String::as_str));
    let also =
        if also.is_empty() { String::new() } else { format!("; also as {}", some_of(&also)) };
    format!(
        "{}{place}: {}{since}{share}{total} ({}{also})",
        loss.sign.place().0,
        loss.quote(),
        loss.tool
    )
}

fn losses(
    Account { verdict, losses, clear, unseen, unread, failures, has_gaps }: &Account,
) -> Vec<String> {
    let mut names = Vec::from_iter(clear.iter().map(|one| one.counter.as_str()));
    names.dedup();
    let when = match clear.iter().any(|one| one.is_rise) {
        true => " between the snapshots",
        false => "",
    };
    match verdict {
        Verdict::Lost => {
            let more = losses
                .len()
                .checked_sub(LOSSES_MAX + 1)
                .map(|rest| format!("{} more, which --json lists.", rest + 1));
            losses.iter().take(LOSSES_MAX).map(loss).chain(more).collect()
        }
        Verdict::NothingLost if names.is_empty() => vec![format!("Nothing on this host{when}.")],
        Verdict::NothingLost => {
            vec![format!("Nothing on this host{when}, by {}.", some_of(&names))]
        }
        Verdict::CannotTell => {
            let places = Vec::from_iter(unseen.iter().map(|(place, _)| *place)).join(", ");
            let places =
                places.rsplit_once(", ").map_or(places.clone(), |(a, b)| format!("{a} or {b}"));
            let reasons = [
                (!unseen.is_empty())
                    .then(|| format!("The files have no whole listing of the drops at {places}.")),
                (unread.doubtful.count > 0 || *has_gaps)
                    .then(|| "Lines that were not read may tell of a loss.".to_owned()),
                (!failures.is_empty()).then(|| "Something fails that may lose packets.".to_owned()),
                (!names.is_empty()).then(|| format!("There is none{when} in {}.", some_of(&names))),
            ];
            vec![format!(
                "Cannot tell. {}",
                Vec::from_iter(reasons.into_iter().flatten()).join(" ")
            )]
        }
    }
}

/// Losses from before the snapshots.
fn earlier(account: &Account) -> impl Iterator<Item = &Reading> {
    account.clear.iter().filter(|one| one.total.is_some())
}

fn not_read(Account { unread, .. }: &Account) -> Option<String> {
    let lines =
        |count: u64| if count == 1 { "1 line".to_owned() } else { format!("{count} lines") };
    let (all, doubtful) = (lines(unread.all.count), &unread.doubtful);
    let example = if unread.with_figures.count > 0 { &unread.with_figures } else { doubtful };
    (unread.all.count > 0).then(|| match doubtful.count {
        0 => format!("{all} with no word of loss, such as `{}`.", unread.all.example),
        count => {
            format!("{all}, of which {count} may tell of a loss, such as `{}`.", example.example)
        }
    })
}

fn assignments(changes: &[(&Key, String)]) -> Vec<String> {
    changes.iter().map(|(key, value)| format!("{key}={value}")).collect()
}

fn effect(effect: &Effect) -> String {
    let shift = |Shift { before, after, range }: &Shift, unit: &str| {
        format!(
            "from {} to {}{unit} (likely {})",
            number(*before),
            number(*after),
            span(number(range.0), number(range.1))
        )
    };
    let assumed = match assignments(&effect.assumed).join(" ") {
        none if none.is_empty() => "as the files describe it".to_owned(),
        some => format!("that matches the counters if {some}"),
    };
    let (rate, lost) = (shift(&effect.throughput_gbps, " Gbit/s"), shift(&effect.loss_pct, "%"));
    let figures = match effect.has_rate {
        true => format!("Drops go {}, and throughput {rate}", shift(&effect.drops, " a second")),
        false => format!("Losses go {lost}. Throughput, which the files do not give, goes {rate}"),
    };
    format!("{figures}. This is simulated on a host {assumed}. Its CPU costs were not measured.")
}

pub fn answer(diagnosis: &Diagnosis) -> Answer<'_> {
    let Diagnosis { account, causes, question, .. } = diagnosis;
    let mut answer = Answer {
        title: "Where this host loses packets".to_owned(),
        headline: headline(diagnosis),
        certainty: CERTAINTY.to_owned(),
        warnings: diagnosis.warnings.to_vec(),
        ..Answer::default()
    };
    let lost = losses(account);
    answer.say(
        if lost.len() == 1 && account.verdict != Verdict::CannotTell { Lead } else { Summary },
        "Lost",
        lost,
    );
    if account.verdict == Verdict::CannotTell && !account.unseen.is_empty() {
        answer.with_commands(account.unseen.iter().map(|(_, command)| command.clone()).collect());
    }
    let before = |one: &Reading| {
        format!("{} did not rise, but is at {}", one.counter, one.total.unwrap_or(0))
    };
    answer.say(Summary, "Earlier", Vec::from_iter(earlier(account).take(LOSSES_MAX).map(before)));
    answer.say(Summary, "Failures", Vec::from_iter(account.failures.iter().map(Reading::quote)));
    answer.say(Summary, "Not read", not_read(account)).pause();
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
                [format!("{} ({}).{outside}", kind.title(), kind.name())],
            )
            .say(Summary, "  for", in_favour.clone())
            .say(Summary, "  against", against.clone());
    }
    let others = Vec::from_iter(causes.iter().skip(CAUSES_MAX).map(|one| one.kind.name()));
    answer.say(Summary, "Less likely", (!others.is_empty()).then(|| others.join(", "))).pause();
    let settle = format!("{}. This would settle it:", question.text);
    answer.next = match &diagnosis.remedy {
        Some((remedy, predicted)) => {
            let effect =
                predicted.as_ref().map_or_else(|why| format!("Not predicted: {why}."), effect);
            answer
                .say(Summary, "Cannot tell", [settle])
                .with_commands(vec![question.command.clone()]);
            answer.pause();
            answer
                .say(Top, "Try first", [format!("{}.", remedy.text)])
                .with_commands(remedy.commands.clone());
            answer.say(Summary, "Effect", [effect]);
            Next { text: format!("{}.", remedy.text), commands: remedy.commands.clone() }
        }
        None => {
            answer
                .say(Top, "Cannot tell", [settle.clone()])
                .with_commands(vec![question.command.clone()]);
            Next { text: format!("Not known: {settle}"), commands: vec![question.command.clone()] }
        }
    };
    answer.has_next_above = true;
    answer
}

fn headline(Diagnosis { account, causes, .. }: &Diagnosis) -> String {
    let lost = match account.verdict {
        Verdict::Lost => "Packets are lost",
        Verdict::NothingLost => "No packets are lost on this host",
        Verdict::CannotTell => "The files cannot tell whether packets are lost",
    };
    match causes.first() {
        Some(cause) => format!("{lost}. The likeliest cause: {}.", cause.kind.title()),
        None => format!("{lost}."),
    }
}

fn loss_json(loss: &Reading) -> Value {
    json!({
        "place": loss.sign,
        "counter": loss.counter,
        "also": loss.also,
        "command": loss.tool,
        "elsewhere": loss.elsewhere,
        "total": loss.total,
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
            "loss_pct": shift(&effect.loss_pct),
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
    let (account, lines) =
        (&diagnosis.account, |it: &Lines| json!({ "lines": it.count, "example": it.example }));
    let unseen =
        account.unseen.iter().map(|(place, command)| json!({ "place": place, "command": command }));
    json!({
        "version": 1,
        "model_version": MODEL_VERSION,
        "verdict": account.verdict.name(),
        "losses": Value::from_iter(account.losses.iter().map(loss_json)),
        "earlier": Value::from_iter(earlier(account).map(loss_json)),
        "failures": Value::from_iter(account.failures.iter().map(loss_json)),
        "unseen": Value::from_iter(unseen),
        "not_read": lines(&account.unread.all),
        "may_tell_of_loss": lines(&account.unread.doubtful),
        "causes": Value::from_iter(diagnosis.causes.iter().map(cause)),
        "change": diagnosis.remedy.as_ref().map(remedy_json),
        "cannot_tell": { "text": diagnosis.question.text, "command": diagnosis.question.command },
        "warnings": *diagnosis.warnings,
        "warning_codes": diagnosis.warnings.code_names(),
    })
}
