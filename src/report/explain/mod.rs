//! A ranking of changes.

mod json;
mod page;
mod text;

pub use json::json;

use super::answer::{Answer, Part, Place, entry};
use super::{next, run};
use crate::study::explain::{Explanation, Verdict};

const CERTAINTY: &str = "The ± is only the simulation's own noise. Trust the order of large gains \
    more than their size, which may be a fifth off or more on a real host.";

/// With `all`, the screen lists the changes that gain nothing too.
pub fn answer(explanation: &Explanation, all: bool) -> Answer<'_> {
    let (base, advice) = (&explanation.base, text::advice(explanation));
    let title = format!("What to change in {}", base.scenario().name());
    let mut answer = Answer::about(base.scenario(), title, &explanation.warnings);
    let (nothing, first) = (text::nothing(explanation), advice.first().map(|(_, it)| &it.change));
    let place = |is_lead| if is_lead { Place::Lead } else { Place::Summary };
    answer
        .say(Place::Top, "Throughput", [run::throughput(base)])
        .say(place(first.is_none()), "Bottleneck", [run::bottleneck(base)])
        .say(first.map_or(Place::Top, |_| Place::Lead), "First", nothing.map(String::from));
    for (at, (label, effect)) in advice.iter().enumerate() {
        answer.say(place(at == 0), label, [text::summary(explanation, effect)]);
        answer.with_commands(effect.change.commands());
    }
    answer.headline = first.map_or(nothing.unwrap_or_default().to_owned(), |change| {
        format!("Try `{}` first", change.name())
    });
    answer.certainty = CERTAINTY.to_owned();
    answer.next = first.filter(|change| change.symbol.is_none()).map_or_else(next::measure, |it| {
        let text = format!("See the likely range of the gain from `{}`.", it.name());
        next::compare(text, base.scenario(), it)
    });
    answer.tell_hosts([(base.scenario(), base.bottleneck().is_cpu())]);
    let shown = explanation.effects.iter().filter(|one| all || one.verdict == Verdict::Gain);
    let table = text::table(explanation, shown);
    let hint = if table.rows.len() < explanation.effects.len() { " --all lists them." } else { "" };
    answer.parts.extend((!table.rows.is_empty()).then(|| Part::OnScreen(table.to_string())));
    answer.parts.push(Part::OnScreen(entry("Note", &(text::method(explanation) + hint))));
    answer.on_page(|page| page::fill(page, explanation));
    answer
}
