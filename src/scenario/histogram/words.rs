//! The words of a heading or a name, and the unit that they give.

use super::Measure;

pub(super) const LOWS: &str = "low lower lo from min minimum start begin left";
pub(super) const HIGHS: &str = "high upper hi to max maximum end right up le";
const SIZES: &str = "size sizes sz length lengths len";
const TIMES: &str = "time times latency latencies lat duration delay hold service";
/// Words for a value of either measure.
const VALUES: &str = "value values bin bins bucket buckets bound edge range interval request req \
                      response resp message msg packet payload hist histogram dist distribution";
/// `KiloBytes` is one word, and not a word before `Bytes`.
const PREFIXES: &str = "kilo mega giga kibi mebi gibi milli micro nano pico";
/// No heading has more, and a line of a megabyte would take long.
const WORDS_MAX: usize = 32;

/// The words of `size_bytes`, `Size (bytes)` or `sizeBytes`.
pub(super) fn words(heading: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let parts = heading.split(|c: char| !c.is_alphabetic()).filter(|part| !part.is_empty());
    for part in parts.take(WORDS_MAX) {
        let (mut start, mut follows_small) = (0, false);
        for (at, letter) in part.char_indices().take(8 * WORDS_MAX) {
            let word = &part[start..at];
            if follows_small && letter.is_uppercase() && word.len() > 2 && !is_among(word, PREFIXES)
            {
                words.push(word);
                start = at;
            }
            follows_small = letter.is_lowercase();
        }
        words.push(&part[start..]);
    }
    words.extend(heading.contains('%').then_some("%"));
    words
}

pub(super) fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

pub(super) fn says(heading: &str, list: &str) -> bool {
    words(heading).iter().any(|word| is_among(word, list))
}

/// Whether each word is in one of the lists.
pub(super) fn says_only(heading: &str, lists: &[&str]) -> bool {
    words(heading).iter().all(|word| lists.iter().any(|list| is_among(word, list)))
}

/// Whether it has a word such as `size` or `latency`.
pub(super) fn names(heading: &str, measure: Measure) -> bool {
    says(heading, if measure == Measure::Size { SIZES } else { TIMES })
}

pub(super) fn names_a_value(heading: &str) -> bool {
    says(heading, VALUES)
}

/// The unit that a heading such as `time_us` states.
pub(super) fn stated_unit(heading: &str, measure: Measure) -> Option<&str> {
    // `min` is no minute here.
    let is_unit =
        |word: &&str| !is_among(word, LOWS) && measure.amount(&format!("0{word}")).is_ok();
    words(heading).into_iter().rfind(is_unit)
}

/// The unit of a bare number under `heading`. `size_pages` has none.
pub(super) fn unit(heading: &str, measure: Measure) -> Option<&str> {
    let ends_plainly = || {
        words(heading).last().is_some_and(|word| is_among(word, SIZES) || is_among(word, VALUES))
    };
    let is_bytes = || {
        says_only(heading, &[SIZES, VALUES, LOWS, HIGHS])
            || ends_plainly() && !is_about(heading, Measure::Time)
    };
    stated_unit(heading, measure)
        .or_else(|| (measure == Measure::Size && is_bytes()).then_some("B"))
}

pub(super) fn is_about(heading: &str, measure: Measure) -> bool {
    names(heading, measure) || stated_unit(heading, measure).is_some()
}

/// Whether it is about times where sizes are wanted, or the reverse.
pub(super) fn is_foreign(heading: &str, measure: Measure) -> bool {
    let other = if measure == Measure::Size { Measure::Time } else { Measure::Size };
    is_about(heading, other) && !is_about(heading, measure)
}
