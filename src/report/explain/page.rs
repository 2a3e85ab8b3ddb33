//! What only the page of `rxsim explain` has.

use super::text;
use crate::model::Metric;
use crate::report::format::number;
use crate::report::html::Page;
use crate::report::plot::{BarSeries, Bars};
use crate::report::run::{self, sections};
use crate::study::change::Kind;
use crate::study::explain::{Explanation, Ranked, Verdict};

/// A plot shows at most this many changes.
const BARS_MAX: usize = 16;

pub(super) fn fill(page: &mut Page, explanation: &Explanation) {
    let (base, advice) = (&explanation.base, text::advice(explanation));
    page.figures(&[
        ("Throughput now", run::throughput(base)),
        ("Limited by", crate::report::run::limit(base)),
        ("Receiver CPU now", format!("{}%", number(base.mean(Metric::CpuTotal)))),
    ]);
    page.section("The ranking");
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

    sections::path(page, base);
    page.paragraph(&format!(
        "This and the sections below show the scenario as it is. {}",
        base.reason()
    ));
    sections::cpu(page, base);
    sections::queues_and_flows(page, base);
    sections::locks(page, base);
    sections::metrics(page, base);
    sections::settings(page, base.scenario());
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
