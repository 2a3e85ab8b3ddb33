//! What to try next.

use super::format::shell;
use super::html::Next;
use crate::model::Bottleneck::{self, *};
use crate::scenario::Scenario;
use crate::study::change::{Change, host};
use crate::study::prediction::Prediction;

/// `rxsim VERB` with these arguments, as a shell takes it.
pub fn command(verb: &str, arguments: &[String]) -> String {
    format!("rxsim {verb} {}", shell(arguments))
}

pub fn explain(text: &str, scenario: &Scenario) -> Next {
    Next { text: text.to_owned(), commands: vec![command("explain", &scenario.arguments())] }
}

pub const MEASURE: &str = "sudo rxsim measure --out measured.toml";

/// For a page about the model's errors.
pub fn measure() -> Next {
    Next {
        text: "Measure your own host before you trust a figure for it.".to_owned(),
        commands: vec![MEASURE.to_owned()],
    }
}

/// The command that sets a change beside the scenario as it is.
pub fn compare(text: String, scenario: &Scenario, change: &Change) -> Next {
    let with = vec!["--with".to_owned(), change.assignments().join(",")];
    Next {
        text,
        commands: vec![command("compare", &[scenario.arguments_with_ranges(), with].concat())],
    }
}

pub fn after(prediction: &Prediction) -> Next {
    let (scenario, limit) = (&prediction.scenario(), prediction.limit());
    if let Some(way) = prediction.way_out() {
        return compare(
            "Try the change that leaves it one state.".to_owned(),
            scenario,
            &way.change,
        );
    }
    let named = Vec::from_iter(limit.both().take(if limit.together.is_some() { 2 } else { 1 }));
    let is_a_setting =
        |one: &Bottleneck| matches!(one, RxRing | Memory | CompletionQueue | Clients | TcpWindow);
    let relief = Change::doubling(scenario, &prediction.estimate.means, &named).filter(|change| {
        named.iter().all(is_a_setting) && host::accepts(scenario, &change.scenario)
    });
    if let Some(change) = relief {
        return compare(format!("Try {}.", change.note), scenario, &change);
    }
    let text = match limit.first {
        Stall => "Find the changes that end the stall.",
        Link | OfferedLoad if prediction.estimate.means.drops() > 0.0 => {
            "It drops packets. See what each change does."
        }
        Link | OfferedLoad => "The receiver keeps up. See which changes would save CPU.",
        SoftirqCpu | AppCpu | SharedCpu => "Rank the changes that take work off that core.",
        _ => "Rank the changes that could help.",
    };
    explain(text, scenario)
}
