//! Keeps the accuracy page equal to what the cases give, and holds the model to its targets.
//!
//! A change that moves any published figure fails here until the page is written again, with
//! `RXSIM_BLESS=1`, so that it shows in review. A target that is met can never be blessed away.

use super::{tables, verdict};
use crate::report::manual::{check_sections, markdown};
use crate::study::reproduce::case::{Case, metric, names};
use crate::study::reproduce::{Reproduction, mean_error_pct, reproduce};

/// The targets that are missed, as case and a part of the row. The page explains each.
const KNOWN_MISSES: &[(&str, &str)] = &[
    ("talk", "zcrx-2cpu-hwgro: cycles_per_page"),
    ("talk", "devmem-2cpu-hwgro: libeth_rx_recycle_slow"),
    ("talk", "devmem-1cpu-swgro: gen_pool_alloc_algo_owner"),
    ("payload-dragon", "Batching 512 tokens in the application: release calls"),
];

fn figures(result: &Reproduction) -> String {
    let mut text =
        format!("\n{}.\n\n{}\n\n{}\n\n", result.case.citation, result.case.about, verdict(result));
    for (title, mut grid) in tables::all(result) {
        let rows = grid.rows.len();
        if title.starts_with("Functions") {
            grid.rows.retain(|row| row.concat().contains("MISSED"));
            text += &format!(
                "{title}: {} of {rows} are within 25%. The others:\n\n",
                rows - grid.rows.len()
            );
        } else {
            text += &format!("{title}:\n\n");
        }
        text += &(markdown(&grid) + "\n");
    }
    text + &tables::worded_findings(result)
        .iter()
        .map(|line| format!("{line}\n\n"))
        .collect::<String>()
}

fn misses(result: &Reproduction) -> Vec<String> {
    let figures = result
        .comparisons
        .iter()
        .chain(&result.functions)
        .filter(|one| one.matches() == Some(false));
    let findings = result.findings.iter().filter(|finding| finding.holds == Some(false));
    figures
        .map(|one| format!("{}: {}", one.point, one.what))
        .chain(findings.map(|finding| finding.claim.says.clone()))
        .collect()
}

#[test]
fn the_accuracy_page_is_current_and_no_target_is_newly_missed() {
    let (mut sections, mut missed) = (Vec::new(), Vec::new());
    for name in names() {
        let mut case = Case::load(name).unwrap();
        case.columns.iter().for_each(|column| _ = metric(column).unwrap());
        // No table shows the curves, and they take as long as all the rest.
        case.curves.clear();
        let result = reproduce(case, &[]).unwrap();
        missed.extend(misses(&result).into_iter().map(|miss| (name, miss)));
        if name == "talk" {
            assert!(mean_error_pct(&result.comparisons).unwrap() <= 4.0);
            // The target of 8% is missed, as the page says. This keeps it from getting worse.
            assert!(mean_error_pct(&result.left_out).unwrap() <= 13.0);
        }
        sections.push((name, figures(&result)));
    }
    check_sections("docs/accuracy.md", &sections);
    let missed: Vec<(&str, &str)> =
        missed.iter().map(|(case, miss)| (*case, miss.as_str())).collect();
    assert_eq!(missed, KNOWN_MISSES);
}
