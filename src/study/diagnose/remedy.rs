//! The change to try first against each cause.

use super::causes::Kind;
use super::symptoms::{STEADY_SHARE, Symptoms};
use crate::import::facts::Command;
use crate::import::signs::Sign;
use crate::scenario::choices::Gro;
use crate::scenario::{Key, keys};
use crate::study::change::{self, Change};
use crate::units::Bytes;

/// The largest ring that is advised where nothing says what the driver allows. Nearly all allow it.
const RING_USUAL_MAX: u64 = 4096;
/// TCP's window cannot be larger.
const BUFFER_MAX: Bytes = Bytes::gib(1);
/// The kernel's own `netdev_max_backlog`.
const BACKLOG_USUAL: u64 = 1000;

const RPS: &str = "echo $CPU_MASK | tee /sys/class/net/$DEV/queues/rx-*/rps_cpus";

pub struct Remedy {
    pub text: String,
    /// Empty where the change is not made in a shell on this host.
    pub commands: Vec<String>,
    /// The same change to a scenario, if the model has it.
    pub settings: Vec<(&'static Key, String)>,
}

impl Remedy {
    fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), commands: Vec::new(), settings: Vec::new() }
    }

    fn by(mut self, command: impl Into<String>) -> Self {
        self.commands.push(command.into());
        self
    }

    fn sets(mut self, key: &'static Key, value: impl ToString) -> Self {
        self.settings.push((key, value.to_string()));
        self
    }
}

/// `None` if there is nothing to mend.
pub fn of(kind: Kind, symptoms: &Symptoms) -> Option<Remedy> {
    let mut remedy = choose(kind, symptoms)?;
    let made = change::parse(&remedy.settings)
        .and_then(|values| Change::new(symptoms.scenario, change::Kind::Host, values, ""));
    let commands = made.iter().flat_map(Change::commands).chain(remedy.commands);
    remedy.commands = commands.map(|line| line.replace("$DEV", symptoms.device())).collect();
    Some(remedy)
}

