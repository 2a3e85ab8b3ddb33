//! A summary for a CI job's page or a pull request.

use super::text;
use crate::report::format::{Grid, plain};
use crate::study::sweep::{Summary, Sweep};

/// Text that Markdown shows as it stands. It must not start a line, where digits and `-` matter too.
pub(super) fn escape(text: &str) -> String {
    let text: Vec<char> = plain(text).chars().collect();
    let mut escaped = String::new();
    for (at, &character) in text.iter().enumerate() {
        let (before, after) = (&text[..at], &text[at + 1..]);
        let in_word =
            [before.last(), after.first()].iter().all(|c| c.is_some_and(|c| c.is_alphanumeric()));
        // GitHub makes links of bare addresses.
        let links = character == ':' && after.starts_with(&['/', '/'])
            || character == '.' && before.ends_with(&['w', 'w', 'w']);
        match character {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            // It would notify a user even when escaped, unless something follows it.
            '@' => escaped.push_str("@&#8203;"),
            '_' if in_word => escaped.push(character),
            _ if links || "\\`*_[]|#~$".contains(character) => escaped.extend(['\\', character]),
            _ => escaped.push(character),
        }
    }
    escaped
}

fn table(grid: &Grid) -> String {
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let headings = grid.columns().map(|(text, _)| escape(text)).collect();
    let rules = grid.columns().map(|(_, right)| if right { "--:" } else { "---" }.to_owned());
    let rows = grid.rows.iter().map(|row| row.iter().map(|cell| escape(cell)).collect());
    [headings, rules.collect()].into_iter().chain(rows).map(line).collect::<Vec<_>>().join("\n")
}

fn list(items: &[String]) -> String {
    items.iter().map(|item| format!("- {}", escape(item))).collect::<Vec<_>>().join("\n")
}

pub fn render(sweep: &Sweep, summary: &Summary) -> String {
    let design = &sweep.design;
    let gate = text::gate(summary).map(|gate| format!(": {gate}")).unwrap_or_default();
    let mut blocks = vec![
        format!("## Sweep of {}{gate}", escape(&sweep.name)),
        escape(&format!("{} {}", text::best(design, summary), text::census(summary))),
    ];
    if !sweep.description.is_empty() {
        blocks.push(format!("Scenario: {}", escape(&sweep.description)));
    }
    blocks.extend(text::unmeasured(summary));
    let remarks = [text::reversals(design, summary), text::unknowns(design, summary)].concat();
    blocks.extend(remarks.iter().map(|text| escape(text)));
    for tally in &summary.tallies {
        blocks.push(format!("**Check {}**: {}", escape(&tally.name), text::outcome(tally)));
        blocks.push(list(&text::misses(design, tally)));
    }
    for (heading, items) in
        [("Changed since the baseline", &*text::changes(summary)), ("Warnings", &*summary.warnings)]
    {
        if !items.is_empty() {
            blocks.extend([format!("### {heading}"), list(items)]);
        }
    }
    let (grid, note) = text::table(design, summary);
    blocks.extend(["### Points".to_owned(), note.unwrap_or_default(), table(&grid)]);
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n") + "\n"
}
