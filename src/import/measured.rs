//! From what was read to rxsim's metrics. A figure gets a metric's name only if it means the same.

use std::collections::BTreeMap;

use super::drivers::{Driver, Pools};
use super::evidence::{Measurement, Setting};
use super::facts::{Command, CpuUse, Delta, PoolRole, Run};
use super::interfaces::Selection;
use super::irqs::Irqs;
use super::number::{ratio, tidy};
use super::signs::{self, Reading, Sign};
use super::warnings::Warnings;
use crate::model::Metric;
use crate::scenario::{Key, keys};
use crate::warning::WarningCode;

/// Two reports of one run differ by less than this share.
pub const AGREEMENT: f64 = 0.01;

type Figures = Vec<(Metric, Option<f64>)>;

pub fn derive(
    selection: &Selection,
    driver: Option<&Driver>,
    settings: &[Setting],
    readings: &[Reading],
    irqs: Option<&Irqs>,
    warnings: &mut Warnings,
) -> BTreeMap<Metric, Measurement> {
    let mut draft = Draft { warnings, measured: BTreeMap::new(), disputed: Vec::new() };
    let facts = selection.facts;
    draft.runs(&facts.runs);
    draft.offer(of_losses(readings));
    let is = |key: &Key, value: &str| {
        settings.iter().any(|one| one.key == key && one.value.to_string() == value)
    };
    draft.mpstat(selection, is(keys::kernel::threaded_napi, "true"));
    let pools = pools(selection, draft.warnings);
    draft.offer(pools);
    // Most drivers sum all of a device's pools, and have one for headers while they split them.
    let only_payload = match driver.and_then(|driver| driver.pool_counters) {
        Some(pools) => pools == Pools::Payload,
        None => !is(keys::nic::header_split, "true"),
    };
    for command in [Command::Statistics, Command::IpLink, Command::NetDev] {
        let deltas =
            facts.deltas.iter().filter(|d| d.owner.command == command && selection.owns(&d.owner));
        draft.offer(deltas.map(|delta| {
            let mut figures = of_device(delta, is(keys::nic::gro, "hw"), readings);
            if only_payload {
                figures.extend(of_pool(PoolRole::Payload, &delta.per_second));
            }
            (figures, origin(command.name(), &delta.file))
        }));
    }
    let everywhere = facts.perf_stat.iter().filter(|stat| stat.system_wide == Some(true));
    draft.offer(everywhere.map(|stat| {
        (vec![(Metric::Polls, stat.per_second("napi:napi_poll"))], origin("perf stat", &stat.file))
    }));
    draft.offer(irqs.map(|irqs| {
        (
            vec![(Metric::Interrupts, irqs.per_second())],
            origin(Command::Interrupts.name(), &irqs.file),
        )
    }));
    draft.measured
}

fn origin(tool: &str, file: &str) -> String {
    format!("{tool}, in {file}")
}

struct Draft<'a> {
    warnings: &'a mut Warnings,
    measured: BTreeMap<Metric, Measurement>,
    /// Metrics that a better source could not settle, and a worse one must not.
    disputed: Vec<Metric>,
}

