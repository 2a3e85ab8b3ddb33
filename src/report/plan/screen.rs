//! A plan on one screen of a terminal.

use super::text;
use crate::report::format::wrap;
use crate::scenario::Scenario;
use crate::study::plan::Plan;

const WIDTH: usize = 99;
const LABEL_WIDTH: usize = 12;
/// The table shows this many candidates on each side of the chosen one.
const NEIGHBOURS: usize = 3;

/// `text` beside its label, wrapped to the screen.
pub fn entry(label: &str, text: &str) -> String {
    let labels = std::iter::once(label).chain(std::iter::repeat(""));
    (labels.zip(wrap(text, WIDTH - LABEL_WIDTH)))
        .map(|(label, line)| format!("{label:LABEL_WIDTH$}{line}\n"))
        .collect()
}

/// The line that names a scenario.
pub fn title(scenario: &Scenario) -> String {
    let text = match scenario.description() {
        "" => scenario.name().to_owned(),
        description => format!("{}: {description}", scenario.name()),
    };
    wrap(&text, WIDTH).join("\n") + "\n"
}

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
    let bottleneck = format!("{}: {}", prediction.bottleneck.name(), prediction.reason);
    answer += &entry("Bottleneck", &bottleneck);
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
