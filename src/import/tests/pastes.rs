//! However a fixture is pasted, it gives what the clean file gives.

use serde_json::Value;

use super::{fixture, fixtures, read, refusal};
use crate::import::limits::{LINE_MAX, RECORDS_MAX};

fn each_line(text: &str, change: impl Fn(&str) -> String) -> String {
    text.lines().map(|line| change(line) + "\n").collect()
}

/// As a terminal does it.
fn cut(line: &str, width: usize) -> String {
    let pieces: Vec<_> = line.as_bytes().chunks(width).map(String::from_utf8_lossy).collect();
    pieces.join("\n")
}

/// As a mailer does it.
fn wrap(line: &str, width: usize) -> String {
    let mut lines = vec![String::new()];
    for word in line.split_inclusive(' ') {
        if lines[lines.len() - 1].len() + word.trim_end().len() > width {
            lines.push(String::new());
        }
        lines.last_mut().unwrap().push_str(word);
    }
    lines.iter().map(|line| line.trim_end()).collect::<Vec<_>>().join("\n")
}

fn facts(text: impl AsRef<[u8]>) -> Value {
    let mut result = read(text);
    result["warnings"].take();
    result["warning_codes"].take();
    result
}

#[test]
fn manglings_change_nothing() {
    type Mangling = fn(&str) -> String;
    let manglings: &[(&str, Mangling)] = &[
        ("CRLF", |text| text.replace('\n', "\r\n")),
        ("CR", |text| text.replace('\n', "\r")),
        ("BOM", |text| format!("\u{feff}{text}")),
        ("nested quoting", |text| each_line(text, |line| format!("> >> {line}"))),
        ("bars", |text| each_line(text, |line| format!("|{line}"))),
        ("a patch", |text| each_line(text, |line| format!("+{line}"))),
        ("commented out", |text| each_line(text, |line| format!("# {line}"))),
        ("a post", |text| {
            format!("I see 2 things:\n```console\nme@pc:~$ x\n{text}```\n...\nThanks\n")
        }),
        ("colour", |text| each_line(text, |line| format!("\x1b[1;32m{line}\x1b[m"))),
        ("no-break spaces", |text| text.replace(' ', "\u{a0}")),
        ("Markdown escapes", |text| text.replace('_', "\\_").replace('[', "\\[")),
        ("HTML", |text| text.replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")),
        ("curly quotes", |text| text.replace('"', "”").replace('\'', "’")),
        ("double spacing", |text| text.replace('\n', "\n\n")),
        ("single spaces", |text| {
            each_line(text, |l| l.split_whitespace().collect::<Vec<_>>().join(" "))
        }),
        ("wrapped", |text| each_line(text, |line| wrap(line, 72))),
        ("cut", |text| each_line(text, |line| cut(line, 80))),
    ];
    for (name, text) in fixtures() {
        let clean = facts(text);
        for (how, mangle) in manglings {
            assert_eq!(facts(mangle(text)), clean, "{name}, {how}");
        }
        let units = || "\u{feff}".encode_utf16().chain(text.encode_utf16());
        assert_eq!(facts(units().flat_map(u16::to_le_bytes).collect::<Vec<_>>()), clean, "{name}");
        assert_eq!(facts(units().flat_map(u16::to_be_bytes).collect::<Vec<_>>()), clean, "{name}");
    }
}

#[test]
fn lost_line_breaks_change_nothing() {
    // A bare number is a timestamp only on a line of its own.
    for (name, text) in fixtures().filter(|(_, text)| !text.contains("18000")) {
        assert_eq!(facts(text.replace('\n', " ")), facts(text), "{name}");
    }
    let counters = fixture("ethtool-counters");
    assert_eq!(read(counters.replace('\n', " "))["counters"], read(counters)["counters"]);
}

#[test]
fn formats_do_not_disturb_each_other() {
    let sections = [
        "runs",
        "cpu_use",
        "profiles",
        "perf_stat",
        "syscalls",
        "lock_contention",
        "ftrace",
        "counters",
        "parameters",
        "page_pools",
    ];
    let list = |result: &Value, name: &str| result[name].as_array().cloned().unwrap_or_default();
    let all: Vec<_> = fixtures().map(|(name, text)| (name, text, read(text))).collect();
    for (first, first_text, alone) in &all {
        for (second, second_text, other) in all.iter().filter(|(name, ..)| name != first) {
            let both = read(format!("{first_text}{second_text}"));
            for section in sections {
                let (mut expected, found) = (list(alone, section), list(&both, section));
                expected.extend(list(other, section));
                let same =
                    found.len() == expected.len() && expected.iter().all(|one| found.contains(one));
                assert!(same, "{section} of {first} then {second}: {found:?}");
            }
        }
    }
}

#[test]
fn nothing_to_read_is_refused_with_the_cause() {
    assert!(refusal(" \n").contains("it is empty"));
    assert!(refusal("It took 5 cycles; then 3 more.\n").contains("known format"));
    assert!(refusal("netlink error: no device matches name\n").contains("failed: netlink error"));
    assert!(refusal("# ethtool -c e1\nnetlink error: no\n").contains("`ethtool -c` failed"));
    assert!(refusal(b"PERFILE2h\0\0\0").contains("perf report -i"));
    assert!(refusal(b"\x7fELF\x02\0\0").contains("binary"));
    assert!(refusal(b"net.core.netdev_budget\xa0=\xa0600\n").contains("save the file as UTF-8"));
    assert!(refusal("rx_bytes: 1.2e9\n").contains("cannot read `1.2e9`"));
}

#[test]
fn input_past_a_limit_is_refused() {
    assert!(refusal("x".repeat(LINE_MAX.0 as usize + 1)).contains("line 1 of input is longer"));
    let stacks: String = (0..=RECORDS_MAX).map(|leaf| format!("a;f{leaf} 1\n")).collect();
    assert!(refusal(stacks).contains("distinct symbols"));
}