impl Draft<'_> {
    /// Takes the figures on which peers agree, for metrics that no better source has given.
    fn offer(&mut self, peers: impl IntoIterator<Item = (Figures, String)>) {
        let mut offered: BTreeMap<Metric, Measurement> = BTreeMap::new();
        let mut disputes = Vec::new();
        for (figures, origin) in peers {
            for (metric, value) in figures {
                let open = !self.measured.contains_key(&metric) && !self.disputed.contains(&metric);
                let Some(value) = value.filter(|value| open && value.is_finite()) else { continue };
                let first = offered
                    .entry(metric)
                    .or_insert_with(|| Measurement { value, origin: origin.clone() });
                if (first.value - value).abs() > AGREEMENT * first.value.max(value) {
                    disputes.push(format!("{} ({:.2}, {value:.2})", metric.name(), first.value));
                    self.disputed.push(metric);
                    offered.remove(&metric);
                }
            }
        }
        if !disputes.is_empty() {
            self.warnings.add(WarningCode::InputConflict, format!(
                "conflict: runs differ in {}, which are left out of the measured figures; import \
                 one run at a time",
                disputes.join(", ")
            ));
        }
        self.measured.extend(offered);
    }

    /// Runs are never added up, since nothing says that they ran at once.
    fn runs(&mut self, runs: &[Run]) {
        let is_one_run = match runs {
            [one, other] => one.is_servers.zip(other.is_servers).is_some_and(|(a, b)| a != b),
            _ => runs.len() < 2,
        };
        if !is_one_run {
            let rates: Vec<f64> = runs.iter().filter_map(|run| run.throughput_gbps).collect();
            let listed: Vec<String> =
                rates.iter().take(8).map(|gbps| format!("{gbps:.2}")).collect();
            let flows =
                runs.iter().fold(0u64, |sum, run| sum.saturating_add(run.streams.unwrap_or(1)));
            self.warnings.add(WarningCode::InputConflict, format!(
                "there are {} runs, of {} Gbit/s, which are not added up; if they ran at once, they \
                 make {:.2} Gbit/s with traffic.flows={flows}",
                runs.len(),
                listed.join(", "),
                rates.iter().sum::<f64>()
            ));
        }
        // Titles are for processes that run side by side, so none of them speaks for the host.
        if is_one_run || runs.iter().all(|run| run.title == runs[0].title) {
            self.offer(runs.iter().map(|run| (of_run(run), origin(run.tool, &run.file))));
        }
    }

    /// mpstat sees the whole host, so a benchmark's own figure for the application is better.
    fn mpstat(&mut self, selection: &Selection, threaded_napi: bool) {
        let tables = selection.facts.cpu_use.iter().filter(|table| !table.cpus.is_empty());
        let (known, has_app) = (self.measured.len(), self.measured.contains_key(&Metric::CpuApp));
        self.offer(tables.map(|table| {
            let mut figures = of_cpus(&table.cpus);
            figures.retain(|(metric, _)| match metric {
                // A NAPI thread's time shows as a task's.
                Metric::CpuApp | Metric::CpuSoftirq => !threaded_napi,
                Metric::CpuTotal => !has_app || threaded_napi,
                _ => true,
            });
            (figures, origin("mpstat", &table.file))
        }));
        if self.measured.len() > known {
            self.warnings.add(
                WarningCode::Assumed,
                "mpstat counts all work on its CPUs, as top does; its figures are the receiver's only if it ran \
                 there, with no sender and nothing else",
            );
        }
    }
}

fn of_run(run: &Run) -> Figures {
    let retransmits = run.retransmits.zip(run.seconds).and_then(|(n, time)| ratio(n as f64, time));
    let mut figures = vec![
        (Metric::Throughput, run.throughput_gbps),
        (Metric::Retransmits, retransmits),
        (Metric::CpuApp, run.receiver_cpu_pct),
        (Metric::SenderCpu, run.sender_cpu_pct.or(sum(&run.sender_cpus, |cpu| cpu.busy))),
    ];
    figures.extend(of_cpus(&run.receiver_cpus));
    figures
}

fn sum(cpus: &[CpuUse], share: impl Fn(&CpuUse) -> Option<f64>) -> Option<f64> {
    cpus.iter().map(share).sum::<Option<f64>>().filter(|_| !cpus.is_empty()).map(tidy)
}

fn of_cpus(cpus: &[CpuUse]) -> Figures {
    let (app, softirq) = (sum(cpus, CpuUse::app), sum(cpus, CpuUse::softirq));
    vec![
        (Metric::CpuApp, app),
        (Metric::CpuSoftirq, softirq),
        (Metric::CpuTotal, app.zip(softirq).map(|(app, softirq)| tidy(app + softirq))),
        (Metric::CpuIowait, sum(cpus, |cpu| cpu.percent.get("iowait").copied())),
    ]
}

