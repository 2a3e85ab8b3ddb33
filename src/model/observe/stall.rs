//! Finds flows that can never make progress again, and says who waits for what.

use crate::model::host::View;
use crate::model::ids::{FlowId, Id, PerQueue, QueueId};
use crate::scenario::choices::Pattern;
use crate::units::{Bytes, Time};

/// The cause, if no flow can go on.
pub fn total(host: View<'_>) -> Option<String> {
    if let Some(cause) = explain_failed_open(host) {
        return Some(cause);
    }
    let (routes, queues) = (&host.topology.routes, host.driver.queues());
    let steps = host.apps.steps();
    if steps.is_some_and(|steps| steps.next_start().is_some()) {
        return None;
    }
    let waits = |flow: &FlowId| !steps.is_some_and(|steps| steps.is_whole(*flow));
    let reading =
        || routes.entries().filter(|(flow, _)| waits(flow) && failure(host, *flow).is_none());
    if reading().any(|(_, route)| !queues[route.queue].is_dry()) {
        return None;
    }
    let dry = dry_queues(host);
    // A flow that has its message may still return pages to the others.
    let is_done = |flow: FlowId| {
        waits(&flow)
            || !host.apps.readers()[flow].will_release()
                && host.sched.is_asleep(routes[flow].thread)
                && !host.stack.has_skbs_under_way(routes[flow].queue)
    };
    let first = routes.ids().find(waits)?;
    (reading().all(|(_, route)| dry[route.queue]) && routes.ids().all(is_done))
        .then(|| explain(host, first))
}

/// The cause, if some flow cannot go on and has read nothing since `since`.
///
/// Other queues may yet return pages to a shared dmabuf, hence the test of time.
pub fn partial(host: View<'_>, since: Time) -> Option<String> {
    let (dry, routes) = (dry_queues(host), &host.topology.routes);
    let is_stuck = |&flow: &FlowId| {
        failure(host, flow).is_some()
            || dry[routes[flow].queue] && host.apps.readers()[flow].last_read() <= since
    };
    let stuck: Vec<FlowId> = routes.ids().filter(is_stuck).collect();
    let cause = explain(host, *stuck.first()?);
    Some(match routes.len() {
        1 => cause,
        flows => format!("{} of {flows} flows have stopped. {cause}", stuck.len()),
    })
}

fn failure(host: View<'_>, flow: FlowId) -> Option<&str> {
    host.apps.readers()[flow].failure()
}

fn is_exhausted(host: View<'_>, queue: QueueId) -> bool {
    host.memory.is_exhausted(queue, host.driver.queues()[queue].refill().least())
}

/// For each queue, whether it can take no packet, and either no page is on its way back or no poll
/// will come to fetch it.
fn dry_queues(host: View<'_>) -> PerQueue<bool> {
    let queues = host.driver.queues();
    let mut exhausted = queues.map(|id, queue| {
        is_exhausted(host, id) && queue.is_dry() && !host.stack.has_skbs_under_way(id)
    });
    let mut forgotten = queues.map(|_, queue| queue.is_forgotten(host.wire));
    for (flow, reader) in host.apps.readers().entries() {
        let socket = &host.stack.sockets()[flow];
        let queue = socket.route().queue;
        let may_read =
            reader.failure().is_none() && (socket.is_owned() || socket.front().is_some());
        let is_awake = !host.sched.is_asleep(socket.route().thread);
        // A response brings a transmit completion.
        let may_write = is_awake && host.settings.traffic.pattern == Pattern::Requests;
        exhausted[queue] &= !reader.will_release() && !may_read && !is_awake;
        forgotten[queue] &= !may_read && !may_write && !host.stack.owes_ack(flow);
    }
    exhausted.map(|id, is_exhausted| *is_exhausted || forgotten[id])
}

fn explain_failed_open(host: View<'_>) -> Option<String> {
    let settings = host.settings;
    host.driver.queues().iter().any(|queue| queue.refill().has_failed()).then(|| {
        format!(
            "The interface does not come up: {} must fill its rings, which take {} (nic.rx_ring), and memory.size is {}.",
            settings.nic.driver,
            settings.rings_memory(),
            settings.memory.size
        )
    })
}

fn explain(host: View<'_>, flow: FlowId) -> String {
    let queue = host.topology.routes[flow].queue;
    failure(host, flow).map_or_else(|| explain_dry_queue(host, queue), str::to_owned)
}

