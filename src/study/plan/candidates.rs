//! The values that are tried for each key.

use super::Wish;
use super::memory::RuleOfThumb;
use crate::error::{Error, Result};
use crate::scenario::{Key, Kind, Scenario, Value, keys};
use crate::study::change::host;
use crate::units::Bytes;

/// The most combinations in one plan.
const COMBINATIONS_MAX: usize = 10_000;
/// Default candidates are thinned out until they make no more combinations than this.
const COMBINATIONS_BY_DEFAULT: usize = 400;
/// Default candidates reach this factor below and above the key's present and default values.
const REACH: f64 = 64.0;
/// The steps to a doubling of a count or a size, and of memory, which is what is paid for.
const BINARY_STEPS: u32 = 8;
const MEMORY_STEPS: u32 = 16;
/// Other quantities take sixteen to a factor of ten. Every second and fourth is a rounder number.
const DECIMAL_STEPS: [u32; 16] = [10, 11, 12, 14, 16, 18, 20, 25, 30, 35, 40, 45, 50, 60, 70, 80];
/// Keys that drivers or the kernel round to a power of two.
const POWERS_OF_TWO: [&Key; 5] = [
    keys::nic::rx_ring,
    keys::nic::rx_buf_len,
    keys::driver::header_size,
    keys::app::cq_entries,
    keys::app::refill_entries,
];

/// A key and its candidates, the most wanted first. There is at least one.
#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    pub key: &'static Key,
    pub values: Vec<Value>,
    /// The default candidates before they were thinned out.
    all: Vec<Value>,
}

impl Axis {
    /// Brings back the candidates that were thinned out, from the one before position `from` up to `to`.
    pub(super) fn refined(&self, from: usize, to: usize) -> Self {
        let (low, high) =
            (from.checked_sub(1).and_then(|at| self.values[at].number()), self.values[to].number());
        let is_kept =
            |one: &&Value| self.values.contains(one) || low < one.number() && one.number() < high;
        Self { values: self.all.iter().filter(is_kept).cloned().collect(), ..self.clone() }
    }
}

/// A candidate, and how many thinnings it outlasts.
type Rung = (Value, u32);

pub(super) fn axes(base: &Scenario, wishes: &[Wish]) -> Result<Vec<Axis>> {
    let mut ladders = Vec::new();
    for (at, (key, values)) in wishes.iter().enumerate() {
        let refuse = |cause: &str| Error::new(format!("cannot minimize {}: {cause}", key.name));
        if key.section() == "run" {
            return Err(refuse("it belongs to the simulation and not to the host"));
        }
        if wishes[..at].iter().any(|(earlier, _)| earlier.name == key.name) {
            return Err(refuse("it is named twice"));
        }
        let ladder = match values {
            Some(values) => in_order(values.iter().map(|one| (one.clone(), u32::MAX)).collect()),
            None => default_ladder(base, key),
        };
        if ladder.is_empty() {
            return Err(refuse(&format!(
                "it has no default candidates; list them, the most wanted first, as {}=A,B",
                key.name
            )));
        }
        ladders.push(ladder);
    }
    let values =
        |ladder: &[Rung]| ladder.iter().map(|(value, _)| value.clone()).collect::<Vec<_>>();
    let all: Vec<_> = ladders.iter().map(|ladder| values(ladder)).collect();
    while combinations(&ladders) > COMBINATIONS_BY_DEFAULT && thin(&mut ladders) {}
    if combinations(&ladders) > COMBINATIONS_MAX {
        return Err(Error::new(format!(
            "the candidates make more combinations than the limit of {COMBINATIONS_MAX}; \
             name fewer keys or values"
        )));
    }
    let each = wishes.iter().zip(&ladders).zip(all);
    Ok(each.map(|(((key, _), ladder), all)| Axis { key, values: values(ladder), all }).collect())
}

fn combinations(ladders: &[Vec<Rung>]) -> usize {
    ladders.iter().map(Vec::len).fold(1, usize::saturating_mul)
}

/// Halves the longest default ladder, sparing the first key's, which decides the answer.
fn thin(ladders: &mut [Vec<Rung>]) -> bool {
    let finest = |ladder: &[Rung]| ladder.iter().map(|rung| rung.1).min().unwrap_or(u32::MAX);
    let longest = (ladders.iter_mut().enumerate())
        .filter(|(_, ladder)| ladder.windows(2).any(|pair| pair[0].1 != pair[1].1))
        .max_by_key(|(at, ladder)| ladder.len() * if *at == 0 { 1 } else { 6 });
    longest.is_some_and(|(_, ladder)| {
        let finest = finest(ladder);
        ladder.retain(|rung| rung.1 > finest);
        true
    })
}

