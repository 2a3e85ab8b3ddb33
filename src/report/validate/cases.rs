//! The answer for one published case, or for several.

use super::table::{PAIRS, Table, error, figure, met, or_blank, pairs};
use super::{headed, plots};
use crate::model::Metric;
use crate::report::answer::{Answer, Part};
use crate::report::format::{Grid, number};
use crate::report::html::Next;
use crate::report::next;
use crate::study::validate::reproduce::{FUNCTION_MIN, Reproduction};
use crate::study::validate::{Finding, Found, Row, Standing};

const CERTAINTY: &str = "A figure marked `fitted` was tuned to its measurement, and proves little. \
    Judge the model by those marked `predicted` or `left out`.";
const LOSSES: &str =
    "Gbit/s lost, by switching each cause off in turn; a negative figure is a gain";

pub fn answer(results: &[Reproduction]) -> Answer<'_> {
    let (met, targets) = (results.iter().map(Reproduction::targets))
        .fold((0, 0), |sum, (met, targets)| (sum.0 + met, sum.1 + targets));
    let mut answer = Answer {
        title: "Published measurements beside the predictions".to_owned(),
        headline: format!("rxsim meets {met} of the {targets} targets that the measurements set"),
        certainty: CERTAINTY.to_owned(),
        next: next::measure(),
        ..Answer::default()
    };
    if let [result] = results {
        let mut detail = errors(result);
        answer.title = result.case.title.clone();
        if let Some(own) = result.case.conclusion.clone() {
            answer.next = Next { text: own.advice, commands: Vec::from_iter(own.command) };
            (answer.headline, detail) = (own.headline, own.measured);
            answer.certainty = own.certainty;
            answer.parts.extend(own.explanation.lines().chain([&*summary(result)]).map(Part::text));
        }
        answer.parts.extend(parts(result));
        return headed(answer, detail);
    }
    let line = |result: &Reproduction| format!("{}: {}", result.case.title, summary(result));
    answer.parts.push(Part::List(String::new(), results.iter().map(line).collect()));
    for result @ Reproduction { case, .. } in results {
        answer.parts.push(Part::Section(format!("{} ({})", case.title, case.name)));
        if let Some(own) = &case.conclusion {
            answer.parts.push(Part::Text(format!("{}.", own.headline)));
            answer.parts.extend(own.parts().map(Part::Text));
        }
        answer.parts.extend(parts(result));
    }
    headed(answer, String::new())
}

fn summary(result: &Reproduction) -> String {
    let (met, targets) = result.targets();
    format!("{met} of {targets} targets are met. {}", errors(result))
}

fn errors(result: &Reproduction) -> String {
    let sentence = |(standing, runs)| {
        let error = result.error_pct(&[standing])?;
        Some(format!("Throughput is off by {error:.1}% on average in {runs}."))
    };
    let kinds = [
        (Standing::Fitted, "the fitted runs"),
        (Standing::Predicted, "the runs that nothing was fitted to"),
        (Standing::LeftOut, "runs that are left out of the fit"),
    ];
    Vec::from_iter(kinds.into_iter().filter_map(sentence)).join(" ")
}

fn parts(result @ Reproduction { case, .. }: &Reproduction) -> Vec<Part<'_>> {
    let others = result.rows.iter().filter(|row| !row.is(Metric::Throughput));
    let functions = format!("Functions above {FUNCTION_MIN} cycles a page, summed over threads");
    let mut parts = vec![Part::table(PAIRS, pairs(result.pairs.iter().cloned()))];
    parts.extend(plots::of_mechanism(result));
    parts.extend([Part::text(&case.about), Part::Note(case.citation.clone())]);
    parts.extend(plots::of_points(result));
    parts.extend([
        Part::table("Throughput in Gbit/s", throughput(result)),
        Part::table("Measured and predicted", figures("metric", others)),
        Part::table("Side by side; counts are per second", side_by_side(result)),
        Part::table(&functions, figures("function", result.functions.iter())),
        Part::table(LOSSES, losses(result)),
        Part::table("Findings", findings(&result.findings)),
        Part::List(String::new(), result.findings.iter().filter_map(in_words).collect()),
    ]);
    parts.extend(plots::of_causes(result));
    parts
}

