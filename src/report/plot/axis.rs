//! An axis, and the range and ticks that it takes for some data.

/// Larger values are drawn as this, so that no difference of two overflows.
const VALUE_MAX: f64 = 1e300;

/// What the caller says about an axis. Its range comes from the data.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Axis {
    /// With its unit, as in `Throughput (Gbit/s)`.
    pub title: String,
    /// Values of 0 or less are left out of a logarithmic axis.
    pub log: bool,
    /// Whether a linear axis includes 0.
    pub zero: bool,
    /// Ticks with their labels, such as `64MiB`. If there are none, round numbers are used.
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    pub fn linear(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    pub fn from_zero(title: impl Into<String>) -> Self {
        Self { zero: true, ..Self::linear(title) }
    }

    pub fn log(title: impl Into<String>) -> Self {
        Self { log: true, ..Self::linear(title) }
    }

    pub fn with_ticks(self, ticks: impl IntoIterator<Item = (f64, String)>) -> Self {
        Self { ticks: ticks.into_iter().collect(), ..self }
    }

    pub(super) fn accepts(&self, value: f64) -> bool {
        value.is_finite() && (!self.log || value > 0.0)
    }

    /// A value and the ends of its error band. On an axis from zero, the band does not cross zero.
    pub(super) fn band(&self, value: f64, error: f64) -> [f64; 3] {
        [value, value - error, value + error].map(|end| match self.zero {
            true if value >= 0.0 => end.max(0.0),
            true => end.min(0.0),
            false => end,
        })
    }

    /// A scale that covers `values`, with `padding` of their range to spare at each end.
    pub(super) fn scale(&self, values: impl IntoIterator<Item = f64>, padding: f64) -> Scale {
        let ticks = self.ticks.iter().filter(|(value, _)| self.accepts(*value));
        let (low, high) = values
            .into_iter()
            .chain(ticks.clone().map(|(value, _)| *value))
            .chain(self.zero.then_some(0.0))
            .filter(|&value| self.accepts(value))
            .map(|value| straighten(value, self.log))
            .fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
        let size = low.abs().max(high.abs());
        let (low, high) = if low > high || size < 1.0 / VALUE_MAX {
            (0.0, 1.0)
        } else if high - low <= size * 1e-9 {
            (low - size * 0.1, high + size * 0.1)
        } else {
            let spare = (high - low) * padding;
            let grounded = |end: f64| self.zero && !self.log && end == 0.0;
            (
                if grounded(low) { low } else { low - spare },
                if grounded(high) { high } else { high + spare },
            )
        };
        let mut ticks: Vec<(f64, String)> = ticks.cloned().collect();
        ticks.sort_by(|a, b| a.0.total_cmp(&b.0));
        if ticks.is_empty() {
            ticks = if self.log { log_ticks(low, high) } else { round_ticks(low, high) };
        }
        Scale { title: self.title.clone(), log: self.log, low, high, ticks }
    }
}

/// An axis fitted to its data.
#[derive(Clone, Debug)]
pub(super) struct Scale {
    pub title: String,
    log: bool,
    /// The ends, as logarithms if `log`.
    low: f64,
    high: f64,
    /// In rising order.
    pub ticks: Vec<(f64, String)>,
}

impl Scale {
    /// How far along the axis `value` is, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        let share = (straighten(value, self.log) - self.low) / (self.high - self.low);
        if share > 0.0 { share.min(1.0) } else { 0.0 }
    }
}

fn straighten(value: f64, log: bool) -> f64 {
    let value = value.clamp(-VALUE_MAX, VALUE_MAX);
    if log { value.max(1.0 / VALUE_MAX).log10() } else { value }
}

/// Multiples of 1, 2 or 5 times a power of ten, all written in one unit.
fn round_ticks(low: f64, high: f64) -> Vec<(f64, String)> {
    let rough = (high - low) / 8.0;
    let power = 10f64.powf(rough.log10().floor());
    let step = power * [1.0, 2.0, 5.0].into_iter().find(|one| one * power >= rough).unwrap_or(10.0);
    let size = low.abs().max(high.abs());
    let (unit, suffix) = [(1e9, 1e9, "G"), (1e6, 1e6, "M"), (1e4, 1e3, "k")]
        .into_iter()
        .find(|(least, ..)| size >= *least)
        .map_or((1.0, ""), |(_, unit, suffix)| (unit, suffix));
    let decimals = (-(step / unit).log10() - 1e-9).ceil().max(0.0) as usize;
    let label = |value: f64| match value {
        0.0 => "0".to_owned(),
        _ if !(1e-4..1e13).contains(&size) => format!("{value:.2e}"),
        _ => format!("{:.decimals$}{suffix}", value / unit),
    };
    (0..10)
        .map(|index| ((low / step - 1e-9).ceil() + f64::from(index)) * step)
        .filter(|value| *value <= high + step * 1e-9)
        .map(|value| (value, label(value)))
        .collect()
}

/// Ticks between two logarithms: powers of ten, with 2 and 5 between them if there is room.
fn log_ticks(low: f64, high: f64) -> Vec<(f64, String)> {
    if high - low < 1.0 {
        return round_ticks(10f64.powf(low), 10f64.powf(high));
    }
    let multiples: &[f64] = if high - low <= 3.0 { &[1.0, 2.0, 5.0] } else { &[1.0] };
    (low.floor() as i32..=high.ceil() as i32)
        .step_by(((high - low) / 8.0).ceil() as usize)
        .flat_map(|power| multiples.iter().map(move |multiple| multiple * 10f64.powi(power)))
        .filter(|value| (low..=high).contains(&value.log10()))
        .map(|value| (value, one_digit(value)))
        .collect()
}

/// Writes a value that has one significant digit.
fn one_digit(value: f64) -> String {
    match value {
        1e-4..1.0 => format!("{value:.4}").trim_end_matches('0').to_owned(),
        1.0..1e3 => format!("{value:.0}"),
        1e3..1e6 => format!("{:.0}k", value / 1e3),
        1e6..1e9 => format!("{:.0}M", value / 1e6),
        1e9..1e12 => format!("{:.0}G", value / 1e9),
        _ => format!("{value:.0e}"),
    }
}
