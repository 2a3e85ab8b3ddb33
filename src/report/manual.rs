//! Keeps the figures in the manual equal to what `rxsim reproduce` gives.

use std::path::Path;
use std::sync::Mutex;

use super::format::Grid;

const FILES: [&str; 5] = [
    "README.md",
    "docs/accuracy.md",
    "docs/kernel-bench.md",
    "docs/live-bench.md",
    "scenarios/cases/README.md",
];

/// Tables, with the blank lines that part them from their markers.
pub fn markdown(grids: &[Grid]) -> String {
    format!("\n\n{}\n", Vec::from_iter(grids.iter().map(table)).join("\n"))
}

/// Without the project's own targets, which tell a user nothing.
fn table(grid: &Grid) -> String {
    let is_shown = Vec::from_iter(grid.columns().map(|(text, _)| text != "target"));
    let line = |cells: Vec<&str>| {
        let cells = cells.into_iter().zip(&is_shown).filter(|(_, is_shown)| **is_shown);
        format!("| {} |\n", Vec::from_iter(cells.map(|(cell, _)| cell)).join(" | "))
    };
    let headings = line(grid.columns().map(|(text, _)| text).collect());
    let rule = line(grid.columns().map(|(_, right)| if right { "--:" } else { "---" }).collect());
    let rows = grid.rows.iter().map(|row| line(row.iter().map(String::as_str).collect()));
    headings + &rule + &rows.collect::<String>()
}

/// Fails unless the README and the manual have each text wherever its marker stands, as in
/// `<!-- NAME -->TEXT<!-- end -->`. `RXSIM_BLESS=1` puts it there.
pub fn check(figures: &[(&str, String)]) {
    // Several tests write to the same pages.
    static PAGES: Mutex<()> = Mutex::new(());
    let _turn = PAGES.lock();
    let mut unused: Vec<&str> = figures.iter().map(|(name, _)| *name).collect();
    for file in FILES {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
        let published = std::fs::read_to_string(&path).unwrap();
        let mut page = published.clone();
        for (name, text) in figures {
            let marker = format!("<!-- {name} -->");
            let starts =
                Vec::from_iter(page.rmatch_indices(&marker).map(|(at, _)| at + marker.len()));
            for start in starts {
                page.replace_range(
                    start..start + page[start..].find("<!-- end -->").unwrap(),
                    text,
                );
                unused.retain(|other| other != name);
            }
        }
        if std::env::var_os("RXSIM_BLESS").is_some() {
            std::fs::write(&path, &page).unwrap();
        } else {
            let changed = page.lines().zip(published.lines()).find(|(new, old)| new != old);
            assert!(page == published, "{file} is stale from {changed:#?}; see CONTRIBUTING.md");
        }
    }
    assert!(unused.is_empty(), "no page has a marker for {unused:?}");
}
