//! Numbers in a CSV file, which a spreadsheet may have saved with decimal commas or grouping.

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

    /// A finite number, with any grouping in threes.
    pub fn read(self, cell: &str) -> Option<f64> {
        let (mark, grouping) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let (whole, fraction) = cell.split_once(mark).unwrap_or((cell, ""));
        let groups: Vec<&str> = whole.split(|c| c == grouping || SPACERS.contains(&c)).collect();
        if let [first, rest @ ..] = groups.as_slice()
            && !rest.is_empty()
        {
            let first = first.trim_start_matches('-');
            let digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
            let leads = (1..=3).contains(&first.len()) && !first.starts_with('0');
            if !(leads && rest.iter().all(|group| group.len() == 3 && digits(group))) {
                return None;
            }
        }
        let plain = match fraction {
            "" => groups.concat(),
            _ => format!("{}.{fraction}", groups.concat()),
        };
        plain.parse().ok().filter(|number: &f64| number.is_finite())
    }
}