/// Its commands are only those that no key of a scenario stands for.
fn choose(kind: Kind, symptoms: &Symptoms) -> Option<Remedy> {
    let sysctl = |name: &str, usual: u64| {
        let raised =
            symptoms.evidence.parameter(Command::Sysctl, name).unwrap_or(usual).saturating_mul(8);
        format!("sysctl -w {name}={}", raised.min(i32::MAX as u64))
    };
    let share = |sign| symptoms.risen(sign).and_then(|loss| loss.share());
    let is_steady = |sign| share(sign) >= Some(STEADY_SHARE);
    let free = symptoms.free_core().map_or("$CPU".to_owned(), |core| core.cpu.to_string());
    let is_short = symptoms
        .evidence
        .parameter(Command::Sysctl, "net.core.netdev_max_backlog")
        .is_some_and(|length| length < BACKLOG_USUAL);
    Some(match kind {
        Kind::RxRing => ring(symptoms),
        Kind::SoftirqCpu => softirq(symptoms),
        Kind::SharedCpu | Kind::SlowReader if symptoms.has_no_free_core() => less_work(symptoms),
        Kind::SharedCpu => Remedy::new("Move the application to a core that takes none of the NIC's interrupts")
            .by(format!("taskset -acp {free} $PID"))
            .sets(keys::app::placement, "separate"),
        Kind::Rival if symptoms.has_no_free_core() => {
            Remedy::new("No core is free, so let the other process give way").by("renice -n 19 -p $OTHER_PID")
        }
        Kind::Rival => Remedy::new("Move the other process off the reader's core").by(format!("taskset -acp {free} $OTHER_PID")),
        Kind::StuckQueue => Remedy::new("Restart the queues, which takes the link down for a moment; no size of ring helps")
            .by("ip link set dev $DEV down; ip link set dev $DEV up"),
        Kind::PowerSaving => Remedy::new("Keep the CPUs out of deep idle states, and turn PCIe's power saving off")
            .by("cpupower idle-set -D 10")
            .by("echo performance > /sys/module/pcie_aspm/parameters/policy"),
        Kind::Conntrack => Remedy::new("Enlarge the table, or exempt this traffic from tracking")
            .by("sysctl -w net.netfilter.nf_conntrack_max=$((4 * $(sysctl -n net.netfilter.nf_conntrack_max)))"),
        Kind::Iommu => Remedy::new("See whether the faults name the NIC, and then update its driver and firmware, or boot with iommu=pt"),
        Kind::CgroupMemory => Remedy::new("Raise the cgroup's memory limit, which its sockets count against")
            .by("echo $BYTES > /sys/fs/cgroup/$CGROUP/memory.max"),
        Kind::Memory => memory(symptoms),
        Kind::PortBuffer if symptoms.sends_pauses() => {
            Remedy::new("Check that the switch honours pause frames, and give the NIC a faster PCIe slot")
                .sets(keys::host::pcie_rate, "auto")
        }
        Kind::PortBuffer => Remedy::new("Turn pause frames on, here and on the switch; a larger ring cannot help")
            .sets(keys::link::pause_frames, true),
        Kind::SlowReader => {
            let flows = 2 * symptoms.settings().traffic.flows;
            let remedy = Remedy::new(format!("Spread the data over {flows} connections, each with a reader and a core of its own"));
            let is_iperf3 = symptoms.run().is_some_and(|run| run.tool == "iperf3");
            let remedy = if is_iperf3 { remedy.by(format!("iperf3 -c $RECEIVER -P {flows}  # 3.16 or later")) } else { remedy };
            // The cores after those of the interrupts.
            let first = symptoms.settings().nic.irq_cores.iter().flatten().max().map_or(0, |core| core + 1);
            let first = first.max(symptoms.settings().nic.queues);
            let cores = format!("{first}-{}", first + flows - 1);
            remedy.sets(keys::traffic::flows, flows).sets(keys::app::placement, cores)
        }
        Kind::TcpWindow => window(symptoms),
        Kind::Sender => Remedy::new("Send from more cores, or with zero copy").by("iperf3 -c $RECEIVER -Z"),
        Kind::Link | Kind::OfferedLoad => return None,
        Kind::WireErrors => Remedy::new("Clean or replace the cable and its optics, and match the FEC mode at both ends")
            .by("ethtool --show-fec $DEV")
            .sets(keys::link::loss_pct, 0),
        Kind::PathLoss => Remedy::new("Look at the switches' drop counters, and pace the sender so that its bursts fit their buffers")
            .by("tc qdisc replace dev $SENDER_DEV root fq maxrate $RATE  # on the sender")
            .sets(keys::link::loss_pct, 0),
        Kind::Backlog if is_short => Remedy::new("Give the backlog at least its usual length")
            .by(format!("sysctl -w net.core.netdev_max_backlog={BACKLOG_USUAL}")),
        Kind::Backlog if symptoms.crowded().is_some() => softirq(symptoms),
        Kind::Backlog if is_steady(Sign::Backlog) || symptoms.receiving_core().is_some_and(|core| core.is_full()) => {
            Remedy::new("Spread the packets over more cores, since no queue helps a core that cannot keep up").by(RPS)
        }
        Kind::Backlog => Remedy::new("Lengthen the backlog").by(sysctl("net.core.netdev_max_backlog", BACKLOG_USUAL)),
        Kind::Allowance => Remedy::new("Take a larger machine type, or spread the load; no setting on this host lifts the limit"),
        Kind::Mtu => Remedy::new("Give every host on the segment the same MTU").by("ip link set dev $DEV mtu $PEER_MTU"),
        Kind::ListenQueue if share(Sign::Listen) >= Some(0.5) => {
            Remedy::new("Have the application accept faster or in more threads; most connections are turned away, so a longer queue would fill too")
        }
        Kind::UdpBuffer if is_steady(Sign::Udp) => Remedy::new(format!(
            "Give the reader a core of its own, or spread the datagrams over more sockets with SO_REUSEPORT; it gets {:.1}% of them, so no buffer helps",
            100.0 * (1.0 - share(Sign::Udp).unwrap_or(1.0))
        )),
        Kind::ListenQueue => Remedy::new("Lengthen the listen queue, in the application's listen() too").by(sysctl("net.core.somaxconn", 4096)),
        Kind::UdpBuffer => Remedy::new("Give UDP sockets larger buffers, by default or with SO_RCVBUF")
            .by(sysctl("net.core.rmem_max", 212_992))
            .by(sysctl("net.core.rmem_default", 212_992)),
        Kind::TcpMemory => Remedy::new("Raise the limit that is reached: the cgroup's memory.max, or net.ipv4.tcp_mem"),
        Kind::Filter | Kind::Unplaced | Kind::Sending => Remedy::new("Find out which packets these are, and why they are dropped, before changing anything"),
    })
}

fn ring(symptoms: &Symptoms) -> Remedy {
    let most = symptoms.ring_max();
    let ring = symptoms.knows(keys::nic::rx_ring).then_some(symptoms.settings().nic.rx_ring);
    if most.is_some() && ring >= most {
        return more_queues(symptoms);
    }
    // Four times is enough to see an effect. The largest ring may push buffers out of the cache.
    let wanted = ring.map_or(RING_USUAL_MAX, |ring| (4 * ring).max(1024).next_power_of_two());
    let size = wanted.min(most.unwrap_or(RING_USUAL_MAX.max(2 * ring.unwrap_or(0))));
    Remedy::new(format!(
        "Enlarge the ring to {size} entries, which resets the link on most drivers"
    ))
    .sets(keys::nic::rx_ring, size)
}

