//! A plan on one screen of a terminal.

use super::text;
use crate::report::format::plain;
use crate::report::range;
use crate::report::screen::{bottleneck, entry, title};
use crate::study::plan::{Plan, Trial};

/// The table shows this many candidates on each side of the chosen one, along the first key.
const NEIGHBOURS: usize = 3;

/// What `rxsim plan` prints.
pub fn screen(plan: &Plan) -> String {
    let (prediction, settings) = (&plan.prediction, text::assignments(&plan.settings()));
    let mut answer = match plan.met {
        true => entry("Answer", &settings),
        false => {
            entry("Answer", &format!("{}.", text::refusal(plan))) + &entry("Nearest", &settings)
        }
    };
    answer.extend(text::verdicts(plan).map(|text| entry("Target", &text)));
    answer.extend(text::robustness(plan).map(|text| entry("", &text)));
    answer += &range::entries(prediction.range.as_ref(), 2);
    answer += &bottleneck(prediction);
    answer.extend(text::margin(plan).map(|text| entry("Margin", &text)));
    answer += &entry("Memory", &text::spending(plan));
    answer += &entry("Candidates", &text::coverage(plan));
    answer.extend(text::larger(plan).map(|larger| entry("Larger", &larger)));

    let near = neighbours(plan);
    let mut blocks =
        vec![title(&prediction.scenario), answer, text::trials(plan, &near).to_string()];
    if near.iter().flat_map(|trial| &trial.finding).any(|finding| finding.ci95().is_none()) {
        blocks.push(entry("Note", text::CUT_SHORT));
    }
    blocks.push(text::memory(plan).to_string());
    let next = text::next(plan);
    let lines: String = next.commands.iter().map(|line| format!("  {}\n", plain(line))).collect();
    blocks.push(entry("Next", &next.text) + &lines);
    blocks.join("\n")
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
