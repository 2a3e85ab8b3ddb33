//! Knows the files of release 0.1, which kept no ledger, by their content and their age.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::time::Duration;

use regex_lite::Regex;

use super::is_plain_file;

const PAGE: &str = "report.html";
const MANIFEST: &str = "sweep.json";
/// How much of each end of a file is looked at.
const GLIMPSE: u64 = 1 << 13;
/// Copying a folder gives its files slightly different times.
const SLACK: Duration = Duration::from_secs(5);

/// Patterns for a file's name, its start and its end.
const SHAPES: [(&str, &str, &str); 8] = [
    (r"report\.html", "<!DOCTYPE html>", r"(</script>|</footer>)</body></html>\n"),
    (r"(result|plan|explain|compare|reproduce|sweep)\.json", r#"\{\n  "version": 1,\n"#, r"\n\}\n"),
    (r"trace\.json", r#"\{[^\n]*"traceEvents""#, r"\]\}\n?"),
    (r"perf-report\.txt", "# ========\n# simulated by rxsim : ", r"(\[[k.]\] [^\n]+|\n#)\n+"),
    (
        r"profile\.folded",
        r"((irq|softirq|ksoftirqd|napi|app);|$)",
        r"(^|(irq|softirq|ksoftirqd|napi|app);[^;\n]+ \d+\n)",
    ),
    (r"summary\.md", "## Sweep of ", r" \|\n"),
    (
        r"junit\.xml",
        r#"<\?xml[^>]*>\n<testsuites name="[^"]*" tests="\d+" failures="\d+" errors="\d+">\n  <testsuite "#,
        r"</testsuites>\n",
    ),
    (
        r"results\.csv",
        r"[^\n]*bottleneck,throughput_gbps,throughput_gbps_ci95,",
        r"(,message|,\d+,(ok|stalled|invalid),[^\r\n]*)\n",
    ),
];

/// The names of the files in `folder` that such a release wrote, and that look unchanged.
pub(super) fn own(folder: &Path) -> Vec<String> {
    let page =
        is_plain_file(&folder.join(PAGE)).then(|| std::fs::read_to_string(folder.join(PAGE)));
    let page =
        page.and_then(Result::ok).filter(|page| page.contains("<footer>Simulated by rxsim "));
    // The page was written last, or else the manifest of a shard.
    let modified =
        |name: &str| folder.join(name).metadata().and_then(|about| about.modified()).ok();
    let Some(finished) = modified(if page.is_some() { PAGE } else { MANIFEST }) else {
        return Vec::new();
    };
    let is_plotted = |name: &str| {
        let path = folder.join(name).with_extension("svg");
        let svg = is_plain_file(&path).then(|| std::fs::read_to_string(path).ok()).flatten();
        page.as_ref()
            .zip(svg)
            .is_some_and(|(page, svg)| svg.starts_with("<svg") && page.contains(&svg))
    };
    let looks_own = |name: &String| match name.rsplit_once('.') {
        Some((_, "svg")) => is_plotted(name),
        Some((_, "png")) => is_plotted(name) && has_ends(&folder.join(name), ".PNG", "IEND.B`."),
        _ if name == PAGE && page.is_none() => false,
        _ => (SHAPES.iter().filter(|(pattern, ..)| matches(&format!("^{pattern}$"), name)))
            .any(|(_, start, end)| has_ends(&folder.join(name), start, end)),
    };
    let entries = folder.read_dir().into_iter().flatten().flatten();
    (entries.filter_map(|entry| entry.file_name().into_string().ok()))
        .filter(|name| is_plain_file(&folder.join(name)))
        .filter(|name| modified(name).is_some_and(|time| time <= finished + SLACK))
        .filter(looks_own)
        .collect()
}

fn matches(pattern: &str, text: &str) -> bool {
    Regex::new(pattern).is_ok_and(|pattern| pattern.is_match(text))
}

fn has_ends(path: &Path, start: &str, end: &str) -> bool {
    let glimpse = |from_end: bool| {
        let (mut file, mut bytes) = (File::open(path).ok()?, Vec::new());
        let offset = if from_end { file.metadata().ok()?.len().saturating_sub(GLIMPSE) } else { 0 };
        file.seek(SeekFrom::Start(offset)).ok()?;
        file.take(GLIMPSE).read_to_end(&mut bytes).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    };
    glimpse(false).is_some_and(|text| matches(&format!("^{start}"), &text))
        && glimpse(true).is_some_and(|text| matches(&format!("{end}$"), &text))
}
