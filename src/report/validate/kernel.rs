//! The answer for the real kernel.

use super::table::{Line, Table, error, or_blank, percent, scoreboard};
use super::{headed, plots};
use crate::model::Metric;
use crate::report::answer::{Answer, Part};
use crate::report::format::{Grid, number, size};
use crate::report::html::Next;
use crate::study::validate::kernel::{Comparison, Point, SPLITS, Tally, knees};
use crate::study::validate::servers::TARGET_PCT;
use crate::study::validate::{Errors, Score, Standing};

const METHOD: &str = "Linux ran each point in virtual time, with real TCP, GRO, page pool, devmem \
    and zcrx. Nothing is fitted to these runs. The model was corrected with the training points in \
    view, and the held-out ones were set aside before that.";
const UNCHECKED: &str = "The bench has one CPU and a virtual NIC. It cannot check CPU costs, \
    locks, caches, the deferred free, or what a real NIC and its driver do.";

pub const LINES: [Line<Tally>; 12] = [
    ("Points: full rate, short of it, stalled, window-limited", "", |one| {
        format!("{}, {}, {}, {}", one.full.count, one.short.count, one.stalls, one.lossless.count)
    }),
    ("Full rate: mean error", "2%", |one| percent(one.full.mean)),
    ("Smallest memory for full rate: series, mean error", "3%", |one| match one.knees_lost {
        0 => format!("{}, {}", one.knee.count, percent(one.knee.mean)),
        lost => format!("{}, {}, and {lost} out of range", one.knee.count, percent(one.knee.mean)),
    }),
    ("The most by which it is too small", "5%", |one| percent(Some(one.knee_short))),
    ("Short of it: mean error, median", "30%, 15%", |one| both(one.short)),
    ("The kernel's seeds there span: mean, median", "", |one| both(one.spread)),
    ("Stalls missed, made up", "", |one| format!("{}, {}", one.stalls_missed, one.stalls_made_up)),
    ("Stalls missed, as a share of stalls", "", |one| percent(one.missed_pct())),
    ("rxsim stops only some flows; the kernel has silent ones", "", |one| {
        format!("{}; {}", one.stopped_flows, one.stopped_flows_confirmed)
    }),
    ("Limited by a window, with no loss: mean, median", "", |one| both(one.lossless)),
    ("Paid CPU near gen_pool's trap: mean, median", "20%", |one| both(one.trap)),
    ("Interrupts with adaptive moderation: mean, median", "", |one| both(one.moderation)),
];

fn both(errors: Errors) -> String {
    format!("{}, {}", percent(errors.mean), percent(errors.median))
}

pub fn answer(result @ Comparison { points, .. }: &Comparison) -> Answer<'_> {
    let held_out = Tally::of(points, Standing::HeldOut);
    let columns = SPLITS.map(|split| (split.name(), Tally::of(points, split)));
    let running = points.iter().filter(|it| !it.predicts_stall && it.row.is(Metric::Throughput));
    let agreement = plots::throughputs(running.map(|one| (one.row.standing.name(), &one.row)));
    let knees = Table::of(knees(points))
        .column("Smallest memory for full rate", |row| row.series.clone())
        .column("split", |row| row.standing.name())
        .column(">measured", |row| or_blank(row.measured, size))
        .column(">predicted", |row| row.predicted.map_or("out of range".to_owned(), size))
        .column(">error", error);
    let parts = vec![
        Part::text(METHOD),
        Part::table("", scoreboard(&LINES, &columns)),
        Part::table("", kinds(points, Standing::HeldOut)),
        Part::plot(
            "kernel-memory",
            plots::against_memory(points),
            "These are training points. A bar is as long as the span of the kernel's seeds.",
        ),
        Part::plot("kernel-points", agreement, "Points at which either stalls are left out."),
        Part::table("", knees.grid),
        Part::table("", servers(result, Standing::HeldOut)),
        Part::table("", servers(result, Standing::Train)),
        Part::OnPage(Box::new(|page| {
            page.folded("Every point, in Gbit/s", |page| _ = page.table(&every_point(points)));
        })),
    ];
    let short = held_out.short.mean.unwrap_or(0.0);
    let detail = format!(
        "On {} held-out points, throughput is off by {} on average at full rate. Short of it, \
             the mean error is {} and the median {}, where the kernel's own seeds span {} on \
             average. Of {} stalls, {} are missed, and {} more are made up.",
        held_out.points,
        percent(held_out.full.mean),
        percent(held_out.short.mean),
        percent(held_out.short.median),
        percent(held_out.spread.mean),
        held_out.stalls,
        held_out.stalls_missed,
        held_out.stalls_made_up
    );
    let answer = Answer {
        title: "The model against the real kernel".to_owned(),
        headline: format!("Short of full rate, rxsim is {short:.0}% off the kernel on average"),
        certainty: UNCHECKED.to_owned(),
        next: Next {
            text: "Run your own scenario on the kernel, from a checkout of rxsim.".to_owned(),
            commands: vec!["kernel-bench/run capacity-mlx5 --cpu unlimited --seeds 1".to_owned()],
        },
        parts,
        ..Answer::default()
    };
    headed(answer, detail)
}

pub fn kinds(points: &[Point], split: Standing) -> Grid {
    Table::of(Tally::by_kind(points, split))
        .column(&format!("Kind of host, {}", split.name()), |(name, _)| *name)
        .column(">at full rate", |(_, one)| percent(one.full.mean))
        .column(">points short of it", |(_, one)| one.short.count)
        .column(">mean, median", |(_, one)| both(one.short))
        .column(">stalls missed", |(_, one)| format!("{} of {}", one.stalls_missed, one.stalls))
        .column(">made up", |(_, one)| one.stalls_made_up)
        .grid
}

pub fn servers(result: &Comparison, split: Standing) -> Grid {
    let scores = (result.servers.iter())
        .map(|(figure, rows)| (figure, Score::of(rows.iter().filter(|row| row.standing == split))));
    let target = format!("{TARGET_PCT}%");
    Table::of(scores)
        .column(&format!("Servers and loss, {}", split.name()), |(figure, _)| figure.name)
        .column(">points", |(_, score)| score.as_is.count)
        .column(">mean error", |(_, score)| percent(score.as_is.mean))
        .column(">median", |(_, score)| percent(score.as_is.median))
        .column(&format!(">within {target}"), |(_, score)| score.met)
        .column(">target", |(figure, _)| if figure.has_target { &target } else { "" })
        .grid
}

fn every_point(points: &[Point]) -> Grid {
    let points = points.iter().filter(|point| point.row.is(Metric::Throughput));
    Table::of(points.map(|point| (&point.kernel, &point.row)))
        .column("point", |(kernel, _)| kernel.id.clone())
        .column("split", |(kernel, _)| kernel.split.name())
        .column("Linux", |(kernel, _)| kernel.kernel.clone())
        .column(">its seeds", |(one, _)| {
            let [mean, min, max] = [one.gbps, one.gbps_min, one.gbps_max].map(number);
            format!("{mean}, from {min} to {max}")
        })
        .column(">stalled", |(kernel, _)| format!("{} of {}", kernel.runs_stalled, kernel.runs))
        .compared("predicted", |(_, row)| row)
        .bottleneck(|(_, row)| row)
        .grid
}
