//! The model's operations that a real run or a probe did, as far as the kernel's counters tell.

use super::host::typical;
use crate::machine::{Layout, Recording, Run, Sample};
use crate::scenario::costs::Op::{self, *};
use crate::units::Bytes;

/// Some operations, with their count, whether they were remote, and the share that the NAPI thread did.
type Row<'a> = (&'a [Op], f64, bool, f64);

const APP: f64 = 0.0;
const NAPI: f64 = 1.0;
/// The counters do not tell which thread sent an ACK.
const EITHER: f64 = 0.5;

/// An operation, and how often it was done in all and with remote data.
#[derive(Clone, Copy, Debug)]
pub struct Counted {
    pub op: Op,
    pub counts: [f64; 2],
    pub napi_share: f64,
}

fn operations<'a>(rows: impl IntoIterator<Item = Row<'a>>) -> Vec<Counted> {
    let each = |(ops, count, is_remote, napi_share): Row<'a>| {
        let counts = [count, if is_remote { count } else { 0.0 }];
        ops.iter().map(move |&op| Counted { op, counts, napi_share })
    };
    rows.into_iter().flat_map(each).collect()
}

/// The receiver's segments of responses, and its ACKs that carried none.
pub fn sent(run: &Run, mss: Bytes) -> (f64, f64) {
    let own = run.sample.receiver;
    let segments = own.writes * u64::from(run.trial.response_size).div_ceil(mss.0) as f64;
    (segments, (own.packets_out + own.packets_dropped - segments).max(0.0))
}

/// Those of both ends, for each page.
pub fn of_run(run: &Run, mss: Bytes, recording: &Recording) -> Vec<Counted> {
    let (Sample { receiver: own, sender, .. }, trial) = (run.sample, run.trial);
    let is_apart = trial.layout == Layout::Separate;
    let sender_is_apart = !is_apart || recording.has_third_core;
    let requests = own.writes * u64::from(trial.write_size).div_ceil(mss.0) as f64;
    let bare = if trial.response_size > 0 {
        (own.packets_in - requests).clamp(0.0, own.skbs)
    } else {
        0.0
    };
    let (skbs, (segments, acks)) = (own.skbs - bare, sent(run, mss));
    // No spell of idling is shorter than a wake-up.
    let spells =
        |busy: f64| (own.seconds - busy).max(0.0) / typical(recording, |one| one.wakeups[0].delay);
    let (idle_exits, busy_wakeups) = if is_apart {
        (own.app_switches.min(spells(own.app_time)), own.napi_switches)
    } else {
        let exits = own.napi_switches.min(spells(own.cpu_time()));
        (exits, own.napi_switches - exits)
    };
    let sends = acks + own.writes;
    let acks_share = EITHER * acks / sends.max(1.0);
    // With small windows a stream sends a TSO packet for each ACK.
    let largest = own.bytes_read / f64::from(1 << 16);
    let tso_packets =
        if trial.response_size > 0 { sender.writes } else { largest.max(acks.min(skbs)) };
    let rows: [Row; _] = [
        (&[ReadCall], own.reads, is_apart, APP),
        (&[EpollEvent], own.events, is_apart, APP),
        (&[WaitCall], own.waits, false, APP),
        (&[CopyByte], own.bytes_read, false, APP),
        (&[VethByte], own.bytes_read, true, APP),
        (&[CopyFrag, FragPut], own.packets_in - bare, false, APP),
        (&[SkbRead, SkbUncharge, SkbFree], skbs, is_apart, APP),
        (&[WriteCall, TxPacket], own.writes, false, APP),
        (&[WriteByte], own.writes * f64::from(trial.response_size), false, APP),
        (&[VethSegment], segments - own.writes, true, APP),
        (&[Switch], own.app_switches, false, APP),
        (&[IdleExit], idle_exits, false, APP),
        (&[Interrupt, Wake], own.napi_switches, false, APP),
        (&[Switch, Poll], own.napi_switches, false, NAPI),
        (&[VethTurn], busy_wakeups, sender_is_apart, NAPI),
        (&[RxPacket, GroReceive], own.packets_in, false, NAPI),
        (&[VethReceive], own.packets_in, sender_is_apart, NAPI),
        (&[RxFrag], own.packets_in - bare, false, NAPI),
        (&[GroMerge], (own.packets_in - own.skbs).max(0.0), false, NAPI),
        (&[SkbDeliver, TcpReceive], skbs, is_apart, NAPI),
        (&[AckReceive], bare, false, NAPI),
        (&[TxAcked, TxComplete, VethAcked], own.writes, true, NAPI),
        (&[Wake], own.app_switches.min(own.waits), is_apart, NAPI),
        (&[Ipi], if is_apart { own.app_switches.min(own.waits) } else { 0.0 }, false, NAPI),
        (&[Ack], acks, false, EITHER),
        (&[VethTransmit], sends, true, acks_share),
        (&[VethWakeup], sender.napi_switches, true, acks_share),
        (&[PeerPacket], tso_packets, true, APP),
        (&[PeerSegment], sender.packets_out + sender.packets_dropped, true, APP),
        (&[PeerByte], own.bytes_read + sender.bytes_read, true, APP),
        (&[PeerTimer], sender.timers, true, APP),
        (&[PeerReceive], sender.packets_in, true, NAPI),
        (&[PeerSkb], sender.skbs, true, NAPI),
        (&[PeerRead], sender.reads, true, APP),
        (&[PeerRetransmit], sender.packets_dropped, true, APP),
        (&[PeerWakeup], own.napi_switches, sender_is_apart, APP),
        (&[PeerTurn], sender.napi_switches, true, NAPI),
    ];
    operations(
        rows.map(|(ops, count, is_remote, share)| (ops, count / run.pages(), is_remote, share)),
    )
}

/// The operations in each probe, and their seconds.
pub fn of_probes(recording: &Recording) -> [(Vec<Counted>, f64); 7] {
    let once = |ops: &[Op], is_remote| operations([(ops, 1.0, is_remote, APP)]);
    // A call on a pipe does next to nothing else.
    let call = typical(recording, |one| one.system_call);
    let beyond = |calls: f64, time: f64| (time - calls * call).max(time / 4.0);
    let waking = beyond(1.0, typical(recording, |one| one.wakeups[0].waker));
    [
        (once(&[CopyByte], false), typical(recording, |one| one.hot_copy)),
        (once(&[CopyByte, CopyMiss], false), typical(recording, |one| one.cold_copy)),
        (once(&[Wake, Switch], false), beyond(2.0, typical(recording, |one| one.handover))),
        (once(&[Wake, Ipi], true), waking),
        (once(&[VethWakeup], true), waking),
        (once(&[PeerWakeup], true), waking),
        (
            once(&[IdleExit, Switch], false),
            beyond(1.0, typical(recording, |one| one.wakeups[0].sleeper)),
        ),
    ]
}
