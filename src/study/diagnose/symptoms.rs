//! What the files show of a host's state, in the terms that causes are argued in.

use crate::import::Evidence;
use crate::import::facts::{Command, CpuUse, Delta, FULL_PCT, Owner, Run, Snapshot, Socket, Task};
use crate::import::signs::{Reading, Sign};
use crate::model::Metric;
use crate::scenario::{Key, Scenario, Settings, keys};

/// A loss of less than this share of the packets is a trickle.
const TRICKLE: f64 = 1e-6;
/// A socket whose unread data takes less of its buffer is as good as empty.
const EMPTY_SHARE: f64 = 0.01;
/// A core runs softirq, or a task, if that takes this percentage of it.
const PART_PCT: f64 = 12.0;
/// A core can take more work below this percentage, and none can where their mean is above the second.
const FREE_PCT: (f64, f64) = (50.0, 75.0);
/// No queue or buffer makes up for losing this share of the packets.
pub const STEADY_SHARE: f64 = 0.1;

const DEVICES: [Command; 3] = [Command::Statistics, Command::IpLink, Command::NetDev];

pub struct Symptoms<'a> {
    pub evidence: &'a Evidence,
    pub scenario: &'a Scenario,
    /// The receiver's.
    pub cores: Vec<Core>,
    pub receivers: Vec<&'a Socket>,
    pub senders: Vec<&'a Socket>,
}

/// One CPU's time, in percent.
#[derive(Clone, Copy)]
pub struct Core {
    pub cpu: u32,
    pub softirq: f64,
    pub tasks: f64,
    pub busy: f64,
}

impl Core {
    fn new(row: &CpuUse) -> Option<Self> {
        let (softirq, busy) = (row.softirq()?, row.busy?);
        Some(Self { cpu: row.cpu?, softirq, tasks: row.app().unwrap_or(busy - softirq), busy })
    }

    /// From `top`'s row of a CPU's ksoftirqd, which says nothing of that CPU's other work.
    fn of_ksoftirqd(task: &Task) -> Option<Self> {
        let (cpu, pct) = (task.command.strip_prefix("ksoftirqd/")?.parse().ok()?, task.cpu_pct);
        // Softirq only goes there when it is behind.
        (pct >= FREE_PCT.0).then_some(Self {
            cpu,
            softirq: pct,
            tasks: 0.0,
            busy: pct.max(FULL_PCT),
        })
    }

    pub fn is_full(&self) -> bool {
        self.busy >= FULL_PCT
    }

    pub fn runs_softirq(&self) -> bool {
        self.softirq >= PART_PCT
    }

    pub fn runs_tasks(&self) -> bool {
        self.tasks >= PART_PCT
    }

    pub fn quote(&self) -> String {
        let Self { cpu, softirq, tasks, busy } = self;
        format!("CPU {cpu} is {busy:.0}% busy, {softirq:.0}% in softirq and {tasks:.0}% in tasks")
    }
}

fn is_own(evidence: &Evidence, owner: &Owner) -> bool {
    owner.host.is_none() && (owner.interface.is_none() || owner.interface == evidence.interface)
}

impl<'a> Symptoms<'a> {
    pub fn new(evidence: &'a Evidence, scenario: &'a Scenario) -> Self {
        let facts = &evidence.facts;
        let tables = facts.cpu_use.iter().map(|table| &table.cpus);
        let mut tables = facts.runs.iter().map(|run| &run.receiver_cpus).chain(tables);
        let rows = tables.rfind(|rows| !rows.is_empty());
        let sockets = |which| facts.last_sockets(which).map_or(Vec::new(), |(_, sockets)| sockets);
        let cores = match rows {
            Some(rows) => rows.iter().filter_map(Core::new).collect(),
            None => facts.tasks.iter().filter_map(Core::of_ksoftirqd).collect(),
        };
        Self {
            evidence,
            scenario,
            cores,
            receivers: sockets(Socket::receives),
            senders: sockets(Socket::sends),
        }
    }

    pub fn settings(&self) -> &Settings {
        self.scenario.settings()
    }

    /// Whether the files or the user gave this key.
    pub fn knows(&self, key: &Key) -> bool {
        self.scenario.is_given(key)
            && (!self.evidence.has_guessed(key) || self.scenario.overridden().contains(&key))
    }

    /// Those of the chosen host and interface.
    pub fn snapshots(&self, command: Command) -> impl Iterator<Item = &'a Snapshot> + use<'a> {
        let evidence = self.evidence;
        let all = evidence.facts.counters.iter();
        all.filter(move |one| one.owner.command == command && is_own(evidence, &one.owner))
    }

    pub fn has(&self, command: Command) -> bool {
        self.snapshots(command).next().is_some()
    }

