//! GRO, the socket and the deferred free, fed by hand.

use super::{Socket, SpentSkb};
use crate::model::ids::{FlowId, Id, QueueId};
use crate::model::memory::{Heads, Payload};
use crate::model::outcome::Context;
use crate::model::tests::Rig;
use crate::scenario::costs::Op;
use crate::units::{Bytes, Time};

/// A receiver whose senders have sent all that the tests hand it.
fn rig(settings: &str) -> Rig {
    let mut rig = Rig::new(&format!("kernel.rcvbuf=4MiB {settings}"));
    rig.wire.pretend_sent(1000);
    rig
}

fn socket(rig: &Rig) -> &Socket {
    &rig.stack.sockets()[FlowId::default()]
}

/// The segments in each of the flow's skbs, in the order of sequence.
fn skb_sizes(rig: &Rig, flow: usize) -> Vec<u64> {
    let mut skbs: Vec<_> = rig.stack.skbs(FlowId::new(flow)).map(|skb| skb.segments).collect();
    skbs.sort_by_key(|segments| segments.seq);
    skbs.iter().map(|segments| segments.count).collect()
}

#[test]
fn gro_stops_short_of_its_size_limit() {
    for (limit, expected) in [("64KiB", vec![15, 15, 10]), ("128KiB", vec![31, 9])] {
        let mut rig = rig(&format!("nic.gro_max_size={limit}"));
        rig.receive(0, 0, 40, false);
        assert_eq!(skb_sizes(&rig, 0), expected);
    }
}

#[test]
fn gro_merges_across_other_flows_and_not_across_a_push_or_a_gap() {
    let mut rig = rig("traffic.flows=2");
    rig.receive(0, 0, 1, false);
    rig.receive(1, 0, 1, true);
    rig.receive(0, 1, 2, false);
    rig.receive(1, 1, 1, false);
    rig.receive(0, 4, 1, false);
    assert_eq!([skb_sizes(&rig, 0), skb_sizes(&rig, 1)], [[3, 1], [1, 1]]);
    assert_eq!(rig.count(Op::GroMerge), 2);
}

#[test]
fn packets_beyond_the_frag_limit_join_the_frag_list_with_their_header() {
    let mut rig = rig("link.mtu=1500");
    rig.receive(0, 0, 40, false);
    let skb = *rig.stack.skbs(FlowId::default()).next().unwrap();
    assert_eq!((skb.frags, skb.members()), (40, 3));
    assert_eq!(rig.count(Op::HeaderPut), 37);
}

#[test]
fn skbs_reach_tcp_in_batches_of_eight_segments_and_a_flush_can_spare_fresh_ones() {
    let mut rig = rig("");
    (0..7).for_each(|seq| rig.receive(0, seq, 1, true));
    assert_eq!(rig.count(Op::SkbDeliver), 0);
    rig.receive(0, 7, 1, true);
    assert_eq!(rig.count(Op::SkbDeliver), 8);

    rig.skip_to(Time::from_micros(1500));
    rig.receive(0, 8, 1, false);
    let queue = QueueId::default();
    rig.stack.gro_flush(queue, Time::from_millis(1));
    assert!(rig.stack.gro_holds_any(queue));
    rig.stack.gro_flush(queue, Time::from_millis(2));
    assert!(!rig.stack.gro_holds_any(queue));
}

#[test]
fn data_behind_a_hole_cannot_be_read_until_it_is_filled() {
    let mut rig = rig("");
    rig.receive(0, 2, 3, true);
    rig.flush();
    assert!(socket(&rig).front().is_none());
    assert_eq!((socket(&rig).out_of_order_frags(), rig.count(Op::Ack)), (3, 1));
    rig.receive(0, 0, 2, true);
    rig.flush();
    assert_eq!(socket(&rig).front().unwrap().0.segments.count, 5);
    assert_eq!((socket(&rig).out_of_order_frags(), rig.count(Op::Ack)), (0, 2));
    socket(&rig).audit();
}

#[test]
fn skbs_behind_a_hole_coalesce_and_after_three_duplicates_their_acks_are_compressed() {
    let mut rig = rig("kernel.max_skb_frags=45 kernel.rcvbuf=256KiB");
    // Once the window has stopped growing, no ACK is quick.
    rig.receive(0, 0, 40, true);
    rig.flush();
    let before = rig.count(Op::Ack);
    for seq in 41..51 {
        rig.receive(0, seq, 1, true);
        rig.flush();
    }
    assert_eq!(skb_sizes(&rig, 0), [40, 10]);
    assert_eq!(rig.count(Op::Ack) - before, 3);
    assert!(rig.stack.owes_ack(FlowId::default()));
}

#[test]
fn the_reader_runs_tcp_on_the_backlog_and_sends_one_ack() {
    let mut rig = rig("");
    rig.stack.socket_mut(FlowId::default()).lock_sock();
    rig.receive(0, 0, 45, true);
    rig.flush();
    assert_eq!((rig.count(Op::TcpReceive), rig.count(Op::Ack)), (0, 0));
    rig.step_on(1, Context::App);
    let (stack, env) = &mut rig.parts();
    while !stack.socket_mut(FlowId::default()).release_sock(env) {}
    assert_eq!((rig.count(Op::TcpReceive), rig.count(Op::Ack)), (3, 1));
}

#[test]
fn the_33rd_deferred_skb_interrupts_and_the_65th_is_freed_on_the_spot() {
    let mut rig = rig("app.placement=separate kernel.skb_defer_max=64");
    let route = socket(&rig).route();
    let skb =
        SpentSkb { route, heads: Heads::default(), frags: 0, payload: Payload::Own(Bytes::ZERO) };
    for count in 1..=66_u64 {
        rig.step_on(1, Context::App);
        rig.stack.defer_free(skb, &mut rig.memory, &mut rig.sched);
        rig.step_on(0, Context::Softirq);
        assert_eq!(
            (
                rig.stack.spent_skbs().count() as u64,
                rig.sched.softirq_pending(),
                rig.count(Op::SkbFree)
            ),
            (count.min(64), count >= 33, count.saturating_sub(64))
        );
    }
}
