//! Counters of loss, and of what leads to it, under meanings that are the same for every driver.

mod find;
mod sort;

use serde::{Deserialize, Serialize};

use super::facts::Command;
use super::warnings::Warnings;
use crate::warning::WarningCode;
pub(super) use find::{driver, find};
pub use sort::is_sign;
pub(super) use sort::{burden, outweighs};

/// The places where packets are lost, along the path, and then signs that count no lost packets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sign {
    Wire,
    Allowance,
    Port,
    /// The port or the ring.
    Nic,
    Ring,
    NoBuffer,
    Oversize,
    Filter,
    Unplaced,
    Backlog,
    Socket,
    Listen,
    Udp,
    Conntrack,
    /// On the way out, which is no fault of receiving.
    Sending,
    AllocFailed,
    /// Only its name says that something failed.
    Failed,
    RingEmpty,
    PauseSent,
    PcieStalled,
    TimeSqueeze,
    Pruned,
    /// Data that had arrived was thrown away to free memory.
    Purged,
    TcpMemory,
    Cgroup,
    ListenFull,
    IommuFault,
    SlowSlot,
    Aspm,
    CpuSaving,
    ZeroWindow,
    OutOfOrder,
    Retransmit,
}

impl Sign {
    pub fn is_loss(self) -> bool {
        self < Self::AllocFailed
    }

    /// Whether it counts something that failed, though perhaps no packet was lost by it.
    pub fn is_failure(self) -> bool {
        use Sign::*;
        matches!(self, AllocFailed | Failed | RingEmpty | Purged | ListenFull | IommuFault)
    }

    /// Whether such drops may be meant, or be of packets that nobody wants.
    pub fn may_be_harmless(self) -> bool {
        matches!(self, Self::Filter | Self::Unplaced | Self::Sending)
    }

    /// A word for the place of a loss, and what happened there.
    pub fn place(self) -> (&'static str, &'static str) {
        match self {
            Self::Wire => ("wire", "frames were damaged on the link"),
            Self::Allowance => {
                ("allowance", "a cloud's limit on this machine delayed or dropped packets")
            }
            Self::Port => {
                ("port", "the NIC's own buffer overflowed, as when PCIe or the NIC cannot keep up")
            }
            Self::Nic => {
                ("port or ring", "the NIC had no room for packets, in its port or in a ring")
            }
            Self::Ring => ("ring", "the NIC found no free entry in a ring"),
            Self::NoBuffer => ("no buffer", "the driver dropped packets for want of a buffer"),
            Self::Oversize => ("oversize", "frames were longer than the MTU"),
            Self::Filter => {
                ("filter", "an XDP program or a steering rule dropped packets before TCP saw them")
            }
            Self::Backlog => ("backlog", "a CPU's backlog queue was full"),
            Self::Socket => {
                ("socket", "a TCP socket had no room or, by ss's count, got a duplicate")
            }
            Self::Listen => ("listen queue", "a listening socket turned connections away"),
            Self::Udp => ("UDP socket", "a UDP socket had no room"),
            Self::Conntrack => ("conntrack", "the table of tracked connections was full"),
            Self::Sending => ("sending", "packets were lost on their way out"),
            _ => ("unknown", "the driver or the stack dropped packets, and does not say why"),
        }
    }
}

/// One counter, or one family of them with a member for each queue, CPU or socket.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Reading {
    pub sign: Sign,
    /// Its name, with `*` for the numbers of several members.
    pub counter: String,
    /// Other counters that count the same packets.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<String>,
    #[serde(skip)]
    pub command: Command,
    #[serde(rename = "command")]
    pub tool: &'static str,
    /// The other interface, host or listing that it is of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub elsewhere: Option<String>,
    #[serde(skip)]
    pub file: String,
    pub count: u64,
    /// If not, it counts since boot.
    pub is_rise: bool,
    /// What a counter that rose or stood still has reached since boot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total: Option<u64>,
    /// Its tool gives only a rate, so the count is that of one second.
    #[serde(skip)]
    pub is_rate: bool,
    /// How far it is from naming the place: a sum or a guess gives way to a counter that does.
    #[serde(skip)]
    vagueness: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub per_second: Option<f64>,
    /// The packets that arrived meanwhile, the lost ones included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub packets: Option<u64>,
}

impl Reading {
    /// Of the packets that arrived meanwhile.
    pub fn share(&self) -> Option<f64> {
        Some((self.count as f64 / self.packets.filter(|all| *all > 0)? as f64).min(1.0))
    }

    /// As in `rx_out_of_buffer rose by 500 (50 a second)`.
    pub fn quote(&self) -> String {
        let Self { counter, count, .. } = self;
        match (self.is_rise, self.per_second) {
            _ if self.is_rate => format!("{counter} is {count} a second"),
            _ if self.command == Command::Log && self.sign.is_loss() && *count > 1 => {
                format!("{counter}, {count} times")
            }
            _ if self.command == Command::Log && counter.contains(' ') => counter.clone(),
            _ if self.command == Command::Dropwatch => format!("{count} {counter}"),
            (true, _) if *count == 0 => format!("{counter} did not rise"),
            (true, Some(rate)) if rate < 10.0 => {
                format!("{counter} rose by {count} ({rate:.2} a second)")
            }
            (true, Some(rate)) => format!("{counter} rose by {count} ({rate:.0} a second)"),
            (true, None) => format!("{counter} rose by {count}"),
            (false, _) => format!("{counter} has reached {count}"),
        }
    }
}

/// The sum of these signs' rates, if any was counted.
pub fn rate(readings: &[Reading], signs: &[Sign]) -> Option<f64> {
    let wanted = readings.iter().filter(|one| signs.contains(&one.sign));
    wanted.filter_map(|one| one.per_second).reduce(|sum, rate| sum + rate)
}

/// Names every loss, and what a scenario needs to show it.
pub(super) fn warn(readings: &[Reading], warnings: &mut Warnings) {
    for reading in readings.iter().filter(|one| one.count > 0 && one.sign.is_loss()) {
        let needs = |setting| {
            (WarningCode::OutsideModel, format!("; a scenario shows that only with {setting}"))
        };
        let (code, rest) = match reading.sign {
            Sign::Wire => needs("link.loss_pct"),
            Sign::Port => needs("link.pause_frames=false"),
            Sign::Nic
            | Sign::Ring
            | Sign::NoBuffer
            | Sign::Socket
            | Sign::Unplaced
            | Sign::Sending => {
                (WarningCode::PacketsLost, "; `rxsim diagnose` looks for the cause".to_owned())
            }
            _ => (WarningCode::OutsideModel, ", which is outside the model".to_owned()),
        };
        warnings.add(code, format!("{}: {}{rest}", reading.quote(), reading.sign.place().1));
    }
}
