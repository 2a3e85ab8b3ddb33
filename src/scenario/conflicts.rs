//! Values that are each within bounds, and that the model still cannot run.

use super::choices::{Dispatch, KernelVersion, Pattern, Placement, Recycle, Steering};
use super::settings::{FLOWS_MAX, QUEUES_MAX};
use super::{Key, Settings, keys};
use crate::units::{Bytes, Time};

/// The most gen_pool chunks, each of which the model keeps track of.
const CHUNKS_MAX: u64 = 1 << 24;
/// The most requests under way, of which it does too.
const REQUESTS_MAX: u64 = 1 << 20;
/// The most TSO packets of their responses. A write never waits, so all may be queued at once.
const REPLY_PACKETS_MAX: u64 = 1 << 24;

pub(super) struct Conflict {
    /// The keys involved, the likeliest culprit first.
    pub keys: &'static [&'static Key],
    pub message: String,
}

pub(super) fn find(settings: &Settings) -> Option<Conflict> {
    let Settings { host, nic, driver, pool, memory, .. } = settings;
    if let Steering::Queues(queues) = &nic.steering
        && let Some(queue) = queues.iter().find(|queue| **queue >= nic.queues)
    {
        return Some(Conflict {
            keys: &[keys::nic::steering, keys::nic::queues],
            message: format!(
                "nic.steering names queue {queue}, but nic.queues is {}, so the last queue is {}",
                nic.queues,
                nic.queues - 1
            ),
        });
    }
    if let Some(interval) = host.softirq_delay_interval.filter(|one| *one <= host.softirq_delay) {
        return Some(Conflict {
            keys: &[keys::host::softirq_delay_interval, keys::host::softirq_delay],
            message: format!(
                "a host.softirq_delay of {} every {interval} leaves the core no time to run",
                host.softirq_delay
            ),
        });
    }
    let chunks = nic.count * memory.size.0.div_ceil(settings.segment_size().0);
    if chunks > CHUNKS_MAX {
        return Some(Conflict {
            keys: &[keys::memory::segment_size, keys::memory::size],
            message: format!(
                "memory.size {} in pieces of memory.segment_size {} makes {chunks} chunks in the host; \
                 the limit is {CHUNKS_MAX}",
                memory.size,
                settings.segment_size()
            ),
        });
    }
    if pool.recycle == Recycle::Never && settings.app.api.is_zero_copy() {
        return Some(Conflict {
            keys: &[keys::pool::recycle, keys::app::api],
            message: "pool.recycle never is for ordinary pages, so it needs app.api copy".into(),
        });
    }
    if pool.refill_batch > pool.cache_size {
        return Some(Conflict {
            keys: &[keys::pool::refill_batch, keys::pool::cache_size],
            message: format!(
                "a pool.refill_batch of {} pages does not fit a pool.cache_size of {}",
                pool.refill_batch, pool.cache_size
            ),
        });
    }
    if host.numa_nodes > host.cores >> u32::from(host.smt && host.cores > 1) {
        return Some(Conflict {
            keys: &[keys::host::numa_nodes, keys::host::cores],
            message: format!(
                "host.numa_nodes {} is more than host.cores {}, and each node needs a core",
                host.numa_nodes, host.cores
            ),
        });
    }
    let offset = host.smt_offset.unwrap_or(1);
    if host.smt && !host.cores.is_multiple_of(2 * offset) {
        return Some(Conflict {
            keys: &[keys::host::smt_offset, keys::host::cores, keys::host::smt],
            message: format!(
                "host.smt pairs the host.cores, so their number must be a multiple of {}, and {} is not",
                2 * offset,
                host.cores
            ),
        });
    }
    let nodes = host.numa_nodes;
    let last = nic.numa_node.iter().flatten().copied().max().unwrap_or(0);
    known_node(&[keys::nic::numa_node, keys::host::numa_nodes], last, nodes)
        .or_else(|| nics(settings))
        .or_else(|| collective(settings))
        .or_else(|| requests(settings))
        .or_else(|| responses(settings))
        .or_else(|| workers(settings))
        .or_else(|| suspension(settings))
        .or_else(|| power_of_two(&[keys::driver::stride], driver.stride))
        .or_else(|| {
            known_node(&[keys::memory::numa_node, keys::host::numa_nodes], memory.numa_node?, nodes)
        })
        .or_else(|| power_of_two(&[keys::nic::rx_buf_len], nic.rx_buf_len))
        .or_else(|| power_of_two(&[keys::driver::header_size], driver.header_size?))
}

