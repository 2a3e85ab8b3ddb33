//! Finds flows that can never make progress again, and says who waits for what.

use crate::model::host::View;
use crate::model::ids::{FlowId, Id, PerQueue, QueueId};
use crate::units::{Bytes, Time};

/// The cause, if no flow can go on.
pub fn total(host: View<'_>) -> Option<String> {
    let routes = &host.topology.routes;
    let reading = || routes.entries().filter(|(flow, _)| failure(host, *flow).is_none());
    if reading().any(|(_, route)| !host.memory.is_exhausted(route.queue)) {
        return None;
    }
    let dry = dry_queues(host);
    reading().all(|(_, route)| dry[route.queue]).then(|| explain(host, FlowId::default()))
}

/// The cause, if some flow cannot go on and has read nothing since `since`.
///
/// Other queues may yet return pages to a shared dmabuf, hence the test of time.
pub fn partial(host: View<'_>, since: Time) -> Option<String> {
    let (dry, routes) = (dry_queues(host), &host.topology.routes);
    let is_stuck = |&flow: &FlowId| {
        failure(host, flow).is_some()
            || dry[routes[flow].queue] && host.apps.threads()[flow].last_read() <= since
    };
    let stuck: Vec<FlowId> = routes.ids().filter(is_stuck).collect();
    let cause = explain(host, *stuck.first()?);
    Some(match routes.len() {
        1 => cause,
        flows => format!("{} of {flows} flows have stopped. {cause}", stuck.len()),
    })
}

fn failure(host: View<'_>, flow: FlowId) -> Option<&str> {
    host.apps.threads()[flow].failure()
}

/// For each queue, whether its ring is empty and no page is on its way back.
fn dry_queues(host: View<'_>) -> PerQueue<bool> {
    let mut dry = host.driver.queues().map(|id, queue| {
        host.memory.is_exhausted(id) && queue.is_dry() && !host.stack.has_skbs_under_way(id)
    });
    for (flow, thread) in host.apps.threads().entries() {
        let socket = &host.stack.sockets()[flow];
        let may_read =
            thread.failure().is_none() && (socket.is_owned() || socket.front().is_some());
        dry[socket.route().queue] &=
            !thread.will_release() && !may_read && host.sched.is_asleep(flow);
    }
    dry
}

fn explain(host: View<'_>, flow: FlowId) -> String {
    let queue = host.topology.routes[flow].queue;
    failure(host, flow).map_or_else(|| explain_dry_queue(host, queue), str::to_owned)
}

fn explain_dry_queue(host: View<'_>, queue: QueueId) -> String {
    let View { settings, geometry, topology, .. } = host;
    let flows = || topology.routes.ids().filter(|&flow| topology.routes[flow].queue == queue);
    let held: u64 = flows().map(|flow| host.apps.threads()[flow].held()).sum();
    let unordered: u64 = flows().map(|flow| host.stack.sockets()[flow].out_of_order_frags()).sum();
    let staged = host.driver.queues()[queue].staged();
    let buffers = |space: Bytes| space.0 / settings.nic.rx_buf_len.0;
    let mut causes = Vec::new();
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
    let queues = settings.nic.queues;
    let rings = (geometry.ring_space + geometry.page.space_of(geometry.spare_pages)) * queues;
    if queues > 1 && rings >= settings.memory.size {
        causes.push(format!("the {queues} rings alone ask for {rings} (nic.rx_ring)"));
    }
    if causes.is_empty() {
        causes.push(match queues {
            1 => "there was never enough to receive one packet".to_owned(),
            _ => "the rings and pools of the queues have taken it all".to_owned(),
        });
    }
    format!(
        "Queue {} has no buffer posted and none is left in memory.size ({}): {}.",
        queue.index(),
        settings.memory.size,
        causes.join(", and ")
    )
}