    /// Whether the NIC's own counters of loss are here, or a diff shows that they stood still.
    pub fn sees_nic(&self) -> bool {
        let is_nics =
            |command| matches!(command, Command::Statistics | Command::IpLink | Command::NetDev);
        let facts = &self.evidence.facts;
        facts.signs.iter().any(|one| {
            is_nics(one.command) && matches!(one.sign, Sign::Port | Sign::Nic | Sign::Ring)
        }) || facts.counters.iter().any(|one| is_nics(one.owner.command) && one.is_from_diff)
    }

    pub fn run(&self) -> Option<&'a Run> {
        self.evidence.facts.runs.last()
    }

    pub fn device(&self) -> &str {
        self.evidence.interface.as_deref().unwrap_or("$DEV")
    }

    pub fn readings(&self, sign: Sign) -> impl Iterator<Item = &'a Reading> + use<'a> {
        self.evidence.facts.signs.iter().filter(move |one| one.sign == sign)
    }

    /// The largest counter of this sign, if any is above zero.
    pub fn risen(&self, sign: Sign) -> Option<&'a Reading> {
        self.readings(sign).filter(|one| one.count > 0).max_by_key(|one| (one.is_rise, one.count))
    }

    /// A counter of this sign, if all of them are at zero.
    pub fn quiet(&self, sign: Sign) -> Option<&'a Reading> {
        self.readings(sign).next().filter(|_| self.risen(sign).is_none())
    }

    pub fn losses(&self) -> impl Iterator<Item = &'a Reading> + use<'a> {
        self.evidence.facts.signs.iter().filter(|one| one.sign.is_loss() && one.count > 0)
    }

    /// How much a loss says, from 1 to 5: more if it is most of all losses, and less if it is old or rare.
    pub fn weight(&self, loss: &Reading) -> f64 {
        let has_rises = self.losses().any(|one| one.is_rise && !one.sign.may_be_harmless());
        let is_rare = loss.share().is_some_and(|share| share < TRICKLE);
        // A socket's own count includes duplicates, which is what it drops while it has room.
        let is_duplicate = loss.command == Command::Sockets && self.has_empty_sockets();
        if is_rare || is_duplicate || has_rises && !loss.is_rise {
            return 1.0;
        }
        // A filter drops on purpose, and the stack drops every frame of a protocol that it lacks.
        let size =
            |one: &Reading| one.count as f64 * if one.sign.may_be_harmless() { 0.01 } else { 1.0 };
        let all: f64 = self.losses().filter(|one| one.is_rise == loss.is_rise).map(size).sum();
        2.0 + 3.0 * size(loss) / all
    }

    /// The weightiest loss that the receiver or its link is known to cause.
    pub fn local_loss(&self) -> Option<&'a Reading> {
        let tells = |one: &&Reading| !one.sign.may_be_harmless() && self.weight(one) > 1.0;
        self.losses().filter(tells).max_by(|a, b| self.weight(a).total_cmp(&self.weight(b)))
    }

    /// The busiest core among those that `which` picks.
    pub fn busiest(&self, which: impl Fn(&Core) -> bool) -> Option<Core> {
        self.cores.iter().copied().filter(which).max_by(|a, b| a.busy.total_cmp(&b.busy))
    }

    /// The busiest of the cores that receive, however little that takes.
    pub fn receiving_core(&self) -> Option<Core> {
        let most = self.cores.iter().map(|core| core.softirq).fold(0.0, f64::max);
        self.busiest(|core| core.runs_softirq() || core.softirq == most)
    }

    fn deltas(&self, command: Command) -> impl Iterator<Item = &'a Delta> + use<'a> {
        let evidence = self.evidence;
        let all = evidence.facts.deltas.iter();
        all.filter(move |one| one.owner.command == command && is_own(evidence, &one.owner))
    }

    fn device_rate(&self, total: &str) -> Option<f64> {
        let mut deltas = DEVICES.into_iter().flat_map(|command| self.deltas(command));
        deltas.find_map(|delta| delta.per_second.get(total).copied())
    }

    /// The mean size of what the NIC has received, lately or else since boot.
    pub fn packet_size(&self) -> Option<f64> {
        let rises = DEVICES.into_iter().flat_map(|it| self.deltas(it)).map(|one| &one.totals);
        let levels = DEVICES.into_iter().flat_map(|it| self.snapshots(it)).map(|one| &one.totals);
        rises.chain(levels).find_map(|totals| {
            let packets = totals.get("rx_packets").filter(|count| **count > 0)?;
            Some(*totals.get("rx_bytes")? as f64 / *packets as f64).filter(|size| *size >= 60.0)
        })
    }

    /// The loss at the NIC, if that is too large for a ring to absorb.
    pub fn steady_loss(&self) -> Option<&'a Reading> {
        let all = [Sign::Ring, Sign::Nic].into_iter().filter_map(|sign| self.risen(sign));
        all.into_iter().find(|one| one.share() >= Some(STEADY_SHARE))
    }

    /// The CPU that takes the interrupts of several busy queues while others could, and their number.
    pub fn crowded(&self) -> Option<(u64, usize)> {
        let irqs = self.evidence.irqs.as_ref()?;
        let cpus = std::collections::BTreeSet::from_iter(irqs.queues.values().map(|irq| irq.cpu));
        // A host with more queues than cores has to share them.
        let is_even =
            |queues: usize| cpus.len() > 1 && queues <= irqs.queues.len().div_ceil(cpus.len());
        irqs.most_shared()
            .filter(|(_, queues)| *queues > 1 && !is_even(*queues) && !self.has_no_free_core())
    }

    /// The idlest core that takes no interrupts to speak of.
    pub fn free_core(&self) -> Option<Core> {
        let free =
            self.cores.iter().copied().filter(|it| it.busy < FREE_PCT.0 && !it.runs_softirq());
        free.min_by(|a, b| a.busy.total_cmp(&b.busy))
    }

    /// Cores that are not listed may be free, unless the mean over all of them says otherwise.
    pub fn has_no_free_core(&self) -> bool {
        let mean = self.evidence.facts.cpu_use.last().and_then(|table| table.all.as_ref()?.busy);
        let listed = self.cores.len() as u64;
        let are_all = self.knows(keys::host::cores) && listed >= self.settings().host.cores
            || listed > 1
                && self.cores.iter().zip(0..).all(|(core, at)| core.cpu == at)
                && mean.is_none();
        self.free_core().is_none() && (are_all || mean >= Some(FREE_PCT.1))
    }

    pub fn measured(&self, metric: Metric) -> Option<f64> {
        Some(self.evidence.measured.get(&metric)?.value)
    }

    /// By the benchmark, the sockets or the NIC.
    pub fn gbps(&self) -> Option<f64> {
        let of_sockets = || {
            let delta = self.deltas(Command::Sockets).next()?;
            let received =
                delta.values.iter().filter(|(name, _)| name.starts_with("bytes_received"));
            let bytes: f64 = received.map(|(_, bytes)| *bytes as f64).sum();
            (!self.receivers.is_empty()).then_some(bytes / delta.seconds?)
        };
        let counted = || Some(of_sockets().or_else(|| self.device_rate("rx_bytes"))? * 8e-9);
        self.measured(Metric::Throughput).or_else(counted)
    }

    /// The share of the link that the traffic takes, with the framing of full packets.
    pub fn link_share(&self) -> Option<f64> {
        let settings = self.settings();
        let framing = settings.frame().0 as f64 / (settings.link.mtu - 52) as f64;
        // A guess is a rate that the traffic fills only if that is a usual one.
        (self.knows(keys::link::rate) || self.run().is_some())
            .then_some(self.gbps()? * 1e9 * framing / settings.link.rate.0)
    }

    /// The receiving socket whose buffer is fullest, with the share that unread data takes.
    pub fn fullest(&self) -> Option<(&'a Socket, f64)> {
        let share = |one: &&'a Socket| {
            Some((*one, one.get("recv_q")? / one.get("skmem_rb").filter(|size| *size > 0.0)?))
        };
        self.receivers.iter().filter_map(share).max_by(|a, b| a.1.total_cmp(&b.1))
    }

    pub fn sends_pauses(&self) -> bool {
        let is_on = self.knows(keys::link::pause_frames) && self.settings().link.pause_frames;
        is_on || self.risen(Sign::PauseSent).is_some()
    }

    pub fn has_empty_sockets(&self) -> bool {
        self.fullest().is_some_and(|(_, share)| share < EMPTY_SHARE)
    }

    /// The rise of a counter over all pools with a memory provider.
    pub fn provided(&self, total: &str) -> Option<u64> {
        let dump = self.evidence.facts.page_pools.last()?;
        let is_provided =
            |id| dump.pools.iter().any(|pool| Some(pool.id) == id && pool.provider.is_some());
        let deltas = self.deltas(Command::PoolStatistics).filter(|one| is_provided(one.owner.pool));
        deltas.filter_map(|one| one.totals.get(total).copied()).reduce(u64::saturating_add)
    }

    /// The bytes that pools have taken from their memory providers.
    pub fn provided_bytes(&self) -> Option<u64> {
        let pools = self.evidence.facts.page_pools.last()?.pools.iter();
        let pools = pools.filter(|pool| pool.provider.is_some() && !pool.detached);
        pools.filter_map(|pool| pool.inflight_bytes).reduce(u64::saturating_add)
    }

    /// The largest ring, by ethtool or else by the driver's source.
    pub fn ring_max(&self) -> Option<u64> {
        let of_driver = self.knows(keys::nic::driver).then_some(self.settings().driver.ring_max);
        self.evidence.parameter(Command::Ring, "rx_max").or(of_driver)
    }
}