fn nics(settings @ Settings { nic, driver, app, .. }: &Settings) -> Option<Conflict> {
    use keys::nic::{cores, count, irq_cores, numa_node, queues};
    let above = |keys: &'static [&Key; 2], all: u64, limit: u64| {
        let message = format!("{} times {} is {all}, above the limit of {limit}", keys[0], keys[1]);
        (all > limit).then_some(Conflict { keys, message })
    };
    let clash = |keys: &'static [&Key; 2], is_so: bool, why: &str| {
        is_so.then(|| Conflict {
            keys,
            message: format!("{} cannot go with {}: {why}", keys[0], keys[1]),
        })
    };
    let (is_dealt, listed) = (nic.cores.is_some(), "both say which cores to use");
    let nodes = nic.numa_node.as_ref().map_or(0, |list| list.len() as u64);
    above(&[count, queues], settings.queues(), QUEUES_MAX)
        .or_else(|| above(&[count, keys::traffic::flows], settings.flows(), FLOWS_MAX))
        .or_else(|| {
            clash(
                &[count, keys::nic::driver],
                driver.is_veth && nic.count > 1,
                "a veth pair is no NIC",
            )
        })
        .or_else(|| {
            clash(&[numa_node, count], nodes > nic.count, "it lists more nodes than there are NICs")
        })
        .or_else(|| clash(&[cores, irq_cores], is_dealt && nic.irq_cores.is_some(), listed))
        .or_else(|| {
            let is_listed = matches!(app.placement, Placement::Cores(_));
            clash(&[cores, keys::app::placement], is_dealt && is_listed, listed)
        })
}

fn collective(Settings { traffic, driver, run, .. }: &Settings) -> Option<Conflict> {
    use keys::traffic::{compute_time, pattern};
    if traffic.pattern == Pattern::Collective {
        return driver.is_veth.then(|| Conflict {
            keys: &[pattern, keys::nic::driver],
            message: format!("{pattern} collective needs a NIC, and nic.driver is a veth pair"),
        });
    }
    let keys: &'static [&Key] = match run.steps {
        _ if traffic.compute_time > Time::ZERO => &[compute_time, pattern],
        Some(_) => &[keys::run::steps, pattern],
        None => return None,
    };
    Some(Conflict {
        keys,
        message: format!("{} is set, which needs {pattern} collective", keys[0]),
    })
}

fn responses(settings: &Settings) -> Option<Conflict> {
    use keys::traffic::{depth, flows, response_size};
    let Settings { traffic, sender, nic, .. } = settings;
    let tso_size = sender.gso_max_size.unwrap_or(nic.gro_max_size).max(settings.mss());
    let packets = settings.flows() * traffic.depth * traffic.response_size.0.div_ceil(tso_size.0);
    (traffic.pattern == Pattern::Requests && packets > REPLY_PACKETS_MAX).then(|| Conflict {
        keys: &[response_size, depth, flows],
        message: format!(
            "{flows} times {depth} responses of {response_size} are {packets} packets, above the limit of {REPLY_PACKETS_MAX}"
        ),
    })
}

