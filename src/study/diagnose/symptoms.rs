//! What the files show of a host's state, in the terms that causes are argued in.

use crate::import::Evidence;
use crate::import::facts::{Command, CpuUse, Delta, FULL_PCT, Run, Socket};
use crate::import::signs::{Reading, Sign};
use crate::model::Metric;
use crate::scenario::{Key, Scenario, Settings, keys};

/// A loss of less than this share of the packets is a trickle.
const TRICKLE: f64 = 1e-6;
/// A socket whose unread data takes less of its buffer is as good as empty.
const EMPTY_SHARE: f64 = 0.01;
/// A core runs softirq, or a task, if that takes this percentage of it.
const PART_PCT: f64 = 12.0;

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

impl<'a> Symptoms<'a> {
    pub fn new(evidence: &'a Evidence, scenario: &'a Scenario) -> Self {
        let facts = &evidence.facts;
        let tables = facts.cpu_use.iter().map(|table| &table.cpus);
        let mut tables = facts.runs.iter().map(|run| &run.receiver_cpus).chain(tables);
        let rows = tables.rfind(|rows| !rows.is_empty());
        let sockets = |which| facts.last_sockets(which).map_or(Vec::new(), |(_, sockets)| sockets);
        Self {
            evidence,
            scenario,
            cores: rows.into_iter().flatten().filter_map(Core::new).collect(),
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
    }

    pub fn has(&self, command: Command) -> bool {
        self.evidence.facts.counters.iter().any(|one| one.owner.command == command)
    }

    /// Whether the NIC's own counters of loss are here, or a diff shows that they stood still.
    pub fn sees_nic(&self) -> bool {
        let is_nics = |command| matches!(command, Command::Statistics | Command::IpLink);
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
        let has_rises = self.evidence.facts.signs.iter().any(|one| one.is_rise);
        let is_rare =
            loss.packets.is_some_and(|packets| (loss.count as f64) < TRICKLE * packets as f64);
        // A socket's own count includes duplicates, which is what it drops while it has room.
        let is_duplicate = loss.command == Command::Sockets && self.has_empty_sockets();
        if is_rare || is_duplicate || has_rises && !loss.is_rise {
            return 1.0;
        }
        // A filter drops on purpose, and the stack drops every frame of a protocol that it lacks.
        let size = |one: &Reading| {
            one.count as f64
                * if matches!(one.sign, Sign::Filter | Sign::Unplaced) { 0.01 } else { 1.0 }
        };
        let all: f64 = self.losses().filter(|one| one.is_rise == loss.is_rise).map(size).sum();
        2.0 + 3.0 * size(loss) / all
    }

    /// The weightiest loss that the receiver or its link is known to cause.
    pub fn local_loss(&self) -> Option<&'a Reading> {
        let tells = |one: &&Reading| {
            !matches!(one.sign, Sign::Filter | Sign::Unplaced) && self.weight(one) > 1.0
        };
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
        let own = &self.evidence.interface;
        let deltas =
            self.evidence.facts.deltas.iter().filter(move |one| one.owner.command == command);
        deltas.filter(move |one| one.owner.interface.is_none() || one.owner.interface == *own)
    }

    fn device_rate(&self, total: &str) -> Option<f64> {
        let mut deltas = self.deltas(Command::Statistics).chain(self.deltas(Command::IpLink));
        deltas.find_map(|delta| delta.per_second.get(total).copied())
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
        self.knows(keys::link::rate).then_some(self.gbps()? * 1e9 * framing / settings.link.rate.0)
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
