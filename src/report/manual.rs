//! Keeps the figures in the manual equal to what `rxsim reproduce` gives.

use std::path::Path;
use std::sync::Mutex;

use super::format::Grid;

/// Tables, with the blank lines that part them from their markers.
pub fn markdown(grids: &[Grid]) -> String {
    format!("\n\n{}\n", Vec::from_iter(grids.iter().map(table)).join("\n"))
}

fn table(grid: &Grid) -> String {
    let line = |cells: Vec<&str>| format!("| {} |\n", cells.join(" | "));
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
    for file in ["README.md", "docs/accuracy.md", "docs/kernel-bench.md", "docs/live-bench.md"] {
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
            assert!(
                page == published,
                "{file} is stale from {changed:#?}; see docs/architecture.md"
            );
        }
    }
    assert!(unused.is_empty(), "no page has a marker for {unused:?}");
}
