//! A plan on one screen of a terminal.

use super::text;
use crate::report::screen::{bottleneck, entry, title};
use crate::study::plan::Plan;

/// The table shows this many candidates on each side of the chosen one.
const NEIGHBOURS: usize = 3;

/// What `rxsim plan` prints.
pub fn screen(plan: &Plan) -> String {
    let (prediction, settings) = (&plan.prediction, text::assignments(&plan.settings()));
    let mut answer = match plan.met {
        true => entry("Answer", &settings),
        false => entry("Answer", "No candidate meets the targets.") + &entry("Nearest", &settings),
    };
    for target in &plan.question.targets {
        answer += &entry("Target", &text::verdict(plan, target));
    }
    answer += &bottleneck(prediction);
    answer += &entry("Candidates", &text::coverage(plan));
    answer.extend(text::larger(plan).map(|larger| entry("Larger", &larger)));

    let line = plan.along(0);
    let at = line.iter().position(|trial| trial.candidate == plan.chosen).unwrap_or(0);
    let near = &line[at.saturating_sub(NEIGHBOURS)..line.len().min(at + NEIGHBOURS + 1)];
    let mut blocks = vec![
        title(&prediction.scenario),
        answer,
        text::trials(plan, near).to_string(),
        text::memory(plan).to_string(),
    ];
    let commands = text::commands(plan);
    if !commands.is_empty() {
        let lines: String = commands.iter().map(|line| format!("  {line}\n")).collect();
        blocks.push(format!("On the host, as root, with the interface's name in DEV:\n{lines}"));
    }
    blocks.join("\n")
}
