//! Checks and targets, such as `throughput_gbps >= 100 and bottleneck != memory`.

mod parse;
#[cfg(test)]
mod tests;

pub use parse::{find_metric, percentage};

use std::cmp::Ordering;
use std::fmt;

use crate::model::{Bottleneck, Metric};
use crate::scenario::{Key, Value};

/// A result that an expression can be asked about.
pub trait Subject {
    fn value(&self, key: &Key) -> &Value;
    /// The mean, and the half-width of its 95% interval.
    fn estimate(&self, metric: Metric) -> (f64, f64);
    /// Whether this limits it, alone or together with another.
    fn is_limited_by(&self, bottleneck: Bottleneck) -> bool;
}

/// Which value of a metric is compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    Mean,
    /// The end of the 95% interval that is worse for the comparison.
    Pessimistic,
    /// The better end.
    Optimistic,
}

/// Comparisons of metrics, keys and `bottleneck` with constants, joined by `and` and `or`.
///
/// `Display` gives the text as it was written.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    text: String,
    root: Node,
}

#[derive(Clone, Debug, PartialEq)]
enum Node {
    All(Vec<Node>),
    Any(Vec<Node>),
    Metric(Metric, Operator, f64),
    Key(&'static Key, Operator, Value),
    Bottleneck(Operator, Bottleneck),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operator {
    Less,
    AtMost,
    Equal,
    Unequal,
    AtLeast,
    Greater,
}

impl Operator {
    /// `order` is `None` for things that differ and have no order, such as `auto` and 512.
    fn accepts(self, order: Option<Ordering>) -> bool {
        match self {
            Self::Less => order.is_some_and(Ordering::is_lt),
            Self::AtMost => order.is_some_and(Ordering::is_le),
            Self::Equal => order.is_some_and(Ordering::is_eq),
            Self::Unequal => !order.is_some_and(Ordering::is_eq),
            Self::AtLeast => order.is_some_and(Ordering::is_ge),
            Self::Greater => order.is_some_and(Ordering::is_gt),
        }
    }
}

impl Expr {
    /// The error says what is wrong, and leaves it to the caller to say where the text came from.
    pub fn parse(text: &str) -> Result<Self, String> {
        let root = parse::parse(text)?;
        Ok(Self { text: text.split_whitespace().collect::<Vec<_>>().join(" "), root })
    }

    pub fn holds(&self, subject: &impl Subject, reading: Reading) -> bool {
        self.shortfall(subject, reading) == 0.0
    }

    /// How far the subject is from meeting it, as a fraction of the thresholds; 0 if it does.
    pub fn shortfall(&self, subject: &impl Subject, reading: Reading) -> f64 {
        self.root.shortfall(subject, reading)
    }

    /// The metrics that it names, each once, in the order written.
    pub fn metrics(&self) -> Vec<Metric> {
        let mut metrics = Vec::new();
        self.root.visit(&mut |leaf| match leaf {
            Node::Metric(metric, ..) if !metrics.contains(metric) => metrics.push(*metric),
            _ => {}
        });
        metrics
    }

    pub fn names_bottleneck(&self) -> bool {
        let mut is_named = false;
        self.root.visit(&mut |leaf| is_named |= matches!(leaf, Node::Bottleneck(..)));
        is_named
    }

    /// Whether it names only keys, so that it can be decided without simulating.
    pub fn is_about_keys(&self) -> bool {
        let mut only_keys = true;
        self.root.visit(&mut |leaf| only_keys &= matches!(leaf, Node::Key(..)));
        only_keys
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl Node {
    fn visit(&self, leaf: &mut impl FnMut(&Self)) {
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().for_each(|part| part.visit(leaf)),
            _ => leaf(self),
        }
    }

    fn shortfall(&self, subject: &impl Subject, reading: Reading) -> f64 {
        let unless = |met: bool| if met { 0.0 } else { 1.0 };
        let of = |part: &Self| part.shortfall(subject, reading);
        match self {
            Self::All(parts) => parts.iter().map(of).sum(),
            Self::Any(parts) => parts.iter().map(of).fold(f64::MAX, f64::min),
            Self::Metric(metric, operator, threshold) => {
                let (mean, ci95) = subject.estimate(*metric);
                let margin = if reading == Reading::Mean { 0.0 } else { ci95.abs() };
                // No metric is negative, so one that was seen above zero is above it on average.
                let least = if mean > 0.0 { f64::MIN_POSITIVE } else { f64::NEG_INFINITY };
                let (low, high) = ((mean - margin).max(least), mean + margin);
                let (nearest, furthest) =
                    (threshold.max(low).min(high), if mean < *threshold { low } else { high });
                let (worst, best) = match operator {
                    Operator::Less | Operator::AtMost => (high, low),
                    Operator::AtLeast | Operator::Greater => (low, high),
                    Operator::Equal => (furthest, nearest),
                    Operator::Unequal => (nearest, furthest),
                };
                let read = if reading == Reading::Optimistic { best } else { worst };
                let scale = if *threshold == 0.0 { 1.0 } else { threshold.abs() };
                let gap = ((read - threshold).abs() / scale).clamp(f64::MIN_POSITIVE, 1e300);
                gap * unless(operator.accepts(read.partial_cmp(threshold)))
            }
            Self::Key(key, operator, constant) => {
                unless(operator.accepts(order(subject.value(key), constant)))
            }
            Self::Bottleneck(operator, named) => {
                unless(operator.accepts(subject.is_limited_by(*named).then_some(Ordering::Equal)))
            }
        }
    }
}

fn order(value: &Value, constant: &Value) -> Option<Ordering> {
    match (value, constant) {
        (Value::Count(value), Value::Count(constant)) => Some(value.cmp(constant)),
        _ if value == constant => Some(Ordering::Equal),
        _ => value.number()?.partial_cmp(&constant.number()?),
    }
}
