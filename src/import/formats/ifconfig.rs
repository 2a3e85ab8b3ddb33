//! `ifconfig`, as net-tools prints it today and as it and BusyBox used to.

use super::prompt::interface_name;
use super::{Format, Reader};
use crate::import::cursor::Cursor;
use crate::import::facts::{Command, Owner};
use crate::import::number::integer;
use crate::import::sheet::Sheet;

const FIELDS: [&str; 7] = ["packets", "bytes", "errors", "dropped", "overruns", "frame", "carrier"];

#[derive(Default)]
pub struct Ifconfig {
    interface: Option<String>,
    open: Option<usize>,
}

impl Reader for Ifconfig {
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        let continues = sheet.is_active(Format::Ifconfig);
        if let Some(name) = at.attempt(heading) {
            sheet.open(Command::IpLink, Some(name.clone()));
            if name == "lo" {
                sheet.put(Command::IpLink, "loopback", true);
            }
            *self = Self { interface: Some(name), open: None };
            return Some(());
        }
        if continues && (at.has("mtu") || at.has("MTU:")) {
            sheet.put(Command::IpLink, "mtu", at.take(integer)?);
            return Some(());
        }
        let way = at.take_if(|word| matches!(word, "RX" | "TX"))?.to_lowercase();
        let fields = Vec::from_iter(std::iter::from_fn(|| at.attempt(field)).take(FIELDS.len()));
        (!fields.is_empty()).then_some(())?;
        if !continues {
            *self = Self::default();
        }
        for (name, value) in fields {
            let owner = (Owner::new(Command::NetDev, self.interface.clone()), "ifconfig");
            sheet.tally(&mut self.open, owner, format!("{way}_{name}"), value);
        }
        Some(())
    }
}

/// `eth0: flags=4163<UP>` or `eth0 Link encap:Ethernet`.
fn heading(at: &mut Cursor) -> Option<String> {
    let name = at.take_any()?;
    let is_new = name.ends_with(':') && at.take_if(|word| word.starts_with("flags=")).is_some();
    (is_new || at.has("Link encap:")).then(|| interface_name(name))?
}

/// `dropped 5` or `dropped:5`.
fn field(at: &mut Cursor) -> Option<(&'static str, u64)> {
    let word = at.word().split(':').next()?;
    let name = FIELDS.into_iter().find(|name| *name == word)?;
    at.skip(name.len() + usize::from(at.word().len() > name.len()));
    Some((name, at.take(integer)?))
}
