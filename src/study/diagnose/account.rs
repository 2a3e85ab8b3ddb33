//! What is lost, and whether the files could have shown it.

use super::symptoms::Symptoms;
use crate::import::facts::{Command, Filter, Snapshot};
use crate::import::signs::{Reading, Sign};
use crate::import::unread::Unread;
use crate::warning::WarningCode;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Lost,
    NothingLost,
    CannotTell,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        ["lost", "nothing_lost", "cannot_tell"][self as usize]
    }
}

pub struct Account {
    pub verdict: Verdict,
    /// The counters of lost packets that are above zero, the weightiest first, and then those elsewhere.
    pub losses: Vec<Reading>,
    /// Those that are at zero, or did not rise.
    pub clear: Vec<Reading>,
    /// Counters of failures that need not have lost a packet.
    pub failures: Vec<Reading>,
    /// The places of which the files lack a whole listing, each with the command that gives it.
    pub unseen: Vec<(&'static str, String)>,
    pub unread: Unread,
    /// Whether a row was damaged or a command failed.
    pub has_gaps: bool,
}

impl Account {
    pub(super) fn of(symptoms: &Symptoms) -> Self {
        let evidence = symptoms.evidence;
        let readings = evidence.facts.signs.iter().cloned();
        let (mut losses, clear): (Vec<Reading>, _) =
            readings.clone().filter(|one| one.sign.is_loss()).partition(|one| one.count > 0);
        losses.sort_by(|a, b| symptoms.weight(b).total_cmp(&symptoms.weight(a)));
        losses.extend(evidence.facts.signs_elsewhere.iter().cloned());
        let failures =
            Vec::from_iter(readings.filter(|one| one.sign.is_failure() && one.count > 0));
        let (unseen, unread) = (unseen(symptoms), evidence.unread.clone());
        let has_gaps = evidence
            .warnings
            .entries()
            .any(|(code, _)| matches!(code, WarningCode::InputUnread | WarningCode::Truncated));
        let is_open =
            !unseen.is_empty() || !failures.is_empty() || unread.doubtful.count > 0 || has_gaps;
        let verdict = match (losses.is_empty(), is_open) {
            (false, _) => Verdict::Lost,
            (true, true) => Verdict::CannotTell,
            (true, false) => Verdict::NothingLost,
        };
        Self { verdict, losses, clear, failures, unseen, unread, has_gaps }
    }
}

fn unseen(symptoms: &Symptoms) -> Vec<(&'static str, String)> {
    let evidence = symptoms.evidence;
    let any = |command, test: fn(&Snapshot) -> bool| symptoms.snapshots(command).any(test);
    let is_whole = |one: &Snapshot| one.filter <= Filter::Zeros || one.is_from_diff;
    let has_link = [Command::IpLink, Command::NetDev].into_iter().any(|command| {
        let shows = |sign| symptoms.readings(sign).any(|one| one.command == command);
        shows(Sign::Nic) || shows(Sign::Ring) || shows(Sign::Port)
    });
    let has_ethtool = evidence.ring_counters == Command::Statistics
        && (any(Command::Statistics, is_whole) && symptoms.sees_nic()
            || any(Command::Statistics, |one| one.filter == Filter::Zeros));
    // nstat leaves out what is zero, so only a listing with its totals is known to be whole.
    let has_stack = any(Command::Nstat, |one| {
        let has = |name| one.values.contains_key(name);
        one.tool != "sar"
            && one.tool != "/proc/net/snmp"
            && one.tool != "node_exporter"
            && (one.filter <= Filter::Zeros || one.filter == Filter::Unknown && has("IpInReceives"))
            || has("TcpExtTCPRcvQDrop") && has("TcpExtListenDrops") && has("UdpRcvbufErrors")
    });
    // A link's `dropped` includes the backlog's.
    let has_backlog = has_link || any(Command::Softnet, |one| one.filter != Filter::Rows);
    let places = [
        (
            has_link || has_ethtool,
            "the NIC",
            format!("ip -s -s link show {0}; ethtool -S {0}", symptoms.device()),
        ),
        (has_backlog, "the backlog", "cat /proc/net/softnet_stat".to_owned()),
        (has_stack, "the sockets", "nstat -asz".to_owned()),
    ];
    places
        .into_iter()
        .filter(|place| !place.0)
        .map(|(_, place, command)| (place, command))
        .collect()
}
