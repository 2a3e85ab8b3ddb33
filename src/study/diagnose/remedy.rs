//! The change to try first against each cause.

use super::causes::Kind;
use super::symptoms::Symptoms;
use crate::import::facts::Command;
use crate::scenario::choices::Gro;
use crate::scenario::{Key, keys};
use crate::study::change::{self, Change};
use crate::units::Bytes;

/// The largest ring that is advised where nothing says what the driver allows. Nearly all allow it.
const RING_USUAL_MAX: u64 = 4096;
/// TCP's window cannot be larger.
const BUFFER_MAX: Bytes = Bytes::gib(1);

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
    Some(match kind {
        Kind::RxRing => ring(symptoms),
        Kind::SoftirqCpu => softirq(symptoms),
        Kind::SharedCpu => {
            let idle = symptoms.cores.iter().filter(|core| !core.is_full()).min_by(|a, b| a.busy.total_cmp(&b.busy));
            let cpu = idle.map_or("$CPU".to_owned(), |core| core.cpu.to_string());
            Remedy::new("Move the application to a core that takes none of the NIC's interrupts")
                .by(format!("taskset -acp {cpu} $PID"))
                .sets(keys::app::placement, "separate")
        }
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
        Kind::Backlog => Remedy::new("Lengthen the backlog").by(sysctl("net.core.netdev_max_backlog", 1000)),
        Kind::Allowance => Remedy::new("Take a larger machine type, or spread the load; no setting on this host lifts the limit"),
        Kind::Mtu => Remedy::new("Give every host on the segment the same MTU").by("ip link set dev $DEV mtu $PEER_MTU"),
        Kind::ListenQueue => Remedy::new("Lengthen the listen queue, in the application's listen() too").by(sysctl("net.core.somaxconn", 4096)),
        Kind::UdpBuffer => Remedy::new("Give UDP sockets larger buffers, by default or with SO_RCVBUF")
            .by(sysctl("net.core.rmem_max", 212_992))
            .by(sysctl("net.core.rmem_default", 212_992)),
        Kind::TcpMemory => Remedy::new("Raise TCP's memory limits, or the cgroup's").by(r#"sysctl -w net.ipv4.tcp_mem="$LOW $PRESSURE $HIGH""#),
        Kind::Filter | Kind::Unplaced => Remedy::new("Find out which packets these are before changing anything, since they may be unwanted"),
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

fn more_queues(symptoms: &Symptoms) -> Remedy {
    let settings = symptoms.settings();
    let most = symptoms.evidence.parameter(Command::Channels, "combined_max");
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
        .by("echo $CPU_MASK | tee /sys/class/net/$DEV/queues/rx-*/rps_cpus");
    }
    Remedy::new(format!("Spread the load over {queues} queues{flows}"))
        .sets(keys::nic::queues, queues)
        .sets(keys::nic::irq_cores, "auto")
        .sets(keys::traffic::flows, settings.traffic.flows.max(queues))
}

fn softirq(symptoms: &Symptoms) -> Remedy {
    let crowded = symptoms.evidence.irqs.as_ref().and_then(|irqs| irqs.most_shared());
    if symptoms.settings().nic.gro == Gro::Off {
        Remedy::new("Turn GRO on").sets(keys::nic::gro, "sw")
    } else if let Some((cpu, queues @ 2..)) = crowded {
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