fn basis(row: &&Row) -> &'static str {
    row.measured.map_or("unchecked", |_| row.standing.name())
}

pub fn throughput(result: &Reproduction) -> Grid {
    let left_out = |row: &Row| result.left_out.iter().find(|one| one.point == row.point);
    Table::of(result.rows.iter().filter(|row| row.is(Metric::Throughput)))
        .column("run", |row| row.point.clone())
        .compared("predicted", |row| row)
        .column("basis", basis)
        .column(">left out", |row| or_blank(left_out(row), |one| figure(one, one.predicted)))
        .column(">error", |row| or_blank(left_out(row), error))
        .bottleneck(|row| row)
        .grid
}

fn figures<'a>(what: &str, rows: impl Iterator<Item = &'a Row>) -> Grid {
    Table::of(rows)
        .column("run", |row| row.point.clone())
        .column(what, |row| row.what.clone())
        .compared("predicted", |row| row)
        .column("basis", basis)
        .grid
}

fn side_by_side(Reproduction { case, predictions, .. }: &Reproduction) -> Grid {
    let metrics = Vec::from_iter(case.columns.iter().filter_map(|name| Metric::from_name(name)));
    // Columns of one family share its name, which would otherwise make the table too wide.
    let family = |metric: &Metric| metric.name().split_once('.').map(|(family, _)| family);
    let shared = (metrics.first().and_then(family))
        .filter(|first| metrics.iter().all(|metric| family(metric) == Some(first)));
    let mut table = Table::of(case.points.iter().zip(predictions).filter(|_| !metrics.is_empty()))
        .column(shared.unwrap_or("run"), |(point, _)| point.name.clone())
        .column(">Gbit/s", |(_, prediction)| format!("{:.1}", prediction.throughput_gbps()));
    for &metric in &metrics {
        let name = &metric.name()[shared.map_or(0, |family| family.len() + 1)..];
        table = table.column(&format!(">{name}"), |(_, one)| number(one.mean(metric)));
    }
    table.grid
}

fn losses(Reproduction { losses, .. }: &Reproduction) -> Grid {
    // Adding 0 turns a negative zero into a plain one.
    let gbps = |gbps: f64| format!("{:.2}", (gbps * 100.0).round() / 100.0 + 0.0);
    let mut table = Table::of(losses)
        .column("version", |loss| loss.title.clone())
        .column(">in all", |loss| gbps(loss.total));
    for (at, (name, _)) in losses.iter().take(1).flat_map(|loss| &loss.parts).enumerate() {
        table = table
            .column(&format!(">{name}"), |loss| or_blank(loss.parts.get(at), |part| gbps(part.1)));
    }
    table.grid
}

fn findings(findings: &[Finding]) -> Grid {
    type Show = fn(f64) -> String;
    let figures = findings.iter().filter_map(|finding| {
        let (value, show): (f64, Show) = match finding.predicted {
            Found::Change(value) => (value, |value| format!("{value:+.1}%")),
            Found::Share(value) => (value, |value| format!("{value:.1}%")),
            Found::Value(value) => (value, number),
            Found::Text(_) => return None,
        };
        Some((&finding.claim, show, value, finding.holds))
    });
    Table::of(figures)
        .column("", |(claim, ..)| claim.says.clone())
        .column(">measured", |(claim, show, ..)| or_blank(claim.measured, show))
        .column(">predicted", |(_, show, value, _)| show(*value))
        .column("target", |(claim, show, ..)| match (claim.min.map(show), claim.max.map(show)) {
            (Some(min), Some(max)) => format!("{min} to {max}"),
            (Some(min), None) => format!("at least {min}"),
            (None, max) => or_blank(max, |max| format!("at most {max}")),
        })
        .column("", |(.., holds)| met(*holds))
        .grid
}

/// A finding that is a sentence and not a figure.
fn in_words(Finding { claim, predicted, holds }: &Finding) -> Option<String> {
    let Found::Text(text) = predicted else { return None };
    Some(format!("{} ({}): {text}", claim.says, met(*holds)))
}
