//! What is refused, so that memory stays bounded whatever the input.

use crate::units::Bytes;

pub const FILE_MAX: Bytes = Bytes::gib(1);
pub const LINE_MAX: Bytes = Bytes::mib(1);
/// Distinct symbols, counters and other rows that one file may leave in memory.
pub const RECORDS_MAX: usize = 200_000;
/// Characters kept of a name. Only C++ and Rust symbols are longer.
pub const NAME_MAX: usize = 200;
pub const WARNINGS_MAX: usize = 50;
