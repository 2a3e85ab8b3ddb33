//! Holds the model to the kernel's held-out points, and the manual to the errors there.

use super::tables;
use crate::report::manual::{check, markdown, percent};
use crate::study::kernel::servers::{self, FIGURES, Served, TARGET_PCT};
use crate::study::kernel::{Recorded, Score, Split, compare, load};

#[test]
fn the_record_is_large_and_mostly_short_of_full_rate() {
    let recorded = load().unwrap();
    let count = |test: fn(&Recorded) -> bool| recorded.iter().filter(|&one| test(one)).count();
    assert!(count(|one| one.group == "random") >= 500);
    assert!(2 * count(|one| one.gbps < 0.98 * one.full_rate_gbps) >= recorded.len());
    assert!(10 * count(|one| one.split == Split::HeldOut) >= 3 * recorded.len());
    recorded.iter().for_each(|one| _ = one.scenario().unwrap());
}

#[test]
fn the_held_out_errors_are_those_published_and_grow_no_worse() {
    let mut recorded = load().unwrap();
    recorded.retain(|one| one.split == Split::HeldOut);
    let points = compare(recorded, &[], || ()).unwrap();
    let score = Score::of(&points, Split::HeldOut);
    check(&[
        ("kernel", markdown(&[tables::scores(&points, &[Split::HeldOut])])),
        ("kernel.points", score.points.to_string()),
        ("kernel.full", percent(score.full.mean)),
        ("kernel.short", percent(score.short.mean)),
        ("kernel.short_median", percent(score.short.median)),
        ("kernel.seeds", percent(score.spread.mean)),
        ("kernel.memory", percent(score.knee.mean)),
        ("kernel.stalls", percent(score.stall_error_pct())),
    ]);

    assert!(score.short.mean <= 25.0 && score.short.median <= 12.0, "{score:?}");
    // These three miss their targets of 2%, 5% and 4%, as the page says.
    assert!(score.full.mean <= 4.1, "{score:?}");
    assert!(score.knee.mean <= 5.1 && score.knees_lost == 0, "{score:?}");
    assert!(score.stall_error_pct() <= 4.3, "{score:?}");
}

#[test]
fn servers_and_loss_are_within_their_target_of_the_kernel() {
    let mut recorded = Served::load().unwrap();
    recorded.retain(|one| one.split == Split::HeldOut);
    let points = servers::compare(recorded, &[], || ()).unwrap();
    let targets = FIGURES.iter().filter(|figure| figure.has_target);
    let worst =
        targets.map(|figure| figure.score(&points, Split::HeldOut).0.mean).fold(0.0, f64::max);
    let table = markdown(&[tables::servers(&points, Split::HeldOut)]);
    check(&[("servers", table), ("servers.worst", percent(worst))]);
    for figure in FIGURES.iter().filter(|figure| figure.has_target) {
        let (errors, _) = figure.score(&points, Split::HeldOut);
        assert!(errors.count >= 5 && errors.mean <= TARGET_PCT, "{}: {errors:?}", figure.name);
    }
}