/// Quantities go from small to large. A list with words in it keeps the order that it was given.
fn in_order(mut ladder: Vec<Rung>) -> Vec<Rung> {
    if ladder.iter().all(|rung| rung.0.number().is_some()) {
        let size = |rung: &Rung| rung.0.number().unwrap_or(0.0);
        ladder.sort_by(|a, b| size(a).total_cmp(&size(b)).then(b.1.cmp(&a.1)));
    }
    let mut seen = std::collections::BTreeSet::new();
    ladder.retain(|rung| seen.insert(rung.0.to_string()));
    ladder
}

/// Round values around the present one, without those that a real host would refuse.
fn default_ladder(base: &Scenario, key: &'static Key) -> Vec<Rung> {
    let Some((least, most)) = key.kind.bounds() else { return Vec::new() };
    let (low, high) = span(base, key, &least, &most);
    let steps = match key.kind {
        _ if key == keys::memory::size => binary(MEMORY_STEPS),
        Kind::Count(..) | Kind::Size(..) => binary(BINARY_STEPS),
        _ => decimal(),
    };
    let mut ladder: Vec<Rung> = (steps.into_iter())
        .filter(|&(size, _)| size >= low && size <= high && is_round(key, size))
        .map(|(size, life)| (least.like(size), life))
        .collect();
    let zero = Some(least).filter(|least| least.number() == Some(0.0));
    let present = Some(base.value(key).clone()).filter(|value| value.number().is_some());
    let ring_max = Value::Count(base.settings().driver.ring_max);
    let ring_max = (key == keys::nic::rx_ring).then_some(ring_max);
    ladder.extend([zero, present, ring_max].into_iter().flatten().map(|one| (one, u32::MAX)));
    ladder.retain(|(value, _)| {
        base.with_values(&[(key, value.clone())])
            .is_ok_and(|changed| host::adds_no_doubt(base, &changed))
    });
    in_order(ladder)
}

/// The range of the default candidates, in the key's base unit.
fn span(base: &Scenario, key: &Key, least: &Value, most: &Value) -> (f64, f64) {
    let usual = [Some(base.value(key).clone()), key.parse(key.default).ok()];
    let usual: Vec<f64> =
        usual.iter().flatten().filter_map(Value::number).filter(|size| *size > 0.0).collect();
    let (least, most) = (least.number().unwrap_or(0.0), most.number().unwrap_or(0.0));
    let settings = base.settings();
    if key == keys::nic::cores {
        return (least, (settings.host.cores / settings.nic.count).max(1) as f64);
    }
    // A flow has one queue.
    let most =
        if key == keys::nic::queues { most.min(settings.traffic.flows as f64) } else { most };
    if usual.is_empty() {
        return (least.max(most / 1e9).max(if least == 0.0 { 1e-6 } else { 0.0 }), most);
    }
    let low = usual.iter().copied().fold(f64::MAX, f64::min) / REACH;
    let mut high = usual.iter().copied().fold(0.0, f64::max) * REACH;
    if key == keys::memory::size
        && let Some(rule) = RuleOfThumb::at_line_rate(settings)
    {
        high = high.max(4.0 * rule.total());
    }
    (low.max(least), high.min(most))
}

fn binary(steps: u32) -> Vec<(f64, u32)> {
    let within = |index: u32| 1.0 + f64::from(index % steps) / f64::from(steps);
    let size = |index: u32| within(index) * (1u64 << (index / steps)) as f64;
    (0..steps * 41).map(|index| (size(index), index.trailing_zeros())).collect()
}

fn decimal() -> Vec<(f64, u32)> {
    // Through text, so that 1.1e-5 is the number that a user would type.
    let size = |index: u32| {
        let (digits, exponent) = (DECIMAL_STEPS[index as usize % 16], i64::from(index / 16) - 10);
        format!("{digits}e{exponent}").parse().ok()
    };
    (0..16 * 22).filter_map(|index| Some((size(index)?, index.trailing_zeros()))).collect()
}

fn is_round(key: &Key, size: f64) -> bool {
    match key.kind {
        _ if key == keys::memory::size => size % Bytes::kib(64).0 as f64 == 0.0,
        _ if POWERS_OF_TWO.contains(&key) => size.fract() == 0.0 && (size as u64).is_power_of_two(),
        Kind::Count(..) | Kind::Size(..) => size.fract() == 0.0,
        _ => true,
    }
}
