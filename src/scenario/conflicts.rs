//! Values that are each within bounds, and that the model still cannot run.

use super::choices::{Recycle, Steering};
use super::{Key, Settings, keys};
use crate::units::Bytes;

/// The most gen_pool chunks, each of which the model keeps track of.
const CHUNKS_MAX: u64 = 1 << 24;

pub(super) struct Conflict {
    /// The keys involved, the likeliest culprit first.
    pub keys: &'static [&'static Key],
    pub message: String,
}

pub(super) fn find(settings: &Settings) -> Option<Conflict> {
    let Settings { host, nic, driver, memory, .. } = settings;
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
    let chunks = memory.size.0.div_ceil(settings.segment_size().0);
    if chunks > CHUNKS_MAX {
        return Some(Conflict {
            keys: &[keys::memory::segment_size, keys::memory::size],
            message: format!(
                "memory.size {} in pieces of memory.segment_size {} makes {chunks} chunks; \
                 the limit is {CHUNKS_MAX}",
                memory.size,
                settings.segment_size()
            ),
        });
    }
    if settings.pool.recycle == Recycle::Never && settings.app.api.is_zero_copy() {
        return Some(Conflict {
            keys: &[keys::pool::recycle, keys::app::api],
            message: "pool.recycle never is for ordinary pages, so it needs app.api copy".into(),
        });
    }
    if host.numa_nodes > host.cores {
        return Some(Conflict {
            keys: &[keys::host::numa_nodes, keys::host::cores],
            message: format!(
                "host.numa_nodes {} is more than host.cores {}, and each node needs a core",
                host.numa_nodes, host.cores
            ),
        });
    }
    let nodes = host.numa_nodes;
    known_node(&[keys::nic::numa_node, keys::host::numa_nodes], nic.numa_node, nodes)
        .or_else(|| {
            known_node(&[keys::memory::numa_node, keys::host::numa_nodes], memory.numa_node?, nodes)
        })
        .or_else(|| power_of_two(&[keys::nic::rx_buf_len], nic.rx_buf_len))
        .or_else(|| power_of_two(&[keys::driver::header_size], driver.header_size?))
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
