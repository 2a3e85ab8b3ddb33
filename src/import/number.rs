//! Numbers as tools print them in any locale. None is negative, infinite or NaN.

pub fn is_digits(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit())
}

/// A whole number, whose thousands may be set off by commas.
pub fn integer(word: &str) -> Option<u64> {
    grouped(word, &[','])
}

/// A whole number whose digits may be grouped by any of `marks`.
pub fn grouped(word: &str, marks: &[char]) -> Option<u64> {
    if word.len() > 32 || !word.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    if is_digits(word) {
        return word.parse().ok();
    }
    let groups: Vec<&str> = word.split(marks).collect();
    // Indian locales put pairs before the last three digits.
    let regular = groups.iter().all(|group| is_digits(group) && group.len() <= 3)
        && groups[1..].iter().all(|group| group.len() >= 2)
        && groups.last()?.len() == 3;
    regular.then(|| groups.concat().parse().ok())?
}

/// A number with a decimal point or comma.
pub fn fraction(word: &str) -> Option<f64> {
    if word.len() > 32 || !word.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let (whole, part) = word.rsplit_once(['.', ','])?;
    let marks = if word.as_bytes()[whole.len()] == b'.' { [',', '\''] } else { ['.', '\''] };
    let whole = grouped(whole, &marks)?;
    is_digits(part).then(|| format!("{whole}.{part}").parse().ok())?
}

/// A number that may have a fraction.
pub fn decimal(word: &str) -> Option<f64> {
    if is_digits(word) { integer(word).map(|whole| whole as f64) } else { fraction(word) }
}

pub fn percent(word: &str) -> Option<f64> {
    decimal(word.strip_suffix('%')?)
}

/// Drops the noise that sums of decimal fractions gather.
pub fn tidy(value: f64) -> f64 {
    (value * 1e9).round() / 1e9 + 0.0
}

/// `None` when the quotient is undefined.
pub fn ratio(above: f64, below: f64) -> Option<f64> {
    Some(above / below).filter(|ratio| ratio.is_finite())
}
