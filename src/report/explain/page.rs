//! The report of `rxsim explain`.

use super::text;
use crate::model::Metric;
use crate::report::format::number;
use crate::report::html::Page;
use crate::report::plot::{BarSeries, Bars};
use crate::report::run::{self, sections};
use crate::study::explain::{Effect, Explanation, Kind, Verdict};

/// A plot shows at most this many changes.
const BARS_MAX: usize = 16;

pub(super) fn page(explanation: &Explanation) -> Page {
    let base = &explanation.base;
    let mut page = Page::new(&format!("What to change in {}", base.scenario.name()));
    page.subtitle(base.scenario.description());
    if let Some(nothing) = text::nothing(explanation) {
        page.answer(nothing, &base.reason);
    }
    let advice = text::advice(explanation);
    for (label, effect) in &advice {
        let detail = format!("It {}.", text::outcome(explanation, effect));
        page.answer(&format!("{label}: `{}`", text::name(effect)), &detail);
    }
    page.figures(&[
        ("Throughput now", run::throughput(base)),
        ("Bottleneck now", base.bottleneck().name().to_owned()),
        ("Receiver CPU now", format!("{}%", number(base.means[Metric::CpuTotal]))),
    ])
    .warnings(&explanation.warnings);

    page.section("The ranking").paragraph(&text::method(explanation));
    let commands = advice.first().map_or(Vec::new(), |(_, effect)| text::commands(effect));
    if !commands.is_empty() {
        page.paragraph("To make the first change, as root, with the interface's name in `DEV`:");
        page.preformatted(&commands.join("\n"));
    }
    let (costs, settings): (Vec<&Effect>, _) =
        explanation.with(Verdict::Gain).partition(|effect| effect.change.kind == Kind::Cost);
    for (stem, title, effects) in [
        ("settings", "Changes of setting", settings),
        ("costs", "Functions made twice as fast", costs),
    ] {
        if !effects.is_empty() {
            page.plot(stem, bars(explanation, title, &effects).plot(), "");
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
        base.reason
    ));
    sections::cpu(&mut page, base);
    sections::queues_and_flows(&mut page, base);
    sections::locks(&mut page, base);
    sections::metrics(&mut page, base);
    sections::settings(&mut page, &base.scenario);
    page
}

fn bars(explanation: &Explanation, title: &str, effects: &[&Effect]) -> Bars {
    let shown = || effects.iter().take(BARS_MAX);
    let (values, errors) = shown().map(|effect| text::gain(explanation, effect)).unzip();
    let label = |effect: &&Effect| match (&effect.change.symbol, effect.change.kind) {
        (Some(symbol), _) => symbol.clone(),
        (None, kind @ (Kind::Rewrite | Kind::Kernel | Kind::Patch)) => {
            format!("{} ({})", text::name(effect), kind.name())
        }
        (None, _) => text::name(effect),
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
