//! The grammar of an expression. `and` binds tighter than `or`.

use super::{Node, Operator};
use crate::model::{Bottleneck, Metric};
use crate::scenario::{self, HOST, suggest};
use crate::study::range;
use crate::units::{Bytes, Rate, Time};

const LENGTH_MAX: usize = 4096;
const DEPTH_MAX: usize = 32;
const EXAMPLE: &str = "as in `throughput_gbps >= 100`";
/// The longer spellings come first, so that `<=` is not read as `<`.
const OPERATORS: [(&str, Operator); 9] = [
    ("<=", Operator::AtMost),
    (">=", Operator::AtLeast),
    ("==", Operator::Equal),
    ("!=", Operator::Unequal),
    ("≤", Operator::AtMost),
    ("≥", Operator::AtLeast),
    ("<", Operator::Less),
    (">", Operator::Greater),
    ("=", Operator::Equal),
];
const AND: [&str; 2] = ["and", "&&"];
const OR: [&str; 2] = ["or", "||"];

pub fn parse(text: &str) -> Result<Node, String> {
    if text.len() > LENGTH_MAX {
        return Err(format!("the expression is longer than the limit of {LENGTH_MAX} bytes"));
    }
    let mut parser = Parser { rest: text };
    let root = parser.any(0)?;
    match parser.rest.trim() {
        "" => Ok(root),
        rest => Err(format!("expected `and`, `or` or the end, and found `{rest}`")),
    }
}

struct Parser<'a> {
    rest: &'a str,
}

fn in_name(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '.')
}

/// What follows `token` if `text` starts with it, and not with a longer word.
fn after<'a>(text: &'a str, token: &str) -> Option<&'a str> {
    let (head, rest) = text.trim_start().split_at_checked(token.len())?;
    let runs_on = token.ends_with(in_name) && rest.starts_with(in_name);
    (head.eq_ignore_ascii_case(token) && !runs_on).then_some(rest)
}

