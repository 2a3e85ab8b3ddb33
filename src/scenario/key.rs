//! How a key is declared, and how its value becomes a typed field.

use super::value::{Kind, Value};
use crate::units::{Bytes, Hertz, Rate, Time};

/// One scenario key.
#[derive(Clone, Debug, PartialEq)]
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

impl Key {
    /// Reads a value as the user typed it.
    pub fn parse(&self, text: &str) -> Result<Value, String> {
        let text = text.trim();
        match self.words.iter().find(|word| word.eq_ignore_ascii_case(text)) {
            Some(word) => Ok(Value::Word(word)),
            None => self.kind.parse(text),
        }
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
    Clock => Hertz, Text => String, List => Vec<u64>);

/// A key with one word beside its quantity holds `None` for the word.
impl<T: Field> Field for Option<T> {
    fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::Word(_) => Some(None),
            _ => T::from_value(value).map(Some),
        }
    }
}

/// Declares an enum whose variants are a key's words, and optionally one that holds a list.
macro_rules! choice {
    ($name:ident { $($variant:ident = $word:literal),* $(; $list:ident)? }) => {
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub enum $name {
            $($variant,)*
            $($list(Vec<u64>),)?
        }

        impl $crate::scenario::key::Field for $name {
            const WORDS: &'static [&'static str] = &[$($word),*];

            fn from_value(value: &$crate::scenario::Value) -> Option<Self> {
                match value {
                    $($crate::scenario::Value::Word($word) => Some(Self::$variant),)*
                    $($crate::scenario::Value::List(items) => Some(Self::$list(items.clone())),)?
                    _ => None,
                }
            }
        }
    };
}

/// Declares every key once: its typed field in `Settings` and its entry in `KEYS`.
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
        }

        /// Every key but the costs, in the order of the manual.
        pub static KEYS: &[Key] = &[$($(Key {
            name: concat!(stringify!($section), ".", stringify!($field)),
            kind: $kind,
            words: keys!(@words $type $(, $word)?),
            default: $default,
            meaning: concat!($($doc),+).trim_ascii(),
        },)*)*];

        impl Settings {
            /// `values` follows `KEYS`. `None` if one is not of its key's kind.
            pub(super) fn from_values(values: &[Value], costs: Costs) -> Option<Self> {
                let mut values = values.iter();
                Some(Self {
                    $($section: $struct { $($field: Field::from_value(values.next()?)?,)* },)*
                    costs,
                })
            }
        }
    };
    (@words $type:ty) => { <$type as Field>::WORDS };
    (@words $type:ty, $word:literal) => { &[$word] };
}

pub(super) use {choice, keys};
