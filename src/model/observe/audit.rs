//! What must hold between any two events. Each owner checks its own state; this checks what
//! passes between them.

use crate::model::host::View;
use crate::model::ids::FlowId;
use crate::model::memory::{Payload, ShareId, Tokens};
use crate::model::wire::Segments;
use crate::units::{Bytes, Time};

/// Panics unless all is in order.
pub fn audit(host: View<'_>) {
    let View { sched, stack, topology, .. } = host;
    host.driver.audit(stack, host.wire, sched);
    let (mut held, mut being_read) = (Vec::new(), Vec::new());
    let mut postponed = topology.threads.map(|_, _| Time::ZERO);
    for (flow, reader) in host.apps.readers().entries() {
        let socket = &stack.sockets()[flow];
        audit_segments(host, flow);
        let (tokens, share) = reader.audit();
        held.extend(tokens);
        being_read.extend(share);
        postponed[socket.route().thread] = host.apps.audit(socket, flow, sched);
    }
    for cpu in topology.cores.ids() {
        let threads = postponed.entries().filter(|(id, _)| topology.threads[*id].cpu == cpu);
        sched.audit(cpu, threads.map(|(_, time)| *time).sum());
    }
    audit_payload(host, &held, being_read);
    for queue in topology.napi_cpus.ids() {
        let flows = topology.routes.ids().filter(|&flow| topology.routes[flow].queue == queue);
        let live = flows.flat_map(|flow| stack.skbs(flow)).map(|skb| skb.heads);
        let spent = stack.spent_skbs().filter(|skb| skb.route.queue == queue);
        host.memory.audit_headers(queue, live.chain(spent.map(|skb| skb.heads)));
        assert!(host.memory.refill_entries(queue) <= host.settings.app.refill_entries);
    }
}

/// The space in the flow's skbs, less what tokens already stand for.
fn unread_space(host: View<'_>, flow: FlowId) -> Bytes {
    let front = host.stack.sockets()[flow].front().filter(|_| host.settings.app.api.is_zero_copy());
    let lent = front.map_or(0, |(skb, offset)| {
        let length = skb.segments.length(host.geometry.mss);
        skb.space.0 * (offset.0 * skb.frags / length.0) / skb.frags
    });
    host.stack.skbs(flow).map(|skb| skb.space).sum::<Bytes>() - Bytes(lent)
}

/// Every page is posted, queued, held or idle, and the ledger knows how many are which.
fn audit_payload(host: View<'_>, tokens: &[Tokens], mut sharing: Vec<ShareId>) {
    let View { memory, settings, .. } = host;
    let mut queued: Bytes = host.topology.routes.ids().map(|flow| unread_space(host, flow)).sum();
    for skb in host.stack.spent_skbs() {
        match skb.payload {
            Payload::Own(space) => queued += space,
            Payload::Shared(share) => sharing.push(share),
        }
    }
    let (idle, pinned) = memory.audit_payload(&sharing, tokens);
    let rings = host.driver.queues().iter().map(|queue| queue.space());
    let in_rings: Bytes = rings.map(|(posted, filled)| posted + filled).sum();
    let held: Bytes = tokens.iter().map(|run| run.space).sum();
    let in_use = memory.spare() + in_rings + queued + pinned + held;
    assert_eq!(in_use + idle, memory.total(), "payload space");
    assert_eq!((memory.ledger().in_use(), memory.ledger().held()), (in_use, held), "the ledger");

    if settings.app.api.is_zero_copy() {
        let page = host.geometry.page;
        let unused = page.pages_in(settings.memory.size) * settings.nic.count
            - page.pages_in(memory.total());
        assert!(unused.0 < settings.queues(), "memory");
    }
}

/// Every segment sent is in exactly one place, and a flow with none under way will send more.
fn audit_segments(host: View<'_>, flow: FlowId) {
    let socket = &host.stack.sockets()[flow];
    let ((sent, sent_bytes), missing) = host.wire.audit(flow);
    let in_nic = host.driver.queues()[socket.route().queue].filled();
    let mut runs: Vec<Segments> = (host.stack.skbs(flow).map(|skb| skb.segments))
        .chain(in_nic.filter(|run| run.flow == flow).map(|run| run.segments))
        .chain(missing)
        .filter(|run| !run.is_bare_ack())
        .collect();
    runs.sort_by_key(|run| run.seq);
    let (first, received) = socket.audit();
    assert!(received == sent_bytes || !runs.is_empty() && received < sent_bytes, "{flow:?}: bytes");
    let end = runs.iter().fold(first, |next, run| {
        assert!(run.seq == next && run.count > 0, "{flow:?}: {run:?} at {next}");
        run.end()
    });
    assert_eq!(end, sent, "segments of {flow:?}");
    if runs.is_empty() && host.wire.waits_for_ack(flow) {
        assert!(host.stack.owes_ack(flow), "{flow:?} waits for an ACK that nobody owes");
    }
}
