//! How a key is declared, and how its value becomes a typed field.

use std::fmt;
use std::path::Path;

use super::histogram::Histogram;
use super::kind::quote;
use super::suggest::nearest;
use super::value::{Kind, Value};
use crate::units::{Bytes, Hertz, Rate, Time};

/// One scenario key.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Key {
    /// With its section, as in `nic.rx_ring`.
    pub name: &'static str,
    pub kind: Kind,
    /// Fixed words that it accepts as well, such as `auto`.
    pub words: &'static [&'static str],
    /// As a user would type it. The driver's file or the host's may replace it.
    pub default: &'static str,
    pub meaning: &'static str,
}

/// The axis of a sweep over several scenarios. It is no key of any of them.
pub const HOST: &Key = &Key {
    name: "host",
    kind: Kind::Text,
    words: &[],
    default: "",
    meaning: "The name of a scenario, in a sweep over several.",
};

impl Key {
    /// Reads a value as the user typed it. The error says what the key accepts.
    pub fn parse(&self, text: &str) -> Result<Value, String> {
        self.read(text.trim()).map_err(|cause| self.refusal(&cause))
    }

    /// As `parse`, for text in a file whose paths start at `folder`.
    pub(super) fn parse_in(&self, text: &str, folder: &Path) -> Result<Value, String> {
        let path = folder.join(text.trim());
        match self.kind {
            Kind::Histogram(_) if self.word(text).is_none() && !Histogram::is_inline(text) => {
                self.parse(&path.to_string_lossy())
            }
            _ => self.parse(text),
        }
    }

    fn word(&self, text: &str) -> Option<&'static str> {
        let plain = |word: &str| word.trim().to_lowercase().replace(['-', '_', ' '], "");
        let typed = plain(text);
        self.words.iter().copied().find(|word| plain(word) == typed)
    }

    /// What the key accepts, as a phrase.
    pub fn accepts(&self) -> String {
        let mut options: Vec<String> = self.words.iter().map(|word| format!("`{word}`")).collect();
        if self.kind != Kind::Choice {
            options.push(self.kind.to_string());
        }
        match options.split_last() {
            Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
            _ => options.concat(),
        }
    }

    /// The first clause of its meaning, to stand inside a sentence.
    pub fn gist(&self) -> String {
        let end = [". ", ": ", "; ", " (", ", as "]
            .iter()
            .filter_map(|mark| self.meaning.find(mark))
            .min();
        let clause = self.meaning[..end.unwrap_or(self.meaning.len())].trim_end_matches('.');
        let (first, rest) = clause.split_at(clause.ceil_char_boundary(1));
        match rest.starts_with(char::is_uppercase) {
            true => clause.to_owned(),
            false => first.to_lowercase() + rest,
        }
    }

    /// The part of its name before the first dot.
    pub fn section(&self) -> &'static str {
        self.name.split_once('.').map_or(self.name, |(section, _)| section)
    }

    /// The rest of its name.
    pub fn field(&self) -> &'static str {
        self.name.split_once('.').map_or(self.name, |(_, field)| field)
    }

    /// Whether it is a time with its unit in its name, as in ethtool and sysctl.
    pub fn takes_bare_microseconds(&self) -> bool {
        matches!(self.kind, Kind::Time(..)) && self.name.ends_with("usecs")
    }

    /// As `parse`, but the error only says what is wrong.
    fn read(&self, text: &str) -> Result<Value, String> {
        if let Some(word) = self.word(text) {
            return Ok(Value::Word(word));
        }
        let bare = text.parse::<f64>().ok().filter(|number| number.is_finite());
        let result = match (self.kind, bare) {
            (_, Some(_)) if self.takes_bare_microseconds() => self.kind.parse(&format!("{text}us")),
            (Kind::Number(..), None) if self.name.ends_with("_pct") => {
                self.kind.parse(text.strip_suffix('%').unwrap_or(text))
            }
            (Kind::Number(..), None) if self.name.ends_with("_per_s") => {
                let text = text.strip_suffix("/s").unwrap_or(text);
                let suffixed = [('k', "e3"), ('K', "e3"), ('M', "e6")].into_iter().find_map(
                    |(suffix, power)| Some(format!("{}{power}", text.strip_suffix(suffix)?.trim())),
                );
                suffixed
                    .and_then(|one| self.kind.parse(&one).ok())
                    .map_or_else(|| self.kind.parse(text), Ok)
            }
            (Kind::Size(min, _), Some(number)) if self.is_unlikely_size(number, min) => {
                Err(format!("{} needs a unit, as in {number}KiB or {number}MiB", quote(text)))
            }
            _ => self.kind.parse(text),
        };
        result.map_err(|cause| match nearest(text, self.words.iter().copied()) {
            Some(word) => format!("{cause} (did you mean `{word}`?)"),
            None => cause,
        })
    }

    /// Whether a bare number is too small to have been meant as bytes.
    fn is_unlikely_size(&self, number: f64, min: Bytes) -> bool {
        let usually_large = self.default.parse().is_ok_and(|usual: Bytes| usual >= Bytes::mib(1));
        number > 0.0 && (number < min.0 as f64 || usually_large && number < 1024.0)
    }

    /// Checks a value that was computed and not typed.
    pub(super) fn admit(&self, value: &Value) -> Result<Value, String> {
        match value {
            Value::Word(word) if self.words.contains(word) => Ok(value.clone()),
            _ => self
                .kind
                .admit(value.clone())
                .map_err(|cause| self.refusal(&format!("{} {cause}", quote(&value.to_string())))),
        }
    }

    fn refusal(&self, cause: &str) -> String {
        format!("{cause}; {} takes {}", self.name, self.accepts())
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

/// A type that holds a key's value. `None` means that the value is of another kind.
pub(super) trait Field: Sized {
    const WORDS: &'static [&'static str] = &[];

    fn from_value(value: &Value) -> Option<Self>;
}

