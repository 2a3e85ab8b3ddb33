//! Counters only ever rise, so a measurement is the difference of two readings.

use super::ids::{Id, Table};
use crate::units::{Bytes, Time};

pub trait Counter {
    /// What was counted after the reading `before`.
    fn since(&self, before: &Self) -> Self;
}

macro_rules! plain_counters {
    ($($type:ty),*) => {$(
        impl Counter for $type {
            fn since(&self, before: &Self) -> Self {
                *self - *before
            }
        }
    )*};
}

plain_counters!(u64, f64, Bytes, Time);

impl<T: Counter, const N: usize> Counter for [T; N] {
    fn since(&self, before: &Self) -> Self {
        std::array::from_fn(|index| self[index].since(&before[index]))
    }
}

impl<I: Id, T: Counter> Counter for Table<I, T> {
    fn since(&self, before: &Self) -> Self {
        self.map(|id, reading| reading.since(&before[id]))
    }
}

/// Declares a reading: plain data that an owner hands out.
macro_rules! counters {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq)]
        pub struct $name {
            $($(#[$doc])* pub $field: $type,)*
        }

        impl $crate::model::counters::Counter for $name {
            fn since(&self, before: &Self) -> Self {
                Self { $($field: self.$field.since(&before.$field),)* }
            }
        }
    };
}

pub(super) use counters;
