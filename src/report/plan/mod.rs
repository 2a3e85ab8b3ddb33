//! A plan.

mod bill;
mod json;
mod page;
mod text;

pub use json::json;

use super::answer::{Answer, Part, Place, entry, overrides};
use super::{range, run, words};
use crate::study::plan::{Plan, Trial};

/// The screen has this many candidates on each side of the chosen one, along the first key.
const NEIGHBOURS: usize = 3;

pub fn answer(plan: &Plan) -> Answer<'_> {
    let (prediction, settings) = (&plan.prediction, text::assignments(&plan.settings()));
    let title = format!("A plan for {}", prediction.scenario().name());
    let mut answer = Answer::about(prediction.scenario(), title, &plan.warnings);
    // The answer's own keys are none of the user's overrides.
    answer.on_page(|page| _ = page.overrides(overrides(&plan.question.base)));
    let each = plan.settings().into_iter().map(|(key, value)| words::setting(key, &value));
    let (explained, outlook) = (Vec::from_iter(each).join("; "), text::outlook(plan));
    if plan.met {
        answer.headline = format!("Set `{settings}`. {outlook}");
        answer.say(Place::Lead, "Answer", [explained]).say(Place::Top, "", [outlook]);
    } else {
        answer.headline = format!("{outlook} The nearest is `{settings}`.");
        answer.say(Place::Top, "Answer", [outlook]).say(Place::Lead, "Nearest", [explained]);
    }
    text::verdicts(plan).for_each(|text| _ = answer.say(Place::Lead, "Target", [text]));
    range::tell(&mut answer, prediction.range.as_ref(), 2);
    answer
        .say(
            if plan.met { Place::Summary } else { Place::Lead },
            "Bottleneck",
            [run::bottleneck(prediction)],
        )
        .next = text::next(plan);
    if plan.has_bill() {
        answer.parts.push(Part::table("", bill::table(plan)));
        answer.on_page(|page| _ = page.paragraph(&text::coverage(plan)));
    } else {
        answer
            .say(Place::Summary, "Margin", text::margin(plan))
            .say(Place::Summary, "Memory", [text::spending(plan)])
            .say(Place::Summary, "Candidates", [text::coverage(plan)]);
        tables(&mut answer, plan);
    }
    answer.say(Place::Summary, "Larger", text::larger(plan));
    // A plan that is met ends with the commands that apply it.
    answer.tell_hosts([(prediction.scenario(), !plan.met && prediction.bottleneck().is_cpu())]);
    answer.on_page(|page| page::fill(page, plan));
    answer
}

fn tables(answer: &mut Answer<'_>, plan: &Plan) {
    let near = neighbours(plan);
    answer.parts.push(Part::OnScreen(text::trials(plan, &near).to_string()));
    if near.iter().flat_map(|trial| &trial.finding).any(|finding| finding.ci95().is_none()) {
        answer.parts.push(Part::OnScreen(entry("Note", text::CUT_SHORT)));
    }
    answer.parts.push(Part::OnScreen(text::memory(plan).to_string()));
}

/// The chosen candidate among those that differ from it in one key, in order.
fn neighbours(plan: &Plan) -> Vec<&Trial> {
    let mut near = Vec::new();
    for axis in 0..plan.question.axes.len() {
        let (line, reach) = (plan.along(axis), if axis == 0 { NEIGHBOURS } else { 1 });
        let at = line.iter().position(|trial| trial.candidate == plan.chosen).unwrap_or(0);
        near.extend_from_slice(&line[at.saturating_sub(reach)..line.len().min(at + reach + 1)]);
    }
    near.sort_by_key(|trial| trial.candidate);
    near.dedup_by_key(|trial| trial.candidate);
    near
}