macro_rules! plain_fields {
    ($($variant:ident => $type:ty),*) => {$(
        impl Field for $type {
            fn from_value(value: &Value) -> Option<Self> {
                match value {
                    Value::$variant(inner) => Some(inner.to_owned()),
                    _ => None,
                }
            }
        }
    )*};
}

plain_fields!(Flag => bool, Count => u64, Number => f64, Size => Bytes, Time => Time, Rate => Rate,
    Clock => Hertz, Text => String);

impl Field for Vec<u64> {
    fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::List(items) => Some(items.clone()),
            Value::Count(one) => Some(vec![*one]),
            _ => None,
        }
    }
}

/// A key with one word beside its quantity holds `None` for the word.
impl<T: Field> Field for Option<T> {
    fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::Word(_) => Some(None),
            _ => T::from_value(value).map(Some),
        }
    }
}

/// Declares an enum whose variants are a key's words, and optionally one that holds another value.
macro_rules! choice {
    ($name:ident { $($variant:ident = $word:literal),* $(; $other:ident($value:ident: $type:ty))? }) => {
        #[derive(Clone, Debug, PartialEq)]
        pub enum $name {
            $($variant,)*
            $($other($type),)?
        }

        impl $crate::scenario::key::Field for $name {
            const WORDS: &'static [&'static str] = &[$($word),*];

            fn from_value(value: &$crate::scenario::Value) -> Option<Self> {
                match value {
                    $($crate::scenario::Value::Word($word) => Some(Self::$variant),)*
                    $($crate::scenario::Value::$value(inner) => Some(Self::$other(inner.clone())),)?
                    _ => None,
                }
            }
        }
    };
}

/// Declares every key once: its typed field in `Settings`, its constant, and its entry in `KEYS`.
macro_rules! keys {
    ($($section:ident: $struct:ident {$(
        $(#[doc = $doc:literal])+
        $field:ident: $type:ty = $default:literal, $kind:expr $(, or $word:literal)?;
    )*})*) => {
        $(
            #[derive(Clone, Debug, PartialEq)]
            pub struct $struct {
                $($(#[doc = $doc])+ pub $field: $type,)*
            }
        )*

        /// Every key as a typed field: all that the model reads.
        #[derive(Clone, Debug, PartialEq)]
        pub struct Settings {
            $(pub $section: $struct,)*
            pub costs: Costs,
            pub extras: Vec<Extra>,
        }

        /// Each key under its own name, as in `keys::nic::rx_ring`.
        #[allow(non_upper_case_globals)]
        pub mod keys {$(
            pub mod $section {
                use super::super::*;

                $(pub const $field: &Key = &Key {
                    name: concat!(stringify!($section), ".", stringify!($field)),
                    kind: $kind,
                    words: keys!(@words $type $(, $word)?),
                    default: $default,
                    meaning: concat!($($doc),+).trim_ascii(),
                };)*
            }
        )*}

        /// Every key but the costs, in the order of the manual.
        pub static KEYS: &[Key] = &[$($(*keys::$section::$field,)*)*];

        impl Settings {
            /// `values` follows `KEYS`. `None` if one is not of its key's kind.
            pub(super) fn from_values<'a>(
                mut values: impl Iterator<Item = &'a Value>,
                costs: Costs,
                extras: Vec<Extra>,
            ) -> Option<Self> {
                Some(Self {
                    $($section: $struct { $($field: Field::from_value(values.next()?)?,)* },)*
                    costs,
                    extras,
                })
            }
        }
    };
    (@words $type:ty) => { <$type as Field>::WORDS };
    (@words $type:ty, $word:literal) => { &[$word] };
}

pub(super) use {choice, keys};
