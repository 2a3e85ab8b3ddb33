//! The report of `rxsim explain`.

use super::text;
use crate::model::Metric;
use crate::report::format::number;
use crate::report::html::{Next, Page};
use crate::report::next;
use crate::report::plot::{BarSeries, Bars};
use crate::report::run::{self, sections};
use crate::study::change::Kind;
use crate::study::explain::{Explanation, Ranked, Verdict};
use crate::study::prediction::Prediction;

/// A plot shows at most this many changes.
const BARS_MAX: usize = 16;
const CERTAINTY: &str = "The ± is only the simulation's own noise. Trust the order of large gains \
    more than their size, which may be a fifth off or more on a real host.";

fn next(base: &Prediction, first: Option<&Ranked>) -> Next {
    let Some(first) = first.filter(|effect| effect.change.symbol.is_none()) else {
        return next::calibrate();
    };
    let text = format!("See the likely range of the gain from `{}`.", first.change.name());
    next::compare(text, &base.scenario, &first.change)
}

pub(super) fn page(explanation: &Explanation) -> Page {
    let base = &explanation.base;
    let advice = text::advice(explanation);
    let title = format!("What to change in {}", base.scenario.name());
    let mut page =
        Page::new(&title, CERTAINTY, next(base, advice.first().map(|(_, first)| *first)));
    page.about(&base.scenario);
    match (text::nothing(explanation), advice.first()) {
        (_, Some((_, first))) => page.answer(
            &format!("Try `{}` first", first.change.name()),
            &format!(
                "It {}. {}",
                text::outcome(explanation, first),
                text::nothing(explanation).unwrap_or_default()
            ),
        ),
        (nothing, _) => page.answer(nothing.unwrap_or_default(), base.reason()),
    };
    page.figures(&[
        ("Throughput now", run::throughput(base)),
        ("Bottleneck now", base.bottleneck().name().to_owned()),
        ("Receiver CPU now", format!("{}%", number(base.means[Metric::CpuTotal]))),
    ])
    .warnings(&explanation.warnings);

    let advised = |(label, effect): &(&str, &Ranked)| {
        format!("{label}: `{}` {}.", effect.change.name(), text::outcome(explanation, effect))
    };
    page.section("The ranking").list(&Vec::from_iter(advice.iter().map(advised)));
    let commands = advice.first().map_or(Vec::new(), |(_, effect)| effect.change.commands());
    if !commands.is_empty() {
        page.paragraph("To make the first change, as root, with the interface's name in `DEV`:");
        page.commands(&commands);
    }
    page.paragraph(&text::method(explanation));
    let (costs, settings): (Vec<&Ranked>, _) =
        explanation.with(Verdict::Gain).partition(|effect| effect.change.kind == Kind::Cost);
    for (stem, title, effects) in [
        ("settings", "Changes of setting", settings),
        ("costs", "Functions made twice as fast", costs),
    ] {
        if !effects.is_empty() {
            page.plot(stem, bars(explanation, title, &effects), "");
        }
    }
    if explanation.with(Verdict::Gain).next().is_some() {
        page.table(&text::table(explanation, explanation.with(Verdict::Gain))).note(
            "The kind `kernel` needs another release or build. A `patch` has been proposed and is in \
             no release. A `cost` is a function made twice as fast, by whatever means.",
        );
    }
    page.folded("The changes that do not help", |page| {
        let others = explanation.effects.iter().filter(|one| one.verdict != Verdict::Gain);
        page.table(&text::table(explanation, others));
    });

    sections::path(&mut page, base);
    page.paragraph(&format!(
        "This and the sections below show the scenario as it is. {}",
        base.reason()
    ));
    sections::cpu(&mut page, base);
    sections::queues_and_flows(&mut page, base);
    sections::locks(&mut page, base);
    sections::metrics(&mut page, base);
    sections::settings(&mut page, &base.scenario);
    page
}

fn bars(explanation: &Explanation, title: &str, effects: &[&Ranked]) -> Bars {
    let shown = || effects.iter().take(BARS_MAX);
    let (values, errors) = shown().map(|effect| text::gain(explanation, effect)).unzip();
    let label = |effect: &&Ranked| match (&effect.change.symbol, effect.change.kind) {
        (Some(symbol), _) => symbol.clone(),
        (None, kind @ (Kind::Rewrite | Kind::Kernel | Kind::Patch)) => {
            format!("{} ({})", effect.change.name(), kind.name())
        }
        (None, _) => effect.change.name(),
    };
    Bars {
        title: title.to_owned(),
        axis: text::gain_title(explanation).to_owned(),
        categories: shown().map(label).collect(),
        series: vec![BarSeries { name: String::new(), values, errors }],
        horizontal: true,
        ..Bars::default()
    }
}
