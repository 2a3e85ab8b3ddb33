//! What a scenario does not know: its `[uncertain]` table.

use std::collections::BTreeMap;
use std::fmt;

use super::catalog::{lookup, normal_name, position, unknown_key};
use super::costs::{COSTS, Cost, Costs, Op};
use super::kind::quote;
use super::suggest::nearest;
use super::{Key, Value};

const FORMS: &str = "write LOW..HIGH, percentages such as -10%..+25% or ±10%, or `none`";
/// The most percent by which a value may be higher.
const RISE_MAX: f64 = 10_000.0;

const RESPONSE_OPS: [Op; 5] =
    [Op::WriteCall, Op::WriteByte, Op::TxPacket, Op::TxComplete, Op::TxAcked];

/// Costs that are too high or too low together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    All,
    PerByte,
    PerPacket,
    PerSkb,
    PerCall,
    Remote,
    Driver,
    Sender,
    Response,
}

impl Family {
    /// Each of the receiver's costs is in exactly one of these.
    pub const PARTS: [Self; 5] =
        [Self::PerByte, Self::PerPacket, Self::PerSkb, Self::PerCall, Self::Remote];
    const NAMES: [(&str, Self); 9] = [
        ("costs.all", Self::All),
        ("costs.per_byte", Self::PerByte),
        ("costs.per_packet", Self::PerPacket),
        ("costs.per_skb", Self::PerSkb),
        ("costs.per_call", Self::PerCall),
        ("costs.remote", Self::Remote),
        ("costs.driver", Self::Driver),
        ("costs.sender", Self::Sender),
        ("costs.response", Self::Response),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }

    /// Whether it has a cost's `remote` cost, or else its `cycles`.
    pub fn has(self, cost: &Cost, remote: bool) -> bool {
        let part = match cost.unit {
            // A veth pair's sender is the same host, and is measured with it.
            _ if cost.is_senders() && !cost.ops[0].is_veths() => Self::Sender,
            "byte" => Self::PerByte,
            _ if remote => Self::Remote,
            "skb" | "line" => Self::PerSkb,
            "call" => Self::PerCall,
            _ => Self::PerPacket,
        };
        match self {
            Self::All => true,
            Self::Driver => cost.is_drivers(),
            Self::Response => cost.ops.iter().all(|op| RESPONSE_OPS.contains(op)),
            _ => self == part,
        }
    }

    pub fn scale(self, costs: &mut Costs, factor: f64) {
        for (cost, amount) in COSTS.iter().zip(&mut costs.0) {
            amount.cycles.0 *= if self.has(cost, false) { factor } else { 1.0 };
            amount.remote.0 *= if self.has(cost, true) { factor } else { 1.0 };
        }
    }
}

/// A kind of result that may be off for reasons which no key or cost stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Allowance {
    Throughput,
    Cpu,
    Requests,
    Tail,
}

impl Allowance {
    pub const ALL: [Self; 4] = [Self::Throughput, Self::Cpu, Self::Requests, Self::Tail];

