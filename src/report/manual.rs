//! Keeps the figures in the manual equal to what `rxsim reproduce` gives.

use std::path::Path;

use super::format::Grid;

pub fn markdown(grid: &Grid) -> String {
    let line = |cells: Vec<&str>| format!("| {} |\n", cells.join(" | "));
    let headings = line(grid.columns().map(|(text, _)| text).collect());
    let rule = line(grid.columns().map(|(_, right)| if right { "--:" } else { "---" }).collect());
    let rows = grid.rows.iter().map(|row| line(row.iter().map(String::as_str).collect()));
    headings + &rule + &rows.collect::<String>()
}

/// Fails unless `file` has each text between its case's markers. `RXSIM_BLESS=1` puts it there.
pub fn check_sections(file: &str, sections: &[(&str, String)]) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
    let published = std::fs::read_to_string(&path).unwrap();
    let mut page = published.clone();
    for (case, text) in sections {
        let marker = format!("<!-- rxsim reproduce {case} -->\n");
        let start =
            page.find(&marker).unwrap_or_else(|| panic!("{file} lacks {marker}")) + marker.len();
        let end = start + page[start..].find("<!-- end -->").unwrap();
        page.replace_range(start..end, text);
    }
    if std::env::var_os("RXSIM_BLESS").is_some() {
        std::fs::write(&path, &page).unwrap();
    } else {
        let changed = page.lines().zip(published.lines()).find(|(new, old)| new != old);
        assert!(page == published, "{file} is stale from {changed:#?}; see docs/architecture.md");
    }
}