fn of_losses(readings: &[Reading]) -> Vec<(Figures, String)> {
    let metrics: [(Metric, &[Sign]); 6] = [
        (Metric::DropsWire, &[Sign::Wire]),
        (Metric::DropsPort, &[Sign::Port]),
        (Metric::DropsNoBuffer, &[Sign::Ring, Sign::NoBuffer]),
        (Metric::DropsNoMemory, &[Sign::NoBuffer]),
        (Metric::DropsSocket, &[Sign::Socket]),
        (Metric::TimeSqueeze, &[Sign::TimeSqueeze]),
    ];
    // Where a counter does not say which of these it is, a zero from another would mislead.
    let is_unplaced = signs::rate(readings, &[Sign::Nic]).is_some_and(|rate| rate > 0.0);
    let figure = |(metric, signs): (Metric, &[Sign])| {
        let rate = signs::rate(readings, signs).filter(|rate| *rate > 0.0 || !is_unplaced);
        let most =
            readings.iter().filter(|one| signs.contains(&one.sign)).max_by_key(|one| one.count)?;
        Some((
            vec![(metric, rate)],
            origin(&format!("{}: {}", most.tool, most.counter), &most.file),
        ))
    };
    metrics.into_iter().filter_map(figure).collect()
}

fn of_device(delta: &Delta, hardware_gro: bool, readings: &[Reading]) -> Figures {
    let rate = |name: &str| delta.per_second.get(name).copied();
    // A driver may count an aggregate as one packet, and does not count what the NIC dropped.
    let merges = hardware_gro || rate("hw_gro_packets").is_some_and(|rate| rate > 0.0);
    let delivered = rate("rx_packets").filter(|_| !merges);
    let lost = signs::rate(readings, &[Sign::Port, Sign::Nic, Sign::Ring, Sign::NoBuffer]);
    let arrived = delivered.map(|packets| packets + lost.unwrap_or(0.0));
    vec![
        (Metric::WirePackets, rate("port_packets").or(arrived)),
        (Metric::Polls, rate("polls")),
        (Metric::Interrupts, rate("interrupts")),
    ]
}

fn of_pool(role: PoolRole, rates: &BTreeMap<&'static str, f64>) -> Figures {
    let pool = if role == PoolRole::Payload { "payload_pool" } else { "header_pool" };
    let metric = |name| Metric::from_name(&format!("{pool}.{name}"));
    rates.iter().filter_map(|(name, rate)| Some((metric(name)?, Some(*rate)))).collect()
}

/// The sum over the pools of each role. One pool whose role is unknown would make it too small.
fn pools(selection: &Selection, warnings: &mut Warnings) -> Option<(Figures, String)> {
    let facts = selection.facts;
    let listed = facts.page_pools.iter().flat_map(|dump| &dump.pools);
    let listed: BTreeMap<u64, _> = listed.map(|pool| (pool.id, pool)).collect();
    let deltas = facts.deltas.iter().filter(|d| d.owner.pool.is_some() && selection.owns(&d.owner));
    let deltas: Vec<&Delta> = deltas.collect();
    let mut sums: BTreeMap<Metric, (f64, usize, PoolRole)> = BTreeMap::new();
    let mut pools_by_role = [0, 0];
    for delta in &deltas {
        let role = match listed.get(&delta.owner.pool?) {
            Some(pool) if pool.detached => continue,
            Some(pool) => pool.role,
            None => (deltas.len() == 1).then_some(PoolRole::Payload),
        };
        let Some(role) = role else {
            warnings.add(
                WarningCode::InputIncomplete,
                "cannot tell header pools from payload pools, so their rates get no metric; \
                 `page-pool-get` tells when one has a memory provider",
            );
            return None;
        };
        pools_by_role[role as usize] += 1;
        for (metric, rate) in of_pool(role, &delta.per_second) {
            let (sum, pools, _) = sums.entry(metric).or_insert((0.0, 0, role));
            *sum += rate?;
            *pools += 1;
        }
    }
    let figures = sums.into_iter().map(|(metric, (sum, pools, role))| {
        (metric, (pools == pools_by_role[role as usize]).then_some(sum))
    });
    Some((figures.collect(), origin(Command::PoolStatistics.name(), &deltas.first()?.file)))
}
