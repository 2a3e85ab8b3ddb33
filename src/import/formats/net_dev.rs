//! `/proc/net/dev`, and `netstat -i`, which has some of its columns.

use super::prompt::interface_name;
use super::{Format, Reader};
use crate::import::cursor::Cursor;
use crate::import::facts::{Command, Owner};
use crate::import::number::integer;
use crate::import::sheet::Sheet;

/// Those with no name are not kept.
const COLUMNS: [&str; 16] = [
    "rx_bytes",
    "rx_packets",
    "rx_errors",
    "rx_dropped",
    "rx_fifo",
    "rx_frame",
    "",
    "",
    "",
    "",
    "tx_errors",
    "tx_dropped",
    "tx_fifo",
    "",
    "",
    "",
];
const HEADING: [&str; 3] = [
    "Inter-| Receive | Transmit",
    "face |bytes packets errs drop fifo frame compressed multicast|bytes",
    "packets errs drop fifo colls carrier compressed",
];
const NETSTAT: [(&str, &str); 10] = [
    ("MTU", ""),
    ("Met", ""),
    ("RX-OK", "rx_packets"),
    ("RX-ERR", "rx_errors"),
    ("RX-DRP", "rx_dropped"),
    ("RX-OVR", "rx_overruns"),
    ("TX-OK", ""),
    ("TX-ERR", "tx_errors"),
    ("TX-DRP", "tx_dropped"),
    ("TX-OVR", "tx_overruns"),
];

#[derive(Default)]
pub struct NetDev {
    /// netstat's, if that is what is being read.
    columns: Vec<&'static str>,
}

impl Reader for NetDev {
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        if HEADING.iter().any(|words| at.has(words)) {
            return Some(());
        }
        if at.has("Iface") {
            let column = |word: &str| NETSTAT.iter().find(|one| one.0 == word).map(|one| one.1);
            self.columns = std::iter::from_fn(|| at.take(column)).take(NETSTAT.len()).collect();
            at.has("Flg");
            return self.columns.contains(&"rx_dropped").then_some(());
        }
        let is_netstat = sheet.is_active(Format::NetDev) && !self.columns.is_empty();
        // A long count touches the colon.
        let (name, columns, tool) = match at.word().split_once(':') {
            Some((name, _)) => (name, &COLUMNS[..], "/proc/net/dev"),
            None => (is_netstat.then_some(at.word())?, &self.columns[..], "netstat -i"),
        };
        // A row of /proc/interrupts starts with a number or with capitals.
        name.starts_with(|c: char| c.is_ascii_lowercase()).then_some(())?;
        at.skip(name.len() + usize::from(at.word().len() > name.len()));
        // The hexadecimal words of softnet_stat have leading zeros.
        let count = |word: &str| integer(word).filter(|_| word == "0" || !word.starts_with('0'));
        let values = columns.iter().map(|_| at.take(count)).collect::<Option<Vec<u64>>>()?;
        (at.starts_line() || integer(at.word()).is_none()).then_some(())?;
        if is_netstat {
            at.take_if(|flags| flags.len() < 8 && flags.contains(['B', 'L', 'U']));
        }
        let (owner, mut open) = (Owner::new(Command::NetDev, Some(interface_name(name)?)), None);
        for (name, value) in columns.iter().zip(values).filter(|(name, _)| !name.is_empty()) {
            sheet.tally(&mut open, (owner.clone(), tool), (*name).to_owned(), value);
        }
        Some(())
    }
}
