//! A ranking's sentences and tables, for the terminal and the page alike.

use crate::model::Metric;
use crate::report::format::{Grid, TENFOLD_PCT, number};
use crate::report::run::has_requests;
use crate::report::words;
use crate::study::change::{Change, Kind};
use crate::study::explain::{Explanation, GROUPS, Goal, Ranked, Verdict};

/// A mean gain of this percentage is worth a longer look, if its interval is what hides it.
const PROMISING_PCT: f64 = 2.0;

fn name_and_note(Ranked { change, .. }: &Ranked) -> String {
    match change.note.as_str() {
        "" => change.name(),
        note => format!("{} ({note})", change.name()),
    }
}

/// The best change of setting, and then any better ones that take a rewrite or kernel work.
pub(super) fn advice(explanation: &Explanation) -> Vec<(&'static str, &Ranked)> {
    let best = |kinds: &[Kind]| {
        let mut gains = explanation.with(Verdict::Gain);
        gains.find(|one| kinds.contains(&one.change.kind) && one.change.is_actionable())
    };
    let easy = best(GROUPS[0]);
    let floor = easy.map_or(f64::MIN, |easy| easy.gain.mean);
    let better = |kinds: &[Kind]| best(kinds).filter(|effect| effect.gain.mean > floor);
    [("First", easy), ("Rewrite", better(GROUPS[1])), ("Kernel work", better(GROUPS[2]))]
        .into_iter()
        .filter_map(|(label, effect)| Some((label, effect?)))
        .collect()
}

/// What stands in place of the first change, if no change of setting helps.
pub(super) fn nothing(explanation: &Explanation) -> Option<&'static str> {
    let helps = explanation.with(Verdict::Gain).any(|one| one.change.kind <= Kind::Application);
    (!helps).then_some(match explanation.goal {
        _ if !explanation.base.can_exist() => {
            "No change that was tried gives a host that can exist."
        }
        _ if !advice(explanation).is_empty() => {
            "It takes more than a setting of the host or the application."
        }
        Goal::Throughput => "No setting that was tried raises throughput beyond the noise.",
        Goal::Cpu => "No setting that was tried saves CPU beyond the noise.",
        Goal::EndStall => "No single setting that was tried ends the stall.",
    })
}

/// The gain and the half-width of its interval: in Gbit/s after a stall, and otherwise in percent.
pub(super) fn gain(explanation: &Explanation, effect: &Ranked) -> (f64, f64) {
    let gain = &effect.gain;
    match in_percent(explanation) {
        true => (gain.percent().unwrap_or(0.0), gain.ci95_pct().unwrap_or(0.0)),
        false => (gain.mean, gain.ci95.unwrap_or(0.0)),
    }
}

fn in_percent(explanation: &Explanation) -> bool {
    explanation.goal != Goal::EndStall
        && explanation.base.estimate.means[explanation.goal.metric()] > 0.0
}

pub(super) fn gain_title(explanation: &Explanation) -> &'static str {
    match explanation.goal {
        Goal::Cpu => "CPU saved (%)",
        _ if in_percent(explanation) => "Gain (%)",
        _ => "Gain (Gbit/s)",
    }
}

/// What a change does, to follow its name.
pub(super) fn outcome(explanation: &Explanation, effect: &Ranked) -> String {
    let (gain, ci95) = gain(explanation, effect);
    let (gbps, limit) = (effect.throughput_gbps, words::limit(effect.bottleneck));
    let outcome = match explanation.goal {
        Goal::Cpu => format!(
            "saves {gain:.1}% ± {ci95:.1}% of the CPU, down to {}% of a core",
            number(effect.cpu_pct)
        ),
        Goal::EndStall => format!("ends the stall, and gives {gbps:.2} Gbit/s, limited by {limit}"),
        Goal::Throughput if in_percent(explanation) && gain < TENFOLD_PCT => {
            format!("gains {gain:.1}% ± {ci95:.1}%, to {gbps:.2} Gbit/s, limited by {limit}")
        }
        Goal::Throughput => format!("gives {gbps:.2} Gbit/s, limited by {limit}"),
    };
    if !has_requests(&explanation.base) {
        return outcome;
    }
    let (before, after) =
        (explanation.base.estimate.means[Metric::LatencyP99], effect.latency_p99_us);
    match (before.is_finite(), after.is_finite()) {
        (true, true) => {
            format!("{outcome}; p99 goes from {} to {} us", number(before), number(after))
        }
        (false, true) => {
            format!("{outcome}; it ends the overload, with a p99 of {} us", number(after))
        }
        (_, false) => format!("{outcome}; the host is overloaded with it"),
    }
}