impl<'a> Parser<'a> {
    fn take(&mut self, spellings: &[&str]) -> bool {
        let rest = spellings.iter().find_map(|token| after(self.rest, token));
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn any(&mut self, depth: usize) -> Result<Node, String> {
        let mut parts = vec![self.all(depth)?];
        while self.take(&OR) {
            parts.push(self.all(depth)?);
        }
        Ok(Node::Any(parts))
    }

    fn all(&mut self, depth: usize) -> Result<Node, String> {
        let mut parts = vec![self.term(depth)?];
        while self.take(&AND) {
            parts.push(self.term(depth)?);
        }
        Ok(Node::All(parts))
    }

    fn term(&mut self, depth: usize) -> Result<Node, String> {
        if !self.take(&["("]) {
            return self.comparison();
        }
        if depth == DEPTH_MAX {
            return Err(format!("parentheses nest deeper than the limit of {DEPTH_MAX}"));
        }
        let inner = self.any(depth + 1)?;
        if self.take(&[")"]) { Ok(inner) } else { Err("a `(` is not closed".to_owned()) }
    }

    fn comparison(&mut self) -> Result<Node, String> {
        let text = self.rest.trim_start();
        let (name, rest) = text.split_at(text.find(|c| !in_name(c)).unwrap_or(text.len()));
        if !name.starts_with(char::is_alphabetic) {
            return Err(format!(
                "a comparison starts with a metric, a key or `bottleneck`, {EXAMPLE}"
            ));
        }
        self.rest = rest;
        let Some(&(_, operator)) = OPERATORS.iter().find(|(token, _)| self.take(&[token])) else {
            // A shell takes an unquoted `>` for itself, and leaves only the name.
            return Err(format!(
                "`{name}` needs one of < <= == != >= > and a value, {EXAMPLE}; \
                 in a shell, put the expression in quotes"
            ));
        };
        match self.constant() {
            "" => Err(format!("the value to compare `{name}` with is missing")),
            constant => resolve(name, operator, constant),
        }
    }

    /// Runs to the next `and`, `or` or `)`, since a quantity may have a space before its unit.
    fn constant(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        for quote in ['"', '\''] {
            if let Some((inner, rest)) = text.strip_prefix(quote).and_then(|t| t.split_once(quote))
            {
                self.rest = rest;
                return inner;
            }
        }
        let joins = |rest| AND.iter().chain(&OR).any(|token| after(rest, token).is_some());
        let end = text.char_indices().find(|&(at, character)| {
            matches!(character, ')' | '&' | '|') || character.is_whitespace() && joins(&text[at..])
        });
        let (constant, rest) = text.split_at(end.map_or(text.len(), |(at, _)| at));
        self.rest = rest;
        constant.trim()
    }
}

fn resolve(name: &str, operator: Operator, constant: &str) -> Result<Node, String> {
    let unordered = || match operator {
        Operator::Equal | Operator::Unequal => Ok(()),
        _ => Err(format!("`{constant}` is not a number, so compare `{name}` with == or !=")),
    };
    let lower = name.to_lowercase();
    if lower == "bottleneck" {
        let named = Bottleneck::from_name(&constant.to_lowercase()).ok_or_else(|| {
            let names = Bottleneck::ALL.map(Bottleneck::name).join(", ");
            format!("`{constant}` is not a bottleneck; they are {names}")
        })?;
        return unordered().map(|()| Node::Bottleneck(operator, named));
    }
    if let Some(metric) = Metric::from_name(&lower) {
        return Ok(Node::Metric(metric, operator, threshold(metric, constant)?));
    }
    if lower == HOST.name {
        return unordered().and(HOST.parse(constant)).map(|name| Node::Key(HOST, operator, name));
    }
    let others = scenario::all_keys().map(|key| key.name).chain(["bottleneck"]);
    let key = scenario::find_key(name).map_err(|_| unknown(&lower, "metric or key", others))?;
    // A threshold may lie outside the key's own bounds, as in `nic.rx_ring > 0`.
    let value = key.parse(constant).or_else(|cause| {
        let wide = range::unbounded(key.kind).and_then(|kind| kind.parse(constant).ok());
        wide.ok_or_else(|| format!("{name}: {cause}"))
    })?;
    if value.number().is_none() {
        unordered()?;
    }
    Ok(Node::Key(key, operator, value))
}

/// A number in the metric's own unit, or a quantity that converts to it.
fn threshold(metric: Metric, text: &str) -> Result<f64, String> {
    let plain = |text: &str| text.trim().replace('_', "").parse::<f64>().ok();
    let scaled = || {
        [('k', 1e3), ('m', 1e6), ('g', 1e9)].into_iter().find_map(|(letter, scale)| {
            Some(plain(text.to_lowercase().strip_suffix(letter)?)? * scale)
        })
    };
    let number = plain(text).or_else(|| match metric.unit() {
        "Gbit/s" => text.parse().map(Rate::gbps).ok(),
        "B" => text.parse().map(|size: Bytes| size.0 as f64).ok(),
        "us" => text.parse().map(Time::micros).ok(),
        "%" => text.strip_suffix('%').and_then(plain),
        _ => scaled(),
    });
    number.filter(|number| number.is_finite()).ok_or_else(|| match metric.unit() {
        "" => format!("`{text}` is not a number"),
        unit => format!("`{text}` is not a number in the unit of {} ({unit})", metric.name()),
    })
}

/// Looks a metric up by name. The error suggests the nearest one.
pub fn find_metric(name: &str) -> Result<Metric, String> {
    let name = name.trim().to_lowercase();
    Metric::from_name(&name).ok_or_else(|| unknown(&name, "metric", std::iter::empty()))
}

/// Reads `2%` as 2. The sign is needed, because a bare 0.05 may mean either 5% or 0.05%.
pub fn percentage(text: &str) -> Result<f64, String> {
    let text = text.trim();
    let number = text.strip_suffix('%').or((text == "0").then_some(text));
    (number.and_then(|number| number.trim().parse().ok()))
        .filter(|percent: &f64| percent.is_finite() && percent.is_sign_positive())
        .ok_or_else(|| "expected a percentage of 0 or more with its sign, as in 2%".to_owned())
}

/// `others` are the names that would do as well as a metric's.
fn unknown(name: &str, kind: &str, others: impl Iterator<Item = &'static str>) -> String {
    match suggest::nearest(name, Metric::ALL.iter().map(|metric| metric.name()).chain(others)) {
        Some(known) => format!("`{name}` is no {kind}; did you mean `{known}`?"),
        None => format!("`{name}` is no {kind}; `rxsim keys` lists them"),
    }
}