/// For a host on which nothing can be moved anywhere.
fn less_work(symptoms: &Symptoms) -> Remedy {
    let settings = symptoms.settings();
    let busy = "Every core is busy, so";
    if settings.nic.gro == Gro::Off {
        Remedy::new(format!("{busy} cut the work for each packet: turn GRO on"))
            .sets(keys::nic::gro, "sw")
    } else if symptoms.knows(keys::link::mtu) && settings.link.mtu <= 1500 {
        Remedy::new(format!(
            "{busy} add cores, or cut the packets with an MTU of 9000 on the whole path"
        ))
        .sets(keys::link::mtu, 9000)
    } else {
        Remedy::new(format!(
            "{busy} add cores or take load off this host; moving a task would gain nothing"
        ))
    }
}

fn more_queues(symptoms: &Symptoms) -> Remedy {
    if symptoms.has_no_free_core() {
        return less_work(symptoms);
    }
    let settings = symptoms.settings();
    let most =
        ["combined_max", "rx_max"].map(|it| symptoms.evidence.parameter(Command::Channels, it));
    let cores = symptoms.knows(keys::host::cores).then_some(settings.host.cores);
    let most = most.into_iter().flatten().max().into_iter().chain(cores).min();
    let queues = (2 * settings.nic.queues).min(most.unwrap_or(u64::MAX));
    let is_one_flow = symptoms.knows(keys::traffic::flows) && settings.traffic.flows == 1;
    let flows =
        if is_one_flow { ", and use several connections, since one takes one queue" } else { "" };
    if !symptoms.knows(keys::nic::queues) {
        return Remedy::new(format!("Spread the load over more queues and cores{flows}"))
            .by(change::channels(settings, "$QUEUES"));
    }
    if queues <= settings.nic.queues {
        return Remedy::new(format!(
            "The NIC has no more queues, so spread its packets over more cores with RPS{flows}"
        ))
        .by(RPS);
    }
    Remedy::new(format!("Spread the load over {queues} queues{flows}"))
        .sets(keys::nic::queues, queues)
        .sets(keys::nic::irq_cores, "auto")
        .sets(keys::traffic::flows, settings.traffic.flows.max(queues))
}

fn softirq(symptoms: &Symptoms) -> Remedy {
    if symptoms.settings().nic.gro == Gro::Off {
        Remedy::new("Turn GRO on").sets(keys::nic::gro, "sw")
    } else if let Some((cpu, queues)) = symptoms.crowded() {
        Remedy::new(format!("Give each of the {queues} queues on CPU {cpu} a core of its own"))
            .sets(keys::nic::irq_cores, "auto")
    } else {
        more_queues(symptoms)
    }
}

fn memory(symptoms: &Symptoms) -> Remedy {
    let settings = symptoms.settings();
    if !settings.app.api.is_zero_copy() {
        return Remedy::new("Keep more memory free for atomic allocations; with devmem or zcrx, bind a larger buffer instead")
            .by("sysctl -w vm.min_free_kbytes=$((4 * $(sysctl -n vm.min_free_kbytes)))");
    }
    let given = symptoms.knows(keys::memory::size).then_some(settings.memory.size.0);
    let Some(size) = given.or(symptoms.provided_bytes()) else {
        return Remedy::new("Have the application bind twice as much zero-copy memory");
    };
    let megabytes = size.div_ceil(1 << 19).max(1);
    let remedy = Remedy::new(format!(
        "Have the application bind {megabytes} MiB of zero-copy memory, twice what it has"
    ));
    remedy.sets(keys::memory::size, format!("{megabytes}MiB"))
}

fn window(symptoms: &Symptoms) -> Remedy {
    let settings = symptoms.settings();
    let flight =
        settings.link.rate.0 / 8.0 * settings.link.rtt.secs() / settings.traffic.flows as f64;
    let is_known = symptoms.knows(keys::link::rate) && symptoms.knows(keys::link::rtt);
    let present = settings.kernel.tcp_rmem_max.0;
    let needed = if is_known { ((2.0 * flight) as u64).max(present) } else { 8 * present };
    let size = Bytes(needed.min(BUFFER_MAX.0).next_power_of_two());
    Remedy::new(format!(
        "Let socket buffers grow to {size} at both ends, and set no SO_RCVBUF or SO_SNDBUF"
    ))
    .sets(keys::kernel::rcvbuf, "auto")
    .sets(keys::kernel::tcp_rmem_max, size)
    .sets(keys::sender::send_buffer, size)
}
