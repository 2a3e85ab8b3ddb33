//! `ss -tmi`: a line for each socket, and its details on that line or the next.

use super::{Format, Reader};
use crate::import::clean::excerpt;
use crate::import::cursor::Cursor;
use crate::import::facts::{Command, Counts, Owner, Socket, SocketDump};
use crate::import::number::{decimal, integer};
use crate::import::sheet::Sheet;

const FIELDS: [&str; 11] = [
    "rtt",
    "minrtt",
    "mss",
    "pmtu",
    "rcvmss",
    "advmss",
    "bytes_received",
    "bytes_acked",
    "bytes_retrans",
    "rcv_ooopack",
    "data_segs_in",
];
const SHARES: [&str; 2] = ["rwnd_limited", "sndbuf_limited"];
const SKMEM: [(&str, &str); 5] = [
    ("r", "skmem_r"),
    ("rb", "skmem_rb"),
    ("tb", "skmem_tb"),
    ("bl", "skmem_bl"),
    ("d", "skmem_d"),
];
/// The fields that only rise, and so make a snapshot.
const COUNTERS: [&str; 5] =
    ["skmem_d", "bytes_received", "bytes_retrans", "rcv_ooopack", "data_segs_in"];
const CONGESTION: [&str; 9] =
    ["cubic", "reno", "bbr", "bbr2", "dctcp", "htcp", "vegas", "westwood", "illinois"];
/// The other words that stand alone, and those that a rate follows.
const FLAGS: [&str; 7] = ["ts", "sack", "ecn", "ecnseen", "fastopen", "app_limited", "<->"];
const RATES: [&str; 3] = ["send", "pacing_rate", "delivery_rate"];

#[derive(Default)]
pub struct Ss {
    /// The snapshot of the last dump.
    open: Option<usize>,
    /// The same for sockets with no peer.
    waiting: Option<usize>,
}

impl Ss {
    /// A listener, or a UDP socket.
    fn waiting(&mut self, state: Option<&str>, socket: &Socket, sheet: &mut Sheet) {
        let [queued, most] = ["recv_q", "send_q"].map(|name| socket.get(name));
        // A listener's Send-Q is the length of its queue.
        let is_listener = state.map_or(most > Some(0.0), |state| state == "LISTEN");
        let drops = if is_listener { "listener_drops" } else { "udp_drops" };
        let full = queued.filter(|_| is_listener && queued > most);
        for (name, value) in [(drops, socket.get("skmem_d")), ("listener_full", full)] {
            if let Some(value) = value.filter(|value| *value > 0.0) {
                let (owner, name) =
                    (Owner::new(Command::Sockets, None), format!("{name}[{}]", socket.local));
                sheet.tally(&mut self.waiting, (owner, "ss"), name, value as u64);
            }
        }
    }
}

impl Reader for Ss {
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        if at.has("Recv-Q Send-Q") {
            self.open = None;
            return Some(());
        }
        let state = at.take_if(|word| matches!(word, "LISTEN" | "UNCONN"));
        let mut socket = match at.attempt(heading) {
            Some(socket) => socket,
            None => at.word().starts_with("skmem:(").then(Socket::default)?,
        };
        while detail(at, &mut socket, sheet).is_some() {}
        if socket.peer.ends_with(":*") {
            self.waiting(state, &socket, sheet);
            return Some(());
        }
        let name = |counter: &str| format!("{counter}[{} {}]", socket.local, socket.peer);
        let is_open = |index: &usize| {
            let repeats = sheet.facts.counters[*index].values.contains_key(&name("bytes_received"));
            sheet.is_active(Format::Ss) && (!repeats || socket.local.is_empty())
        };
        let index = self.open.filter(is_open).unwrap_or_else(|| {
            sheet.facts.sockets.push(SocketDump { file: sheet.file.clone(), sockets: Vec::new() });
            sheet.host_snapshot(Command::Sockets, Counts::new())
        });
        self.open = Some(index);
        for counter in COUNTERS {
            // ss leaves out a field of `-i` that is zero.
            let value = socket.get(counter).or((counter != "skmem_d").then_some(0.0));
            if let Some(value) = value.filter(|_| socket.fields.len() > 2) {
                sheet.count(index, name(counter), value as u64);
            }
        }
        sheet.records += 1;
        sheet.facts.sockets.last_mut()?.sockets.push(socket);
        Some(())
    }
}

/// `0 0 192.0.2.2:5201 192.0.2.1:40000`, after the state if that is shown.
fn heading(at: &mut Cursor) -> Option<Socket> {
    let (unread, unsent) = (at.take(integer)?, at.take(integer)?);
    let mut address = || {
        let is_address = |word: &str| {
            word.rsplit_once(':').is_some_and(|(host, port)| {
                !port.is_empty()
                    && (host.contains(['.', ':'])
                        || host == "*"
                        || host.starts_with(char::is_alphabetic))
                    && port.chars().all(|c| c.is_ascii_alphanumeric() || "*-".contains(c))
            })
        };
        at.take_if(is_address).map(excerpt)
    };
    let (local, peer) = (address()?, address()?);
    let fields = [("recv_q", unread as f64), ("send_q", unsent as f64)].into();
    Some(Socket { local, peer, congestion: None, process: None, fields })
}

/// Takes one word of a socket's details.
fn detail(at: &mut Cursor, socket: &mut Socket, sheet: &mut Sheet) -> Option<()> {
    if let Some(name) = at.take_if(|word| CONGESTION.contains(&word)) {
        socket.congestion = Some(name.to_owned());
        return Some(());
    }
    if at.take_if(|word| RATES.contains(&word)).is_some() {
        at.take_if(|word| word.contains("bps"));
        return Some(());
    }
    if at.take_if(|word| FLAGS.contains(&word)).is_some() {
        return Some(());
    }
    let is_name =
        |name: &str| name.bytes().all(|byte| byte.is_ascii_lowercase() || b"_-".contains(&byte));
    let is_another = |name: &str| name == "skmem" && socket.fields.contains_key("skmem_r");
    let (name, text) = at.take(|word| {
        word.split_once(':')
            .filter(|(name, text)| is_name(name) && !text.is_empty() && !is_another(name))
    })?;
    let mut keep = |name: &'static str, text: &str| match decimal(text).filter(|n| *n < 2e19) {
        Some(value) => _ = socket.fields.insert(name, value),
        // C's `%g` writes very large and very small times with an exponent.
        None if text.contains("e+") || text.contains("e-") => {}
        None => sheet.warn(format!("cannot read `{}` as ss's {name}", excerpt(text))),
    };
    if name == "users" {
        socket.process = text.split('"').nth(1).map(excerpt);
    } else if name == "skmem" {
        for part in text.trim_matches(['(', ')']).split(',') {
            let (label, digits) =
                part.split_at(part.find(|c: char| !c.is_alphabetic()).unwrap_or(0));
            SKMEM.iter().filter(|one| one.0 == label).for_each(|(_, name)| keep(name, digits));
        }
    } else if let Some(name) = FIELDS.into_iter().find(|known| *known == name) {
        keep(name, text.split('/').next()?);
    } else if let Some(name) = SHARES.into_iter().find(|known| *known == name) {
        keep(name, text.rsplit('(').next()?.trim_end_matches(['%', ')']));
    }
    Some(())
}
