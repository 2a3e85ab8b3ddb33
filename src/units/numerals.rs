//! Numbers as spreadsheets and tools write them, with decimal commas or grouped digits.

/// Marks that only ever group digits: spaces of three widths, and the Swiss apostrophes.
const SPACERS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// The mark between the whole and the fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal {
    Point,
    Comma,
}

impl Decimal {
    /// The only mark under which `cell` is a number. `1,234` has none, since it reads both ways.
    pub fn shown_by(cell: &str) -> Option<Self> {
        match (Self::Point.read(cell), Self::Comma.read(cell)) {
            (Some(_), None) => Some(Self::Point),
            (None, Some(_)) => Some(Self::Comma),
            _ => None,
        }
    }

    /// A finite number, with any grouping.
    pub fn read(self, cell: &str) -> Option<f64> {
        let (mark, grouping) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let (whole, fraction) = cell.split_once(mark).unwrap_or((cell, ""));
        let whole = ungroup(whole, &[grouping])?;
        let plain = if fraction.is_empty() { whole } else { format!("{whole}.{fraction}") };
        plain.parse().ok().filter(|number: &f64| number.is_finite())
    }
}

/// Takes `marks` and spacers out of a whole number. `None` if no locale groups digits that way.
pub fn ungroup(whole: &str, marks: &[char]) -> Option<String> {
    let groups: Vec<&str> = whole.split(|c| marks.contains(&c) || SPACERS.contains(&c)).collect();
    let [first, middle @ .., last] = groups.as_slice() else { return Some(whole.to_owned()) };
    let first = first.trim_start_matches('-');
    let has_digits = |group: &str, least: usize| {
        (least..=3).contains(&group.len()) && group.bytes().all(|byte| byte.is_ascii_digit())
    };
    // Indian locales put pairs before the last three digits.
    let is_regular = middle.iter().all(|group| has_digits(group, 2)) && has_digits(last, 3);
    (is_regular && has_digits(first, 1) && !first.starts_with('0')).then(|| groups.concat())
}
