//! Quantities, each a type of its own so that they cannot be mixed up.

pub mod numerals;
mod separator;
mod text;

use std::iter::Sum;
use std::ops::{Add, AddAssign, Mul, Sub, SubAssign};

pub use separator::separator;

/// The size of a page on the simulated host.
pub const PAGE_SIZE: Bytes = Bytes(4096);

macro_rules! whole_quantity {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        pub struct $name(pub u64);

        impl $name {
            pub const ZERO: Self = Self(0);

            #[inline]
            #[allow(dead_code, reason = "not every quantity needs it")]
            pub fn saturating_sub(self, other: Self) -> Self {
                Self(self.0.saturating_sub(other.0))
            }
        }

        impl Add for $name {
            type Output = Self;
            #[inline]
            fn add(self, other: Self) -> Self {
                Self(self.0 + other.0)
            }
        }

        impl Sub for $name {
            type Output = Self;
            #[inline]
            fn sub(self, other: Self) -> Self {
                Self(self.0 - other.0)
            }
        }

        impl Mul<u64> for $name {
            type Output = Self;
            #[inline]
            fn mul(self, factor: u64) -> Self {
                Self(self.0 * factor)
            }
        }

        impl AddAssign for $name {
            #[inline]
            fn add_assign(&mut self, other: Self) {
                self.0 += other.0;
            }
        }

        impl SubAssign for $name {
            #[inline]
            fn sub_assign(&mut self, other: Self) {
                self.0 -= other.0;
            }
        }

        impl Sum for $name {
            fn sum<I: Iterator<Item = Self>>(items: I) -> Self {
                Self(items.map(|item| item.0).sum())
            }
        }
    };
}

whole_quantity! {
    /// An instant or a span in picoseconds, since a packet takes 167 ns and a lock 10.
    Time
}
whole_quantity! {
    /// A size in bytes.
    Bytes
}
whole_quantity! {
    /// A number of a pool's pages, which are larger than 4 KiB in a high-order pool.
    Pages
}

/// A data rate in bits per second.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Rate(pub f64);

/// A clock frequency in cycles per second.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Hertz(pub f64);

/// A number of CPU cycles.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Cycles(pub f64);

impl Time {
    /// Later than any event.
    pub const NEVER: Self = Self(u64::MAX);

    pub const fn from_nanos(nanos: u64) -> Self {
        Self(nanos * 1_000)
    }

    pub const fn from_micros(micros: u64) -> Self {
        Self(micros * 1_000_000)
    }

    pub const fn from_millis(millis: u64) -> Self {
        Self(millis * 1_000_000_000)
    }

    pub const fn from_secs(secs: u64) -> Self {
        Self(secs * 1_000_000_000_000)
    }

    pub fn micros(self) -> f64 {
        self.0 as f64 / 1e6
    }

    pub fn secs(self) -> f64 {
        self.0 as f64 / 1e12
    }
}

impl Bytes {
    pub const fn kib(count: u64) -> Self {
        Self(count << 10)
    }

    pub const fn mib(count: u64) -> Self {
        Self(count << 20)
    }

    pub const fn gib(count: u64) -> Self {
        Self(count << 30)
    }
}

impl Rate {
    pub fn gbps(self) -> f64 {
        self.0 / 1e9
    }
}

impl Hertz {
    /// How many cycles pass in `time`.
    pub fn cycles_in(self, time: Time) -> Cycles {
        Cycles(time.secs() * self.0)
    }
}
