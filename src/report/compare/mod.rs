//! A comparison.

mod json;
mod letter;
mod page;
mod text;

pub use json::json;

use super::answer::{Answer, Part, Place, entry};
use crate::scenario::find_key;
use crate::study::compare::Comparison;

/// `all` shows the rows that are within the noise too.
pub fn answer(comparison: &Comparison, all: bool) -> Answer<'_> {
    let (sides, letter) = (&comparison.sides, letter::Letter::of(comparison));
    let headline = |side| {
        text::headline(comparison, side).unwrap_or_else(|| {
            format!("{} and base have no throughput to compare", text::column(comparison, side))
        })
    };
    let mut answer = Answer {
        title: format!("Compared with {}", sides[0].name),
        headline: Vec::from_iter((1..sides.len()).map(headline)).join(". "),
        certainty: text::certainty(comparison),
        next: page::next(comparison),
        warnings: comparison.warnings.to_vec(),
        ..Answer::default()
    };
    for (at, side) in sides.iter().enumerate() {
        let about = format!("{}{}", side.name, text::about(comparison, at));
        answer.say(Place::Summary, &text::column(comparison, at), [about]);
    }
    answer
        .say(Place::Top, "Answer", (1..sides.len()).filter_map(|at| text::verdict(comparison, at)))
        .say(Place::Lead, "Known miss", comparison.known_misses())
        .say(Place::Lead, "Why", (1..sides.len()).filter_map(|at| text::why_slower(comparison, at)))
        .say(
            Place::Summary,
            "Likely",
            text::ranges(comparison).into_iter().filter(|_| letter.is_none()),
        )
        .say(Place::Summary, "Unknown", text::unknowns(comparison));
    let simulated = sides.iter().filter_map(|side| side.prediction.as_deref());
    answer.tell_hosts(simulated.map(|one| (one.scenario(), one.bottleneck().is_cpu())));
    let meanings = text::telling(comparison)
        .into_iter()
        .filter_map(|(name, _)| Some(format!("{name}: {}", find_key(name).ok()?.gist())));
    let meanings = Vec::from_iter(meanings).join("; ");
    answer.on_page(move |page| _ = page.subtitle(&meanings));
    if let Some(letter) = letter {
        answer.parts.push(Part::OnScreen(letter.text()));
        answer.on_page(|page| letter.add_to(page));
    }
    answer.on_page(|page| _ = page.section("Settings that differ"));
    answer.parts.push(match comparison.settings.is_empty() {
        true => Part::text("No setting is known to differ."),
        false => Part::table("", text::settings(comparison)),
    });
    answer.parts.push(Part::OnScreen(tables(comparison, all)));
    answer.on_page(move |page| page::fill(page, comparison, all));
    answer
}

fn tables(comparison: &Comparison, all: bool) -> String {
    let mut blocks = Vec::new();
    for point in text::points(comparison, all) {
        let heading = text::heading(point).map(|heading| entry("At", &heading));
        let metrics = text::table(comparison, &point.metrics, "metric", all);
        if heading.is_some() || !metrics.rows.is_empty() {
            blocks.push(heading.unwrap_or_default() + &metrics.to_string());
        }
        let profile = text::table(comparison, &point.profile, &text::profile_title(point), all);
        if !profile.rows.is_empty() {
            blocks.push(profile.to_string());
        }
    }
    let hidden = match text::hidden(comparison) {
        count if all || count == 0 => String::new(),
        count => {
            format!(" Rows hidden as noise, as small or as one-sided: {count}. --all shows them.")
        }
    };
    blocks.push(entry("Note", &(text::method(comparison) + &hidden)));
    blocks.join("\n")
}
