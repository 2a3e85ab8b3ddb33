//! The causes that the symptoms suggest, each with the evidence for and against it.
//!
//! A clue carries points. The loss that a cause explains gives 1 to 5, a clue that tells causes apart
//! 3 or 4, and a hint 1 or less. Points order the causes, and are no probabilities.

mod ends;
mod host;
mod outside;

use super::symptoms::Symptoms;
use crate::import::signs::{Reading, Sign};

macro_rules! kinds {
    ($($variant:ident $name:literal $in_model:literal $title:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind {
            $($variant,)*
        }

        impl Kind {
            const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }

            pub fn is_in_model(self) -> bool {
                [$($in_model),*][self as usize]
            }

            pub fn title(self) -> &'static str {
                [$($title),*][self as usize]
            }
        }
    };
}

kinds! {
    RxRing "rx_ring" true "The ring is too small for a burst or a late softirq",
    SoftirqCpu "softirq_cpu" true "A core cannot keep up with its softirq work",
    SharedCpu "shared_cpu" true "Softirq and a task fill one core between them",
    Memory "memory" true "The driver runs out of buffers to post",
    PortBuffer "port_buffer" true "DMA is slower than the link: PCIe, the IOMMU or memory holds the NIC up",
    SlowReader "slow_reader" true "The application does not read as fast as data comes",
    TcpWindow "tcp_window" true "A socket buffer is too small for the path",
    Sender "sender" true "The sender's core is full",
    Link "link" true "The link is full",
    OfferedLoad "offered_load" true "The receiver takes all that is sent",
    WireErrors "wire_errors" false "A cable, an optic or a port damages frames",
    PathLoss "path_loss" false "Packets are lost or reordered before they reach this host",
    Backlog "backlog" false "The backlog queue of RPS or of a virtual device overflows",
    Allowance "allowance" false "The cloud limits this machine's bandwidth, packets or connections",
    Mtu "mtu" false "Peers send frames above this interface's MTU",
    ListenQueue "listen_queue" false "The application accepts connections too slowly for its listen queue",
    UdpBuffer "udp_buffer" false "A UDP socket's reader falls behind, and its buffer overflows",
    TcpMemory "tcp_memory" false "TCP is short of memory, by a cgroup's limit or by tcp_mem",
    CgroupMemory "cgroup_memory" false "A cgroup's memory limit leaves its sockets no room",
    Rival "rival" false "Another process takes the reader's core",
    StuckQueue "stuck_queue" false "A queue is not being refilled, and drops all that comes",
    PowerSaving "power_saving" false "The power saving of the CPUs or of PCIe wakes too slowly",
    Conntrack "conntrack" false "The table of tracked connections is full",
    Iommu "iommu" false "The IOMMU refuses a device's DMA",
    Sending "sending" false "Packets are lost on their way out of this host",
    Filter "filter" false "An XDP program or a steering rule drops packets, perhaps on purpose",
    Unplaced "unplaced" false "The driver or the stack discards frames, and these counters do not say why",
}

pub struct Cause {
    pub kind: Kind,
    pub points: f64,
    pub in_favour: Vec<String>,
    pub against: Vec<String>,
    /// Whether anything speaks for it that is more than a hint.
    is_suspected: bool,
}

impl Cause {
    /// A clue that is reason enough to name the cause.
    fn suspect(&mut self, points: f64, clue: Option<String>) {
        self.is_suspected |= clue.is_some();
        self.weigh(points, clue);
    }

    /// A clue for the cause, or with negative points against it.
    fn weigh(&mut self, points: f64, clue: Option<String>) {
        let Some(clue) = clue else { return };
        self.points += points;
        if points > 0.0 { &mut self.in_favour } else { &mut self.against }.push(clue);
    }

    /// A loss that the cause explains. `fit` is below 1 where another cause explains it more often.
    fn explains(&mut self, symptoms: &Symptoms, sign: Sign, fit: f64) {
        if let Some(loss) = symptoms.risen(sign) {
            self.suspect(fit * symptoms.weight(loss), Some(loss.quote()));
        }
    }

    fn hint(&mut self, symptoms: &Symptoms, sign: Sign, points: f64, meaning: &str) {
        self.weigh(points, symptoms.risen(sign).map(|one| format!("{}: {meaning}", one.quote())));
    }
}

/// The likeliest first.
pub fn rank(symptoms: &Symptoms) -> Vec<Cause> {
    let mut causes: Vec<Cause> = Kind::ALL.iter().map(|kind| argue(*kind, symptoms)).collect();
    causes.retain(|cause| cause.is_suspected);
    causes.sort_by(|a, b| b.points.total_cmp(&a.points));
    // What all clues together speak against is worth naming only beside something better.
    if causes.first().is_some_and(|first| first.points <= 0.0) {
        causes.clear();
    }
    causes
}

fn argue(kind: Kind, symptoms: &Symptoms) -> Cause {
    let mut cause = Cause {
        kind,
        points: 0.0,
        in_favour: Vec::new(),
        against: Vec::new(),
        is_suspected: false,
    };
    match kind {
        Kind::RxRing => host::ring(&mut cause, symptoms),
        Kind::SoftirqCpu => host::softirq(&mut cause, symptoms),
        Kind::SharedCpu => host::shared_core(&mut cause, symptoms),
        Kind::Memory => host::memory(&mut cause, symptoms),
        Kind::PortBuffer => host::port(&mut cause, symptoms),
        Kind::SlowReader => ends::reader(&mut cause, symptoms),
        Kind::TcpWindow => ends::window(&mut cause, symptoms),
        Kind::Sender => ends::sender(&mut cause, symptoms),
        Kind::Link => ends::link(&mut cause, symptoms),
        Kind::OfferedLoad => ends::offered(&mut cause, symptoms),
        Kind::PathLoss => ends::path(&mut cause, symptoms),
        // Each of these has a counter of its own, which leaves little doubt.
        Kind::WireErrors => cause.explains(symptoms, Sign::Wire, 1.4),
        Kind::Backlog => {
            cause.explains(symptoms, Sign::Backlog, 1.4);
        }
        Kind::Allowance => cause.explains(symptoms, Sign::Allowance, 1.4),
        Kind::Mtu => cause.explains(symptoms, Sign::Oversize, 1.4),
        Kind::ListenQueue => outside::listen_queue(&mut cause, symptoms),
        Kind::UdpBuffer => cause.explains(symptoms, Sign::Udp, 1.4),
        Kind::Filter => cause.explains(symptoms, Sign::Filter, 0.5),
        Kind::Unplaced => cause.explains(symptoms, Sign::Unplaced, 0.5),
        Kind::Sending => cause.explains(symptoms, Sign::Sending, 0.4),
        Kind::Conntrack => cause.suspect(7.5, symptoms.risen(Sign::Conntrack).map(Reading::quote)),
        Kind::Iommu => cause.suspect(5.5, symptoms.risen(Sign::IommuFault).map(Reading::quote)),
        Kind::TcpMemory => outside::tcp_memory(&mut cause, symptoms),
        Kind::CgroupMemory => outside::cgroup(&mut cause, symptoms),
        Kind::Rival => outside::rival(&mut cause, symptoms),
        Kind::StuckQueue => outside::stuck_queue(&mut cause, symptoms),
        Kind::PowerSaving => outside::power_saving(&mut cause, symptoms),
    }
    cause
}
