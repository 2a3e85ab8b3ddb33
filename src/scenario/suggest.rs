//! Guessing which name was meant.

/// The candidate that `typed` is most likely a slip for, if any is close.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Nothing this long is a slip, and comparing it would take a while.
    if typed.is_empty() || typed.len() > 200 {
        return None;
    }
    let typed = typed.to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| (strsim::osa_distance(&typed, candidate), candidate))
        .filter(|(edits, candidate)| {
            let shorter = typed.len().min(candidate.len());
            let part = shorter >= 3 && (candidate.contains(&typed) || typed.contains(candidate));
            part || *edits <= shorter.div_ceil(3).min(4)
        })
        .min_by_key(|(edits, _)| *edits)
        .map(|(_, candidate)| candidate)
}
