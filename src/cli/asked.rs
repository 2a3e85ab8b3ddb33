//! The command as it was typed, for the top of its page.

use std::ffi::OsString;
use std::sync::OnceLock;

use crate::report::format::shell;

/// These do not change an answer, and so must not change its page.
const FLAGS: [&str; 4] = ["--json", "--replace", "--quiet", "-q"];
const OPTIONS: [&str; 3] = ["--out", "--jobs", "-j"];

static COMMAND: OnceLock<String> = OnceLock::new();

pub(super) fn remember(arguments: &[OsString]) {
    let mut kept = vec!["rxsim".to_owned()];
    let mut words = arguments.iter().skip(1).map(|word| word.to_string_lossy().into_owned());
    while let Some(word) = words.next() {
        if OPTIONS.contains(&word.as_str()) {
            words.next();
        } else if !FLAGS.contains(&word.as_str()) && !OPTIONS.iter().any(|it| word.starts_with(it))
        {
            kept.push(word);
        }
    }
    COMMAND.get_or_init(|| shell(&kept));
}

pub(super) fn command() -> &'static str {
    COMMAND.get().map_or("", String::as_str)
}
