//! What the files leave open, and the one command that would settle it.

use super::causes::{Cause, Kind};
use super::symptoms::Symptoms;
use crate::import::facts::Command;
use crate::import::signs::Sign;
use crate::scenario::keys;

/// A cause within this many points of the first is its rival.
const NEAR: f64 = 2.0;

pub struct Question {
    pub text: &'static str,
    pub command: String,
}

fn twice(command: &str) -> String {
    format!("{command}; sleep 10; {command}")
}

pub fn first(causes: &[Cause], symptoms: &Symptoms) -> Question {
    let device = symptoms.device();
    let ask = |text, command: String| Question { text, command };
    let nic = match symptoms.evidence.ring_counters {
        // These show a full ring only there.
        Command::IpLink => format!("ip -s link show {device}"),
        _ => format!("ethtool -S {device}"),
    };
    let old =
        symptoms.losses().filter(|one| !matches!(one.command, Command::Log | Command::Dropwatch));
    let old = old.max_by(|a, b| symptoms.weight(a).total_cmp(&symptoms.weight(b)));
    // Which limit it is matters more than when it was reached.
    let is_memory = causes.first().is_some_and(|cause| cause.kind == Kind::TcpMemory);
    let old = old.filter(|_| !is_memory && symptoms.losses().all(|one| one.per_second.is_none()));
    if let Some(loss) = old {
        let command = match loss.command {
            Command::Softnet => "cat /proc/net/softnet_stat".to_owned(),
            Command::Nstat => "nstat -az".to_owned(),
            Command::Sockets => "ss -tmi".to_owned(),
            Command::IpLink | Command::NetDev => format!("ip -s -s link show {device}"),
            _ => format!("ethtool -S {device}"),
        };
        return ask("whether packets are being lost now, and how fast", twice(&command));
    }
    let best = causes.first().map_or(0.0, |cause| cause.points);
    let mut rivals = causes.iter().filter(|cause| cause.points >= best - NEAR);
    let unseen = |is_unseen: bool, text, command: String| is_unseen.then(|| ask(text, command));
    let cores = || {
        unseen(
            symptoms.cores.is_empty(),
            "whether a core is full, and with what",
            "mpstat -P ALL 10 1".to_owned(),
        )
    };
    let sockets = || {
        unseen(
            symptoms.receivers.is_empty(),
            "whether data waits in the sockets, and how large their buffers are",
            twice("ss -tmi"),
        )
    };
    let counters =
        || unseen(!symptoms.sees_nic(), "whether this host's NIC drops packets", twice(&nic));
    let missing = rivals.find_map(|cause| match cause.kind {
        Kind::RxRing | Kind::SoftirqCpu | Kind::SharedCpu | Kind::Backlog => {
            cores().or_else(|| {
                unseen(
                    !symptoms.knows(keys::nic::rx_ring),
                    "how large the ring is, and may be",
                    format!("ethtool -g {device}"),
                )
            })
        }
        Kind::Memory => unseen(
            symptoms.evidence.facts.page_pools.is_empty(),
            "whether the buffers are zero-copy memory of a fixed size, or the kernel's own",
            "ynl --family netdev --dump page-pool-get".to_owned(),
        ),
        Kind::SlowReader | Kind::TcpWindow => sockets().or_else(cores),
        Kind::PathLoss => counters(),
        Kind::Unplaced => unseen(
            !symptoms.has(Command::Statistics),
            "whether the NIC drops them",
            twice(&format!("ethtool -S {device}")),
        ),
        _ => None,
    });
    missing.unwrap_or_else(|| match causes.first() {
        Some(cause) => beyond(cause.kind, symptoms),
        None => counters()
            .or_else(|| {
                unseen(
                    !symptoms.has(Command::Nstat),
                    "whether the stack drops packets",
                    twice("nstat -az"),
                )
            })
            .or_else(|| {
                unseen(
                    !symptoms.has(Command::Softnet),
                    "whether a backlog overflows",
                    twice("cat /proc/net/softnet_stat"),
                )
            })
            .or_else(cores)
            .or_else(sockets)
            .unwrap_or_else(|| beyond(Kind::Sender, symptoms)),
    })
}