/// What one step takes of a NIC's memory: its messages as the NIC lays them out, and the rings.
pub fn step_memory(View { settings, geometry, .. }: View<'_>) -> Option<(Bytes, Bytes)> {
    let (segments, traffic) = (geometry.aggregate_max(), &settings.traffic);
    let waste =
        geometry.footprints[segments as usize].space.0 as f64 / (geometry.mss * segments).0 as f64;
    let messages = Bytes(((traffic.message_size * traffic.flows).0 as f64 * waste) as u64);
    settings.step_period().and(Some((messages, settings.rings_memory())))
}

fn explain_short_step(host: View<'_>) -> Option<String> {
    let (size, (messages, rings)) = (host.settings.memory.size, step_memory(host)?);
    let mib = |bytes: Bytes| bytes.0 as f64 / Bytes::mib(1).0 as f64;
    (size < messages + rings).then(|| {
        format!(
            "memory.size ({size}) is too small for one step. The application holds each message until it is whole, \
             and a NIC's {} messages of {} take {:.1} MiB, beside {:.1} MiB in its rings.",
            host.settings.traffic.flows,
            host.settings.traffic.message_size,
            mib(messages),
            mib(rings)
        )
    })
}

fn explain_dry_queue(host: View<'_>, queue: QueueId) -> String {
    let View { settings, geometry, topology, .. } = host;
    let flows = || topology.routes.ids().filter(|&flow| topology.routes[flow].queue == queue);
    let in_part: u64 = flows().map(|flow| host.apps.readers()[flow].held_in_part()).sum();
    let held = flows().map(|flow| host.apps.readers()[flow].held()).sum::<u64>() - in_part;
    if let Some(cause) = explain_short_step(host) {
        return cause;
    }
    let unordered: u64 = flows().map(|flow| host.stack.sockets()[flow].out_of_order_frags()).sum();
    let will_release = flows().any(|flow| host.apps.readers()[flow].will_release());
    if will_release || !is_exhausted(host, queue) {
        return format!(
            "The ring of queue {} ran empty while memory.size ({}) was used up. Returning pages prompts no poll, and {} has no timer that tries again (driver.refill_retry).",
            queue.index(),
            settings.memory.size,
            settings.nic.driver
        );
    }
    let refill = host.driver.queues()[queue].refill();
    let staged = refill.staged();
    let buffers = |space: Bytes| space.0 / settings.nic.rx_buf_len.0;
    let mut causes = Vec::new();
    if in_part > 0 {
        causes.push(format!(
            "the application holds {in_part} buffers of messages that are not whole"
        ));
    }
    if held > 0 {
        causes.push(format!(
            "the application holds {held} buffers and waits for a release batch of {} (app.release_batch)",
            settings.app.release_batch
        ));
    }
    if unordered > 0 {
        causes.push(format!(
            "{unordered} buffers wait out of order for a retransmission that finds no buffer"
        ));
    }
    if staged > Bytes::ZERO {
        causes.push(format!(
            "the driver has {} buffers and posts only whole refill units of {}",
            buffers(staged),
            buffers(geometry.refill_unit)
        ));
    }
    if settings.posts_blocks() {
        causes.push(format!(
            "the driver posts only whole blocks of {}, and keeps the last one used",
            geometry.refill_unit
        ));
    }
    let queues = settings.nic.queues;
    let rings = settings.rings_memory();
    if queues > 1 && rings >= settings.memory.size {
        causes.push(format!("the {queues} rings alone ask for {rings} (nic.rx_ring)"));
    }
    let replaces = refill.lacks_replacement(geometry.footprints[1].space);
    if replaces {
        causes.push(format!("the ring keeps {} to itself (nic.rx_ring)", refill.size()));
    }
    if causes.is_empty() {
        causes.push(match queues {
            1 => "there was never enough to receive one packet".to_owned(),
            _ => "the rings and pools of the queues have taken it all".to_owned(),
        });
    }
    let lack = if replaces {
        "drops every packet for want of a replacement buffer,"
    } else {
        "has no buffer posted"
    };
    format!(
        "Queue {} {lack} and none is left in memory.size ({}): {}.",
        queue.index(),
        settings.memory.size,
        causes.join(", and ")
    )
}