    pub fn name(self) -> &'static str {
        ["model.throughput", "model.cpu", "model.requests", "model.latency"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Subject {
    Key(&'static Key),
    Costs(Family),
    Model(Allowance),
}

impl Subject {
    /// What it is, to stand inside a sentence.
    pub fn gist(self) -> String {
        let work = match self {
            Self::Key(key) => return key.gist(),
            Self::Model(_) => return "the model's own error".to_owned(),
            Self::Costs(Family::All) => return "the speed of your CPU".to_owned(),
            Self::Costs(Family::PerByte) => "copying",
            Self::Costs(Family::PerPacket) => "a packet",
            Self::Costs(Family::PerSkb) => "an skb",
            Self::Costs(Family::PerCall) => "a call",
            Self::Costs(Family::Remote) => "data from another core",
            Self::Costs(Family::Driver) => "the driver's work",
            Self::Costs(Family::Sender) => "the sender's work",
            Self::Costs(Family::Response) => "a response",
        };
        format!("the CPU cost of {work}")
    }

    pub fn parse(name: &str) -> Result<Self, String> {
        let normal = normal_name(name);
        if let Some((_, family)) = Family::NAMES.iter().find(|(known, _)| *known == normal) {
            return Ok(Self::Costs(*family));
        }
        if let Some(allowance) = Allowance::ALL.into_iter().find(|one| one.name() == normal) {
            return Ok(Self::Model(allowance));
        }
        let others = Family::NAMES
            .map(|(name, _)| name)
            .into_iter()
            .chain(Allowance::ALL.map(Allowance::name));
        match lookup(&normal) {
            Some((_, key)) if key.section() == "run" => {
                Err(format!("{key} belongs to the simulation, and cannot be uncertain"))
            }
            Some((_, key)) if key.kind.bounds().is_none() => Err(format!(
                "{key} is no quantity, so it has no range; sweep or compare its values"
            )),
            Some((_, key)) => Ok(Self::Key(key)),
            None => Err(match nearest(&normal, others) {
                Some(near) => format!("unknown key {}; did you mean `{near}`?", quote(name)),
                None => unknown_key(name),
            }),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Key(key) => key.name,
            Self::Costs(family) => family.name(),
            Self::Model(allowance) => allowance.name(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Span {
    /// The least and the most that the value can be.
    Bounds(Value, Value),
    /// By how many percent the value is likely to be off, downward and upward.
    Percent(f64, f64),
    Known,
}

impl Span {
    pub fn parse(subject: Subject, text: &str) -> Result<Self, String> {
        let text = text.trim().replace('−', "-");
        let refuse = |cause: &str| format!("{} {cause}", quote(&text));
        let percent = |end: &str| {
            let number = end.trim().strip_suffix('%').and_then(|one| one.trim().parse().ok());
            number.ok_or_else(|| refuse(&format!("is no range; {FORMS}")))
        };
        let around = ["±", "+-", "+/-"].iter().find_map(|sign| text.strip_prefix(sign));
        let (low, high): (f64, f64) = match (around, text.split_once(".."), subject) {
            _ if text.eq_ignore_ascii_case("none") => return Ok(Self::Known),
            (Some(rest), ..) => (-percent(rest)?, percent(rest)?),
            // A third dot could belong to either end.
            (_, Some((_, high)), _) if high.starts_with('.') => {
                return Err(refuse("has three dots; a range has two"));
            }
            (_, Some((low, high)), Subject::Key(key)) if !Self::is_relative(key, low, high) => {
                return Self::bounds(key, low, high);
            }
            (_, Some((low, high)), _) => (percent(low)?, percent(high)?),
            (_, None, _) => return Err(refuse(&format!("is no range; {FORMS}"))),
        };
        if !(low > -100.0 && low <= 0.0 && (0.0..=RISE_MAX).contains(&high)) {
            return Err(refuse(&format!(
                "must run from a fall of under 100% to a rise of up to {RISE_MAX}%, as in -10%..+25%"
            )));
        }
        Ok(Self::Percent(low, high))
    }

    /// A key that is itself a percentage needs a sign to say so.
    fn is_relative(key: &Key, low: &str, high: &str) -> bool {
        let is_signed = [low, high].iter().any(|end| end.trim().starts_with(['-', '+']));
        high.trim().ends_with('%') && (is_signed || !key.name.ends_with("_pct"))
    }

    fn bounds(key: &Key, low: &str, high: &str) -> Result<Self, String> {
        let (low, high) = (key.parse(low)?, key.parse(high)?);
        match (low.number(), high.number()) {
            (Some(first), Some(last)) if first <= last => Ok(Self::Bounds(low, high)),
            (Some(_), Some(_)) => Err(format!("the range runs backward; write {high}..{low}")),
            _ => Err(format!("`{low}..{high}` is no range, because an end is not a number")),
        }
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bounds(low, high) => write!(f, "{low}..{high}"),
            Self::Percent(low, high) => write!(f, "-{}%..+{high}%", low.abs()),
            Self::Known => f.write_str("none"),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Unknown {
    pub subject: Subject,
    pub span: Span,
    /// The file and the line, or the option.
    pub origin: String,
}

impl Unknown {
    pub fn parse(name: &str, text: &str, origin: &str) -> Result<Self, String> {
        let subject = Subject::parse(name)?;
        Ok(Self { subject, span: Span::parse(subject, text)?, origin: origin.to_owned() })
    }

    pub fn bounds(&self, key: &Key) -> bool {
        self.subject.name() == key.name && matches!(self.span, Span::Bounds(..))
    }
}

/// The unknowns of several layers, the weakest first.
#[derive(Clone, Debug, Default)]
pub(super) struct Unknowns(pub Vec<Unknown>);

impl Unknowns {
    /// Bounds speak of the value that stood beside them, so a later value for the key ends them.
    pub fn settle(&mut self, is_set: impl Fn(usize) -> bool) {
        self.0.retain(|one| match (one.subject, &one.span) {
            (Subject::Key(key), Span::Bounds(..)) => !is_set(position(key)),
            _ => true,
        });
    }

    /// The strongest of each subject, by name.
    pub fn strongest(self) -> Vec<Unknown> {
        let by_name = self.0.into_iter().map(|one| (one.subject.name(), one));
        by_name.collect::<BTreeMap<_, _>>().into_values().collect()
    }
}