/// What is left to ask when all that rxsim reads is there.
fn beyond(kind: Kind, symptoms: &Symptoms) -> Question {
    let device = symptoms.device();
    let profile = "perf record -a sleep 10 && perf report --stdio --header";
    let has_profile = !symptoms.evidence.facts.profiles.is_empty();
    let (text, command) = match kind {
        Kind::RxRing
            if symptoms.risen(Sign::Nic).is_some() && symptoms.evidence.driver.is_none() =>
        {
            (
                "which driver this is, and so whether the port or the ring was full",
                format!("ethtool -i {device}"),
            )
        }
        Kind::RxRing => (
            "whether bursts or late softirqs empty the ring",
            "perf kwork -k softirq record -a sleep 10 && perf kwork latency".to_owned(),
        ),
        Kind::Rival => ("which cores each may run on", "ps -eLo psr,pcpu,comm --sort=-pcpu | head".to_owned()),
        Kind::SoftirqCpu | Kind::SharedCpu | Kind::SlowReader | Kind::Backlog if has_profile => {
            ("how long the reader and softirq wait for a core", "perf sched record sleep 5 && perf sched latency".to_owned())
        }
        Kind::SoftirqCpu | Kind::SharedCpu | Kind::SlowReader | Kind::Backlog => {
            ("what the time goes to", profile.to_owned())
        }
        Kind::Memory if symptoms.settings().app.api.is_zero_copy() => (
            "whether the pages wait unread in sockets, or the application holds them",
            "ss -tmi".to_owned(),
        ),
        Kind::TcpMemory | Kind::CgroupMemory => (
            "whether the limit is a cgroup's or tcp_mem",
            "grep -H . /sys/fs/cgroup/$CGROUP/memory.{max,current,events} /proc/net/sockstat /proc/sys/net/ipv4/tcp_mem".to_owned(),
        ),
        Kind::StuckQueue | Kind::Iommu => {
            ("what the driver and the IOMMU have logged", "dmesg -T | tail -n 100".to_owned())
        }
        Kind::PowerSaving => (
            "which idle states the CPUs and the NIC's slot use",
            "cpupower idle-info; lspci -vv | grep -E 'Ethernet|ASPM'".to_owned(),
        ),
        Kind::Conntrack => ("what fills the table", "conntrack -S; conntrack -L | head".to_owned()),
        Kind::Sending => ("whether the queueing discipline drops them", format!("tc -s qdisc show dev {device}")),
        Kind::Memory => {
            ("what holds the memory", "cat /proc/net/sockstat /proc/buddyinfo".to_owned())
        }
        Kind::PortBuffer => (
            "whether the NIC's slot runs at its full width and speed, and without power saving (ASPM)",
            "lspci -vv | grep -E 'Ethernet|LnkSta:|ASPM'".to_owned(),
        ),
        Kind::TcpWindow | Kind::Sender | Kind::Link | Kind::OfferedLoad => {
            ("what the sender waits for", "ss -tmi  # on the sender".to_owned())
        }
        Kind::WireErrors => {
            ("whether the signal is weak at this end", format!("ethtool -m {device}"))
        }
        Kind::PathLoss => {
            ("which hop loses them", "mtr --tcp --report $RECEIVER  # on the sender".to_owned())
        }
        Kind::Allowance => {
            ("whether short bursts or the mean rate exceed the limit", "sar -n DEV 1 10".to_owned())
        }
        Kind::Mtu => {
            ("which peer has the larger MTU", "tracepath $RECEIVER  # on each sender".to_owned())
        }
        Kind::ListenQueue => {
            ("which listener it is, and how long its queue may be", "ss -ltn".to_owned())
        }
        Kind::UdpBuffer => ("which socket it is", "ss -uamp".to_owned()),
        Kind::Filter => ("whether the drops are meant", format!("bpftool net show dev {device}")),
        Kind::Unplaced => (
            "why they are dropped",
            "perf record -a -e skb:kfree_skb sleep 10 && perf script".to_owned(),
        ),
    };
    Question { text, command }
}
