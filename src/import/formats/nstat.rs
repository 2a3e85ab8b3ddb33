//! `nstat`, as text and JSON.

use super::loose_json::Object;
use super::{Format, Reader};
use crate::import::clean::excerpt;
use crate::import::cursor::Cursor;
use crate::import::facts::{Command, Counts};
use crate::import::limits::NAME_MAX;
use crate::import::number::{fraction, integer};
use crate::import::sheet::Sheet;
use crate::import::signs::is_sign;

const PROTOCOLS: [&str; 7] = ["Ip", "Icmp", "Tcp", "Udp", "MPTcp", "Sctp", "Xfrm"];

#[derive(Default)]
pub struct Nstat {
    open: Option<usize>,
}

fn is_name(word: &str) -> bool {
    let rest = PROTOCOLS.iter().find_map(|protocol| word.strip_prefix(protocol));
    rest.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_uppercase() || c == '6'))
        && word.len() <= NAME_MAX
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

impl Reader for Nstat {
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        if at.has("#kernel") {
            self.open = Some(sheet.host_snapshot(Command::Nstat, Counts::new()));
            return Some(());
        }
        let name = at.take_if(is_name)?;
        let continues = sheet.is_active(Format::Nstat);
        let Some(value) = at.take(integer) else {
            if continues && is_sign(name) {
                sheet.warn(format!("cannot read `{}` as the counter {name}", excerpt(at.word())));
            }
            return None;
        };
        // The rate is 0.0 unless nstat runs as a daemon.
        if !at.starts_line() {
            at.take(fraction);
        }
        let is_open =
            |index: &usize| continues && !sheet.facts.counters[*index].values.contains_key(name);
        let open = self.open.filter(is_open);
        let index = open.unwrap_or_else(|| {
            let last = self.open.filter(|_| continues);
            let values = last.map(|last| sheet.take_back(last, name)).unwrap_or_default();
            sheet.host_snapshot(Command::Nstat, values)
        });
        sheet.count(index, name.to_owned(), value);
        self.open = Some(index);
        Some(())
    }
}

pub fn read_json(object: &Object, sheet: &mut Sheet) -> Option<()> {
    let counters = object.get("kernel")?.as_object()?.iter().filter(|(name, _)| is_name(name));
    let values: Counts =
        counters.filter_map(|(name, value)| Some((name.clone(), value.as_u64()?))).collect();
    (!values.is_empty()).then(|| _ = sheet.host_snapshot(Command::Nstat, values))
}
