//! Runs the commands that the README and the manual print, follows their links and counts their words.
//!
//! Commands stand in `sh` blocks, and `# exits N` marks one that must fail. A `toml` block whose
//! first line is `# NAME.toml`, or a `csv` one likewise, is a file that the page's commands may use.
//! A block marked `output FROM..UNTIL` is what the command before it printed, from the first line
//! that starts with one word to before the next that starts with the other. `RXSIM_BLESS=1` fills it.

#![cfg(unix)]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The ways in which a page starts the program.
const LAUNCHERS: [&str; 2] = ["rxsim ", "cargo run --release -- "];
/// This test is part of the first, and `scripts/check-install.sh` runs the second.
const RUN_ELSEWHERE: [&str; 2] = ["cargo test", "cargo install --locked --path ."];
const GENERATED: [&str; 4] = ["costs.md", "keys.md", "metrics.md", "warnings.md"];
const WORDS_MAX: usize = 20_000;

/// These are for those who work on rxsim itself, and are no part of the manual.
const BESIDE_THE_CODE: [&str; 5] = [
    "CHANGELOG.md",
    "CONTRIBUTING.md",
    "kernel-bench/README.md",
    "scenarios/cases/README.md",
    "scenarios/drivers/README.md",
];

fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut pages: Vec<_> =
        docs.filter(|path| path.extension().is_some_and(|ending| ending == "md")).collect();
    pages.push(root.join("README.md"));
    pages.sort();
    pages
}

fn excerpt(screen: &str, part: &str) -> String {
    let (from, until) = part.trim().split_once("..").unwrap();
    let starts = |line: &&str, word: &str| line.trim_start().starts_with(word);
    let lines = screen.lines().skip_while(|line| !starts(line, from));
    let lines = lines.take_while(|line| until.is_empty() || !starts(line, until));
    let text = Vec::from_iter(lines).join("\n");
    assert!(!text.is_empty(), "nothing starts with `{from}` in:\n{screen}");
    text.trim_end().to_owned() + "\n"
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
    let (mut commands, mut screen) = (0, String::new());
    let mut pieces = Vec::from_iter(text.split("```").map(str::to_owned));
    for block in pieces.iter_mut().skip(1).step_by(2) {
        let (language, body) = block.split_once('\n').unwrap();
        if let Some(part) = language.strip_prefix("output") {
            *block = format!("{language}\n{}", excerpt(&screen, part));
            continue;
        }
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
            screen = String::from_utf8(output.stdout).unwrap();
            commands += 1;
        }
    }
    let current = pieces.join("```");
    if std::env::var_os("RXSIM_BLESS").is_some() {
        // Other tests fill in the figures of the same page.
        if current != text {
            fs::write(page, current).unwrap();
        }
    } else {
        let changed = current.lines().zip(text.lines()).find(|(new, old)| new != old);
        assert!(current == text, "a screen in {} is stale from {changed:#?}", page.display());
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
    let others = BESIDE_THE_CODE.map(|name| Path::new(env!("CARGO_MANIFEST_DIR")).join(name));
    for page in pages().into_iter().chain(others) {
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
fn the_manual_stays_short() {
    let written = pages().into_iter().filter(|page| !GENERATED.iter().any(|it| page.ends_with(it)));
    let count: usize =
        written.map(|page| fs::read_to_string(page).unwrap().split_whitespace().count()).sum();
    assert!(count < WORDS_MAX, "it has {count} words");
}
