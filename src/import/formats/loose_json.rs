//! JSON as it is pasted: with Python's quotes, wrapped strings, or cut off.
//!
//! Reading stops at the first thing that does not fit and gives what came before. What follows is
//! then read as fragments, so the readers of JSON know objects by their keys and not their place.

use serde_json::{Map, Value};

use crate::import::scan::LOOKAHEAD;

pub type Object = Map<String, Value>;

/// The key that marks an object whose end was not seen. Cleaned text cannot hold it.
const CUT: &str = "\0";
const DEPTH_MAX: usize = 32;
const STRING_MAX: usize = 4096;
/// After this much, a list is left between two items, which bounds memory.
const PAUSE_AFTER: usize = LOOKAHEAD / 2;

pub fn is_cut(object: &Object) -> bool {
    object.contains_key(CUT)
}

pub struct Document {
    pub value: Value,
    /// Bytes of the text that it took.
    pub length: usize,
    /// Whether it broke off.
    pub cut: bool,
}

/// Reads an object, a list of objects, or `"key": value` pairs with no braces around them.
pub fn parse(text: &str) -> Option<Document> {
    let mut parser = Parser { text, at: 0, stopped: false, cut: false };
    text.starts_with(['{', '[', '"', '\'']).then_some(())?;
    let mut openers = 0;
    while openers < 3 && matches!(parser.peek(), Some(b'{' | b'[')) {
        parser.at += 1;
        openers += 1;
    }
    parser.key()?;
    parser.at = 0;
    let value = if openers == 0 { parser.members(0) } else { parser.value(0)? };
    Some(Document { value, length: parser.at, cut: parser.cut })
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    stopped: bool,
    cut: bool,
}

impl Parser<'_> {
    /// The next byte that matters. Commas do not, and nor do quoting marks within a line.
    fn peek(&mut self) -> Option<u8> {
        let bytes = self.text.as_bytes();
        while matches!(bytes.get(self.at), Some(b' ' | b'\n' | b',' | b'>' | b'|')) {
            self.at += 1;
        }
        bytes.get(self.at).copied().filter(|_| !self.stopped && self.at < LOOKAHEAD)
    }

    fn break_off(&mut self) {
        self.cut |= !self.stopped;
        self.stopped = true;
    }

    fn value(&mut self, depth: usize) -> Option<Value> {
        match self.peek().filter(|_| depth < DEPTH_MAX)? {
            b'{' => {
                self.at += 1;
                Some(self.members(depth))
            }
            b'[' => {
                self.at += 1;
                Some(self.items(depth))
            }
            b'"' | b'\'' => self.string().map(Value::String),
            _ => self.literal(),
        }
    }

    fn members(&mut self, depth: usize) -> Value {
        let mut object = Object::new();
        while self.peek() != Some(b'}') {
            let start = self.at;
            let Some((key, value)) = self.key().and_then(|key| Some((key, self.value(depth + 1)?)))
            else {
                self.at = start;
                self.break_off();
                object.insert(CUT.to_owned(), Value::Null);
                return object.into();
            };
            // The first wins: `ethtool --json -c` has used `rx` for two things.
            object.entry(key).or_insert(value);
        }
        self.at += 1;
        object.into()
    }

    fn items(&mut self, depth: usize) -> Value {
        let mut items = Vec::new();
        while self.peek() != Some(b']') {
            self.stopped |= self.at > PAUSE_AFTER;
            let Some(item) = self.value(depth + 1) else {
                self.break_off();
                return items.into();
            };
            items.push(item);
        }
        self.at += 1;
        items.into()
    }

    fn key(&mut self) -> Option<String> {
        let key = self.string()?;
        (self.peek()? == b':').then(|| self.at += 1)?;
        // A mailer may have wrapped it at a hyphen.
        Some(key.replace("- ", "-"))
    }

    fn string(&mut self) -> Option<String> {
        let quote = char::from(self.peek().filter(|byte| matches!(byte, b'"' | b'\''))?);
        let mut string = String::new();
        let mut characters = self.text[self.at + 1..].char_indices().take(STRING_MAX);
        while let Some((offset, c)) = characters.next() {
            match c {
                _ if c == quote => {
                    self.at += offset + 2;
                    return Some(string);
                }
                '\\' => string.push(characters.next()?.1.max(' ')),
                '\n' => string.push(' '),
                _ => string.push(c),
            }
        }
        None
    }

    fn literal(&mut self) -> Option<Value> {
        let rest = &self.text[self.at..];
        let length = rest.find(|c: char| !(c.is_ascii_alphanumeric() || "+-.".contains(c)))?;
        // With nothing to end it, a number may have lost digits.
        rest[length..].trim_start().starts_with([',', '}', ']', '.', '>', '|']).then_some(())?;
        let value = match &rest[..length] {
            "true" | "True" => true.into(),
            "false" | "False" => false.into(),
            "null" | "None" | "nan" | "NaN" | "inf" => Value::Null,
            number => match number.parse::<u64>() {
                Ok(whole) => whole.into(),
                // Tools that rewrite JSON may give a count as `1.0` or `1e3`.
                Err(_) => match number.parse().ok().filter(|n: &f64| n.abs() < 1e30)? {
                    whole if whole == (whole as u64) as f64 => (whole as u64).into(),
                    other => other.into(),
                },
            },
        };
        self.at += length;
        Some(value)
    }
}