pub(super) fn summary(explanation: &Explanation, effect: &Ranked) -> String {
    format!("{} {}", explained(&effect.change), outcome(explanation, effect))
}

/// A change with what its keys mean.
pub(super) fn explained(change: &Change) -> String {
    let gists = change.settings.iter().take(2).map(|(key, _)| key.gist());
    let gists = gists.filter(|_| change.symbol.is_none());
    let remarks = gists.chain((!change.note.is_empty()).then(|| change.note.clone()));
    match Vec::from_iter(remarks).join("; ") {
        none if none.is_empty() => change.name(),
        remarks => format!("{} ({remarks})", change.name()),
    }
}

/// `effects` must start with the gains, if it has any, since they are numbered.
pub(super) fn table<'a>(
    explanation: &Explanation,
    effects: impl Iterator<Item = &'a Ranked>,
) -> Grid {
    let gain_title = format!(">{}", gain_title(explanation));
    let serves = has_requests(&explanation.base);
    let mut grid = Grid::new([
        ">Rank",
        &gain_title,
        ">± 95%",
        if serves { ">p99 (us)" } else { ">Gbit/s" },
        ">CPU (%)",
        "bottleneck",
        "kind",
        "change",
    ]);
    for (rank, effect) in (1..).zip(effects) {
        let (gain, ci95) = gain(explanation, effect);
        grid.row([
            match effect.verdict {
                Verdict::Gain => rank.to_string(),
                other => other.name().to_owned(),
            },
            format!("{gain:+.1}"),
            format!("{ci95:.1}"),
            if serves {
                number(effect.latency_p99_us)
            } else {
                format!("{:.2}", effect.throughput_gbps)
            },
            number(effect.cpu_pct),
            effect.bottleneck.name().to_owned(),
            effect.change.kind.name().to_owned(),
            name_and_note(effect),
        ]);
    }
    grid
}

/// How the changes were ranked, and what became of the others.
pub(super) fn method(explanation: &Explanation) -> String {
    let goal = match explanation.goal {
        Goal::Throughput => "Ranked by throughput.",
        Goal::Cpu => {
            "The receiver takes all that can arrive, so changes are ranked by the CPU they save."
        }
        Goal::EndStall => "The changes that end the stall are ranked by their throughput.",
    };
    let [gains, noise, losses, stalls] =
        [Verdict::Gain, Verdict::Noise, Verdict::Loss, Verdict::Stall]
            .map(|verdict| explanation.with(verdict).count());
    let promising = (explanation.with(Verdict::Noise))
        .filter(|effect| effect.gain.percent().is_some_and(|percent| percent >= PROMISING_PCT));
    let doubt = match promising.count() {
        0 => String::new(),
        count => format!(
            " Of those within the noise, {count} gained {PROMISING_PCT}% or more on average; a \
             larger run.duration or run.replications would settle them."
        ),
    };
    let raced = match explanation.effects.iter().filter(|one| one.replications == 1).count() {
        0 => String::new(),
        count => format!(" One run put {count} of them out of contention."),
    };
    format!(
        "{goal} Each of {} changes was simulated by itself, on the base's seeds, so gains do not add up.{raced} \
         Helped: {gains}; within the noise: {noise}; hurt: {losses}; stalled: {stalls}.{doubt}",
        explanation.effects.len()
    )
}