fn requests(settings @ Settings { traffic, app, .. }: &Settings) -> Option<Conflict> {
    use keys::traffic::{bulk_flows, depth, flows, pattern, requests_per_s, think_time};
    let (is_open, thinks) = (traffic.requests_per_s.is_some(), traffic.think_time > Time::ZERO);
    if traffic.pattern != Pattern::Requests {
        let uses: [(&'static [&Key], bool); 5] = [
            (&[requests_per_s, pattern], is_open),
            (&[depth, pattern], traffic.depth > 1),
            (&[think_time, pattern], thinks),
            (&[bulk_flows, pattern], traffic.bulk_flows > 0),
            (&[keys::app::service_time, pattern], app.service_time > Time::ZERO),
        ];
        let (keys, _) = uses.into_iter().find(|(_, is_set)| *is_set)?;
        let message = format!("{} is set, which needs {pattern} requests", keys[0]);
        return Some(Conflict { keys, message });
    }
    if is_open && thinks {
        return Some(Conflict {
            keys: &[think_time, requests_per_s],
            message: format!(
                "{think_time} is for a closed loop, and {requests_per_s} makes an open one"
            ),
        });
    }
    if settings.flows() * traffic.depth > REQUESTS_MAX {
        return Some(Conflict {
            keys: &[depth, flows],
            message: format!("{flows} times {depth} is above the limit of {REQUESTS_MAX} requests"),
        });
    }
    (traffic.bulk_flows >= traffic.flows).then(|| Conflict {
        keys: &[bulk_flows, flows],
        message: format!(
            "{bulk_flows} {} leaves none of {flows} {} for the requests",
            traffic.bulk_flows, traffic.flows
        ),
    })
}

fn workers(Settings { traffic, nic, app, .. }: &Settings) -> Option<Conflict> {
    let shared = nic.count * (traffic.flows - traffic.bulk_flows);
    match app.workers {
        Some(workers) if workers > shared => Some(Conflict {
            keys: &[keys::app::workers, keys::traffic::flows],
            message: format!(
                "app.workers {workers} is more than the {shared} connections that traffic.flows gives them"
            ),
        }),
        None if app.dispatch != Dispatch::Auto => Some(Conflict {
            keys: &[keys::app::dispatch, keys::app::workers],
            message:
                "app.dispatch deals connections to workers, so it needs a number in app.workers"
                    .into(),
        }),
        _ => None,
    }
}

fn suspension(Settings { app, kernel, .. }: &Settings) -> Option<Conflict> {
    use keys::kernel::{gro_flush_timeout, irq_suspend_timeout as suspend, napi_defer_hard_irqs};
    let needs: [(&'static [&Key], bool, &str); 4] = [
        (
            &[suspend, keys::kernel::version],
            kernel.version != KernelVersion::V6_12,
            "6.14 or later",
        ),
        (&[suspend, keys::app::prefer_busy_poll], app.prefer_busy_poll, "on"),
        (&[suspend, napi_defer_hard_irqs], kernel.napi_defer_hard_irqs > 0, "above 0"),
        (&[suspend, gro_flush_timeout], kernel.gro_flush_timeout > Time::ZERO, "above 0"),
    ];
    let suspends = kernel.irq_suspend_timeout > Time::ZERO;
    let (keys, _, value) = needs.into_iter().find(|(_, has, _)| suspends && !has)?;
    Some(Conflict { keys, message: format!("{suspend} needs {} {value}", keys[1]) })
}

fn power_of_two(keys: &'static [&'static Key; 1], size: Bytes) -> Option<Conflict> {
    let above = Bytes(size.0.next_power_of_two());
    let (key, below) = (keys[0], Bytes(above.0 / 2));
    (above != size).then(|| Conflict {
        keys,
        message: format!("{key} is {size}; it takes a power of two, such as {below} or {above}"),
    })
}

fn known_node(keys: &'static [&'static Key; 2], node: u64, nodes: u64) -> Option<Conflict> {
    let ([key, count], last) = (keys, nodes - 1);
    (node > last).then(|| Conflict {
        keys,
        message: format!("{key} is {node}, but {count} is {nodes}, so the last node is {last}"),
    })
}
