//! What `rxsim calibrate` prints.

use crate::report::answer::{Answer, Part, entry};
use crate::report::format::{Grid, number, plain};
use crate::study::calibrate::{Calibration, CostBasis, HostCost, Review, Scale};

/// How many of the functions that the table lacks are named.
const UNMAPPED_MAX: usize = 5;

pub fn answer(calibration: &Calibration) -> Answer<'static> {
    let mut blocks = Vec::new();
    for review in &calibration.runs {
        blocks.extend([summary(calibration, review), errors(review).to_string()]);
    }
    let costs = &calibration.costs.all;
    let mut grid = Grid::new(["Determined", "Per", ">Before", ">After", "From"]);
    for one in
        costs.iter().filter(|one| matches!(one.basis, CostBasis::Profile | CostBasis::Totals))
    {
        let [before, after] = [one.before, one.after].map(|cycles| cycles.to_string());
        grid.row([name(one), one.cost.unit, &before, &after, one.basis.name()]);
    }
    if !grid.rows.is_empty() {
        blocks.push(grid.to_string());
    }
    blocks.push(undetermined(calibration));
    let mut answer = Answer::about(&calibration.base, String::new(), &calibration.warnings);
    answer.parts.extend(blocks.into_iter().map(Part::OnScreen));
    answer
}

fn name(one: &HostCost) -> &'static str {
    one.key.field().trim_end_matches(".cycles")
}

fn summary(calibration: &Calibration, review: &Review) -> String {
    let sample = &review.sample;
    let mut text = entry("Run", &sample.run.name);
    let differs =
        sample.run.settings.iter().filter(|one| one.value != *calibration.base.value(one.key));
    let settings: Vec<String> =
        differs.map(|one| format!("{}={}", one.key.name, one.value)).collect();
    text += &entry("With", &settings.join(" "));
    let Some(shares) = &sample.shares else { return text + &entry("Profile", "none") };
    let percent = |share: f64| format!("{:.1}%", 100.0 * share);
    let scale = match sample.scale {
        Scale::EventCount => "from perf's event count",
        Scale::CpuUse => "from the CPU use",
        Scale::FullCore => "if the busiest core was full",
    };
    let (mapped, total) = (percent(shares.mapped), number(sample.cycles_per_page));
    text +=
        &entry("Mapped", &format!("{mapped} of the receiver's cycles ({total} a page, {scale})"));
    let list = |parts: &mut dyn Iterator<Item = (&str, f64)>| {
        let parts = parts.filter(|(_, share)| *share >= 0.0005);
        let parts = parts.map(|(name, share)| format!("{} {}", plain(name), percent(share)));
        parts.collect::<Vec<_>>().join(", ")
    };
    let named = shares.unmapped.iter().take(UNMAPPED_MAX).map(|(name, share)| (&**name, *share));
    let smaller = shares.unmapped.iter().skip(UNMAPPED_MAX).map(|(_, share)| share).sum();
    let mut unmapped = named.chain([("smaller ones", smaller), ("not listed", shares.unlisted)]);
    text += &entry("Not mapped", &list(&mut unmapped));
    let aside = [("idle", shares.idle), ("a sender", shares.sender), ("other work", shares.other)];
    text + &entry("Left out", &list(&mut aside.into_iter()))
}

fn errors(review: &Review) -> Grid {
    let mut grid = Grid::new(["Metric", ">Measured", ">Before", ">After", ">Error", ""]);
    for one in &review.residuals {
        let [measured, before, after] = [one.measured, one.before, one.after].map(number);
        let error = one.error_pct().map_or("-".to_owned(), |pct| format!("{pct:+.1}%"));
        let kind = if one.fitted { "fitted" } else { "predicted" };
        grid.row([one.metric.name(), &measured, &before, &after, &error, kind]);
    }
    grid
}

fn undetermined(calibration: &Calibration) -> String {
    let costs = &calibration.costs;
    let count = costs.all.iter().filter(|one| one.basis.is_undetermined()).count();
    let mut text = format!("Undetermined: {count} of {} costs\n", costs.all.len());
    for (basis, label, meaning) in [
        (CostBasis::Shared, "  shared", "Moved only as parts of sums that were measured"),
        (
            CostBasis::Unlisted,
            "  unlisted",
            "Not moved. The runs pay them, but nothing measures them",
        ),
        (CostBasis::Unused, "  unused", "Not moved. No run pays them"),
    ] {
        let names: Vec<&str> =
            costs.all.iter().filter(|one| one.basis == basis).map(name).collect();
        if !names.is_empty() {
            text += &entry(label, &format!("{meaning}: {}", names.join(", ")));
        }
    }
    text
}
