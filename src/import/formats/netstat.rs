//! `netstat -s`, `/proc/net/snmp` and `/proc/net/netstat`, all under nstat's names.

use super::{Format, Reader};
use crate::import::cursor::Cursor;
use crate::import::facts::{Command, Owner};
use crate::import::limits::NAME_MAX;
use crate::import::number::integer;
use crate::import::sheet::Sheet;
use crate::import::signs::is_sign;

const SECTIONS: [&str; 13] = [
    "Ip", "IpExt", "Ip6", "Icmp", "IcmpMsg", "Icmp6", "Tcp", "TcpExt", "MPTcpExt", "Udp", "Udp6",
    "UdpLite", "Sctp",
];
/// The words after a count, with the spellings of older releases. Those with no name are of no use.
const PHRASES: &[(&str, &str)] = &[
    ("total packets received", "IpInReceives"),
    ("incoming packets discarded", "IpInDiscards"),
    ("outgoing packets dropped", "IpOutDiscards"),
    ("packet reassemblies failed", "IpReasmFails"),
    ("packet reassembles failed", "IpReasmFails"),
    ("fragments dropped after timeout", "IpReasmTimeout"),
    ("with invalid headers", "IpInHdrErrors"),
    ("passive connection openings", "TcpPassiveOpens"),
    ("segments received", "TcpInSegs"),
    ("segments retransmitted", "TcpRetransSegs"),
    ("segments retransmited", "TcpRetransSegs"),
    ("bad segments received", "TcpInErrs"),
    ("packets received", "UdpInDatagrams"),
    ("packet receive errors", "UdpInErrors"),
    ("receive buffer errors", "UdpRcvbufErrors"),
    ("send buffer errors", "UdpSndbufErrors"),
    ("times the listen queue of a socket overflowed", "TcpExtListenOverflows"),
    ("SYNs to LISTEN sockets dropped", "TcpExtListenDrops"),
    ("SYNs to LISTEN sockets ignored", "TcpExtListenDrops"),
    ("packets pruned from receive queue because of socket buffer overrun", "TcpExtPruneCalled"),
    ("packets pruned from receive queue", "TcpExtRcvPruned"),
    ("packets dropped from out-of-order queue because of socket buffer overrun", "TcpExtOfoPruned"),
    ("packets collapsed in receive queue due to low socket buffer", "TcpExtTCPRcvCollapsed"),
    ("failed connection attempts", ""),
    ("input ICMP message failed", ""),
    ("ICMP messages failed", ""),
    ("with invalid addresses", ""),
    ("dropped because of missing route", ""),
    ("invalid SYN cookies received", ""),
    ("connections aborted due to timeout", ""),
    ("retransmits lost", ""),
    ("SACK retransmits failed", ""),
    ("ICMP packets dropped because", ""),
];
const COLUMNS_MAX: usize = 512;

#[derive(Default)]
pub struct Netstat {
    section: Option<&'static str>,
    open: Option<usize>,
}

impl Reader for Netstat {
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        if !sheet.is_active(Format::Netstat) {
            *self = Self::default();
        }
        if let Some(section) = at.take(section) {
            self.section = Some(section);
            for (name, value) in at.attempt(|at| table(at, section)).unwrap_or_default() {
                self.count(name, value, "/proc/net/snmp", sheet);
            }
            return Some(());
        }
        let (name, value) = at.attempt(in_words).or_else(|| self.by_name(at))?;
        // UDP-Lite has the same words as UDP.
        if !name.is_empty() && self.section != Some("UdpLite") {
            self.count(name, value, "netstat -s", sheet);
        }
        Some(())
    }
}

impl Netstat {
    fn count(&mut self, name: String, value: u64, tool: &'static str, sheet: &mut Sheet) {
        sheet.tally(&mut self.open, (Owner::new(Command::Nstat, None), tool), name, value);
    }

    /// `TCPBacklogDrop: 5`, whose section a `grep` may have left out.
    fn by_name(&self, at: &mut Cursor) -> Option<(String, u64)> {
        let name = at.take(|word| word.strip_suffix(':').filter(|name| is_name(name)))?;
        let value = at.take(integer)?;
        let mut sections = self.section.into_iter().chain(["TcpExt", "Udp"]);
        let known = sections.find(|section| is_sign(&format!("{section}{name}")));
        let section = known.or(self.section).or(name.starts_with("TCP").then_some("TcpExt"))?;
        Some((format!("{section}{name}"), value))
    }
}

fn section(word: &str) -> Option<&'static str> {
    let name = word.strip_suffix(':')?;
    SECTIONS.into_iter().find(|known| *known == name)
}

fn is_name(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_uppercase())
        && word.len() <= NAME_MAX
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// `5 packet receive errors`.
fn in_words(at: &mut Cursor) -> Option<(String, u64)> {
    let value = at.take(integer)?;
    if at.has("packets received,") {
        // That is ping's or tcpdump's.
        return None;
    }
    PHRASES.iter().find(|(words, _)| at.says(words)).map(|(_, name)| ((*name).to_owned(), value))
}

/// A row of names, and one of their values after the section again.
fn table(at: &mut Cursor, own: &str) -> Option<Vec<(String, u64)>> {
    let names = Vec::from_iter(std::iter::from_fn(|| at.take_if(is_name)).take(COLUMNS_MAX));
    at.take(section).filter(|again| *again == own && !names.is_empty())?;
    // MaxConn is -1.
    let mut value = || at.take(|word| if word == "-1" { Some(0) } else { integer(word) });
    names.iter().map(|name| Some((format!("{own}{name}"), value()?))).collect()
}
