//! dropwatch's functions, and the reasons that it and the tracepoint `skb:kfree_skb` give.

use super::Reader;
use crate::import::clean::excerpt;
use crate::import::cursor::Cursor;
use crate::import::facts::{Command, Counts};
use crate::import::number::integer;
use crate::import::sheet::Sheet;

#[derive(Default)]
pub struct Dropwatch {
    sums: Counts,
}

impl Reader for Dropwatch {
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        let (name, count) = at.attempt(function).or_else(|| reason(at))?;
        let sum = self.sums.entry(excerpt(&name)).or_default();
        sheet.records += usize::from(*sum == 0);
        *sum = sum.saturating_add(count);
        Some(())
    }

    fn finish(&mut self, sheet: &mut Sheet) {
        if !self.sums.is_empty() {
            sheet.host_snapshot(Command::Dropwatch, std::mem::take(&mut self.sums));
        }
    }
}

/// `5 drops at tcp_v4_rcv+80 (0xffffffff8179a620) [software]`.
fn function(at: &mut Cursor) -> Option<(String, u64)> {
    let count = at.take(integer)?;
    at.phrase("drops at")?;
    let name = at.take(|word| word.split(['+', '.']).next())?;
    let name = if name == "location" { "an unnamed address" } else { name };
    while at
        .take_if(|word| word.trim_start_matches('(').starts_with("0x") || word == "[software]")
        .is_some()
    {}
    Some((format!("drops at {name}"), count))
}

/// `reason: SOCKET_RCVBUFF`.
fn reason(at: &mut Cursor) -> Option<(String, u64)> {
    at.has("drop");
    at.phrase("reason:")?;
    let is_reason =
        |word: &str| word.len() > 3 && word.bytes().all(|it| it.is_ascii_uppercase() || it == b'_');
    let name = at.take_if(is_reason)?;
    Some((format!("drops for {}", name.trim_start_matches("SKB_DROP_REASON_")), 1))
}
