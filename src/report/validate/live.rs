//! The answer for the real kernel on real cores.

use super::table::{self, Line, PAIRS, percent, scoreboard};
use super::{headed, plots};
use crate::report::answer::{Answer, Part};
use crate::report::html::Next;
use crate::study::validate::live::{Point, RATIO_WITHIN, SPLITS, Tally, pairs};
use crate::study::validate::{Errors, Standing};

const METHOD: &str = "Linux ran each point in real time on two Zen 3 cores of a virtual machine. The \
    costs come from the profiles of the fitted points, and each point's measured round trip between the cores \
    is an input. The model was corrected with the training points in view, and the held-out ones were set aside \
    before that.";
const UNCHECKED: &str = "The bench has no DMA, DDIO, sleep states or loss, and its system calls and \
    interrupts are nearly free. No Intel CPU was measured.";

pub const LINES: [Line<Tally>; 12] = [
    ("Points", "", |one| one.throughput.count.to_string()),
    ("Throughput: mean error", "5%", |one| percent(one.throughput.mean)),
    ("Its worst error", "15%", |one| percent(one.worst_pct)),
    ("Its mean with zero copy, and with a copy", "", |one| {
        format!("{}, {}", percent(one.zero_copy.mean), percent(one.copy.mean))
    }),
    ("Its mean where the machine was quiet", "", |one| percent(one.quiet.mean)),
    ("The quartiles of the kernel's own runs span", "", |one| percent(one.spread.mean)),
    ("HW GRO over software GRO: within 0.03", "9 in 10", |one| {
        format!("{} of {}", one.ratios_met, one.ratios.count)
    }),
    ("Its median error", "", |one| {
        one.ratios.median.map_or("-".to_owned(), |error| format!("{error:.3}"))
    }),
    ("Losses of over 3%: measured, found, made up", "", |one| {
        format!("{}, {}, {}", one.dragons, one.dragons_found, one.dragons_made_up)
    }),
    ("Pages freed late: mean error", "", |one| points(one.counters[0])),
    ("Hand-offs of the payload lock: mean error", "", |one| points(one.counters[1])),
    ("Pages in order: mean error", "", |one| points(one.counters[2])),
];

fn points(errors: Errors) -> String {
    errors.mean.map_or("-".to_owned(), |error| format!("{error:.1} points"))
}

pub fn answer(points: &[Point]) -> Answer<'_> {
    let held_out = Tally::of(points, Standing::HeldOut);
    let agreement =
        plots::throughputs(points.iter().map(|one| (one.row.standing.name(), &one.row)));
    let parts = vec![
        Part::text(METHOD),
        Part::table(
            "",
            scoreboard(&LINES, &SPLITS.map(|split| (split.name(), Tally::of(points, split)))),
        ),
        Part::plot("live-points", agreement, "Each dot is the median of a point's runs."),
        Part::plot("live-ratios", plots::ratios(points), "Below 1, HW GRO is the slower."),
        Part::OnPage(Box::new(move |page| {
            page.folded(PAIRS, |page| _ = page.table(&table::pairs(pairs(points))));
        })),
    ];
    let detail = format!(
        "On {} held-out points, throughput is off by {} at worst. HW GRO's ratio to software GRO is \
         within {RATIO_WITHIN} of the kernel's at {} of {} pairs.",
        held_out.throughput.count,
        percent(held_out.worst_pct),
        held_out.ratios_met,
        held_out.ratios.count,
    );
    let answer = Answer {
        title: "The model against the real kernel on real cores".to_owned(),
        headline: format!(
            "With costs from eight points, rxsim is {} off the kernel on average",
            percent(held_out.throughput.mean)
        ),
        certainty: UNCHECKED.to_owned(),
        next: Next {
            text: "Run the dragon on your own cores, from a checkout of rxsim.".to_owned(),
            commands: vec![
                "kernel-bench/run bench/dragon --cpu live --vary nic.gro=sw,hw".to_owned(),
            ],
        },
        parts,
        ..Answer::default()
    };
    headed(answer, detail)
}
