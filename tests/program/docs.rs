//! Runs the commands that the README and the manual print, follows their links and counts their words.
//!
//! Commands stand in `sh` blocks, and `# exits N` marks one that must fail. A `toml` block whose
//! first line is `# NAME.toml`, or a `csv` one likewise, is a file that the page's commands may use.

#![cfg(unix)]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The ways in which a page starts the program.
const LAUNCHERS: [&str; 2] = ["rxsim ", "cargo run --release -- "];
/// This test is part of the first, and `scripts/check-install.sh` runs the second.
const RUN_ELSEWHERE: [&str; 2] = ["cargo test", "cargo install --locked --path ."];
const PROSE_WORDS_MAX: usize = 13_000;

fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut pages: Vec<_> =
        docs.filter(|path| path.extension().is_some_and(|ending| ending == "md")).collect();
    pages.push(root.join("README.md"));
    pages.sort();
    pages
}

/// Returns how many commands the page has.
fn follow(page: &Path) -> usize {
    let folder = tempfile::tempdir().unwrap();
    // Some pages take a fixture as their example input.
    std::os::unix::fs::symlink(
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests"),
        folder.path().join("tests"),
    )
    .unwrap();
    let text = fs::read_to_string(page).unwrap();
    let mut commands = 0;
    for (language, body) in
        text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
    {
        let file = body
            .lines()
            .next()
            .and_then(|line| line.strip_prefix("# "))
            .filter(|name| name.ends_with(&format!(".{language}")));
        if let ("toml" | "csv", Some(name)) = (language, file) {
            fs::write(folder.path().join(name), body).unwrap();
        }
        for line in body.lines().filter(|line| language == "sh" && !RUN_ELSEWHERE.contains(line)) {
            let arguments = LAUNCHERS.iter().find_map(|launcher| line.strip_prefix(launcher));
            let script = arguments.map_or(line.to_owned(), |rest| format!("\"$0\" {rest}"));
            let expected =
                line.rsplit_once("# exits ").map_or(0, |(_, code)| code.trim().parse().unwrap());
            let output = Command::new("sh")
                .args(["-c", &script, env!("CARGO_BIN_EXE_rxsim")])
                .current_dir(folder.path())
                .output()
                .unwrap();
            let errors = String::from_utf8_lossy(&output.stderr);
            assert_eq!(
                output.status.code(),
                Some(expected),
                "{}: {line}\n{errors}",
                page.display()
            );
            commands += 1;
        }
    }
    commands
}

#[test]
fn the_printed_commands_work() {
    let commands: usize = pages().iter().map(|page| follow(page)).sum();
    assert!(commands >= 20, "only {commands} commands were found");
}

#[test]
fn links_lead_to_files_and_headings() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for target in targets.filter(|target| !target.contains("://")) {
            let (file, part) = target.split_once('#').unwrap_or((target, ""));
            let path = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let exists =
                path.exists() && (part.is_empty() || anchors(&path).iter().any(|one| one == part));
            assert!(exists, "{} links to {target}", page.display());
        }
    }
}

fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    fs::read_to_string(page)
        .unwrap()
        .lines()
        .filter(|line| line.starts_with('#'))
        .map(anchor)
        .collect()
}

#[test]
fn the_manuals_prose_stays_short() {
    let words = |page: &PathBuf| {
        let text = fs::read_to_string(page).unwrap();
        let lines = text.split("```").step_by(2).flat_map(str::lines);
        lines.filter(|line| !line.starts_with('|')).flat_map(str::split_whitespace).count()
    };
    let count: usize = pages().iter().filter(|page| !page.ends_with("README.md")).map(words).sum();
    assert!(count < PROSE_WORDS_MAX, "{count} words stand outside tables and code");
}
