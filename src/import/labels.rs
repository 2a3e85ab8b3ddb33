//! Takes a host's name or a time off the start of lines, as pdsh, journals and `ts` put them there.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex_lite::Regex;

use super::formats::timestamp::{epoch, time_of_day};

/// Labels that tell two times apart, and not two hosts.
const TIMES: [&str; 6] = ["before", "after", "old", "new", "start", "end"];
const DAY: f64 = 86_400.0;

/// What stood before the line that starts at `offset`.
#[derive(Clone, Debug, Default)]
pub struct Mark {
    pub offset: usize,
    pub seconds: Option<f64>,
    pub host: Option<String>,
}

struct Line<'a> {
    text: &'a str,
    seconds: Option<f64>,
    host: Option<&'a str>,
}

/// The label that a line's first word may be.
pub fn label(word: &str) -> Option<&str> {
    let is_name = |name: &&str| {
        name.len() <= 64
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte))
            && (name.starts_with(char::is_alphabetic) || name.matches('.').count() == 3)
    };
    word.strip_suffix(':').filter(is_name)
}

/// The host in a prompt such as `root@web1:~#` or `[root@web1 ~]#`.
pub fn prompt_host(line: &str) -> Option<&str> {
    let (user, rest) = line[..line.floor_char_boundary(160)].split_once('@')?;
    let (host, rest) = rest.split_at(rest.find([':', ' ', '#', '$', ']'])?);
    let ends = rest.split(' ').take(2).any(|word| word.ends_with(['#', '$', '%']));
    (ends && !user.contains([' ', ':']) && !host.is_empty()).then_some(host)
}

/// The line without its time, and without a journal's host and program.
fn timed(text: &str) -> Option<Line<'_>> {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [
            r"^\[?(?:(?:\d{4}[-/]\d\d[-/](\d\d)[T ]|[A-Z][a-z]{2} +(\d\d?) )?(\d\d:\d\d:\d\d(?:[.,]\d+)?)(?:Z|[-+]\d\d:?\d\d)?|(\d{10}(?:\.\d+)?))\]?:? ",
            r"^([\w.-]+) (?:[\w.@-]+\[\d+\]|kernel): ",
            // sysstat's own rows start with a time too.
            r"^ *(?:[AP]M\b|(?:CPU|IFACE|UID|PID) |\S+/s |(?:\S+ +)?\d+[.,]\d\d +\d+[.,]\d\d\b)",
        ]
        .map(|text| Regex::new(text).expect("a test uses each pattern"))
    });
    let [time, journal, sysstat] = &*PATTERNS;
    let text = text.trim_start();
    let head = &text[..text.floor_char_boundary(60)];
    (head.matches(':').count() >= 2 || head.starts_with(['1', '2', '['])).then_some(())?;
    let found = time.captures(head)?;
    let rest = &text[found[0].len()..];
    let start = &rest[..rest.floor_char_boundary(120)];
    (!start.trim().is_empty() && !sysstat.is_match(start)).then_some(())?;
    let day = found.get(1).or(found.get(2)).and_then(|day| day.as_str().parse().ok());
    let seconds = match found.get(3) {
        Some(time) => day.unwrap_or(0.0) * DAY + time_of_day(time.as_str())?,
        // A bare count of ten digits could be a row's first number.
        None => epoch(&found[4]).filter(|_| rest.contains(':') || rest.contains(['_', 'E']))?,
    };
    let own = journal.captures(start).and_then(|it| Some((it.get(1)?.as_str(), it[0].len())));
    let text = &rest[own.map_or(0, |(_, length)| length)..];
    Some(Line { text, seconds: Some(seconds), host: own.map(|(host, _)| host) })
}

/// The text without times and without these `labels`, and with each host's lines together.
///
/// `None` if it has neither.
pub fn strip(text: &str, labels: &BTreeSet<String>) -> Option<(String, Vec<Mark>)> {
    let mut has_label = false;
    let mut lines = Vec::from_iter(text.lines().map(|text| {
        let mut line = timed(text).unwrap_or(Line { text, seconds: None, host: None });
        if let Some((word, rest)) = line.text.trim_start().split_once(' ')
            && let Some(name) = label(word).filter(|name| labels.contains(*name))
        {
            let host = (!TIMES.contains(&name.to_lowercase().as_str())).then_some(name);
            line = Line { host, ..timed(rest).unwrap_or(Line { text: rest, ..line }) };
            has_label = true;
        }
        line
    }));
    (has_label || lines.iter().any(|line| line.seconds.is_some())).then_some(())?;
    for block in lines.chunk_by_mut(|a, b| a.host.is_some() && b.host.is_some()) {
        let order = BTreeMap::from_iter(block.iter().map(|it| it.host).zip(0..block.len()).rev());
        block.sort_by_key(|line| order[&line.host]);
    }
    let (mut plain, mut marks) = (String::with_capacity(text.len()), Vec::new());
    for Line { text, seconds, host } in lines {
        marks.push(Mark { offset: plain.len(), seconds, host: host.map(str::to_owned) });
        plain.extend([text, "\n"]);
    }
    Some((plain, marks))
}
