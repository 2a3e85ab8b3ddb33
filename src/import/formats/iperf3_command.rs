//! iperf3's command line, which alone tells how a run was set up if its output is plain text.

use super::prompt::is_program;
use crate::import::clean::excerpt;
use crate::import::cursor::Cursor;
use crate::import::facts::Run;
use crate::import::sheet::Sheet;
use crate::warning::WarningCode;

/// What TCP's timestamps take of an MSS that was asked for.
pub const TIMESTAMPS: u64 = 12;
/// The letters of the options that take a value.
const WITH_VALUE: &str = "cpfiIFABbtnklPwCMSLOTX";
const LONG: [(&str, char); 10] = [
    ("client", 'c'),
    ("bitrate", 'b'),
    ("bandwidth", 'b'),
    ("fq-rate", 'b'),
    ("length", 'l'),
    ("parallel", 'P'),
    ("window", 'w'),
    ("congestion", 'C'),
    ("set-mss", 'M'),
    ("title", 'T'),
];

/// Reads a client's command into the fields of the run that it starts.
pub fn read(at: &mut Cursor, sheet: &mut Sheet) -> Option<Run> {
    at.take_if(|word| is_program(word, "iperf3"))?;
    let mut run = at.word().starts_with('-').then(Run::default)?;
    while let Some(option) = at.take(|word| word.strip_prefix('-').filter(|rest| !rest.is_empty()))
    {
        let (letter, joined) = match option.strip_prefix('-') {
            Some(long) => {
                let (name, joined) = long.split_once('=').unwrap_or((long, ""));
                if name == "skip-rx-copy" {
                    skips_copy(sheet);
                }
                (LONG.iter().find(|(known, _)| *known == name).map(|(_, letter)| *letter), joined)
            }
            None => match option.find(|c| WITH_VALUE.contains(c)) {
                Some(index) => (option[index..].chars().next(), &option[index + 1..]),
                None => (None, ""),
            },
        };
        let is_value = |word: &str| !word.starts_with(['-', '[']);
        let value = match joined {
            "" if !at.starts_line() => at.take_if(is_value).unwrap_or(""),
            joined => joined,
        };
        let text = value.trim_matches(['"', '\'', ';', '&']);
        let size = || scaled(text, 1024.0).map(|size| size as u64);
        match letter {
            Some('b') => {
                let rate = text.split('/').next().and_then(|rate| scaled(rate, 1000.0));
                run.paced_bits_per_second = least(run.paced_bits_per_second, rate);
            }
            Some('l') => run.read_size = size(),
            Some('P') => run.streams = size(),
            Some('w') => run.socket_buffer = size().map(|size| size.saturating_mul(2)),
            Some('M') => run.mss = size().and_then(|mss| mss.checked_sub(TIMESTAMPS)),
            Some('C') => run.congestion = Some(excerpt(text)),
            Some('T') => run.title = Some(excerpt(text)),
            _ => {}
        }
    }
    Some(run)
}

pub fn skips_copy(sheet: &mut Sheet) {
    sheet.warnings.add(
        WarningCode::InputUnused,
        "iperf3's --skip-rx-copy is not used; costs.copy_to_iter=0 leaves the copy out",
    );
}

pub fn least(one: Option<f64>, other: Option<f64>) -> Option<f64> {
    one.into_iter().chain(other).reduce(f64::min)
}

/// `2.5G`, if it is above zero.
fn scaled(text: &str, step: f64) -> Option<f64> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let prefix = text[digits.len()..].chars().next().map(|c| c.to_ascii_uppercase());
    let power = prefix.and_then(|prefix| "KMGT".find(prefix)).map_or(0, |index| index + 1);
    let number = digits.parse::<f64>().ok()? * step.powi(power as i32);
    (number > 0.0 && number < 1e18).then_some(number)
}
